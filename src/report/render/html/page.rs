//! The page's frame: its head, cards, sections and footer.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::blocks::block;
use super::markup::{badge, prose, tone};
use crate::report::model::card::Card;
use crate::report::model::redaction::Redaction;
use crate::report::model::report::Report;
use crate::report::model::sections::{Section, sections};
use crate::report::text::printable;
use crate::report::words::{count, variants};

const STYLE: &str = include_str!("style.css");

pub fn page(report: &Report) -> String {
    // The style sheet is allowed by its hash, so that no other could be.
    let hash = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    let rules = format!(
        "default-src 'none'; style-src 'sha256-{hash}'; img-src data:; base-uri 'none'; form-action 'none'"
    );
    let mark = if report.values == Redaction::Private { "PRIVATE: " } else { "" };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(rules);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (mark) (report.status.words()) ": " (printable(&report.title)) " - spillcheck" }
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body { (PreEscaped(printable(&body(report).0))) }
        }
    };
    page.0 + "\n"
}

fn body(report: &Report) -> Markup {
    let sections = sections(report);
    let id = |section: &Section| section.title.to_lowercase().replace('\'', "").replace(' ', "-");
    let private =
        html! { @if report.values == Redaction::Private { p.alarm { (report.values.notice()) } } };
    html! {
        (private)
        header {
            p.kicker { b { "spillcheck " (variants(&[report.command])) } " · " (report.title) }
            h1 class=(tone(report.status)) { (report.headline) }
            @if report.values != Redaction::Private { p.soft { (report.values.notice()) } }
        }
        main {
            @for line in report.damage() { p.alarm { (line) } }
            @for verdict in &report.verdicts { (card(verdict)) }
            nav aria-label="Sections" {
                @for section in &sections { a href={ "#" (id(section)) } { (section.title) } " " }
            }
            @for section in &sections {
                section id=(id(section)) {
                    h2 { (section.title) }
                    @if !section.lead.is_empty() { p.soft { (prose(&section.lead)) } }
                    @for it in &section.blocks { (block(it)) }
                }
            }
        }
        footer { (provenance(report)) (private) }
    }
}

fn card(card: &Card) -> Markup {
    html! {
        article class={ "card " (tone(card.status)) } {
            h2 { (badge(card.status)) " " (card.name) }
            @if let Some(bracket) = &card.bracket { p { b { (prose(bracket)) } } }
            p { (prose(&card.finding)) }
            dl {
                dt { (card.advice_title()) }
                dd.advice { (prose(&card.advice)) }
                dt { "Assumed" }
                dd { (prose(&card.assumed)) }
                @if let Some(basis) = &card.ceiling { dt { "Ceiling" } dd { (prose(basis)) } }
            }
            @if !card.rules.is_empty() {
                details {
                    summary { "The policy's rules" }
                    ul.rules { @for rule in &card.rules { li { code { (rule) } } } }
                }
            }
        }
    }
}

fn provenance(report: &Report) -> Markup {
    html! {
        p { "Made by spillcheck " (report.tool_version) @if let Some(seed) = report.seed() { " with seed " (seed) } "." }
        @for input in &report.inputs {
            p {
                b { (input.name) } ": " (count(input.rows as u64)) " rows. "
                @if let Some(hash) = &input.table_sha256 { "Table SHA-256 " code { (hash) } ". " }
                "Policy SHA-256 " code { (input.policy_sha256) } "."
            }
        }
    }
}
