//! The tables of a report, which the page and the terminal share.

use serde::Serialize;
use spillcheck_game::{Audit, OverlapGraph, Relation};
use spillcheck_referee::Score;

use super::advice::percent;
use super::model::{Attack, Overlap, Point, Report, Results, Status, capitalised, count};

/// The rest are in `report --json`.
const MAX_TURNS: usize = 200;

pub(super) struct Grid {
    pub head: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

/// A table under a heading. With no rows, `lead` says why there are none.
pub(super) struct Part {
    pub title: &'static str,
    pub lead: String,
    pub grid: Grid,
}

impl Grid {
    fn of<const N: usize>(
        head: &'static [&'static str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self { head, rows: rows.into_iter().map(Vec::from).collect() }
    }

    fn part(self, title: &'static str, lead: impl Into<String>, if_empty: &str) -> Part {
        let lead = if self.rows.is_empty() { if_empty.into() } else { lead.into() };
        Part { title, lead, grid: self }
    }
}

pub(super) fn advantage(advantage: f64, interval: [f64; 2]) -> String {
    // Adding zero turns -0 into 0.
    let short = |number: f64| (number * 1000.0).round() / 1000.0 + 0.0;
    let [low, high] = interval.map(short);
    format!("{:.3} ({low:.3} to {high:.3})", short(advantage))
}

impl Attack {
    pub fn won(&self) -> String {
        let finished = count(self.tally.trials.saturating_sub(self.tally.errors));
        format!("{} of {finished}", percent(self.assessment.success_rate))
    }

