//! `report.html`: one file, with no script and nothing to fetch.

mod charts;
mod games;
mod graph;
mod results;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::model::{Card, Report, Shown, Status, count};
use super::tables::{self, Grid, Part};
use super::terminal::inert;

const STYLE: &str = include_str!("style.css");

struct Section {
    title: &'static str,
    body: Markup,
}

pub(super) fn page(report: &Report) -> String {
    // The style sheet is allowed by its hash, so that no other could be.
    let hash = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    let rules = format!(
        "default-src 'none'; style-src 'sha256-{hash}'; img-src data:; base-uri 'none'; form-action 'none'"
    );
    let mark = if report.values == Shown::Private { "PRIVATE: " } else { "" };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(rules);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (mark) (report.status.words()) ": " (inert(&report.title)) " - spillcheck" }
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body { (PreEscaped(inert(&body(report).0))) }
        }
    };
    page.0 + "\n"
}

fn body(report: &Report) -> Markup {
    let sections = sections(report);
    let id = |section: &Section| section.title.to_lowercase().replace('\'', "").replace(' ', "-");
    let private =
        html! { @if report.values == Shown::Private { p.alarm { (report.values.notice()) } } };
    html! {
        (private)
        header {
            p.kicker { b { "spillcheck " (report.command) } " · " (report.title) }
            h1 class=(tone(report.status)) { (report.headline) }
            @if report.values != Shown::Private { p.soft { (report.values.notice()) } }
        }
        main {
            @for line in report.audit.iter().flat_map(tables::damage) { p.alarm { (line) } }
            @for verdict in &report.verdicts { (card(verdict)) }
            nav aria-label="Sections" {
                @for section in &sections { a href={ "#" (id(section)) } { (section.title) } " " }
            }
            @for section in &sections {
                section id=(id(section)) { h2 { (section.title) } (section.body) }
            }
        }
        footer { (provenance(report)) (private) }
    }
}

fn sections(report: &Report) -> Vec<Section> {
    let not_tested = Section { title: "What was not tested", body: list(&report.not_tested) };
    let first = [
        report.score.as_ref().map(|score| part(tables::score(score))),
        results::attackers(report),
        (!report.read.is_empty())
            .then(|| Section { title: "What was read", body: list(&report.read) }),
        results::frontier(report),
        games::section(report),
        results::budget(report),
        further(report),
        Some(not_tested),
    ];
    let logs = report.audit.iter().flat_map(tables::logs);
    let rest = tables::oversight(report).into_iter().chain(logs).map(part);
    first.into_iter().flatten().chain(rest).collect()
}

fn card(card: &Card) -> Markup {
    html! {
        article class={ "card " (tone(card.status)) } {
            h2 { (badge(card.status)) " " (card.name) }
            p { (prose(&card.finding)) }
            dl {
                dt { @if card.status == Status::Leak { "What to change" } @else { "What to do" } }
                dd.advice { (prose(&card.advice)) }
                dt { "Assumed" }
                dd { (prose(&card.assumed)) }
            }
            details {
                summary { "The policy's rules" }
                ul.rules { @for rule in &card.rules { li { code { (rule) } } } }
            }
        }
    }
}

fn further(report: &Report) -> Option<Section> {
    let cards: Vec<_> = report.verdicts.iter().filter(|card| !card.notes.is_empty()).collect();
    let body = html! {
        p.soft { "None of these changes a verdict." }
        @for card in &cards {
            h3 { (card.name) }
            (list(&card.notes))
        }
    };
    (!cards.is_empty()).then_some(Section { title: "Further findings", body })
}

fn list(lines: &[String]) -> Markup {
    html! { ul { @for line in lines { li.more[line.starts_with(' ')] { (prose(&unpadded(line))) } } } }
}

/// A row that was padded into columns for the terminal.
fn unpadded(line: &str) -> String {
    let cells = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
    cells.collect::<Vec<_>>().join(" · ")
}

fn provenance(report: &Report) -> Markup {
    html! {
        p { "Made by spillcheck " (report.tool_version) " with seed " (report.seed) "." }
        @for input in &report.inputs {
            p {
                b { (input.name) } ": " (count(input.rows as u64)) " rows. "
                @if let Some(hash) = &input.table_sha256 { "Table SHA-256 " code { (hash) } ". " }
                "Policy SHA-256 " code { (input.policy_sha256) } "."
            }
        }
    }
}

fn part(Part { title, lead, grid }: Part) -> Section {
    Section { title, body: html! { p.soft { (prose(&lead)) } (table(&grid)) } }
}

/// On a narrow screen each row becomes a block, and each cell shows its column's name.
fn table(Grid { head, rows }: &Grid) -> Markup {
    html! {
        @if !rows.is_empty() {
            table.grid {
                thead { tr { @for name in *head { th scope="col" { (name) } } } }
                tbody {
                    @for row in rows {
                        tr { @for (name, cell) in head.iter().zip(row) { td.short[cell.len() < 26] data-name=(name) { (cell) } } }
                    }
                }
            }
        }
    }
}

fn prose(text: &str) -> Markup {
    html! {
        @for (at, part) in text.split('`').enumerate() {
            @if at % 2 == 1 { code { (part) } } @else {
                @for word in part.split_inclusive(' ') {
                    // A line must not break after a flag's dashes.
                    @if word.starts_with("--") && word.len() < 20 { span.flag { (word) } wbr; } @else { (word) }
                }
            }
        }
    }
}

fn tone(status: Status) -> &'static str {
    match status {
        Status::Leak => "bad",
        Status::Inconclusive | Status::Error => "open",
        Status::NoLeakFound => "good",
        Status::Held => "plain",
    }
}

fn badge(status: Status) -> Markup {
    html! { span class={ "badge " (tone(status)) } { (status.words()) } }
}
