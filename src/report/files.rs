//! A report's files in its output folder.

use std::path::Path;

use spillcheck_game::{Error, Output};

use super::model::redaction::Redaction;
use super::model::report::Report;
use super::model::run;
use super::model::story::{Extent, Story};
use super::render::{dot, html, markdown};

/// The shareable report of a check or of `harden`, from which `read` starts.
const STORED: &str = "report.json";

/// Takes `out` for an audit, and fills it. `summary` must be as shareable as `stored` is.
pub fn write_audit(
    [shown, stored]: [&Report; 2],
    summary: &serde_json::Value,
    out: &Path,
    warn: &(dyn Fn(&str) + Sync),
) -> Result<(), Error> {
    Output::create(out, warn)?.write("summary.json", &format!("{summary:#}\n"))?;
    store(stored, out).and_then(|()| write(shown, out))
}

pub fn store(shareable: &Report, out: &Path) -> Result<(), Error> {
    Output::hold(out)?.write(STORED, &format!("{:#}\n", serde_json::json!(shareable)))
}

pub fn write(report: &Report, out: &Path) -> Result<(), Error> {
    let (out, graphs) = (Output::hold(out)?, dot::graphs(report));
    // One left from a private report must not stay beside a shareable page.
    if !graphs.is_empty() || out.has(dot::FILE) {
        out.write(dot::FILE, &graphs)?;
    }
    out.write("summary.md", &markdown::summary(report))?;
    out.write("report.html", &html::page(report))
}

/// With no timings, so that one game gives one page however it was approved.
pub fn read(path: &Path, show_private: bool) -> Result<Report, Error> {
    let out = Output::open(path)?;
    if out.is_run() {
        return Ok(run::report(out.run("")?, path, show_private));
    }
    if !out.has(STORED) {
        let path = path.display();
        return Err(Error::Input(format!(
            "{path} holds no finished run, check, audit or `harden`"
        )));
    }
    let mut report = Report { folder: Some(path.into()), ..out.read(STORED)? };
    // Real values are kept only in the evidence, so each leak is told again from there.
    for story in &mut report.games {
        let Some(evidence) = story.evidence.take().filter(|path| out.has(path)) else { continue };
        let run = out.run(&evidence)?;
        let values = Redaction::of(run.assumptions.real_data, show_private);
        if values == Redaction::Private {
            report.values = values;
        }
        *story = Story { evidence: Some(evidence), ..Story::of_past(run, values, Extent::Leak) };
    }
    Ok(report)
}
