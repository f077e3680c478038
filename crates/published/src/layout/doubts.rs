//! Signs that a page says more than was read of it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::blocks::{Block, Grid};
use super::entry::Content;
use crate::table::{Entry, Figure, Table, folded};

/// No more labels than this are searched for subtotals and misspellings.
const MOST_LABELS: usize = 2000;
/// A smaller figure is a sum of its neighbours too often by chance.
const LEAST_SUBTOTAL: f64 = 10.0;

/// A label that may be a total, though nothing marks it as one.
pub(super) struct Suspect<'a> {
    pub label: &'a str,
    /// Its figures are those sums, or very near them.
    pub is_likely: bool,
}

/// The first row with figures that is in no table. A lone figure may be a date, and is let be.
pub(super) fn unread_row(grid: &Grid, read: &[&Block]) -> Option<usize> {
    let taken: HashSet<_> = read.iter().flat_map(|it| it.header.iter().chain(&it.body)).collect();
    let figures = |row: usize| {
        let own = grid
            .filled(row)
            .into_iter()
            .skip(1)
            .filter(|&it| !taken.contains(&row) && !grid.is_copy((row, it)));
        own.filter_map(|it| grid.content((row, it)))
            .map(|it| if matches!(it, Content::Percentage) { 2 } else { 1 })
            .sum::<usize>()
    };
    let counts: Vec<_> = (0..grid.page.rows.len()).map(figures).collect();
    (0..counts.len()).find(|&row| {
        counts[row] > 1 || counts[row..].iter().take(3).filter(|it| **it == 1).count() == 3
    })
}

/// Percentages with no sign: some are not whole, and several totals over one dimension are all 100.
pub(super) fn is_of_shares(table: &Table) -> bool {
    let numbers = || {
        table.figures.iter().filter_map(|it| match it.entry {
            Entry::Number(number) => Some((&it.key, number.to_f64())),
            Entry::Hidden(..) | Entry::Absent => None,
        })
    };
    let is_hundred = |at: usize| {
        let totals = || numbers().filter(|(key, _)| key[at] == 0);
        totals().count() > 1 && totals().all(|it| it.1 == 100.0)
    };
    numbers().any(|it| it.1.fract() != 0.0) && (0..table.dimensions.len()).any(is_hundred)
}

/// A label such as `Male (n=53)`.
pub(super) fn sized_label(table: &Table) -> Option<&String> {
    let mut labels = table.dimensions.iter().flat_map(|it| it.labels.iter().chain([&it.name]));
    labels.find(|it| {
        ["(n=", "[n=", ",n="].iter().any(|sign| folded(it).replace(' ', "").contains(sign))
    })
}

/// Two labels that may be one, spelled two ways. Read apart, their unlisted cells would widen
/// every range.
pub(super) fn split_label(table: &Table) -> Option<[&str; 2]> {
    table.dimensions.iter().enumerate().find_map(|(at, dimension)| {
        let mut listed = Listed::new();
        for Figure { key, .. } in &table.figures {
            listed.entry(key[at] as usize).or_default().insert([&key[..at], &key[at + 1..]]);
        }
        let label = |key: usize| key.checked_sub(1).map_or("Total", |it| &dimension.labels[it]);
        complementary(&listed).or_else(|| misspelled(&listed, label)).map(|it| it.map(label))
    })
}

/// For each label of a dimension, the lines that list it: their keys before and after its own.
type Listed<'a> = BTreeMap<usize, HashSet<[&'a [u32]; 2]>>;

/// Every other label is listed in every line, and each line has just one of these.
fn complementary(listed: &Listed) -> Option<[usize; 2]> {
    let lines = HashSet::<_>::from_iter(listed.values().flatten()).len();
    let partial = Vec::from_iter(listed.iter().filter(|(_, own)| own.len() < lines));
    let [(&first, some), (&second, rest)] = partial[..] else { return None };
    (some.len() + rest.len() == lines && some.is_disjoint(rest)).then_some([first, second])
}

