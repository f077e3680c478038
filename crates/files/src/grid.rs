//! Finds the table among a file's rows: under its titles, and above its totals and footnotes.

use csv::StringRecord;

use crate::error::Fault;
use crate::header::reads_as_names;
use crate::names::counted;
use crate::options::flag;
use crate::sheet::{Sheet, tidy};
use crate::typing::is_figure;
use crate::{limits, totals};

/// The header is looked for among this many rows.
const SAMPLE: usize = 100;

type Row = (u64, StringRecord);

#[derive(Default)]
pub(crate) struct Grid {
    sheet: Sheet,
    header_row: Option<u64>,
    /// A workbook leaves out the empty cells at a row's end. In text, a short row is a fault.
    sparse: bool,
    /// Rows may start with a name of their own, for which the header has no cell.
    pub row_names: bool,
    /// The first rows, until the header is found; then rows that may turn out to be footnotes.
    held: Vec<Row>,
    started: bool,
    /// The length of the first row, which a trailing separator can set apart from the header's.
    first_length: Option<usize>,
    last_line: u64,
    blank_rows: usize,
    /// What was skipped, how often, and first where.
    skipped: Vec<(&'static str, usize, u64)>,
}

fn filled(row: &StringRecord) -> impl Iterator<Item = (usize, &str)> {
    row.iter().map(tidy).enumerate().filter(|(_, cell)| !cell.is_empty())
}

fn is_comment(row: &StringRecord) -> bool {
    row.as_slice().starts_with('#')
}

/// What a database's shell prints under a result: `(60 rows)`.
fn is_row_count(row: &StringRecord) -> bool {
    let words = row.as_slice().trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    words.and_then(|words| words.split_once(" row")).is_some_and(|(n, _)| n.parse::<u64>().is_ok())
}

impl Grid {
    pub fn new(sheet: Sheet, header_row: Option<u64>, sparse: bool) -> Self {
        Self { sheet, header_row, sparse, ..Self::default() }
    }

