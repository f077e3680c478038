use num_bigint::BigInt;
use num_traits::{One, Zero};

use crate::Span;

pub type Rational = num_rational::BigRational;

/// Weights on `vectors` that add up to `goal`, if there are any: positions with their weight,
/// zeros left out. It uses the shortest run of leading vectors that suffices.
///
/// The weights are exact, and are checked against every coordinate before they are returned.
pub fn combination(vectors: &[Vec<i8>], goal: &[i8]) -> Option<Vec<(usize, Rational)>> {
    let (mut span, mut basis) = (Span::default(), Vec::new());
    let reached = vectors.iter().enumerate().any(|(position, vector)| {
        span.insert(vector) && {
            basis.push(position);
            span.contains(goal)
        }
    });
    if !reached {
        return None;
    }
    let equation = |&at: &usize| {
        let terms = basis.iter().map(|&position| vectors[position][at]);
        terms.chain([goal[at]]).map(BigInt::from).collect()
    };
    let (numerators, denominator) = solve(span.pivots().iter().map(equation).collect())?;
    let weights: Vec<_> = basis.into_iter().zip(numerators).filter(|(_, n)| !n.is_zero()).collect();
    let holds = goal.iter().enumerate().all(|(at, &wanted)| {
        let terms = weights.iter().filter(|(position, _)| vectors[*position][at] != 0);
        let sum: BigInt = terms.map(|(position, n)| n * vectors[*position][at]).sum();
        sum == &denominator * wanted
    });
    let weight = |(position, n)| (position, Rational::new(n, denominator.clone()));
    holds.then(|| weights.into_iter().map(weight).collect())
}

/// Solves a square system, right-hand side last, by fraction-free Gauss-Jordan elimination.
/// Returns numerators and their common denominator.
fn solve(mut rows: Vec<Vec<BigInt>>) -> Option<(Vec<BigInt>, BigInt)> {
    let mut previous = BigInt::one();
    for step in 0..rows.len() {
        let found = (step..rows.len()).find(|&row| !rows[row][step].is_zero())?;
        rows.swap(step, found);
        let lead = std::mem::take(&mut rows[step]);
        for row in rows.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[step]);
            for (entry, by) in row.iter_mut().zip(&lead).skip(step + 1) {
                *entry = (&*entry * &lead[step] - &factor * by) / &previous;
            }
        }
        previous = lead[step].clone();
        rows[step] = lead;
    }
    Some((rows.into_iter().filter_map(|mut row| row.pop()).collect(), previous))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_halves_and_skips_what_it_does_not_need() {
        let vectors = [vec![0, 0, 0, 1], vec![1, 1, 0, 0], vec![1, 0, 1, 0], vec![0, 1, 1, 0]];
        let weights = combination(&vectors, &[1, 0, 0, 0]).unwrap();
        let printed: Vec<_> = weights.iter().map(|(at, weight)| format!("{at}:{weight}")).collect();
        assert_eq!(printed, ["1:1/2", "2:1/2", "3:-1/2"]);
        assert_eq!(combination(&vectors[..3], &[1, 0, 0, 0]), None);
    }
}
