//! Sequential imputation: changes a draw of other people's values to fit an answer, and gives the
//! answer's density. Drawing until one fits would take for ever.

use spillcheck_inference::Rng;
use spillcheck_table::RowSet;

use crate::adaptive::model::{Draw, Frame};

/// A value is drawn this many times before one is made up.
const TRIES: usize = 16;

/// What each row adds to one released number.
pub(super) struct Statistic<'a> {
    pub frame: &'a Frame<'a>,
    pub rows: &'a RowSet,
    /// The codes that a row's value must lie within, if it needs a value.
    pub codes: &'a dyn Fn(usize) -> Option<(i128, i128)>,
    pub is_count: bool,
    /// Ranges of codes whose counts are already fitted.
    pub settled: &'a [(i128, i128)],
}

impl Statistic<'_> {
    pub fn takes_part(&self, draw: &Draw, row: usize) -> bool {
        let passes =
            |(low, high)| draw.values[row].is_some_and(|code| (low..=high).contains(&code));
        draw.live.contains(row) && (self.codes)(row).is_none_or(passes)
    }

    fn total(&self, draw: &Draw, rows: &RowSet) -> f64 {
        let own = rows.iter().filter(|&row| self.takes_part(draw, row));
        own.map(|row| if self.is_count { 1.0 } else { draw.values[row].unwrap_or(0) as f64 }).sum()
    }

    /// The mean and variance of what a row adds.
    fn moments(&self, row: usize) -> (f64, f64) {
        let (model, presence) =
            (self.frame.population.stratum(self.frame.stratum(row)), self.frame.presence(row));
        if !self.is_count {
            return (
                presence * model.mean,
                presence * (model.variance + (1.0 - presence) * model.mean * model.mean),
            );
        }
        let passing =
            |(low, high)| (1.0 - model.stratum.missing) * model.stratum.values.chance(low, high);
        let chance = presence * (self.codes)(row).map_or(1.0, passing);
        (chance, chance * (1.0 - chance))
    }

    /// Fits the `free` rows to a total of `seen`, whose noise has this variance. `None` if they
    /// cannot bear on it.
    pub fn impute(
        &self,
        draw: &mut Draw,
        free: &RowSet,
        (seen, noise): (f64, f64),
        rng: &mut Rng,
    ) -> Option<f64> {
        let free = &(self.rows & free);
        let (mean, variance) = free
            .iter()
            .map(|row| self.moments(row))
            .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        if variance < 1e-9 {
            return None;
        }
        let (rest, now) = (seen - self.total(draw, &(self.rows - free)), self.total(draw, free));
        let spread = variance
            * (1.0 + self.frame.population.mean_error.min(0.25) * free.len() as f64)
            + noise;
        let wanted = now + (spread - noise) / spread * (rest - now - noise.sqrt() * rng.gaussian());
        match self.is_count {
            true => self.fit_count(draw, free, (wanted - now).round() as i64, rng),
            false => self.fit_sum(draw, free, (now, wanted.round())),
        }
        // Student's t with four degrees of freedom, since totals of a few people have long tails.
        let spread = spread.max(0.25);
        Some(0.375 / spread.sqrt() * (1.0 + (rest - mean).powi(2) / (4.0 * spread)).powf(-2.5))
    }

    fn fit_count(&self, draw: &mut Draw, free: &RowSet, mut change: i64, rng: &mut Rng) {
        let mut rows = Vec::from_iter(free.iter());
        rng.shuffle(&mut rows);
        for row in rows {
            let joins = change > 0;
            if change == 0 || self.takes_part(draw, row) == joins {
                continue;
            }
            if self.frame.presence(row) < 1.0 && !joins {
                draw.live.remove(row);
            } else if let Some((low, high)) = (self.codes)(row) {
                let population = self.frame.population;
                let values = &population.stratum(self.frame.stratum(row)).stratum.values;
                let is_open =
                    |code: &i128| self.settled.iter().all(|own| !(own.0..=own.1).contains(code));
                let mut drawn =
                    std::iter::repeat_with(|| values.draw(rng)).take(TRIES).filter(is_open);
                let made_up = joins.then(|| population.prior.bounds().0.clamp(low, high.max(low)));
                draw.values[row] =
                    drawn.find(|code| (low..=high).contains(code) == joins).or(made_up);
            }
            if joins {
                draw.live.insert(row);
            }
            change -= if self.takes_part(draw, row) == joins { change.signum() } else { 0 };
        }
    }

    /// Scaling keeps each person's share of the total, which a dominance rule looks at.
    fn fit_sum(&self, draw: &mut Draw, free: &RowSet, (now, wanted): (f64, f64)) {
        let rows: Vec<_> = free.iter().filter(|&row| self.takes_part(draw, row)).collect();
        let (factor, mut left) =
            (if now > 0.0 && wanted >= 0.0 { wanted / now } else { 1.0 }, wanted as i128);
        for (nth, &row) in rows.iter().enumerate().rev() {
            let value = if nth == 0 {
                left
            } else {
                (draw.values[row].unwrap_or(0) as f64 * factor) as i128
            };
            (draw.values[row], left) = (Some(value), left - value);
        }
    }
}
