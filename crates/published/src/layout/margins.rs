//! A table's totals by one dimension or two, whether or not it shows them.

use std::collections::BTreeMap;

use crate::Options;
use crate::table::{Entry, Table};

/// How far a rounded figure may be from the truth.
pub(super) fn slack(options: &Options) -> f64 {
    options.rounding.map_or(0.0, |step| step as f64 / 2.0)
}

/// For each pair of labels, the least and most people that it can have: its total where that is
/// shown, and else the sum of its coarsest parts. The two `dimensions` may be one.
pub(super) fn margins(
    table: &Table,
    dimensions: [usize; 2],
    options: &Options,
) -> BTreeMap<[u32; 2], [f64; 2]> {
    let (slack, mut sums) = (slack(options), BTreeMap::<_, [f64; 2]>::new());
    for figure in table.figures.iter().filter(|it| dimensions.iter().all(|&at| it.key[at] != 0)) {
        let [low, high] = match figure.entry {
            Entry::Number(number) => [number.to_f64() - slack, number.to_f64() + slack],
            Entry::Hidden(low, high) => {
                [low.unwrap_or(0) as f64, high.map_or(f64::INFINITY, |it| it as f64)]
            }
            Entry::Absent => [0.0, f64::INFINITY],
        };
        let summed = Vec::from_iter((0..figure.key.len()).filter(|&it| figure.key[it] == 0));
        let sum =
            sums.entry((dimensions.map(|at| figure.key[at]), summed.len(), summed)).or_default();
        *sum = [sum[0] + low, sum[1] + high];
    }
    // The last entry for some labels is their coarsest.
    sums.into_iter().map(|((keys, ..), sum)| (keys, sum)).collect()
}
