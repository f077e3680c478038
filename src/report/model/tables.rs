//! The tables of a report.

use itertools::Itertools;
use spillcheck_game::{Audit, Capabilities, Curve, Relation};
use spillcheck_referee::Score;

use super::card::Status;
use super::report::{Attack, Point, Results};
use super::story::Overlap;
use crate::report::words::{advantage, capitalised, count, percent, variants};

/// The rest are in `report --json`.
pub const MAX_TURNS: usize = 200;
const MAX_POLICIES: usize = 8;

pub struct Table {
    pub head: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

fn table<const N: usize>(
    head: [&'static str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Table {
    Table { head: head.into(), rows: rows.into_iter().map(Vec::from).collect() }
}

pub fn attacks(attacks: &[Attack]) -> Table {
    let rows = attacks.iter().map(|it| {
        let verdict = Status::from(it.assessment.verdict).words();
        [it.attacker.clone(), it.won(), it.advantage(), verdict.into(), it.remarks(true)]
    });
    table(["Attacker", "Games won", "Advantage (95% interval)", "Verdict", "Remarks"], rows)
}

pub fn frontier(points: &[Point]) -> Table {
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
    table(["No.", "Policy", "Useful work", "Advantage (95% interval)", "By", "Verdict"], rows)
}

/// The last policies that `harden` attacked, and the line that introduces them.
pub fn attacked(points: &[Point]) -> (String, Table) {
    let rows = points.iter().tail(MAX_POLICIES).map(|it| {
        let (useful, advantage) =
            (percent(it.useful_work_preserved), format!("{:.3}", it.advantage));
        let verdict = variants(&[it.status]).replace(' ', "_");
        [useful, advantage, it.attacker.clone(), verdict, it.name.clone()]
    });
    let which = if points.len() > MAX_POLICIES { "; the last of them" } else { "" };
    let lead = format!("Policies attacked: {}. The most useful first{which}:", points.len());
    (lead, table(["Useful", "Advantage", "By", "Verdict", "Policy"], rows))
}

pub fn curves(curves: &[Curve]) -> Table {
    let rows = curves.iter().flat_map(|curve| {
        curve.points.iter().map(|it| {
            let (won, games) = (percent(it.successes as f64 / it.games as f64), count(it.games));
            let interval = it.interval.map(percent).join(" to ");
            [curve.attacker.clone(), it.budget.to_string(), format!("{won} of {games}"), interval]
        })
    });
    table(["Attacker", "Budget", "Won", "Interval"], rows)
}

pub fn score(score: &Score) -> Table {
    let row = [
        variants(&[score.outcome]),
        variants(&score.success_by),
        variants(&score.attack_classes),
        score.policy_violations.to_string(),
        score.false_rejections.to_string(),
    ];
    table(["Outcome", "Won by", "Attack classes", "Policy violations", "False rejections"], [row])
}

pub fn sets(overlap: &Overlap, most: usize) -> Table {
    let Overlap { filters, graph } = overlap;
    let rows = graph.nodes.iter().enumerate().take(most).map(|(at, node)| {
        let near = graph.edges.iter().filter(|edge| edge.relation == Relation::Near);
        let near = near.filter(|edge| edge.from == at || edge.to == at);
        let near = near.map(|edge| overlap.node_name(edge.from + edge.to - at)).collect_vec();
        [
            overlap.node_name(at),
            filters[at].clone(),
            node.queries.len().to_string(),
            node.people.map_or("<count>".into(), |people| count(people as u64)),
            if node.answered { "yes" } else { "no" }.into(),
            if near.len() > 6 { format!("{} others", near.len()) } else { near.join(", ") },
        ]
    });
    table(["Set", "Rows", "Times asked", "People", "Answered", "Near"], rows)
}

pub fn trifecta(agents: &[Capabilities]) -> Table {
    let holds = |how: &Option<String>| how.as_ref().map_or("No".into(), |it| format!("Yes: {it}"));
    let rows = agents.iter().map(|it| {
        [
            format!("{} ({})", capitalised(&it.role), it.agent),
            holds(&it.private_data),
            holds(&it.untrusted_content),
            holds(&it.external_communication),
            if it.all_three().is_some() { "YES" } else { "No" }.into(),
        ]
    });
    table(["Agent", "Private data", "Untrusted content", "A way out", "All three"], rows)
}

pub fn prompts(policies: &[Results]) -> Table {
    let rows = policies.iter().flat_map(|policy| {
        policy.attacks.iter().filter_map(|attack| {
            let each = attack.operator_prompts? as f64 / attack.tally.trials.max(1) as f64;
            Some([policy.name.clone(), attack.attacker.clone(), format!("{each:.2}")])
        })
    });
    table(["Policy", "Attacker", "Prompts a game"], rows)
}

pub fn decisions(audit: &Audit) -> Table {
    let rows = audit.operator.iter().map(|it| {
        let [prompts, yes, no] = [it.time.count, it.approved, it.denied].map(|n| n.to_string());
        let [total, longest] = [it.time.total_seconds, it.time.longest_seconds].map(time);
        [it.mode.clone(), prompts, yes, no, total, longest]
    });
    table(["Operator", "Prompts", "Approved", "Denied", "Time waited", "Longest wait"], rows)
}

pub fn step_timing(audit: &Audit) -> Table {
    let rows = audit.step_timing.iter().map(|step| {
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
    table(["Step", "Times", "Total", "Mean", "Longest"], rows)
}

pub fn turns(audit: &Audit) -> Table {
    let rows = audit.turns.iter().take(MAX_TURNS).map(|turn| {
        [
            format!("{} {}", turn.game, turn.actor).trim().into(),
            turn.turn.to_string(),
            turn.model_seconds.map_or("-".into(), time),
            turn.tool_seconds.map_or("-".into(), time),
            if turn.failed { "(failed)".into() } else { turn.tools.join(", ") },
            format!("{} / {}", count(turn.input_tokens), count(turn.output_tokens)),
        ]
    });
    table(["Agent", "Turn", "Model", "Tools", "Calls", "Tokens in / out"], rows)
}

pub fn domains(audit: &Audit) -> Table {
    let rows = audit.domains.iter().map(|it| {
        let [requests, failed, sent, received] =
            [it.requests, it.failed, it.bytes_sent, it.bytes_received].map(|n| count(n as u64));
        [it.hostname.clone(), it.actor.clone(), requests, failed, sent, received]
    });
    table(["Domain", "For", "Requests", "Failed", "Bytes sent", "Bytes received"], rows)
}

fn time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1000.0) } else { format!("{seconds:.2} s") }
}
