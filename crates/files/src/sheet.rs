//! A table's cells as text, whatever file they came from.

use crate::cells::Cells;
use crate::error::Fault;
use crate::limits::{self, Quota};

#[derive(Default)]
pub(crate) struct Sheet {
    /// As the file has them: one may be empty or repeated.
    pub names: Vec<String>,
    pub columns: Vec<Cells>,
    /// The line or row of the names.
    pub header: u64,
    /// The line or row on which each row starts.
    pub lines: Vec<u64>,
    /// What messages call those: `line` or `row`.
    pub unit: &'static str,
    /// The file's format, in a few words.
    pub format: Vec<String>,
    /// Semicolons between cells are a sign of decimal commas.
    pub semicolons: bool,
    pub notes: Vec<String>,
    pub quota: Quota,
}

impl Sheet {
    pub fn new(format: &str, unit: &'static str, quota: Quota) -> Self {
        Self { header: 1, unit, format: vec![format.into()], quota, ..Self::default() }
    }

    pub fn fault(&self, line: u64, cause: impl Into<String>) -> Fault {
        Fault::at(self.unit, line, cause)
    }

    /// The new column is empty in the rows so far.
    pub fn add_column(&mut self, name: &str) -> Result<(), Fault> {
        limits::check_columns(self.names.len() + 1)?;
        limits::check_cell(name.len())?;
        self.quota.spend(self.lines.len() as u64)?;
        let mut cells = Cells::default();
        self.lines.iter().for_each(|_| cells.push(""));
        self.names.push(tidy(name).into());
        self.columns.push(cells);
        Ok(())
    }

    /// A short row ends in empty cells.
    pub fn add_row<'a>(
        &mut self,
        line: u64,
        mut cells: impl Iterator<Item = &'a str>,
    ) -> Result<(), Fault> {
        limits::check_rows(self.lines.len() + 1)?;
        for column in 0..self.columns.len() {
            self.add_cell(line, column, cells.next().unwrap_or_default())?;
        }
        self.lines.push(line);
        Ok(())
    }

    pub fn add_cell(&mut self, line: u64, column: usize, cell: &str) -> Result<(), Fault> {
        limits::check_cell(cell.len()).map_err(|cause| self.fault(line, cause))?;
        self.quota.spend(cell.len() as u64 + 1)?;
        self.columns[column].push(tidy(cell));
        Ok(())
    }

    /// Drops the margins: columns with no name and no cell.
    pub fn drop_margins(&mut self) {
        let all = std::mem::take(&mut self.names).into_iter().zip(self.columns.drain(..));
        (self.names, self.columns) =
            all.filter(|(name, cells)| !name.is_empty() || !cells.is_blank()).unzip();
    }
}

/// A cell without its padding, or the `="007"` that keeps a spreadsheet from retyping it.
pub(crate) fn tidy(cell: &str) -> &str {
    if matches!(cell.as_bytes(), [b'!'..=b'<' | b'>'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~']) {
        return cell;
    }
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}');
    cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}
