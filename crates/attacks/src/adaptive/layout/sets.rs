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
        let (people, mut cohorts, mut next) = (self.planner.table.people(), HashMap::new(), 0);
        let mut cohort = |person: Option<usize>| {
            next += 1;
            person.map_or(next, |person| *cohorts.entry(person).or_insert(next))
        };
        let describe = |atom: &Atom| {
            let mut members = Vec::<Member>::new();
            if let Some((own, _)) = atom.target {
                let rows = &self.planner.targets[own];
                let origin = if own == position {
                    Origin::Secret
                } else {
                    Origin::Stratum(population.planted())
                };
                let (people, rows) = (people.count(rows, usize::MAX) as u32, rows.len() as u32);
                members.push(Member { origin, cohort: cohort(None), people, rows });
            }
            for class in &atom.classes {
                let strata = &class.strata[goal.prior_index];
                for (nth, &stratum) in strata.iter().enumerate() {
                    let share = |of: usize| {
                        (of * (nth + 1) / strata.len() - of * nth / strata.len()) as u32
                    };
                    let (origin, rows) = (Origin::Stratum(stratum), share(class.rows));
                    let person = people
                        .unit()
                        .filter(|_| class.is_listed())
                        .and_then(|_| people.of_row(class.sample[nth]));
                    let count = if person.is_some() { 1 } else { share(class.people).max(1) };
                    // People whose rows need not be matched up are counted together.
                    match members
                        .iter_mut()
                        .find(|member| member.origin == origin && person.is_none())
                    {
                        Some(member) => {
                            (member.people, member.rows) =
                                (member.people + count, member.rows + rows)
                        }
                        None => members.push(Member {
                            origin,
                            cohort: cohort(person),
                            people: count,
                            rows,
                        }),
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
