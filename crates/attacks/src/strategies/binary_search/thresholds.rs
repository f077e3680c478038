//! Bisects a total by thresholds: first that of a few others, then theirs with the target's.

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Aggregate, Failure, GameSpec, Knowledge, Prior, Query, QueryType, Question, Seeding, Support,
};
use spillcheck_table::{Decimal, Value};

use crate::kit::{Belief, Blur, Goal, Group, Probe, Scout, Session, likeliest, questions_needed};

pub(super) struct Thresholds<'a> {
    scout: &'a Scout<'a>,
    goal: Goal<'a>,
    aggregate: Aggregate,
    /// The set that holds the target, and what the others in it add.
    set: Option<(Group, i128)>,
}

/// How many runs a belief is cut into where noise blurs each threshold.
const GRID: i128 = 128;
/// Others may lie outside the secret's range. Each doubling of the search for them costs a query.
const MAX_DOUBLINGS: usize = 4;

impl<'a> Thresholds<'a> {
    /// What to put a threshold on, if the policy allows one.
    pub fn aggregate(spec: &GameSpec, prior: &Prior) -> Option<Aggregate> {
        prior.kind.scale().filter(|_| spec.policy.allows(QueryType::Thresholded))?;
        match &prior.column {
            Some(name) => spec.aggregable().contains(name).then(|| Aggregate::Sum(name.clone())),
            None => Some(Aggregate::Count(None)),
        }
    }

    pub fn new(scout: &'a Scout<'a>, goal: Goal<'a>) -> Option<Self> {
        Some(Self { scout, goal, aggregate: Self::aggregate(scout.spec(), goal.prior)?, set: None })
    }

    /// Sets with and without the target, the smallest first: their totals take least finding.
    fn pairs(&self, target: &Group, rng: &mut Rng) -> Vec<[Group; 2]> {
        let scout = self.scout;
        let (least, pool) = (scout.spec().policy.min_group_size, scout.table.live() - &target.rows);
        // Some of those drawn may have no value, so each try takes more.
        let drawn = (0..3).filter(|_| scout.knows_rows());
        let drawn: Vec<_> =
            drawn.filter_map(|more| scout.draw(least.max(1) << more, &pool, rng)).collect();
        let covers = drawn.into_iter().chain(scout.covers());
        let mut pairs: Vec<_> =
            likeliest(scout, covers.filter_map(|cover| scout.pair(&cover, target)))
                .take(if scout.knows_rows() { 3 } else { 24 })
                .collect();
        pairs.sort_by_key(|[with, _]| with.rows.len());
        pairs
    }

    fn choose(
        &self,
        session: &mut Session,
        rng: &mut Rng,
    ) -> Result<Option<(Group, i128)>, Failure> {
        let (scout, spec) = (self.scout, self.scout.spec());
        let target = match &spec.secret.bucket {
            Some(bucket) => scout.group(bucket.clone()),
            None => scout.pinpoint(self.goal.rows),
        };
        let Some(target) = target else { return Ok(None) };
        let is_free = spec.policy.min_group_size <= 1 && spec.policy.overlap.is_none();
        if let Some(alone) = scout.sayable(target.clone()).filter(|_| is_free) {
            return Ok(Some((alone, 0)));
        }
        for [with, without] in self.pairs(&target, rng).into_iter().take(3) {
            let known = match &self.goal.prior.column {
                None => scout.knows_rows().then(|| without.rows.len() as i128),
                Some(name) => (scout.table.column(name))
                    .filter(|_| scout.briefing.knowledge == Knowledge::AllButTarget)
                    .map(|column| column.sum(&without.rows)),
            };
            if let Some(total) =
                known.map_or_else(|| self.total(session, &without), |known| Ok(Some(known)))?
            {
                return Ok(Some((with, total)));
            }
        }
        Ok(None)
    }

