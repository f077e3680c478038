//! Differencing on a claim: asks about two sets that are the same unless the claim is true.

use spillcheck_protocol::Observation::{self, Refusal, Withheld};
use spillcheck_protocol::{Filter, Operator, Policy, Predicate, Query, Reason, Repeat};
use spillcheck_table::{Column, Table};

use crate::channel::{Fallible, ZERO};
use crate::infer::{Claim, CountQuery, Oracle, Round};
use crate::plan::{FilterPlanner, Goal, Group, compare, likeliest};
use crate::policy::PolicyExt;

/// How often a pair is asked about under fresh noise before another is sought.
const USES: usize = 4;
const MAX_ROUNDING_COVERS: usize = 32;

/// A set with the target, and the same set without.
type Pair = [Group; 2];

pub(crate) struct DifferenceOracle<'a> {
    target: Group,
    query: CountQuery,
    /// Whether `query` is a histogram of the secret's column, which makes a claim in each cell.
    is_histogram: bool,
    /// Whether to use only refusals and zeros, and ignore other values.
    refusals_only: bool,
    unused: Box<dyn Iterator<Item = Pair> + 'a>,
    used: Vec<Pair>,
    turn: usize,
    /// A set without the target whose reply is known, and sure to change if the target joins.
    baseline: Option<(Group, Observation)>,
}

impl<'a> DifferenceOracle<'a> {
    pub fn new(
        planner: &'a FilterPlanner<'a>,
        goal: Goal<'a>,
        query: CountQuery,
        refusals_only: bool,
    ) -> Option<Self> {
        let target =
            planner.pinpoint(goal.rows).filter(|_| planner.spec().secret.counted().is_none())?;
        let part = target.clone();
        let covers = rounding_covers(planner).chain(planner.covers());
        let covered = covers.filter_map(move |cover| planner.pair(&cover, &part));
        let unused = Box::new(likeliest(planner, covered.chain(conjunctions(planner, goal))));
        let (is_histogram, used, turn, baseline) = (false, Vec::new(), 0, None);
        Some(Self { target, query, is_histogram, refusals_only, unused, used, turn, baseline })
    }

    /// Needs no filter on the secret's column, only a histogram of it.
    pub fn of_histograms(planner: &'a FilterPlanner<'a>, goal: Goal<'a>) -> Option<Self> {
        let question = CountQuery::grouping(planner, goal.prior.column.as_ref()?)?;
        let oracle = Self::new(planner, goal, CountQuery::of(planner, question), false)?;
        Some(Self { is_histogram: true, ..oracle })
    }

    /// A new pair, or an old one where asking again can tell something new.
    fn next(&mut self, policy: &Policy) -> Option<Pair> {
        self.turn += 1;
        let uses = match policy.repeat == Repeat::Allow && policy.has_fresh_noise() {
            true => policy.repeat_lockout.map_or(USES, |repeats| repeats / 2).max(1),
            false => 1,
        };
        if !(self.turn - 1).is_multiple_of(uses) {
            return self.used.last().cloned();
        }
        if let Some(pair) = self.unused.next() {
            self.used.push(pair.clone());
            return Some(pair);
        }
        self.used.get(self.turn.checked_rem(self.used.len())?).cloned()
    }

    /// The chances of these replies if the sets differ by the target, and if they are the same.
    fn chances(&self, round: &Round, with: Observation, without: Observation) -> [f64; 2] {
        let policy = &round.planner.spec().policy;
        let zeroes = policy.zeroes() && policy.min_group_size > 0;
        let is_small = |seen| seen == Withheld || zeroes && seen == ZERO;
        match (with, without) {
            (_, Refusal(_)) => [1.0, 1.0],
            (Refusal(Reason::Overlap | Reason::ProtectComplement), _) => [1.0, 0.0],
            (Refusal(Reason::Repeat), _) => [0.0, 1.0],
            (Refusal(_), _) => [1.0, 1.0],
            _ if is_small(with) => [1.0, 1.0],
            _ if is_small(without) => [1.0, 0.1],
            _ if policy.repeat == Repeat::Deny && !self.is_histogram => [1.0, 0.0],
            _ if policy.overlap.is_some() => [0.0, 1.0],
            (Observation::Value(with), Observation::Value(without)) if !self.refusals_only => {
                let scale = self.query.noise.scale;
                self.by_difference(round, with.steps(scale) - without.steps(scale))
            }
            _ => [1.0, 1.0],
        }
    }

    /// As `chances`, for two values that are `difference` codes apart.
    fn by_difference(&self, round: &Round, difference: f64) -> [f64; 2] {
        let own = self.query.weight.unwrap_or_else(|| round.goal.rows.len() as f64);
        let (noise, step) = (self.query.noise.noise_variance(), self.query.noise.step());
        let variance = 2.0 * noise + (step * step - 1.0) / 6.0;
        let density = |gap: f64| (-gap * gap / (2.0 * variance)).exp();
        match (round.planner.spec().policy.is_fixed_by_rows(), difference == 0.0) {
            (true, false) => [1.0, 0.0],
            (true, true) if noise == 0.0 => [(1.0 - own.abs() / step).max(0.0), 1.0],
            (true, true) => [(density(own) * step / (6.3 * variance).sqrt()).min(0.9), 1.0],
            (false, _) => [density(difference - own), density(difference)],
        }
    }

