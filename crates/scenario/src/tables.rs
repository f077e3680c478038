//! Reads the files that a scenario's `data` names into one table.

use std::path::{Path, PathBuf};

use spillcheck_protocol::Name;
use spillcheck_sources::{Loaded, ReadOptions, database_url, read_table};

use crate::Error;
use crate::file::Data;
use crate::roles::NO_TIME;

/// The column that numbers snapshots, unless `time` names another.
const PERIOD: &str = "period";

/// Paths are relative to `folder`. Snapshots give `data` its `time`.
pub(crate) fn read(data: &mut Data, folder: &Path, options: &ReadOptions) -> Result<Loaded, Error> {
    let read = |path: &PathBuf, options: &ReadOptions| match database_url(path) {
        Some(url) => Ok::<_, Error>((url, read_table(path, options)?)),
        None => Ok((path.display().to_string(), read_table(&folder.join(path), options)?)),
    };
    let mut loaded = match (&data.path, &data.unit) {
        (Some(path), _) => read(path, options)?.1,
        (None, None) => {
            return Err(Error::Input(
                "snapshots need the column that says whose row it is: --unit, or `data.unit`"
                    .into(),
            ));
        }
        (None, _) if data.time.as_deref() == Some(NO_TIME) => {
            return Err(Error::Input(
                "snapshots are a table that changes, so their time cannot be `none`".into(),
            ));
        }
        (None, Some(_)) => {
            let time: &Name = data.time.get_or_insert_with(|| PERIOD.into());
            let snapshots =
                data.snapshots.iter().map(|it| read(it, options)).collect::<Result<_, _>>()?;
            Loaded::stacked(snapshots, time).map_err(Error::Input)?
        }
    };
    for join in &data.join {
        let key = options.text.iter().filter(|it| **it == *join.on);
        let text = join.text.iter().chain(key).cloned().collect();
        let own = ReadOptions {
            text,
            sheet: join.sheet.clone(),
            header_row: None,
            missing: [options.missing.clone(), join.missing.everywhere()].concat(),
            missing_in: join.missing.by_column(),
            ..options.clone()
        };
        let (name, other) = read(&join.path, &own)?;
        loaded = loaded
            .joined((&name, other), &join.on)
            .map_err(|cause| Error::Input(format!("`data.join`: {cause}")))?;
    }
    Ok(loaded)
}
