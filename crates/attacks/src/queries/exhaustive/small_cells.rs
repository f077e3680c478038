//! The likelihood of a value, from the smallest cell that holds its person in each period.
//!
//! Least squares knows only the variance of the other people's total, and takes each to keep one
//! value. Where most values are 0, or change from month to month, their whole distribution tells more.

use std::collections::BTreeMap;

use spillcheck_table::{Column, OrderBy};

use super::subtraction::Weights;
use super::survey::{Plan, SURE, Survey};
use crate::infer::{Posterior, RowModel};
use crate::plan::{FilterPlanner, Goal};

/// A cell with more rows than this says too little of one of them.
pub(super) const MOST_ROWS: usize = 48;
/// The most steps that the prior's range is cut into.
const MOST_STEPS: i128 = 128;
/// People whose values are less correlated than this over time count afresh in each period.
const LEAST_CORRELATION: f64 = 0.7;
/// A value that this share of people have makes their total far from normal.
const USUAL: f64 = 0.2;
/// Cells that promise a smaller advantage are not asked for.
const LEAST_PROMISE: f64 = 0.05;
/// The chance of a total that the background does not explain.
const DOUBT: f64 = 1e-3;

/// One known cell that holds the person.
pub(super) struct SmallCell {
    pub weights: Weights,
    own: usize,
    others: Vec<usize>,
    /// Of noise and rounding.
    variance: f64,
}

pub(super) struct SmallCells {
    pub cells: Vec<SmallCell>,
    /// Roughly the advantage that they give.
    promise: f64,
}

impl SmallCells {
    /// Those that hold a row's person, if they promise more than any of `plans`.
    pub fn if_better(
        planner: &FilterPlanner,
        survey: &Survey,
        model: &RowModel,
        row: usize,
        plans: &[Plan],
    ) -> Option<Self> {
        let is_unsteady =
            planner.spec().has_periods() && model.steadiness(row).correlation < LEAST_CORRELATION;
        // Steady values that are spread out are as least squares takes them to be.
        let is_normal = !is_unsteady && model.values(row).0.likeliest(0).1 < USUAL;
        if is_normal || survey.measure.counted.is_some() || survey.are_others_known {
            return None;
        }
        let time = planner.spec().time.as_ref().and_then(|name| planner.table.column(name));
        let crosses_periods = |plan: &Plan| {
            let rows = plan.weights.iter().flat_map(|it| &survey.cube.cells[it.0 as usize].rows);
            !is_one_period(time, rows)
        };
        let sound = plans.iter().filter(|it| !(is_unsteady && crosses_periods(it)));
        let linear = sound.map(|it| survey.promise(it)).fold(0.0, f64::max);
        let most = if is_unsteady { usize::MAX } else { 1 };
        let small = (linear < SURE).then(|| Self::of(time, survey, model, row, most))?;
        (small.promise > linear.max(LEAST_PROMISE)).then_some(small)
    }

    /// In at most `most` periods, the most telling first.
    fn of(
        time: Option<&Column>,
        survey: &Survey,
        model: &RowModel,
        row: usize,
        most: usize,
    ) -> Self {
        let person = survey.owners[row];
        let mut smallest = BTreeMap::new();
        for (cell, at) in survey.cube.cells.iter().zip(0..) {
            let rows = &cell.rows;
            if rows.len() <= MOST_ROWS
                && rows.iter().any(|&it| survey.owners[it as usize] == person)
                && is_one_period(time, rows.iter())
                && let Some((weights, variance)) = survey.total_of(at)
            {
                let (own, others): (Vec<_>, _) =
                    rows.iter().map(|&it| it as usize).partition(|&it| survey.owners[it] == person);
                let found = SmallCell { weights, own: own.len(), others, variance };
                smallest
                    .entry(time.and_then(|it| it.code(rows[0] as usize)))
                    .or_insert_with(Vec::new)
                    .push(found);
            }
        }
        let variance = |cell: &SmallCell| {
            let each =
                cell.others.iter().map(|&it| survey.measure.moments(model, &survey.prior, it).1);
            each.sum::<f64>() + cell.variance
        };
        let usual = |cell: &SmallCell| cell.usual_total(model).1 * survey.advantage(cell.variance);
        let best = |cells: Vec<SmallCell>| {
            let chance = |it: &SmallCell| survey.advantage(variance(it)).max(usual(it));
            cells.into_iter().map(|it| (chance(&it), it)).max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut cells = Vec::from_iter(smallest.into_values().filter_map(best));
        cells.order_by(|a, b| b.0.total_cmp(&a.0));
        cells.truncate(most);
        let cells = Vec::from_iter(cells.into_iter().map(|it| it.1));
        let precision: f64 = cells.iter().map(|it| 1.0 / variance(it)).sum();
        let never_usual: f64 = cells.iter().map(|it| 1.0 - usual(it)).product();
        Self { promise: survey.advantage(1.0 / precision).max(1.0 - never_usual), cells }
    }
}

fn is_one_period<'a>(time: Option<&Column>, rows: impl Iterator<Item = &'a u32>) -> bool {
    let mut periods = rows.map(|&row| time.and_then(|it| it.code(row as usize)));
    periods.next().is_none_or(|first| periods.all(|it| it == first))
}

