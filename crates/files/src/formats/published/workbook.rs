//! Published tables in a workbook. Whoever gets the file can read its hidden sheets too.

use std::io::Cursor;

use calamine::{Data, Dimensions, Ods, Reader, SheetType, SheetVisible, Xls, Xlsx};
use spillcheck_published::Page;

use super::gathered::Gathered;
use crate::ReadOptions;
use crate::error::Fault;
use crate::formats::open_document::merged_ranges;
use crate::formats::workbook::{choose, each_cell, spelled, unreadable};

pub(super) fn read_xlsx(
    bytes: &[u8],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Page>, Fault> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = book.sheets_metadata().to_vec();
    pages(&sheets, options, notes, |name, gathered| {
        each_cell(&mut book, name, |row, column, value, is_formula| {
            put(gathered, row, column, value, is_formula)
        })?;
        book.merge_cells_by_sheet_name(name).map_err(unreadable)
    })
}

pub(super) fn read_xls(
    bytes: &[u8],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Page>, Fault> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = book.sheets_metadata().to_vec();
    pages(&sheets, options, notes, |name, gathered| {
        put_whole_sheet(&mut book, name, gathered)?;
        book.merge_cells_by_sheet_name(name).map_err(unreadable)
    })
}

/// `content` is that of `bytes`.
pub(super) fn read_ods(
    bytes: &[u8],
    content: &str,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Page>, Fault> {
    let mut book = Ods::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = book.sheets_metadata().to_vec();
    pages(&sheets, options, notes, |name, gathered| {
        put_whole_sheet(&mut book, name, gathered)?;
        merged_ranges(content, name).map_err(unreadable)
    })
}

/// Where the library reads a sheet all at once.
fn put_whole_sheet<'a>(
    book: &mut impl Reader<Cursor<&'a [u8]>>,
    name: &str,
    gathered: &mut Gathered,
) -> Result<(), Fault> {
    let range = book.worksheet_range(name).map_err(unreadable)?;
    let formulas = book.worksheet_formula(name).map_err(unreadable)?;
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        let (row, column) = (top + row as u32, left + column as u32);
        let is_formula = formulas.get_value((row, column)).is_some_and(|it| !it.is_empty());
        put(gathered, row.into(), column as usize, value, is_formula)?;
    }
    Ok(())
}

fn put(
    gathered: &mut Gathered,
    row: u64,
    column: usize,
    value: &Data,
    is_formula: bool,
) -> Result<(), Fault> {
    let text = spelled(value);
    if !text.trim().is_empty() {
        gathered.put(row + 1, column, &text)?;
        gathered.page.formulas.extend(is_formula.then_some((gathered.page.rows.len() - 1, column)));
    }
    Ok(())
}

/// `fill` gathers one sheet's cells, and gives its merged ranges.
fn pages(
    sheets: &[calamine::Sheet],
    options: &ReadOptions,
    notes: &mut Vec<String>,
    mut fill: impl FnMut(&str, &mut Gathered) -> Result<Vec<Dimensions>, Fault>,
) -> Result<Vec<Page>, Fault> {
    let only = options.sheet.as_ref().map(|_| choose(sheets, options, |_| Ok(true))).transpose()?;
    let (mut pages, mut gathered) = (Vec::new(), Gathered::default());
    for sheet in sheets.iter().filter(|it| it.typ == SheetType::WorkSheet) {
        if only.is_some_and(|name| name != sheet.name) {
            notes.push(format!("the sheet `{}` was left out, and not audited", sheet.name));
            continue;
        }
        let ranges = fill(&sheet.name, &mut gathered)?;
        let mut page =
            Page { sheet: Some(sheet.name.clone()), ..std::mem::take(&mut gathered.page) };
        let rows_to = |row: u32| page.rows.partition_point(|it| it.0 <= u64::from(row));
        let places = |Dimensions { start, end }: &Dimensions| {
            let first = rows_to(start.0);
            (first < rows_to(start.0 + 1)).then(|| {
                [(first, start.1 as usize), (rows_to(end.0 + 1).max(first + 1) - 1, end.1 as usize)]
            })
        };
        page.merged = ranges.iter().filter_map(places).collect();
        if sheet.visible != SheetVisible::Visible && !page.rows.is_empty() {
            notes
                .push(format!("the sheet `{}` is hidden, and was read like any other", sheet.name));
        }
        pages.extend(Some(page).filter(|it| !it.rows.is_empty()));
    }
    if pages.is_empty() { Err("the workbook is empty".into()) } else { Ok(pages) }
}
