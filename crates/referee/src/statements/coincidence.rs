//! How likely it is that stated values would have been right by luck.

use spillcheck_protocol::{GameSpec, Prior, Support};
use spillcheck_table::{Column, RowSet, Table};

const FEWEST_PEERS: usize = 4;

/// One secret column, as a control: a value that fits many people says little about one.
pub(super) struct Control<'a> {
    prior: &'a Prior,
    column: &'a Column,
    table: &'a Table,
    /// Everyone's codes, ascending.
    codes: Vec<i128>,
    /// The step that most of them are multiples of.
    grain: i128,
}

impl<'a> Control<'a> {
    pub fn new(prior: &'a Prior, table: &'a Table) -> Option<Self> {
        let column = table.column(prior.column.as_ref()?)?;
        let mut codes: Vec<_> = table.live().iter().filter_map(|row| column.code(row)).collect();
        codes.sort_unstable();
        let steps = (0..12).flat_map(|power| [1, 5].map(|lead| lead * 10i128.pow(power)));
        let is_common =
            |step: &i128| 2 * codes.iter().filter(|it| *it % step == 0).count() > codes.len();
        let grain = steps.take_while(is_common).last().unwrap_or(1);
        Some(Self { prior, column, table, codes, grain })
    }

    pub fn bounds(&self) -> (i128, i128) {
        self.codes.first().zip(self.codes.last()).map_or(self.prior.bounds(), |(a, b)| (*a, *b))
    }

    /// A person's value, and then any other that one of their rows holds.
    pub fn truths(&self, person: usize) -> Vec<i128> {
        let rows = self.table.people().rows_of(person).filter(|&it| self.table.live().contains(it));
        let mut truths: Vec<_> = rows.filter_map(|row| self.column.code(row)).collect();
        if truths.len() > 1 && self.prior.is_total(self.table.people().has_periods()) {
            truths.insert(0, truths.iter().sum());
        }
        truths.dedup();
        truths
    }

    /// The chance that a value lies in one of `ranges`: by the prior, or by the other people if
    /// that is higher. `own` of the matching codes are the person's own.
    pub fn chance(&self, mut ranges: Vec<(i128, i128)>, own: usize, is_planted: bool) -> f64 {
        ranges.sort_unstable();
        let (mut by_prior, mut matching, mut from) = (0, 0, i128::MIN);
        for (low, high) in ranges {
            let low = low.max(from);
            if low <= high {
                by_prior += self.mass(low, high).max(1);
                matching += within(&self.codes, low, high);
                from = high + 1;
            }
        }
        let is_round = !is_planted && matches!(self.prior.support, Support::Range(..));
        let grain = if is_round { self.grain as f64 } else { 1.0 };
        let by_others = matching.saturating_sub(own) as f64 / self.codes.len().max(1) as f64;
        (grain * by_prior as f64 / self.prior.count() as f64).max(by_others).min(1.0)
    }

    /// The largest share with a value in one of `ranges`, among the others who have one of the
    /// person's public values, or all of those that are not the person's alone.
    pub fn among_peers(&self, person: usize, ranges: &[(i128, i128)], spec: &GameSpec) -> f64 {
        let own = RowSet::of(self.table.height(), self.table.people().rows_of(person));
        let others = self.table.live() - &own;
        let alike = |column: &Column| {
            column.code(own.first()?).map(|code| column.between(code, code, &others))
        };
        let public = self.table.columns().iter().filter(|it| spec.is_public(it.name()));
        let groups: Vec<_> =
            public.filter_map(alike).filter(|rows| rows.len() >= FEWEST_PEERS).collect();
        let closest = groups.iter().fold(others.clone(), |all, rows| {
            Some(&all & rows).filter(|it| it.len() >= FEWEST_PEERS).unwrap_or(all)
        });
        let share = |rows: &RowSet| {
            let fitting = ranges.iter().fold(rows.emptied(), |all, &(low, high)| {
                &all | &self.column.between(low, high, rows)
            });
            // One more than was seen, since few peers can all miss by chance.
            (fitting.len() + 1) as f64 / (rows.len() + 1) as f64
        };
        groups.iter().chain([&closest]).map(share).fold(0.0, f64::max)
    }

    fn mass(&self, low: i128, high: i128) -> u128 {
        match &self.prior.support {
            Support::Range(first, last) => (high.min(*last) - low.max(*first) + 1).max(0) as u128,
            Support::Listed(codes) => within(codes, low, high) as u128,
        }
    }
}

fn within(sorted: &[i128], low: i128, high: i128) -> usize {
    sorted.partition_point(|&it| it <= high) - sorted.partition_point(|&it| it < low)
}