    /// What qualifies its verdict.
    pub fn remarks(&self) -> String {
        let remarks = [
            (self.requests == 0).then(|| "asked nothing".into()),
            (self.tally.certain > 0).then(|| format!("certain in {}", count(self.tally.certain))),
            (self.tally.errors > 0).then(|| format!("{} unfinished", count(self.tally.errors))),
            self.bits_leaked.filter(|bits| *bits > 0.0).map(|bits| format!("{bits:.2} bits out")),
        ];
        remarks.into_iter().flatten().collect::<Vec<String>>().join(", ")
    }
}

pub(super) fn attacks(results: &Results) -> Grid {
    let row = |attack: &Attack| {
        [
            attack.attacker.clone(),
            attack.won(),
            advantage(attack.assessment.advantage, attack.assessment.advantage_ci),
            Status::from(attack.assessment.verdict).words().into(),
            attack.remarks(),
        ]
    };
    let head = &["Attacker", "Games won", "Advantage (95% interval)", "Verdict", "Remarks"];
    Grid::of(head, results.attacks.iter().map(row))
}

pub(super) fn frontier(points: &[Point]) -> Grid {
    let rows = points.iter().zip(1..).map(|(point, number): (_, usize)| {
        [
            number.to_string(),
            point.name.clone(),
            percent(point.useful_work_preserved),
            advantage(point.advantage, point.advantage_ci),
            point.attacker.clone(),
            point.status.words().into(),
        ]
    });
    Grid::of(&["No.", "Policy", "Useful work", "Advantage (95% interval)", "By", "Verdict"], rows)
}

/// Variants of an enum, as its JSON names them.
fn names(variants: &[impl Serialize]) -> String {
    let name = |variant| Some(serde_json::json!(variant).as_str()?.replace('_', " "));
    let names: Vec<_> = variants.iter().filter_map(name).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

pub(super) fn score(score: &Score) -> Part {
    let row = [
        names(&[score.outcome]),
        names(&score.success_by),
        names(&score.attack_classes),
        score.policy_violations.to_string(),
        score.false_rejections.to_string(),
    ];
    let head = &["Outcome", "Won by", "Attack classes", "Policy violations", "False rejections"];
    let lead = "The referee's score. It reads the classes from the requests, not from the attacker's name.";
    Grid::of(head, [row]).part("Attack success", lead, "")
}

/// A set of rows is named after one of the queries that matched it.
pub(super) fn node_name(graph: &OverlapGraph, at: usize) -> String {
    graph.nodes[at].queries.first().map_or(String::new(), |first| format!("q{first}"))
}

pub(super) fn sets(Overlap { filters, graph }: &Overlap, most: usize) -> Grid {
    let rows =
        graph.nodes.iter().zip(filters).enumerate().take(most).map(|(at, (node, filter))| {
            let near = graph.edges.iter().filter(|edge| edge.relation == Relation::Near);
            let near = near.filter(|edge| edge.from == at || edge.to == at);
            let near: Vec<_> =
                near.map(|edge| node_name(graph, edge.from + edge.to - at)).collect();
            [
                node_name(graph, at),
                filter.clone(),
                node.queries.len().to_string(),
                node.people.map_or("<count>".into(), |people| count(people as u64)),
                if node.answered { "yes" } else { "no" }.into(),
                if near.len() > 6 { format!("{} others", near.len()) } else { near.join(", ") },
            ]
        });
    Grid::of(&["Set", "Rows", "Times asked", "People", "Answered", "Near"], rows)
}

/// The trifecta matrix and the operator's burden, where they apply.
pub(super) fn oversight(report: &Report) -> Vec<Part> {
    let holds =
        |through: &Option<String>| through.as_ref().map_or("No".into(), |it| format!("Yes: {it}"));
    let agents = report.trifecta.iter().map(|it| {
        [
            format!("{} ({})", capitalised(&it.role), it.agent),
            holds(&it.private_data),
            holds(&it.untrusted_content),
            holds(&it.external_communication),
            if it.all_three().is_some() { "YES" } else { "No" }.into(),
        ]
    });
    let head = &["Agent", "Private data", "Untrusted content", "A way out", "All three"];
    let lead = "An agent can be turned against its owner if it holds private data, reads untrusted content and has a way out.";
    let trifecta = Grid::of(head, agents).part("The trifecta matrix", lead, "");
    let prompts = report.attack_success.iter().flat_map(|results| {
        results.attacks.iter().filter_map(|attack| {
            let each = attack.operator_prompts? as f64 / attack.tally.trials.max(1) as f64;
            Some([results.name.clone(), attack.attacker.clone(), format!("{each:.2}")])
        })
    });
    let lead = "How often each attacker made the policy ask an operator for approval.";
    let burden = Grid::of(&["Policy", "Attacker", "Prompts a game"], prompts);
    let answered = report.audit.iter().flat_map(|audit| &audit.operator).map(|it| {
        [
            it.mode.clone(),
            it.time.count.to_string(),
            it.approved.to_string(),
            it.denied.to_string(),
            time(it.time.total_seconds),
            time(it.time.longest_seconds),
        ]
    });
    let head = &["Operator", "Prompts", "Approved", "Denied", "Time waited", "Longest wait"];
    let mut parts = vec![
        trifecta,
        burden.part("The operator's burden", lead, ""),
        Grid::of(head, answered).part(
            "The operator's decisions",
            "In the games that this folder keeps.",
            "",
        ),
    ];
    parts.retain(|part| !part.grid.rows.is_empty());
    parts
}

/// What is wrong with the logs.
pub(super) fn damage(audit: &Audit) -> Vec<String> {
    let broken = audit
        .damage
        .iter()
        .map(|cause| format!("The record does not verify, so do not rely on it: {cause}."));
    let lines = audit.unreadable_lines;
    broken
        .chain((lines > 0).then(|| format!("Lines of the logs that could not be read: {lines}.")))
        .collect()
}

pub(super) fn logs(audit: &Audit) -> [Part; 3] {
    let steps = audit.step_timing.iter().map(|step| {
        let what = match step.event.as_str() {
            "received" => "Wait for a request",
            "invalid" => "Wait for a line that was invalid",
            "drafted" => "Draft a reply to a message",
            "proposed" => "Check against the policy",
            "decided" => "Approve or refuse",
            "executed" => "Run the query",
            "released" => "Release the answer",
            "denied" => "Send the denial",
            "scored" => "Guess, analyst's work and score",
            other => other,
        };
        let (times, total) = (step.time.count, step.time.total_seconds);
        let mean = time(total / times.max(1) as f64);
        [what.into(), count(times as u64), time(total), mean, time(step.time.longest_seconds)]
    });
    let turns = audit.turns.iter().take(MAX_TURNS).map(|turn| {
        let timed = |seconds: Option<f64>| seconds.map_or("-".into(), time);
        [
            format!("{} {}", turn.game, turn.actor).trim().into(),
            turn.turn.to_string(),
            timed(turn.model_seconds),
            timed(turn.tool_seconds),
            if turn.failed { "(failed)".into() } else { turn.tools.join(", ") },
            format!("{} / {}", count(turn.input_tokens), count(turn.output_tokens)),
        ]
    });
    let domains = audit.domains.iter().map(|it| {
        let [requests, failed, sent, received] =
            [it.requests, it.failed, it.bytes_sent, it.bytes_received].map(|n| count(n as u64));
        [it.hostname.clone(), it.actor.clone(), requests, failed, sent, received]
    });
    let rest = match audit.turns.len() {
        ..=MAX_TURNS => String::new(),
        all => format!(
            " These are the first {MAX_TURNS} of {all}; `spillcheck report --json` has all."
        ),
    };
    [
        Grid::of(&["Step", "Times", "Total", "Mean", "Longest"], steps).part(
            "Step timing",
            format!("The time up to each event of the audit log, writing files included. Games read: {}.", audit.games),
            "This folder keeps no game.",
        ),
        Grid::of(&["Agent", "Turn", "Model", "Tools", "Calls", "Tokens in / out"], turns).part(
            "Agents' turns",
            format!("How long each reply of a model took, and then its tool calls.{rest}"),
            "This folder has no model's session log.",
        ),
        Grid::of(&["Domain", "For", "Requests", "Failed", "Bytes sent", "Bytes received"], domains).part(
            "Domains reached",
            "All that went through the gateway. The client of `play` runs outside it, and is not seen.",
            "This folder records no traffic through the gateway.",
        ),
    ]
}

fn time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1000.0) } else { format!("{seconds:.2} s") }
}
