//! The rows that an attack may use, in *atoms*: disjoint sets that it asks for whole or not at all.
//!
//! It names no row, so two games with like people around their targets have equal neighbourhoods,
//! and share their plans.

use super::Population;

/// A union of atoms, a bit for each.
pub(crate) type AtomSet = u128;
pub(crate) const MAX_ATOMS: usize = AtomSet::BITS as usize;

pub(crate) fn bit(atom: usize) -> AtomSet {
    1 << atom
}

pub(crate) fn atoms_in(mut set: AtomSet) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let atom = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(atom)
    })
}

/// Some rows of an atom that follow one distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Member {
    pub origin: Origin,
    /// Members with the same number are rows of the same people.
    pub cohort: u32,
    pub people: u32,
    /// Expected, where the rows are not known.
    pub rows: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// The rows that hold the cell under attack.
    Secret,
    Stratum(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Neighbourhood {
    /// The position of the prior in the secret.
    pub prior: usize,
    /// The atom that holds the target, and anyone whom no filter tells from the target.
    pub target: usize,
    /// How many times the secret's code is in the target's total.
    pub copies: usize,
    pub atoms: Vec<Vec<Member>>,
    /// The atoms that are made of everyone who is not named.
    pub remainder: AtomSet,
    /// Where filters cannot join sets: the only unions that can be asked for.
    pub listed: Option<Vec<AtomSet>>,
}

impl Neighbourhood {
    pub fn all(&self) -> AtomSet {
        AtomSet::MAX >> (MAX_ATOMS - self.atoms.len())
    }

    fn members(&self, set: AtomSet) -> impl Iterator<Item = &Member> {
        atoms_in(set).flat_map(|atom| &self.atoms[atom])
    }

    pub fn rows(&self, set: AtomSet) -> usize {
        self.members(set).map(|member| member.rows as usize).sum()
    }

    pub fn people(&self, set: AtomSet) -> usize {
        let mut cohorts: Vec<_> = self.members(set).map(|it| (it.cohort, it.people)).collect();
        cohorts.sort_unstable();
        cohorts.dedup_by_key(|(cohort, _)| *cohort);
        cohorts.iter().map(|(_, people)| *people as usize).sum()
    }

    /// `set`, with atoms of `spare` in their order until it has so many people: exactly, if it can.
    pub fn top_up(&self, mut set: AtomSet, spare: AtomSet, people: usize) -> AtomSet {
        for may_overshoot in [false, true] {
            let mut now = self.people(set);
            for atom in atoms_in(spare & !set) {
                if now >= people {
                    return set;
                }
                let more = self.people(set | bit(atom));
                if more > now && (more <= people || may_overshoot) {
                    (set, now) = (set | bit(atom), more);
                }
            }
        }
        set
    }

    /// An atom's members but the target, each with the position of its stratum.
    pub fn others(&self, atom: usize) -> impl Iterator<Item = (&Member, usize)> {
        self.atoms[atom].iter().filter_map(|member| match member.origin {
            Origin::Secret => None,
            Origin::Stratum(stratum) => Some((member, stratum)),
        })
    }

    /// As `others`, without those whose values the attacker is told.
    pub fn unknown<'a>(
        &'a self,
        atom: usize,
        population: &'a Population,
    ) -> impl Iterator<Item = (&'a Member, usize)> {
        self.others(atom).filter(|(_, at)| !population.others_known || *at == population.planted())
    }

    /// The expected total of an atom's unknown values, the secret aside.
    pub fn mean(&self, atom: usize, population: &Population) -> f64 {
        let own = self.unknown(atom, population);
        own.map(|(member, at)| f64::from(member.rows) * population.stratum(at).mean).sum()
    }

    /// The covariance of two atoms' totals of unknown values, the secret aside.
    pub fn covariance(&self, (first, second): (usize, usize), population: &Population) -> f64 {
        let mut total = 0.0;
        for (a, of_a) in self.unknown(first, population) {
            let (own, rows) = (population.stratum(of_a), f64::from(a.rows));
            for (b, of_b) in self.unknown(second, population) {
                let pairs = rows * f64::from(b.rows);
                if a.cohort == b.cohort {
                    total += pairs / f64::from(a.people)
                        * (own.shared * population.stratum(of_b).shared).sqrt();
                }
                if of_a == of_b && of_a != population.planted() {
                    total += pairs * own.variance * population.mean_error;
                }
            }
            if first == second {
                // The number of rows that a filter matches is taken to be Poisson.
                let of_size = if population.rows_known { 0.0 } else { own.mean * own.mean };
                total += rows * (own.variance - own.shared + of_size);
            }
        }
        total
    }
}
