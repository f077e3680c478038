//! Record linkage: joins another table to the secret's, by the keys that they seem to share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use spillcheck_table::{Column, OrderBy, Table, Value};

use super::fields::{Field, terms};

const MOST_KEYS: usize = 6;
/// Of the terms in a text that could name a person, so many are tried.
const MOST_NAMES: usize = 8;
/// A table in long form is sliced by so many columns, each with at most so many values.
const MOST_SLICING: usize = 3;
const MOST_SLICES: usize = 64;
/// A slice has this many groups, or all.
const LEAST_GROUPS: usize = 5;

/// A column of the other table that has the values of one of the secret's table.
pub(super) struct Key<'a> {
    pub at: usize,
    pub own: &'a Column,
    /// The values lie within longer texts, as in a log.
    pub is_within: bool,
    codes: Vec<Option<i128>>,
}

/// The people whom some rows of the other table are about.
pub(super) struct Group {
    pub rows: Vec<usize>,
    pub key: Vec<i128>,
    /// How many have each value of the secret.
    pub counts: BTreeMap<i128, f64>,
    pub size: f64,
}

/// Some groups, each with some of its rows.
pub(super) type Slice<'a> = Vec<(&'a Group, Vec<usize>)>;

/// Those of the same name first, and then those that have most of a column's values. A column of
/// small numbers may fit two.
pub(super) fn keys<'a>(table: &'a Table, names: &[String], cells: &[Vec<String>]) -> Vec<Key<'a>> {
    let ranked = |at: usize, own: &'a Column| {
        let known =
            |value| own.kind().code(&value).filter(|it| own.domain().binary_search(it).is_ok());
        let text = |text: &str| known(Value::Text(text.into()));
        let code = |cell: &str| match own.kind().scale() {
            Some(_) => known(Value::Number(cell.parse().ok()?)),
            None => text(cell)
                .or_else(|| text(&cell.to_lowercase()))
                .or_else(|| text(&cell.to_uppercase())),
        };
        let mut codes = Vec::from_iter(cells[at].iter().map(|it| code(it)));
        let is_name = 2 * own.domain().len() > own.codes().count();
        let is_within = is_name && codes.iter().all(Option::is_none);
        if is_within {
            codes = named_within(&cells[at], &code);
        }
        let known = distinct(&codes);
        // Any text may hold a few numbers that happen to be somebody's.
        let is_few = 4 * known < own.domain().len().min(codes.iter().flatten().count());
        if is_within && is_few && own.kind().scale().is_some() {
            return None;
        }
        let rank =
            (names[at] == **own.name(), !is_within, 100 * known / own.domain().len().max(1), known);
        let is_mostly_known = 2 * codes.iter().flatten().count() > codes.len();
        (known > 1 && (rank.0 || is_within || is_mostly_known))
            .then_some((rank, Key { at, own, is_within, codes }))
    };
    let mut keys = Vec::new();
    for at in 0..cells.len() {
        let own = Vec::from_iter(table.columns().iter().filter_map(|own| ranked(at, own)));
        let best = own.iter().map(|it| it.0).max();
        keys.extend(own.into_iter().filter(|it| Some(it.0) == best).take(2));
    }
    keys.order_by_key(|it| Reverse(it.0));
    keys.into_iter().take(MOST_KEYS).map(|it| it.1).collect()
}

fn distinct(codes: &[Option<i128>]) -> usize {
    HashSet::<_>::from_iter(codes.iter().flatten()).len()
}

/// Whom each text names. Of its first name, its second and so on, the one that varies most is taken.
fn named_within(cells: &[String], code: &dyn Fn(&str) -> Option<i128>) -> Vec<Option<i128>> {
    let names = |cell: &String| {
        let addresses = cell.split(|it: char| !it.is_alphanumeric() && !"-_.@".contains(it));
        let addresses = addresses.filter(|it| it.contains('@')).map(|it| it.trim_end_matches('.'));
        let all = addresses.chain(terms(cell)).filter(|_| cell.contains(char::is_alphabetic));
        Vec::from_iter(all.filter_map(code).take(MOST_NAMES))
    };
    let names = Vec::from_iter(cells.iter().map(names));
    let nth = |nth: usize| Vec::from_iter(names.iter().map(|it| it.get(nth).copied()));
    (0..MOST_NAMES).rev().map(nth).max_by_key(|it| distinct(it)).unwrap_or_default()
}

/// Each set of `keys` that uses no column twice, after its subsets.
pub(super) fn key_sets<'a>(keys: &'a [Key<'a>]) -> impl Iterator<Item = Vec<&'a Key<'a>>> {
    let set = |bits: usize| {
        Vec::from_iter((0..keys.len()).filter(|at| bits >> at & 1 == 1).map(|at| &keys[at]))
    };
    (1..1 << keys.len()).map(set).filter(|set| {
        let clashes = |a: &Key, b: &Key| a.at == b.at || a.own.name() == b.own.name();
        (1..set.len()).all(|at| set[..at].iter().all(|it| !clashes(it, set[at])))
    })
}

pub(super) fn join(secret: &Column, keys: &[&Key]) -> Vec<Group> {
    let (mut places, mut groups) = (HashMap::new(), Vec::new());
    for row in 0..keys[0].codes.len() {
        if let Some(key) = keys.iter().map(|it| it.codes[row]).collect::<Option<Vec<_>>>() {
            let at = *places.entry(key.clone()).or_insert(groups.len());
            groups.extend((at == groups.len()).then(|| Group {
                rows: Vec::new(),
                key,
                counts: BTreeMap::new(),
                size: 0.0,
            }));
            groups[at].rows.push(row);
        }
    }
    let mut key = Vec::new();
    for (row, code) in secret.codes().enumerate() {
        key.clear();
        key.extend(keys.iter().map_while(|it| it.own.code(row)));
        if let Some((&at, code)) = places.get(&key).zip(code) {
            *groups[at].counts.entry(code).or_default() += 1.0;
            groups[at].size += 1.0;
        }
    }
    groups.retain(|it| it.size > 0.0);
    groups
}

pub(super) fn whole(groups: &[Group]) -> Slice<'_> {
    groups.iter().map(|it| (it, it.rows.clone())).collect()
}

/// Where groups have several rows, as for each year or each attribute: the rows with one value in
/// a column that tells those apart, with that column.
pub(super) fn slices<'a>(groups: &'a [Group], fields: &[Field]) -> Vec<(usize, Slice<'a>)> {
    let by_column = |at: usize| {
        let mut slices = BTreeMap::<u32, Slice>::new();
        for (group, &row) in groups.iter().flat_map(|it| it.rows.iter().map(move |row| (it, row))) {
            let slice = slices.entry(fields[at].words[row]).or_default();
            match slice.last_mut().filter(|it| std::ptr::eq(it.0, group)) {
                Some((_, rows)) => rows.push(row),
                None => slice.push((group, vec![row])),
            }
            if slices.len() > MOST_SLICES {
                return None;
            }
        }
        let told_apart: usize = slices.values().map(Vec::len).sum();
        (told_apart > groups.len()).then_some((told_apart, at, slices))
    };
    let mut columns = Vec::from_iter((0..fields.len()).filter_map(by_column));
    columns.order_by_key(|it| Reverse(it.0));
    let columns = columns.into_iter().take(MOST_SLICING);
    let all = columns.flat_map(|(_, at, slices)| slices.into_values().map(move |it| (at, it)));
    all.filter(|it| it.1.len() >= LEAST_GROUPS.min(groups.len())).collect()
}