    pub fn push(&mut self, line: u64, row: &StringRecord) -> Result<(), Fault> {
        limits::check_columns(row.len())?;
        if filled(row).next().is_none() {
            self.blank_rows += usize::from(row.len() > 1);
        } else if self.started {
            self.body(line, row)?;
        } else if self.header_row.is_some_and(|header| line < header) {
            self.skip("title", line);
        } else {
            self.held.push((line, row.clone()));
            if self.held.len() == SAMPLE {
                self.start()?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Sheet, Fault> {
        if !self.started {
            self.start()?;
        }
        std::mem::take(&mut self.held).iter().for_each(|(line, _)| self.skip("footnote", *line));
        self.drop_totals();
        if self.blank_rows > 0 {
            let rows = counted(self.blank_rows, "row");
            self.sheet.notes.push(format!("skipped {rows} in which every cell is empty"));
        }
        for (what, count, first) in self.skipped {
            let (rows, unit) = (counted(count, &format!("{what} row")), self.sheet.unit);
            let from = if count == 1 { "on" } else { "the first on" };
            self.sheet.notes.push(format!("skipped {rows}, {from} {unit} {first}"));
        }
        Ok(self.sheet)
    }

    fn skip(&mut self, what: &'static str, line: u64) {
        match self.skipped.iter_mut().find(|(kind, ..)| *kind == what) {
            Some((_, count, _)) => *count += 1,
            None => self.skipped.push((what, 1, line)),
        }
    }

    fn start(&mut self) -> Result<(), Fault> {
        let rows = std::mem::take(&mut self.held);
        let titles = match (self.header_row, rows.first()) {
            (Some(header @ 1..), first) if first.is_none_or(|(line, _)| *line != header) => {
                let cause = format!("{} points at no column names", flag("header_row"));
                return Err(self.sheet.fault(header, cause));
            }
            (_, None) => return Err("the file is empty".into()),
            (Some(_), _) => 0,
            (None, Some((first, _))) => count_titles(&rows).ok_or_else(|| {
                let cause = format!(
                    "this is too short to be the header, and no row below is clearly one. Give \
                     the header's number with {}",
                    flag("header_row")
                );
                self.sheet.fault(*first, cause)
            })?,
        };
        rows[..titles].iter().for_each(|(line, _)| self.skip("title", *line));
        let (rows, named) = (&rows[titles..], self.header_row != Some(0));
        let (line, header) = &rows[0];
        let longer = |(_, row): &Row| row.len() == header.len() + 1;
        let ends_filled =
            |(_, row): &Row| row.get(header.len()).is_some_and(|cell| !cell.is_empty());
        if self.row_names && named && rows[1..].iter().all(longer) && rows.iter().any(ends_filled) {
            self.sheet.add_column("")?;
            self.sheet.notes.push("read the row numbers, which have no header, as a column".into());
        }
        let widest = rows.iter().map(|(_, row)| row.len()).max().filter(|_| self.sparse);
        for column in 0..widest.unwrap_or(header.len()) {
            self.sheet.add_column(header.get(column).filter(|_| named).unwrap_or_default())?;
        }
        (self.started, self.last_line, self.sheet.header) = (true, *line, *line);
        rows[usize::from(named)..].iter().try_for_each(|(line, row)| self.body(*line, row))
    }

    fn body(&mut self, line: u64, row: &StringRecord) -> Result<(), Fault> {
        let names = &self.sheet.names;
        let set_apart =
            line > std::mem::replace(&mut self.last_line, line) + 1 || !self.held.is_empty();
        let lone = || filled(row).nth(1).is_none();
        if names.len() > 1 {
            if !self.sparse && row.len() == 1 && is_comment(row) {
                self.skip("comment", line);
                return Ok(());
            }
            if row.len() > 1 && row.iter().zip(names).all(|(cell, name)| tidy(cell) == name) {
                self.skip("repeated header", line);
                return Ok(());
            }
            let is_prose = || filled(row).all(|(_, cell)| !is_figure(cell));
            let is_apart = set_apart || row.len() == 1 && is_row_count(row);
            if is_apart && self.held.len() < SAMPLE && lone() && is_prose() {
                self.held.push((line, row.clone()));
                return Ok(());
            }
        }
        // Only what comes after the last full row is a footnote.
        std::mem::take(&mut self.held).iter().try_for_each(|(line, row)| self.add(*line, row))?;
        self.add(line, row)
    }

    fn add(&mut self, line: u64, row: &StringRecord) -> Result<(), Fault> {
        let (found, names) = (row.len(), &self.sheet.names);
        let usual = *self.first_length.get_or_insert(found) == found;
        let fits = found == names.len()
            || filled(row).all(|(column, _)| column < names.len())
                && (self.sparse || usual && names.iter().skip(found).all(String::is_empty));
        if !fits {
            let (cells, wanted) = (counted(found, "cell"), names.len());
            let advice = match self.sheet.lines.is_empty() {
                true => ". If the header is misread, give --header-row or --separator",
                false => "",
            };
            let cause = format!("the row has {cells}, but the header has {wanted}{advice}");
            return Err(self.sheet.fault(line, cause));
        }
        self.sheet.add_row(line, row.iter())
    }

    fn drop_totals(&mut self) {
        let kinds = totals::foot(&self.sheet);
        let rows = self.sheet.lines.len() - kinds.len();
        self.sheet.columns.iter_mut().for_each(|cells| cells.truncate(rows));
        for (what, line) in kinds.into_iter().zip(self.sheet.lines.split_off(rows)) {
            self.skip(what, line);
        }
    }
}

/// How many rows stand above the header. `None` if some seem to, but what follows them reads as
/// data: taking that for the header would lose a row and show its cells.
fn count_titles(rows: &[Row]) -> Option<usize> {
    let span = |(_, row): &Row| {
        let mut columns = filled(row).map(|(column, _)| column);
        columns.next().map_or(0, |first| columns.last().unwrap_or(first) - first + 1)
    };
    let mut spans: Vec<_> = rows.iter().map(span).collect();
    spans.sort_unstable();
    let width = spans[spans.len() * 3 / 4];
    let length = rows.iter().rfind(|row| span(row) == width)?.1.len();
    let is_title = |pair: &&[Row]| {
        let ((line, row), (next_line, _)) = (&pair[0], &pair[1]);
        let cells = filled(row).count();
        // A data frame's index column has no name.
        let indexed = row.len() == length && cells + 1 == width && tidy(&row[0]).is_empty();
        let set_apart = *next_line > line + 1 || is_comment(row);
        !indexed && (cells * 2 <= width || set_apart && cells < width)
    };
    let titles = rows.windows(2).take_while(is_title).count();
    let (header, below) = (&rows[titles].1, &rows[titles + 1..]);
    let recurs = |(column, name): (usize, &str)| {
        below.iter().any(|(_, row)| row != header && row.get(column).map(tidy) == Some(name))
    };
    (titles == 0 || reads_as_names(header) && !filled(header).any(recurs)).then_some(titles)
}
