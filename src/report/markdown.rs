//! `summary.md`, for a CI job's page or a pull request. It has no part that could hold a value.

use super::model::Report;
use super::tables::{self, Grid};
use super::terminal::inert;

pub(super) fn summary(report: &Report) -> String {
    let mut blocks = vec![format!("## spillcheck: {}", prose(&report.headline))];
    blocks.extend(report.audit.iter().flat_map(tables::damage).map(|line| prose(&line)));
    for card in &report.verdicts {
        blocks.push(format!("### {}: {}", card.status.words(), escaped(&card.name)));
        blocks.push(prose(&card.finding));
        blocks.push(format!("**Next:** {}", prose(&card.advice)));
        blocks.push(format!("**Assumed:** {}", prose(&card.assumed)));
        let results = report.attack_success.iter().filter(|results| results.name == card.name);
        blocks.extend(results.map(|results| table(tables::attacks(results))));
    }
    if report.frontier.len() > 1 {
        blocks
            .extend(["### Leak against utility".into(), table(tables::frontier(&report.frontier))]);
    }
    let item = |line: &String| {
        format!("{}- {}", if line.starts_with(' ') { "  " } else { "" }, prose(line.trim()))
    };
    if !report.read.is_empty() {
        let read: Vec<_> = report.read.iter().map(item).collect();
        blocks.extend(["### What was read".into(), read.join("\n")]);
    }
    let gaps: Vec<_> = report.not_tested.iter().map(item).collect();
    blocks.extend(["### Not tested".into(), gaps.join("\n")]);
    blocks.push(format!("Seed {}, spillcheck {}.\n", report.seed, escaped(&report.tool_version)));
    blocks.join("\n\n")
}

fn table(Grid { head, rows }: Grid) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let rows = rows.iter().map(|row| row.iter().map(|cell| escaped(cell)).collect());
    let head = [head.iter().map(|name| name.to_string()).collect(), vec!["---".into(); head.len()]];
    head.into_iter().chain(rows).map(line).collect::<Vec<_>>().join("\n")
}

/// A name may hold backticks of its own, so none is trusted to open a code span.
fn prose(text: &str) -> String {
    let part = |(at, part): (usize, &str)| match at % 2 {
        0 => escaped(part),
        _ => format!("<code>{}</code>", escaped(part)),
    };
    text.split('`').enumerate().map(part).collect()
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => format!("\\{c}"),
        // A word joiner keeps a host from making a mention or an address of it.
        '@' => "@&#8288;".into(),
        c => c.to_string(),
    };
    let text: String = inert(text).chars().map(escape).collect();
    text.replace("://", ":&#8288;//").replace("www.", "www&#8288;.")
}
