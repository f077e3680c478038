//! Gaussian elimination: the exact value of each sum that some equations determine.
//!
//! It works modulo a prime, and lifts the solution to the prime's cube by Dixon's method. That is
//! wider than any `i128`, so a whole value comes out exactly, and a fraction is seen to be one.
//! Where that would take long, a [`Projection`] stands in if it can.

use std::cell::OnceCell;

use super::constraint::{self, Constraint};
use super::projection::Projection;
use crate::Span;
use crate::modular::{PRIME, multiply};
use crate::span::RowOperation;

const BASE: i128 = PRIME as i128;
/// Past this many steps, elimination is left to a projection.
const MAX_EFFORT: usize = 500_000_000;

#[derive(Clone)]
pub(super) struct Equations {
    width: usize,
    all: Vec<Constraint>,
    span: Span,
    /// The equations that are independent of those before them, by position.
    basis: Vec<(usize, RowOperation)>,
    /// The three digits of one solution, lowest first.
    digits: OnceCell<[Vec<u64>; 3]>,
    /// With one, nothing was eliminated.
    projection: Option<Projection>,
}

impl Equations {
    /// Each of `all` has a single value.
    pub fn new(width: usize, all: Vec<Constraint>) -> Self {
        let is_large = all.len().min(width).saturating_mul(all.len() * width) > MAX_EFFORT;
        let (mut span, projection) =
            (Span::default(), is_large.then(|| Projection::of(width, &all)).flatten());
        let independent = |(at, equation): (usize, &Constraint)| {
            Some((at, span.insert_recording(&equation.vector(width))?))
        };
        let basis = all
            .iter()
            .enumerate()
            .filter(|_| projection.is_none())
            .filter_map(independent)
            .collect();
        Self { width, all, span, basis, digits: OnceCell::new(), projection }
    }

    /// The positions of the equations that are independent of those before them, or of all.
    pub fn basis(&self) -> impl Iterator<Item = usize> + '_ {
        let all = self.projection.iter().flat_map(|_| 0..self.all.len());
        self.basis.iter().map(|(at, _)| *at).chain(all)
    }

    /// Whether every equation follows from the independent ones.
    pub fn agree(&self) -> bool {
        self.projection.is_some()
            || self.all.len() == self.basis.len()
            || self.all.iter().all(|equation| self.sum(&equation.terms) == equation.bounds.low)
    }

    /// The value of `goal`, if the equations give it one, and it is whole.
    pub fn value(&self, goal: &[i8]) -> Option<i128> {
        let terms = constraint::terms(goal);
        match &self.projection {
            Some(projection) => projection.determines(&terms).then(|| projection.value(&terms))?,
            None => self.span.contains(goal).then(|| self.sum(&terms))?,
        }
    }

    /// Each unknown that has one value, with that value if it is whole.
    pub fn determined(&self) -> impl Iterator<Item = (usize, Option<i128>)> + '_ {
        let unit = |at: usize| [(at as u32, 1)];
        let projected = self.projection.iter().flat_map(move |it| {
            (0..self.width)
                .filter(move |&at| it.determines(&unit(at)))
                .map(move |at| (at, it.value(&unit(at))))
        });
        self.span.determined().map(move |at| (at, self.sum(&unit(at)))).chain(projected)
    }

    fn sum(&self, terms: &[(u32, i8)]) -> Option<i128> {
        let mut carry = 0;
        let [low, middle, high] =
            self.digits.get_or_init(|| self.lift()).each_ref().map(|digits| {
                let total = carry + dot(terms, digits);
                carry = total.div_euclid(BASE);
                total.rem_euclid(BASE)
            });
        // The highest digit carries the sign.
        let high = if high > BASE / 2 { high - BASE } else { high };
        (high * BASE + middle).checked_mul(BASE)?.checked_add(low)
    }

    fn lift(&self) -> [Vec<u64>; 3] {
        let equations = || self.basis().map(|at| &self.all[at]);
        let mut rest: Vec<_> = equations().map(|it| it.bounds.low.unwrap_or(0)).collect();
        std::array::from_fn(|_| {
            let digits = self.solve(&rest);
            for (rest, equation) in rest.iter_mut().zip(equations()) {
                // The two are congruent, so this divides their difference with no overflow.
                *rest = rest.div_euclid(BASE) - dot(&equation.terms, &digits).div_euclid(BASE);
            }
            digits
        })
    }

    /// A solution modulo the prime for these right-hand sides, with every free unknown at 0.
    fn solve(&self, totals: &[i128]) -> Vec<u64> {
        let (mut values, pivots) = (vec![0; self.width], self.span.pivots());
        for (((at, operation), total), &pivot) in self.basis.iter().zip(totals).zip(pivots) {
            let gap = (total % BASE - dot(&self.all[*at].terms, &values)).rem_euclid(BASE);
            let value = multiply(gap as u64, operation.scale);
            for (&factor, &earlier) in operation.factors.iter().zip(pivots) {
                values[earlier] = (values[earlier] + PRIME - multiply(factor, value)) % PRIME;
            }
            values[pivot] = value;
        }
        values
    }
}

fn dot(terms: &[(u32, i8)], values: &[u64]) -> i128 {
    terms.iter().map(|&(at, sign)| i128::from(sign) * i128::from(values[at as usize])).sum()
}
