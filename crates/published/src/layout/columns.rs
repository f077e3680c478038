//! Tells a table's columns of labels from its counts and percentages, and reads its header.

use std::collections::HashSet;

use super::axis::{Level, fill_down, suggests_total, tidy};
use super::blocks::{Block, Grid};
use super::entry::Content;
use crate::table::{Entry, folded};

/// Headers that say what is counted, and are no category.
#[rustfmt::skip]
const MEASURES: &[&str] = &[
    "count", "counts", "n", "no", "no.", "number", "value", "freq", "frequency", "figure", "obs value",
    "observation", "headcount", "people", "patients", "cases",
];
const REMARKS: [&str; 6] = ["note", "remark", "comment", "status", "flag", "marker"];

pub(super) struct Columns {
    pub labels: Vec<usize>,
    /// Each column of counts, with its column of percentages.
    pub counts: Vec<(usize, Option<usize>)>,
    /// A column of percentages that none of those has.
    pub unread: Option<usize>,
    /// The names of the columns of labels.
    pub names: Vec<Option<String>>,
    /// The labels of the columns of counts, outermost first.
    pub levels: Vec<Level>,
}

/// The labels of `rows`, a list for each of `columns`.
pub(super) fn row_labels<'a>(
    grid: &Grid<'a>,
    rows: &[usize],
    columns: &[usize],
) -> Vec<Vec<&'a str>> {
    let mut levels: Vec<Vec<_>> = columns
        .iter()
        .map(|&column| rows.iter().map(|&row| grid.raw((row, column))).collect())
        .collect();
    fill_down(&mut levels);
    levels
}

impl Columns {
    /// `rows` are those of the body that hold figures.
    pub fn of(
        grid: &Grid,
        block: &Block,
        rows: &[usize],
        totals: &[String],
    ) -> Result<Option<Self>, String> {
        let head = |column: usize| {
            block
                .header
                .iter()
                .rev()
                .map(|&row| grid.text((row, column)))
                .find(|it| !it.is_empty())
                .unwrap_or_default()
        };
        let share = |column: usize, test: &dyn Fn(Option<Content>) -> bool| {
            let filled: Vec<_> = rows
                .iter()
                .map(|&row| (row, column))
                .filter(|&it| !grid.text(it).is_empty())
                .collect();
            filled.iter().filter(|&&it| test(grid.content(it))).count() as f64
                / filled.len().max(1) as f64
        };
        let is_percentage = |column: usize| {
            let words = folded(&tidy(head(column)));
            let says_so = words.contains('%') && !words.contains(['(', '<', '>', '-'])
                || words.ends_with("(%)") && !words.starts_with("n ")
                || words.replace("(percent", "percent").split([' ', ')']).any(|it| {
                    ["percent", "percentage", "pct", "cent", "share", "proportion"].contains(&it)
                });
            // A workbook stores 3% as 0.03.
            let is_stored = |it| matches!(it, Some(Content::Count(Entry::Number(own), _)) if own.scale() > 0 && own < 1.into());
            let is_larger =
                |it| matches!(it, Some(Content::Count(Entry::Number(own), _)) if own > 1.into());
            says_so
                || share(column, &|it| matches!(it, Some(Content::Percentage))) > 0.5
                || share(column, &is_stored) > 0.5 && share(column, &is_larger) == 0.0
        };
        let is_words = |column: usize| share(column, &|it| it.is_none()) > 0.5;
        let mut columns = block.columns.clone();
        // A column of remarks may follow the figures.
        while columns
            .pop_if(|last| {
                is_words(*last) || rows.iter().all(|&row| grid.text((row, *last)).is_empty())
            })
            .is_some()
        {}
        let hides = |&column: &usize| {
            let entries = || {
                rows.iter().filter_map(|&row| {
                    Some((grid.text((row, column)), grid.content((row, column))?))
                })
            };
            let is_mark = |(text, it): (&str, Content)| {
                matches!(it, Content::Count(Entry::Hidden(None, _), _))
                    && !text.starts_with(['u', 'U', 'N', 'n'])
            };
            entries().any(is_mark)
                && entries().any(|it| matches!(it.1, Content::Count(Entry::Number(_), _)))
                && !is_words(column)
        };
        let is_long = block.header.len() == 1
            && columns.last().is_some_and(|&it| MEASURES.contains(&&*folded(head(it))));
        // No column of labels follows one of counts. In the long form, `<5` may be an age.
        if let Some(first) = columns
            .iter()
            .skip(1)
            .copied()
            .find(hides)
            .filter(|&it| !is_long || MEASURES.contains(&&*folded(head(it))))
        {
            let is_remark = |column: usize| {
                head(column).is_empty()
                    || REMARKS.iter().any(|it| folded(head(column)).contains(it))
            };
            columns.retain(|&it| it <= first || !(is_words(it) && is_remark(it)));
            if let Some(&words) = columns.iter().find(|&&it| it > first && is_words(it)) {
                return Err(format!(
                    "{}: this column has words, and one before it has counts. If tables stand side by side, put one below the other; if these are remarks, head them `Notes`",
                    grid.page.at((rows[0], words))
                ));
            }
        }
        if let Some(&running) = columns
            .iter()
            .skip(1)
            .find(|&&it| folded(head(it)).contains("cumulative") && !is_percentage(it))
        {
            return Err(format!(
                "{}: running totals give away what they add, and cannot be audited. Leave the column out",
                grid.page.at((rows[0], running))
            ));
        }
        let Some(last) = columns.iter().rposition(|&it| !is_percentage(it)).filter(|&at| at > 0)
        else {
            return Ok(None);
        };
        let has_total = |column: usize| {
            rows.iter().any(|&row| suggests_total(grid.text((row, column)), totals))
        };
        let is_long = block.header.len() == 1 && MEASURES.contains(&&*folded(head(columns[last])));
        let is_long =
            is_long && !(1..last).any(|at| ["yes", "y"].contains(&&*folded(head(columns[at]))));
        let least = (0..last)
            .rfind(|&at| is_long || is_words(columns[at]) || has_total(columns[at]))
            .unwrap_or(0)
            + 1;
        let tells_apart = |count: usize| {
            let levels = row_labels(grid, rows, &columns[..count]);
            let keys = (0..rows.len())
                .map(|at| Vec::from_iter(levels.iter().map(|level| level[at].trim())));
            let keys: Vec<_> =
                keys.filter(|key| !key.iter().any(|it| suggests_total(it, totals))).collect();
            keys.iter().collect::<HashSet<_>>().len() == keys.len()
        };
        // Labels under headings repeat, and no column of figures would tell those rows apart for sure.
        let has_headings = block.body.len() > rows.len();
        let is_coded = |at: usize| {
            rows.iter().map(|&row| grid.text((row, columns[at]))).collect::<HashSet<_>>().len() * 2
                <= rows.len()
        };
        let is_range = |it| matches!(it, Some(Content::Count(Entry::Hidden(Some(_), Some(_)), _)));
        let is_label = |at: usize| is_coded(at) || share(columns[at], &is_range) > 0.5;
        let fits = |count: &usize| tells_apart(*count) && (least..*count).all(is_label);
        let count = (least..=last).find(fits).filter(|_| !has_headings).unwrap_or(least);
        let (shares, plain): (Vec<usize>, Vec<usize>) =
            columns[count..].iter().partition(|&&it| is_percentage(it));
        let counts = paired(&plain, &shares, |column| folded(&tidy(head(column))));
        let unread = shares.into_iter().find(|&share| counts.iter().all(|it| it.1 != Some(share)));
        let (names, levels) = header(grid, block, &columns[..count], &counts, totals);
        Ok(Some(Self { labels: columns[..count].into(), counts, unread, names, levels }))
    }
}

