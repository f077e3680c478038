//! Looks in another table for a column that restates the secret, by person or by group.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use spillcheck_table::{Column, Decimal, OrderBy, Table};

use super::linkage::{Group, Key, Slice, join, key_sets, keys, slices, whole};

/// Of a column's words or codes, so many of the commonest are followed.
const MOST_WORDS: usize = 12;
/// A word in fewer rows than this could meet a rare value by luck.
const LEAST_USES: f64 = 3.0;
/// More of the secret's values are, while those times the groups are no more than this.
const MOST_COUNTS: usize = 20_000;
/// The least share of a figure's variance that the secret must explain: any, and an amount, which
/// grades and bands follow closely as a matter of course.
const LEAST_EXPLAINED: [f64; 2] = [0.64, 0.99];
const MAX_COINCIDENCE: f64 = 1e-4;
/// In fewer groups, those do so even then, and two columns of yes and no agree by luck.
const MANY: usize = 20;
/// A list gives a value away if this share of the people in it have that one.
const NEARLY_ALL: f64 = 0.9;

/// The position of such a column. `cells` has each of the other table's columns, as text.
pub fn restating_column(
    table: &Table,
    secret: &Column,
    names: &[String],
    cells: &[Vec<String>],
) -> Option<usize> {
    let field = format!("\"{}\"", secret.name());
    let holds_field = |cell: &String| cell.starts_with(['{', '[']) && cell.contains(&field);
    let (keys, values) = (keys(table, names, cells), commonest(secret.codes().flatten()));
    let by_keys = |keys: Vec<&Key>| {
        let (groups, link) = (join(secret, &keys), Link { secret, values: &values, keys, cells });
        link.restating(&whole(&groups), link.keys[0].at, MAX_COINCIDENCE).or_else(|| {
            let slices = slices(&groups, cells);
            let luck = MAX_COINCIDENCE / slices.len() as f64;
            slices.iter().find_map(|(by, slice)| link.restating(slice, *by, luck))
        })
    };
    cells
        .iter()
        .position(|it| it.iter().any(holds_field))
        .or_else(|| key_sets(&keys).find_map(by_keys))
}

/// The other table, joined to the secret's by some keys.
struct Link<'a> {
    secret: &'a Column,
    /// The secret's, with their shares.
    values: &'a [(i128, f64)],
    keys: Vec<&'a Key<'a>>,
    cells: &'a [Vec<String>],
}

impl Link<'_> {
    /// It is `listing` if being in the slice at all tells a value. `luck` is the most chance of a
    /// coincidence.
    fn restating(&self, slice: &Slice, listing: usize, luck: f64) -> Option<usize> {
        let Self { secret, values, keys, cells } = self;
        let each = |of: &dyn Fn(&Group) -> f64| Vec::from_iter(slice.iter().map(|it| of(it.0)));
        let is_amount = secret.kind().scale().is_some() && values.len() > MANY;
        let (mut sizes, mut totals) = (each(&|it| it.size), Vec::new());
        if let Some(at) = keys.iter().position(|it| it.own.name() == secret.name()) {
            // Each group is then those with one value, of a wider group.
            let (wider, mut sums) =
                (|it: &Group| [&it.key[..at], &it.key[at + 1..]].concat(), HashMap::new());
            slice.iter().for_each(|(it, _)| *sums.entry(wider(it)).or_insert(0.0) += it.size);
            totals.push(std::mem::replace(&mut sizes, each(&|it| sums[&wider(it)])));
        } else {
            let most = if is_amount { 1 } else { MOST_WORDS.max(MOST_COUNTS / slice.len().max(1)) };
            for &(code, share) in values.iter().take(most) {
                let counts = each(&|it| it.counts.get(&code).copied().unwrap_or(0.0));
                if is_selected(counts.iter().sum(), sizes.iter().sum(), share, luck) {
                    return Some(listing);
                }
                totals.push(counts);
            }
            totals.extend(secret.kind().scale().map(|scale| {
                let amount =
                    |(&code, count): (&i128, &f64)| Decimal::new(code, scale).to_f64() * count;
                each(&|it| it.counts.iter().map(amount).sum())
            }));
        }
        let restates = |figure: &Vec<_>| {
            let follows = |totals: &[f64]| follows(figure, totals, &sizes, is_amount, luck);
            totals.iter().any(|it| states(figure, it, &sizes) || follows(it))
        };
        let ends = 1 + usize::from(slice.iter().any(|(_, [first, last])| first != last));
        (0..cells.len()).filter(|&at| keys.iter().all(|it| it.at != at)).find(|&at| {
            let own = |end: usize| Vec::from_iter(slice.iter().map(|it| &*cells[at][it.1[end]]));
            (0..ends).any(|end| figures(&own(end)).iter().any(restates))
        })
    }
}

