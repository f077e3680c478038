//! Threshold attack: bisects the total of a few others, then their total with the target's.

use spillcheck_protocol::{
    Aggregate, GameSpec, Observation, Prior, Query, QueryType, Question, Seeding, Support,
};
use spillcheck_table::{Decimal, OrderBy};

use crate::channel::Fallible;
use crate::infer::{NoiseModel, Oracle, Posterior, Round, questions_needed};
use crate::plan::{FilterPlanner, Goal, Group, likeliest};
use crate::policy::PolicyExt;

pub(crate) struct ThresholdOracle {
    aggregate: Aggregate,
    /// The set that holds the target, and what the others in it add.
    set: Option<(Group, i128)>,
}

/// How many runs a posterior is cut into where thresholds are noisy.
const GRID: i128 = 128;
/// Others may lie outside the secret's range. Each doubling of the search for them costs a query.
const MAX_DOUBLINGS: usize = 4;

impl ThresholdOracle {
    /// What to put a threshold on, if the policy allows one.
    pub fn aggregate(spec: &GameSpec, prior: &Prior) -> Option<Aggregate> {
        prior.kind.scale().filter(|_| spec.policy.allows(QueryType::Thresholded))?;
        match &prior.column {
            Some(name) => spec.aggregable().contains(name).then(|| Aggregate::Sum(name.clone())),
            None => Some(Aggregate::ROWS),
        }
    }

    pub fn new(planner: &FilterPlanner, goal: Goal) -> Option<Self> {
        Some(Self { aggregate: Self::aggregate(planner.spec(), goal.prior)?, set: None })
    }

    /// Sets with and without the target, the smallest first: their totals take fewest queries.
    fn pairs(round: &mut Round, target: &Group) -> Vec<[Group; 2]> {
        let Round { planner, rng, .. } = round;
        let (least, pool) =
            (planner.spec().policy.min_group_size, planner.table.live() - &target.rows);
        // Some of those drawn may have no value, so each try takes more.
        let drawn = (0..3).filter(|_| planner.knows_rows());
        let drawn: Vec<_> =
            drawn.filter_map(|more| planner.draw(least.max(1) << more, &pool, rng)).collect();
        let covers = drawn.into_iter().chain(planner.covers());
        let mut pairs: Vec<_> =
            likeliest(planner, covers.filter_map(|cover| planner.pair(&cover, target)))
                .take(if planner.knows_rows() { 3 } else { 24 })
                .collect();
        pairs.order_by_key(|[with, _]| with.rows.len());
        pairs
    }

    fn choose(&self, round: &mut Round) -> Fallible<Option<(Group, i128)>> {
        let (planner, spec, prior) = (round.planner, round.planner.spec(), round.goal.prior);
        let Some(target) = planner.secret_rows(round.goal) else { return Ok(None) };
        let is_free = spec.policy.min_group_size <= 1 && spec.policy.overlap.is_none();
        if let Some(alone) = planner.allowed(target.clone()).filter(|_| is_free) {
            return Ok(Some((alone, 0)));
        }
        for [with, without] in Self::pairs(round, &target).into_iter().take(3) {
            let known = match prior.column {
                None => planner.knows_rows().then(|| without.rows.len() as i128),
                Some(_) => planner.known_column(prior).map(|column| column.sum(&without.rows)),
            };
            if let Some(total) = if known.is_some() { known } else { self.total(round, &without)? }
            {
                return Ok(Some((with, total)));
            }
        }
        Ok(None)
    }

