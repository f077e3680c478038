//! Builds a design one set at a time. Each is the best that the simulated guards let through, given
//! those before it.

use std::collections::{HashMap, HashSet};

use spillcheck_protocol::{GroupForecast, Question, SimulatedGuards};
use spillcheck_table::{RowSet, Table};

use super::estimator::Measured;
use super::moves::{Choice, Gaussian, Noise};
use crate::adaptive::model::{AtomSet, Frame, Neighbourhood, atoms_in, bit};

/// Of each family of candidates, no more than this many refused ones are tried in a step.
const MAX_REFUSALS: usize = 6;

/// What stays the same throughout a design.
pub(super) struct Conditions<'a> {
    pub near: &'a Neighbourhood,
    pub frame: &'a Frame<'a>,
    /// A typical table, and those of its rows that the instrument's own test passes.
    pub table: &'a Table,
    pub passing: RowSet,
    pub question: Question,
    pub noise: Noise<'a>,
    pub repeats: usize,
    /// The fewest people in a set, and in a new block of one.
    pub least: usize,
    pub block: usize,
}

pub(super) struct Design {
    pub measured: Vec<Measured>,
    pub belief: Gaussian,
    pub guards: Box<dyn SimulatedGuards>,
    /// The cells that the answered sets mark off.
    cells: Vec<AtomSet>,
    times: HashMap<AtomSet, usize>,
    refused: HashSet<AtomSet>,
}

impl Design {
    pub fn new(belief: Gaussian, guards: Box<dyn SimulatedGuards>, refused: &[AtomSet]) -> Self {
        let refused = refused.iter().copied().collect();
        Self {
            measured: Vec::new(),
            belief,
            guards,
            cells: Vec::new(),
            times: HashMap::new(),
            refused,
        }
    }

    pub fn fork(&self) -> Self {
        Self {
            measured: self.measured.clone(),
            belief: self.belief.clone(),
            guards: self.guards.fork(),
            cells: self.cells.clone(),
            times: self.times.clone(),
            refused: self.refused.clone(),
        }
    }

    /// Notes that `set` has been answered, with this variance if its total was measured.
    pub fn remember(&mut self, set: AtomSet, variance: Option<f64>) {
        let fresh = set & !self.touched();
        let parts = self.cells.iter().flat_map(|cell| [cell & set, cell & !set]);
        self.cells = parts.chain([fresh]).filter(|&part| part != 0).collect();
        if let Some(variance) = variance {
            self.belief.observe(set, variance);
            self.measured.push(Measured { set, variance });
            *self.times.entry(set).or_default() += 1;
        }
    }

    fn touched(&self) -> AtomSet {
        self.cells.iter().sum()
    }

    /// Adds `set` if the guards would answer it.
    pub fn try_add(&mut self, given: &Conditions, set: AtomSet) -> bool {
        let is_new = self.times.get(&set).is_none_or(|&times| times < given.repeats);
        if !is_new || self.refused.contains(&set) {
            return false;
        }
        let rows = &given.frame.rows(set) & &given.passing;
        let forecast = self.guards.forecast(given.table, &given.question, &rows);
        if !matches!(forecast.as_deref(), Ok([GroupForecast::Answered(..)])) {
            return !self.refused.insert(set);
        }
        self.guards.record(given.table, &given.question, &rows);
        self.remember(set, Some(self.belief.choice(set).noise(given.noise)));
        true
    }

    /// The sets to try first, where no total holds the target yet: a greedy first step
    /// would take the smallest, and leave no room for the steps that must follow.
    pub fn openings(&self, given: &Conditions) -> Vec<AtomSet> {
        let (near, target) = (given.near, bit(given.near.target));
        if self.measured.iter().any(|it| it.set & target != 0) || near.listed.is_some() {
            return Vec::new();
        }
        let sizes = [given.block, 2 * given.block, 4 * given.block];
        let mut sets = Vec::from(sizes.map(|people| target | self.block(near, people)));
        sets.push(near.all());
        sets.dedup();
        sets
    }

