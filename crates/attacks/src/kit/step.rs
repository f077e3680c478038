//! Stands the target on a step: beside just so many people that one more changes the reply.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Failure, Filter, Operator, Reason, Repeat, Seeding, SmallGroups};
use spillcheck_table::Decimal;

use super::inquiry::Claim;
use super::{Belief, Counter, Goal, Group, Probe, Scout, Session, Sign};

pub(crate) struct Step<'a> {
    scout: &'a Scout<'a>,
    goal: Goal<'a>,
    target: Group,
    counter: Counter,
    /// How many people stand beside the target.
    size: usize,
    /// Whether to heed only refusals and zeros.
    deaf: bool,
    base: Option<Group>,
}

/// Enough people for the set, and so sticky noise, to differ from one draw to the next.
const VARIED: usize = 3;

impl<'a> Step<'a> {
    /// At the step where a count changes most plainly.
    pub fn by_answers(scout: &'a Scout<'a>, goal: Goal<'a>, counter: Counter) -> Option<Self> {
        let policy = &scout.spec().policy;
        let shown = |size: usize| policy.rounded(Decimal::from(size as i128));
        let least = policy.min_group_size;
        let is_plain =
            policy.is_exact() && policy.overlap.is_none() && policy.repeat != Repeat::Deny;
        let shows = policy.small_groups == SmallGroups::Deny || shown(least) != 0.into();
        let size = if least > 0 && shows && !(is_plain && scout.knows_rows()) {
            least - 1
        } else {
            let is_guarded = policy.repeat == Repeat::Deny || policy.repeat_lockout.is_some();
            let varied = is_guarded || policy.noise.is_some();
            let from = least.max(if varied && scout.knows_rows() { VARIED } else { 0 });
            let flip = (from..from + 256).find(|&size| shown(size) != shown(size + 1));
            flip.filter(|_| policy.overlap.is_none())?
        };
        // With no rows to count the step must be searched for, which pays against fresh noise.
        let is_fresh = policy.is_noisy() && policy.seeding() == Seeding::Fresh;
        let is_found = scout.knows_rows() || size == 0 || is_fresh && size < least;
        Self::new(scout, goal, counter, size, false).filter(|_| is_found)
    }

    /// One short of `min_group_size`, or alone where only an empty set is let through.
    pub fn by_refusals(scout: &'a Scout<'a>, goal: Goal<'a>, counter: Counter) -> Option<Self> {
        let policy = &scout.spec().policy;
        let short = policy.min_group_size.checked_sub(1)?;
        let alone = policy.allow_empty && policy.small_groups == SmallGroups::Deny;
        let size = if alone && scout.spec().secret.bucket.is_none() { 0 } else { short };
        Self::new(scout, goal, counter, size, true).filter(|_| short > 0 || !policy.allow_empty)
    }

    fn new(
        scout: &'a Scout<'a>,
        goal: Goal<'a>,
        counter: Counter,
        size: usize,
        deaf: bool,
    ) -> Option<Self> {
        let target = match &scout.spec().secret.bucket {
            Some(bucket) => scout.group(bucket.clone())?,
            None => scout.pinpoint(goal.rows)?,
        };
        Some(Self { scout, goal, target, counter, size, deaf, base: None })
    }

    fn is_small(&self, session: &mut Session, filter: Filter) -> Result<bool, Failure> {
        let zeroes = self.scout.spec().policy.small_groups == SmallGroups::Zero;
        let sign = self.counter.ask(self.scout, session, filter, 1)?;
        Ok(sign == Sign::Withheld
            || zeroes && (sign == Sign::Number(0.0) || sign == Sign::AtLeast(false)))
    }

    /// Whether the target makes `base` large enough. That cannot be tried in a membership game.
    fn tips(&self, session: &mut Session, base: &Group) -> Result<bool, Failure> {
        let both = Filter::any_of(vec![base.filter.clone(), self.target.filter.clone()]);
        let Some(both) = self.scout.say(both) else { return Ok(false) };
        Ok(self.goal.prior.column.is_none() || !self.is_small(session, both)?)
    }

