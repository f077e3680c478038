//! Record linkage: joins another table to the secret's by the keys that they share, and looks for a
//! column that restates the secret, by person or by group. Where the secret has few values, a match
//! of values alone says nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use spillcheck_table::{Column, Decimal, OrderBy, Table, Value};

/// The tables are joined by every set of so many keys.
const MOST_KEYS: usize = 4;
/// Of a column of words, so many of the commonest are followed.
const MOST_VALUES: usize = 12;
/// The least share of a figure's variance that the secret must explain, and the most chance of luck.
const LEAST_EXPLAINED: f64 = 0.64;
const MAX_COINCIDENCE: f64 = 1e-4;
/// Two columns of yes and no agree by luck in fewer rows.
const FEWEST_BINARY: usize = 20;

/// A column of the other table that has the values of one of the secret's table.
struct Key<'a> {
    at: usize,
    own: &'a Column,
    codes: Vec<Option<i128>>,
}

/// A row of the other table, and how many of the people that it is about have each value.
struct Joined {
    row: usize,
    counts: BTreeMap<i128, f64>,
    size: f64,
}

/// The position of such a column. `cells` has each of the other table's columns, as text.
pub fn restating_column(
    table: &Table,
    secret: &Column,
    names: &[String],
    cells: &[Vec<String>],
) -> Option<usize> {
    let keys = keys(table, names, cells);
    let values = commonest(secret.codes().flatten());
    (1..1usize << keys.len()).find_map(|bits| {
        let keys =
            Vec::from_iter((0..keys.len()).filter(|at| bits >> at & 1 == 1).map(|at| &keys[at]));
        let joined = join(secret, &keys);
        let each = |of: &dyn Fn(&Joined) -> f64| Vec::from_iter(joined.iter().map(of));
        let sizes = each(&|it| it.size);
        let mut totals = Vec::from_iter(
            values.iter().map(|code| each(&|it| it.counts.get(code).copied().unwrap_or(0.0))),
        );
        if let Some(scale) = secret.kind().scale() {
            let amount = |(&code, count): (&i128, &f64)| Decimal::new(code, scale).to_f64() * count;
            totals.push(each(&|it| it.counts.iter().map(amount).sum()));
        }
        // Grouped by the secret itself, only the sizes of the groups can tell of it.
        let is_by_secret = keys.iter().any(|it| it.own.name() == secret.name());
        (0..cells.len()).filter(|&at| keys.iter().all(|it| it.at != at)).find(|&at| {
            let own = Vec::from_iter(joined.iter().map(|it| &*cells[at][it.row]));
            figures(&own).iter().any(|figure| match is_by_secret {
                true => is_equal(figure, &sizes, 0.0),
                false => totals
                    .iter()
                    .any(|it| states(figure, it, &sizes) || follows(figure, it, &sizes)),
            })
        })
    })
}

/// Those of the same name first, and then those that have most of a column's values.
fn keys<'a>(table: &'a Table, names: &[String], cells: &[Vec<String>]) -> Vec<Key<'a>> {
    let ranked = |at: usize, own: &'a Column| {
        let code = |cell: &String| {
            let value = match own.kind().scale() {
                Some(_) => Value::Number(cell.parse().ok()?),
                None => Value::Text(cell.as_str().into()),
            };
            own.kind().code(&value).filter(|it| own.domain().binary_search(it).is_ok())
        };
        let codes = Vec::from_iter(cells[at].iter().map(code));
        let known = HashSet::<_>::from_iter(codes.iter().flatten()).len();
        let rank = (names[at] == **own.name(), 100 * known / own.domain().len().max(1), known);
        let is_mostly_known = 2 * codes.iter().flatten().count() > codes.len();
        (known > 1 && (rank.0 || is_mostly_known)).then_some((rank, Key { at, own, codes }))
    };
    let best = |at| table.columns().iter().filter_map(|own| ranked(at, own)).max_by_key(|it| it.0);
    let mut keys = Vec::from_iter((0..cells.len()).filter_map(best));
    keys.order_by_key(|it| Reverse(it.0));
    keys.into_iter().take(MOST_KEYS).map(|it| it.1).collect()
}

/// The first row of the other table for each group.
fn join(secret: &Column, keys: &[&Key]) -> Vec<Joined> {
    let (mut places, mut joined) = (HashMap::new(), Vec::new());
    for row in 0..keys[0].codes.len() {
        if let Some(key) = keys.iter().map(|it| it.codes[row]).collect::<Option<Vec<_>>>() {
            places.entry(key).or_insert_with(|| {
                joined.push(Joined { row, counts: BTreeMap::new(), size: 0.0 });
                joined.len() - 1
            });
        }
    }
    for (row, code) in secret.codes().enumerate() {
        let key = keys.iter().map(|it| it.own.code(row)).collect::<Option<Vec<_>>>();
        if let Some((&at, code)) = key.and_then(|it| places.get(&it)).zip(code) {
            *joined[at].counts.entry(code).or_default() += 1.0;
            joined[at].size += 1.0;
        }
    }
    joined.retain(|it| it.size > 0.0);
    joined
}

fn commonest<T: Ord + Copy>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut counts = BTreeMap::new();
    values.for_each(|it| *counts.entry(it).or_insert(0usize) += 1);
    let mut counts = Vec::from_iter(counts);
    counts.order_by_key(|it| Reverse(it.1));
    counts.into_iter().take(MOST_VALUES).map(|it| it.0).collect()
}

/// A column's numbers, with none for a mark such as `<5`; or else whether it has each of its words.
fn figures(cells: &[&str]) -> Vec<Vec<Option<f64>>> {
    let number =
        |cell: &&str| cell.trim_end_matches('%').parse().ok().filter(|it: &f64| it.is_finite());
    let numbers = Vec::from_iter(cells.iter().map(number));
    if numbers.iter().flatten().count() > 1 {
        return vec![numbers];
    }
    let has = |word| cells.iter().map(|it| Some(f64::from(*it == word))).collect();
    commonest(cells.iter().copied()).into_iter().map(has).collect()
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
fn follows(figure: &[Option<f64>], totals: &[f64], sizes: &[f64]) -> bool {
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
        explained > LEAST_EXPLAINED
            && libm::pow((1.0 - explained).max(0.0), count / 2.0 - 1.0) < MAX_COINCIDENCE
            && distinct(0).min(distinct(1)) > if pairs.len() < FEWEST_BINARY { 2 } else { 1 }
    })
}
