//! Whether a row is column names or somebody's cells. Messages and shareable files show names.

use csv::StringRecord;

use crate::cells::Cells;
use crate::error::Fault;
use crate::options::flag;
use crate::sheet::{Sheet, tidy};
use crate::typing::{is_date, is_figure, is_missing, is_number};

/// A column's type is judged by this many cells.
const SAMPLE: usize = 100;

fn is_year(cell: &str) -> bool {
    cell.parse().is_ok_and(|year: u16| (1900..2100).contains(&year))
}

/// Whether these cells could be column names. Years can.
pub(crate) fn reads_as_names(row: &StringRecord) -> bool {
    let (names, figures): (Vec<_>, Vec<_>) =
        row.iter().map(tidy).filter(|cell| !cell.is_empty()).partition(|cell| !is_figure(cell));
    !names.is_empty() && figures.len() != 1 && figures.into_iter().all(is_year)
}

/// Refuses names that look like one more row of their columns.
pub(crate) fn check(sheet: &Sheet) -> Result<(), Fault> {
    if !is_a_row(sheet) {
        return Ok(());
    }
    let cause = format!(
        "this looks like a row of data. Add a line of column names above it, or give {}: 0 for \
         no header, {} if it is one",
        flag("header_row"),
        sheet.header
    );
    Err(sheet.fault(sheet.header, cause))
}

fn mostly(cells: &Cells, test: fn(&str) -> bool) -> bool {
    let sample = || cells.iter().filter(|cell| !is_missing(cell)).take(SAMPLE);
    sample().filter(|cell| test(cell)).count() * 2 > sample().count()
}

fn is_a_row(sheet: &Sheet) -> bool {
    type Named<'a> = (&'a str, &'a Cells);
    let columns = sheet.names.iter().map(String::as_str).zip(&sheet.columns);
    let (numeric, others): (Vec<Named>, Vec<Named>) =
        columns.partition(|(_, cells)| mostly(cells, is_number));
    let recurs = |(name, cells): &Named| !is_missing(name) && cells.iter().any(|c| c == *name);
    let figures: Vec<_> =
        numeric.iter().copied().filter(|(name, _)| is_number(name) && !is_year(name)).collect();
    // A data frame with no names of its own numbers its columns.
    let counts_from = |first: usize| figures.iter().zip(first..).all(|(c, n)| c.0 == n.to_string());
    let numbered =
        || figures.len() > 1 && (counts_from(0) || counts_from(1)) && !figures.iter().all(recurs);
    // Years, column numbers and blanks can be names, so they need a second sign.
    let wordless =
        !numeric.is_empty() && numeric.iter().all(|(name, _)| is_number(name) || is_missing(name));
    let among_years = |(name, cells): &Named| is_year(name) && mostly(cells, is_year);
    !figures.is_empty() && !numbered()
        || others.iter().any(|(name, cells)| is_date(name) && mostly(cells, is_date))
        || wordless && (others.iter().any(recurs) || numeric.iter().any(among_years))
}
