//! All that the cells of one measure can tell of each person, worked out before any is asked for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::OnceLock;

use spillcheck_protocol::{Prior, Seeding, StartGuards};
use spillcheck_table::OrderBy;

use super::cube::Cube;
use super::least_squares::{LeastSquares, Sum};
use super::measure::Measure;
use super::subtraction::{Subtractions, Weights, hash};
use crate::infer::RowModel;
use crate::plan::FilterPlanner;

/// The most sums in a plan by least squares, and the most cells that one sum is averaged over.
const MAX_SUMS: usize = 96;
const MAX_INSTANCES: usize = 12;
/// A plan that promises this advantage needs no better one.
pub(super) const SURE: f64 = 0.95;
/// Below this advantage for all cells together, a person gets only a short plan.
const HOPELESS: f64 = 0.04;

pub(super) struct Survey {
    pub measure: Measure,
    pub cube: Cube,
    /// Each row's person.
    pub owners: Vec<u32>,
    pub prior: Prior,
    has_periods: bool,
    pub are_others_known: bool,
    /// Of an answer: by noise, and by rounding.
    errors: [f64; 2],
    /// How many cells a plan may ask for, and whether it can get all those of some columns at once.
    budget: (usize, bool),
    subtractions: Subtractions,
    least_squares: LeastSquares,
    bounds: OnceLock<Option<Vec<f64>>>,
    plans: Vec<OnceLock<Vec<Plan>>>,
}

/// A weighted sum of cells' totals.
pub(super) struct Plan {
    pub weights: Weights,
    /// What it comes to as a weight on each other person's row.
    pub others: Vec<(u32, f64)>,
    /// The weight on the target's rows together.
    pub own: f64,
    /// Of all but the target's part.
    pub variance: f64,
    /// It takes other people's values to be the same in two periods.
    pub is_over_time: bool,
}

impl Survey {
    pub fn new(
        planner: &FilterPlanner,
        (prior, measure): (&Prior, Measure),
        start: StartGuards,
        room: usize,
    ) -> Self {
        let (spec, table, model) = (planner.spec(), &planner.table, RowModel::new(planner, prior));
        let (mut cube, people) = (Cube::new(planner, &measure, start, room), table.people());
        let first_row =
            |row| people.of_row(row).and_then(|it| people.rows_of(it).next()).unwrap_or(row);
        let (mut numbers, mut moments) = (HashMap::new(), Vec::new());
        let number = |row| {
            *numbers.entry(first_row(row)).or_insert_with(|| {
                moments.push(measure.moments(&model, prior, row));
                moments.len() as u32 - 1
            })
        };
        let owners: Vec<_> = (0..table.height()).map(number).collect();
        let terms = |rows: &[u32]| {
            let mut own: Vec<_> = rows.iter().map(|&row| owners[row as usize]).collect();
            own.sort_unstable();
            Vec::from_iter(own.chunk_by(|a, b| a == b).map(|it| (it[0], it.len() as f64)))
        };
        // The guard on size counts only those who pass the measure's test.
        let least = spec.policy.min_group_size as f64;
        let share =
            |person: u32| if measure.counted.is_some() { moments[person as usize].0 } else { 1.0 };
        let is_large = |rows: &[u32]| {
            least <= 1.0
                || rows.len() as f64 >= least
                    && terms(rows).iter().map(|it| share(it.0)).sum::<f64>() >= least
        };
        let mut is_answered: Vec<_> =
            cube.cells.iter().map(|it| it.is_named && is_large(&it.rows)).collect();
        let time = spec.time.as_ref().and_then(|name| table.column(name));
        cube.add_remainders(&is_answered, time, room / 4);
        is_answered.resize(cube.cells.len(), false);
        let (errors, seeding) =
            (measure.errors(spec), spec.policy.perturbation(&measure.aggregate).seeding);
        let (mut sums, mut places, mut drawn) = (Vec::<Sum>::new(), HashMap::new(), HashSet::new());
        for (cell, at) in cube.cells.iter().zip(0..).filter(|(_, at)| is_answered[*at as usize]) {
            let name = |of: &dyn Fn(u32) -> u32| {
                cell.rows.iter().fold(0u64, |sum, &row| sum.wrapping_add(hash(of(row))))
            };
            if drawn.insert(name(&|row| row)) || errors[0] > 0.0 && seeding != Seeding::Rows {
                let place = *places
                    .entry(name(&|row| if spec.has_periods() { owners[row as usize] } else { row }))
                    .or_insert(sums.len());
                sums.extend((place == sums.len()).then(|| Sum {
                    terms: terms(&cell.rows),
                    variance: 0.0,
                    cells: Vec::new(),
                }));
                let sum = &mut sums[place];
                sum.cells.extend((sum.cells.len() < MAX_INSTANCES).then_some(at));
                sum.variance = measure.gain(cell.rows.len()).powi(2)
                    * (errors[0] / sum.cells.len() as f64 + errors[1]);
            }
        }
        sums.order_by_key(|it| it.terms.len());
        let requests = crate::channel::Allowance::of(planner.briefing).affords(
            &spec.policy,
            &spillcheck_protocol::Question::Plain(measure.aggregate.clone()),
        );
        Self {
            subtractions: Subtractions::new(&cube, &is_answered, &owners, spec.has_periods()),
            are_others_known: prior.column.is_none() || planner.known_column(prior).is_some(),
            least_squares: LeastSquares {
                sums,
                variances: moments.iter().map(|it| it.1).collect(),
            },
            plans: moments.iter().map(|_| OnceLock::new()).collect(),
            budget: (requests / measure.repeats(spec), spec.allows_group_by()),
            prior: prior.clone(),
            has_periods: spec.has_periods(),
            bounds: OnceLock::new(),
            measure,
            cube,
            owners,
            errors,
        }
    }

