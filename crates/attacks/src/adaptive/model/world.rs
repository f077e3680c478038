//! Made-up tables for a neighbourhood, on which the guards are simulated.

use std::collections::HashMap;

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{GameSpec, Support};
use spillcheck_table::{Column, Kind, People, RowSet, Table};

use super::{AtomSet, Neighbourhood, Origin, Population, atoms_in, bit};

/// The rows of every made-up table, and whose they are.
pub(crate) struct Frame<'a> {
    pub population: &'a Population,
    /// The atoms that have too many rows to be here whole.
    pub truncated: AtomSet,
    atoms: Vec<RowSet>,
    slots: Vec<Slot>,
    secret: Vec<usize>,
    /// Whether the secret is how many of its rows are in the table.
    is_bucket: bool,
    people: People,
}

struct Slot {
    origin: Origin,
    person: usize,
    /// The chance that the row is in the table.
    presence: f64,
}

/// Everyone's values but the target's.
#[derive(Clone)]
pub(crate) struct Draw {
    pub values: Vec<Option<i128>>,
    pub live: RowSet,
}

impl<'a> Frame<'a> {
    /// No member gets more than `most` rows. With `varies`, one whose rows are unknown gets spare
    /// ones, so that its size can differ from draw to draw.
    pub fn new(
        spec: &GameSpec,
        near: &Neighbourhood,
        population: &'a Population,
        most: usize,
        varies: bool,
    ) -> Self {
        let (mut slots, mut ends, mut truncated) = (Vec::new(), Vec::new(), 0);
        let mut persons = HashMap::new();
        for (atom, members) in near.atoms.iter().enumerate() {
            let start = slots.len();
            for member in members {
                let is_other = member.origin != Origin::Secret;
                let rows =
                    if is_other { most.min(member.rows as usize) } else { member.rows as usize };
                truncated |= if rows < member.rows as usize { bit(atom) } else { 0 };
                let spread = if varies && is_other && !population.rows_known { 3 } else { 1 };
                for row in 0..rows * spread {
                    let (key, next) =
                        ((member.cohort, row % (member.people as usize * spread)), persons.len());
                    let person = *persons.entry(key).or_insert(next);
                    slots.push(Slot {
                        origin: member.origin,
                        person,
                        presence: 1.0 / spread as f64,
                    });
                }
            }
            ends.push(start..slots.len());
        }
        let ids =
            || Column::new("", Kind::WHOLE, slots.iter().map(|slot| Some(slot.person as i128)));
        Self {
            population,
            truncated,
            atoms: ends.into_iter().map(|rows| RowSet::of(slots.len(), rows)).collect(),
            secret: (0..slots.len()).filter(|&row| slots[row].origin == Origin::Secret).collect(),
            is_bucket: spec.secret.bucket.is_some(),
            people: if spec.has_unit { People::by(&ids()) } else { People::default() },
            slots,
        }
    }

    pub fn rows(&self, set: AtomSet) -> RowSet {
        atoms_in(set).fold(RowSet::none(self.slots.len()), |mut rows, atom| {
            rows |= &self.atoms[atom];
            rows
        })
    }

    /// The rows of `set` but the target's.
    pub fn others(&self, set: AtomSet) -> RowSet {
        let mut rows = self.rows(set);
        self.secret.iter().for_each(|&row| rows.remove(row));
        rows
    }

    /// The rows of `set`, but the target's, of which the attacker is not told all.
    pub fn unknown(&self, set: AtomSet) -> RowSet {
        let (others, population) = (self.others(set), self.population);
        let is_planted = |row: &usize| self.stratum(*row) == population.planted();
        if population.others_known {
            RowSet::of(self.slots.len(), others.iter().filter(is_planted))
        } else {
            others
        }
    }

    /// How many rows the target has.
    pub fn secret_rows(&self) -> usize {
        self.secret.len()
    }

    /// The position of a row's stratum.
    pub fn stratum(&self, row: usize) -> usize {
        match self.slots[row].origin {
            Origin::Stratum(stratum) => stratum,
            Origin::Secret => self.population.planted(),
        }
    }

    pub fn presence(&self, row: usize) -> f64 {
        self.slots[row].presence
    }

    /// Draws from the background.
    pub fn draw(&self, key: Key) -> Draw {
        let (mut rng, mut streams) = (key.rng(), Vec::<Option<Rng>>::new());
        let is_steady = self.people.unit().is_some();
        let values = (0..self.slots.len()).map(|row| {
            let (model, person) =
                (self.population.stratum(self.stratum(row)), self.slots[row].person);
            if !is_steady {
                let missing = model.stratum.missing;
                let value = model.stratum.values.draw(&mut rng);
                return (missing == 0.0 || rng.unit() >= missing).then_some(value);
            }
            streams.resize(streams.len().max(person + 1), None);
            let is_first = streams[person].is_none();
            let own = streams[person].get_or_insert_with(|| key.numbered(person as u64).rng());
            model.draw(is_first, &mut own.clone(), &mut rng)
        });
        let values = values.collect();
        let is_live = |row: &usize| self.presence(*row) == 1.0 || rng.unit() < self.presence(*row);
        Draw { values, live: RowSet::of(self.slots.len(), (0..self.slots.len()).filter(is_live)) }
    }

    /// Gives the target the code `secret`, as the referee would plant it.
    pub fn plant(&self, draw: &mut Draw, secret: i128) {
        let (prior, parts) = (&self.population.prior, self.secret.len() as i128);
        for (&row, part) in self.secret.iter().zip(0..) {
            draw.values[row] = Some(match prior.support {
                _ if prior.column.is_none() => 1,
                Support::Range(..) => {
                    secret.div_euclid(parts) + i128::from(part < secret.rem_euclid(parts))
                }
                Support::Listed(_) => secret,
            });
            let is_absent =
                prior.column.is_none() && secret <= if self.is_bucket { part } else { 0 };
            if is_absent { draw.live.remove(row) } else { draw.live.insert(row) }
        }
    }

    pub fn table(&self, draw: &Draw) -> Table {
        let prior = &self.population.prior;
        let name = prior.column.as_deref().unwrap_or_default();
        let column = Column::new(name, prior.kind.clone(), draw.values.iter().copied());
        Table::of_column(column).with_live(draw.live.clone()).with_people(self.people.clone())
    }
}