    /// Adds the best set. Returns false if none lowers the secret's variance.
    pub fn step(&mut self, given: &Conditions) -> bool {
        let mut candidates = Vec::new();
        for (family, seen) in self.families(given).into_iter().enumerate() {
            candidates.extend(seen.into_iter().map(|(gain, set)| (gain, set, family)));
        }
        candidates.retain(|(gain, ..)| *gain > 1e-5 * self.belief.variance);
        candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        let mut refusals = HashMap::<usize, usize>::new();
        candidates.into_iter().any(|(_, set, family)| {
            let (refusals, known) = (refusals.entry(family).or_default(), self.refused.len());
            let is_added = (*refusals < MAX_REFUSALS || given.near.listed.is_some())
                && self.try_add(given, set);
            *refusals += self.refused.len() - known;
            is_added
        })
    }

    /// Candidate sets and their gains. A family has one block of atoms that no set has held yet,
    /// and either keeps the cells whole or may cut them.
    fn families(&self, given: &Conditions) -> Vec<Vec<(f64, AtomSet)>> {
        let (near, belief) = (given.near, &self.belief);
        if let Some(listed) = &near.listed {
            return vec![
                listed.iter().map(|&set| (belief.choice(set).gain(given.noise), set)).collect(),
            ];
        }
        let (target, touched) = (bit(near.target), self.touched());
        let mut blocks = vec![0, self.related(given), near.all() & !touched & !target];
        blocks.extend([1, given.block - 1, given.block].map(|people| self.block(near, people)));
        blocks.sort_unstable();
        blocks.dedup();
        let whole = self.cells.iter().copied().chain((touched & target == 0).then_some(target));
        let cut = atoms_in(touched | target).map(bit);
        let mut families = Vec::new();
        for units in [Vec::from_iter(whole), cut.collect()] {
            let units: Vec<Choice> = units.into_iter().map(|unit| belief.choice(unit)).collect();
            let signed = |sign: f64| -> AtomSet {
                let leans = |unit: &&Choice| {
                    sign * atoms_in(unit.set).map(|atom| belief.with_secret[atom]).sum::<f64>()
                        > 0.0
                };
                units.iter().filter(leans).map(|unit| unit.set).sum()
            };
            let mut starts = vec![signed(1.0), signed(-1.0), 0, touched & !target];
            starts.extend(self.measured.last().map(|last| last.set));
            starts.retain(|start| {
                units.iter().all(|unit| [0, unit.set].contains(&(start & unit.set)))
            });
            starts.sort_unstable();
            starts.dedup();
            for &block in &blocks {
                let mut seen = Vec::new();
                starts.iter().for_each(|start| {
                    belief.climb(start | block, &units, given.least, given.noise, &mut seen)
                });
                families.push(seen);
            }
        }
        families
    }

    fn fresh(&self, near: &Neighbourhood) -> AtomSet {
        near.all() & !self.touched() & !bit(near.target) & !near.remainder
    }

    /// The first atoms that no set has held yet and that make up so many people.
    fn block(&self, near: &Neighbourhood, people: usize) -> AtomSet {
        near.top_up(0, self.fresh(near), people)
    }

    /// Atoms that no set has held yet and that say something of those that have been, such as the
    /// same people's other rows.
    fn related(&self, given: &Conditions) -> AtomSet {
        let (near, mut block) = (given.near, 0);
        let gain = |set: AtomSet| self.belief.choice(set).gain(given.noise);
        loop {
            let options = atoms_in(self.fresh(near) & !block).map(|atom| block | bit(atom));
            let best = options
                .map(|set| (gain(set), set))
                .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
            match best.filter(|best| best.0 > 1.05 * gain(block)) {
                Some((_, set)) => block = set,
                None => return near.top_up(block, self.fresh(near), given.block),
            }
        }
    }
}
