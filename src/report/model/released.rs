//! The report of `exposure`.

use itertools::Itertools;
use serde_json::{Value as Json, json};
use spillcheck_game::{LogReport, ViewLine};
use spillcheck_referee::Verdict;
use spillcheck_referee::log::{Extreme, Pinned};

use super::card::Card;
use super::redaction::Redaction;
use super::report::{Command, Deduction, Report};
use crate::report::words::{count, counted, listed, weighted_sum};

const MAX_DEDUCTIONS: usize = 100;
const MAX_TERMS: usize = 10;

pub fn report(found: &LogReport, table: &str, show_private: bool) -> Report {
    let (LogReport { findings, secret, role, .. }, values) =
        (found, Redaction::of(true, show_private));
    let name = role
        .as_ref()
        .map_or(format!("the answers about {table}"), |it| format!("role {} on {table}", it.name));
    let outright = role.iter().flat_map(|it| &it.outright);
    let headline = match found.verdict {
        Verdict::Leak if outright.clone().next().is_some() => {
            format!("The role can read {secret} outright")
        }
        Verdict::Leak => format!("Somebody's {secret} can be worked out"),
        Verdict::Inconclusive => "Not everything could be analysed".into(),
        Verdict::NoLeakFound => format!("Nobody's {secret} was worked out"),
    };
    let mut card =
        Card::of_audit(name, found.verdict, finding(found), advice(found), assumed(found));
    card.finding += &String::from_iter(
        found.untested.iter().take(MAX_TERMS).map(|it| format!(" Not analysed: {it}.")),
    );
    let mut report = Report::of_audit(Command::Exposure, headline, card, values);
    let outright = outright.map(|it| Deduction { conclusion: it.clone(), steps: Vec::new() });
    let pinned = findings.pinned.iter().map(|it| pinned(found, it, values));
    let extremes = findings.extremes.iter().map(|it| extreme(found, it, values));
    report.deductions = outright.chain(pinned).chain(extremes).take(MAX_DEDUCTIONS).collect();
    report.read = found.notes.iter().chain(role.iter().flat_map(|it| &it.read)).cloned().collect();
    let others = if role.is_some() { &ROLE[..] } else { &[] };
    report.not_tested = found
        .untested
        .iter()
        .map(|it| format!("Not analysed: {it}."))
        .chain(ANY.iter().chain(others).map(|it| it.to_string()))
        .collect();
    report
}

const ANY: [&str; 1] = [
    "What a reader knows from elsewhere, such as their own value or how the secret goes with public columns.",
];
const ROLE: [&str; 3] = [
    "What the views will show once the table changes. Two readings of one total can differ by one person.",
    "What a group tells by being left out for its small count.",
    "Errors and timing in the role's own queries, which can show hidden rows of a view that has no `security_barrier`.",
];

/// `summary.json`, which holds no value.
pub fn summary(LogReport { verdict, untested, secret, findings, role, .. }: &LogReport) -> Json {
    json!({
        "version": 1,
        "verdict": verdict,
        "untested": untested,
        "secret": secret,
        "rows": findings.rows,
        "answers": findings.answers,
        "pinned": findings.pinned.len(),
        "pinned_totals": findings.pinned_totals.len(),
        "extremes": findings.extremes.len(),
        "recovered": findings.recovered,
        "baseline": findings.baseline,
        "role": role.as_ref().map(|it| json!({"name": it.name, "outright": it.outright, "changes": it.changes})),
    })
}

fn finding(LogReport { findings, role, .. }: &LogReport) -> String {
    let parts = [
        (role.as_ref().map_or(0, |it| it.outright.len()), "Ways to read values as they are"),
        (findings.pinned.len(), "Rows pinned down"),
        (findings.pinned_totals.len(), "People whose total is pinned down"),
        (findings.extremes.len(), "Values given as a minimum or a maximum"),
        (
            if findings.singled_out.is_reconstruction() { findings.recovered } else { 0 },
            "Values estimated to within the tolerance",
        ),
    ];
    let parts = parts
        .iter()
        .filter(|it| it.0 > 0)
        .map(|(number, words)| format!(" {words}: {}.", count(*number as u64)))
        .join("");
    let read = counted(findings.answers as u64, if role.is_some() { "figure" } else { "answer" });
    format!(
        "Read {read} about {}.{}",
        counted(findings.rows as u64, "row"),
        if parts.is_empty() { " No row is pinned down." } else { &parts }
    )
}

