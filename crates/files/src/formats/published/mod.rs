//! Files of published tables: read as text with their layout, and written again with edits.

mod gathered;
mod text;
mod workbook;
mod xlsx_edits;

use std::path::{Path, PathBuf};

use spillcheck_published::{Edit, Page};

use super::open_document::{self, Unseen};
use super::unpack::{Zipped, catch_panic, unpack};
use super::workbook::{check_unpacked_size, ods_content, unreadable};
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
    unseen: Unseen,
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
        let (bytes, packing) = unpack(bytes, quota)?;
        let (zipped, mut unseen) = (Zipped::of(&bytes)?, Unseen::default());
        if zipped.is_some() {
            check_unpacked_size(&bytes, quota)?;
        }
        let (mut pages, format) = match (zipped, bytes.as_slice()) {
            (Some(Zipped::Xlsx), _) => {
                let pages = catch_panic(|| workbook::read_xlsx(&bytes, options, &mut notes))?;
                unseen.copy = xlsx_edits::copies(&bytes)?;
                unseen.is_masked = xlsx_edits::masks_by_format(&bytes);
                (pages, Format::Xlsx(bytes))
            }
            (Some(Zipped::Ods), _) => {
                let content = ods_content(&bytes, quota)?;
                unseen = open_document::unseen(&content).map_err(unreadable)?;
                let pages =
                    catch_panic(|| workbook::read_ods(&bytes, &content, options, &mut notes))?;
                (pages, Format::Other("an .ods workbook"))
            }
            (Some(Zipped::Xlsb), _) => {
                return Err(
                    "the number formats of an .xlsb workbook cannot be audited. Save it as .xlsx"
                        .into(),
                );
            }
            (_, [0xd0, 0xcf, 0x11, 0xe0, ..]) => {
                notes.push("the comments, charts and number formats of an .xls workbook are not audited; those of .xlsx are".into());
                let pages = catch_panic(|| workbook::read_xls(&bytes, options, &mut notes))?;
                (pages, Format::Other("an .xls workbook"))
            }
            _ => {
                text::read(&bytes, parsed).map(|(page, style)| (vec![page], Format::Text(style)))?
            }
        };
        pages.iter_mut().for_each(|page| page.file = path.display().to_string());
        let notes = notes.into_iter().map(|it| format!("{}: {it}.", path.display())).collect();
        let format = packing.map_or(format, Format::Other);
        Ok(Self { path: path.into(), pages, notes, format, unseen })
    }

    /// What else it holds that could give a hidden figure away.
    pub fn doubts(&self) -> Vec<String> {
        let copy = self.unseen.copy.map(|it| format!("it has {it}, which may hold hidden figures"));
        let mask = (self.unseen.is_masked)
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
