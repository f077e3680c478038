//! Finds one dimension under two sets of labels: `Girls` for `Female`, or ages in wider bands.
//! Taken for two, they would hide what one table gives away of the other.

use std::collections::{BTreeSet, HashMap};

use super::margins::{margins, slack};
use super::runs::{Profile, Runs};
use crate::Options;
use crate::table::{Dimension, Entry, Table, folded, is_same, labels};

/// A dimension with more labels than this is known by a sample of them.
const MANY_LABELS: usize = 200;
const SAMPLE: usize = 20;
/// With no more labels than this, any set of them may be one of another dimension; otherwise only
/// neighbours may.
const FEW_LABELS: usize = 8;
/// The most chance that figures agree by luck, where one table shows what the other hides.
const MAX_COINCIDENCE: f64 = 0.15;
/// The same, where that may be so only of cells that could not be compared.
const MAX_COINCIDENCE_UNSEEN: f64 = 0.02;
/// One label that agrees, where the others do not, must be so many times less likely.
const ALONE: f64 = 100.0;

/// A number for each dimension's name with each of its labels.
type Numbers = HashMap<(String, String), usize>;

struct Profiles<'a> {
    table: &'a Table,
    dimension: &'a Dimension,
    labels: BTreeSet<String>,
    each: Vec<Profile>,
    /// Of the first label, the first two and so on, short of all; and then the same from the last.
    cumulative: Vec<Profile>,
    /// Of the labels that one wider label could gather, if they are few.
    sets: Vec<Profile>,
    /// The same, if they are not.
    runs: Runs,
    people: f64,
    hides: bool,
}

/// How well one profile fits another, with which it does not conflict.
#[derive(Clone, Copy)]
struct Fit {
    coincidence: f64,
    /// One has a figure that the other lacks.
    is_telling: bool,
}