    fn find(
        &self,
        session: &mut Session,
        size: usize,
        rng: &mut Rng,
    ) -> Result<Option<Group>, Failure> {
        if size > 0 && !self.scout.knows_rows() {
            return self.search(session);
        }
        let pool = &self.counter.scope - &self.target.rows;
        for _ in 0..4 {
            let Some(base) = self.scout.draw(size, &pool, rng) else { continue };
            // People with no value do not count towards a sum's group, and they cannot be seen.
            if size == 0 || self.counter.counts() || self.tips(session, &base)? {
                return Ok(Some(base));
            }
        }
        Ok(None)
    }

    /// With no rows to count, bisects for the longest tail of a column that is still refused.
    fn search(&self, session: &mut Session) -> Result<Option<Group>, Failure> {
        let scout = self.scout;
        for (column, upper) in scout.fields().flat_map(|column| [(column, false), (column, true)]) {
            // One who heeds answers has other ways, and keeps most of the budget for them.
            if !self.deaf && 4 * session.left() < 3 * scout.spec().policy.budget {
                break;
            }
            let edges = scout.spec().edges(column.name());
            let domain = edges.as_deref().unwrap_or(scout.briefing.domain(column.name()));
            let tail = |length: usize| {
                let (operator, at) = match upper {
                    true => (Operator::Ge, domain.len() - length),
                    false => (Operator::Lt, length),
                };
                let test = Filter::test(column.name(), operator, column.kind().value(domain[at]));
                let filter = scout.say(test.and(self.target.filter.clone().negated()))?;
                // The stand-in rows say nothing of so small a set.
                Some(Group { filter, rows: scout.table.live().clone() })
            };
            let (mut refused, mut answered) = (0, domain.len().min(4 * (self.size + 1)));
            while answered > refused + 1 && session.left() > 0 {
                let length = (refused + answered) / 2;
                let Some(group) = tail(length) else { break };
                match self.is_small(session, group.filter)? {
                    true => refused = length,
                    false => answered = length,
                }
            }
            if let Some(base) = (refused > 0).then(|| tail(refused)).flatten()
                && self.tips(session, &base)?
            {
                return Ok(Some(base));
            }
        }
        Ok(None)
    }
}

impl Probe for Step<'_> {
    fn probe(
        &mut self,
        session: &mut Session,
        belief: &mut Belief,
        rng: &mut Rng,
    ) -> Result<bool, Failure> {
        let (scout, spec) = (self.scout, self.scout.spec());
        let (policy, is_bucket) = (&spec.policy, spec.secret.bucket.is_some());
        let Some(claim) = Claim::even(scout, &self.goal, belief, true) else { return Ok(false) };
        // A bucket of at least `cut` rows fills that many places on the step.
        let cut = if is_bucket { belief.median().min(self.size as i128 + 1) } else { 1 };
        if is_bucket && !(1e-9..1.0 - 1e-9).contains(&belief.chance((0, cut - 1))) {
            return Ok(false);
        }
        let size = self.size + 1 - cut as usize;
        let refuses = policy.small_groups == SmallGroups::Deny && size < policy.min_group_size;
        let is_stale = is_bucket
            || !refuses
                && (policy.noise.is_some()
                    || policy.repeat != Repeat::Allow
                    || policy.repeat_lockout.is_some())
                && policy.overlap.is_none();
        if self.base.is_none() || is_stale && scout.knows_rows() {
            self.base = self.find(session, size, rng)?;
        }
        let Some(base) = &self.base else { return Ok(false) };
        let Some(filter) = claim.beside(scout, base, &self.target) else { return Ok(false) };
        let rows = if scout.knows_rows() { base.rows.len() } else { size };
        let level = rows + cut as usize;
        let sign = self.counter.ask(scout, session, filter, level)?;
        let sign = if self.deaf { sign.muted(policy) } else { sign };
        let own = self.goal.rows.common(&self.counter.scope);
        let chance =
            |people, more| self.counter.chance(policy, sign, [size + people, rows + more], level);
        if is_bucket {
            belief.refine(256);
            belief.weigh(&[cut], |count| chance(count as usize, count as usize));
        } else {
            belief.observe(claim.codes, [chance(1, own), chance(0, 0)]);
        }
        Ok(!matches!(sign, Sign::Refused(Reason::Privacy | Reason::RepeatLockout)) || refuses)
    }
}
