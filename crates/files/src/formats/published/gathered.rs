//! Gathers cells, which come in reading order, into a page.

use spillcheck_published::Page;

use crate::error::Fault;
use crate::limits;

/// With the empty ones before each row's last.
const MAX_CELLS: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Gathered {
    pub page: Page,
    cells: usize,
}

impl Gathered {
    /// `row` counts from 1, and `column` from 0.
    pub fn put(&mut self, row: u64, column: usize, text: &str) -> Result<(), Fault> {
        limits::check_columns(column + 1)?;
        limits::check_cell(text.len()).map_err(|cause| Fault::at("row", row, cause))?;
        let rows = &mut self.page.rows;
        match rows.last() {
            Some((last, _)) if *last > row => return Err("the rows are out of order".into()),
            Some((last, _)) if *last == row => {}
            _ => rows.push((row, Vec::new())),
        }
        let place = (rows.len() - 1, column);
        self.cells += (column + 1).saturating_sub(rows[place.0].1.len());
        self.page.set(place, text);
        match self.cells {
            ..=MAX_CELLS => Ok(()),
            _ => {
                Err("it has more than 2,000,000 cells, which is the limit for published tables"
                    .into())
            }
        }
    }
}