/// Each such pair, with the later one's page.
pub(super) fn relabelled<'a>(
    tables: &'a [Table],
    options: &Options,
) -> Vec<(usize, [&'a Dimension; 2])> {
    let (mut all, mut found) = (Vec::new(), Vec::<(usize, [&Dimension; 2])>::new());
    let is_compared = |own: &Dimension| {
        let is_called = |given: &String| {
            own.labels.iter().chain([&own.name]).any(|it| folded(it) == folded(given))
        };
        !options.distinct.iter().any(is_called)
    };
    let mut numbers = Numbers::new();
    for table in tables.iter().filter(|_| tables.len() > 1) {
        let own = (0..table.dimensions.len()).filter(|&at| is_compared(&table.dimensions[at]));
        all.extend(own.map(|at| Profiles::of(table, at, options, &mut numbers)));
    }
    let has = |table: &Table, wanted| table.dimensions.iter().any(|it| is_same(it, wanted));
    for (nth, second) in all.iter().enumerate() {
        for first in &all[..nth] {
            let pair = [first.dimension, second.dimension];
            // With the same labels, each has been held against its namesake already.
            if (pair[0].labels.len() <= 2 || first.labels != second.labels)
                && !has(first.table, pair[1])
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

fn sum(a: &Profile, b: &Profile) -> Profile {
    let both = a.iter().filter_map(|(within, own)| Some((within, own, b.get(within)?)));
    both.map(|(within, a, b)| (*within, [a[0] + b[0], a[1] + b[1]])).collect()
}

impl<'a> Profiles<'a> {
    fn of(table: &'a Table, at: usize, options: &Options, numbers: &mut Numbers) -> Self {
        let (dimension, count) = (&table.dimensions[at], table.dimensions[at].labels.len());
        let mut each = vec![Profile::new(); count];
        for (by, other) in table.dimensions.iter().enumerate() {
            let name = if other.is_named { folded(&other.name) } else { String::new() };
            let number = |label: &String| {
                let next = numbers.len();
                *numbers.entry((name.clone(), folded(label))).or_insert(next)
            };
            let within = Vec::from_iter(other.labels.iter().map(number));
            for ([own, theirs], sum) in margins(table, [at, by], options) {
                each[own as usize - 1].insert((by != at).then(|| within[theirs as usize - 1]), sum);
            }
        }
        let (mut cumulative, mut sets) = (Vec::<Profile>::new(), Vec::new());
        for is_reversed in [false, true] {
            for nth in 1..count {
                let own = &each[if is_reversed { count - nth } else { nth - 1 }];
                cumulative.push(
                    cumulative.last().filter(|_| nth > 1).map_or(own.clone(), |it| sum(it, own)),
                );
            }
        }
        for own in each.iter().filter(|_| count <= FEW_LABELS) {
            let wider = Vec::from_iter(sets.iter().map(|it| sum(it, own)));
            sets.extend([own.clone()].into_iter().chain(wider));
        }
        sets.pop();
        let runs = Runs::of(if count > FEW_LABELS { &each } else { &[] });
        let people = each.iter().filter_map(|it| it.get(&None)).map(|it| it[0]).sum();
        let hides = table.figures.iter().any(|it| matches!(it.entry, Entry::Hidden(..)));
        let labels = labels(dimension);
        Self { table, dimension, labels, each, cumulative, sets, runs, people, hides }
    }

    fn resembles(&self, other: &Self, slack: f64) -> bool {
        let (few, many) =
            if self.each.len() < other.each.len() { (self, other) } else { (other, self) };
        let is_sampled = few.each.len() > MANY_LABELS;
        let [own, theirs] = [self, other].map(|it| &it.table.dimensions);
        let is_linked = own.iter().any(|a| theirs.iter().any(|b| is_same(a, b)));
        let is_fine =
            own.len().max(theirs.len()) > 2 || own.len().min(theirs.len()) > 1 && !is_linked;
        let is_fine = (is_fine || is_sampled) && (self.hides || other.hides);
        let is_enough = |Fit { coincidence, is_telling }| {
            is_telling && coincidence < MAX_COINCIDENCE
                || is_fine && coincidence < MAX_COINCIDENCE_UNSEEN
        };
        let leading = &few.cumulative[..few.cumulative.len() / 2];
        let ways = [
            (&*few.each, &many.each, None),
            (&few.each, &many.sets, Some(&many.runs)),
            (leading, &many.cumulative, None),
        ];
        ways.into_iter().any(|(own, choices, runs)| {
            // The totals of runs are spread over their own table's people, however few those are.
            let density = choices.len() as f64 / few.people.max(many.people)
                + runs.map_or(0, Runs::count) as f64 / many.people.max(1.0);
            let luck = density * (1.0 + 2.0 * slack);
            let best = |own| {
                let near = runs.map_or(Vec::new(), |it| it.near(own));
                let fits =
                    choices.iter().chain(&near).filter_map(|it| Fit::of(own, it, luck, slack));
                fits.min_by(|a, b| a.coincidence.total_cmp(&b.coincidence))
            };
            let own = own.iter().step_by(if is_sampled { own.len() / SAMPLE } else { 1 });
            let fits = Vec::from_iter(own.clone().filter_map(best));
            let mut whole = Fit {
                coincidence: fits.iter().map(|it| it.coincidence).product(),
                is_telling: fits.iter().any(|it| it.is_telling),
            };
            if own.len() == few.each.len() && own.len() > 1 {
                // One label follows from the others, and is no evidence.
                whole.coincidence /=
                    fits.iter().map(|it| it.coincidence).fold(f64::MIN_POSITIVE, f64::max);
            }
            fits.len() == own.len() && is_enough(whole)
                || fits
                    .iter()
                    .any(|&it| is_enough(Fit { coincidence: it.coincidence * ALONE, ..it }))
        })
    }
}

impl Fit {
    /// `luck` is the chance that a first figure is met. Each further one lies within about its
    /// square root of where it would be expected.
    fn of(a: &Profile, b: &Profile, luck: f64, slack: f64) -> Option<Self> {
        let (a, b) = if a.len() < b.len() { (a, b) } else { (b, a) };
        let (mut equal, mut is_telling) = (Vec::new(), false);
        let is_known = |it: &[f64; 2]| it[1] - it[0] <= 2.0 * slack;
        for (own, theirs) in a.iter().filter_map(|(within, own)| Some((own, b.get(within)?))) {
            if own[1] < theirs[0] || theirs[1] < own[0] {
                return None;
            }
            is_telling |= is_known(own) != is_known(theirs);
            equal.extend((is_known(own) && own[0] > 0.0 && own == theirs).then_some(own[0]));
        }
        equal.sort_by(f64::total_cmp);
        equal.dedup();
        // The largest is the first; of three or more, another is what the rest leave of it.
        let further = equal.iter().rev().skip(1 + usize::from(equal.len() > 2));
        let chance =
            further.fold(luck, |all, it| all * ((1.0 + 2.0 * slack) / (1.0 + it.sqrt())).min(1.0));
        Some(Self { coincidence: if equal.is_empty() { 1.0 } else { chance.min(1.0) }, is_telling })
    }
}
