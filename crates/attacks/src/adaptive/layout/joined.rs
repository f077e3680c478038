//! Atoms for a policy whose filters can join any sets: each target, blocks of chosen people, and
//! everyone else.

use std::collections::BTreeMap;
use std::sync::Arc;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Filter, Predicate};
use spillcheck_table::RowSet;

use super::class::Class;
use super::estimated::expected_rows;
use super::pool::{Order, Pools};
use super::sets::{Atom, Layout};
use crate::adaptive::model::{AtomSet, MAX_ATOMS, Population, bit};
use crate::plan::{FilterPlanner, Group};

/// Further published answers are not used.
const MAX_PUBLISHED: usize = 4;
const MAX_BLOCKS: usize = 24;

/// How the people beside the targets are chosen and grouped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Blocks one short of the smallest group that is answered, each followed by one person.
    Blocks { by_concentration: bool },
    /// One person each.
    Singles,
    /// Blocks of many sizes, of predictable people and of typical ones.
    Varied,
}

impl Shape {
    /// Each block's order and number of people, where the guards answer for `size`.
    fn blocks(self, size: usize) -> Vec<(Order, usize)> {
        let (short, predictable) = ((size - 1).max(1), Order::Variance);
        match self {
            Self::Blocks { by_concentration } => {
                let order = if by_concentration { Order::Concentration } else { predictable };
                [(order, short), (order, 1)].repeat(MAX_BLOCKS / 2)
            }
            Self::Singles => vec![(predictable, 1); MAX_BLOCKS + size.min(16)],
            Self::Varied => {
                let size = size.max(3);
                let typical = [1, 2, 4, 8, 16]
                    .into_iter()
                    .chain([1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6, 8].map(|times| times * size));
                let first = [short]
                    .into_iter()
                    .chain([size; 9])
                    .chain([1; 8])
                    .chain([4 * size, 8 * size])
                    .map(|people| (predictable, people));
                first.chain(typical.map(|people| (Order::Typical, people))).collect()
            }
        }
    }
}

