//! Writes a report's files into its output folder.

use std::path::Path;

use spillcheck_game::{Error, Findings, Hardened, Output};

use super::model::{Report, Shown, Story};
use super::{dot, html, markdown, warn};

/// A check's or a hardening's shareable report, from which `report` starts.
const KEPT: &str = "report.json";

pub fn of_check(findings: &Findings, out: &Path, show_private: bool) -> Result<(), Error> {
    let out = Output::open(out)?;
    keep(&Report::of_check(findings, false), &out)?;
    write(&Report::of_check(findings, show_private), &out)
}

/// With no timings, so that one game gives one page however it was approved.
pub fn of_run(out: &Path, show_private: bool) -> Result<(), Error> {
    let out = Output::open(out)?;
    write(&Report::of_run(out.run("")?, show_private), &out)
}

pub fn of_harden(
    scenario: &str,
    hardened: &Hardened,
    min_useful: f64,
    out: &Path,
) -> Result<(), Error> {
    let (report, out) = (Report::of_harden(scenario, hardened, min_useful), Output::open(out)?);
    keep(&report, &out).and_then(|()| write(&report, &out))
}

/// Makes the report from what a folder holds, with all that its logs show.
pub fn of_folder(path: &Path, show_private: bool) -> Result<Report, Error> {
    let out = Output::open(path)?;
    let mut report = if out.is_run() {
        Report::of_run(out.run("")?, show_private)
    } else if out.has(KEPT) {
        retold(out.read(KEPT)?, &out, show_private)?
    } else {
        let path = path.display();
        return Err(Error::Input(format!("{path} holds no finished run, check or `harden`")));
    };
    report.audit = Some(out.audit()?);
    write(&report, &out)?;
    Ok(report)
}

/// Real values are kept only in the evidence, so each leak is told again from there.
fn retold(mut report: Report, out: &Output, show_private: bool) -> Result<Report, Error> {
    for story in &mut report.games {
        let Some(evidence) = story.evidence.take().filter(|path| out.has(path)) else { continue };
        let run = out.run(&evidence)?;
        if show_private && run.assumptions.real_data {
            report.values = Shown::Private;
        }
        *story = Story { evidence: Some(evidence), ..Story::of_past(run, show_private, false) };
    }
    if show_private && report.values == Shown::Placeholders {
        warn("this folder keeps no game, so it has no values to show");
    }
    Ok(report)
}

fn keep(report: &Report, out: &Output) -> Result<(), Error> {
    out.write(KEPT, &format!("{:#}\n", serde_json::json!(report)))
}

fn write(report: &Report, out: &Output) -> Result<(), Error> {
    // One left from a private report must not stay beside a shareable page.
    let graphs = dot::graphs(report);
    if !graphs.is_empty() || out.has(dot::FILE) {
        out.write(dot::FILE, &graphs)?;
    }
    out.write("summary.md", &markdown::summary(report))?;
    out.write("report.html", &html::page(report))
}
