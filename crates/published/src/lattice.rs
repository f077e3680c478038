//! The cells and margins of linked tables as unknowns, with an equation for each total.
//!
//! A cell is known by its key over all the group's dimensions, so tables share their margins.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::linking::{Group, Member};
use crate::table::{TOTAL, Table};

/// The most cells and margins in one group.
const MAX_UNKNOWNS: usize = 600_000;

#[derive(Default)]
pub(crate) struct Lattice {
    pub keys: Vec<Vec<u32>>,
    places: HashMap<Vec<u32>, u32>,
    /// The total comes first, and is taken away.
    pub equations: Vec<Vec<(u32, i8)>>,
    /// The dimension that each equation adds up.
    pub axes: Vec<usize>,
    summed: HashSet<(u32, usize)>,
    /// The tables agree in pairs, but were too large to be crossed.
    pub is_relaxed: bool,
}

/// Each dimension of a cross, and whether it has a total.
type Frame = Vec<(usize, bool)>;

impl Lattice {
    /// With `inner`, it has the full cross of all the dimensions.
    pub fn of(group: &Group, tables: &[Table], inner: bool) -> Result<Self, String> {
        let has = |member: &Member, at: usize| member.dimensions.iter().any(|it| it.0 == at);
        let is_summed_over = |at: usize| !group.members.iter().all(|it| has(it, at));
        let frame = |member: &Member| -> Frame {
            let figures = &tables[member.table].figures;
            let has_total =
                |own: usize| figures.iter().any(|it| it.key[own] == 0 || it.share.is_some());
            member
                .dimensions
                .iter()
                .enumerate()
                .map(|(own, (at, _))| (*at, has_total(own) || is_summed_over(*at)))
                .collect()
        };
        let size = |frame: &Frame| {
            frame.iter().fold(1, |all: usize, &(at, has_total)| {
                all.saturating_mul(group.dimensions[at].labels.len() + usize::from(has_total))
            })
        };
        let mut frames: Vec<_> = group.members.iter().map(frame).collect();
        let crossed: BTreeSet<_> =
            if inner { (0..group.dimensions.len()).collect() } else { group.cyclic_core() };
        let cross: Frame = crossed.into_iter().map(|at| (at, is_summed_over(at))).collect();
        let own = frames.iter().map(size).fold(0, usize::saturating_add);
        let mut lattice =
            Self { is_relaxed: own.saturating_add(size(&cross)) > MAX_UNKNOWNS, ..Self::default() };
        if own > MAX_UNKNOWNS || inner && lattice.is_relaxed {
            let names: Vec<_> =
                group.dimensions.iter().map(|it| format!("`{}`", it.name)).collect();
            return Err(format!(
                "crossing {} gives more than {MAX_UNKNOWNS} cells and totals, which is the limit",
                names.join(", ")
            ));
        }
        frames.extend((!lattice.is_relaxed && !cross.is_empty()).then_some(cross));
        frames.iter().for_each(|frame| lattice.add(group, frame));
        Ok(lattice)
    }

    fn add(&mut self, group: &Group, frame: &Frame) {
        for key in cross(group, frame) {
            let total = self.place(&key);
            for &(at, _) in frame.iter().filter(|(at, _)| key[*at] == 0) {
                if self.summed.insert((total, at)) {
                    let (mut part, labels) =
                        (key.clone(), group.dimensions[at].labels.len() as u32);
                    let parts = (1..=labels).map(|label| {
                        part[at] = label;
                        (self.place(&part), 1)
                    });
                    let equation = [(total, -1)].into_iter().chain(parts).collect();
                    self.equations.push(equation);
                    self.axes.push(at);
                }
            }
        }
    }

    fn place(&mut self, key: &[u32]) -> u32 {
        self.find(key).unwrap_or_else(|| {
            self.keys.push(key.into());
            *self.places.entry(key.into()).or_insert(self.keys.len() as u32 - 1)
        })
    }

    pub fn find(&self, key: &[u32]) -> Option<u32> {
        self.places.get(key).copied()
    }
}

/// Every key of a frame, the last dimension changing fastest.
pub(crate) fn cross(group: &Group, frame: &[(usize, bool)]) -> Vec<Vec<u32>> {
    frame.iter().fold(vec![vec![0; group.dimensions.len()]], |keys, &(at, has_total)| {
        let codes = (1..=group.dimensions[at].labels.len() as u32).chain(has_total.then_some(0));
        let with = |key: &Vec<u32>, code| [&key[..at], &[code], &key[at + 1..]].concat();
        keys.iter().flat_map(|key| codes.clone().map(move |code| with(key, code))).collect()
    })
}

/// The label of a part of a key.
pub(crate) fn label(group: &Group, dimension: usize, code: u32) -> &str {
    code.checked_sub(1).map_or(TOTAL, |at| &group.dimensions[dimension].labels[at as usize])
}
