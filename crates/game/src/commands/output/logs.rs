//! What the summaries of logs have in common.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value as Json;
use spillcheck_scenario::Error;
use spillcheck_table::OrderBy;

/// The row that `is_it` picks, added at the end if there is none.
pub(super) fn row<T>(
    rows: &mut Vec<T>,
    is_it: impl Fn(&T) -> bool,
    new: impl FnOnce() -> T,
) -> &mut T {
    let at = rows.iter().position(is_it).unwrap_or(rows.len());
    rows.extend((at == rows.len()).then(new));
    &mut rows[at]
}

/// Between two times as the logs write them. A clock that was set back gives 0.
pub(super) fn seconds(from: &Json, to: &Json) -> Option<f64> {
    let time = |time: &Json| time.as_str()?.parse::<Timestamp>().ok();
    Some(time(to)?.duration_since(time(from)?).as_micros().max(0) as f64 / 1e6)
}

/// What a folder holds, with game 2 before game 10. One that is not there holds nothing.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut paths = match std::fs::read_dir(folder) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        entries => entries
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(Error::reading(folder))?,
    };
    let number = |path: &Path| path.file_name()?.to_str()?.parse::<u64>().ok();
    paths.order_by_key(|path| (number(path), path.clone()));
    Ok(paths)
}

pub(super) fn folders(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(entries(folder)?.into_iter().filter(|path| path.is_dir()).collect())
}
