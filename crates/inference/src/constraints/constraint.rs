use crate::Bounds;

/// A signed sum of unknowns, and where it certainly lies. With one value left, it is an equation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// Positions of unknowns, ascending, each with a coefficient that is not 0.
    pub terms: Vec<(u32, i8)>,
    pub bounds: Bounds,
}

impl Constraint {
    /// `vector` has a coefficient for every unknown.
    pub fn new(vector: &[i8], bounds: Bounds) -> Self {
        Self { terms: terms(vector), bounds }
    }

    /// A coefficient for each of `width` unknowns.
    pub fn vector(&self, width: usize) -> Vec<i8> {
        vector(&self.terms, width)
    }
}

/// A constraint whose terms are held elsewhere.
pub(super) type Sum<'a> = (&'a [(u32, i8)], Bounds);

pub(super) fn terms(vector: &[i8]) -> Vec<(u32, i8)> {
    (0..).zip(vector.iter().copied()).filter(|&(_, sign)| sign != 0).collect()
}

pub(super) fn vector(terms: &[(u32, i8)], width: usize) -> Vec<i8> {
    let mut vector = vec![0; width];
    terms.iter().for_each(|&(at, sign)| vector[at as usize] = sign);
    vector
}
