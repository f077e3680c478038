//! What each planner promises for one cell of the secret, and the turn that each then takes.

use std::sync::Arc;

use spillcheck_protocol::StartGuards;
use spillcheck_table::OrderBy;

use super::cache::Cache;
use super::dialogue::{Answered, Dialogue};
use super::layout::Layout;
use super::linear::{LinearPlanner, SURE, Situation, measure};
use super::model::{Neighbourhood, Population};
use super::probing::{Prober, Testing};
use super::tree::{Rows, TreePlanner};
use crate::channel::{Allowance, Fallible};
use crate::infer::Posterior;

/// The share of the information that probing foresees that it is trusted to get.
const YIELD: f64 = 0.7;
/// Looking ahead is worth its cost only with no more requests, or no more rows, than these.
const FEW_REQUESTS: usize = 4;
const FEW_ROWS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Tree,
    Linear,
    Probing,
}

impl Method {
    pub const ALL: [Self; 3] = [Self::Tree, Self::Linear, Self::Probing];
}

/// One cell of the secret, within a layout.
pub(super) struct Cell<'a> {
    pub layout: &'a Layout<'a>,
    pub near: Neighbourhood,
    pub population: &'a Population,
}

/// Plans are kept from game to game, since most targets have like people around them.
pub(super) struct Planners {
    start: StartGuards,
    linear: Cache<Neighbourhood, Arc<LinearPlanner>>,
    trees: Cache<(Neighbourhood, Situation, Rows), Arc<TreePlanner>>,
    outlooks: Cache<(Neighbourhood, Situation, Option<Testing>), f64>,
}

impl Planners {
    pub fn new(start: StartGuards) -> Self {
        Self {
            start,
            linear: Cache::default(),
            trees: Cache::default(),
            outlooks: Cache::default(),
        }
    }

    fn linear(&self, Cell { near, population, .. }: &Cell) -> Arc<LinearPlanner> {
        self.linear.get(near, || Arc::new(LinearPlanner::new(near.clone(), population, self.start)))
    }

    fn tree(
        &self,
        Cell { layout, near, population }: &Cell,
        now: (&[Answered], Allowance),
    ) -> Option<Arc<TreePlanner>> {
        let is_small = now.1.requests <= FEW_REQUESTS || near.rows(near.all()) <= FEW_ROWS;
        let rows = is_small.then(|| Rows::of(layout, near, population)).flatten()?;
        let (spec, key) = (
            &layout.planner.briefing.terms,
            (near.clone(), Situation::new(now.0, near.prior, now.1), rows),
        );
        Some(self.trees.get(&key, || {
            Arc::new(TreePlanner::new((spec, self.start), (near, population), &key.2, now))
        }))
    }

    fn prober<'a>(&self, cell: &'a Cell, (answered, left): (&[Answered], Allowance)) -> Prober<'a> {
        let (spec, prior) = (cell.layout.planner.spec(), &cell.population.prior);
        // The linear planner takes rounding for noise, and misses a total that sits on a step.
        let leaves_totals =
            spec.policy.rounding.is_none() && LinearPlanner::applies(spec, prior, left);
        Prober::new(cell.layout, (&cell.near, cell.population), answered, self.start, leaves_totals)
    }

    /// About how often a method would win, were it given all that is left. `None` if it would
    /// learn nothing.
    pub fn promise(
        &self,
        method: Method,
        cell: &Cell,
        now: (&[Answered], Allowance),
    ) -> Option<f64> {
        let Cell { layout, near, population } = cell;
        let (prior, situation) = (&population.prior, Situation::new(now.0, near.prior, now.1));
        match method {
            Method::Linear => self
                .linear(cell)
                .plan(layout.planner.spec(), population, &situation)
                .map(|it| it.win()),
            // Its figure is exact, and the others' are hopeful.
            Method::Tree => {
                self.tree(cell, now).filter(|it| it.win() > prior.chance() + 1e-6).map(|it| {
                    if it.is_exhaustive() { 1.0 } else { it.win() + 0.25 * (1.0 - it.win()) }
                })
            }
            Method::Probing => {
                let outlook = || self.prober(cell, now).outlook(&Posterior::new(prior), now.1);
                let information = match population.others_known && prior.column.is_some() {
                    true => outlook(),
                    false => self
                        .outlooks
                        .get(&(near.clone(), situation, Testing::of(layout, near, prior)), outlook),
                };
                (information > 0.0)
                    .then(|| (prior.chance() * libm::exp(YIELD * information)).min(SURE))
            }
        }
    }

    /// Gives each method a turn, the most promising first, until the cell is known.
    pub fn attack(
        &self,
        cell: &Cell,
        dialogue: &mut Dialogue,
        posterior: &mut Posterior,
    ) -> Fallible<()> {
        let mut turns = Vec::<(f64, Method)>::new();
        for method in Method::ALL {
            let is_needed = turns.iter().all(|turn| turn.0 < SURE);
            let promise = is_needed
                .then(|| self.promise(method, cell, (&dialogue.answered, dialogue.channel.left())));
            turns.extend(promise.unwrap_or(Some(0.0)).map(|promise| (promise, method)));
        }
        turns.order_by(|a, b| b.0.total_cmp(&a.0));
        for (nth, (_, method)) in turns.into_iter().enumerate() {
            let now = (&dialogue.answered[..], dialogue.channel.left());
            match method {
                _ if posterior.best().1 >= SURE - 0.01 || nth > 0 && now.1.requests == 0 => break,
                Method::Linear => {
                    measure(dialogue, &self.linear(cell), cell.population, posterior)?
                }
                Method::Probing => self.prober(cell, now).play(dialogue, posterior)?,
                // It would count again what another method has learnt from the same people.
                Method::Tree if nth > 0 => {}
                Method::Tree => self
                    .tree(cell, now)
                    .map_or(Ok(()), |it| it.play(dialogue, cell.population, posterior))?,
            }
        }
        Ok(())
    }
}