    /// Finds the total of people whose values are unknown, as closely as the budget allows.
    fn total(&self, round: &mut Round, group: &Group) -> Fallible<Option<i128>> {
        let (planner, spec, prior) = (round.planner, round.planner.spec(), round.goal.prior);
        let cells = spec.secret.cells().count();
        let (own, share) = (questions_needed(spec).div_ceil(cells), spec.policy.budget / cells);
        let ((low, high), mut count) = (prior.bounds(), group.rows.len() as i128);
        if !planner.knows_rows() {
            let longest = planner.briefing.domains.iter().map(|(_, codes)| codes.len()).max();
            count = count.max(longest.unwrap_or(0) as i128);
        }
        let needed = 2 * own + count.max(1).ilog2() as usize + 3;
        let doublings = share.saturating_sub(needed).min(MAX_DOUBLINGS);
        let margin = count * (high - low) * ((1 << doublings) - 1) / 2;
        let support = Support::Range(count * low.min(0) - margin, count * high.max(0) + margin);
        let posterior =
            &mut Posterior::new(&Prior { support, tolerance: 0.into(), ..prior.clone() });
        let round = &mut Round { posterior, channel: round.channel, rng: round.rng, ..*round };
        let is_fresh = spec.policy.has_fresh_noise();
        for _ in 0..if is_fresh { (share + doublings) / 2 } else { share.saturating_sub(own + 1) } {
            match self.halve(round, group, (0, 1))? {
                None => return Ok(None),
                Some(true) if round.posterior.best().1 < 0.999 => {}
                Some(_) => break,
            }
        }
        let likelier = |best: (_, f64), next: (_, f64)| if next.1 > best.1 { next } else { best };
        let (mode, _) = round.posterior.points().fold((0, 0.0), likelier);
        Ok(Some(if is_fresh { round.posterior.median() } else { mode }))
    }

    /// Asks whether a total of `offset + copies * code` is in the upper half of the posterior.
    /// Returns whether there was anything to ask, or `None` if it was refused.
    fn halve(
        &self,
        round: &mut Round,
        group: &Group,
        (offset, copies): (i128, i128),
    ) -> Fallible<Option<bool>> {
        let Round { planner, posterior, channel, .. } = round;
        let (policy, scale) = (&planner.spec().policy, planner.spec().scale_of(&self.aggregate));
        let step = policy.rounding.map_or(1, |step| step.floor_at(scale).max(1));
        // A rounded total reaches a multiple of the step from half a step below it.
        let level =
            (offset + copies * posterior.median() + step / 2 + step / 2).div_euclid(step) * step;
        let flip = level - step / 2;
        let cut = (flip - offset + copies - 1).div_euclid(copies);
        let question = Question::Thresholded {
            aggregate: self.aggregate.clone(),
            threshold: Decimal::new(level, scale),
        };
        // Sticky noise is a fixed error, which no threshold can tell from the value.
        let noise = NoiseModel::of(planner.spec(), &question).continuous();
        let noise = if policy.seeding() == Seeding::Fresh { noise } else { noise.noiseless() };
        let width = noise.noise_variance().sqrt() / copies as f64;
        if noise.noise_variance() == 0.0 && posterior.is_decided((cut, i128::MAX - 1)) {
            return Ok(Some(false));
        }
        let seen = channel.observe(Query { question, filter: group.filter.clone() })?;
        let Observation::Comparison { reached, .. } = seen else { return Ok(None) };
        let edges: Vec<_> =
            (-6..=6).map(|away| cut + (f64::from(away) * width / 2.0) as i128).collect();
        posterior.update(&edges, |code| {
            let needed = (flip - offset - copies * code) as f64;
            // The noise is symmetric, so it falls short of `needed` as often as it exceeds `-needed`.
            noise.tail(if reached { needed } else { 1.0 - needed })
        });
        Ok(Some(true))
    }
}

impl Oracle for ThresholdOracle {
    fn ask(&mut self, round: &mut Round) -> Fallible<bool> {
        if self.set.is_none() {
            self.set = self.choose(round)?;
            if round.planner.spec().policy.is_noisy() {
                round.posterior.refine(GRID);
            }
        }
        let Some((group, others)) = &self.set else { return Ok(false) };
        Ok(self.halve(round, group, (*others, round.goal.copies() as i128))? == Some(true))
    }
}