/// They are spelled nearly alike, no line has both, and one lacks a kind of total or cell that the
/// other has. That holds however sparse the table is.
fn misspelled<'a>(listed: &Listed, label: impl Fn(usize) -> &'a str) -> Option<[usize; 2]> {
    let summed = |line: &[&[u32]; 2]| Vec::from_iter(line.concat().into_iter().map(|key| key == 0));
    let labels = listed.iter().take(MOST_LABELS).map(|(&key, lines)| {
        (key, folded(label(key)), lines, HashSet::<_>::from_iter(lines.iter().map(summed)))
    });
    let labels = Vec::from_iter(labels);
    labels.iter().enumerate().find_map(|(at, (second, text, lines, kinds))| {
        let (first, ..) = labels[..at].iter().find(|(_, own_text, own_lines, own_kinds)| {
            own_kinds != kinds && own_lines.is_disjoint(lines) && is_typo(own_text, text)
        })?;
        Some([*first, *second])
    })
}

/// One slip apart, or two in a long label, and in no digit.
fn is_typo(a: &str, b: &str) -> bool {
    let digits = |text: &str| text.replace(|it: char| !it.is_numeric(), "");
    digits(a) == digits(b) && strsim::osa_distance(a, b) <= (a.len().max(b.len()) / 4).min(2)
}

/// In a dimension with no total: a label that could be the sum of all the others, or that is the sum
/// of some beside it.
pub(super) fn unmarked_total(table: &Table) -> Option<Suspect<'_>> {
    let is_open = |at: &usize| {
        table.dimensions[*at].labels.len() > 2 && table.figures.iter().all(|it| it.key[*at] != 0)
    };
    let suspects = (0..table.dimensions.len()).filter(is_open).filter_map(|at| {
        let labels = &table.dimensions[at].labels;
        // Each line's figures by label, with `None` for a hidden one.
        let mut lines = HashMap::<_, Vec<Option<f64>>>::new();
        for figure in &table.figures {
            let line = lines
                .entry([&figure.key[..at], &figure.key[at + 1..]])
                .or_insert_with(|| vec![Some(0.0); labels.len()]);
            line[figure.key[at] as usize - 1] = match figure.entry {
                Entry::Number(number) => Some(number.to_f64()),
                Entry::Hidden(..) => None,
                Entry::Absent => Some(0.0),
            };
        }
        let (lines, last): (Vec<_>, _) = (lines.into_values().collect(), labels.len() - 1);
        let whole = |(own, parts)| Some((own, closeness(&lines, own, parts)?));
        let whole =
            [(last, 0..last), (0, 1..last + 1)].into_iter().filter_map(whole).max_by_key(|it| it.1);
        let (own, is_likely) = whole.or_else(|| Some((subtotal(&lines, labels.len())?, false)))?;
        Some(Suspect { label: &labels[own], is_likely })
    });
    suspects.max_by_key(|it| it.is_likely)
}

/// If `own` could be the sum of `parts` in every line: whether in some line it nearly is.
fn closeness(
    lines: &[Vec<Option<f64>>],
    own: usize,
    parts: std::ops::Range<usize>,
) -> Option<bool> {
    let (mut is_close, mut has_parts) = (false, false);
    for line in lines {
        let (Some(total), parts) = (line[own], &line[parts.clone()]) else { continue };
        let (sum, hidden) = (
            parts.iter().flatten().sum::<f64>(),
            parts.iter().filter(|it| it.is_none()).count() as f64,
        );
        (total == sum || total > sum && hidden > 0.0).then_some(())?;
        has_parts |= sum > 0.0;
        is_close |= sum > 0.0 && total - sum <= (10.0 * hidden).min(sum);
    }
    has_parts.then_some(is_close)
}

fn subtotal(lines: &[Vec<Option<f64>>], labels: usize) -> Option<usize> {
    let is_sum = |own: usize| {
        let Some(line) =
            lines.iter().max_by(|a, b| a[own].unwrap_or(0.0).total_cmp(&b[own].unwrap_or(0.0)))
        else {
            return false;
        };
        let total = line[own].filter(|it| *it >= LEAST_SUBTOTAL);
        let length = |parts: &mut dyn Iterator<Item = &Option<f64>>| {
            let sums = parts.scan(0.0, |sum, it| Some(*sum + (*it)?).inspect(|it| *sum = *it));
            sums.zip(1..)
                .find(|it| Some(it.0) >= total)
                .filter(|it| Some(it.0) == total && it.1 > 1)
                .map(|it| it.1)
        };
        let after = length(&mut line[own + 1..].iter()).map(|it: usize| own + 1..own + 1 + it);
        let before = length(&mut line[..own].iter().rev()).map(|it| own - it..own);
        after.into_iter().chain(before).any(|parts| closeness(lines, own, parts).is_some())
    };
    (0..labels).filter(|_| labels <= MOST_LABELS).find(|&own| is_sum(own))
}
