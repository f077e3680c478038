use spillcheck_game::LogReport;
use spillcheck_referee::log::{Basis, Findings, Matching, Pinned, Unused};

use super::Text;
use super::query::Lens;

/// Longer lists are cut; `--json` has them whole.
const MAX_LISTED: usize = 10;

pub fn exposure(report: &LogReport, show_private: bool) -> Text {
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
    let row = |label: &str, rows: usize| vec![label.to_string(), rows.to_string()];
    text.table([
        row("Pinned down by sums alone", count(Basis::Proof)),
        row("Pinned down with the column's bounds", count(Basis::Bounds)),
        row("Only estimated", count(Basis::Estimate)),
        row("In no answer that was used", count(Basis::Guess)),
    ]);
    text.line("");
    text.line(format!(
        "Recovered {} of {with_value} values. Without the log, the best single guess matches {}.",
        found.recovered, found.baseline
    ));
    if !found.pinned.is_empty() {
        let lens = Lens::new(true, show_private);
        text.line("Pinned down (rows count from 0):");
        let shown = found.pinned.iter().take(MAX_LISTED);
        text.table(shown.map(|pinned| certainty(pinned, found.basis[pinned.row], lens)));
        if found.pinned.len() > MAX_LISTED {
            text.line(format!(
                "  and {} more; --json lists them all",
                found.pinned.len() - MAX_LISTED
            ));
        }
    }
    if !found.pinned_totals.is_empty() {
        text.line(format!(
            "People whose total is pinned down: {}. Their first rows: {}.",
            found.pinned_totals.len(),
            listed(&found.pinned_totals)
        ));
    }
    let public = if report.public.is_empty() { "none".into() } else { report.public.join(", ") };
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
            Unused::NotLinear => "they are no sum over known rows, and may give away more",
        };
        text.line(format!("Lines not used, or not in full, since {why}: {}.", listed(lines)));
    }
}

fn certainty(pinned: &Pinned, basis: Basis, lens: Lens) -> Vec<String> {
    let [low, high] = &pinned.interval;
    let value = match low == high {
        true => lens.value(low, "value"),
        false => format!("{} to {}", lens.value(low, "value"), lens.value(high, "value")),
    };
    let steps = pinned.proof.iter().map(|step| {
        let (sign, size) =
            step.weight.strip_prefix('-').map_or(("+", &*step.weight), |size| ("-", size));
        let times = if size == "1" { String::new() } else { format!("{size} x ") };
        format!("{sign} {times}line {}", step.line)
    });
    let how = match (basis, pinned.proof.len()) {
        (Basis::Proof, 1..=MAX_LISTED) => {
            steps.collect::<Vec<_>>().join(" ").trim_start_matches("+ ").into()
        }
        (Basis::Proof, _) => "by a combination of many lines".into(),
        _ => "by bounds".into(),
    };
    vec![format!("row {}", pinned.row), value, how]
}

fn listed(numbers: &[usize]) -> String {
    let shown: Vec<_> = numbers.iter().take(MAX_LISTED).map(usize::to_string).collect();
    match numbers.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
