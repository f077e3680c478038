//! The best design for a neighbourhood, over every instrument and opening.

use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{Filter, GameSpec, Overlap, Prior, Question, StartGuards};
use spillcheck_table::OrderBy;

use super::design::{Conditions, Design};
use super::estimator::{Estimator, Measured, spacing};
use super::instrument::{Instrument, Method};
use super::moves::Gaussian;
use super::surroundings::Surroundings;
use crate::adaptive::cache::Cache;
use crate::adaptive::dialogue::Answered;
use crate::adaptive::model::{AtomSet, Frame, Neighbourhood, Population};
use crate::adaptive::probe::Probe;
use crate::channel::Allowance;

/// A plan that wins this often needs no rival.
pub(crate) const SURE: f64 = 0.999;
/// Each opening is followed this far before all but the best are dropped.
const HEAT: usize = 8;
/// A made-up table gives a member no more rows than this, beyond what the guards on size need.
const MAX_ROWS: usize = 128;

/// Room to spare in the sizes of sets, as numbers of refusals to plan for.
const MARGINS: [usize; 2] = [12, 4];

/// All that a plan depends on, beside the neighbourhood.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Situation {
    /// What the guards remember, each with the bits of its variance if it measured this prior.
    answered: Vec<(AtomSet, Question, Option<u64>)>,
    left: Allowance,
    /// Sets that were refused where the simulation let them through.
    pub(super) refused: Vec<AtomSet>,
}

impl Situation {
    pub fn new(answered: &[Answered], prior: usize, left: Allowance) -> Self {
        let entry = |it: &Answered| {
            let variance = it
                .total
                .filter(|(own, _)| *own == prior)
                .map(|(_, total)| total.variance.to_bits());
            (it.set, it.question.clone(), variance)
        };
        Self { answered: answered.iter().map(entry).collect(), left, refused: Vec::new() }
    }
}

pub(crate) struct LinearPlan {
    pub(super) instrument: Option<Instrument>,
    /// What was measured before, then what is still to be.
    pub(super) measured: Vec<Measured>,
    pub(super) earlier: usize,
    pub(super) estimator: Estimator,
}

impl LinearPlan {
    /// The chance that it wins, by the attacker's own model.
    pub fn win(&self) -> f64 {
        self.estimator.win
    }

    /// A plan must win clearly more often to be preferred to a shorter one, or else be as good and
    /// more precise.
    fn beats(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.estimator, &other.estimator);
        match own.win.min(theirs.win) >= SURE {
            true => self.measured.len() < other.measured.len(),
            false => {
                own.win > theirs.win + 0.01
                    || own.win > theirs.win - 0.002 && own.variance < 0.99 * theirs.variance
            }
        }
    }
}

/// Plans for one neighbourhood, and keeps what it has planned.
pub(crate) struct LinearPlanner {
    pub(super) around: Surroundings,
    plans: Cache<Situation, Option<Arc<LinearPlan>>>,
    start: StartGuards,
}

impl LinearPlanner {
    pub fn new(near: Neighbourhood, population: &Population, start: StartGuards) -> Self {
        Self { around: Surroundings::new(near, population), plans: Cache::default(), start }
    }

    /// Whether the policy gives any way to measure totals.
    pub fn applies(spec: &GameSpec, prior: &Prior, left: Allowance) -> bool {
        !Instrument::all(spec, prior, left).is_empty()
    }

    pub fn plan(
        &self,
        spec: &GameSpec,
        population: &Population,
        now: &Situation,
    ) -> Option<Arc<LinearPlan>> {
        self.plans.get(now, || {
            let measured = now.answered.iter().filter_map(|(set, _, bits)| {
                Some(Measured { set: *set, variance: f64::from_bits((*bits)?) })
            });
            let measured: Vec<_> = measured.collect();
            let mut best = self.finish(population, None, &measured, measured.len());
            let instruments = Instrument::all(spec, &population.prior, now.left);
            // Where sizes are only expected, a sure plan with room to spare is taken first.
            for &margin in
                MARGINS.iter().filter(|_| !population.rows_known && spec.policy.is_exact())
            {
                let (spec, mut roomy) = (stricter(spec, now.refused.len() + margin, false), None);
                instruments
                    .iter()
                    .for_each(|it| self.design(&spec, population, now, it, &mut roomy));
                if let Some(plan) = roomy.filter(|plan| plan.win() >= SURE) {
                    return Some(plan.into());
                }
            }
            let spec = stricter(spec, now.refused.len(), population.rows_known);
            for instrument in &instruments {
                if best.as_ref().is_none_or(|best| best.win() < SURE) {
                    self.design(&spec, population, now, instrument, &mut best);
                }
            }
            best.map(Arc::new)
        })
    }