fn advice(LogReport { verdict, role, .. }: &LogReport) -> String {
    match (verdict, role) {
        (Verdict::Leak, Some(role)) if !role.changes.is_empty() => {
            let statement =
                |it: &String| if it.starts_with("REVOKE") { format!("`{it}`") } else { it.clone() };
            format!(
                "{}. Or change the views: merge a small group with another, where leaving it out lets it be subtracted. Then audit again.",
                role.changes.iter().unique().map(statement).join("; ")
            )
        }
        (Verdict::Leak, _) => {
            "take these values to be out. `spillcheck harden` finds rules for later answers.".into()
        }
        (Verdict::Inconclusive, Some(_)) => {
            "take away or simplify what was not analysed, and audit again.".into()
        }
        (Verdict::Inconclusive, None) => {
            "judge what was not analysed by other means, or leave it out of the log.".into()
        }
        (Verdict::NoLeakFound, Some(_)) => {
            "audit again whenever a grant, a view or the table changes, with --fail-on-leak.".into()
        }
        (Verdict::NoLeakFound, None) => {
            "audit the whole log again before the next answer goes out.".into()
        }
    }
}

fn assumed(LogReport { public, secret, role, stated_tolerance, .. }: &LogReport) -> Vec<String> {
    let known = match role {
        Some(_) => "the views' SQL, every other column".into(),
        None => format!("the public columns ({})", listed(public, usize::MAX)),
    };
    let tolerance = stated_tolerance.map_or("1% of a range".into(), |it| it.to_string());
    let unrelated = role.iter().filter(|it| !it.unrelated.is_empty()).map(|it| {
        let names = it.unrelated.iter().map(|name| format!("`{name}`")).collect_vec();
        format!("Nothing in {} was worked out from `{secret}`.", listed(&names, MAX_TERMS))
    });
    let reader = [
        format!(
            "a reader knows {known}, the range or values of `{secret}`, and which of its cells are missing."
        ),
        format!("A number is out once it is known to within {tolerance}."),
    ];
    reader.into_iter().chain(unrelated).collect()
}

fn conclusion(found: &LogReport, row: usize, value: &str, values: Redaction) -> String {
    let row = match &found.identifier {
        Some(id) => {
            format!("The row with `{}` {}", id.name(), values.value(&id.value(row), "value"))
        }
        None => format!("Row {row}"),
    };
    format!("{row} has `{}` {value}", found.secret)
}

fn pinned(
    found: &LogReport,
    Pinned { row, interval: [low, high], proof }: &Pinned,
    values: Redaction,
) -> Deduction {
    let value = [low, high].into_iter().dedup().map(|it| values.value(it, "value")).join(" to ");
    let sum =
        weighted_sum(proof.iter().map(|it| (it.weight.as_str(), format!("line {}", it.line))), 'x');
    let lines = found.role.iter().flat_map(|role| &role.lines);
    let steps = match proof.len() {
        1..=MAX_TERMS => lines
            .filter(|it| proof.iter().any(|own| own.line == it.line))
            .map(|it| line(it, values))
            .chain([format!("{sum} = {value}, since every other row cancels")])
            .collect(),
        _ => {
            let holding = lines
                .filter(|it| it.members.contains(*row))
                .take(MAX_TERMS)
                .map(|it| line(it, values));
            ["It follows from many answers together, or from their bounds.".into()]
                .into_iter()
                .chain(holding)
                .collect()
        }
    };
    Deduction { conclusion: conclusion(found, *row, &value, values), steps }
}

fn extreme(found: &LogReport, it: &Extreme, values: Redaction) -> Deduction {
    let source = found.role.iter().map(|role| line(&role.lines[it.line - 1], values));
    let why = format!(
        "Line {} is the lowest or highest of {}, so whoever knows who that is has the value.",
        it.line,
        counted(it.among as u64, "row")
    );
    Deduction {
        conclusion: conclusion(found, it.row, &values.value(&it.value, "value"), values),
        steps: source.chain([why]).collect(),
    }
}

fn line(it: &ViewLine, values: Redaction) -> String {
    let hidden = |text: &str, kind| if values.hides() { format!("<{kind}>") } else { text.into() };
    let key = it
        .key
        .iter()
        .map(|(name, value)| format!("{name} = {}", hidden(value, "value")))
        .join(", ");
    let times = if it.is_mean {
        format!(", times its {} rows", hidden(&it.rows.to_string(), "count"))
    } else {
        String::new()
    };
    format!(
        "line {}: {} ({key}) has {} = {}{times}",
        it.line,
        it.view,
        it.column,
        hidden(&it.value, "answer")
    )
}
