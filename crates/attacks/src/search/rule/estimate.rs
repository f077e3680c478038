//! For a number: each probe gives an estimate, and they are averaged by how good each is.

use spillcheck_protocol::Prior;

use super::{RuleTerm, Sample};

/// A further probe must cut the loss by this much.
const MIN_GAIN: f64 = 0.005;

/// Grows with the error in tolerances, slowly, so that a wild game does not drown the near misses.
pub(super) fn loss(estimate: Option<f64>, truth: i128, prior: &Prior) -> f64 {
    let (low, high) = prior.bounds();
    let estimate = estimate.unwrap_or(prior.moments().0).clamp(low as f64, high as f64);
    libm::log1p((estimate - truth as f64).abs() / (prior.reach() as f64 / 2.0).max(0.5))
}

/// Fits the reading as a line in the secret, and inverts that line. Medians keep a few games in
/// which the probe misses the target from spoiling the rest.
pub(super) fn fit(sample: &Sample, probe: usize) -> RuleTerm {
    let games = || {
        sample.readings[probe]
            .iter()
            .map(|reading| reading.value)
            .zip(sample.truths.iter().map(|&truth| truth as f64))
    };
    let games: Vec<_> = games().collect();
    let rise = |twins: &[(Option<f64>, f64); 2]| {
        Some((twins[1].0? - twins[0].0?) / (twins[1].1 - twins[0].1))
            .filter(|rise| rise.is_finite())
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

pub(super) fn select(sample: &Sample, fits: &dyn Fn(&[usize]) -> bool) -> Vec<usize> {
    let (mut chosen, mut spec, mut least) = (Vec::new(), Vec::new(), f64::INFINITY);
    for probe in sample.ranked() {
        chosen.push(probe);
        spec.push(fit(sample, probe));
        match fits(&chosen).then(|| sample.loss(&chosen, &spec)) {
            Some(loss) if loss < least - MIN_GAIN => least = loss,
            _ => drop((chosen.pop(), spec.pop())),
        }
    }
    chosen
}