    fn finish(
        &self,
        population: &Population,
        instrument: Option<&Instrument>,
        measured: &[Measured],
        earlier: usize,
    ) -> Option<LinearPlan> {
        let estimator = Estimator::new(&self.around, population, measured)?;
        Some(LinearPlan {
            instrument: instrument.cloned(),
            measured: measured.to_vec(),
            earlier,
            estimator,
        })
    }

    fn design(
        &self,
        spec: &Arc<GameSpec>,
        population: &Population,
        now: &Situation,
        instrument: &Instrument,
        best: &mut Option<LinearPlan>,
    ) {
        let (near, prior) = (&self.around.near, &population.prior);
        let block = spec.policy.smallest_cell().max(instrument.least_people(&spec.policy));
        let frame = Frame::new(spec, near, population, MAX_ROWS + 2 * block, false);
        // A high secret, since a guard that reads values is likeliest to refuse that.
        let (mut draw, (low, high)) = (frame.draw(Key::from_seed(0)), prior.bounds());
        draw.values.iter_mut().for_each(|value| *value = value.or(Some(low)));
        frame.plant(&mut draw, high);
        let table = &frame.table(&draw);
        let test = if let Method::Direct(query) = &instrument.method {
            query.query(Filter::default()).filter
        } else {
            Filter::default()
        };
        let given = Conditions {
            near,
            frame: &frame,
            table,
            passing: test.rows(table).unwrap_or_else(|_| table.live().clone()),
            question: instrument.question(),
            noise: &instrument.noise(spec),
            repeats: instrument.repeats,
            least: spec.policy.min_group_size,
            block,
        };

        let mut root = Design::new(
            Gaussian::new(&self.around, population),
            (self.start)(spec, table),
            &now.refused,
        );
        for (set, question, bits) in &now.answered {
            let question = Probe::remembered(*set, question, prior).question;
            root.guards.record(table, &question, &frame.rows(*set));
            root.remember(*set, bits.map(f64::from_bits));
        }
        let (earlier, precise) =
            (root.measured.len(), ((prior.reach() as f64 + spacing(prior)) / 10.0).powi(2));
        // Follows a design until it has so many steps, and returns the best chance seen on the way.
        let mut follow = |design: &mut Design, steps: usize| {
            let mut most = 0.0f64;
            loop {
                let taken = design.measured.len() - earlier;
                let goes_on =
                    taken < steps.min(instrument.steps) && design.belief.variance > precise;
                let before = design.measured.len();
                let goes_on = goes_on && design.step(&given);
                if taken > 0 && (!goes_on || taken <= 4 || taken.is_power_of_two()) {
                    let plan = self.finish(
                        population,
                        Some(instrument),
                        &design.measured[..before],
                        earlier,
                    );
                    most = most.max(plan.as_ref().map_or(0.0, LinearPlan::win));
                    if plan
                        .as_ref()
                        .is_some_and(|plan| best.as_ref().is_none_or(|best| plan.beats(best)))
                    {
                        *best = plan;
                    }
                }
                if !goes_on {
                    return most;
                }
            }
        };
        let opened = root.openings(&given).into_iter().filter_map(|set| {
            let mut design = root.fork();
            (instrument.steps > 0 && design.try_add(&given, set)).then_some(design)
        });
        let mut field: Vec<_> = [root.fork()]
            .into_iter()
            .chain(opened)
            .map(|mut it| (follow(&mut it, HEAT), it))
            .collect();
        field.order_by(|a, b| {
            b.0.total_cmp(&a.0).then(a.1.belief.variance.total_cmp(&b.1.belief.variance))
        });
        if field[0].0 < SURE && instrument.steps > HEAT {
            field.iter_mut().take(2).for_each(|(_, design)| _ = follow(design, usize::MAX));
        }
    }
}

/// The policy with larger sizes, after refusals that show the sets to hold fewer people than was
/// thought: some have no value, or a filter matches fewer rows.
fn stricter(spec: &GameSpec, refusals: usize, rows_known: bool) -> Arc<GameSpec> {
    let (mut spec, refusals) = (spec.clone(), refusals.min(16));
    // A noisy threshold refuses some sets above the stated size.
    let refusals = refusals + if spec.is_threshold_noisy { 2 } else { 0 };
    let raised = |size: usize| match rows_known {
        true => size + (1 << refusals >> 1),
        false => (size.max(refusals.min(1)) as f64 * 1.3f64.powi(refusals as i32)).ceil() as usize,
    };
    let policy = &mut spec.policy;
    policy.min_group_size = raised(policy.min_group_size);
    policy.overlap =
        policy.overlap.map(|it| Overlap { min_difference: raised(it.min_difference), ..it });
    spec.into()
}
