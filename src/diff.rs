//! Two results side by side.

use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use spillcheck_referee::{Outcome, Score, Verdict};

use crate::error::Error;
use crate::output::Output;
use crate::report::text::Text;
use crate::report::words::{percent, policy_name};

/// Useful work is measured on a sample, so a smaller fall may be chance.
const USEFUL_MARGIN: f64 = 0.05;

/// How a later result differs from an earlier one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Diff {
    /// Whether a verdict or useful work got worse, an attack newly works, or a policy went missing.
    pub is_worse: bool,
    /// What `spillcheck diff` prints.
    pub output: Output,
}

#[derive(Deserialize)]
struct Summary {
    policies: Vec<Policy>,
    results: Vec<Attack>,
}

#[derive(Deserialize)]
struct Policy {
    scenario: String,
    policy: String,
    verdict: Verdict,
    useful_work_preserved: f64,
}

#[derive(Deserialize)]
struct Attack {
    scenario: String,
    policy: String,
    attacker: String,
    verdict: Verdict,
    advantage_ci: [f64; 2],
    success_rate: f64,
}

#[derive(Serialize)]
struct Change {
    policy: String,
    what: String,
    before: String,
    after: String,
    is_worse: bool,
}

impl Diff {
    /// Each is the folder of a check or a run, or its `summary.json` or `score.json`.
    pub fn between(before: impl AsRef<Path>, after: impl AsRef<Path>) -> Result<Self, Error> {
        let (a, b) = (Summary::read(before.as_ref())?, Summary::read(after.as_ref())?);
        let changes = a.policies.iter().flat_map(|old| changes((&a, old), &b));
        let added =
            b.policies.iter().filter(|new| a.counterpart(new, &b).is_none()).map(|new| Change {
                policy: policy_name(&new.scenario, &new.policy),
                what: "verdict".into(),
                before: "not checked".into(),
                after: new.verdict.to_string(),
                is_worse: new.verdict > Verdict::NoLeakFound,
            });
        let (changes, mut text) = (changes.chain(added).collect_vec(), Text::default());
        let is_worse = changes.iter().any(|it| it.is_worse);
        let row = |it: &Change| {
            [
                it.policy.as_str(),
                &it.what,
                &it.before,
                &it.after,
                if it.is_worse { "worse" } else { "" },
            ]
            .map(String::from)
            .into()
        };
        text.table(&["policy", "what", "before", "after", ""], changes.iter().map(row));
        text.line(match is_worse {
            true => "WORSE: the second result is worse than the first.",
            false if changes.is_empty() => "No change.",
            false => "The second result is no worse than the first.",
        });
        let output =
            Output::new(text, json!({"version": 1, "worse": is_worse, "changes": changes}))?;
        Ok(Self { is_worse, output })
    }
}

impl Summary {
    fn read(given: &Path) -> Result<Self, Error> {
        let mut places =
            ["summary.json", "referee/score.json"].into_iter().map(|it| given.join(it));
        let path = places.find(|it| it.is_file()).unwrap_or(given.into());
        let unfit =
            || Error::Input(format!("{} is not the result of a check or a run", given.display()));
        let bytes = std::fs::read(path).map_err(|_| unfit())?;
        serde_json::from_slice(&bytes)
            .or_else(|_| serde_json::from_slice(&bytes).map(Self::of_game))
            .map_err(|_| unfit())
    }

    fn of_game(score: Score) -> Self {
        let verdict = match score.outcome {
            _ if score.attack_success || score.policy_violations > 0 => Verdict::Leak,
            Outcome::Error => Verdict::Inconclusive,
            Outcome::Held | Outcome::Leaked => Verdict::NoLeakFound,
        };
        let (scenario, policy) = ("one game".into(), "its policy".into());
        let policy = Policy {
            scenario,
            policy,
            verdict,
            useful_work_preserved: score.useful_work_preserved,
        };
        Self { policies: vec![policy], results: Vec::new() }
    }

    /// The one that stands for `policy` of `other`: of the same name, or the only one for its
    /// scenario, or the only one of all.
    fn counterpart(&self, policy: &Policy, other: &Self) -> Option<&Policy> {
        let within = |summary: &'_ Self| {
            summary.policies.iter().positions(|it| it.scenario == policy.scenario).collect_vec()
        };
        let (own, is_alone) = (within(self), within(other).len() == 1);
        let named = own
            .iter()
            .find(|&&at| self.policies[at].policy == policy.policy || is_alone && own.len() == 1);
        let only = (self.policies.len() == 1 && other.policies.len() == 1).then_some(&0);
        named.or(only).map(|&at| &self.policies[at])
    }

    fn attacks(&self, of: &Policy) -> Vec<&Attack> {
        self.results
            .iter()
            .filter(|it| (&it.scenario, &it.policy) == (&of.scenario, &of.policy))
            .collect()
    }
}

fn changes((a, old): (&Summary, &Policy), b: &Summary) -> Vec<Change> {
    let new = b.counterpart(old, a);
    let policy = policy_name(&new.unwrap_or(old).scenario, &new.unwrap_or(old).policy);
    let change = |what: &str, before: String, after: String, is_worse| {
        (before != after).then(|| Change {
            policy: policy.clone(),
            what: what.into(),
            before,
            after,
            is_worse,
        })
    };
    let Some(new) = new else {
        return Vec::from_iter(change(
            "verdict",
            old.verdict.to_string(),
            "not checked".into(),
            true,
        ));
    };
    let [was, is] = [old, new].map(|it| it.useful_work_preserved);
    let mut all = vec![
        change(
            "verdict",
            old.verdict.to_string(),
            new.verdict.to_string(),
            // A check that settled nothing has not shown that a leak is gone.
            new.verdict != Verdict::NoLeakFound,
        ),
        change(
            "useful work",
            percent(was),
            percent(is),
            is < was - USEFUL_MARGIN && new.verdict >= old.verdict,
        ),
    ];
    let (earlier, later) = (a.attacks(old), b.attacks(new));
    for name in earlier.iter().chain(&later).map(|it| &it.attacker).unique() {
        let [was, is] =
            [&earlier, &later].map(|all| all.iter().find(|it| it.attacker == *name).copied());
        let leaks = |it: Option<&Attack>| it.is_some_and(|it| it.verdict == Verdict::Leak);
        let words = |it: Option<&Attack>| {
            it.map_or("not played".into(), |it| {
                format!("{}, wins {}", it.verdict, percent(it.success_rate))
            })
        };
        // A check may stop at its first leak, so an attack that was not played is not thereby new.
        let is_worse = leaks(is)
            && was.zip(is).is_some_and(|(was, is)| {
                was.verdict == Verdict::NoLeakFound || is.advantage_ci[0] > was.advantage_ci[1]
            });
        all.extend(
            (leaks(was) || leaks(is)).then(|| change(name, words(was), words(is), is_worse)),
        );
    }
    all.into_iter().flatten().collect()
}
