//! A whole report, for the terminal.

use std::path::Path;

use super::model::{Report, Story};
use super::tables::{self, Grid, Part};
use super::{Text, dot, quoted};

const MAX_ROWS: usize = 12;

pub fn whole(report: &Report, dir: &Path) -> Text {
    let mut text = Text::default();
    text.line(format!("{}: {}", report.status.words().to_uppercase(), report.headline));
    text.line(report.values.notice());
    report.audit.iter().flat_map(tables::damage).for_each(|line| text.line(line));
    for card in &report.verdicts {
        heading(&mut text, &format!("{}: {}", card.status.words(), card.name));
        text.line(format!("  {}", card.finding));
        text.line(format!("  Next: {}", card.advice));
        text.line(format!("  Assumed: {}", card.assumed));
        card.notes.iter().for_each(|note| text.line(format!("  {note}")));
    }
    report.score.iter().for_each(|score| part(&mut text, tables::score(score)));
    for results in &report.attack_success {
        heading(&mut text, &format!("Attack success: {}", results.name));
        grid(&mut text, tables::attacks(results));
    }
    if report.frontier.len() > 1 {
        heading(&mut text, "Leak against utility");
        grid(&mut text, tables::frontier(&report.frontier));
    }
    report.games.iter().for_each(|game| story(&mut text, game));
    tables::oversight(report).into_iter().for_each(|table| part(&mut text, table));
    report.audit.iter().flat_map(tables::logs).for_each(|table| part(&mut text, table));
    heading(&mut text, "Not tested");
    report.not_tested.iter().for_each(|line| text.line(format!("  {line}")));
    let has_graph = report.games.iter().any(|game| game.overlap.is_some());
    let graph =
        if has_graph { format!(" and {}", quoted(&dir.join(dot::FILE))) } else { "".into() };
    heading(&mut text, &format!("Wrote {}{graph}.", quoted(&dir.join("report.html"))));
    text
}

fn heading(text: &mut Text, title: &str) {
    text.line("");
    text.line(title);
}

fn grid(text: &mut Text, Grid { head, rows }: Grid) {
    let head = (!rows.is_empty()).then(|| head.iter().map(|name| name.to_lowercase()).collect());
    text.table(head.into_iter().chain(rows));
}

fn part(text: &mut Text, part: Part) {
    heading(text, &format!("{}. {}", part.title, part.lead));
    grid(text, part.grid);
}

fn story(text: &mut Text, story: &Story) {
    heading(text, &format!("{} against {}", story.attacker, story.name));
    let steps = story.steps.iter().take(MAX_ROWS);
    text.table(
        steps.map(|it| vec![it.label.clone(), it.asked.clone(), format!("-> {}", it.reply)]),
    );
    if story.steps.len() > MAX_ROWS {
        text.line(format!("  and {} more, in report.html", story.steps.len() - MAX_ROWS));
    }
    let ending = [&story.conclusion].into_iter().chain(&story.notes);
    ending.for_each(|line| text.line(format!("  {line}")));
    if let Some(overlap) = story.overlap.as_ref().filter(|it| !it.graph.nodes.is_empty()) {
        let (sets, pairs) = (overlap.graph.nodes.len(), overlap.graph.edges.len());
        text.line(format!("Query overlap. Sets of rows: {sets}. Pairs that share rows: {pairs}. Near is 1 to 4 people apart."));
        grid(text, tables::sets(overlap, MAX_ROWS));
    }
}
