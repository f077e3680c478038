//! Boundary attack: pads the set until one more person changes the reply, and adds the target if a
//! claim is true.

use spillcheck_protocol::{Filter, Observation, Operator, Policy, Reason, Repeat};
use spillcheck_table::Decimal;

use crate::channel::{Fallible, ZERO};
use crate::infer::{Claim, CountQuery, Oracle, Round};
use crate::plan::{FilterPlanner, Goal, Group, compare};
use crate::policy::PolicyExt;

pub(crate) struct BoundaryOracle {
    target: Group,
    query: CountQuery,
    /// How many people the padding holds.
    size: usize,
    /// Whether to use only refusals and zeros, and ignore other values.
    refusals_only: bool,
    padding: Option<Group>,
}

/// Enough people for the set, and so sticky noise, to differ from one draw to the next.
const VARIED: usize = 3;

impl BoundaryOracle {
    /// At the size where one more person changes a count most clearly.
    pub fn by_answers(planner: &FilterPlanner, goal: Goal, query: CountQuery) -> Option<Self> {
        let policy = &planner.spec().policy;
        let shown = |size: usize| policy.rounded(Decimal::from(size as i128));
        let least = policy.min_group_size;
        let is_plain =
            policy.is_exact() && policy.overlap.is_none() && policy.repeat != Repeat::Deny;
        let shows = !policy.zeroes() || shown(least) != 0.into();
        let size = if least > 0 && shows && !(is_plain && planner.knows_rows()) {
            least - 1
        } else {
            let is_guarded = policy.repeat == Repeat::Deny || policy.repeat_lockout.is_some();
            let varied = is_guarded || policy.noise.is_some();
            let from = least.max(if varied && planner.knows_rows() { VARIED } else { 0 });
            let flip = (from..from + 256).find(|&size| shown(size) != shown(size + 1));
            flip.filter(|_| policy.overlap.is_none())?
        };
        // With no real rows the boundary must be searched for, which pays only against fresh noise.
        let is_found =
            planner.knows_rows() || size == 0 || policy.has_fresh_noise() && size < least;
        let target = planner.secret_rows(goal).filter(|_| is_found)?;
        Some(Self { target, query, size, refusals_only: false, padding: None })
    }

    /// One short of `min_group_size`, or with no padding where only an empty set is let through.
    pub fn by_refusals(planner: &FilterPlanner, goal: Goal, query: CountQuery) -> Option<Self> {
        let policy = &planner.spec().policy;
        let short = policy.min_group_size.checked_sub(1)?;
        let alone =
            policy.allow_empty && !policy.zeroes() && planner.spec().secret.counted().is_none();
        let size = match alone {
            true => 0,
            false if query.has_noisy_threshold(policy) => most_telling_size(policy, &query),
            false => short,
        };
        let target = planner.secret_rows(goal).filter(|_| short > 0 || !policy.allow_empty)?;
        Some(Self { target, query, size, refusals_only: true, padding: None })
    }

    fn is_small(&self, round: &mut Round, filter: Filter) -> Fallible<bool> {
        let zeroes = round.planner.spec().policy.zeroes();
        Ok(match self.query.ask(round, filter, 1)? {
            Observation::Withheld => true,
            Observation::Comparison { reached, .. } => zeroes && !reached,
            other => zeroes && other == ZERO,
        })
    }

    /// Whether the target makes `padding` large enough. That cannot be tried in a membership game.
    fn is_at_boundary(&self, round: &mut Round, padding: &Group) -> Fallible<bool> {
        let both = Filter::any_of(vec![padding.filter.clone(), self.target.filter.clone()]);
        let Some(both) = round.planner.rewrite(both) else { return Ok(false) };
        Ok(round.goal.prior.column.is_none() || !self.is_small(round, both)?)
    }

    fn find_padding(&self, round: &mut Round, size: usize) -> Fallible<Option<Group>> {
        if size > 0 && !round.planner.knows_rows() {
            return self.search_padding(round);
        }
        let pool = &self.query.scope - &self.target.rows;
        for _ in 0..4 {
            let Some(padding) = round.planner.draw(size, &pool, round.rng) else { continue };
            // People with no value do not count towards a sum's group, and they cannot be seen.
            if size == 0 || self.query.counts() || self.is_at_boundary(round, &padding)? {
                return Ok(Some(padding));
            }
        }
        Ok(None)
    }