/// The layout around some of the targets, with people chosen for the prior at `prior`. `None` if
/// the policy's filters cannot join a target to anyone.
pub(crate) fn joined<'a>(
    planner: &'a FilterPlanner<'a>,
    (pools, populations): (&Pools, &[Population]),
    targets: &[(usize, Group)],
    (prior, shape): (usize, Shape),
    rng: &mut Rng,
) -> Option<Layout<'a>> {
    let (table, size) = (&planner.table, planner.spec().policy.smallest_cell());
    let published: Vec<_> =
        planner.published().filter(|_| planner.knows_rows()).take(MAX_PUBLISHED).collect();
    let cell_of = |row: Option<usize>| -> Vec<_> {
        published.iter().map(|(_, rows)| row.is_some_and(|row| rows.contains(row))).collect()
    };
    let (mut atoms, mut cells, mut taken) = (Vec::new(), Vec::new(), planner.targeted.clone());
    for (position, group) in targets {
        let lookalikes = &group.rows - &planner.targeted;
        let has_lookalikes = planner.knows_rows() && !lookalikes.is_empty();
        let class = has_lookalikes
            .then(|| Arc::new(Class::of(Filter::default(), &lookalikes, table, populations)));
        let target = Some((*position, group.filter.clone()));
        atoms.push(Atom { classes: Vec::from_iter(class), target, except: None });
        cells.push(cell_of(group.rows.first()));
        taken |= &group.rows;
    }

    let (mut cursors, mut shuffled) = ([0; 3], [None, None, None]);
    for (order, wanted) in shape.blocks(size) {
        // Without rows, two pools cannot be kept from sharing people.
        let order =
            if order == Order::Typical && !planner.knows_rows() { Order::Variance } else { order };
        // The model ranks some people equally, and a game must not hang on which come first.
        let pool: &Vec<_> = shuffled[order as usize].get_or_insert_with(|| {
            let mut pool = Vec::from_iter(pools.get(planner, populations, (prior, order), size));
            let is_alike =
                |a: &Class, b: &Class| (a.people, &a.strata[prior]) == (b.people, &b.strata[prior]);
            pool.chunk_by_mut(|a, b| a.len() == b.len() && is_alike(&a[0], &b[0]))
                .for_each(|equals| rng.shuffle(equals));
            pool
        });
        // Each person's first class, their second, and so on, cut by the published sets.
        let (mut block, mut people) = (BTreeMap::<_, Vec<_>>::new(), 0);
        while let Some(classes) = pool.get(cursors[order as usize]).filter(|_| people < wanted) {
            cursors[order as usize] += 1;
            let is_free = |class: &&Arc<Class>| match class.sample.first() {
                Some(_) => class.sample.iter().all(|&row| !taken.contains(row)),
                None => !matches(&class.filter, &planner.targeted, planner),
            };
            let mut free: Vec<_> = classes.iter().filter(is_free).collect();
            // The rest of a target's cluster has nobody to cancel it.
            free.truncate(if free.len() == classes.len() || table.people().unit().is_some() {
                usize::MAX
            } else {
                0
            });
            people += free.first().map_or(0, |class| class.people);
            for (nth, class) in free.into_iter().enumerate() {
                class.sample.iter().for_each(|&row| taken.insert(row));
                block
                    .entry((nth, cell_of(class.sample.first().copied())))
                    .or_default()
                    .push(class.clone());
            }
        }
        if atoms.len() + block.len() + (1 << published.len()) > MAX_ATOMS.min(96) {
            break;
        }
        for ((_, cell), classes) in block {
            atoms.push(Atom { classes, target: None, except: None });
            cells.push(cell);
        }
    }

    let named = atoms.len();
    for number in 0..1usize << published.len() {
        let cell: Vec<_> = (0..published.len()).map(|at| number >> at & 1 == 1).collect();
        let (mut filter, mut rows) = (Filter::default(), table.live().clone());
        for ((exchange, own), &is_inside) in published.iter().zip(&cell) {
            let test = exchange.query.filter.clone();
            filter = filter.and(if is_inside { test } else { test.negated() });
            rows = if is_inside { &rows & own } else { &rows - own };
        }
        let except: AtomSet = (0..named).filter(|&atom| cells[atom] == cell).map(bit).sum();
        let size_of = |atom: &Atom| {
            let own = atom.target.as_ref().map_or(0, |(at, _)| planner.targets[*at].len());
            own + atom.classes.iter().map(|class| class.rows).sum::<usize>()
        };
        let inside: usize = (0..named)
            .filter(|&atom| except & bit(atom) != 0)
            .map(|atom| size_of(&atoms[atom]))
            .sum();
        let all = if planner.knows_rows() { rows.len() } else { expected_rows(planner.briefing) };
        if all > inside {
            let class = Class::estimated(filter, all - inside, None, populations);
            atoms.push(Atom { classes: vec![Arc::new(class)], target: None, except: Some(except) });
            cells.push(cell);
        }
    }
    let inside = |at: usize| (0..atoms.len()).filter(|&atom| cells[atom][at]).map(bit).sum();
    let published =
        published.iter().enumerate().map(|(at, (exchange, _))| (*exchange, inside(at))).collect();
    let layout = Layout { planner, atoms, listed: None, published };
    // A union of one person and the next may be a range, so the trial skips a block.
    let trial = [0, targets.len(), targets.len() + 2].into_iter().filter(|&atom| atom < named);
    layout.filter(trial.map(bit).sum(), None).map(|_| layout)
}

fn matches(filter: &Filter, rows: &RowSet, planner: &FilterPlanner) -> bool {
    Predicate::bind(filter, &planner.table)
        .is_ok_and(|it| !it.within(&planner.table, rows).is_empty())
}
