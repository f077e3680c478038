//! Exact plans: cells that follow from their margins, and known cells that differ by one person.

use std::collections::{BTreeMap, HashMap};

use spillcheck_table::OrderBy;

use super::cube::Cube;

/// A weight on each of some cells.
pub(super) type Weights = Vec<(u32, f64)>;

/// No cell is derived from more answers than this.
const MAX_ANSWERS: u32 = 48;
const ROUNDS: usize = 6;
const PLANS_A_PERSON: usize = 6;

/// A known cell, less another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Difference {
    /// The others cancel only if their values are the same in two periods.
    pub is_over_time: bool,
    answers: u32,
    rows: usize,
    cells: (u32, Option<u32>),
}

pub(super) struct Subtractions {
    /// For each cell that is known, how many answers it takes, and the margin that it follows from.
    known: Vec<Option<(u32, Option<u32>)>>,
    /// For each person, the best first.
    pub by_person: HashMap<u32, Vec<Difference>>,
}

/// A word for each number. Their sum names a set.
pub(super) fn hash(number: u32) -> u64 {
    let word = (u64::from(number) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb)
}

impl Subtractions {
    /// `owners` has each row's person.
    pub fn new(cube: &Cube, is_answered: &[bool], owners: &[u32], has_periods: bool) -> Self {
        let mut known: Vec<_> = is_answered.iter().map(|it| it.then_some((1, None))).collect();
        for _ in 0..ROUNDS {
            let mut found = Vec::new();
            for (margin, at) in cube.margins.iter().zip(0..) {
                let mut unknown = margin.iter().filter(|&&it| known[it as usize].is_none());
                if let (Some(&cell), None) = (unknown.next(), unknown.next()) {
                    let answers: u32 =
                        margin.iter().filter_map(|&it| known[it as usize]).map(|it| it.0).sum();
                    found.extend((answers <= MAX_ANSWERS).then_some((answers, cell, at)));
                }
            }
            found.sort_unstable();
            for (answers, cell, at) in found {
                known[cell as usize].get_or_insert((answers, Some(at)));
            }
        }
        let mut all = Self { known, by_person: HashMap::new() };
        all.pair(cube, owners, false);
        if has_periods {
            all.pair(cube, owners, true);
        }
        all
    }

    fn pair(&mut self, cube: &Cube, owners: &[u32], is_over_time: bool) {
        let word = |row: u32| hash(if is_over_time { owners[row as usize] } else { row });
        let known =
            (cube.cells.iter().zip(&self.known).zip(0u32..)).filter_map(|((cell, known), at)| {
                Some((
                    known.as_ref()?.0,
                    at,
                    cell,
                    cell.rows.iter().fold(0u64, |sum, &row| sum.wrapping_add(word(row))),
                ))
            });
        let mut known: Vec<_> = known.collect();
        known.order_by_key(|it| (it.0, it.1));
        let mut by_members = HashMap::from([(0, (0, None))]);
        known.iter().for_each(|&(answers, at, _, members)| {
            _ = by_members.entry(members).or_insert((answers, Some(at)))
        });
        let mut shares = vec![0u64; owners.len()];
        for (answers, at, cell, members) in known {
            cell.rows.iter().for_each(|&row| {
                let share = &mut shares[owners[row as usize] as usize];
                *share = share.wrapping_add(word(row));
            });
            for person in cell.rows.iter().map(|&row| owners[row as usize]) {
                let share = std::mem::take(&mut shares[person as usize]);
                let Some(&(more, other)) =
                    by_members.get(&members.wrapping_sub(share)).filter(|_| share != 0)
                else {
                    continue;
                };
                let found = Difference {
                    is_over_time,
                    answers: answers + more,
                    rows: cell.rows.len(),
                    cells: (at, other),
                };
                let plans = self.by_person.entry(person).or_default();
                // One plan for each second cell, so that one raise does not spoil them all.
                match plans.iter_mut().find(|it| it.cells.1 == other) {
                    Some(rival) => *rival = found.min(*rival),
                    None => plans.push(found),
                }
                plans.sort_unstable();
                plans.truncate(PLANS_A_PERSON);
            }
        }
    }

    /// `None` unless the cell is answered, or follows from its margins.
    pub fn total_of(&self, cube: &Cube, cell: u32) -> Option<Weights> {
        self.known[cell as usize].map(|_| self.expanded(cube, (cell, None)))
    }

    pub fn weights(&self, cube: &Cube, difference: Difference) -> Weights {
        self.expanded(cube, difference.cells)
    }

    /// One known cell less another, as weights on answered cells.
    fn expanded(&self, cube: &Cube, (first, second): (u32, Option<u32>)) -> Weights {
        let mut weights = BTreeMap::new();
        let mut waiting =
            Vec::from_iter([(first, 1.0)].into_iter().chain(second.map(|it| (it, -1.0))));
        while let Some((cell, weight)) = waiting.pop() {
            match self.known[cell as usize].and_then(|it| it.1).map(|at| &cube.margins[at as usize])
            {
                None => *weights.entry(cell).or_insert(0.0) += weight,
                Some(margin) => {
                    let sign = |other: u32| {
                        if cell == margin[0] || other == margin[0] { 1.0 } else { -1.0 }
                    };
                    waiting.extend(
                        margin.iter().filter(|&&it| it != cell).map(|&it| (it, weight * sign(it))),
                    );
                }
            }
        }
        weights.into_iter().filter(|(_, weight)| *weight != 0.0).collect()
    }
}
