//! One policy's part of a check's summary.

use std::cmp::Reverse;

use itertools::Itertools;
use spillcheck_game::{AttackerResult, Evidence, NotApplicable, PolicyResult, Record, Summary};
use spillcheck_referee::Verdict;

use crate::report::words::{count, grouped, policy_name};

pub struct CheckedPolicy<'a> {
    pub name: String,
    pub result: &'a PolicyResult,
    pub attackers: Vec<&'a AttackerResult>,
    pub absent: Vec<&'a NotApplicable>,
    /// The winning games, clearest first: the strongest attacker's, and among equals the shortest.
    pub leaks: Vec<(&'a AttackerResult, &'a Record)>,
}

impl<'a> CheckedPolicy<'a> {
    pub fn all(summary: &'a Summary, evidence: &'a [Evidence]) -> Vec<Self> {
        let of = |result: &'a PolicyResult| {
            let own = (&result.scenario, &result.policy);
            let absent = summary.provenance.not_applicable.iter();
            let leaks = (evidence.iter().map(|it| (&summary.results[it.result], &it.record)))
                .filter(|(it, _)| (&it.scenario, &it.policy) == own)
                .sorted_by_key(|(it, game)| (Reverse(strength(it)), game.score.queries_used));
            let attackers = summary.results.iter().filter(|it| (&it.scenario, &it.policy) == own);
            Self {
                name: policy_name(own.0, own.1),
                result,
                attackers: attackers.collect(),
                absent: absent.filter(|it| (&it.scenario, &it.policy) == own).collect(),
                leaks: leaks.collect(),
            }
        };
        summary.policies.iter().map(of).collect()
    }

    /// One that found a leak, if any did; the highest win rate; and among equals, the fewest requests.
    pub fn strongest(&self) -> Option<&'a AttackerResult> {
        self.attackers.iter().copied().min_by_key(|it| {
            let is_leak = it.assessment.verdict == Verdict::Leak;
            (
                !is_leak,
                it.requests == 0,
                Reverse(strength(it)),
                it.requests / it.tally.trials.max(1),
            )
        })
    }

    /// Who could not play, a line for each reason.
    pub fn absences(&self) -> impl Iterator<Item = String> {
        let reasons = grouped(self.absent.iter().map(|it| (&it.reason, it.attacker.as_str())));
        reasons.into_iter().map(|(why, who)| format!("{} could not play: {why}.", who.join(", ")))
    }

    /// The same in one line, which has room for one reason. Where nobody played, each is told.
    pub fn absences_in_brief(&self) -> Vec<String> {
        let reasons = self.absences().collect_vec();
        if reasons.len() <= 1 || self.attackers.is_empty() {
            return reasons;
        }
        let names = self.absent.iter().map(|it| &it.attacker).join(", ");
        vec![format!("Do not apply here (the report says why): {names}.")]
    }

    /// Whether an owner's system was seen to do what its policy rules out.
    pub fn breaks_claim(&self) -> bool {
        let PolicyResult { system: Some(system), epsilon, assumptions, .. } = self.result else {
            return false;
        };
        // Probes only estimate the noise of `privacy`, so there it takes the games to tell.
        let lacks_defence = assumptions.policy.privacy.is_none()
            && system
                .differences
                .iter()
                .any(|it| !it.claimed.is_null() && it.claimed != 0 && it.claimed != false);
        system.policy_violations > 0
            || self.attackers.iter().any(|it| it.policy_violations > 0)
            || epsilon.is_some_and(|it| it.measured_lower_bound > it.promised)
            || lacks_defence && self.result.verdict == Verdict::Leak
    }

    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.attackers.iter().filter_map(|it| {
            let (cause, games) = (it.first_error.as_ref()?, count(it.tally.errors));
            Some(format!("{} could not finish {games} of its games: {cause}.", it.attacker))
        })
    }
}

/// An attacker's win rates in millionths: overall, then against its victim or on its best cell.
/// Attackers stop after different numbers of games, so their wins cannot be compared.
fn strength(attacker: &AttackerResult) -> [u64; 2] {
    let victim = attacker.victim.as_ref().map(|it| it.assessment);
    let part = victim.or(attacker.worst_cell.as_ref().map(|it| it.assessment));
    [Some(attacker.assessment), part].map(|it| it.map_or(0, |it| (it.success_rate * 1e6) as u64))
}
