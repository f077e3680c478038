//! `summary.md`, for a CI job's page or a pull request. It has no part that could hold a value.

use itertools::Itertools;

use crate::report::model::report::Report;
use crate::report::model::tables::{self, Table};
use crate::report::text::printable;

pub fn summary(report: &Report) -> String {
    let mut blocks = vec![format!("## spillcheck: {}", prose(&report.headline))];
    blocks.extend(report.damage().iter().map(|line| prose(line)));
    for card in &report.verdicts {
        blocks.push(format!("### {}: {}", card.status.words(), escaped(&card.name)));
        blocks.extend(card.bracket.iter().map(|it| format!("**{}**", prose(it))));
        blocks.push(prose(&card.finding));
        blocks.push(format!("**Next:** {}", prose(&card.advice)));
        blocks.push(format!("**Assumed:** {}", prose(&card.assumed)));
        blocks.extend(card.ceiling.iter().map(|it| format!("**Ceiling:** {}", prose(it))));
        let results = report.attack_success.iter().filter(|results| results.name == card.name);
        blocks.extend(results.map(|results| table(tables::attacks(&results.attacks))));
    }
    if report.frontier.len() > 1 {
        blocks
            .extend(["### Leak against utility".into(), table(tables::frontier(&report.frontier))]);
    }
    let item = |line: &String| {
        format!("{}- {}", if line.starts_with(' ') { "  " } else { "" }, prose(line.trim()))
    };
    if !report.read.is_empty() {
        blocks.extend(["### What was read".into(), report.read.iter().map(item).join("\n")]);
    }
    blocks.extend(["### Not tested".into(), report.not_tested.iter().map(item).join("\n")]);
    let seed = report.seed().map_or("Made by".into(), |seed| format!("Seed {seed},"));
    blocks.push(format!("{seed} spillcheck {}.\n", escaped(&report.tool_version)));
    blocks.join("\n\n")
}

fn table(Table { head, rows }: Table) -> String {
    let rows = rows.iter().map(|row| row.iter().map(|cell| escaped(cell)).join(" | "));
    let head = [head.join(" | "), vec!["---"; head.len()].join(" | ")];
    head.into_iter().chain(rows).map(|cells| format!("| {cells} |")).join("\n")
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
    let text: String = printable(text).chars().map(escape).collect();
    text.replace("://", ":&#8288;//").replace("www.", "www&#8288;.")
}
