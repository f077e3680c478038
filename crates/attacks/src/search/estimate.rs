//! For a number: each probe gives an estimate, and they are averaged by how good each is.

use spillcheck_protocol::Prior;

use super::rule::{Reading, RuleTerm};

/// The log of the error, in tolerances, so that one large error does not outweigh many small ones.
pub(super) fn loss(estimate: Option<f64>, truth: i128, prior: &Prior) -> f64 {
    let (low, high) = prior.bounds();
    let estimate = estimate.unwrap_or(prior.moments().0).clamp(low as f64, high as f64);
    libm::log1p((estimate - truth as f64).abs() / (prior.reach() as f64 / 2.0).max(0.5))
}

/// Fits the reading as a line in the secret, and inverts that line. Medians keep a few games in
/// which the probe misses the target from spoiling the rest.
pub(super) fn fit(readings: &[Reading], truths: &[i128]) -> RuleTerm {
    let games: Vec<_> =
        readings.iter().zip(truths).map(|(it, &code)| (it.value, code as f64)).collect();
    let rise = |pair: &[(Option<f64>, f64); 2]| {
        Some((pair[1].0? - pair[0].0?) / (pair[1].1 - pair[0].1)).filter(|rise| rise.is_finite())
    };
    let Some(rise) =
        median(games.as_chunks().0.iter().filter_map(rise).collect()).filter(|rise| *rise != 0.0)
    else {
        return RuleTerm::Estimate { slope: 0.0, offset: 0.0, trust: 0.0 };
    };
    let errors: Vec<_> =
        games.iter().filter_map(|(value, truth)| Some(truth - (*value)? / rise)).collect();
    let offset = median(errors.clone()).unwrap_or(0.0);
    let variance = errors.iter().map(|error| (error - offset) * (error - offset)).sum::<f64>()
        / errors.len() as f64;
    RuleTerm::Estimate { slope: 1.0 / rise, offset, trust: 1.0 / (variance + 1e-6) }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
