//! Reads tables as people lay them out.

mod axis;
mod blocks;
mod body;
mod columns;
mod entry;

use std::collections::HashMap;

use crate::table::{Entry, Table};
use crate::{Options, Page};
use blocks::Grid;

/// The most figures that are audited together.
const MAX_FIGURES: usize = 200_000;

/// The tables of some pages.
pub struct Tables<'a> {
    pub pages: &'a [Page],
    pub(crate) all: Vec<Table>,
    /// The pages that hold none.
    pub(crate) skipped: Vec<usize>,
}

impl<'a> Tables<'a> {
    /// An error names the cell and the cause.
    pub fn read(pages: &'a [Page], options: &Options) -> Result<Self, String> {
        let too_many =
            || format!("the tables have more than {MAX_FIGURES} figures, which is the limit");
        if pages.iter().map(|page| page.rows.len()).sum::<usize>() > MAX_FIGURES + 1000 {
            return Err(too_many());
        }
        let (mut all, mut skipped) = (Vec::new(), Vec::new());
        for (at, page) in pages.iter().enumerate() {
            let (grid, before) = (Grid::new(page, &options.marks), all.len());
            for block in grid.blocks() {
                all.extend(body::read(&grid, at, &block, options)?);
            }
            skipped.extend((all.len() == before).then_some(at));
        }
        let has_table = |file: &str| all.iter().any(|it| pages[it.page].file == file);
        if let Some(page) = pages.iter().find(|page| !has_table(&page.file)) {
            return Err(format!(
                "{}: found no table, which needs a header, labels on the left and counts on the right",
                page.file
            ));
        }
        if all.iter().map(|table| table.figures.len()).sum::<usize>() > MAX_FIGURES {
            return Err(too_many());
        }
        let mut suspects = all
            .iter()
            .filter(|_| options.totals.is_empty())
            .filter_map(|it| Some((it, unmarked_total(it)?)));
        match suspects.next() {
            Some((table, label)) => Err(format!(
                "{}: `{label}` adds up the other labels, as a total would. If it is one, give --total '{label}'; if not, --total Total",
                pages[table.page].name()
            )),
            None => Ok(Self { pages, all, skipped }),
        }
    }
}

/// The first or last label of a dimension with no total, if its figures could be the sums of the
/// others, and in some line certainly are.
fn unmarked_total(table: &Table) -> Option<&str> {
    let mut open =
        table.dimensions.iter().enumerate().filter(|(at, it)| {
            it.labels.len() > 2 && table.figures.iter().all(|it| it.key[*at] != 0)
        });
    open.find_map(|(at, dimension)| {
        let adds_up = |&label: &u32| {
            // For each line: its own figure, the sum of the others that are shown, and how many are not.
            let mut lines = HashMap::<_, (Option<f64>, f64, usize)>::new();
            for figure in &table.figures {
                let line = lines.entry([&figure.key[..at], &figure.key[at + 1..]]).or_default();
                match (figure.entry, figure.key[at] == label) {
                    (Entry::Number(number), true) => line.0 = Some(number.to_f64()),
                    (Entry::Number(number), false) => line.1 += number.to_f64(),
                    (Entry::Hidden(..), false) => line.2 += 1,
                    _ => {}
                }
            }
            let known = || {
                lines.values().filter_map(|&(own, others, hidden)| {
                    Some((own? - others, others, hidden as f64))
                })
            };
            let is_close = |(gap, others, hidden): (f64, f64, f64)| {
                others > 0.0 && gap <= (10.0 * hidden).min(others)
            };
            known().all(|(gap, _, hidden)| gap == 0.0 || gap > 0.0 && hidden > 0.0)
                && known().any(is_close)
        };
        [dimension.labels.len() as u32, 1]
            .into_iter()
            .find(adds_up)
            .map(|label| &*dimension.labels[label as usize - 1])
    })
}
