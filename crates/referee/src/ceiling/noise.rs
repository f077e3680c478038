//! Noise under a budget: each answer is at best one more noisy measurement of the secret.

use spillcheck_protocol::{Aggregate, Distribution, GameSpec, Meaning, Noise, Query, Seeding};

use super::assumptions::Cell;
use super::trade_off::TradeOff;

/// The most answers that a game can have, and the noise on each.
#[derive(Clone, Copy)]
pub(super) struct Answers {
    count: u64,
    noise: Noise,
}

impl Answers {
    pub fn of(spec: &GameSpec, published: &[Query], cells: &[Cell]) -> Option<Self> {
        let policy = &spec.policy;
        let bears = |cell: &Cell, it: &Aggregate| {
            cell.dependence.rows() || it.reads() == cell.prior.column.as_ref()
        };
        let bearing =
            cells.iter().flat_map(|cell| cell.aggregates.iter().filter(move |it| bears(cell, it)));
        let mut noises = bearing.map(|it| policy.perturbation(it).noise);
        // With `counts` there may be two kinds of noise, and the argument is for one.
        let noise = noises.next()?.filter(|&first| noises.all(|other| other == Some(first)))?;
        let budgets = (policy.budget as u64)
            .checked_mul(spec.ledgers().into())
            .filter(|_| !policy.is_unlimited());
        // A tile whose noise sticks tells no more the second time.
        let tiles = policy
            .fixed_queries
            .as_ref()
            .filter(|_| noise.seeding != Seeding::Fresh && spec.time.is_none());
        let asked = budgets.into_iter().chain(tiles.map(|it| it.len() as u64)).min()?;
        Some(Self { count: asked.checked_add(published.len() as u64)?, noise })
    }

    /// Between two values of `cell` that are at most `distance` codes apart.
    pub fn trade_off(self, spec: &GameSpec, cell: &Cell, distance: u128) -> Option<TradeOff> {
        let Noise { distribution, scale, seeding } = self.noise;
        let places = cell.prior.kind.scale().unwrap_or(0);
        let unit = 10f64.powi(places.into());
        let is_unbounded = |it: &Aggregate| {
            it.reads() == cell.prior.column.as_ref()
                && matches!(it.meaning(), Meaning::Spread(_, 2) | Meaning::Distinct(_))
        };
        let shift = match seeding {
            _ if spec.secret.has().is_some() || cell.aggregates.iter().any(is_unbounded) => {
                return None;
            }
            // Two answers that share their noise show that they are about the same rows.
            Seeding::Rows if cell.dependence.rows() => return None,
            _ if cell.dependence.rows() => shift_by_rows(spec, cell, distance, unit)?,
            // A value may be copied to each of a person's rows, however many they are.
            _ if spec.is_copied(cell.prior) => return None,
            Seeding::Fresh | Seeding::Query | Seeding::Rows => distance as f64 / unit,
        };
        // A row that leaves one cell of a histogram enters another.
        let measurements = self.count.checked_mul(if cell.dependence.groups { 2 } else { 1 })?;
        let scale = scale.to_f64();
        Some(match distribution {
            Distribution::Gaussian => {
                TradeOff::Gaussian { mu: shift * (measurements as f64).sqrt() / scale }
            }
            Distribution::Laplace => TradeOff::pure(measurements, shift / scale),
            // Whole noise leaves the decimal places of a sum as they are.
            Distribution::Uniform if places > 0 && cell.dependence.totals => return None,
            Distribution::Uniform => {
                let overlap = (1.0 - shift / (2.0 * scale + 1.0)).max(0.0);
                TradeOff::Variation(1.0 - libm::pow(overlap, measurements as f64))
            }
        })
    }

    pub fn basis(self) -> String {
        let Self { count, noise: Noise { distribution, scale, .. } } = self;
        format!(
            "Noise under a budget: there are at most {count} answers, each with {distribution} \
             noise of scale {scale}, and neither the noise nor a denial depends on the secret."
        )
    }
}

/// The most that one number can move, where the secret decides which rows it is about.
fn shift_by_rows(spec: &GameSpec, cell: &Cell, distance: u128, unit: f64) -> Option<f64> {
    // Nothing bounds a person's rows.
    if spec.has_unit {
        return None;
    }
    let (low, high) = cell.prior.bounds();
    let shift = |aggregate: &Aggregate| match aggregate {
        Aggregate::Count(_) | Aggregate::CountDistinct(_) if spec.secret.is_head_count() => {
            Some(distance as f64)
        }
        Aggregate::Count(_) | Aggregate::CountDistinct(_) => Some(1.0),
        Aggregate::Sum(column) if cell.prior.column.as_ref() == Some(column) => {
            Some(high.max(0).abs_diff(low.min(0)) as f64 / unit)
        }
        // Nothing bounds another column's values, and the mean of no rows is null with no noise.
        Aggregate::Sum(_)
        | Aggregate::Mean(_)
        | Aggregate::Median(_)
        | Aggregate::Percentile(..)
        | Aggregate::Min(_)
        | Aggregate::Max(_)
        | Aggregate::Variance(_)
        | Aggregate::Stddev(_) => None,
    };
    cell.aggregates.iter().try_fold(0.0, |most, aggregate| Some(shift(aggregate)?.max(most)))
}
