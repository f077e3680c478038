//! Output folders: readable by their owner only, ignored by git, and never overwritten.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use spillcheck_scenario::{Error, slug, to_yaml};
use spillcheck_sources::{holds_formula, write_csv, write_spreadsheet_csv};
use spillcheck_table::Table;

use super::lock::{Access, Lock, MARKER};
use super::written_tables::{Spelling, WrittenTables};
use crate::progress::Warn;

/// Where a file is written before it is moved into place. No agent can put a link there.
const DRAFT: &str = ".draft";
/// All that we ever put at the top of one.
const OURS: &[&str] = &[
    MARKER,
    DRAFT,
    ".gitignore",
    "attacker",
    "attacks",
    "audit",
    "harden.json",
    "junit.xml",
    "overlap.dot",
    "report.html",
    "report.json",
    "summary.md",
    "search.json",
    "control",
    "defender",
    "evidence",
    "exposed.csv",
    "games",
    "progress",
    "referee",
    "shared",
    "summary.json",
];

/// The policies that `harden` chooses, and their views.
const HARDENED: &[&str] = &[
    "policy.yaml",
    "policy-2.yaml",
    "policy-3.yaml",
    "policy-4.yaml",
    "views.sql",
    "views-2.sql",
    "views-3.sql",
    "views-4.sql",
];

#[derive(Clone)]
pub(crate) struct Folder {
    pub path: PathBuf,
    tables: Arc<WrittenTables>,
    /// Held until the last clone is dropped.
    _lock: Option<Arc<Lock>>,
}

/// `sandbox/<scenario name>`.
pub fn default_out(scenario: &str) -> PathBuf {
    Path::new("sandbox").join(slug(scenario))
}

pub(crate) fn is_output(path: &Path) -> bool {
    path.join(MARKER).is_file()
}

/// Whether `harden` has written any of its choices there.
pub(crate) fn holds_hardened(path: &Path) -> bool {
    HARDENED.iter().chain(&["harden.json"]).any(|name| path.join(name).exists())
}

impl Folder {
    /// For reading, or inside a folder that is already held.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), tables: Arc::default(), _lock: None }
    }

    /// A folder of ours to write more into.
    pub fn join(path: &Path, access: Access) -> Result<Self, Error> {
        Ok(Self { _lock: Some(Lock::take(path, access)?.into()), ..Self::at(path) })
    }

    /// Takes `path` for a new run. An earlier run there is renamed aside, and its new path returned.
    pub fn claim(path: &Path) -> Result<(Self, Option<PathBuf>), Error> {
        let moved = clear(path)?;
        let path = moved.as_ref().map_or(path, |(place, _)| place);
        let unusable =
            |error| Error::Input(format!("cannot use {} for output: {error}", path.display()));
        fs::create_dir_all(path)
            .and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o700)))
            .map_err(unusable)?;
        let folder = Self { _lock: Some(Lock::create(path)?.into()), ..Self::at(path) };
        folder.write(".gitignore", b"*\n")?;
        Ok((folder, moved.map(|(_, aside)| aside)))
    }

    /// As `claim`, for a run folder that may share its tables with those of `other`.
    pub fn claim_beside(path: &Path, other: &Self) -> Result<Self, Error> {
        Ok(Self { tables: other.tables.clone(), ..Self::claim(path)?.0 })
    }

    /// Renames an earlier run at `path` aside, and returns its new path.
    pub fn vacate(path: &Path) -> Result<Option<PathBuf>, Error> {
        Ok(clear(path)?.map(|(_, aside)| aside))
    }

    pub fn make_dir(&self, relative: &str) -> Result<(), Error> {
        let path = self.path.join(relative);
        DirBuilder::new().recursive(true).mode(0o700).create(&path).map_err(Error::writing(&path))
    }

    pub fn create(&self, relative: &str) -> Result<File, Error> {
        let path = self.path.join(relative);
        OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(&path)
            .map_err(Error::writing(&path))
    }

    pub fn append(&self, relative: &str) -> Result<File, Error> {
        let path = self.path.join(relative);
        OpenOptions::new()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&path)
            .map_err(Error::writing(&path))
    }

    /// Writes a whole file or none of it, so that a reader never sees half.
    pub fn write(&self, relative: &str, bytes: &[u8]) -> Result<(), Error> {
        let path = self.path.join(relative);
        let written = self
            .create(DRAFT)?
            .write_all(bytes)
            .and_then(|()| fs::rename(self.path.join(DRAFT), &path));
        written.map_err(Error::writing(&path))
    }

    /// Fills this folder, just claimed, with links to the files of another.
    pub fn link_from(&self, source: &Path) -> Result<(), Error> {
        fn link(from: &Path, to: &Path) -> std::io::Result<()> {
            for entry in fs::read_dir(from)? {
                let (entry, kind) =
                    entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))?;
                let (from, to) = (from.join(&entry), to.join(&entry));
                if kind.is_dir() {
                    DirBuilder::new().mode(0o700).create(&to).and_then(|()| link(&from, &to))?;
                } else if kind.is_file() && !to.exists() {
                    fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
                }
            }
            Ok(())
        }
        link(source, &self.path).map_err(Error::writing(&self.path))
    }

    pub fn write_json(&self, relative: &str, value: &impl Serialize) -> Result<(), Error> {
        let text = serde_json::to_string_pretty(value)
            .map_err(|error| Error::Unfinished(error.to_string()))?;
        self.write(relative, (text + "\n").as_bytes())
    }

    pub fn write_yaml(&self, relative: &str, value: &serde_json::Value) -> Result<(), Error> {
        self.write(relative, to_yaml(value).as_bytes())
    }

    pub fn write_table(&self, relative: &str, table: &Table) -> Result<(), Error> {
        self.write_rows(relative, table, Spelling::Exact)
    }

    /// A copy of `table` that no spreadsheet runs.
    pub fn write_spreadsheet(&self, relative: &str, table: &Table) -> Result<(), Error> {
        let spelling = if holds_formula(table) { Spelling::Escaped } else { Spelling::Exact };
        self.write_rows(relative, table, spelling)
    }

    fn write_rows(&self, relative: &str, table: &Table, spelling: Spelling) -> Result<(), Error> {
        let path = self.path.join(relative);
        if self.tables.link(table, spelling, &path) {
            return Ok(());
        }
        let written = match spelling {
            Spelling::Exact => write_csv(table, self.create(relative)?),
            Spelling::Escaped => write_spreadsheet_csv(table, self.create(relative)?),
        };
        written.map_err(Error::writing(&path))?;
        self.tables.add(table, spelling, path);
        Ok(())
    }
}

