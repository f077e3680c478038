//! What published tables give away.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json, json};
use spillcheck_game::{self as game, ReadOptions};
use spillcheck_published::{self as published, Cell, Finding, Status, Zeros};
use spillcheck_referee::Verdict;

use crate::error::{Error, within};
use crate::options::Options;
use crate::output::{Output, Report};
use crate::report::files;
use crate::report::model::{cases, published as model};
use crate::report::render::{junit, terminal};
use crate::report::text::printable;

/// Finds what follows from tables of counts that are, or will be, published. It needs no rows.
#[derive(Clone)]
#[non_exhaustive]
pub struct TableAudit {
    /// Every figure is the nearest multiple of this.
    pub rounding: Option<u64>,
    /// A count from 1 to one below this is small. Default: 5.
    pub min_count: u64,
    /// Whether a count of 0 is published as it is, so that a hidden one is at least 1. Default: as
    /// each file or sheet shows.
    pub shows_zeros: Option<bool>,
    /// More labels that mark a total.
    pub totals: Vec<String>,
    /// More marks of a hidden cell.
    pub marks: Vec<String>,
    /// Each table is about other people, whatever its dimensions are called.
    pub apart: bool,
    /// Dimensions, each by its name or a label, that are no other under new labels.
    pub distinct: Vec<String>,
    /// List every cell of the full cross of linked tables, in place of the hidden ones.
    pub inner: bool,
    /// A folder for copies with more cells hidden. The result is then about those.
    pub protect: Option<PathBuf>,
    /// Its sheet, separator, quote and encoding are used.
    pub read: ReadOptions,
    /// Where to write `report.html` and `summary.json`. Default: nowhere.
    pub out: Option<PathBuf>,
    /// Only its `progress` is used.
    pub options: Options,
}

/// What a [`TableAudit`] found.
#[non_exhaustive]
pub struct TableFindings {
    /// `Leak` if a hidden cell has one possible value, or a rounded one is certainly small.
    pub verdict: Verdict,
    /// How the tables were read.
    pub notes: Vec<String>,
    /// Its JSON has each cell's range.
    pub output: Output,
    /// It draws the tables.
    pub report: Report,
}

impl Default for TableAudit {
    fn default() -> Self {
        let (rounding, shows_zeros, totals, marks, apart, inner, protect, read, out, options) =
            Default::default();
        Self {
            rounding,
            min_count: 5,
            shows_zeros,
            totals,
            marks,
            apart,
            distinct: Vec::new(),
            inner,
            protect,
            read,
            out,
            options,
        }
    }
}

impl TableAudit {
    /// Files and sheets that share a dimension's name are taken to count the same people.
    pub fn run(&self, files: &[impl AsRef<Path>]) -> Result<TableFindings, Error> {
        let mut audit = game::TablesAudit::default();
        audit.files = files.iter().map(|it| it.as_ref().into()).collect();
        within("the number of files", audit.files.len(), 1..=1000)?;
        (audit.read, audit.protect, audit.options) =
            (self.read.clone(), self.protect.clone(), self.reading()?);
        let found = self.options.watch(|progress| audit.run(progress))?;
        let (mut report, json, verdict) =
            (model::report(&found, &audit.options), summary(&found, self.inner), found.verdict());
        report.folder = self.out.clone();
        report.closing = vec![report.verdict_line(verdict)];
        if let Some(out) = &self.out {
            files::write_audit([&report; 2], &json, out, &|it| self.options.warn(it))?;
        }
        let (notes, text) = (
            report.read.iter().map(|it| printable(it)).collect(),
            terminal::brief(&report).finish(),
        );
        Ok(TableFindings { verdict, notes, output: Output { text, json }, report: Report(report) })
    }

    fn reading(&self) -> Result<published::Options, Error> {
        let mut options = published::Options::default();
        options.rounding =
            self.rounding.map(|it| within("rounding", it, 1..=1_000_000_000)).transpose()?;
        options.min_count = within("min-count", self.min_count, 1..=1_000_000_000)?;
        options.zeros = self.shows_zeros.map(|it| if it { Zeros::Shown } else { Zeros::Hidden });
        (options.totals, options.marks) = (self.totals.clone(), self.marks.clone());
        (options.apart, options.inner) = (self.apart, self.inner);
        options.distinct = self.distinct.clone();
        Ok(options)
    }
}

impl TableFindings {
    /// A case for the verdict, and a failure for each cell that leaks.
    pub fn write_junit(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(junit::write(path.as_ref(), cases::of_audit(&self.report.0, self.verdict))?)
    }
}

fn summary(found: &game::TablesReport, inner: bool) -> Json {
    let cell = |cell: &Cell| {
        let key: Map<_, _> =
            cell.key.iter().map(|(name, label)| (name.clone(), json!(label))).collect();
        let at = cell.place.map(|(page, place)| (&found.pages[page], place));
        let status = match cell.status {
            _ if inner => None,
            Status::Pinned => Some("pinned"),
            Status::Small => Some("small"),
            Status::Unsettled => Some("unsettled"),
            Status::Narrowed => Some("narrowed"),
            Status::Safe => Some("safe"),
        };
        json!({
            "file": at.map(|(page, _)| &page.file),
            "sheet": at.and_then(|(page, _)| page.sheet.as_ref()),
            "cell": at.map(|(page, place)| page.address(place)),
            "key": key,
            "shown": at.map(|(page, place)| page.text(place).trim()),
            "low": cell.low,
            "high": cell.high,
            "tightest": cell.is_tightest,
            "status": status,
            "explanation": cell.explanation,
        })
    };
    let finding = |it: &Finding| {
        let page = &found.pages[it.page];
        json!({"file": page.file, "sheet": page.sheet, "cell": page.address(it.place), "finding": it.words})
    };
    let (audit, findings) =
        (&found.audit, |all: &[Finding]| Json::from_iter(all.iter().map(finding)));
    let mut summary = json!({
        "version": 1,
        "verdict": found.verdict(),
        "untested": audit.doubts,
        "read": audit.read,
        "small": findings(&audit.small),
        "unanimous": findings(&audit.unanimous),
        "protected": found.protected,
    });
    summary["cells"] = if inner { &audit.inner } else { &audit.cells }.iter().map(cell).collect();
    summary
}
