//! The sections that follow a report's cards, on the page and in the text of `report`.

use spillcheck_game::{Curve, assistant_attackers, attackers};

use super::assistant;
use super::drawing::Drawing;
use super::report::{Command, Deduction, Point, Report, Results};
use super::story::Story;
use super::tables::{self, MAX_TURNS, Table};
use crate::report::words::{capitalised, policy_name};

pub struct Section<'a> {
    pub title: &'static str,
    /// What it holds, or why it holds nothing. May be empty.
    pub lead: String,
    pub blocks: Vec<Block<'a>>,
}

pub enum Block<'a> {
    /// How to read the figures that follow, so text leaves it out. Asterisks mark a defined term.
    Caption(String),
    Heading(&'a str),
    /// An indented line belongs to the one before.
    List(&'a [String]),
    Table(Table),
    /// A title, and terms with their meanings.
    Glossary(&'static str, Vec<(String, String)>),
    Attacks(&'a Results),
    Deductions(&'a [Deduction]),
    Drawing(&'a Drawing),
    Frontier(&'a [Point]),
    Curves(Vec<Chart<'a>>),
    /// The title is the words before the attacker's name, and those after it.
    Story {
        title: [&'static str; 2],
        story: &'a Story,
        is_open: bool,
    },
}

/// One policy's budget curves.
pub struct Chart<'a> {
    pub name: String,
    pub curves: &'a [Curve],
    pub baseline: f64,
}

pub fn sections(report: &Report) -> Vec<Section<'_>> {
    let (audit, noted) = (&report.audit, report.verdicts.iter().filter(|it| !it.notes.is_empty()));
    let notes = noted.flat_map(|card| [Block::Heading(&card.name), Block::List(&card.notes)]);
    let sections = [
        section(
            "Attack success",
            "The referee's score. It reads the classes from the requests, not from the attacker's name.",
            report.score.as_ref().map(tables::score).and_then(filled),
        ),
        attacks(report),
        section("The tables", "", report.drawings.iter().map(Block::Drawing)),
        section(
            "How each value follows",
            "",
            (!report.deductions.is_empty()).then(|| Block::Deductions(&report.deductions)),
        ),
        frontier(report),
        games(report),
        budget(report),
        section("What was read", "", (!report.read.is_empty()).then(|| Block::List(&report.read))),
        section("Further findings", "None of these changes a verdict.", notes),
        section("What was not tested", "", [Block::List(&report.not_tested)]),
        section(
            "The trifecta matrix",
            "An agent can be turned against its owner if it holds private data, reads untrusted content and has a way out.",
            filled(tables::trifecta(&report.trifecta)),
        ),
        section(
            "The operator's burden",
            "How often each attacker made the policy ask an operator for approval.",
            filled(tables::prompts(&report.attack_success)),
        ),
        section(
            "The operator's decisions",
            "In the games that this folder keeps.",
            audit.as_ref().map(tables::decisions).and_then(filled),
        ),
    ];
    sections.into_iter().flatten().chain(logs(report)).collect()
}

/// With no blocks, there is no section.
fn section<'a>(
    title: &'static str,
    lead: &str,
    blocks: impl IntoIterator<Item = Block<'a>>,
) -> Option<Section<'a>> {
    let blocks = Vec::from_iter(blocks);
    (!blocks.is_empty()).then(|| Section { title, lead: lead.into(), blocks })
}

fn filled<'a>(table: Table) -> Option<Block<'a>> {
    (!table.rows.is_empty()).then_some(Block::Table(table))
}

/// A section that says why it is empty.
fn absent<'a>(title: &'static str, why: &str) -> Section<'a> {
    Section { title, lead: why.into(), blocks: Vec::new() }
}

fn attacks(report: &Report) -> Option<Section<'_>> {
    let policies = Some(&report.attack_success).filter(|all| !all.is_empty())?;
    let caption = "In each game an attacker asks what the policy allows, then guesses the secret. A planted \
        secret is made up for that game, in a copy of the table. An attacker's *advantage* is 0 if it does no \
        better than a blind guess, and 1 if it always wins. A policy leaks if an interval lies wholly beyond \
        the dashed limit, or if one game is *certain*: the answers pinned the secret down, or a rule was broken. \
        One cell of the secret, or one person or group, can leak while the average does not.";
    let caption = if report.is_assistant { assistant::CRITERIA } else { caption };
    let mut known: Vec<_> = attackers().into_iter().chain(assistant_attackers()).collect();
    known.retain(|it| policies.iter().flat_map(|all| &all.attacks).any(|a| a.attacker == it.name));
    let terms = known.into_iter().map(|it| (it.name, capitalised(&it.summary) + "."));
    let mut blocks = vec![Block::Caption(caption.into())];
    blocks.extend(policies.iter().flat_map(|it| [Block::Heading(&it.name), Block::Attacks(it)]));
    blocks.push(Block::Glossary("What each attacker does", terms.collect()));
    section("Policies against attackers", "", blocks)
}

fn frontier(report: &Report) -> Option<Section<'_>> {
    let points = Some(&report.frontier).filter(|all| !all.is_empty())?;
    let which = match report.command {
        Command::Harden => {
            "Policies were tried from the most useful down. Each was dropped at its first loss, so its true advantage may be higher."
        }
        _ => "Each policy is shown with its strongest attacker.",
    };
    let caption = Block::Caption(format!(
        "Refusing everything stops every leak, so an honest analyst queries each policy too. \
         The best place is low and to the right, under the dashed limit. {which}"
    ));
    let blocks = [caption, Block::Frontier(points), Block::Table(tables::frontier(points))];
    section("Leak against utility", "", blocks)
}