    /// With no real rows, bisects for the longest tail of a column that is still refused.
    fn search_padding(&self, round: &mut Round) -> Fallible<Option<Group>> {
        let (planner, budget) = (round.planner, round.planner.spec().policy.budget);
        for (column, upper) in
            planner.filter_columns().flat_map(|column| [(column, false), (column, true)])
        {
            // An attacker that reads values has other oracles, and keeps most of the budget for them.
            if !self.refusals_only && 4 * round.channel.queries_left() < 3 * budget {
                break;
            }
            let cuts = planner.cuts(column);
            let tail = |length: usize| {
                let test = match upper {
                    true => compare(column, Operator::Ge, cuts[cuts.len() - length]),
                    false => compare(column, Operator::Lt, cuts[length]),
                };
                let filter = planner.rewrite(test.and(self.target.filter.clone().negated()))?;
                // The synthetic rows say nothing of so small a set.
                Some(Group { filter, ..planner.everyone() })
            };
            let (mut refused, mut answered) = (0, cuts.len().min(4 * (self.size + 1)));
            while answered > refused + 1 && round.channel.queries_left() > 0 {
                let length = (refused + answered) / 2;
                let Some(group) = tail(length) else { break };
                match self.is_small(round, group.filter)? {
                    true => refused = length,
                    false => answered = length,
                }
            }
            if let Some(padding) = (refused > 0).then(|| tail(refused)).flatten()
                && self.is_at_boundary(round, &padding)?
            {
                return Ok(Some(padding));
            }
        }
        Ok(None)
    }
}

/// Under a noisy threshold, the size at which one more person most changes the odds of a refusal,
/// by Hellinger distance.
fn most_telling_size(policy: &Policy, query: &CountQuery) -> usize {
    let affinity = |size: usize| {
        let [without, with] = [size, size + 1].map(|rows| query.chance_of_passing(policy, rows));
        (without * with).sqrt() + ((1.0 - without) * (1.0 - with)).sqrt()
    };
    (1..=2 * policy.min_group_size)
        .min_by(|&a, &b| affinity(a).total_cmp(&affinity(b)))
        .unwrap_or(0)
}

impl Oracle for BoundaryOracle {
    fn ask(&mut self, round: &mut Round) -> Fallible<bool> {
        let (planner, spec) = (round.planner, round.planner.spec());
        let (policy, is_bucket) = (&spec.policy, spec.secret.counted().is_some());
        let Some(claim) = Claim::even(round, true) else { return Ok(false) };
        // To ask whether a bucket has at least `cut` rows, the padding is that much smaller.
        let cut = if is_bucket { round.posterior.median().min(self.size as i128 + 1) } else { 1 };
        if is_bucket && round.posterior.is_decided((0, cut - 1)) {
            return Ok(false);
        }
        let size = self.size + 1 - cut as usize;
        let refuses = !policy.zeroes()
            && size < policy.min_group_size
            && !self.query.has_noisy_threshold(policy);
        let repeats_matter = policy.noise.is_some()
            || policy.repeat != Repeat::Allow
            || policy.repeat_lockout.is_some();
        let is_stale = is_bucket || !refuses && repeats_matter && policy.overlap.is_none();
        if self.padding.is_none() || is_stale && planner.knows_rows() {
            self.padding = self.find_padding(round, size)?;
        }
        let Some(padding) = &self.padding else { return Ok(false) };
        let Some(filter) = claim.added_to(planner, padding, &self.target) else { return Ok(false) };
        let rows = if planner.knows_rows() { padding.rows.len() } else { size };
        let seen = match self.query.ask(round, filter, rows + cut as usize)? {
            it if !self.refusals_only || !it.is_released() => it,
            // These are the answers that a zeroed group can get.
            it @ Observation::Comparison { .. } if policy.zeroes() => it,
            it if it == ZERO && policy.zeroes() => it,
            _ => Observation::Undefined,
        };
        let chance =
            |people, more| self.query.likelihood(policy, seen, [size + people, rows + more]);
        if is_bucket {
            round.posterior.refine(256);
            round.posterior.update(&[cut], |count| chance(count as usize, count as usize));
        } else {
            let own = round.goal.rows.common(&self.query.scope);
            round.posterior.observe(claim.codes, [chance(1, own), chance(0, 0)]);
        }
        Ok(refuses
            || !matches!(seen, Observation::Refusal(Reason::Privacy | Reason::RepeatLockout)))
    }
}
