//! What is attacked: a table, and the secret that is planted in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use spillcheck_game::{self as game, ReadOptions};

use crate::error::Error;
use crate::options::Options;
use crate::output::Output;
use crate::report::text::{Text, printable, quoted};

/// Where a table is, and what its columns are.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Table {
    /// CSV, a workbook, Parquet, JSON, Stata, SPSS, a `postgres://` URL, or `-` for standard input.
    pub path: PathBuf,
    /// The columns to protect.
    pub secrets: Vec<String>,
    /// The columns that an attacker could know. Default: all but the secrets.
    pub public: Option<Vec<String>>,
    /// Rows that share this column's value are one person.
    pub unit: Option<String>,
    /// Rows with one value of this column are the table at that time.
    pub time: Option<String>,
    /// The table at later times, the earliest first. They need `unit`.
    pub snapshots: Vec<PathBuf>,
    /// What the file does not say for itself.
    pub read: ReadOptions,
}

/// What [`Table::init`] wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Proposal {
    /// The scenario's file.
    pub scenario: PathBuf,
    /// The policy's file.
    pub policy: PathBuf,
    /// What the owner should know of how the table was read.
    pub notes: Vec<String>,
    /// What `spillcheck init` prints.
    pub output: Output,
}

impl Table {
    /// A table with one secret column. It is not read yet.
    pub fn new(path: impl Into<PathBuf>, secret: impl Into<String>) -> Self {
        Self { path: path.into(), secrets: vec![secret.into()], ..Self::default() }
    }

    /// Reads the table, and gives a scenario for each secret.
    pub fn scenarios(&self) -> Result<Vec<Scenario>, Error> {
        let all = game::Scenario::of_table(&self.path, &self.options())?;
        Ok(all.into_iter().map(|it| Scenario(Arc::new(it))).collect())
    }

    /// Writes a scenario and a policy to edit, by default in a folder named after the table. A
    /// `synthetic` scenario generates rows of a like shape, so it can be shared.
    pub fn init(&self, out: Option<&Path>, synthetic: bool) -> Result<Proposal, Error> {
        let game::Proposal { scenario, policy, rows, columns, notes } =
            game::init(&self.path, &self.options(), out, synthetic)?;
        let [first, second] = [&scenario, &policy].map(|path| path.display().to_string());
        let mut text = Text::default();
        text.line(format!("Read {rows} rows and {} columns.", columns.len()));
        let cells =
            columns.iter().map(|it| [&*it.name, it.role, &it.shape].map(String::from).into());
        text.table(&[], cells);
        text.line(format!("Wrote {first} and {second}."));
        text.line(format!(
            "Make the policy say what your service does, then run: spillcheck check {}",
            quoted(&scenario)
        ));
        let json = json!({"scenario": first, "policy": second, "rows": rows, "columns": columns, "notes": notes});
        let notes = notes.iter().map(|note| printable(note)).collect();
        Ok(Proposal { scenario, policy, notes, output: Output::new(text, json)? })
    }

    /// The command line's folder for a check of all its secrets.
    pub fn default_out(&self) -> PathBuf {
        game::default_out(&game::table_stem(&self.path))
    }

    pub(crate) fn options(&self) -> game::TableOptions {
        let Self { secrets, public, unit, read, time, snapshots, .. } = self.clone();
        game::TableOptions { secrets, public, unit, read, time, snapshots }
    }
}

/// A table that has been read, with its secret, what attackers know, and its default policy.
#[derive(Clone)]
pub struct Scenario(pub(crate) Arc<game::Scenario>);

impl Scenario {
    /// Loads a built-in scenario by name, a `scenario.yaml`, or the one in a folder.
    pub fn load(given: impl AsRef<Path>) -> Result<Self, Error> {
        let loaded = game::Scenario::load(given.as_ref()).map_err(Error::from);
        Ok(Self(Arc::new(loaded.map_err(|error| error.without_password(given.as_ref()))?)))
    }

    /// Its name in reports.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The command line's folder for it, under `sandbox/`.
    pub fn default_out(&self) -> PathBuf {
        game::default_out(self.name())
    }

    /// Warns of how the table was read, and finds the policy.
    pub(crate) fn prepare(
        &self,
        policy: &Option<String>,
        options: &Options,
    ) -> Result<game::NamedPolicy, Error> {
        self.0.notes.iter().for_each(|note| options.warn(note));
        Ok(self.0.policy(policy.as_deref())?)
    }
}
