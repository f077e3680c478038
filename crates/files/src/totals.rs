//! Totals rows, which must not be read as people.

use std::collections::BTreeSet;

use spillcheck_table::{Column, Kind, Table};

use crate::names::counted;
use crate::sheet::Sheet;
use crate::typing::is_figure;

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "subtotal", "sub-total"];
/// These stand beside totals, but may also be somebody's answer.
const STATISTICS: [&str; 6] = ["average", "mean", "median", "count", "min", "max"];
/// A table ends in at most this many rows of totals and remarks.
const FOOT: usize = 20;

fn is_among(label: &str, words: &[&str]) -> bool {
    words.iter().any(|word| label.trim_end_matches(':').eq_ignore_ascii_case(word))
}

/// What the last rows are, if they hold a row that calls itself the total, in a column where no
/// other row does, and besides only statistics and remarks.
pub(crate) fn foot(sheet: &Sheet) -> Vec<&'static str> {
    let (mut kinds, mut length) = (Vec::new(), 0);
    for row in (0..sheet.lines.len()).rev().take(FOOT) {
        let mut filled = sheet.columns.iter().filter(|cells| !cells.get(row).is_empty());
        let Some(labels) = filled.next() else { break };
        let label = labels.get(row);
        let sums_up = |words| {
            is_among(label, words)
                && filled.clone().any(|cells| is_figure(cells.get(row)))
                && labels.iter().filter(|cell| *cell == label).count() == 1
        };
        let is_total = sums_up(&TOTALS);
        if is_total || sums_up(&STATISTICS) {
            kinds.push("totals");
            // Above the total, a statistic's name is only noted: it may be a person's.
            length = if is_total { kinds.len() } else { length };
        } else if length == 0 && filled.next().is_none() && !is_figure(label) {
            kinds.push("footnote");
        } else {
            break;
        }
    }
    kinds.truncate(length);
    kinds.reverse();
    kinds
}

/// A note on the rows that were read as people, but look like totals.
pub(crate) fn note(sheet: &Sheet, table: &Table) -> Option<String> {
    let (mut rows, mut first) = (BTreeSet::new(), None);
    for column in table.columns() {
        let (found, sign) = match column.kind() {
            Kind::Text { words } => (labelled(column, words, table), "says so"),
            _ => (summed(column, table), "is the sum of other rows"),
        };
        let own = found.iter().min().map(|&row| (row, column.name(), sign));
        first = first.into_iter().chain(own).min();
        rows.extend(found);
    }
    let (row, name, sign) = first?;
    let place = |row: usize| format!("{} {}", sheet.unit, sheet.lines[row]);
    let start = format!("{} looks like a row of totals: its `{name}` {sign}", place(row));
    let others: Vec<_> = rows.iter().skip(1).take(8).map(|&row| place(row)).collect();
    Some(match rows.len() - 1 {
        0 => format!("{start}. It was read as a person; remove it if it is not one"),
        more => format!(
            "{start}. The same goes for {} ({}{}). They were read as people; remove any that is not",
            counted(more, "more row"),
            others.join(", "),
            if more > others.len() { ", ..." } else { "" }
        ),
    })
}

/// The rows that say `Total`; and those with an empty cell that say `Oslo total` or, alone in their
/// column, `Average`.
fn labelled(column: &Column, words: &[impl AsRef<str>], table: &Table) -> Vec<usize> {
    let has_total = |word: &str| {
        let ends = [word.split(' ').next(), word.rsplit(' ').next()];
        ends.into_iter().flatten().any(|end| is_among(end, &TOTALS))
    };
    let is_label = |word: &str| has_total(word) || is_among(word, &STATISTICS);
    let labels: Vec<_> = words.iter().map(|word| is_label(word.as_ref())).collect();
    if !labels.contains(&true) {
        return Vec::new();
    }
    let mut counts = vec![0usize; words.len()];
    column.codes().flatten().for_each(|code| counts[code as usize] += 1);
    let has_gap = |row| table.columns().iter().any(|other| other.code(row).is_none());
    let says_so = |&row: &usize| {
        column.code(row).map(|code| code as usize).filter(|&at| labels[at]).is_some_and(|at| {
            let word = words[at].as_ref();
            is_among(word, &TOTALS) || (has_total(word) || counts[at] == 1) && has_gap(row)
        })
    };
    (0..table.height()).filter(says_so).collect()
}

/// The rows whose number is the sum of all the others, or of those since the last such row.
fn summed(column: &Column, table: &Table) -> Vec<usize> {
    let (all, last) = (column.sum(table.live()), table.height() - 1);
    let (mut rows, mut run, mut addends, mut subtotals) = (Vec::new(), 0, 0, 0);
    for (row, code) in column.codes().enumerate() {
        let Some(code) = code.filter(|&code| code != 0) else { continue };
        // Among very few rows, with small numbers, or as a repeat, that happens by chance.
        let large = code.abs() >= 1000;
        let of_all = all - code == code
            && last >= 4
            && (large || row == last)
            && column.codes().filter(|&other| other == Some(code)).count() == 1;
        if large && addends >= 3 && code == run {
            rows.push(row);
            (run, addends, subtotals) = (0, 0, subtotals + code);
        } else if of_all || addends == 0 && code == subtotals {
            rows.push(row);
        } else {
            (run, addends) = (run + code, addends + 1);
        }
    }
    rows
}
