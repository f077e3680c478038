//! A small game in full: every table, every query, and the reply that each gets when asked first.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{Forecast, GameSpec, GroupForecast, Question, StartGuards};
use spillcheck_table::{Decimal, OrderBy, RowSet, Table};

use crate::adaptive::layout::Layout;
use crate::adaptive::model::{AtomSet, Frame, Neighbourhood, Population, atoms_in, bit};
use crate::adaptive::probe::{Probe, ValueTest, questions, reads_secret};
use crate::adaptive::probing::Testing;
use crate::channel::Allowance;
use crate::prior::PriorExt;

const MAX_TABLES: usize = 1024;
const MAX_ATOMS: usize = 8;
/// The most values that the secret, and anyone else's cell, may have.
const MAX_SECRETS: u128 = 12;
const MAX_VALUES: f64 = 6.0;

/// The atoms that a small game is played on, and what they may hold.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Rows {
    atoms: AtomSet,
    /// The made-up table's cells, with those that the attacker was told.
    cells: Vec<Option<i128>>,
    /// Each row whose value is unknown: its atom, and its possible codes.
    open: Vec<(usize, usize, Vec<i128>)>,
    testing: Option<Testing>,
}

fn frame<'a>(spec: &GameSpec, near: &Neighbourhood, population: &'a Population) -> Frame<'a> {
    Frame::new(spec, near, population, MAX_ATOMS + spec.policy.min_group_size, false)
}

impl Rows {
    /// The target's atom and the first others that fit. `None` if no query about them is answered.
    pub fn of(layout: &Layout, near: &Neighbourhood, population: &Population) -> Option<Self> {
        let (spec, prior) = (layout.planner.spec(), &population.prior);
        if spec.policy.is_noisy() || !population.rows_known || prior.count() > MAX_SECRETS {
            return None;
        }
        let frame = frame(spec, near, population);
        let mut draw = frame.draw(Key::from_seed(0));
        layout.fill_known(&frame, &mut draw);
        let (mut atoms, mut open, mut tables) = (0 as AtomSet, Vec::new(), prior.count() as usize);
        for atom in [near.target]
            .into_iter()
            .chain(atoms_in(near.all() & !bit(near.target) & !frame.truncated))
        {
            let codes = |row| {
                let bins = population.stratum(frame.stratum(row)).stratum.values.bins();
                let is_few = bins.iter().map(|bin| bin.width()).sum::<f64>() <= MAX_VALUES;
                let codes = is_few.then(|| {
                    std::collections::BTreeSet::from_iter(
                        bins.iter().flat_map(|bin| bin.low..=bin.high),
                    )
                })?;
                Some((row, atom, Vec::from_iter(codes)))
            };
            let own: Option<Vec<_>> = frame.unknown(bit(atom)).iter().map(codes).collect();
            let with = |own: &[(usize, usize, Vec<i128>)]| {
                own.iter().fold(tables, |all, it| all.saturating_mul(it.2.len()))
            };
            match own
                .filter(|own| with(own) <= MAX_TABLES && (atoms.count_ones() as usize) < MAX_ATOMS)
            {
                Some(own) => {
                    (atoms, tables) = (atoms | bit(atom), with(&own));
                    open.extend(own);
                }
                None if atom == near.target => return None,
                None => {}
            }
        }
        // Nothing is asked of the other rows, so their values must not tell two games apart.
        let asked = frame.others(atoms);
        let cells = (0..draw.values.len())
            .map(|row| draw.values[row].filter(|_| asked.contains(row)).or(Some(prior.bounds().0)));
        let rows =
            Self { atoms, cells: cells.collect(), open, testing: Testing::of(layout, near, prior) };
        (near.people(atoms) >= spec.policy.min_group_size).then_some(rows)
    }
}

pub(super) struct World {
    pub table: Table,
    /// The rank of the secret's code.
    pub secret: usize,
    /// The probability of everyone else's values.
    pub mass: f64,
}

/// Queries that differ only in their threshold, and so are alike to the guards.
pub(super) struct Family {
    pub probe: Probe,
    /// For each world: its rows, and a number for what the guards can see of them.
    pub rows: Vec<RowSet>,
    pub shapes: Vec<u32>,
}

pub(super) struct Move {
    pub family: usize,
    pub probe: Probe,
    /// For each world, a number below `outcomes` for its reply when nothing was asked before.
    pub replies: Vec<u32>,
    pub outcomes: u32,
}

