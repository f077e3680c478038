//! Looks in another table for a column that restates the secret, by person or by group.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use spillcheck_table::{Column, Decimal, OrderBy, Table};

use super::agreement::{MANY, Pairing, is_mentioned, is_nearly_all};
use super::fields::Field;
use super::linkage::{Group, Key, Slice, join, key_sets, keys, slices, whole};

/// Of a column's words or codes, so many of the commonest are followed.
const MOST_WORDS: usize = 12;
/// A word in fewer rows than this could meet a rare value by luck.
const LEAST_USES: f64 = 3.0;
/// More of the secret's values are followed, while those times the groups are no more than this.
const MOST_COUNTS: usize = 20_000;
/// The most chance of a coincidence, which the tests of one table share out.
const MAX_COINCIDENCE: f64 = 1e-3;
/// So many figures must equal the secret's where a group has one; and more where it has a choice.
const LEAST_EQUAL: usize = 2;
const LEAST_EQUAL_OF_SEVERAL: usize = 6;
/// Each further slice is another try, and lengthens by this the odds that equal figures must beat.
const ODDS_FOR_A_SLICE: f64 = 50.0;

/// The position of such a column. `cells` has each of the other table's columns, as text.
pub fn restating_column(
    table: &Table,
    secret: &Column,
    names: &[String],
    cells: &[Vec<String>],
) -> Option<usize> {
    let name = format!("\"{}\"", secret.name().to_lowercase());
    let has_name =
        |cell: &String| cell.starts_with(['{', '[']) && cell.to_lowercase().contains(&name);
    if let Some(at) = cells.iter().position(|it| it.iter().any(has_name)) {
        return Some(at);
    }
    let (keys, values) = (keys(table, names, cells), commonest(secret.codes().flatten()));
    let fields = Vec::from_iter(cells.iter().map(|it| Field::of(it)));
    let luck = MAX_COINCIDENCE / key_sets(&keys).count() as f64;
    // Keys that tell all rows apart already gain nothing from more.
    let mut unique = Vec::<Vec<&Key>>::new();
    key_sets(&keys).find_map(|keys| {
        let has = |key: &&Key| keys.iter().any(|it| std::ptr::eq(*it, *key));
        if unique.iter().any(|it| it.iter().all(has)) {
            return None;
        }
        let groups = join(secret, &keys);
        unique.extend(groups.iter().all(|it| it.size == 1.0).then(|| keys.clone()));
        let link = Link { secret, values: &values, keys, fields: &fields };
        let of_whole = link.restating(&whole(&groups), link.keys[0].at, 1, luck);
        of_whole.or_else(|| link.mentioning(&groups)).or_else(|| {
            let slices = slices(&groups, &fields);
            slices.iter().find_map(|(by, it)| link.restating(it, *by, slices.len(), luck))
        })
    })
}

/// The other table, joined to the secret's by some keys.
struct Link<'a> {
    secret: &'a Column,
    /// The secret's, with their shares.
    values: &'a [(i128, f64)],
    keys: Vec<&'a Key<'a>>,
    fields: &'a [Field],
}

