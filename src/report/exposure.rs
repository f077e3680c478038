//! The text of `exposure`.

use spillcheck_game::LogReport;
use spillcheck_referee::log::{Basis, Extreme, Findings, Matching, Pinned, Unused};

use super::model::redaction::Redaction;
use super::model::report::Report;
use super::render::terminal;
use super::text::Text;
use super::words::{self, weighted_sum};

/// Longer lists are cut; `--json` has them whole.
const MAX_LISTED: usize = 10;

/// `drawn` is the report of the same findings.
pub fn text(report: &LogReport, drawn: &Report) -> Text {
    if report.role.is_some() {
        let mut text = terminal::brief(drawn);
        text.lines(report.untested.iter().map(|it| format!("Not analysed: {it}.")));
        return text;
    }
    let (found, secret, mut text) = (&report.findings, &report.secret, Text::default());
    let count = |basis| found.basis.iter().filter(|&&own| own == basis).count();
    let with_value = found.rows - count(Basis::Missing);
    text.line(format!(
        "Answers read: {}. Rows with a value of `{secret}`: {with_value}.",
        found.answers
    ));
    unused(&mut text, found);
    text.line(match found.exact {
        true => "The log is exact: no answer that was used differs from the table.".into(),
        false => format!(
            "The log is noisy, rounded or out of date. These lines differ from the table: {}.",
            listed(&found.differing)
        ),
    });
    if let Some(Matching { lines, near_misses, trusted }) = found.matching {
        let counts =
            format!("Lines that match: {lines}. Lines that miss by one step: {near_misses}.");
        text.line(match trusted {
            true => format!("{counts} Noise would give more misses than matches, so the matching lines are taken as exact. They pin what follows, for a reader who knows which they are."),
            false => format!("{counts} Any match may be chance, so nothing is certain."),
        });
    }
    text.line("");
    let rows = [
        ("Pinned down by sums alone", Basis::Proof),
        ("Pinned down with the column's bounds", Basis::Bounds),
        ("Only estimated", Basis::Estimate),
        ("In no answer that was used", Basis::Guess),
    ];
    text.table(&[], rows.map(|(label, basis)| vec![label.into(), count(basis).to_string()]));
    text.line("");
    text.line(format!(
        "Recovered {} of {with_value} values. Without the log, the best single guess matches {}.",
        found.recovered, found.baseline
    ));
    if !found.pinned.is_empty() {
        let values = drawn.values;
        text.line("Pinned down (rows count from 0):");
        let shown = found.pinned.iter().take(MAX_LISTED);
        text.table(&[], shown.map(|pinned| certainty(pinned, found.basis[pinned.row], values)));
        let rest = found.pinned.len().saturating_sub(MAX_LISTED);
        text.indented((rest > 0).then(|| format!("and {rest} more; --json lists them all")));
    }
    if !found.pinned_totals.is_empty() {
        text.line(format!(
            "People whose total is pinned down: {}. Their first rows: {}.",
            found.pinned_totals.len(),
            listed(&found.pinned_totals)
        ));
    }
    if !found.extremes.is_empty() {
        text.line("Given as a minimum or a maximum, to whoever knows who has it:");
        let row = |it: &Extreme| {
            vec![
                format!("row {}", it.row),
                drawn.values.value(&it.value, "value"),
                format!("line {}", it.line),
            ]
        };
        text.table(&[], found.extremes.iter().take(MAX_LISTED).map(row));
    }
    text.lines(report.untested.iter().map(|it| format!("Not analysed: {it}.")));
    let public = words::listed(&report.public, usize::MAX);
    let missing = if with_value < found.rows { ", and which of its cells are missing" } else { "" };
    text.line(format!(
        "Assumed known: the public columns ({public}), and the range or values of `{secret}`{missing}."
    ));
    text
}

fn unused(text: &mut Text, found: &Findings) {
    for (why, lines) in &found.unused {
        let why = match why {
            Unused::Unrelated => "they do not depend on the secret",
            Unused::Withheld => "their value, or a cell of it, was withheld",
            Unused::PrivateColumn => "they use another private column, and may give away more",
            Unused::NoRows => "their filter matches no row of the table, yet their answer is not 0",
            Unused::NotLinear => "they are no sum over known rows, and may give away more",
        };
        text.line(format!("Lines not used, or not in full, since {why}: {}.", listed(lines)));
    }
}

fn certainty(pinned: &Pinned, basis: Basis, values: Redaction) -> Vec<String> {
    let [low, high] = &pinned.interval;
    let value = match low == high {
        true => values.value(low, "value"),
        false => format!("{} to {}", values.value(low, "value"), values.value(high, "value")),
    };
    let terms = pinned.proof.iter().map(|it| (it.weight.as_str(), format!("line {}", it.line)));
    let how = match (basis, pinned.proof.len()) {
        (Basis::Proof, 1..=MAX_LISTED) => weighted_sum(terms, 'x'),
        (Basis::Proof, _) => "by a combination of many lines".into(),
        _ => "by bounds".into(),
    };
    vec![format!("row {}", pinned.row), value, how]
}

fn listed(numbers: &[usize]) -> String {
    words::listed(numbers, MAX_LISTED)
}
