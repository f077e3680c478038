//! How closely noisy answers can estimate the secret.

use std::collections::HashSet;

use spillcheck_inference::{Precision, discrete_laplace_variance};
use spillcheck_protocol::{GameSpec, Linear, Predicate, Seeding};
use spillcheck_table::{Decimal, Table};

use super::facts::{Fact, Goal, Source};
use crate::resolved::{ResolvedGroup, ResolvedQuery};

/// With more unknowns than this, no standard error is worked out.
const MAX_UNKNOWNS: usize = 2000;

pub(super) fn precision(facts: &[Fact], table: &Table, spec: &GameSpec) -> Option<Precision> {
    let width = facts.first()?.vector.len();
    if width > MAX_UNKNOWNS {
        return None;
    }
    let (policy, mut drawn, mut observations) = (&spec.policy, HashSet::new(), Vec::new());

    for fact in facts {
        let variance = match fact.source {
            Source::Briefing if fact.bounds.point().is_some() => 0.0,
            Source::Answer(request, part) => {
                let Some(variance) = variance(spec, request, part) else { continue };
                let seeding = policy.perturbation(request.question().aggregate()).seeding;
                let by_wording = seeding == Seeding::Query
                    || policy.privacy.is_some() && spec.has_private_rows();
                let wording = by_wording.then(|| Predicate::bind(&part.filter(), table).ok());
                let function = request.question().aggregate().function();
                // A sticky draw that comes again tells nothing new.
                let draw = (function, &part.contributors, wording, variance.to_bits());
                if seeding != Seeding::Fresh && !drawn.insert(draw) {
                    continue;
                }
                variance
            }
            _ => continue,
        };
        observations.push((fact.vector.as_slice(), variance));
    }
    Some(Precision::new(width, &observations))
}

/// In the units of a column with `scale`, to six significant digits.
pub(super) fn standard_error(precision: &Precision, goal: &Goal, scale: u16) -> Option<f64> {
    let codes = precision.variance(&goal.vector)?.sqrt() * goal.times as f64 / goal.divisor as f64;
    format!("{:.5e}", codes / Decimal::from(1).steps(scale)).parse().ok()
}

/// The variance of the sum or count that an answer stands for, in codes.
fn variance(spec: &GameSpec, request: &ResolvedQuery, part: &ResolvedGroup) -> Option<f64> {
    let (policy, question) = (&spec.policy, request.question());
    let (linear, scale) = (question.aggregate().linear()?, spec.scale_of(question.aggregate()));
    let rows = if question.aggregate().is_mean() { part.contributors.len() as f64 } else { 1.0 };
    let square = |number: f64| number * number;
    let change = policy.perturbation(question.aggregate());
    let of_rounding = square(change.rounding.map_or(0.0, |step| step.steps(scale)) * rows) / 12.0;
    let Some(privacy) = &policy.privacy else {
        let codes = Decimal::from(1).steps(scale);
        return Some(change.noise?.variance() * square(codes * rows) + of_rounding);
    };
    let epsilon = privacy.cost(question, policy.budget).to_f64();
    let laplace = |sensitivity: u128| discrete_laplace_variance(epsilon / sensitivity as f64);
    let of_noise = match linear {
        Linear::Count => laplace(spec.count_sensitivity(question)?),
        Linear::Sum(name) => laplace(spec.sum_sensitivity(name)?),
        // To first order, for a noisy sum over a noisy count.
        Linear::Mean(name) => {
            let mean = part.observation.number()?.steps(scale);
            laplace(2 * spec.sum_sensitivity(name)?)
                + square(mean) * laplace(2 * spec.count_sensitivity(question)?)
        }
    };
    Some(of_noise + of_rounding)
}
