//! Results, ready to print or to write.

use std::path::Path;

use serde::Serialize;
use serde_json::Value as Json;
use spillcheck_game as game;

use crate::error::Error;
use crate::report::files;
use crate::report::model::report as model;
use crate::report::render::{html, markdown, terminal};
use crate::report::text::{Text, quoted};

/// A result as its command prints it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// For a terminal, with control characters spelled out.
    pub text: String,
    /// What `--json` prints.
    pub json: Json,
}

impl Output {
    pub(crate) fn new(text: Text, json: impl Serialize) -> Result<Self, Error> {
        let json = serde_json::to_value(json).map_err(|it| Error::Unfinished(it.to_string()))?;
        Ok(Self { text: text.finish(), json })
    }

    pub(crate) fn of_shard(done: game::ShardDone, out: &Path) -> Result<Self, Error> {
        let mut text = Text::default();
        text.line(format!(
            "Shard {} finished {} games in {}.",
            done.shard,
            done.games,
            quoted(out)
        ));
        text.line("For the result, run the same command with --resume in place of --shard.");
        Self::new(text, done)
    }
}

/// The report of a check, a run, a hardening or an audit.
pub struct Report(pub(crate) model::Report);

impl Report {
    /// Reads a folder with all that its logs show, and writes its `report.html` anew.
    pub fn rebuild(folder: impl AsRef<Path>, show_private: bool) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let mut report = files::read(folder, show_private)?;
        report.audit = Some(game::Output::open(folder)?.audit()?);
        files::write(&report, folder)?;
        Ok(Self(report))
    }

    /// Whether placeholders stand for an owner's cells and answers.
    pub fn has_placeholders(&self) -> bool {
        self.0.values.hides()
    }

    /// `report.html`: one page, with no script and nothing to fetch.
    pub fn to_html(&self) -> String {
        html::page(&self.0)
    }

    /// `summary.md`, which never holds a cell.
    pub fn to_markdown(&self) -> String {
        markdown::summary(&self.0)
    }

    /// The whole report, as text and as data.
    pub fn to_output(&self) -> Result<Output, Error> {
        Output::new(terminal::full(&self.0), &self.0)
    }
}
