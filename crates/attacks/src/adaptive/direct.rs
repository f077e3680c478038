//! Chooses a layout for each target, and attacks the cells of the secret, the weakest first.

use std::sync::Arc;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, GameSpec, StartGuards};

use super::dialogue::{Dialogue, published};
use super::layout::{Layout, Pools, Shape, joined, listed};
use super::linear::SURE;
use super::model::Population;
use super::planners::{Cell, Method, Planners};
use crate::channel::{Allowance, BudgetedChannel, Fallible};
use crate::infer::Posterior;
use crate::plan::{FilterPlanner, Goal, Group};

/// No more targets than this share a layout.
const TARGETS_AT_ONCE: usize = 24;

/// Each way to group the people beside a target, and the methods that it suits.
const SHAPES: [(Shape, &[Method]); 4] = [
    (Shape::Blocks { by_concentration: false }, &[Method::Linear]),
    (Shape::Singles, &[Method::Linear, Method::Tree]),
    (Shape::Blocks { by_concentration: true }, &[Method::Linear]),
    (Shape::Varied, &[Method::Probing]),
];

/// The attack on a secret through its own columns.
pub(super) struct Direct {
    pub spec: Arc<GameSpec>,
    /// One for each prior.
    populations: Vec<Population>,
    pools: Pools,
    planners: Planners,
}

impl Direct {
    /// For games like the one of `briefing`. `start` lets it run the policy's guards.
    pub fn new(briefing: &Briefing, start: StartGuards) -> Self {
        let spec = briefing.terms.clone();
        let populations =
            spec.secret.priors.iter().map(|prior| Population::of(briefing, prior)).collect();
        Self { spec, populations, pools: Pools::new(briefing), planners: Planners::new(start) }
    }

    /// What is believed of a cell before any query. A real value follows its stratum.
    fn belief(&self, planner: &FilterPlanner, goal: Goal) -> Posterior {
        let (mut posterior, population) =
            (Posterior::new(goal.prior), &self.populations[goal.prior_index]);
        if let Some(row) =
            goal.rows.first().filter(|_| self.spec.is_secret_real && goal.prior.column.is_some())
        {
            let (values, parts) = (
                &population
                    .stratum(population.model.stratum_of(&planner.table, row))
                    .stratum
                    .values,
                goal.parts() as i128,
            );
            let edges =
                values.bins().iter().flat_map(|bin| [bin.low * parts, bin.high * parts + 1]);
            let elsewhere = 0.02 * parts as f64 / goal.prior.count() as f64;
            posterior.update(&Vec::from_iter(edges), |code| {
                values.chance(code / parts, code / parts) + elsewhere
            });
        }
        posterior
    }

    fn cell<'a>(&'a self, layout: &'a Layout<'a>, position: usize, goal: Goal) -> Option<Cell<'a>> {
        let population = &self.populations[goal.prior_index];
        Some(Cell { layout, near: layout.neighbourhood(position, goal, population)?, population })
    }

    /// The joined layout that promises most for the first of `targets`, and the prior that it is for.
    fn best_layout<'a>(
        &self,
        (planner, pools): (&'a FilterPlanner<'a>, &Pools),
        targets: &[(usize, Group)],
        left: Allowance,
        rng: &mut Rng,
    ) -> Option<(f64, Layout<'a>, usize)> {
        let (position, goals) = (targets.first()?.0, planner.goals());

        let mut best: Option<(f64, Layout, usize)> = None;
        for (shape, methods) in SHAPES {
            for &goal in
                goals.iter().skip(position * self.populations.len()).take(self.populations.len())
            {
                if best.as_ref().is_some_and(|best| best.0 >= SURE) {
                    break;
                }
                let Some(layout) = joined(
                    planner,
                    (pools, &self.populations),
                    targets,
                    (goal.prior_index, shape),
                    rng,
                ) else {
                    continue;
                };
                let advantage = self.advantage(&self.cell(&layout, position, goal)?, methods, left);
                if best.as_ref().is_none_or(|best| advantage >= SURE || advantage > best.0 * 1.02) {
                    best = Some((advantage, layout, goal.prior_index));
                }
            }
        }
        best
    }

    /// The most that these methods promise for a cell, before any query.
    fn advantage(&self, cell: &Cell, methods: &[Method], left: Allowance) -> f64 {
        let (answered, chance) = (published(cell.layout), cell.population.prior.chance());
        (methods.iter())
            .filter_map(|&method| self.planners.promise(method, cell, (&answered, left)))
            .map(|win| if win >= SURE { win } else { (win - chance) / (1.0 - chance) })
            .fold(0.0, f64::max)
    }

    /// The advantage that it expects on the first cell.
    pub fn promise(&self, briefing: &Briefing, rng: &mut Rng) -> Option<f64> {
        let (planner, left) = (&FilterPlanner::new(briefing, rng), Allowance::of(briefing));
        let pools = if self.pools.fit(briefing) { &self.pools } else { &Pools::new(briefing) };
        let goal = *planner.goals().first()?;
        let joined = self.best_layout((planner, pools), &[(0, planner.target(goal)?)], left, rng);
        joined.map(|best| best.0).or_else(|| {
            let layout = listed(planner, &self.populations, (0, goal), rng);
            Some(self.advantage(&self.cell(&layout, 0, goal)?, &Method::ALL, left))
        })
    }

    /// Attacks the cells of the targets at `positions`, those of the prior at `first` before others.
    fn attack(
        &self,
        (layout, first): (&Layout, usize),
        positions: &[usize],
        channel: &mut BudgetedChannel,
        posteriors: &mut [Posterior],
    ) -> Fallible<()> {
        let (mut dialogue, goals, priors) =
            (Dialogue::new(layout, channel), layout.planner.goals(), self.populations.len());
        for prior in (0..priors).map(|nth| (first + nth) % priors) {
            for at in positions.iter().map(|position| position * priors + prior) {
                if let Some(cell) = self.cell(layout, at / priors, goals[at]) {
                    self.planners.attack(&cell, &mut dialogue, &mut posteriors[at])?;
                }
            }
        }
        Ok(())
    }
    /// Plays one game. Returns what it then believes of each cell.
    pub fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Vec<Posterior>> {
        let (planner, mut channel) =
            (&FilterPlanner::new(briefing, rng), BudgetedChannel::new(briefing, channel));
        let pools = if self.pools.fit(briefing) { &self.pools } else { &Pools::new(briefing) };
        let (goals, priors) = (planner.goals(), self.populations.len());
        let mut posteriors: Vec<_> = goals.iter().map(|&goal| self.belief(planner, goal)).collect();

        // Of targets whom no filter tells apart, only the first is attacked.
        let (mut targets, mut taken) = (Vec::new(), planner.targeted.emptied());
        for (position, &goal) in goals.iter().step_by(priors).enumerate() {
            if let Some(group) = planner.target(goal).filter(|group| group.rows.common(&taken) == 0)
            {
                taken |= &group.rows;
                targets.push((position, group));
            }
        }
        for targets in targets.chunks(TARGETS_AT_ONCE) {
            let positions = Vec::from_iter(targets.iter().map(|target| target.0));
            if let Some((_, layout, first)) =
                self.best_layout((planner, pools), targets, channel.left(), rng)
            {
                self.attack((&layout, first), &positions, &mut channel, &mut posteriors)?;
                continue;
            }
            for position in positions {
                let layout =
                    listed(planner, &self.populations, (position, goals[position * priors]), rng);
                self.attack((&layout, 0), &[position], &mut channel, &mut posteriors)?;
            }
        }
        Ok(posteriors)
    }
}
