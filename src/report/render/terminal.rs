//! A report as text: in brief when its command ends, and in full for `report`.

use itertools::Itertools;

use super::dot;
use crate::report::model::card::Card;
use crate::report::model::report::{Attack, Command, Deduction, Report};
use crate::report::model::sections::{Block, Section, sections};
use crate::report::model::story::{Outline, Story};
use crate::report::model::tables::{self, Table};
use crate::report::text::{MAX_CELL, Text, shortened};

const MAX_DEDUCTIONS: usize = 10;
const MAX_SETS: usize = 12;
/// Of one message and its reply.
const MAX_LINES: usize = 8;

pub fn brief(report: &Report) -> Text {
    let mut text = Text::default();
    match report.command {
        Command::Check => report.verdicts.iter().for_each(|it| {
            card(&mut text, it, report);
            text.line("");
        }),
        Command::Run | Command::Tables | Command::Exposure => {
            report.verdicts.iter().for_each(|it| card(&mut text, it, report))
        }
        Command::Harden => {
            let (lead, rows) = tables::attacked(&report.frontier);
            text.line(lead);
            table(&mut text, rows);
        }
    }
    text.lines(&report.closing);
    text
}

fn card(
    text: &mut Text,
    Card { name, bracket, ceiling, notes, brief, .. }: &Card,
    report: &Report,
) {
    text.line(&brief.title);
    text.lines(bracket);
    attacks(text, report.attacks(name));
    text.indented(&brief.details);
    deductions(text, &report.deductions[..report.deductions.len().min(MAX_DEDUCTIONS)]);
    if let Some(game) = report.games.iter().find(|game| game.name == *name) {
        text.lines(&brief.story_title);
        story(text, game, report);
    }
    text.lines(brief.remarks.iter().chain(notes).chain(&brief.figures));
    text.lines(ceiling.iter().map(|basis| format!("Ceiling: {basis}")));
    assumed(text, &brief.assumed);
    text.line(format!("Next: {}", brief.advice));
}

fn deductions(text: &mut Text, all: &[Deduction]) {
    for Deduction { conclusion, steps } in all {
        text.line(conclusion);
        text.indented(steps);
    }
}

pub fn assumed(text: &mut Text, sentences: &[String]) {
    text.lines(sentences.first().map(|first| format!("Assumed: {first}")));
    text.indented(sentences.iter().skip(1));
}

fn attacks(text: &mut Text, attacks: &[Attack]) {
    let mut head = vec!["attacker", "won", "advantage (95% interval)", "verdict"];
    head.extend(attacks.first().and_then(|it| it.bits_leaked).map(|_| "bits leaked"));
    let rows = attacks.iter().map(|it| {
        let verdict = match it.remarks(false).as_str() {
            "" => it.assessment.verdict.to_string(),
            remarks => format!("{} ({remarks})", it.assessment.verdict),
        };
        let sign = if it.advantage().starts_with('-') { "" } else { " " };
        let mut row =
            vec![it.attacker.clone(), it.won(), format!("{sign}{}", it.advantage()), verdict];
        row.extend(it.bits_leaked.map(|bits| format!("{bits:.2}")));
        row
    });
    text.table(&head, rows);
}

fn story(text: &mut Text, story: &Story, report: &Report) {
    let Outline { queries, messages, rest } = story.outline();
    let rows = queries.iter().map(|step| {
        let [asked, reply] = [&step.asked, &step.reply].map(|it| shortened(it, MAX_CELL));
        vec![step.label.clone(), asked, format!("-> {reply}")]
    });
    text.table(&[], rows);
    text.indented(rest);
    for step in messages {
        text.indented([
            format!("{}  {}", step.label, step.asked),
            format!("    -> {}", step.reply),
        ]);
    }
    text.indented(
        story
            .conversation
            .iter()
            .flat_map(|it| it.lines().into_iter().take(MAX_LINES))
            .map(|it| shortened(&it, 2 * MAX_CELL)),
    );
    text.indented(story.explanation.iter().chain([&story.conclusion]).chain(&story.notes));
    text.indented(story.evidence.iter().map(|it| format!("Evidence: {}", report.path(it))));
}

pub fn full(report: &Report) -> Text {
    let mut text = Text::default();
    text.line(format!("{}: {}", report.status.words().to_uppercase(), report.headline));
    text.line(report.values.notice());
    text.lines(report.damage());
    for Card { name, status, bracket, ceiling, finding, advice, assumed, .. } in &report.verdicts {
        text.lines(["", &format!("{}: {name}", status.words())]);
        text.indented(bracket);
        text.indented([finding, &format!("Next: {advice}"), &format!("Assumed: {assumed}")]);
        text.indented(ceiling.iter().map(|basis| format!("Ceiling: {basis}")));
    }
    for Section { title, lead, blocks } in sections(report) {
        text.lines(["", &if lead.is_empty() { title.into() } else { format!("{title}. {lead}") }]);
        blocks.into_iter().for_each(|it| block(&mut text, it, report));
    }
    let has_graph = report.games.iter().any(|it| it.overlap.is_some());
    let files = ["report.html"].into_iter().chain(has_graph.then_some(dot::FILE));
    if report.folder.is_some() {
        text.lines(["", &format!("Wrote {}.", files.map(|it| report.path(it)).join(" and "))]);
    }
    text
}

fn block(text: &mut Text, block: Block, report: &Report) {
    match block {
        Block::Caption(_) | Block::Glossary(..) | Block::Frontier(_) => {}
        Block::Drawing(drawing) => {
            text.indented([format!("{} is drawn in report.html.", drawing.name)])
        }
        Block::Deductions(all) => deductions(text, all),
        Block::Heading(title) => text.line(format!("{title}:")),
        Block::List(lines) => text.indented(lines),
        Block::Table(rows) => table(text, rows),
        Block::Attacks(results) => table(text, tables::attacks(&results.attacks)),
        Block::Curves(charts) => charts.iter().for_each(|chart| {
            text.line(format!("{}:", chart.name));
            table(text, tables::curves(chart.curves));
        }),
        Block::Story { title: [before, after], story: game, .. } => {
            text.line(format!("{before} {} {after}:", game.attacker));
            story(text, game, report);
            if let Some(overlap) = game.overlap.as_ref().filter(|it| !it.graph.nodes.is_empty()) {
                text.line(overlap.summary());
                table(text, tables::sets(overlap, MAX_SETS));
            }
        }
    }
}

fn table(text: &mut Text, Table { head, rows }: Table) {
    let head = head.iter().map(|name| name.to_lowercase()).collect_vec();
    text.table(&head.iter().map(String::as_str).collect_vec(), rows);
}