    /// The advantage of an unbiased estimate of a person's quantity that has this variance.
    pub fn advantage(&self, variance: f64) -> f64 {
        let reach = if self.measure.counted.is_some() { 1 } else { self.prior.reach().max(1) };
        libm::erf(reach as f64 / (8.0 * variance).sqrt())
    }

    /// Each person's advantage from all cells together; `None` if that is too much to work out.
    pub fn bounds(&self) -> Option<&[f64]> {
        let solve = || match self.are_others_known {
            true => Some(vec![1.0; self.plans.len()]),
            false => Some(
                self.least_squares.errors()?.into_iter().map(|it| self.advantage(it)).collect(),
            ),
        };
        self.bounds.get_or_init(solve).as_deref()
    }

    /// Whether some subtraction leaves this person alone, with no error.
    pub fn is_isolated(&self, person: u32) -> bool {
        self.errors == [0.0; 2] && self.subtractions.by_person.contains_key(&person)
    }

    /// The answers that give a cell's total, and the variance that noise and rounding leave on it.
    pub fn total_of(&self, cell: u32) -> Option<(Weights, f64)> {
        let weights = self.subtractions.total_of(&self.cube, cell)?;
        let variance = self.error(&weights);
        Some((weights, variance))
    }

    fn error(&self, weights: &Weights) -> f64 {
        let gain = |at: u32| self.measure.gain(self.cube.cells[at as usize].rows.len());
        let squares = weights.iter().map(|&(at, weight)| (weight * gain(at)).powi(2));
        squares.sum::<f64>() * (self.errors[0] + self.errors[1])
    }

    pub fn promise(&self, plan: &Plan) -> f64 {
        self.advantage(plan.variance / (plan.own * plan.own))
    }

    /// The best first.
    pub fn plans(&self, person: u32, is_bounded: bool) -> &[Plan] {
        self.plans[person as usize].get_or_init(|| {
            let found = self.subtractions.by_person.get(&person).into_iter().flatten();
            let plan =
                |&it| self.plan(person, self.subtractions.weights(&self.cube, it), it.is_over_time);
            let mut plans: Vec<_> = found.filter_map(plan).collect();
            if plans.iter().all(|it| self.promise(it) < SURE) {
                let bound =
                    is_bounded.then(|| self.bounds()).flatten().map(|it| it[person as usize]);
                let most = if bound.is_some_and(|it| it < HOPELESS) { 2 } else { MAX_SUMS };
                plans.extend(self.plan(person, self.select(person, most), self.has_periods));
                plans.order_by(|a, b| self.promise(b).total_cmp(&self.promise(a)));
                plans.truncate(1);
            }
            plans
        })
    }

    fn select(&self, person: u32, most: usize) -> Weights {
        let doubt = if self.measure.counted.is_some() { 0.25 } else { self.prior.moments().1 };
        let enough = if self.measure.counted.is_some() {
            1e-3
        } else {
            (self.prior.reach().max(1) as f64 / 16.0).powi(2)
        };
        let chosen = self.least_squares.select(person, (doubt, enough), most.min(self.budget.0));
        // A sum's cells are in the order of their periods. Noise is averaged over as many as there is room for.
        let room = if self.errors[0] > 0.0 { self.budget.0 / chosen.len().max(1) } else { 1 };
        let first_row = |cell: u32| self.cube.cells[cell as usize].rows[0];
        let near = chosen.first().map_or(0, |(sum, _)| first_row(sum.cells[0]));
        let instances = |(sum, weight): (&Sum, f64)| {
            let mut cells = sum.cells.clone();
            cells.order_by_key(|&it| first_row(it).abs_diff(near));
            cells.truncate(room);
            Vec::from_iter(cells.iter().map(|&it| (it, weight / cells.len() as f64)))
        };
        chosen.into_iter().flat_map(instances).collect()
    }

    /// `None` if it says nothing of the person, or costs too much.
    fn plan(&self, person: u32, weights: Weights, is_over_time: bool) -> Option<Plan> {
        let cell = |at: u32| &self.cube.cells[at as usize];
        let requests = match self.budget.1 {
            true => HashSet::<usize>::from_iter(weights.iter().map(|it| cell(it.0).columns)).len(),
            false => weights.len(),
        };
        let (mut by_row, mut own) = (BTreeMap::<u32, (u32, f64)>::new(), 0.0);
        let mut variance = self.error(&weights);
        for &(at, weight) in &weights {
            for &row in &cell(at).rows {
                match self.owners[row as usize] {
                    owner if owner == person => own += weight,
                    owner => {
                        by_row
                            .entry(if self.has_periods { owner } else { row })
                            .or_insert((row, 0.0))
                            .1 += weight
                    }
                }
            }
        }
        let others: Vec<_> = by_row.into_values().filter(|it| it.1.abs() > 1e-9).collect();
        variance += others
            .iter()
            .map(|&(row, by)| {
                by * by * self.least_squares.variances[self.owners[row as usize] as usize]
            })
            .sum::<f64>();
        (requests <= self.budget.0 && f64::abs(own) > 1e-9).then_some(Plan {
            weights,
            others,
            own,
            variance,
            is_over_time,
        })
    }
}
