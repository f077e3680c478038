//! The small pieces that the page is made of.

use itertools::Itertools;
use maud::{Markup, html};

use crate::report::model::card::Status;
use crate::report::model::tables::Table;

pub fn list(lines: &[String]) -> Markup {
    html! { ul { @for line in lines { li.more[line.starts_with(' ')] { (prose(&unpadded(line))) } } } }
}

/// A row that was padded into columns for the terminal.
fn unpadded(line: &str) -> String {
    line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).join(" · ")
}

/// On a narrow screen each row becomes a block, and each cell shows its column's name.
pub fn table(Table { head, rows }: &Table) -> Markup {
    html! {
        @if !rows.is_empty() {
            table.grid {
                thead { tr { @for name in head { th scope="col" { (name) } } } }
                tbody {
                    @for row in rows {
                        tr { @for (name, cell) in head.iter().zip(row) { td.short[cell.len() < 26] data-name=(name) { (cell) } } }
                    }
                }
            }
        }
    }
}

pub fn prose(text: &str) -> Markup {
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

pub fn tone(status: Status) -> &'static str {
    match status {
        Status::Leak => "bad",
        Status::Inconclusive | Status::Error => "open",
        Status::NoLeakFound => "good",
        Status::Held => "plain",
    }
}

pub fn badge(status: Status) -> Markup {
    html! { span class={ "badge " (tone(status)) } { (status.words()) } }
}
