//! Made-up tables for a neighbourhood, on which the guards are simulated.

use std::collections::HashMap;

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::GameSpec;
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
    is_total: bool,
    people: People,
}

struct Slot {
    origin: Origin,
    person: usize,
    kin: usize,
    factor: f64,
    /// The chance that the row is in the table.
    presence: f64,
}

/// Everyone's values but the target's.
#[derive(Clone)]
pub(crate) struct Draw {
    pub values: Vec<Option<i128>>,
    pub live: RowSet,
}

impl Draw {
    /// Takes these rows from another draw.
    pub fn copy(&mut self, other: &Self, rows: &RowSet) {
        rows.iter().for_each(|row| self.values[row] = other.values[row]);
        self.live = &(&self.live - rows) | &(&other.live & rows);
    }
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
        let (mut persons, mut kins) = (HashMap::new(), HashMap::new());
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
                    let next = kins.len();
                    let kin = *kins
                        .entry((member.kin, row % (member.kins as usize * spread)))
                        .or_insert(next);
                    slots.push(Slot {
                        origin: member.origin,
                        person,
                        kin,
                        factor: member.factor(),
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
            is_bucket: spec.secret.counted().is_some(),
            is_total: population.prior.is_total(spec.has_periods()),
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

    /// How many rows the secret's code is spread over.
    pub fn parts(&self) -> i128 {
        if self.is_total { self.secret.len().max(1) as i128 } else { 1 }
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
        let all = RowSet::all(self.slots.len());
        let mut draw = Draw { values: vec![None; self.slots.len()], live: all.clone() };
        self.redraw(&mut draw, &all, key);
        draw
    }

    /// Draws some rows again.
    pub fn redraw(&self, draw: &mut Draw, rows: &RowSet, key: Key) {
        let (mut rng, mut streams) = (key.rng(), Vec::<Option<Rng>>::new());
        let is_steady = self.people.unit().is_some() || self.population.model.cluster.is_some();
        let mut value = |row: usize, rng: &mut Rng| {
            let (model, person) = (self.population.stratum(self.stratum(row)), self.slots[row].kin);
            if !is_steady {
                let missing = model.stratum.missing;
                let value = model.stratum.values.draw(rng);
                return (missing == 0.0 || rng.unit() >= missing).then_some(value);
            }
            streams.resize(streams.len().max(person + 1), None);
            let is_first = streams[person].is_none();
            let own = streams[person].get_or_insert_with(|| key.numbered(person as u64).rng());
            model.draw(is_first, &mut own.clone(), rng)
        };
        for row in rows.iter() {
            let Slot { factor, presence, .. } = self.slots[row];
            let scaled = |it| if factor == 1.0 { it } else { (it as f64 * factor).round() as i128 };
            draw.values[row] = value(row, &mut rng).map(scaled);
            if presence == 1.0 || rng.unit() < presence {
                draw.live.insert(row)
            } else {
                draw.live.remove(row)
            }
        }
    }

    /// Gives the target the code `secret`, as the referee would plant it.
    pub fn plant(&self, draw: &mut Draw, secret: i128) {
        let (prior, parts) = (&self.population.prior, self.secret.len() as i128);
        for (&row, part) in self.secret.iter().zip(0..) {
            draw.values[row] = Some(match self.is_total {
                _ if prior.column.is_none() => 1,
                true => secret.div_euclid(parts) + i128::from(part < secret.rem_euclid(parts)),
                false => secret,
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
