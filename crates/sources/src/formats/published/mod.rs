//! Files of published tables: read as text with their layout, and written again with edits.

mod gathered;
mod text;
mod workbook;
mod xlsx_edits;

use std::path::{Path, PathBuf};

use spillcheck_published::{Edit, Page};

use super::unpack::{catch_panic, gunzip};
use crate::error::Fault;
use crate::limits::{Quota, read_bytes};
use crate::{ReadError, ReadOptions};

/// A text file, or a workbook with all its sheets, hidden ones included.
pub struct PublishedFile {
    pub path: PathBuf,
    pub pages: Vec<Page>,
    /// What the owner should know of it.
    pub notes: Vec<String>,
    format: Format,
}

enum Format {
    Text(text::Style),
    Xlsx(Vec<u8>),
    /// It can only be read.
    Other(&'static str),
}

impl PublishedFile {
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self, ReadError> {
        Self::parse(path, read_bytes(path)?, options).map_err(|fault| fault.in_file(path))
    }

    fn parse(path: &Path, bytes: Vec<u8>, options: &ReadOptions) -> Result<Self, Fault> {
        let (quota, mut notes) = (Quota::for_file(bytes.len() as u64), Vec::new());
        let parsed = options.parsed().map_err(|(_, cause)| cause)?;
        let (mut pages, format) = match bytes.as_slice() {
            [b'P', b'K', 3, 4, ..] => (
                catch_panic(|| workbook::read_xlsx(&bytes, options, quota, &mut notes))?,
                Format::Xlsx(bytes),
            ),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => (
                catch_panic(|| workbook::read_xls(&bytes, options, &mut notes))?,
                Format::Other("an .xls workbook"),
            ),
            [0x1f, 0x8b, ..] => {
                (Self::parse(path, gunzip(&bytes, quota)?, options)?.pages, Format::Other("gzip"))
            }
            _ => {
                text::read(&bytes, parsed).map(|(page, style)| (vec![page], Format::Text(style)))?
            }
        };
        pages.iter_mut().for_each(|page| page.file = path.display().to_string());
        let notes = notes.into_iter().map(|it| format!("{}: {it}.", path.display())).collect();
        Ok(Self { path: path.into(), pages, notes, format })
    }

    /// What else it holds that could give a hidden figure away.
    pub fn doubts(&self) -> Vec<String> {
        let Format::Xlsx(bytes) = &self.format else { return Vec::new() };
        let copy = xlsx_edits::copies(bytes)
            .ok()
            .flatten()
            .map(|it| format!("it has {it}, which may hold hidden figures"));
        let mask = xlsx_edits::masks_by_format(bytes)
            .then(|| "a number format hides values that are still in the file".into());
        copy.into_iter().chain(mask).map(|it| format!("{}: {it}", self.path.display())).collect()
    }

    /// The file's bytes with `edits` made, whose pages count from this file's first.
    pub fn edited(&self, edits: &[Edit]) -> Result<Vec<u8>, ReadError> {
        let written = match &self.format {
            Format::Text(style) => {
                let mut page = self.pages[0].clone();
                edits.iter().for_each(|edit| page.set(edit.place, &edit.text));
                style.write(&page)
            }
            Format::Xlsx(bytes) => xlsx_edits::apply(bytes, &self.pages, edits),
            Format::Other(kind) => {
                Err(format!("{kind} cannot be written. Save it as .xlsx or CSV").into())
            }
        };
        written.map_err(|fault| fault.in_file(&self.path))
    }
}
