//! What answers that were already released give away.

use std::path::{Path, PathBuf};

use serde::Serialize;
use spillcheck_game as game;
use spillcheck_referee::Verdict;
use spillcheck_referee::log::Decoder;
use spillcheck_table::Decimal;

use crate::error::Error;
use crate::options::Options;
use crate::output::Report;
use crate::report::model::{cases, released as model};
use crate::report::render::junit;
use crate::report::{self, files, text::printable};
use crate::scenario::Table;

/// Finds what a log of released answers, or all that a database role can read, gives away.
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
    /// Each answer in the log is the nearest multiple of this.
    pub rounding: Option<Decimal>,
    /// A count in the log is withheld if it is below this. Default: the smallest that it shows.
    pub min_count: Option<u64>,
    /// Where to write `report.html` and `summary.json`. Default: nowhere.
    pub out: Option<PathBuf>,
    /// Only its `progress` and `cancel` are used.
    pub options: Options,
}

/// What a [`LogAudit`] found.
#[non_exhaustive]
pub struct Exposure {
    /// `Inconclusive` if nothing leaks, but something could not be analysed.
    pub verdict: Verdict,
    /// What that was.
    pub untested: Vec<String>,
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
    /// It has values only under `show_private`.
    pub report: Report,
    name: String,
    found: game::LogReport,
}

impl LogAudit {
    /// `log` has an answer about `table` on each line: `{"query": {...}, "value": 32}`.
    pub fn run(self, table: &Table, log: impl AsRef<Path>) -> Result<Exposure, Error> {
        self.audit(table, log.as_ref().into(), None)
    }

    /// The answers are all that `role` can read in the PostgreSQL database that holds `table`.
    /// Nothing is written to it.
    pub fn run_role(self, table: &Table, role: &str) -> Result<Exposure, Error> {
        self.audit(table, PathBuf::new(), Some(role.into()))
    }

    fn audit(self, table: &Table, log: PathBuf, role: Option<String>) -> Result<Exposure, Error> {
        let Self {
            range,
            values,
            tolerance,
            decoder,
            show_private,
            rounding,
            min_count,
            out,
            options,
        } = self;
        if rounding.is_some_and(|step| step <= Decimal::default()) {
            return Err(Error::Input("--rounding must be above 0".into()));
        }
        let name = game::table_stem(&table.path);
        let mut releases = game::Releases::default();
        (releases.rounding, releases.min_count, releases.role) = (rounding, min_count, role);
        let audit = game::LogAudit {
            table: table.path.clone(),
            options: table.options(),
            log,
            range,
            values,
            tolerance,
            decoder,
        };
        let found = options.watch(|progress| audit.run_on(&releases, progress))?;
        let [mut shown, stored] = [show_private, false].map(|it| model::report(&found, &name, it));
        shown.folder = out.clone();
        if let Some(out) = &out {
            let summary = model::summary(&found);
            files::write_audit([&shown, &stored], &summary, out, &|it| options.warn(it))?;
        }
        let mut text = report::exposure::text(&found, &shown);
        text.line(shown.verdict_line(found.verdict));
        Ok(Exposure {
            verdict: found.verdict,
            untested: found.untested.iter().map(|it| printable(it)).collect(),
            pinned_rows: found.findings.pinned.iter().map(|pinned| pinned.row).collect(),
            recovered: found.findings.recovered,
            baseline: found.findings.baseline,
            notes: found.notes.iter().map(|note| printable(note)).collect(),
            text: text.finish(),
            report: Report(shown),
            name,
            found,
        })
    }
}

impl Exposure {
    /// A case for the verdict, and a failure for each value that follows.
    pub fn write_junit(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let shareable = model::report(&self.found, &self.name, false);
        Ok(junit::write(path.as_ref(), cases::of_audit(&shareable, self.verdict))?)
    }

    /// What `--json` prints. It has an estimate for every row, so guard it as you do the table.
    pub fn private_json(&self) -> &impl Serialize {
        &self.found
    }
}