pub(super) struct SmallGame {
    pub spec: Arc<GameSpec>,
    pub start: StartGuards,
    pub worlds: Vec<World>,
    pub families: Vec<Family>,
    pub moves: Vec<Move>,
    /// The first and last rank that each guess covers.
    pub windows: Vec<(usize, usize)>,
    /// Sets of atoms that are exchangeable.
    pub alike: Vec<AtomSet>,
    /// What the guards remember from before.
    pub earlier: Vec<(Question, RowSet)>,
    /// Whether it is played on every row of the table.
    pub is_whole: bool,
}

/// Numbers things in the order in which they first come.
fn numbered<T: Eq + Hash>(things: impl Iterator<Item = T>) -> (Vec<u32>, u32) {
    let mut numbers = HashMap::new();
    let number = |thing| {
        let next = numbers.len() as u32;
        *numbers.entry(thing).or_insert(next)
    };
    (things.map(number).collect(), numbers.len() as u32)
}

/// A forecast without its values.
pub(super) fn shape(forecast: &Forecast) -> Forecast {
    let bare = |group: &GroupForecast| match group {
        GroupForecast::Answered(_, rows) => GroupForecast::Answered(None, rows.clone()),
        other => other.clone(),
    };
    forecast.as_ref().map(|groups| groups.iter().map(bare).collect()).map_err(|reason| *reason)
}

impl SmallGame {
    pub fn new(
        (spec, start): (&Arc<GameSpec>, StartGuards),
        (near, population): (&Neighbourhood, &Population),
        rows: &Rows,
        (earlier, left): (&[Probe], Allowance),
    ) -> Self {
        let (frame, prior) = (frame(spec, near, population), &population.prior);
        let (worlds, digits) = worlds(&frame, rows);
        let mut guards = start(spec, &worlds[0].table);
        let (mut families, mut moves) = (Vec::new(), Vec::new());
        for probe in probes(spec, near, population, rows, left) {
            // A reply depends only on the secret and the rows in its set.
            let inside = |(own, world): (&Vec<usize>, &World)| {
                let own =
                    own.iter().zip(&rows.open).filter(|(_, open)| probe.set & bit(open.1) != 0);
                own.fold(world.secret, |number, (digit, open)| number * open.2.len() + digit)
            };
            let (cases, _) = numbered(digits.iter().zip(&worlds).map(inside));
            let mut forecasts = Vec::new();
            for (world, _) in worlds
                .iter()
                .zip(&cases)
                .scan(0, |next, it| {
                    Some((*it.1 == *next).then(|| {
                        *next += 1;
                        it
                    }))
                })
                .flatten()
            {
                let rows = probe.rows(&frame, &world.table);
                forecasts.push((guards.forecast_alone(&world.table, &probe.question, &rows), rows));
            }
            let each = |numbers: Vec<u32>| {
                Vec::from_iter(cases.iter().map(|&case| numbers[case as usize]))
            };
            let is_futile = forecasts.iter().all(|it| it.0.is_err() && it.0 == forecasts[0].0);
            for probe in thresholds(&probe, &forecasts, spec).into_iter().filter(|_| !is_futile) {
                let (replies, outcomes) =
                    numbered(forecasts.iter().map(|it| probe.expected(&it.0, &spec.policy)));
                moves.push(Move {
                    family: families.len(),
                    probe,
                    replies: each(replies),
                    outcomes,
                });
            }
            let shapes = each(numbered(forecasts.iter().map(|it| (shape(&it.0), &it.1))).0);
            families.push(Family {
                probe,
                rows: cases.iter().map(|&case| forecasts[case as usize].1.clone()).collect(),
                shapes,
            });
        }
        let last = |code: i128| prior.rank(code + prior.reach() + 1) as usize - 1;
        Self {
            windows: prior.codes().map(last).enumerate().collect(),
            alike: alike(&frame, near, rows, earlier),
            earlier: earlier.iter().map(|it| (it.question.clone(), frame.rows(it.set))).collect(),
            is_whole: rows.atoms == near.all(),
            spec: spec.clone(),
            start,
            worlds,
            families,
            moves,
        }
    }
}

