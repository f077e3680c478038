//! Reads tables as people lay them out.

mod axis;
mod blocks;
mod body;
mod columns;
mod doubts;
mod entry;

use crate::table::Table;
use crate::{Options, Page};
use blocks::Grid;
use doubts::{Suspect, sized_label, split_label, unmarked_total, unread_row};

/// The most figures that are audited together.
const MAX_FIGURES: usize = 200_000;

/// The tables of some pages.
pub struct Tables<'a> {
    pub pages: &'a [Page],
    pub(crate) all: Vec<Table>,
    /// The pages that hold none.
    pub(crate) skipped: Vec<usize>,
    /// What may tell more than was read.
    pub(crate) doubts: Vec<String>,
}

impl<'a> Tables<'a> {
    /// An error names the cell and the cause.
    pub fn read(pages: &'a [Page], options: &Options) -> Result<Self, String> {
        let too_many =
            || format!("the tables have more than {MAX_FIGURES} figures, which is the limit");
        if pages.iter().map(|page| page.rows.len()).sum::<usize>() > MAX_FIGURES + 1000 {
            return Err(too_many());
        }
        let (mut all, mut skipped, mut doubts) = (Vec::new(), Vec::new(), Vec::new());
        for (at, page) in pages.iter().enumerate() {
            let (grid, before) = (Grid::new(page, &options.marks), all.len());
            let (blocks, mut read) = (grid.blocks(), Vec::new());
            for block in &blocks {
                let tables = body::read(&grid, at, block, options)?;
                read.extend(tables.first().map(|_| block));
                all.extend(tables);
            }
            let unread = unread_row(&grid, &read).map(|row| page.at((row, 0)));
            doubts.extend(unread.map(|it| {
                format!("{it}: this row has figures or percentages that are in no table of counts")
            }));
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
        for table in &all {
            let name = pages[table.page].name();
            doubts.extend(sized_label(table).map(|it| {
                format!(
                    "{name}: `{it}` holds a total, which was not read. Give it a row or a column"
                )
            }));
            doubts.extend(split_label(table).map(|[first, second]| {
                format!("{name}: `{first}` and `{second}` may be one label, spelled two ways. Spell them alike, or list the cells that each lacks")
            }));
            if let Some(Suspect { label, is_likely }) =
                options.totals.is_empty().then(|| unmarked_total(table)).flatten()
            {
                let doubt = format!(
                    "{name}: `{label}` could add up other labels, as a total would. If it is one, give --total '{label}'; if not, --total Total"
                );
                if is_likely {
                    return Err(doubt);
                }
                doubts.push(doubt);
            }
        }
        Ok(Self { pages, all, skipped, doubts })
    }
}