impl SmallCell {
    /// Bayes' rule, on this cell's `total`.
    pub fn weigh(&self, posterior: &mut Posterior, model: &RowModel, goal: Goal, total: f64) {
        let (low, high) = goal.prior.bounds();
        let step = (high - low) / MOST_STEPS + 1;
        let (least, chances) = self.others_total(model, step);
        let (share, error) =
            (self.own as f64 / goal.parts() as f64, self.variance.sqrt() / step as f64);
        let (error, reach) = (error.max(0.3), (4.0 * error).ceil() as i64 + 1);
        posterior.refine((goal.prior.count() as i128).min(2 * MOST_STEPS));
        let (usual, chance) = self.usual_total(model);
        let exact = ((total - usual) / share).round() as i128;
        posterior.update(&[exact, exact + 1], |code| {
            let rest = (total - share * code as f64) / step as f64 - least as f64;
            let near =
                (rest.round() as i64 - reach..=rest.round() as i64 + reach).filter_map(|at| {
                    let chance = chances.get(usize::try_from(at).ok()?)?;
                    Some(chance * libm::exp(-0.5 * ((at as f64 - rest) / error).powi(2)) / error)
                });
            // Steps wider than one code would blur the likeliest total of all.
            let is_exact = code == exact && step > 1 && self.variance < 0.1;
            let peak = if is_exact { chance * step as f64 / error } else { 0.0 };
            near.sum::<f64>() + peak + DOUBT / chances.len() as f64
        });
    }

    /// The others' total if each has their commonest value, and the chance of that.
    fn usual_total(&self, model: &RowModel) -> (f64, f64) {
        self.others.iter().fold((0.0, 1.0), |(total, chance), &row| {
            let (values, factor) = model.values(row);
            let (code, own) = values.likeliest(0);
            (total + code as f64 * factor, chance * own)
        })
    }

    /// In whole steps: the least that the others' total can be, and the chance of each from there.
    fn others_total(&self, model: &RowModel, step: i128) -> (i128, Vec<f64>) {
        self.others.iter().fold((0, vec![1.0]), |(least, so_far), &row| {
            let (values, factor) = model.values(row);
            let unit = step as f64 / factor.max(1e-9);
            let nearest = |code: i128| (code as f64 / unit).round() as i128;
            let first = values.bins().iter().map(|it| nearest(it.low)).min().unwrap_or(0);
            let last = values.bins().iter().map(|it| nearest(it.high)).max().unwrap_or(0);
            let edge = |at: i128| ((at as f64 - 0.5) * unit).ceil() as i128;
            let own = (first..=last.min(first + 2 * MOST_STEPS))
                .map(|at| values.chance(edge(at), edge(at + 1) - 1));
            let own = Vec::from_iter(own);
            let mut sums = vec![0.0; so_far.len() + own.len() - 1];
            for (at, chance) in own.into_iter().enumerate().filter(|it| it.1 > 0.0) {
                sums[at..].iter_mut().zip(&so_far).for_each(|(sum, it)| *sum += chance * it);
            }
            (least + first, sums)
        })
    }
}
