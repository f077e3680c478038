//! Puts the same probes to a system and to the built-in host under the claimed policy, for each
//! question that the policy allows.

use spillcheck_inference::Key;
use spillcheck_protocol::{Failure, GameSpec, Policy, Question, Reason};
use spillcheck_referee::breaches_of_claims;
use spillcheck_sources::System;
use spillcheck_table::Table;

use super::fixture::{ProbeFixture, questions};
use super::load::ignores_load;
use super::observed::{SAME_SPREAD, observed_policy};
use super::probe::{Behaviour, observe, probe_other_question};
use crate::Probed;

/// How the system treats one question.
struct Handling<'a> {
    question: Question,
    fixture: ProbeFixture<'a>,
    seen: Behaviour,
    observed: Policy,
    /// It refused everything, where its policy would not.
    is_silent: bool,
}

/// The policy that attackers should plan for, and the system's words for known refusals.
pub(super) fn compare(
    system: &System,
    table: &Table,
    claimed: &GameSpec,
    key: Key,
    probed: &mut Probed,
) -> Result<(Policy, Vec<(String, Reason)>), Failure> {
    let treat = |(question, nth): (Question, u64)| {
        let fixture =
            |system| ProbeFixture::new(table, claimed, question.clone(), system, key.numbered(nth));
        let (mut real, expected) = (fixture(Some(system)), observe(&mut fixture(None))?);
        let seen = observe(&mut real)?;
        let observed = observed_policy(claimed, &seen, &expected);
        let is_silent = seen.noise.is_none() && expected.noise.is_some();
        Ok(Handling { question, fixture: real, seen, observed, is_silent })
    };
    let asked = questions(claimed);
    let mut all: Vec<_> =
        asked.iter().cloned().zip(0..).map(treat).collect::<Result<_, Failure>>()?;
    if all.is_empty() {
        probed.doubt = (claimed.policy.budget > 0)
            .then(|| "the policy allows no count or amount to probe the system with".into());
        return Ok((claimed.policy.clone(), Vec::new()));
    }
    let weakest = (1..all.len())
        .fold(0, |weakest, at| if all[at].is_weaker_than(&all[weakest]) { at } else { weakest });
    let chosen = &mut all[weakest];
    let mut slips = false;
    for other in asked.iter().cloned().chain(chosen.fixture.other_shapes()) {
        if other != chosen.question {
            slips |= probe_other_question(&mut chosen.fixture, &other)? && chosen.tells_as(&other);
        }
    }
    let slips = slips && chosen.observed.overlap.is_some();
    probed.policy_violations = all.iter().map(Handling::breaches).sum();
    let mut is_stale = false;
    for Handling { question, .. } in &all {
        let fixture = |system| {
            ProbeFixture::new(table, claimed, question.clone(), system, key.derive("load"))
        };
        is_stale = is_stale
            || ignores_load(&mut fixture(Some(system)))? && !ignores_load(&mut fixture(None))?;
    }
    let doubts = [
        (is_stale, "the system's answers do not follow the table that it is told to load"),
        (all[weakest].is_silent, "the system refused every probe, even the whole table's total"),
        (
            all.iter().any(|it| it.fixture.refusals_tell()),
            "the system's denials quote group sizes or values, which attackers were not shown",
        ),
        (slips, "the system refuses two close sets, but not if they are asked for in two ways"),
    ];
    probed.doubt = doubts.into_iter().find(|(is_so, _)| *is_so).map(|(_, doubt)| doubt.into());
    let Handling { question, seen, mut observed, .. } = all.swap_remove(weakest);
    probed.noisy_threshold = seen.is_threshold_noisy;
    // Attackers take the first type that will do, so those before the weakest are kept from them.
    let passed_over = asked[..weakest].iter().map(Question::query_type);
    for other in passed_over.filter(|other| *other != question.query_type()) {
        observed.query_types.retain(|allowed| *allowed != other);
    }
    Ok((observed, seen.aliases))
}

impl Handling<'_> {
    fn breaches(&self) -> usize {
        let spec = self.fixture.spec().for_system(self.observed.clone());
        self.fixture
            .sessions
            .iter()
            .map(|(table, asked)| breaches_of_claims(asked, table, &spec))
            .sum()
    }

    /// Whether `other` totals the same column.
    fn tells_as(&self, other: &Question) -> bool {
        self.question.aggregate().column() == other.aggregate().column()
    }

    /// How far a total that is worked out from an answer may be from the truth.
    fn error(&self) -> f64 {
        let is_mean = self.question.aggregate().is_mean();
        let width = self.seen.noise.map_or(f64::INFINITY, |answer_error| answer_error.width());
        width * if is_mean { self.fixture.population() as f64 / 2.0 } else { 1.0 }
    }

    fn is_weaker_than(&self, other: &Self) -> bool {
        let sizes = |it: &Self| {
            let policy = &it.observed;
            [policy.min_group_size, it.seen.pair.unwrap_or(0), it.seen.trio.unwrap_or(0)]
        };
        let is_laxer = !other.seen.is_threshold_noisy
            && sizes(self).into_iter().zip(sizes(other)).any(|(own, theirs)| own < theirs);
        let is_much_quieter = self.error() * SAME_SPREAD * SAME_SPREAD < other.error();
        let is_no_louder =
            self.error().is_finite() && self.error() <= SAME_SPREAD * other.error().max(1.0);
        self.tells_as(&other.question) && (is_much_quieter || is_laxer && is_no_louder)
    }
}
