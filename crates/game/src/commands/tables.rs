//! Audits files of published tables, and writes them again with more cells hidden.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use spillcheck_published::{
    self as published, Audit, Edit, Options, Page, Status, Tables, protect,
};
use spillcheck_referee::Verdict;
use spillcheck_scenario::Error;
use spillcheck_sources::{PublishedFile, ReadOptions};

use crate::Progress;
use crate::store::resolved;

/// What to audit.
#[derive(Default)]
#[non_exhaustive]
pub struct TablesAudit {
    pub files: Vec<PathBuf>,
    pub read: ReadOptions,
    pub options: Options,
    /// The folder for protected copies. The report is then about those.
    pub protect: Option<PathBuf>,
}

#[non_exhaustive]
pub struct TablesReport {
    pub pages: Vec<Page>,
    pub audit: Audit,
    pub protected: Option<Protected>,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Protected {
    pub files: Vec<PathBuf>,
    /// How many cells leaked in the files as they were given.
    pub leaks_before: usize,
    /// How many counts were shown, and are hidden now.
    pub hidden: usize,
    /// How many other cells were changed: a mark such as `<5`, or a percentage.
    pub blurred: usize,
    #[serde(skip)]
    pub edits: Vec<Edit>,
}

struct Cells<'a>(&'a dyn Progress);

impl published::Progress for Cells<'_> {
    fn begin(&self, label: &str, cells: u64) {
        self.0.begin(label, cells);
    }

    fn advance(&self) {
        self.0.advance(1);
    }
}

fn bad_input(error: impl ToString) -> Error {
    Error::Input(error.to_string())
}

impl TablesAudit {
    pub fn run(&self, progress: &dyn Progress) -> Result<TablesReport, Error> {
        let targets = self.protect.as_deref().map(|folder| self.targets(folder)).transpose()?;
        let (files, report) = self.audit(&self.files, progress)?;
        let Some(targets) = targets else { return Ok(report) };
        let edits =
            protect(&report.pages, &self.options, &Cells(progress)).map_err(Error::Unfinished)?;
        let (mut copies, mut first) = (Vec::new(), 0);
        for file in &files {
            let own =
                edits.iter().filter(|it| (first..first + file.pages.len()).contains(&it.page));
            let own: Vec<_> = own.map(|it| Edit { page: it.page - first, ..it.clone() }).collect();
            copies.push(file.edited(&own).map_err(bad_input)?);
            first += file.pages.len();
        }
        targets
            .iter()
            .zip(copies)
            .try_for_each(|(path, bytes)| replace(path, &bytes).map_err(Error::writing(path)))?;
        let (_, after) = self.audit(&targets, progress)?;
        let places = |audit: &Audit, pages: &[Page]| -> HashSet<_> {
            let is_hidden = |(page, place): &(usize, _)| {
                !pages[*page].text(*place).trim().starts_with(|c: char| c.is_ascii_digit())
            };
            audit.cells.iter().filter_map(|it| it.place).filter(is_hidden).collect()
        };
        let hidden = places(&after.audit, &after.pages)
            .difference(&places(&report.audit, &report.pages))
            .count();
        let blurred = HashSet::<_>::from_iter(edits.iter().map(|it| (it.page, it.place)))
            .len()
            .saturating_sub(hidden);
        let protected = Protected {
            files: targets,
            leaks_before: report.leaks().count(),
            hidden,
            blurred,
            edits,
        };
        Ok(TablesReport { protected: Some(protected), ..after })
    }

    fn audit(
        &self,
        paths: &[PathBuf],
        progress: &dyn Progress,
    ) -> Result<(Vec<PublishedFile>, TablesReport), Error> {
        let files =
            paths.iter().map(|path| PublishedFile::read(path, &self.read).map_err(bad_input));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        let pages: Vec<_> = files.iter().flat_map(|it| it.pages.clone()).collect();
        let tables = Tables::read(&pages, &self.options).map_err(Error::Input)?;
        let mut audit =
            Audit::of(&tables, &self.options, &Cells(progress)).map_err(Error::Input)?;
        audit.read.extend(files.iter().flat_map(|it| it.notes.clone()));
        audit.doubts.extend(files.iter().flat_map(PublishedFile::doubts));
        audit.doubts.retain(|_| audit.cells.len() + audit.small.len() > 0);
        Ok((files, TablesReport { pages, audit, protected: None }))
    }

    /// Where each file's copy goes.
    fn targets(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut targets = Vec::new();
        for file in &self.files {
            let target = folder.join(file.file_name().unwrap_or_default());
            if self.files.iter().any(|it| resolved(it) == resolved(&target)) {
                return Err(bad_input(format!(
                    "--protect would replace {}; choose another folder",
                    target.display()
                )));
            } else if targets.contains(&target) {
                return Err(bad_input(format!(
                    "two files would be written as {}; rename one",
                    target.display()
                )));
            }
            targets.push(target);
        }
        Ok(targets)
    }
}

/// Writes a whole file or none of it, and never through a link to another.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    Ok(draft.persist(path).map(drop)?)
}

impl TablesReport {
    pub fn leaks(&self) -> impl Iterator<Item = &published::Cell> {
        self.audit.cells.iter().filter(|it| it.status.leaks())
    }

    pub fn verdict(&self) -> Verdict {
        let verdict = |cell: &published::Cell| match cell.status {
            Status::Pinned | Status::Small => Verdict::Leak,
            Status::Unsettled => Verdict::Inconclusive,
            Status::Narrowed | Status::Safe => Verdict::NoLeakFound,
        };
        let doubted = self.audit.doubts.first().map(|_| Verdict::Inconclusive);
        self.audit.cells.iter().map(verdict).chain(doubted).max().unwrap_or(Verdict::NoLeakFound)
    }
}
