//! The report of `harden`.

use spillcheck_game::{Change, Hardened};
use spillcheck_referee::Verdict;

use super::{Card, Point, Report, Shown, untested};
use crate::report::advice::percent;

impl Report {
    pub fn of_harden(scenario: &str, hardened: &Hardened, min_useful: f64) -> Self {
        let (old, tried, least) = (&hardened.assumptions, &hardened.frontier, percent(min_useful));
        let status = hardened.verdict.into();
        let mut report = match &hardened.confirmation {
            Some(summary) => Self::of_summary(summary, &[], false),
            None => {
                let finding = match tried.len() {
                    0 => format!(
                        "No policy preserves {least} of the useful work, so none was attacked."
                    ),
                    all => format!(
                        "Policies that preserve {least} of the useful work or more: {all}. Each was attacked, and none was confirmed to have no leak."
                    ),
                };
                let advice = match tried.iter().any(|it| it.verdict == Verdict::Inconclusive) {
                    true => {
                        "some policies were left unsettled, so raise --trials. Or lower --min-useful."
                    }
                    false => "lower --min-useful, or ask less of this table.",
                };
                let values = Shown::of(old.real_data, false);
                Self {
                    headline: "No useful policy passed.".into(),
                    verdicts: vec![Card::new(scenario.into(), status, finding, advice, old)],
                    not_tested: untested::by_any(&[old]),
                    ..Self::new("harden", scenario.into(), hardened.seed, values, status)
                }
            }
        };
        if let Some((card, seed)) = report.verdicts.first_mut().zip(hardened.confirmation_seed) {
            card.finding = format!(
                "The one that passed was checked on a fresh seed, {seed}. {}",
                card.finding
            );
            report.headline = "These attackers found no leak in the policy as it is.".into();
            if !hardened.changes.is_empty() {
                let changes: Vec<_> = hardened.changes.iter().map(change).collect();
                card.advice = format!(
                    "{} The whole policy is in policy.yaml. Carry these rules into your own service, and verify them there.",
                    changes.join(" ")
                );
                report.headline = format!(
                    "No leak was found in a changed policy that keeps {} of the useful work.",
                    percent(hardened.useful_work_preserved.unwrap_or_default())
                );
            }
        }
        let as_it_is = tried.iter().find(|it| it.changes.is_empty() && it.verdict == Verdict::Leak);
        if let Some((card, point)) = report.verdicts.first_mut().zip(as_it_is) {
            card.finding
                .insert_str(0, &format!("The policy as it is leaks to `{}`. ", point.attacker));
        }
        report.not_tested.insert(0, format!(
            "Policies outside a fixed list of variations on yours, any that preserve under {least} of the useful work, and any less useful than one that passed."
        ));
        let frontier = tried.iter().map(|point| Point {
            name: keys(&point.changes),
            status: point.verdict.into(),
            useful_work_preserved: point.useful_work_preserved,
            attacker: point.attacker.clone(),
            advantage: point.advantage,
            advantage_ci: point.advantage_ci,
            max_advantage: old.max_advantage,
        });
        Self {
            command: "harden".into(),
            seed: hardened.seed,
            frontier: frontier.collect(),
            ..report
        }
    }
}

fn setting(Change { key, new, .. }: &Change) -> Option<String> {
    Some(format!("{key}: {}", super::flow(&serde_json::from_str(new.as_deref()?).ok()?)))
}

fn change(change: &Change) -> String {
    setting(change).map_or(format!("Remove `{}`.", change.key), |new| format!("Set `{new}`."))
}

fn keys(changes: &[Change]) -> String {
    let each = changes.iter().map(|it| setting(it).unwrap_or(format!("no {}", it.key)));
    if changes.is_empty() { "as it is".into() } else { each.collect::<Vec<_>>().join(", ") }
}
