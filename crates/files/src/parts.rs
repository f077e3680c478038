//! A folder of Parquet parts, as Spark and Arrow write one. A subfolder `site=Oslo` is a cell.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::error::Fault;
use crate::limits::{Quota, check_file, read_bytes};
use crate::names::counted;
use crate::sheet::Sheet;
use crate::{ReadError, formats, hex};

const MISSING: &str = "__HIVE_DEFAULT_PARTITION__";
/// Beside these, some parts hold rows that have since been changed or deleted.
const VERSION_LOGS: [&str; 2] = ["_delta_log", ".hoodie"];

/// The rows of all parts in the order of their paths, and one hash of them all. A part's path may
/// hold cells, so errors name the folder.
pub(crate) fn read(folder: &Path) -> Result<(Sheet, String), ReadError> {
    let in_folder = |fault: Fault| fault.in_file(folder);
    let (parts, size) = list(folder).map_err(in_folder)?;
    let (mut whole, mut hasher) =
        (Sheet::new("Parquet", "row", Quota::for_file(size)), Sha256::new());
    for path in &parts {
        let (bytes, relative) = (read_bytes(path)?, path.strip_prefix(folder).unwrap_or(path));
        hasher.update(Sha256::digest(relative.as_os_str().as_encoded_bytes()));
        hasher.update(Sha256::digest(&bytes));
        if !bytes.starts_with(b"PAR1") {
            return Err(in_folder("a folder is read as the parts of one Parquet table, but this holds other files; name the table's own file or folder".into()));
        }
        let part = formats::read_parquet(bytes, whole.quota).map_err(in_folder)?;
        append(&mut whole, part, relative).map_err(in_folder)?;
    }
    whole.format.push(counted(parts.len(), "part"));
    Ok((whole, hex(&hasher.finalize())))
}

/// The parts, and their size in all.
fn list(folder: &Path) -> Result<(Vec<PathBuf>, u64), Fault> {
    if VERSION_LOGS.iter().any(|log| folder.join(log).exists()) {
        return Err(
            "this is a Delta or Hudi table, whose parts include old rows; export it as Parquet"
                .into(),
        );
    }
    // Such as `_SUCCESS` and checksums.
    let is_bookkeeping = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && name.starts_with(['_', '.']) && !name.contains('=')
    };
    let (mut parts, mut size) = (Vec::new(), 0);
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !is_bookkeeping(entry)) {
        let (metadata, entry) = entry
            .and_then(|entry| Ok((entry.metadata()?, entry)))
            .map_err(|_| "a file in this folder cannot be read")?;
        if metadata.is_file() {
            size += metadata.len();
            check_file(size)?;
            parts.push(entry.into_path());
        }
    }
    if parts.is_empty() {
        Err("the folder holds no Parquet files".into())
    } else {
        Ok((parts, size))
    }
}

fn append(whole: &mut Sheet, mut part: Sheet, relative: &Path) -> Result<(), Fault> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
    let folders = relative.parent().into_iter().flatten();
    for (name, value) in folders.filter_map(|folder| folder.to_str()?.split_once('=')) {
        if !part.names.iter().any(|known| *known == decoded(name)) {
            let (column, value) =
                (part.names.len(), decoded(if value == MISSING { "" } else { value }));
            part.add_column(&decoded(name))?;
            part.columns[column].truncate(0);
            (0..part.lines.len()).try_for_each(|_| part.add_cell(1, column, &value))?;
        }
    }
    if whole.names.is_empty() {
        part.names.iter().try_for_each(|name| whole.add_column(name))?;
        whole.columns.iter_mut().for_each(|cells| cells.strings = true);
        whole.notes = std::mem::take(&mut part.notes);
    }
    if whole.names != part.names {
        return Err("its parts differ in their columns, or in the order of them".into());
    }
    for (all, own) in whole.columns.iter_mut().zip(&part.columns) {
        all.native |= own.native;
        all.strings &= own.strings;
    }
    (0..part.lines.len()).try_for_each(|row| {
        whole.add_row(whole.lines.len() as u64 + 1, part.columns.iter().map(|cells| cells.get(row)))
    })
}
