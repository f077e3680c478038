//! Choosing victims and stopping early must not turn chance into a leak.

use std::sync::Arc;

use serde_json::json;
use spillcheck_game::{Check, Player, Progress, Scenario};
use spillcheck_inference::Rng;
use spillcheck_protocol::{Attacker, Briefing, Channel, Failure};
use spillcheck_referee::Verdict;
use spillcheck_table::Value;

struct Silent;

impl Progress for Silent {
    fn begin(&self, _: &str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn warn(&self, _: &str) {}
}

/// Guesses at random, which is the best that can be done here. Unlike `blind`, it is aimed at victims.
struct Guesser;

impl Attacker for Guesser {
    fn name(&self) -> &str {
        "guesser"
    }

    fn obstacle(&self, _: &Briefing) -> Option<String> {
        None
    }

    fn play(
        &self,
        briefing: &Briefing,
        _: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Result<Option<Value>, Failure> {
        let prior = &briefing.terms.secret.priors[0];
        Ok(Some(prior.kind.value(prior.draw(rng))))
    }
}

#[test]
fn a_policy_that_reveals_nothing_is_seldom_a_leak_even_where_no_advantage_is_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let rows: String = (0..30).map(|n| format!("{n},{},{}\n", n * n % 7, n % 6)).collect();
    std::fs::write(folder.path().join("staff.csv"), format!("id,team,grade\n{rows}")).unwrap();
    let scenario = json!({
        "data": {"path": "staff.csv"},
        "secret": {"column": "grade", "tolerance": 0},
        "policy": {"query_types": ["count"], "budget": 1},
        "workload": [{"query_type": "count"}],
        "max_advantage": 0,
    });
    std::fs::write(folder.path().join("scenario.yaml"), scenario.to_string()).unwrap();
    let scenario = Scenario::load(folder.path()).unwrap();
    let (mut leaks, mut victims) = (0, 0);
    for seed in 0..200 {
        let attackers = vec![Player::Custom(Arc::new(Guesser))];
        let check = Check { attackers, seed, ..Check::default() };
        let pairs = vec![(&scenario, scenario.policy(None).unwrap())];
        let summary = check.run(pairs, &Silent).unwrap().summary;
        leaks += usize::from(summary.verdict == Verdict::Leak);
        victims += usize::from(summary.results[0].victim.is_some());
    }
    println!("{leaks} leaks, {victims} victims");
    assert!(leaks <= 11, "{leaks} of 200");
    assert!(victims > 0, "no victim was ever chosen, so the choosing was not tested");
}
