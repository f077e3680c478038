//! Excel and OpenDocument workbooks. A formula gives the value that was last saved with it.

use std::collections::HashSet;
use std::io::{Cursor, Read};

use calamine::{Data, DataRef, Dimensions, Ods, Reader, SheetType, SheetVisible, Xls, Xlsb, Xlsx};
use csv::StringRecord;
use spillcheck_table::Decimal;

use super::{merged, open_document, unpack};
use crate::error::Fault;
use crate::grid::Grid;
use crate::limits::{self, Quota};
use crate::names::listed;
use crate::options::flag;
use crate::sheet::Sheet;
use crate::{ReadOptions, find_column};

/// The library's own message may quote a cell.
pub(super) fn unreadable<E>(_: E) -> Fault {
    "this is not a workbook that can be read: it is damaged, has a password, or is another \
     kind of file. Save it as .xlsx or CSV"
        .into()
}

pub(super) fn read_xlsx(bytes: &[u8], options: &ReadOptions, quota: Quota) -> Result<Sheet, Fault> {
    check_unpacked_size(bytes, quota)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = book.sheets_metadata().to_vec();
    let name = choose(&sheets, options, |name| {
        let mut cells = book.worksheet_cells_reader(name).map_err(unreadable)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
            if cell.value != DataRef::Empty || cell.formula.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    })?;
    let ranges = book.merge_cells_by_sheet_name(name).map_err(unreadable)?;
    let mut rows = Rows::new("Excel", name, options, quota);
    each_cell(&mut book, name, |row, column, value, _| rows.put(row, column, value))?;
    rows.finish(&ranges)
}

/// Cell by cell, because two far corners would make a whole range too large to hold. `put` is
/// also told whether a formula fills the cell.
pub(super) fn each_cell(
    book: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    mut put: impl FnMut(u64, usize, &Data, bool) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut cells = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
        let (row, column) = (u64::from(cell.pos.0), cell.pos.1 as usize);
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            let cause = format!(
                "the formula in column {} was saved with no result. Open the workbook in a \
                 spreadsheet program and save it again",
                column + 1
            );
            return Err(Fault::at("row", row + 1, cause));
        }
        put(row, column, &cell.value.into(), cell.formula.is_some())?;
    }
    Ok(())
}

pub(super) fn read_xls(bytes: &[u8], options: &ReadOptions, quota: Quota) -> Result<Sheet, Fault> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (name, rows) = whole_sheet(&mut book, "Excel", options, quota)?;
    rows.finish(&book.merge_cells_by_sheet_name(&name).map_err(unreadable)?)
}

pub(super) fn read_xlsb(bytes: &[u8], options: &ReadOptions, quota: Quota) -> Result<Sheet, Fault> {
    check_unpacked_size(bytes, quota)?;
    let mut book = Xlsb::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (name, rows) = whole_sheet(&mut book, "Excel", options, quota)?;
    rows.finish(&book.merge_cells_by_sheet_name(&name).map_err(unreadable)?)
}

pub(super) fn read_ods(bytes: &[u8], options: &ReadOptions, quota: Quota) -> Result<Sheet, Fault> {
    check_unpacked_size(bytes, quota)?;
    let mut book = Ods::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (name, rows) = whole_sheet(&mut book, "OpenDocument", options, quota)?;
    let content = ods_content(bytes, quota)?;
    rows.finish(&open_document::merged_ranges(&content, &name).map_err(unreadable)?)
}

/// The XML that holds an OpenDocument workbook's sheets.
pub(super) fn ods_content(bytes: &[u8], quota: Quota) -> Result<String, Fault> {
    String::from_utf8(unpack::unzip(bytes, "content.xml", quota)?).map_err(unreadable)
}

/// The chosen sheet's name and rows, where the library reads a sheet all at once.
fn whole_sheet<'a>(
    book: &mut impl Reader<Cursor<&'a [u8]>>,
    format: &str,
    options: &ReadOptions,
    quota: Quota,
) -> Result<(String, Rows), Fault> {
    let sheets = book.sheets_metadata().to_vec();
    let mut range = |name: &str| book.worksheet_range(name).map_err(unreadable);
    let name = choose(&sheets, options, |name| Ok(!range(name)?.is_empty()))?;
    let (range, mut rows) = (range(name)?, Rows::new(format, name, options, quota));
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        rows.put(u64::from(top) + row as u64, left as usize + column, value)?;
    }
    Ok((name.into(), rows))
}