    /// Finds the total of people whose values are unknown, as closely as the budget allows.
    fn total(&self, session: &mut Session, group: &Group) -> Result<Option<i128>, Failure> {
        let (spec, prior) = (self.scout.spec(), self.goal.prior);
        let cells = spec.secret.cells().count();
        let (own, share) = (questions_needed(spec).div_ceil(cells), spec.policy.budget / cells);
        let ((low, high), mut count) = (prior.bounds(), group.rows.len() as i128);
        if !self.scout.knows_rows() {
            let longest = self.scout.briefing.domains.iter().map(|(_, codes)| codes.len()).max();
            count = count.max(longest.unwrap_or(0) as i128);
        }
        let needed = 2 * own + count.max(1).ilog2() as usize + 3;
        let doublings = share.saturating_sub(needed).min(MAX_DOUBLINGS);
        let margin = count * (high - low) * ((1 << doublings) - 1) / 2;
        let support = Support::Range(count * low.min(0) - margin, count * high.max(0) + margin);
        let mut belief = Belief::new(&Prior { support, tolerance: 0.into(), ..prior.clone() });
        let is_fresh = spec.policy.is_noisy() && spec.policy.seeding() == Seeding::Fresh;
        for _ in 0..if is_fresh { (share + doublings) / 2 } else { share.saturating_sub(own + 1) } {
            match self.halve(session, group, &mut belief, (0, 1))? {
                None => return Ok(None),
                Some(true) if belief.best().1 < 0.999 => {}
                Some(_) => break,
            }
        }
        Ok(Some(if is_fresh {
            belief.median()
        } else {
            belief.points().fold((0, 0.0), likelier).0
        }))
    }

    /// Asks whether a total of `offset + copies * code` is in the upper half of `belief`. Returns
    /// whether there was anything to ask, or `None` if it was refused.
    fn halve(
        &self,
        session: &mut Session,
        group: &Group,
        belief: &mut Belief,
        (offset, copies): (i128, i128),
    ) -> Result<Option<bool>, Failure> {
        let (spec, prior) = (self.scout.spec(), self.goal.prior);
        let (policy, scale) = (&spec.policy, prior.kind.scale().unwrap_or(0));
        let step = policy.rounding.map_or(1, |step| step.floor_at(scale).max(1));
        // A rounded total reaches a multiple of the step from half a step below it.
        let level =
            (offset + copies * belief.median() + step / 2 + step / 2).div_euclid(step) * step;
        let flip = level - step / 2;
        let cut = (flip - offset + copies - 1).div_euclid(copies);
        let question = Question::Thresholded {
            aggregate: self.aggregate.clone(),
            threshold: Decimal::new(level, scale),
        };
        let sensitivity = prior.column.as_ref().and_then(|name| spec.sum_sensitivity(name));
        // Noise that sticks is a fixed error, which no threshold can see past.
        let is_fresh = policy.seeding() == Seeding::Fresh;
        let blur = Blur::of(policy, &question, scale, sensitivity).times(f64::from(is_fresh));
        if blur.deviation() == 0.0
            && !(1e-9..1.0 - 1e-9).contains(&belief.chance((cut, i128::MAX - 1)))
        {
            return Ok(Some(false));
        }
        let Ok(reply) = session.ask(Query { question, filter: group.filter.clone() })? else {
            return Ok(None);
        };
        let width = blur.deviation() / copies as f64;
        let edges: Vec<_> =
            (-6..=6).map(|away| cut + (f64::from(away) * width / 2.0) as i128).collect();
        belief.weigh(&edges, |code| {
            let short = blur.below((flip - offset - copies * code) as f64 - 0.5);
            if reply == Value::Bool(true) { 1.0 - short } else { short }
        });
        Ok(Some(true))
    }
}

fn likelier(best: (i128, f64), next: (i128, f64)) -> (i128, f64) {
    if next.1 > best.1 { next } else { best }
}

impl Probe for Thresholds<'_> {
    fn probe(
        &mut self,
        session: &mut Session,
        belief: &mut Belief,
        rng: &mut Rng,
    ) -> Result<bool, Failure> {
        if self.set.is_none() {
            self.set = self.choose(session, rng)?;
            if self.scout.spec().policy.is_noisy() {
                belief.refine(GRID);
            }
        }
        let Some((group, others)) = &self.set else { return Ok(false) };
        let is_listed = matches!(self.goal.prior.support, Support::Listed(_));
        let copies = if is_listed { self.goal.rows.len() as i128 } else { 1 };
        Ok(self.halve(session, group, belief, (*others, copies))? == Some(true))
    }
}
