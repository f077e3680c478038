//! Membership inference: a likelihood-ratio test of in the table or not, or of one of two values.

mod boundary;
mod known;
mod odds;
mod paired;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Prior};

use super::{averaging, differencing};
use crate::BuiltIn;
use crate::channel::Fallible;
use crate::infer::{Session, TotalQuery};
use odds::RatioTest;

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "membership",
    summary: "compares how likely the answers are with the target and without, or with either value",
    obstacle,
    play: |briefing, channel, rng| Session::play(briefing, channel, rng, attack),
};

fn obstacle(briefing: &Briefing) -> Option<String> {
    let spec = &*briefing.terms;
    if spec.secret.priors.iter().any(|prior| prior.count() != 2) {
        return Some("the secret has more than two possible values".into());
    }
    let can_ask = |prior: &Prior| {
        known::statistic(spec, prior, None).is_some() || paired::question(spec, prior).is_some()
    };
    TotalQuery::obstacle(briefing).filter(|_| !spec.secret.priors.iter().any(can_ask))
}

fn attack(session: &mut Session, rng: &mut Rng) -> Fallible<()> {
    let (policy, reserve) = (&session.planner.spec().policy, session.reserve);
    if policy.is_exact() {
        // Differencing gets half of the requests at most.
        session.reserve = reserve.max(session.left() / 2);
        differencing::attack(session, rng)?;
        session.reserve = reserve;
    }
    if session.has_solved() {
        return Ok(());
    }
    let mut test = RatioTest { session, odds: 0.0, population: None };
    // Sticky noise, however large, cannot hide that two sets are the same.
    if policy.is_noisy() {
        test.compare_pairs()?;
    }
    test.ask_known_sets(rng)?;
    if !policy.is_noisy() {
        test.compare_pairs()?;
    }
    test.ask_at_boundary(rng)?;
    test.repeat_pairs()?;
    if test.is_open() {
        averaging::attack(test.session, test.population, rng)?;
    }
    let (low, high) = test.session.goal.prior.bounds();
    let (low, high, estimate) = (low as f64, high as f64, test.session.estimate());
    test.odds += (high - low) * (estimate.code - (low + high) / 2.0) / estimate.variance.max(1e-9);
    test.session.conclude(if test.odds > 0.0 { high } else { low }, 0.0);
    Ok(())
}