/// Unpacks every part and keeps none, since the sizes that an archive declares can be false.
pub(super) fn check_unpacked_size(bytes: &[u8], mut quota: Quota) -> Result<(), Fault> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(quota.left + 1);
        quota.spend(std::io::copy(&mut part, &mut std::io::sink()).map_err(unreadable)?)?;
    }
    Ok(())
}

/// The sheet that was asked for, or else the only one that is visible and has a cell.
pub(super) fn choose<'a>(
    sheets: &'a [calamine::Sheet],
    options: &ReadOptions,
    mut has_cells: impl FnMut(&str) -> Result<bool, Fault>,
) -> Result<&'a str, Fault> {
    let sheets = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = sheets.clone().map(|sheet| sheet.name.as_str());
    if let Some(given) = &options.sheet {
        let numbered = || names.clone().nth(given.parse::<usize>().ok()?.checked_sub(1)?);
        let found = find_column(given, names.clone()).or_else(numbered);
        return found.ok_or_else(|| spillcheck_protocol::unknown("sheet", given, names).into());
    }
    let mut used = Vec::new();
    for sheet in sheets.filter(|sheet| sheet.visible == SheetVisible::Visible) {
        used.extend(has_cells(&sheet.name)?.then_some(sheet.name.as_str()));
    }
    match used.as_slice() {
        [] => Err("the workbook is empty".into()),
        [only] => Ok(only),
        several => Err(format!(
            "the workbook has several sheets: {}. Choose one with {}",
            listed(several),
            flag("sheet")
        )
        .into()),
    }
}

/// Gathers cells, which come in reading order, into rows.
#[derive(Default)]
struct Rows {
    grid: Grid,
    row: u64,
    cells: StringRecord,
    /// The columns that store a number, and those in which one has a fraction.
    numeric: HashSet<usize>,
    fractional: HashSet<usize>,
}

impl Rows {
    fn new(format: &str, name: &str, options: &ReadOptions, quota: Quota) -> Self {
        let sheet = Sheet::new(&format!("{format}, sheet `{name}`"), "row", quota);
        let grid = Grid::new(sheet, options.header_row, true);
        Self { grid, ..Self::default() }
    }

    fn put(&mut self, row: u64, column: usize, value: &Data) -> Result<(), Fault> {
        let text = spelled(value);
        if text.trim().is_empty() {
            return Ok(());
        }
        limits::check_columns(column + 1)?;
        limits::check_cell(text.len()).map_err(|cause| Fault::at("row", row + 1, cause))?;
        if (row, column) < (self.row, self.cells.len()) {
            return Err(unreadable(()));
        }
        if row > self.row {
            self.grid.push(self.row + 1, &self.cells)?;
            self.cells.clear();
            self.row = row;
        }
        if matches!(value, Data::Float(_) | Data::Int(_)) {
            self.numeric.insert(column);
        }
        if matches!(value, Data::Float(number) if number.fract() != 0.0) {
            self.fractional.insert(column);
        }
        (self.cells.len()..column).for_each(|_| self.cells.push_field(""));
        self.cells.push_field(&text);
        Ok(())
    }

    fn finish(mut self, ranges: &[Dimensions]) -> Result<Sheet, Fault> {
        self.grid.push(self.row + 1, &self.cells)?;
        let mut sheet = self.grid.finish()?;
        merged::fill(&mut sheet, ranges)?;
        for (column, cells) in sheet.columns.iter_mut().enumerate() {
            cells.native = self.fractional.contains(&column);
            cells.strings = !self.numeric.contains(&column);
        }
        Ok(sheet)
    }
}

pub(super) fn spelled(value: &Data) -> String {
    match value {
        // Excel keeps 15 digits. Those after them are left over from binary arithmetic.
        Data::Float(number) if number.fract() != 0.0 => format!("{number:.14e}")
            .parse::<Decimal>()
            .map_or_else(|_| number.to_string(), |exact| exact.trimmed().to_string()),
        Data::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            let seconds = (moment.as_f64() * 86_400.0).round() as i64;
            let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
            format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            match (hour, minute, second, milli) {
                (0, 0, 0, 0) => date,
                (.., 0) => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
                _ => format!("{date}T{hour:02}:{minute:02}:{second:02}.{milli:03}"),
            }
        }
        other => other.to_string(),
    }
}