impl Link<'_> {
    fn is_amount(&self) -> bool {
        self.secret.kind().scale().is_some() && self.values.len() > MANY
    }

    /// The secret's total, if it is a number.
    fn total(&self, group: &Group) -> Option<f64> {
        let scale = self.secret.kind().scale()?;
        Some(
            group
                .counts
                .iter()
                .map(|(&code, count)| Decimal::new(code, scale).to_f64() * count)
                .sum(),
        )
    }

    /// The columns that say more than a key.
    fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.fields.len()).filter(|&at| self.keys.iter().all(|it| it.at != at || it.is_within))
    }

    /// A column that has a group's amount anywhere in any of the group's rows.
    fn mentioning(&self, groups: &[Group]) -> Option<usize> {
        if !self.is_amount() {
            return None;
        }
        let amounts = groups.iter().map(|it| self.total(it)).collect::<Option<Vec<_>>>()?;
        self.others().find(|&at| {
            let mentions = &self.fields[at].mentions;
            let own =
                |it: &Group| it.rows.iter().flat_map(|&row| &mentions[row]).copied().collect();
            is_mentioned(&amounts, &Vec::from_iter(groups.iter().map(own)))
        })
    }

    /// It is `listing` if being in the slice at all tells a value. `luck` is the most chance of a
    /// coincidence, in all of the `slices`.
    fn restating(&self, slice: &Slice, listing: usize, slices: usize, luck: f64) -> Option<usize> {
        let Self { secret, values, keys, fields } = self;
        let each = |of: &dyn Fn(&Group) -> f64| Vec::from_iter(slice.iter().map(|it| of(it.0)));
        let (is_amount, luck) = (self.is_amount(), luck / slices as f64);
        let (mut sizes, mut totals) = (each(&|it| it.size), Vec::new());
        let by_secret = keys.iter().position(|it| it.own.name() == secret.name());
        if let Some(at) = by_secret {
            // Each group is then those with one value, of a wider group.
            let (wider, mut sums) =
                (|it: &Group| [&it.key[..at], &it.key[at + 1..]].concat(), HashMap::new());
            slice.iter().for_each(|(it, _)| *sums.entry(wider(it)).or_insert(0.0) += it.size);
            totals.push(std::mem::replace(&mut sizes, each(&|it| sums[&wider(it)])));
        } else {
            let most = if is_amount { 1 } else { MOST_WORDS.max(MOST_COUNTS / slice.len().max(1)) };
            for &(code, share) in values.iter().take(most) {
                let counts = each(&|it| it.counts.get(&code).copied().unwrap_or(0.0));
                if is_nearly_all(counts.iter().sum(), sizes.iter().sum(), share, luck) {
                    return Some(listing);
                }
                totals.push(counts);
            }
            totals.extend(slice.iter().map(|it| self.total(it.0)).collect::<Option<Vec<_>>>());
        }
        let luck = luck / (totals.len() * fields.len()) as f64;
        let odds = ODDS_FOR_A_SLICE * (slices - 1) as f64;
        let restates = |figure: &[Option<f64>], least: usize, luck: f64| {
            let mut pairings =
                totals.iter().map(|totals| Pairing { figure, totals, sizes: &sizes });
            pairings.any(|it| it.is_equal(least, odds) || it.is_correlated(is_amount, luck))
        };
        let amounts = totals.last().filter(|_| is_amount && by_secret.is_none());
        let is_proportional = |figure: &[Option<f64>]| {
            amounts
                .is_some_and(|totals| Pairing { figure, totals, sizes: &sizes }.is_proportional())
        };
        self.others().find(|&at| {
            let Field { words, terms, numbers, .. } = &fields[at];
            let ends = |rows: &[usize]| [rows[0], rows[rows.len() - 1]];
            let is_single = slice.iter().map(|it| ends(&it.1)).all(|[a, b]| words[a] == words[b]);
            let least = if is_single { LEAST_EQUAL } else { LEAST_EQUAL_OF_SEVERAL };
            let terms_of =
                |rows: &[usize]| Vec::from_iter(rows.iter().flat_map(|&it| &terms[it]).copied());
            let terms = Vec::from_iter(slice.iter().map(|it| terms_of(&it.1)));
            let at_end = |end: usize| {
                let rows = || slice.iter().map(move |it| ends(&it.1)[end]);
                let words = Vec::from_iter(rows().map(|row| words[row]));
                let mut figures =
                    numbers.iter().map(|it| Vec::from_iter(rows().map(|row| it[row])));
                figures.any(|it| restates(&it, least, luck) || is_proportional(&it))
                    || indicators(&Vec::from_iter(words.chunks(1)))
                        .any(|it| restates(&it, least, luck))
                    || !is_amount && by_secret.is_none() && determines(&words, slice, luck)
            };
            (0..2 - usize::from(is_single)).any(at_end)
                || indicators(&Vec::from_iter(terms.iter().map(Vec::as_slice)))
                    .any(|it| restates(&it, least, luck / MOST_WORDS as f64))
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

/// For each of the commonest words that not every group has, 1 where a group has it.
fn indicators(groups: &[&[u32]]) -> impl Iterator<Item = Vec<Option<f64>>> {
    let common = commonest(groups.iter().copied().flatten().copied()).into_iter();
    let each = common.map(|(word, _)| {
        Vec::from_iter(groups.iter().map(|it| Some(f64::from(it.contains(&word)))))
    });
    let varied = each.filter(|it| it.contains(&Some(0.0))).take(MOST_WORDS);
    varied.filter(|it| it.iter().flatten().sum::<f64>() >= LEAST_USES)
}

/// Whether people with one word have one value, as under a finer code for it.
fn determines(words: &[u32], slice: &Slice, luck: f64) -> bool {
    let people = words.iter().zip(slice).filter(|(_, it)| it.0.size == 1.0);
    let people = people.filter_map(|(word, it)| Some((word, it.0.counts.keys().next()?)));
    let (mut sizes, mut counts) = (BTreeMap::new(), BTreeMap::new());
    for (word, value) in people.clone() {
        *sizes.entry(word).or_insert(0.0) += 1.0;
        *counts.entry((word, value)).or_insert(0.0) += 1.0;
    }
    // All but one of those with a word are a trial: whether another of them has the same value.
    let alike = counts.iter().map(|((word, _), count)| count * (count - 1.0) / sizes[word]).sum();
    let trials = sizes.values().map(|size| size - 1.0).sum();
    let by_luck = commonest(people.map(|it| it.1)).iter().map(|it| it.1 * it.1).sum();
    is_nearly_all(alike, trials, by_luck, luck)
}
