//! What answers that were already released give away.

use std::path::{Path, PathBuf};

use serde::Serialize;
use spillcheck_game as game;
use spillcheck_referee::log::Decoder;
use spillcheck_table::Decimal;

use crate::error::Error;
use crate::report::{self, text::printable};
use crate::scenario::Table;

/// Finds what a log of answers that were already released gives away.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LogAudit {
    /// The low and high that anyone knows the secret to lie within. Default: its range, widened.
    pub range: Option<Vec<Decimal>>,
    /// The only values that the secret takes.
    pub values: Option<Vec<String>>,
    /// An estimate this close counts as recovered. Default: 1% of a range, 0 for listed values.
    pub tolerance: Option<Decimal>,
    /// How to fit noisy answers.
    pub decoder: Decoder,
    /// Puts the values that are pinned down in the text, in place of placeholders.
    pub show_private: bool,
}

/// What a [`LogAudit`] found.
#[non_exhaustive]
pub struct Exposure {
    /// The rows, from 0, whose value the log pins down for certain.
    pub pinned_rows: Vec<usize>,
    /// How many values were estimated to within the tolerance.
    pub recovered: usize,
    /// How many the best single guess matches, without the log.
    pub baseline: usize,
    /// What the owner should know of how the table was read.
    pub notes: Vec<String>,
    /// What `spillcheck exposure` prints.
    pub text: String,
    found: game::LogReport,
}

impl LogAudit {
    /// `log` has an answer about `table` on each line: `{"query": {...}, "value": 32}`.
    pub fn run(self, table: &Table, log: impl AsRef<Path>) -> Result<Exposure, Error> {
        let Self { range, values, tolerance, decoder, show_private } = self;
        let (options, table, log) =
            (table.options(), table.path.clone(), PathBuf::from(log.as_ref()));
        let found =
            game::LogAudit { table, options, log, range, values, tolerance, decoder }.run()?;
        Ok(Exposure {
            pinned_rows: found.findings.pinned.iter().map(|pinned| pinned.row).collect(),
            recovered: found.findings.recovered,
            baseline: found.findings.baseline,
            notes: found.notes.iter().map(|note| printable(note)).collect(),
            text: report::exposure::text(&found, show_private).finish(),
            found,
        })
    }
}

impl Exposure {
    /// What `--json` prints. It has an estimate for every row, so guard it as you do the table.
    pub fn private_json(&self) -> &impl Serialize {
        &self.found
    }
}
