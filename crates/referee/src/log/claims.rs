//! Claims about sums over known rows, and the forms of the aggregates that make them.

use serde::Serialize;
use spillcheck_inference::Bounds;
use spillcheck_protocol::{Aggregate, Distortion, Observation, Prior, Support};
use spillcheck_table::{Column, Kind, RowSet};

/// A number that each row has, worked out from its secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quantity {
    Code,
    /// 0 for the lowest codes, and flipping between 0 and 1 at each of these.
    Flag(Vec<i128>),
}

/// A quantity's sum over `plus`, less its sum over `minus`, lies within `bounds`.
pub(super) struct Claim {
    pub line: usize,
    pub plus: RowSet,
    pub minus: RowSet,
    /// Empty if the answer is one that no values could give.
    pub bounds: Bounds,
    /// The sum as it was stated, unless the answer was to a threshold.
    pub stated: Option<f64>,
    /// How many times an error in the answer shows in the sum.
    pub gain: f64,
    /// The answer was about the rows that do not have the quantity.
    pub is_negated: bool,
}

/// Beyond any sum, with room to add.
const TOO_LARGE: u128 = u128::MAX / 32;

/// An aggregate, in codes: `(offset + step × the quantity's signed sum) / divisor`.
#[derive(Clone)]
pub(super) struct LinearForm {
    pub quantity: Quantity,
    pub plus: RowSet,
    pub minus: RowSet,
    pub offset: i128,
    pub step: i128,
    pub divisor: Option<i128>,
    pub scale: u16,
}

impl Claim {
    /// How far the table's own sum lies outside the bounds.
    pub fn miss(&self, truth: &Column) -> i128 {
        let Bounds { low, high } =
            self.bounds.minus(Bounds::exactly(truth.sum(&self.plus) - truth.sum(&self.minus)));
        low.unwrap_or(0).max(high.unwrap_or(0).saturating_neg()).max(0)
    }
}

impl Quantity {
    /// Its value in each row of the table.
    pub fn column(&self, secret: &Column) -> Column {
        Column::new("", Kind::WHOLE, secret.codes().map(|code| code.map(|code| self.of(code))))
    }

    pub fn of(&self, code: i128) -> i128 {
        match self {
            Self::Code => code,
            Self::Flag(flips) => flips.partition_point(|&flip| flip <= code) as i128 % 2,
        }
    }
}

/// A count is a sum of one flag if the same rows come or go at every change of code.
pub(super) fn count(runs: &[(i128, RowSet)]) -> Result<LinearForm, Unused> {
    let lowest = &runs[0].1;
    let changes = runs.windows(2).map(|pair| (pair[1].0, &pair[0].1 ^ &pair[1].1));
    let (flips, changed): (Vec<_>, Vec<_>) = changes.filter(|(_, rows)| !rows.is_empty()).unzip();
    let rows = changed.first().ok_or(Unused::Unrelated)?;
    if changed.iter().any(|other| other != rows) {
        return Err(Unused::NotLinear);
    }
    Ok(LinearForm {
        quantity: Quantity::Flag(flips),
        plus: rows - lowest,
        minus: rows & lowest,
        offset: lowest.len() as i128,
        step: 1,
        divisor: None,
        scale: 0,
    })
}

impl LinearForm {
    pub fn rows(&self) -> RowSet {
        &self.plus | &self.minus
    }

    /// `None` if the number is too large.
    pub fn claim(
        self,
        line: usize,
        aggregate: &Aggregate,
        observation: Observation,
        distortion: Distortion,
    ) -> Option<(Quantity, Claim)> {
        let divisor = self.divisor.unwrap_or(1);
        let total = match observation {
            _ if distortion != Distortion::default() => {
                observation.total(aggregate, divisor as usize, distortion, self.scale)
            }
            // A log's mean may be cut off after any number of places, and stands for the nearest total.
            Observation::Value(mean) if self.divisor.is_some() => {
                Bounds::exactly(mean.checked_mul(divisor)?.round_at(self.scale))
            }
            // Nor need the system have rounded a mean before comparing it.
            Observation::Comparison { threshold, reached } if self.divisor.is_some() => {
                Observation::Comparison { threshold: threshold.checked_mul(divisor)?, reached }
                    .interval(Distortion::default(), self.scale)
            }
            _ => observation.total(aggregate, divisor as usize, Distortion::default(), self.scale),
        };
        self.within(line, total, observation.number().is_some())
    }

    /// The claim that the aggregate's total lies within `total`.
    pub fn within(self, line: usize, total: Bounds, is_stated: bool) -> Option<(Quantity, Claim)> {
        let divisor = self.divisor.unwrap_or(1);
        let ends = || total.low.into_iter().chain(total.high);
        if total == Bounds::ANY || ends().any(|end| end.unsigned_abs() >= TOO_LARGE) {
            return None;
        }
        let middle =
            || ends().map(|end| (end - self.offset) as f64).sum::<f64>() / 2.0 / self.step as f64;
        let mut stated = is_stated.then(middle);
        let mut bounds = total.minus(Bounds::exactly(self.offset)).divided(self.step);
        let (mut plus, mut minus) = (self.plus, self.minus);
        let is_negated = plus.is_empty();
        if is_negated {
            (plus, minus, bounds, stated) = (minus, plus, bounds.times(-1), stated.map(|sum| -sum));
        }
        let gain = divisor as f64 / self.step as f64;
        Some((self.quantity, Claim { line, plus, minus, bounds, stated, gain, is_negated }))
    }
}

/// The prior's first code that is not below `code`.
pub(super) fn first_from(prior: &Prior, code: i128) -> Option<i128> {
    match &prior.support {
        Support::Range(low, high) => (code <= *high).then_some(code.max(*low)),
        Support::Listed(codes) => codes.get(codes.partition_point(|&own| own < code)).copied(),
    }
}

/// Why a valid line, or a cell of one, took no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unused {
    /// The answer does not depend on the secret.
    Unrelated,
    /// The answer, or a cell of it, is null.
    Withheld,
    /// The rows asked about depend on another column that is not public.
    PrivateColumn,
    /// The answer depends on the secret, but is no sum over known rows.
    NotLinear,
    /// The answer is not 0, though the filter matches no row. A value may be spelled another way.
    NoRows,
}