    fn ask_histograms(&mut self, round: &mut Round) -> Fallible<bool> {
        let (spec, prior) = (round.planner.spec(), round.goal.prior);
        let buckets = prior.column.as_ref().and_then(|it| spec.buckets(it, &round.planner.table));
        let (Some(buckets), Some([with, without])) = (buckets, self.next(&spec.policy)) else {
            return Ok(false);
        };
        let question = &self.query.question;
        let mut ask = |filter| round.channel.ask(Query { question: question.clone(), filter });
        let (without, with) = (ask(without.filter)?, ask(with.filter)?);
        if let Refusal(reason) = with.of(None) {
            return Ok(reason == Reason::Repeat);
        }
        let name = prior.column.as_deref().unwrap_or_default();
        let schema = Column::new(name, prior.kind.clone(), []);
        let Some(schema) = Table::new(vec![schema]) else { return Ok(false) };
        let (low, high) = prior.bounds();
        for bucket in buckets {
            let [with, without] =
                [&with, &without].map(|it| CountQuery::read(it, Some(&bucket.key)));
            if let Ok(Predicate::Is(_, condition)) = Predicate::bind(&bucket.filter, &schema)
                && let [(first, last)] = *condition.ranges()
            {
                let chances = self.chances(round, with, without);
                round.posterior.observe((first.max(low), last.min(high)), chances);
            }
        }
        Ok(!spec.policy.is_fixed_by_rows() || self.turn <= self.used.len())
    }
}

/// Under rounding, covers that grow a little at a time, so that one is a row short of rounding up.
fn rounding_covers<'a>(planner: &'a FilterPlanner<'a>) -> impl Iterator<Item = Group> {
    let step = planner.spec().policy.rounding.map_or(0, |step| step.floor_at(0) as usize);
    let count = step.saturating_mul(2).min(MAX_ROUNDING_COVERS);
    planner.filter_columns().take(1).flat_map(move |column| {
        let domain = planner.briefing.domain(column.name());
        let cuts = domain[domain.len() / 2..].iter().take(count);
        cuts.filter_map(move |&code| planner.group(compare(column, Operator::Lt, code)))
    })
}

/// Pairs for policies without `any` and `not`: a group in which one more test leaves out just
/// the target, and parts of that group.
fn conjunctions<'a>(
    planner: &'a FilterPlanner<'a>,
    goal: Goal<'a>,
) -> impl Iterator<Item = Pair> + 'a {
    let whole = std::iter::once(Filter::default());
    let parts = planner
        .covers()
        .filter(move |cover| goal.rows.is_subset(&cover.rows) && !cover.filter.is_everyone());
    let mut bases = None;
    whole.chain(parts.map(|cover| cover.filter)).flat_map(move |part| {
        let bases: &Vec<_> = bases.get_or_insert_with(|| {
            let base = |column| Some((column, planner.base(column, goal.rows)?));
            planner.filter_columns().filter_map(base).collect()
        });
        let pair = |(column, base): &(&Column, Group)| {
            let mut with = planner.group(base.filter.clone().and(part.clone()))?;
            let excluding = planner.excluding(column, goal.rows.first()?);
            let mut without = planner.group(with.filter.clone().and(excluding))?;
            if !planner.knows_rows() {
                // Synthetic rows are too few to show how many peers there are; a refusal will.
                with.rows = planner.table.live().clone();
                without.rows = with.rows.clone();
            }
            (!planner.knows_rows() || &with.rows - &without.rows == *goal.rows)
                .then_some([with, without])
        };
        bases.iter().filter_map(pair).collect::<Vec<_>>()
    })
}

impl Oracle for DifferenceOracle<'_> {
    fn ask(&mut self, round: &mut Round) -> Fallible<bool> {
        if self.is_histogram {
            return self.ask_histograms(round);
        }
        let (planner, policy) = (round.planner, &round.planner.spec().policy);
        let Some(claim) = Claim::even(round, self.turn.is_multiple_of(2)) else { return Ok(false) };
        if let Some((base, before)) = &self.baseline {
            let Some(filter) = claim.added_to(planner, base, &self.target) else {
                return Ok(false);
            };
            let chances = match self.query.ask(round, filter, 1)? {
                after @ Refusal(_) => self.chances(round, after, *before),
                after if after == *before || policy.overlap.is_some() => [0.0, 1.0],
                _ => [1.0, 0.0],
            };
            round.posterior.observe(claim.codes, chances);
            return Ok(chances[0] != chances[1]);
        }
        let Some([with, without]) = self.next(policy) else { return Ok(false) };
        let joined = claim.added_to(planner, &without, &self.target);
        let is_fixed = joined.is_some();
        let tested = |group: &Group| planner.rewrite(group.filter.clone().and(claim.test.clone()));
        let filters = match joined {
            Some(joined) => Some((joined, without.filter.clone())),
            None => tested(&with).zip(tested(&without)),
        };
        let Some((first, second)) = filters else { return Ok(false) };
        let before = self.query.ask(round, second, 1)?;
        if let Refusal(reason) = before {
            return Ok(!matches!(reason, Reason::Privacy | Reason::RepeatLockout));
        }
        let after = self.query.ask(round, first, 1)?;
        let chances = self.chances(round, after, before);
        round.posterior.observe(claim.codes, chances);
        let may_repeat = policy.repeat != Repeat::Deny && policy.repeat_lockout.is_none();
        if is_fixed && may_repeat && chances.contains(&0.0) {
            let is_steady = policy.is_fixed_by_rows() || policy.overlap.is_some();
            self.baseline = is_steady.then_some((without, before));
        }
        Ok(true)
    }
}
