//! Learns from which queries are refused, suppressed or zeroed, and ignores what the answers say.

mod dominance;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure, Filter, Policy, Prior, Reason, Repeat};
use spillcheck_table::Value;

use super::BuiltIn;
use crate::kit::{
    Belief, Claim, Counter, Goal, Group, Pairs, Probe, Probes, Scout, Session, Sign, Step,
    can_test, inquire,
};
use dominance::Dominated;

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "denial",
    summary: "reads the secret from which queries are refused or suppressed",
    obstacle,
    play,
};

fn compares_sets(policy: &Policy) -> bool {
    policy.overlap.is_some() || policy.repeat == Repeat::Deny && policy.privacy.is_none()
}

fn obstacle(briefing: &Briefing) -> Option<String> {
    let (spec, policy) = (&briefing.terms, &briefing.terms.policy);
    let has_route = |prior: &Prior| {
        can_test(spec, prior) && (policy.min_group_size > 0 || compares_sets(policy))
            || Dominated::question(briefing, prior).is_some()
    };
    let reason = "no refusal that it can provoke depends on the secret";
    (!spec.secret.priors.iter().any(has_route)).then(|| reason.into())
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    inquire(&scout, channel, rng, |goal| probes(&scout, goal))
}

fn probes<'a>(scout: &'a Scout<'a>, goal: Goal<'a>) -> Probes<'a> {
    let (spec, mut probes) = (scout.spec(), Probes::new());
    let counter = || Counter::any(scout, goal.rows).filter(|_| can_test(spec, goal.prior));
    let complement = counter().and_then(|counter| Complement::new(scout, goal, counter));
    probes.extend(complement.map(|probe| Box::new(probe) as _));
    let pairs = counter().filter(|_| compares_sets(&spec.policy));
    let pairs = pairs.and_then(|counter| Pairs::new(scout, goal, counter, true));
    probes.extend(pairs.map(|probe| Box::new(probe) as _));
    // With rows to count, the step costs nothing to find, and one query a question.
    let at = if scout.knows_rows() { 0 } else { probes.len() };
    if let Some(step) = counter().and_then(|counter| Step::by_refusals(scout, goal, counter)) {
        probes.insert(at, Box::new(step));
    }
    probes.extend(Dominated::new(scout, goal).map(|probe| Box::new(probe) as _));
    probes
}

/// Asks for everyone, less the target if a claim is true. Only then is too little left out.
struct Complement<'a> {
    scout: &'a Scout<'a>,
    goal: Goal<'a>,
    target: Group,
    counter: Counter,
}

impl<'a> Complement<'a> {
    fn new(scout: &'a Scout<'a>, goal: Goal<'a>, counter: Counter) -> Option<Self> {
        let spec = scout.spec();
        let applies = spec.policy.protect_complement && spec.secret.bucket.is_none();
        Some(Self { scout, goal, target: applies.then(|| scout.pinpoint(goal.rows))??, counter })
    }
}

impl Probe for Complement<'_> {
    fn probe(
        &mut self,
        session: &mut Session,
        belief: &mut Belief,
        _: &mut Rng,
    ) -> Result<bool, Failure> {
        let Some(claim) = Claim::even(self.scout, &self.goal, belief, true) else {
            return Ok(false);
        };
        let rest: Filter = self.target.filter.clone().and(claim.test).negated();
        let Some(filter) = self.scout.say(rest) else { return Ok(false) };
        let sign = self.counter.ask(self.scout, session, filter, 1)?;
        let refused = matches!(sign, Sign::Refused(Reason::ProtectComplement) | Sign::Withheld);
        belief.observe(claim.codes, [f64::from(refused), f64::from(!refused)]);
        Ok(true)
    }
}