/// Each column of counts with its percentages: those in the same order, if each has some; else the
/// ones whose header repeats its own and no other's; else the next ones.
fn paired(
    plain: &[usize],
    shares: &[usize],
    head: impl Fn(usize) -> String,
) -> Vec<(usize, Option<usize>)> {
    let words =
        |column: usize| format!(" {} ", head(column).replace(['(', ')', '%', ','], " ").trim());
    let named = |share: usize| {
        let mut named = plain
            .iter()
            .copied()
            .filter(|&it| !head(it).is_empty() && words(share).contains(&words(it)));
        named.next().filter(|_| named.next().is_none() && !words(share).contains(" of "))
    };
    let share_of = |(at, &column): (usize, &usize)| {
        let is_next =
            |&it: &usize| it > column && plain.get(at + 1).is_none_or(|&other| it < other);
        let mut all = shares.iter().copied();
        let own = all.clone().find(|&it| named(it) == Some(column));
        let own = own.or_else(|| all.find(|it| is_next(it) && named(*it).is_none()));
        (column, if shares.len() == plain.len() { Some(shares[at]) } else { own })
    };
    plain.iter().enumerate().map(share_of).collect()
}

fn header(
    grid: &Grid,
    block: &Block,
    labels: &[usize],
    counts: &[(usize, Option<usize>)],
    totals: &[String],
) -> (Vec<Option<String>>, Vec<Level>) {
    let name = |&column: &usize| {
        block
            .header
            .iter()
            .rev()
            .map(|&row| tidy(grid.text((row, column))))
            .find(|it| !it.is_empty())
    };
    let mut names: Vec<_> = labels.iter().map(name).collect();
    // A corner such as "district \ sex" names both.
    let mut spanner = names.last_mut().and_then(|corner| {
        let (rows, columns) = corner.as_ref()?.split_once('\\').map(|(a, b)| (tidy(a), tidy(b)))?;
        *corner = Some(rows);
        Some(columns)
    });
    let own = |row: usize, column: usize| {
        let is_from_above = block.header.first() != Some(&row)
            && grid.is_copy((row, column))
            && grid.text((row, column)) == grid.text((row - 1, column));
        if is_from_above { "" } else { grid.raw((row, column)) }
    };
    let mut raw: Vec<Vec<_>> =
        block.header.iter().map(|&row| counts.iter().map(|it| own(row, it.0)).collect()).collect();
    fill_down(&mut raw);
    let mut levels = Vec::new();
    for row in &raw {
        let distinct: HashSet<_> = row
            .iter()
            .map(|it| tidy(it))
            .filter(|it| !it.is_empty() && !suggests_total(it, totals))
            .collect();
        let has_total = row.iter().any(|it| suggests_total(it.trim(), totals));
        match distinct.iter().next() {
            Some(only)
                if distinct.len() == 1
                    && !(has_total && std::ptr::eq(row, &raw[raw.len() - 1])) =>
            {
                spanner =
                    Some(only.clone()).filter(|it| !MEASURES.contains(&&*folded(it))).or(spanner)
            }
            Some(_) => levels.push((Level::new(spanner.take(), row, totals), row)),
            None => {}
        }
    }
    let groups = match levels.as_mut_slice() {
        [(only, row)] => only.take_groups(&row.iter().map(|it| it.trim()).collect::<Vec<_>>()),
        _ => None,
    };
    (names, groups.into_iter().chain(levels.into_iter().map(|(level, _)| level)).collect())
}
