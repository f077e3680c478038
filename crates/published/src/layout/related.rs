//! What the figures say of tables that their names do not link, or that were said to be apart.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::margins::margins;
use crate::Options;
use crate::table::{Dimension, Entry, Table, folded};

/// Fewer figures than this in common say nothing of two tables.
const LEAST_COMMON: usize = 3;
/// Labels that any two questions may have in common.
const ANSWERS: [&str; 8] = ["yes", "no", "y", "n", "true", "false", "0", "1"];

/// For each label of a dimension, the least and most people that it can have in one table.
type Totals = BTreeMap<String, [f64; 2]>;

/// Two dimensions that have the same labels under different names, and totals that could be equal.
/// Two questions with the same choice of answers have other totals, and are no such pair.
pub(super) struct Synonym {
    pub page: usize,
    /// The earlier table's, and that on `page`.
    pub names: [String; 2],
    /// Several totals are known in both, so they now have one name.
    pub is_sure: bool,
}

pub(super) fn unify_names(tables: &mut [Table], options: &Options) -> Vec<Synonym> {
    let mut named = Vec::new();
    for (place, table) in tables.iter().enumerate() {
        let own = (0..table.dimensions.len()).filter(|&at| table.dimensions[at].is_named);
        named.extend(own.map(|at| (place, at, totals(table, at, options))));
    }
    let mut found = Vec::new();
    for (nth, (second, b, theirs)) in named.iter().enumerate() {
        for (first, a, own) in &named[..nth] {
            let Some(is_sure) = agreement(own, theirs) else { continue };
            let names = [(*first, *a), (*second, *b)]
                .map(|(table, at)| tables[table].dimensions[at].name.clone());
            let is_called = |it: &Dimension, name: &str| folded(&it.name) == folded(name);
            let has_both = |table: &Table| {
                names.iter().all(|name| table.dimensions.iter().any(|it| is_called(it, name)))
            };
            if tables.iter().any(has_both) {
                continue;
            }
            let all = tables.iter_mut().flat_map(|it| &mut it.dimensions);
            all.filter(|it| is_sure && is_called(it, &names[1]))
                .for_each(|it| it.name = names[0].clone());
            found.push(Synonym { page: tables[*second].page, names, is_sure });
        }
    }
    found.retain(|it| {
        it.is_sure
            || it
                .names
                .iter()
                .all(|name| tables.iter().flat_map(|it| &it.dimensions).any(|it| it.name == *name))
    });
    found
}

/// `None` if two dimensions cannot be one. Otherwise whether several totals are known, and equal, in both.
fn agreement(a: &Totals, b: &Totals) -> Option<bool> {
    let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let mut equal = 0;
    for (label, own) in few {
        let theirs = many.get(label).filter(|it| it[0] <= own[1] && own[0] <= it[1])?;
        equal += usize::from(own == theirs && own[0] == own[1] && own[0] > 0.0);
    }
    (few.len() > 1 && !few.keys().all(|it| ANSWERS.contains(&&**it))).then_some(equal > 1)
}

fn totals(table: &Table, at: usize, options: &Options) -> Totals {
    let label = |key: u32| folded(&table.dimensions[at].labels[key as usize - 1]);
    margins(table, [at, at], options).into_iter().map(|([key, _], sum)| (label(key), sum)).collect()
}

/// A table that shows no more than another under any labels, as that of the girls does beside that
/// of all pupils. What is left over is a table too, which nothing here would audit.
pub(super) fn part_of_another(tables: &[Table]) -> Option<[&Table; 2]> {
    let shown = |table: &Table| -> HashMap<BTreeSet<String>, f64> {
        let figures = table.figures.iter().filter_map(|figure| {
            let Entry::Number(number) = figure.entry else { return None };
            let own = figure.key.iter().zip(&table.dimensions).filter(|(key, _)| **key != 0);
            let labels = own.map(|(&key, it)| folded(&it.labels[key as usize - 1]));
            Some((labels.collect(), number.to_f64()))
        });
        figures.collect()
    };
    let all = Vec::from_iter(tables.iter().map(shown));
    let is_part = |&(part, whole): &(usize, usize)| {
        let mut pairs =
            all[part].iter().filter_map(|(labels, own)| Some((own, all[whole].get(labels)?)));
        part != whole
            && pairs.clone().count() >= LEAST_COMMON
            && pairs.all(|(own, theirs)| own <= theirs)
    };
    let mut pairs = (0..all.len()).flat_map(|whole| (0..all.len()).map(move |part| (part, whole)));
    pairs.find(is_part).map(|(part, whole)| [&tables[part], &tables[whole]])
}