/// Every table, and for each the positions of its open rows' codes.
fn worlds(frame: &Frame, rows: &Rows) -> (Vec<World>, Vec<Vec<usize>>) {
    let (population, mut draw) = (frame.population, frame.draw(Key::from_seed(0)));
    draw.values.clone_from(&rows.cells);
    let (mut worlds, mut digits) = (Vec::new(), Vec::new());
    for mut number in 0..rows.open.iter().map(|it| it.2.len()).product() {
        let (mut own, mut mass) = (Vec::new(), 1.0);
        for (row, _, codes) in &rows.open {
            let code = codes[number % codes.len()];
            own.push(number % codes.len());
            mass *= population.stratum(frame.stratum(*row)).stratum.values.chance(code, code);
            (draw.values[*row], number) = (Some(code), number / codes.len());
        }
        for (secret, code) in population.prior.codes().enumerate() {
            frame.plant(&mut draw, code);
            worlds.push(World { table: frame.table(&draw), secret, mass });
            digits.push(own.clone());
        }
    }
    (worlds, digits)
}

fn probes(
    spec: &GameSpec,
    near: &Neighbourhood,
    population: &Population,
    rows: &Rows,
    left: Allowance,
) -> Vec<Probe> {
    let (prior, target) = (&population.prior, bit(near.target));
    let mut sets = near.listed.clone().unwrap_or_else(|| {
        std::iter::successors(Some(rows.atoms), |set| {
            Some((set - 1) & rows.atoms).filter(|&set| set != 0)
        })
        .collect()
    });
    sets.retain(|set| set & !rows.atoms == 0);
    sets.order_by_key(|set| (set.count_ones(), set & target == 0, *set));
    let (questions, mut probes) = (questions(spec, prior, left), Vec::new());
    for (&set, question) in
        sets.iter().flat_map(|set| questions.iter().map(move |question| (set, question)))
    {
        let tests = rows
            .testing
            .filter(|it| question.grouped_by().is_none() && (!it.is_alone || set & target != 0));
        let tests = tests.into_iter().flat_map(|testing| {
            let atoms = if testing.is_alone { target } else { set };
            let codes = move |code| (code, if testing.has_ranges { i128::MAX } else { code });
            prior
                .codes()
                .skip(usize::from(testing.has_ranges))
                .map(move |code| Some(ValueTest { atoms, codes: codes(code) }))
        });
        let tests = reads_secret(question, prior).then_some(None).into_iter().chain(tests);
        probes.extend(tests.map(|test| Probe { set, test, question: question.clone() }));
    }
    probes
}

/// `probe`, or if it has a threshold, one for each way to divide its values.
fn thresholds(probe: &Probe, forecasts: &[(Forecast, RowSet)], spec: &GameSpec) -> Vec<Probe> {
    let Question::Thresholded { aggregate, .. } = &probe.question else {
        return vec![probe.clone()];
    };
    let value = |group: &GroupForecast| match group {
        GroupForecast::Answered(value, _) => value.map(|it| spec.policy.rounded(it)),
        GroupForecast::Zero => Some(0.into()),
        GroupForecast::Withheld => None,
    };
    let mut values: Vec<Decimal> =
        forecasts.iter().flat_map(|it| it.0.iter().flatten().filter_map(value)).collect();
    values.sort_unstable();
    values.dedup();
    let with = |&threshold| Probe {
        question: Question::Thresholded { aggregate: aggregate.clone(), threshold },
        ..probe.clone()
    };
    values.iter().skip(usize::from(values.len() > 1)).map(with).collect()
}

/// Atoms are exchangeable if they are one row each, of one distribution or one known value.
fn alike(frame: &Frame, near: &Neighbourhood, rows: &Rows, earlier: &[Probe]) -> Vec<AtomSet> {
    let mut classes = HashMap::<_, AtomSet>::new();
    for atom in atoms_in(rows.atoms & !bit(near.target)).filter(|_| near.listed.is_none()) {
        let (own, cohort) = (frame.rows(bit(atom)), near.atoms[atom][0].cohort);
        let is_alone = near.atoms.iter().flatten().filter(|it| it.cohort == cohort).count() == 1;
        if let Some(row) = own.first().filter(|_| own.len() == 1 && is_alone) {
            let known = rows.open.iter().all(|it| it.0 != row).then_some(rows.cells[row]);
            let sets = Vec::from_iter(earlier.iter().map(|it| it.set & bit(atom) != 0));
            *classes.entry((known.ok_or(frame.stratum(row)), sets)).or_default() |= bit(atom);
        }
    }
    classes.into_values().collect()
}