/// With their shares, the commonest first.
fn commonest<T: Ord + Copy>(values: impl Iterator<Item = T>) -> Vec<(T, f64)> {
    let mut counts = BTreeMap::new();
    values.for_each(|it| *counts.entry(it).or_insert(0usize) += 1);
    let (all, mut counts) = (counts.values().sum::<usize>(), Vec::from_iter(counts));
    counts.order_by_key(|it| Reverse(it.1));
    counts.into_iter().map(|(value, count)| (value, count as f64 / all as f64)).collect()
}

/// A column's numbers, with none for a mark such as `<5`; and whether it has each of its words.
fn figures(cells: &[&str]) -> Vec<Vec<Option<f64>>> {
    let number = |cell: &&str| {
        cell.replace(['%', '$', '£', '€', ','], "")
            .trim()
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite())
    };
    let has = |(word, _)| cells.iter().map(|it| Some(f64::from(*it == word))).collect();
    let is_common = |it: &(&str, f64)| (it.1 * cells.len() as f64).round() >= LEAST_USES;
    let words = commonest(cells.iter().copied()).into_iter().take(MOST_WORDS).filter(is_common);
    [cells.iter().map(number).collect()].into_iter().chain(words.map(has)).collect()
}

/// Whether being listed at all tells of a value that `having` of the `listed` have, and a `share` of
/// everyone. Luck is bounded as by Chernoff.
fn is_selected(having: f64, listed: f64, share: f64, luck: f64) -> bool {
    let own = having / listed;
    let surprise =
        |seen: f64, usual: f64| if seen > 0.0 { seen * libm::log(seen / usual) } else { 0.0 };
    own >= NEARLY_ALL.max((1.0 + share) / 2.0)
        && libm::exp(-listed * (surprise(own, share) + surprise(1.0 - own, 1.0 - share))) < luck
}

/// Whether `figure` is the total, the percentage or the mean itself, of however few groups.
fn states(figure: &[Option<f64>], totals: &[f64], sizes: &[f64]) -> bool {
    let rates =
        |per: f64| Vec::from_iter(totals.iter().zip(sizes).map(|(total, size)| per * total / size));
    let has_fractions = figure.iter().flatten().any(|it| it.fract() != 0.0);
    is_equal(figure, totals, 0.0)
        || is_equal(figure, &rates(100.0), 0.5)
        || has_fractions && is_equal(figure, &rates(1.0), 0.05)
}

/// Agreeing on 0 and 1 alone shows nothing.
fn is_equal(figure: &[Option<f64>], truths: &[f64], rounding: f64) -> bool {
    let mut pairs = figure.iter().zip(truths).filter_map(|(own, truth)| Some(((*own)?, truth)));
    pairs.clone().filter(|it| ![0.0, 1.0].contains(&it.0)).count() > 1
        && pairs.all(|(own, truth)| (own - truth).abs() < rounding + 1e-6)
}

/// Whether `figure`, as a rate or as a total, is correlated with the secret's rate beyond luck.
/// Scaling, rounding and slight noise leave that as it is.
fn follows(
    figure: &[Option<f64>],
    totals: &[f64],
    sizes: &[f64],
    is_amount: bool,
    luck: f64,
) -> bool {
    [0, 1].into_iter().any(|power| {
        let pair = |at: usize| Some([figure[at]? / sizes[at].powi(power), totals[at] / sizes[at]]);
        let pairs = Vec::from_iter((0..sizes.len()).filter_map(pair));
        let count = pairs.len() as f64;
        let means = [0, 1].map(|side| pairs.iter().map(|it| it[side]).sum::<f64>() / count);
        let spread = |a: usize, b: usize| {
            pairs.iter().map(|it| (it[a] - means[a]) * (it[b] - means[b])).sum::<f64>()
        };
        let distinct =
            |side: usize| HashSet::<_>::from_iter(pairs.iter().map(|it| it[side].to_bits())).len();
        let explained = spread(0, 1).powi(2) / (spread(0, 0) * spread(1, 1));
        explained > LEAST_EXPLAINED[usize::from(is_amount)]
            && (pairs.len() >= MANY || !is_amount)
            && libm::pow((1.0 - explained).max(0.0), count / 2.0 - 1.0) < luck
            && distinct(0).min(distinct(1)) > if pairs.len() < MANY { 2 } else { 1 }
    })
}
