//! Weights on released values that add up to the secret.

use num_traits::Pow;
use spillcheck_inference::{Rational, combination};
use spillcheck_table::Decimal;

use super::Term;
use super::equations::System;

/// The constant and the terms of a proof of one target's value, if the equations hold one.
pub(super) fn find(system: &System, target: usize) -> Option<(String, Vec<Term>)> {
    let (goal, divisor) = system.goal(target);
    let (mut constant, mut terms) = (whole(0), Vec::new());
    for (position, weight) in combination(&system.vectors, &goal)? {
        let (equation, weight) = (&system.equations[position], weight / whole(divisor as i128));
        constant += &weight * rational(equation.constant);
        let weight = (weight * whole(equation.factor)).to_string();
        terms.push(Term { request_id: equation.request_id, key: equation.key.clone(), weight });
    }
    Some((constant.to_string(), terms))
}

fn whole(number: i128) -> Rational {
    Rational::from_integer(number.into())
}

fn rational(number: Decimal) -> Rational {
    whole(number.units()) / whole(10).pow(number.scale())
}
