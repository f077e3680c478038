//! The sections that sum up many games.

use maud::{Markup, html};
use spillcheck_game::{Curve, attackers as built_in};

use super::{Section, badge, charts, prose, table, tone};
use crate::report::advice::percent;
use crate::report::model::{Report, Results, Status, capitalised, count, named};
use crate::report::tables::{self, Grid};

pub(super) fn attackers(report: &Report) -> Option<Section> {
    let mut known = built_in();
    let all = || report.attack_success.iter().flat_map(|results| &results.attacks);
    known.retain(|listed| all().any(|attack| attack.attacker == listed.name));
    let body = html! {
        p.soft {
            "In each game an attacker asks what the policy allows, then guesses the secret. A planted "
            "secret is made up for that game, in a copy of the table. An attacker's "
            b { "advantage" } " is 0 if it does no better than a blind guess, and 1 if it always wins. "
            "A policy leaks if an interval lies wholly beyond the dashed limit, or if one game is "
            b { "certain" } ": the answers pinned the secret down, or a rule was broken."
        }
        @for results in &report.attack_success { (policy(results)) }
        details {
            summary { "What each attacker does" }
            dl { @for it in &known { dt { (it.name) } dd { (prose(&capitalised(&it.summary))) "." } } }
        }
    };
    (!report.attack_success.is_empty())
        .then_some(Section { title: "Policies against attackers", body })
}

fn policy(results: &Results) -> Markup {
    let limit = results.max_advantage;
    html! {
        h3 { (results.name) }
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
                    // One that asked nothing is no evidence of defence, and must not look like it.
                    @let is_idle = attack.requests == 0 && status != Status::Leak && attack.tally.errors == 0;
                    tr class=(if is_idle { "plain" } else { tone(status) }) {
                        th scope="row" { (attack.attacker) }
                        td.won { (attack.won()) }
                        td.bar { (charts::interval(it.advantage, it.advantage_ci, limit)) }
                        td.figure { (tables::advantage(it.advantage, it.advantage_ci)) }
                        td.verdict {
                            @if !is_idle { (badge(status)) " " }
                            small { (attack.remarks()) }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn frontier(report: &Report) -> Option<Section> {
    let body = html! {
        p.soft {
            "Refusing everything stops every leak, so an honest analyst queries each policy too. "
            "The best place is low and to the right, under the dashed limit. "
            @if report.command == "harden" {
                "Policies were tried from the most useful down. Each was dropped at its first loss, "
                "so its true advantage may be higher."
            } @else {
                "Each policy is shown with its strongest attacker."
            }
        }
        figure {
            (charts::frontier(&report.frontier))
            figcaption.key {
                @for status in [Status::Leak, Status::Inconclusive, Status::NoLeakFound] {
                    span class=(tone(status)) {
                        svg aria-hidden="true" viewBox="-8 -8 16 16" { (charts::marker(status)) }
                        (status.words())
                    }
                }
            }
        }
        (table(&tables::frontier(&report.frontier)))
    };
    (!report.frontier.is_empty()).then_some(Section { title: "Leak against utility", body })
}

pub(super) fn budget(report: &Report) -> Option<Section> {
    let name = |curve: &Curve| named(&curve.scenario, &curve.policy);
    let baseline = |curve: &Curve| {
        let results = report.attack_success.iter().find(|results| results.name == name(curve));
        results.and_then(|results| results.attacks.first()).map_or(0.0, |it| it.assessment.baseline)
    };
    let body = html! {
        @if report.budget_curves.is_empty() {
            p.soft {
                "Not measured. It takes a budget over 1, and at least 200 games of a built-in attacker "
                "that asks something, with no outside agent."
            }
        } @else {
            p.soft {
                "Would fewer requests help? The strongest attackers, two at most, played the first games "
                "again with only the policy's " code { "budget" } " lowered. The last point is the check "
                "itself, so it rests on more games. Bars are 95% intervals, and the dashed line is a blind guess. Another attacker "
                "may do better on a small budget, so check one before you rely on it."
            }
            .charts {
                @for curves in report.budget_curves.chunk_by(|a, b| name(a) == name(b)) {
                    (chart(&name(&curves[0]), curves, baseline(&curves[0])))
                }
            }
        }
    };
    (report.command == "check").then_some(Section { title: "Success as the budget grows", body })
}

fn chart(name: &str, curves: &[Curve], baseline: f64) -> Markup {
    let rows = curves.iter().flat_map(|curve| {
        curve.points.iter().map(|point| {
            let (won, [low, high]) = (point.successes as f64 / point.games as f64, point.interval);
            vec![
                curve.attacker.clone(),
                point.budget.to_string(),
                format!("{} of {}", percent(won), count(point.games)),
                format!("{} to {}", percent(low), percent(high)),
            ]
        })
    });
    let grid = Grid { head: &["Attacker", "Budget", "Won", "Interval"], rows: rows.collect() };
    html! {
        div {
            h3 { (name) }
            figure {
                (charts::curves(curves, baseline))
                figcaption.key {
                    @for (at, curve) in curves.iter().enumerate() {
                        span class=(charts::series(at)) {
                            svg.wide aria-hidden="true" { line.trace x1="0%" x2="100%" y1="50%" y2="50%" {} }
                            (curve.attacker)
                        }
                    }
                }
            }
            details { summary { "The figures" } (table(&grid)) }
        }
    }
}
