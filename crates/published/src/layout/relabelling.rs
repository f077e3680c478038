//! Finds one dimension under two sets of labels: `Girls` for `Female`, or ages in wider bands.
//! Taken for two, they would hide what one table gives away of the other.

use std::collections::{HashMap, HashSet};

use super::margins::{margins, slack};
use crate::Options;
use crate::linking::is_same;
use crate::table::{Dimension, Table, folded};

/// Dimensions with more labels than this are not compared.
const MOST_LABELS: usize = 500;
/// So many equal figures are no chance for all of a dimension's labels, and so many for one label.
const LEAST_EQUAL: [usize; 2] = [2, 3];

/// The least and most people with one label: in all, and with each label of another dimension.
type Profile = HashMap<Option<(String, String)>, [f64; 2]>;

struct Profiles<'a> {
    table: &'a Table,
    dimension: &'a Dimension,
    each: Vec<Profile>,
    /// Of the first label, the first two and so on, short of all.
    cumulative: Vec<Profile>,
}

/// Each such pair, with the later one's page.
pub(super) fn relabelled<'a>(
    tables: &'a [Table],
    options: &Options,
) -> Vec<(usize, [&'a Dimension; 2])> {
    let (mut all, mut found) = (Vec::new(), Vec::<(usize, [&Dimension; 2])>::new());
    for table in tables.iter().filter(|_| tables.len() > 1) {
        let own = (0..table.dimensions.len())
            .filter(|&at| table.dimensions[at].labels.len() <= MOST_LABELS);
        all.extend(own.map(|at| Profiles::of(table, at, options)));
    }
    let has = |table: &Table, wanted| table.dimensions.iter().any(|it| is_same(it, wanted));
    for (nth, second) in all.iter().enumerate() {
        for first in &all[..nth] {
            let pair = [first.dimension, second.dimension];
            if !has(first.table, pair[1])
                && !has(second.table, pair[0])
                && first.resembles(second, slack(options))
                && !tables.iter().any(|table| pair.iter().all(|it| has(table, it)))
                && !found
                    .iter()
                    .any(|(_, own)| is_same(own[0], pair[0]) && is_same(own[1], pair[1]))
            {
                found.push((second.table.page, pair));
            }
        }
    }
    found
}

impl<'a> Profiles<'a> {
    fn of(table: &'a Table, at: usize, options: &Options) -> Self {
        let dimension = &table.dimensions[at];
        let mut each = vec![Profile::new(); dimension.labels.len()];
        for (by, other) in table.dimensions.iter().enumerate() {
            let name = if other.is_named { folded(&other.name) } else { String::new() };
            for ([own, theirs], sum) in margins(table, [at, by], options) {
                let within =
                    (by != at).then(|| (name.clone(), folded(&other.labels[theirs as usize - 1])));
                each[own as usize - 1].insert(within, sum);
            }
        }
        let mut cumulative = Vec::<Profile>::new();
        for own in each.iter().take(each.len().saturating_sub(1)) {
            let mut sums = own.clone();
            if let Some(before) = cumulative.last() {
                sums.retain(|within, sum| {
                    before.get(within).map(|it| *sum = [sum[0] + it[0], sum[1] + it[1]]).is_some()
                });
            }
            cumulative.push(sums);
        }
        Self { table, dimension, each, cumulative }
    }

    fn resembles(&self, other: &Self, slack: f64) -> bool {
        let (few, many) =
            if self.each.len() < other.each.len() { (self, other) } else { (other, self) };
        let equal = |few: &[Profile], many: &[Profile]| {
            Vec::from_iter(
                few.iter()
                    .map(|own| many.iter().filter_map(|it| equal_figures(own, it, slack)).max()),
            )
        };
        let each = equal(&few.each, &many.each);
        let in_all = |counts: &[Option<usize>]| counts.iter().copied().sum::<Option<usize>>();
        each.iter().any(|it| *it >= Some(LEAST_EQUAL[1]))
            || in_all(&each).max(in_all(&equal(&few.cumulative, &many.cumulative)))
                >= Some(LEAST_EQUAL[0])
    }
}

/// How many distinct figures are known and equal in both. `None` if any cannot be equal.
fn equal_figures(a: &Profile, b: &Profile, slack: f64) -> Option<usize> {
    let mut equal = HashSet::new();
    for (own, theirs) in a.iter().filter_map(|(within, own)| Some((own, b.get(within)?))) {
        if own[1] < theirs[0] || theirs[1] < own[0] {
            return None;
        }
        let is_known = own[0] > 0.0 && own[1] - own[0] <= 2.0 * slack;
        equal.extend((is_known && own == theirs).then_some(own[0].to_bits()));
    }
    Some(equal.len())
}
