//! Reads tables as people lay them out.

mod axis;
mod blocks;
mod body;
mod columns;
mod doubts;
mod entry;
mod margins;
mod relabelling;
mod related;
mod runs;

use crate::table::{Dimension, Table};
use crate::{Options, Page};
use blocks::Grid;
use doubts::{Suspect, is_of_shares, sized_label, split_label, unmarked_total, unread_row};
use relabelling::relabelled;
use related::{Synonym, part_of_another, unify_names};

/// The most figures that are audited together.
const MAX_FIGURES: usize = 200_000;

/// How to audit a table beside one that is about some of its people.
pub(crate) const ONE_TABLE: &str =
    "write them as one table, with a column that names each part, and `Total` for the whole";

/// The tables of some pages.
pub struct Tables<'a> {
    pub pages: &'a [Page],
    pub(crate) all: Vec<Table>,
    /// The pages that hold none.
    pub(crate) skipped: Vec<usize>,
    /// What may tell more than was read.
    pub(crate) doubts: Vec<String>,
    /// What was made of them, a sentence each.
    pub(crate) notes: Vec<String>,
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
                let mut tables = body::read(&grid, at, block, options)?;
                tables.retain(|it| !is_of_shares(it));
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
            doubts.extend(table.unread.map(|it| {
                format!(
                    "{}: these percentages go with no column of counts",
                    pages[table.page].at(it)
                )
            }));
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
        let mut tables = Self { pages, all, skipped, doubts, notes: Vec::new() };
        if options.apart {
            tables.doubt_parts()
        } else {
            tables.link_synonyms(options)
        }
        Ok(tables)
    }

    fn doubt_parts(&mut self) {
        let start = |table: &Table| self.pages[table.page].at(table.figures[0].place);
        let doubt = part_of_another(&self.all).map(|it| it.map(start)).map(|[part, whole]| {
            format!("{part}: this table may count some of the people of that at {whole}. If so, {ONE_TABLE}; if not, audit each by itself")
        });
        self.doubts.extend(doubt);
    }

    fn link_synonyms(&mut self, options: &Options) {
        for Synonym { page, names: [kept, other], is_sure } in unify_names(&mut self.all, options) {
            let start = format!("{}: `{other}` has the labels", self.pages[page].name());
            match is_sure {
                true => self.notes.push(format!("{start} and totals of `{kept}`, and is taken for it.")),
                false => self.doubts.push(format!("{start} of `{kept}`. If they are one, give them one name; if not, show their totals, or audit each table by itself")),
            }
        }
        for (page, pair) in relabelled(&self.all, options) {
            let [first, second] = pair.map(Dimension::described);
            self.doubts.push(format!("{}: {second} has figures of {first}, and may be that in other labels or wider bands. If so, give them one name and the same labels, or give the finer table a column for the wider ones; if not, name either with --distinct", self.pages[page].name()));
        }
    }
}
