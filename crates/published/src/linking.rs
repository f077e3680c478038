//! Which tables are about the same people, and the dimensions that they share.

use std::collections::{BTreeSet, HashMap};

use crate::Tables;
use crate::table::{Dimension, folded, is_same, labels};

/// Tables that shared dimensions join, directly or through others.
pub(crate) struct Group {
    pub dimensions: Vec<Dimension>,
    pub members: Vec<Member>,
}

pub(crate) struct Member {
    pub table: usize,
    /// For each of its dimensions: that of the group, and the group's code for each of its own.
    pub dimensions: Vec<(usize, Vec<u32>)>,
}

pub(crate) fn link(tables: &Tables, apart: bool) -> Result<Vec<Group>, String> {
    let shares = |a: usize, b: usize| {
        !apart
            && tables.all[a]
                .dimensions
                .iter()
                .any(|own| tables.all[b].dimensions.iter().any(|it| is_same(own, it)))
    };
    let (mut left, mut groups) = (Vec::from_iter((0..tables.all.len()).rev()), Vec::new());
    while let Some(first) = left.pop() {
        let (mut group, mut next) =
            (Group { dimensions: Vec::new(), members: Vec::new() }, Some(first));
        while let Some(table) = next {
            group.join(tables, table)?;
            let linked = left
                .iter()
                .rposition(|&other| group.members.iter().any(|it| shares(it.table, other)));
            next = linked.map(|at| left.remove(at));
        }
        groups.push(group);
    }
    Ok(groups)
}

impl Group {
    fn join(&mut self, tables: &Tables, table: usize) -> Result<(), String> {
        let mut dimensions: Vec<(usize, Vec<u32>)> = Vec::new();
        for own in &tables.all[table].dimensions {
            let is_free = |at: &usize| dimensions.iter().all(|it| it.0 != *at);
            let at = (0..self.dimensions.len())
                .filter(is_free)
                .find(|&at| is_same(own, &self.dimensions[at]));
            let at = at.unwrap_or_else(|| self.add(own));
            let [known, new] = [labels(&self.dimensions[at]), labels(own)];
            let shared = &mut self.dimensions[at];
            if !known.is_subset(&new) && !new.is_subset(&known) {
                let [a, b] = [known.difference(&new).next(), new.difference(&known).next()]
                    .map(|it| it.cloned().unwrap_or_default());
                return Err(format!(
                    "{}: `{}` has `{b}` here, and `{a}` in another table, so it is unclear how their labels overlap. Spell them alike, give one dimension another name, or pass --apart",
                    tables.pages[tables.all[table].page].name(),
                    own.name
                ));
            }
            if own.is_named && !shared.is_named {
                (shared.name, shared.is_named) = (own.name.clone(), true);
            }
            shared
                .labels
                .extend(own.labels.iter().filter(|it| !known.contains(&folded(it))).cloned());
            let codes: HashMap<_, _> = shared.labels.iter().map(|it| folded(it)).zip(1..).collect();
            dimensions.push((
                at,
                [0].into_iter().chain(own.labels.iter().map(|it| codes[&folded(it)])).collect(),
            ));
        }
        self.members.push(Member { table, dimensions });
        Ok(())
    }

    /// Under a name that no other has.
    fn add(&mut self, dimension: &Dimension) -> usize {
        let mut names = std::iter::once(dimension.name.clone())
            .chain((2..).map(|copy| format!("{} {copy}", dimension.name)));
        let name = names
            .find(|name| self.dimensions.iter().all(|it| it.name != *name))
            .unwrap_or_default();
        self.dimensions.push(Dimension { name, ..dimension.clone() });
        self.dimensions.len() - 1
    }

    /// The dimensions that must be crossed for the tables to be tied as closely as they can be.
    /// Tables that can be peeled off one by one, by Graham's reduction, need only agree in pairs.
    pub fn cyclic_core(&self) -> BTreeSet<usize> {
        let mut sets: Vec<BTreeSet<_>> =
            self.members.iter().map(|it| it.dimensions.iter().map(|it| it.0).collect()).collect();
        loop {
            let shared = |at: usize| {
                sets[at]
                    .iter()
                    .filter(|it| {
                        (0..sets.len()).any(|other| other != at && sets[other].contains(it))
                    })
                    .copied()
                    .collect::<BTreeSet<_>>()
            };
            let is_ear = |&at: &usize| {
                sets.len() == 1
                    || (0..sets.len())
                        .any(|other| other != at && shared(at).is_subset(&sets[other]))
            };
            match (0..sets.len()).find(is_ear) {
                Some(ear) => drop(sets.remove(ear)),
                None => return (0..sets.len()).flat_map(shared).collect(),
            }
        }
    }
}

impl Member {
    /// A key of its table, as a key of the group.
    pub fn key(&self, own: &[u32], width: usize) -> Vec<u32> {
        let mut key = vec![0; width];
        self.dimensions
            .iter()
            .zip(own)
            .for_each(|((at, codes), &code)| key[*at] = codes[code as usize]);
        key
    }
}
