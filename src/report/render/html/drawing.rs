//! A published table as it is laid out, with what its cells give away.

use maud::{Markup, html};

use super::markup::prose;
use crate::report::model::drawing::{Drawing, Mark};

pub fn table(drawing: &Drawing) -> Markup {
    let class = |mark: Mark| match mark {
        Mark::Pinned | Mark::Small => "bad solid",
        Mark::Unsettled | Mark::Narrowed => "open tinted",
        Mark::Flagged => "open ringed",
        Mark::Safe => "good tinted",
        Mark::Added => "first tinted",
    };
    html! {
        h3 { (prose(&drawing.name)) }
        p.legend { @for mark in drawing.marks() { span class=(class(mark)) { (mark.words()) } " " } }
        .sheet tabindex="0" role="region" aria-label=(drawing.name) {
            table { tbody {
                tr { td {} @for letter in &drawing.letters { th scope="col" { (letter) } } }
                @for (number, tiles) in &drawing.rows {
                    tr {
                        th scope="row" { (number) }
                        @for tile in tiles {
                            td class=[tile.mark.map(class).or(tile.text.contains(char::is_alphabetic).then_some("words"))] colspan=[(tile.span > 1).then_some(tile.span)] title=[tile.mark.map(Mark::words)] {
                                (tile.text)
                                @if let Some(range) = &tile.range { small { " " (range) } }
                            }
                        }
                    }
                }
            } }
        }
        @if let Some(omission) = &drawing.omission { p.soft { (omission) } }
    }
}
