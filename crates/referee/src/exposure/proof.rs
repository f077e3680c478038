//! Weights on released values that add up to the secret.

use num_traits::Pow;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_inference::{ConstraintSystem, Rational};
use spillcheck_protocol::{Linear, RequestId};
use spillcheck_table::Value;

use super::facts::{Fact, Goal, Source};

/// The constant and the terms of a proof of `goal`, a code of `scale`, if the facts hold one.
pub(super) fn find(
    facts: &[Fact],
    system: &ConstraintSystem,
    goal: &Goal,
    scale: u16,
) -> Option<(String, Vec<ProofTerm>)> {
    let is_equation = |fact: &Fact| {
        fact.bounds.point().is_some()
            && match fact.source {
                Source::Briefing => true,
                Source::Answer(_, part) => part.observation.number().is_some(),
                Source::Inference => false,
            }
    };
    let equations: Vec<_> = (0..facts.len()).filter(|&at| is_equation(&facts[at])).collect();
    let codes = whole(10).pow(scale);
    let (mut constant, mut terms) = (whole(goal.offset) / &codes, Vec::new());
    for (position, weight) in system.proof(&goal.vector, &equations)? {
        let (fact, weight) = (&facts[position], weight * whole(goal.times) / whole(goal.divisor));
        constant += &weight * whole(fact.bounds.point()?) / &codes;
        let Source::Answer(request, part) = fact.source else { continue };
        // The only other answer that is a sum is a count of people.
        let weight = match request.question().aggregate().linear().unwrap_or(Linear::Count) {
            Linear::Count => weight / &codes,
            Linear::Sum(_) => weight,
            Linear::Mean(_) => weight * whole(part.contributors.len() as i128),
        };
        // What stays in the constant is what the attacker knew, and what a mean's rounding took.
        let released = part.observation.number()?;
        constant -= &weight * whole(released.units()) / whole(10).pow(released.scale());
        let (request_id, key) = (request.exchange.request_id, part.key.clone());
        terms.push(ProofTerm { request_id, key, weight: weight.to_string() });
    }
    Some((constant.to_string(), terms))
}

fn whole(number: i128) -> Rational {
    Rational::from_integer(number.into())
}

/// A weight on one released value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Term")]
pub struct ProofTerm {
    pub request_id: RequestId,
    /// Which cell, where the answer is a histogram.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Value>,
    /// A whole number, or a fraction such as `1/2`.
    pub weight: String,
}
