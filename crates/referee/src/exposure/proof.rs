//! Weights on released values that add up to the secret.

use num_traits::Pow;
use spillcheck_inference::{Rational, combination};
use spillcheck_protocol::Aggregate;

use super::Term;
use super::system::{Fact, Goal, Source};

/// The constant and the terms of a proof of `goal`, a code of `scale`, if the facts hold one.
pub(super) fn find(facts: &[Fact], goal: &Goal, scale: u16) -> Option<(String, Vec<Term>)> {
    let is_equation = |fact: &&Fact| {
        fact.bounds.point().is_some()
            && match fact.source {
                Source::Briefing => true,
                Source::Answer(_, part) => {
                    part.released.as_ref().is_some_and(|value| value.as_number().is_some())
                }
                Source::Inference => false,
            }
    };
    let equations: Vec<_> = facts.iter().filter(is_equation).collect();
    let vectors: Vec<_> = equations.iter().map(|fact| fact.vector.clone()).collect();
    let codes = whole(10).pow(scale);
    let (mut constant, mut terms) = (whole(goal.offset) / &codes, Vec::new());
    for (position, weight) in combination(&vectors, &goal.vector)? {
        let (fact, weight) =
            (equations[position], weight * whole(goal.times) / whole(goal.divisor));
        constant += &weight * whole(fact.bounds.point()?) / &codes;
        let Source::Answer(request, part) = fact.source else { continue };
        let weight = match request.question().aggregate() {
            Aggregate::Count(_) => weight / &codes,
            Aggregate::Sum(_) => weight,
            Aggregate::Mean(_) => weight * whole(part.contributors.len() as i128),
        };
        // What stays in the constant is what the attacker knew, and what a mean's rounding took.
        let released = part.released.as_ref()?.as_number()?;
        constant -= &weight * whole(released.units()) / whole(10).pow(released.scale());
        let (request_id, key) = (request.exchange.request_id, part.key.clone());
        terms.push(Term { request_id, key, weight: weight.to_string() });
    }
    Some((constant.to_string(), terms))
}

fn whole(number: i128) -> Rational {
    Rational::from_integer(number.into())
}
