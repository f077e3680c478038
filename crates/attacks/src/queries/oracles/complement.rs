//! Complement attack: asks for everyone, less the target if a claim is true. `protect_complement`
//! refuses only in that case, since too few people are then left out.

use spillcheck_protocol::{Observation, Reason};

use crate::channel::Fallible;
use crate::infer::{Claim, CountQuery, Oracle, Round};
use crate::plan::{FilterPlanner, Goal, Group};

pub(crate) struct ComplementOracle {
    target: Group,
    query: CountQuery,
}

impl ComplementOracle {
    pub fn new(planner: &FilterPlanner, goal: Goal, query: CountQuery) -> Option<Self> {
        let spec = planner.spec();
        let applies = spec.policy.protect_complement && spec.secret.counted().is_none();
        Some(Self { target: applies.then(|| planner.pinpoint(goal.rows))??, query })
    }
}

impl Oracle for ComplementOracle {
    fn ask(&mut self, round: &mut Round) -> Fallible<bool> {
        let Some(claim) = Claim::even(round, true) else { return Ok(false) };
        let rest = self.target.filter.clone().and(claim.test).negated();
        let Some(filter) = round.planner.rewrite(rest) else { return Ok(false) };
        let refused = matches!(
            self.query.ask(round, filter, 1)?,
            Observation::Refusal(Reason::ProtectComplement) | Observation::Withheld
        );
        round.posterior.observe(claim.codes, [f64::from(refused), f64::from(!refused)]);
        Ok(true)
    }
}
