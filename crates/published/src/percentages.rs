//! A percentage beside a hidden count tells as much as its decimal places allow.

use std::collections::BTreeMap;

use spillcheck_inference::{Bounds, Ranges};
use spillcheck_table::Decimal;

use crate::lattice::Lattice;
use crate::table::Figure;

/// Only so many dimensions are tried for what a percentage is of.
const MOST_DIMENSIONS: usize = 8;

/// A count is from `shares[0]` to `shares[1]` parts in `whole` of its base.
#[derive(Clone, Copy)]
pub(crate) struct Ratio {
    pub count: usize,
    pub base: usize,
    shares: [i128; 2],
    whole: i128,
}

impl Ratio {
    /// Where the count and the base lie, given where each lay.
    pub fn narrow(self, count: Bounds, base: Bounds) -> [Bounds; 2] {
        let [least, most] = self.shares;
        let of_base =
            Bounds { low: base.times(least).low, high: base.times(most).high }.divided(self.whole);
        let scaled = count.times(self.whole);
        let high = (least > 0).then(|| scaled.divided(least).high).flatten();
        [count.meet(of_base), base.meet(Bounds { low: scaled.divided(most).low, high })]
    }
}

/// The ratios of a table's figures, each with its unknown. Each column of percentages is of the
/// total that fits all of it. The error is the first figure of a column that none fits.
pub(crate) fn ratios<'a>(
    figures: &[(&'a Figure, usize)],
    lattice: &Lattice,
    ranges: &Ranges,
) -> Result<Vec<(Ratio, &'a Figure)>, &'a Figure> {
    let mut columns = BTreeMap::<_, Vec<(&Figure, usize, Decimal)>>::new();
    for &(figure, unknown) in figures {
        figure.share.into_iter().for_each(|(share, place)| {
            columns.entry(place.1).or_default().push((figure, unknown, share))
        });
    }
    let mut all = Vec::new();
    for column in columns.values() {
        // A program drops the zeros at the end of a number.
        let places = column.iter().map(|it| it.2.scale()).max().unwrap_or(0).min(12);
        let own = (0..lattice.keys[0].len())
            .filter(|&at| column.iter().any(|it| lattice.keys[it.1][at] != 0));
        let own: Vec<_> = own.take(MOST_DIMENSIONS).collect();
        let reading = |(summed, whole): (u32, i128)| {
            let ratio = |&(figure, count, share): &(&'a Figure, usize, Decimal)| {
                let mut key = lattice.keys[count].clone();
                own.iter()
                    .enumerate()
                    .filter(|(bit, _)| summed >> bit & 1 == 1)
                    .for_each(|(_, &at)| key[at] = 0);
                let (base, doubled) = (lattice.find(&key)? as usize, 2 * share.round_at(places));
                let ratio = Ratio {
                    count,
                    base,
                    shares: [(doubled - 1).max(0), doubled + 1],
                    whole: 2 * whole * 10i128.pow(places.into()),
                };
                let fits = doubled >= 0
                    && ratio
                        .narrow(ranges.bounds(count), ranges.bounds(base))
                        .iter()
                        .all(|it| !it.is_empty());
                fits.then_some((ratio, figure))
            };
            column.iter().map(ratio).collect::<Option<Vec<_>>>()
        };
        let tried = (1..1u32 << own.len()).flat_map(|summed| [(summed, 100), (summed, 1)]);
        let known = |ratios: &Vec<(Ratio, _)>| {
            ratios.iter().filter(|(it, _)| ranges.bounds(it.base).point().is_some()).count()
        };
        all.extend(tried.filter_map(reading).rev().max_by_key(known).ok_or(column[0].0)?);
    }
    Ok(all)
}