/// Moves an earlier run aside, and refuses a folder that is in use or holds anything else.
fn clear(path: &Path) -> Result<Option<(PathBuf, PathBuf)>, Error> {
    let names: Vec<_> = match fs::read_dir(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(Error::reading(path)(error)),
        Ok(entries) => entries.flatten().map(|entry| entry.file_name()).collect(),
    };
    if let Some(name) = names
        .iter()
        .find(|name| !is_output(path) || !OURS.iter().chain(HARDENED).any(|ours| name == ours))
    {
        let (path, name) = (path.display(), name.display());
        return Err(Error::Input(format!(
            "{path} holds `{name}`, which is not spillcheck's; choose another --out"
        )));
    }
    if names.is_empty() {
        return Ok(None);
    }
    let _held = Lock::take(path, Access::Exclusive)?;
    move_aside(path).map(Some)
}

/// Renames a folder to the first free `NAME.1`, `NAME.2`, ... Returns its old and new place.
fn move_aside(given: &Path) -> Result<(PathBuf, PathBuf), Error> {
    let plain = given.file_name().is_some() && !given.is_symlink();
    let path: PathBuf = if plain {
        given.components().collect()
    } else {
        given.canonicalize().map_err(Error::reading(given))?
    };
    let mut free = (1..)
        .map(|number: u32| path.with_added_extension(number.to_string()))
        .filter(|aside| aside.symlink_metadata().is_err());
    let aside = free.next().unwrap_or_default();
    fs::rename(&path, &aside).map_err(Error::writing(&aside))?;
    Ok((path, aside))
}

pub(crate) fn claim(out: &Path, warn: Warn) -> Result<Folder, Error> {
    // `missing/../out` looks unused, whatever `out` holds.
    let climbs = out.components().any(|step| step == Component::ParentDir);
    let (folder, moved) = Folder::claim(&if climbs { resolved(out) } else { out.into() })?;
    moved.inspect(|aside| warn(&format!("moved the earlier run to {}", aside.display())));
    Ok(folder)
}

/// Where `path` will lead once its missing folders are made, with no link or `..` left in it.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    absolute.components().fold(PathBuf::new(), |mut so_far, step| {
        if step == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(step);
        }
        so_far.canonicalize().unwrap_or(so_far)
    })
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = std::fs::read(path).map_err(Error::reading(path))?;
    serde_json::from_slice(&bytes)
        .map_err(|error| Error::Input(format!("{}: {error}", path.display())))
}
