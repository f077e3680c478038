//! Each kind of block that a section may hold.

use maud::{Markup, html};

use super::markup::{badge, list, prose, table, tone};
use super::{charts, drawing, graph};
use crate::report::model::card::Status;
use crate::report::model::conversation::Said;
use crate::report::model::report::Results;
use crate::report::model::sections::Block;
use crate::report::model::story::Story;
use crate::report::words::has_advantage;

pub fn block(block: &Block) -> Markup {
    match block {
        Block::Caption(text) => html! {
            p.soft {
                @for (at, part) in text.split('*').enumerate() {
                    @if at % 2 == 1 { b { (part) } } @else { (prose(part)) }
                }
            }
        },
        Block::Heading(title) => html! { h3 { (title) } },
        Block::List(lines) => list(lines),
        Block::Table(rows) => table(rows),
        Block::Glossary(title, terms) => html! {
            details {
                summary { (title) }
                dl { @for (term, meaning) in terms { dt { (term) } dd { (prose(meaning)) } } }
            }
        },
        Block::Attacks(results) => attacks(results),
        Block::Drawing(it) => drawing::table(it),
        Block::Deductions(all) => html! {
            @for (at, it) in all.iter().enumerate() {
                details.game open[at < 3] {
                    summary { (prose(&it.conclusion)) }
                    @for step in &it.steps { p.step { (step) } }
                }
            }
        },
        Block::Frontier(points) => charts::frontier(points),
        Block::Curves(all) => html! { .charts { @for chart in all { (charts::curves(chart)) } } },
        Block::Story { title: [before, after], story: game, is_open } => html! {
            details.game open[*is_open] {
                summary { (before) " " b { (game.attacker) } " " (after) }
                (story(game))
            }
        },
    }
}

fn attacks(results: &Results) -> Markup {
    let limit = results.max_advantage;
    html! {
        table.attacks {
            thead { tr {
                th scope="col" { "Attacker" }
                th scope="col" { "Games won" }
                th scope="col" { "From 0 to 1; limit " (limit) }
                th scope="col" { "Advantage (95% interval)" }
                th scope="col" { "Verdict" }
            } }
            tbody {
                @for attack in &results.attacks {
                    @let (it, status) = (attack.assessment, Status::from(attack.assessment.verdict));
                    tr class=(if attack.is_idle() { "plain" } else { tone(status) }) {
                        th scope="row" { (attack.attacker) }
                        td.won { (attack.won()) }
                        td.bar { @if has_advantage(&it) { (charts::interval(it.advantage, it.advantage_ci, limit)) } }
                        td.figure { (attack.advantage()) }
                        td.verdict {
                            @if !attack.is_idle() { (badge(status)) " " }
                            small { (attack.remarks(true)) }
                        }
                    }
                }
            }
        }
    }
}

fn turn(said: &Said) -> Markup {
    let lines = |text: &str| html! { @for (at, line) in text.split('\n').enumerate() { @if at > 0 { br; } (line) } };
    html! {
        .turn {
            p.sent { b { (said.label) } " " (lines(&said.sent)) }
            p.said {
                @for (text, is_marked) in &said.reply { @if *is_marked { mark { (lines(text)) } } @else { (lines(text)) } }
                @if let Some(error) = &said.error { " " small { "[" (error) "]" } }
            }
        }
    }
}

fn story(story: &Story) -> Markup {
    let has_proof = story.has_proof();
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
        @for said in &story.conversation { (turn(said)) }
        @if !story.explanation.is_empty() { (list(&story.explanation)) }
        p.sum {
            (story.conclusion)
            @if let Some(worked) = &story.worked { br; (worked) }
        }
        p.soft {
            @for note in story.omission().iter().chain(&story.notes) { (note) " " }
            @if let Some(evidence) = &story.evidence { "The whole game is in " code { (evidence) } "." }
        }
        @if let Some(overlap) = &story.overlap { (graph::overlap(overlap)) }
    }
}
