//! Games, step by step.

use maud::{Markup, html};

use super::{Section, graph};
use crate::report::model::{Report, Story};

pub(super) fn section(report: &Report) -> Option<Section> {
    let is_run = report.command == "run";
    let body = html! {
        @if !is_run { p.soft { "One winning game of each attacker that found a leak, the clearest first." } }
        @for games in report.games.chunk_by(|a, b| a.name == b.name) {
            @if !is_run { h3 { (games[0].name) } }
            @for (at, game) in games.iter().enumerate() {
                details.game open[at == 0] {
                    summary { @if is_run { "What " b { (game.attacker) } " asked" } @else { "How " b { (game.attacker) } " won" } }
                    (story(game))
                }
            }
        }
    };
    let title = if is_run { "The game step by step" } else { "Each leak step by step" };
    (!report.games.is_empty()).then_some(Section { title, body })
}

fn story(story: &Story) -> Markup {
    let has_proof = story.steps.iter().any(|step| step.weight.is_some());
    html! {
        @if !story.steps.is_empty() {
            table.steps {
                thead { tr {
                    th scope="col" { "Step" }
                    th scope="col" { "Asked" }
                    th scope="col" { "Reply" }
                    @if has_proof { th scope="col" { "Weight" } }
                } }
                tbody {
                    @for step in &story.steps {
                        tr {
                            th scope="row" { (step.label) }
                            td.asked { (step.asked) }
                            td.reply { (step.reply) }
                            @if has_proof { td.weight { @if let Some(weight) = &step.weight { "× " (weight) } } }
                        }
                    }
                }
            }
        }
        p.sum {
            (story.conclusion)
            @if let Some(worked) = &story.worked { br; (worked) }
        }
        p.soft {
            @if story.requests > story.steps.len() {
                "Shown: " (story.steps.len()) " of the game's " (story.requests) " requests. "
            }
            @for note in &story.notes { (note) " " }
            @if let Some(evidence) = &story.evidence { "The whole game is in " code { (evidence) } "." }
        }
        @if let Some(overlap) = &story.overlap { (graph::overlap(overlap)) }
    }
}
