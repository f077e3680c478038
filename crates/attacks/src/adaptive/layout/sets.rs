//! A game's atoms as real rows and filters.

use std::collections::HashMap;
use std::sync::Arc;

use spillcheck_protocol::{Exchange, Filter};

use super::class::Class;
use crate::adaptive::model::{
    AtomSet, Draw, Frame, Member, Neighbourhood, Origin, Population, atoms_in, bit,
};
use crate::plan::{FilterPlanner, Goal};

pub(crate) struct Layout<'a> {
    pub planner: &'a FilterPlanner<'a>,
    pub(super) atoms: Vec<Atom>,
    /// Where filters cannot join sets: each union that can be asked for, and its filter.
    pub(super) listed: Option<Vec<(AtomSet, Filter)>>,
    /// The published answers that are about unions of these atoms.
    pub published: Vec<(&'a Exchange, AtomSet)>,
}

#[derive(Default)]
pub(super) struct Atom {
    /// The rows of people who are no target.
    pub classes: Vec<Arc<Class>>,
    /// The position of the target that it holds, and the filter for the whole atom.
    pub target: Option<(usize, Filter)>,
    /// For everyone who is not named: the named atoms that its classes' filters match too.
    pub except: Option<AtomSet>,
}

impl Layout<'_> {
    /// An allowed filter for `set`, in which the rows of `tested` must also pass `test`.
    pub fn filter(&self, set: AtomSet, test: Option<(AtomSet, &Filter)>) -> Option<Filter> {
        let filter = match (test, &self.listed) {
            (None, Some(listed)) => listed.iter().find(|(own, _)| *own == set)?.1.clone(),
            (None, None) => self.union(set),
            (Some((tested, test)), _) if set & !tested == 0 => {
                self.filter(set, None)?.and(test.clone())
            }
            (Some((tested, test)), None) => Filter::any_of(vec![
                self.union(set & !tested),
                self.union(set & tested).and(test.clone()),
            ]),
            (Some(_), Some(_)) => return None,
        };
        self.planner.rewrite(filter)
    }

    fn union(&self, set: AtomSet) -> Filter {
        let (mut options, mut named) = (Vec::new(), set);
        for atom in atoms_in(set) {
            if let Some(except) = self.atoms[atom].except {
                let (whole, left_out) = (self.atoms[atom].classes[0].filter.clone(), except & !set);
                options.push(if left_out == 0 {
                    whole
                } else {
                    whole.and(self.union(left_out).negated())
                });
                named &= !(except | bit(atom));
            }
        }
        for atom in atoms_in(named).map(|atom| &self.atoms[atom]) {
            match &atom.target {
                Some((_, filter)) => options.push(filter.clone()),
                None => options.extend(atom.classes.iter().map(|class| class.filter.clone())),
            }
        }
        Filter::any_of(options)
    }

    /// The atoms as they bear on one cell of the secret, that of the target at `position`.
    pub fn neighbourhood(
        &self,
        position: usize,
        goal: Goal,
        population: &Population,
    ) -> Option<Neighbourhood> {
        let holds = |atom: &Atom| atom.target.as_ref().is_some_and(|(own, _)| *own == position);
        let (table, mut numbers) = (&self.planner.table, HashMap::new());
        let people = table.people();
        let alike = population.cluster(table).filter(|_| population.whole_cluster().is_none());
        // Numbers each person and cluster as it is first met.
        let mut number = |key: Option<i128>| {
            let next = numbers.len() as u32;
            *numbers.entry(key.ok_or(next)).or_insert(next)
        };
        let describe = |atom: &Atom| {
            let (mut members, mut pooled) = (Vec::<Member>::new(), HashMap::<_, usize>::new());
            let unrelated = |origin, own, (people, rows): (u32, u32), factor: f64| Member {
                origin,
                cohort: own,
                people,
                rows,
                kin: own,
                kins: people,
                factor_bits: factor.to_bits(),
            };
            if let Some((own, _)) = atom.target {
                let rows = &self.planner.targets[own];
                let origin = if own == position {
                    Origin::Secret
                } else {
                    Origin::Stratum(population.planted())
                };
                members.push(unrelated(
                    origin,
                    number(None),
                    (people.count(rows, usize::MAX) as u32, rows.len() as u32),
                    1.0,
                ));
            }
            for class in &atom.classes {
                if let Some(stratum) = population.whole_cluster().filter(|_| class.is_cluster) {
                    let size = (class.people as u32, class.rows as u32);
                    members.push(Member {
                        kins: 1,
                        ..unrelated(
                            Origin::Stratum(stratum),
                            number(None),
                            size,
                            1.0 / class.rows as f64,
                        )
                    });
                    continue;
                }
                let strata = &class.strata[goal.prior_index];
                for (nth, &stratum) in strata.iter().enumerate() {
                    let share = |of: usize| {
                        (of * (nth + 1) / strata.len() - of * nth / strata.len()) as u32
                    };
                    let (origin, row) = (Origin::Stratum(stratum), class.sample.get(nth).copied());
                    let factor = row.map_or(1.0, |row| population.model.factor_of(table, row));
                    let row = row.filter(|_| class.is_listed());
                    let person = people
                        .unit()
                        .and(row)
                        .and_then(|row| people.of_row(row))
                        .map(|it| it as i128);
                    let size = (
                        if person.is_some() { 1 } else { share(class.people).max(1) },
                        share(class.rows),
                    );
                    match (person, alike.zip(row).and_then(|(column, row)| column.code(row))) {
                        (Some(_), _) => {
                            members.push(unrelated(origin, number(person), size, factor))
                        }
                        (None, kin @ Some(_)) => members.push(Member {
                            kin: number(kin),
                            ..unrelated(origin, number(None), size, factor)
                        }),
                        // People whose rows need not be matched up are counted together.
                        (None, None) => {
                            let at = *pooled.entry(origin).or_insert(members.len());
                            members.extend(
                                (at == members.len())
                                    .then(|| unrelated(origin, number(None), (0, 0), 1.0)),
                            );
                            let (own, rows) = (members[at], members[at].rows + size.1);
                            let factor = (own.weight() + factor * f64::from(size.1))
                                / f64::from(rows.max(1));
                            members[at] =
                                unrelated(origin, own.cohort, (own.people + size.0, rows), factor);
                        }
                    }
                }
            }
            members
        };
        let remainder = (0..self.atoms.len()).filter(|&atom| self.atoms[atom].except.is_some());
        Some(Neighbourhood {
            prior: goal.prior_index,
            target: self.atoms.iter().position(holds)?,
            copies: goal.copies(),
            atoms: self.atoms.iter().map(describe).collect(),
            remainder: remainder.map(bit).sum(),
            listed: self.listed.as_ref().map(|listed| listed.iter().map(|(set, _)| *set).collect()),
        })
    }

    /// Puts the values that the attacker was told in place of drawn ones.
    pub fn fill_known(&self, frame: &Frame, draw: &mut Draw) {
        let Some(column) = self.planner.known_column(&frame.population.prior) else { return };
        for (at, atom) in self.atoms.iter().enumerate() {
            let real =
                atom.classes.iter().flat_map(|class| class.sample.iter().cycle().take(class.rows));
            let rows = frame.others(bit(at));
            let rows = rows.iter().filter(|&row| frame.stratum(row) != frame.population.planted());
            rows.zip(real).for_each(|(row, &real)| draw.values[row] = column.code(real));
        }
    }
}