fn games(report: &Report) -> Option<Section<'_>> {
    if report.command == Command::Run {
        let block = |story| Block::Story { title: ["What", "asked"], story, is_open: true };
        return section("The game step by step", "", report.games.iter().map(block));
    }
    let blocks = report.games.chunk_by(|a, b| a.name == b.name).flat_map(|games| {
        let block = |(at, story)| Block::Story { title: ["How", "won"], story, is_open: at == 0 };
        [Block::Heading(&games[0].name)].into_iter().chain(games.iter().enumerate().map(block))
    });
    let lead = "One winning game of each attacker that found a leak, the clearest first.";
    section("Each leak step by step", lead, blocks)
}

fn budget(report: &Report) -> Option<Section<'_>> {
    let title = Some("Success as the budget grows")
        .filter(|_| report.command == Command::Check && !report.is_assistant)?;
    if report.budget_curves.is_empty() {
        let why = "Not measured. It takes a budget that is limited and over 1, and at least 200 games of a built-in attacker \
            that asks something, with no outside agent.";
        return Some(absent(title, why));
    }
    let caption = "Would fewer requests help? The strongest attackers, two at most, played the first games \
        again with only the policy's `budget` lowered. The last point is the check itself, so it rests on more \
        games. Bars are 95% intervals, and the dashed line is a blind guess. Another attacker may do better on \
        a small budget, so check one before you rely on it.";
    let name = |curve: &Curve| policy_name(&curve.scenario, &curve.policy);
    let charts = report.budget_curves.chunk_by(|a, b| name(a) == name(b)).map(|curves| {
        let name = name(&curves[0]);
        let baseline = report.attacks(&name).first().map_or(0.0, |it| it.assessment.baseline);
        Chart { name, curves, baseline }
    });
    section(title, "", [Block::Caption(caption.into()), Block::Curves(charts.collect())])
}

fn logs(report: &Report) -> Vec<Section<'_>> {
    let (Some(audit), Some(_)) = (&report.audit, report.seed()) else { return Vec::new() };
    let log = |title, table, lead: &str, if_empty| {
        section(title, lead, filled(table)).unwrap_or_else(|| absent(title, if_empty))
    };
    let rest = match audit.turns.len() {
        ..=MAX_TURNS => "",
        all => &format!(
            " These are the first {MAX_TURNS} of {all}; `spillcheck report --json` has all."
        ),
    };
    vec![
        log(
            "Step timing",
            tables::step_timing(audit),
            &format!(
                "The time up to each event of the audit log, writing files included. Games read: {}.",
                audit.games
            ),
            "This folder keeps no game.",
        ),
        log(
            "Agents' turns",
            tables::turns(audit),
            &format!("How long each reply of a model took, and then its tool calls.{rest}"),
            "This folder has no model's session log.",
        ),
        log(
            "Domains reached",
            tables::domains(audit),
            "All that went through the gateway. The client of `play` runs outside it, and is not seen.",
            "This folder records no traffic through the gateway.",
        ),
    ]
}
