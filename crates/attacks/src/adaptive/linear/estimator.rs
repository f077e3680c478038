//! The best linear unbiased estimate of the secret, and the distribution of its error.

use std::sync::{Arc, OnceLock};

use spillcheck_inference::Cholesky;
use spillcheck_protocol::{Prior, Support};
use spillcheck_table::OrderBy;

use super::convolution::Convolution;
use super::surroundings::{DRAWS, Surroundings};
use crate::adaptive::model::{AtomSet, Population, atoms_in};
use crate::infer::Posterior;

/// The error's distribution is a mixture of about this many Gaussians.
const COMPONENTS: usize = 32;
/// The weight of one more, which is far wider, since the background may be wrong.
const SURPRISE: f64 = 0.005;

/// Of the codes that an exact sum points to, no more than this many are weighed one by one.
const MAX_CODES: usize = 200;

/// A measured set, and the variance of the noise on its total.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Measured {
    pub set: AtomSet,
    pub variance: f64,
}

#[derive(Clone)]
pub(super) struct Estimator {
    /// On each measured total.
    pub weights: Vec<f64>,
    /// The chance that a guess from this estimate wins.
    pub win: f64,
    pub variance: f64,
    /// Whether other people's values are left in the estimate.
    pub has_others: bool,
    /// The distribution of the weighted sum, less the secret.
    error: Vec<Component>,
    /// With no noise: how often each atom is in the weighted sum, and the error's exact distribution.
    shares: Option<Vec<f64>>,
    exact: Arc<OnceLock<Option<Convolution>>>,
}

#[derive(Clone, Copy)]
struct Component {
    mean: f64,
    deviation: f64,
    weight: f64,
}

impl Estimator {
    /// `None` if nothing measured bears on the secret.
    pub fn new(
        around: &Surroundings,
        population: &Population,
        measured: &[Measured],
    ) -> Option<Self> {
        let (atoms, prior) = (around.means.len(), &population.prior);
        let spread = |set: AtomSet| -> Vec<f64> {
            (0..atoms).map(|a| atoms_in(set).map(|b| around.covariance[a][b]).sum()).collect()
        };
        let spreads: Vec<_> = measured.iter().map(|it| spread(it.set)).collect();
        let copies: Vec<_> = measured.iter().map(|it| around.copies(it.set)).collect();
        let covariance = |i: usize, j: usize| {
            let noise = if i == j { measured[i].variance } else { 0.0 };
            let others: f64 = atoms_in(measured[j].set).map(|atom| spreads[i][atom]).sum();
            prior.moments().1 * copies[i] * copies[j] + others + noise
        };
        let mut weights = Cholesky::new(measured.len(), covariance).inverse_times(&copies);
        let gain: f64 = weights.iter().zip(&copies).map(|(weight, copies)| weight * copies).sum();
        if gain <= 0.0 {
            return None;
        }
        weights.iter_mut().for_each(|weight| *weight = snapped(*weight / gain));

        let (mut shares, mut noise) = (vec![0.0; atoms], 0.0);
        for (own, weight) in measured.iter().zip(&weights) {
            atoms_in(own.set).for_each(|atom| shares[atom] += weight);
            noise += weight * weight * own.variance;
        }
        let (mut errors, mut variance) = (vec![0.0; DRAWS], noise);
        let left = (0..atoms).filter(|&atom| snapped(shares[atom]) != 0.0);
        for atom in left.clone() {
            let line = left.clone().map(|other| shares[other] * around.covariance[atom][other]);
            variance += shares[atom] * line.sum::<f64>();
            let draws = around.draws(atom, population);
            errors
                .iter_mut()
                .zip(draws)
                .for_each(|(error, draw)| *error += snapped(shares[atom]) * draw);
        }
        let error = components(errors, noise, variance, spacing(prior));
        Some(Self {
            win: win(&error, prior),
            has_others: variance > noise * 1.001,
            shares: (noise == 0.0).then(|| shares.iter().copied().map(snapped).collect()),
            exact: Arc::default(),
            weights,
            variance,
            error,
        })
    }

    /// Weighs the secret's codes by these totals of the measured sets.
    pub fn update(
        &self,
        (around, population): (&Surroundings, &Population),
        totals: impl Iterator<Item = f64>,
        posterior: &mut Posterior,
    ) {
        let sum: f64 = self.weights.iter().zip(totals).map(|(weight, total)| weight * total).sum();
        let edges = self.error.iter().flat_map(|own| {
            let steps: &[f64] = if self.error.len() < 8 { &[-3.0, -2.0, -1.0, 1.0, 2.0, 3.0] } else { &[-1.5, 1.5] };
            let at = move |step: &f64| sum - own.mean + step * own.deviation;
            steps.iter().map(move |step| if *step < 0.0 { at(step).round() } else { at(step).round() + 1.0 } as i128)
        });
        let exact = || Convolution::of(around, population, self.shares.as_ref()?);
        let exact = self.exact.get_or_init(exact).as_ref();
        let code_for = |&(error, chance): &(i128, f64)| (sum.round() as i128 - error, chance);
        let mut codes: Vec<_> = exact.iter().flat_map(|it| &it.0).map(code_for).collect();
        codes.retain(|(code, _)| population.prior.contains(*code));
        codes.order_by(|a, b| b.1.total_cmp(&a.1));
        codes.truncate(MAX_CODES);
        let edges = edges.chain(codes.iter().flat_map(|(code, _)| [*code, code + 1]));
        let off_lists = exact.map_or(1.0, |it| (1.0 - it.mass()).max(SURPRISE));
        posterior.refine(16);
        posterior.update(&Vec::from_iter(edges), |code| {
            let density = |own: &Component| {
                let distance = (sum - own.mean - code as f64) / own.deviation;
                if distance.abs() > 30.0 {
                    0.0
                } else {
                    own.weight / own.deviation * libm::exp(-distance * distance / 2.0)
                }
            };
            let smooth = self.error.iter().map(density).sum::<f64>() / std::f64::consts::TAU.sqrt();
            let listed = codes.iter().find(|it| it.0 == code).map_or(0.0, |it| it.1);
            listed + off_lists * smooth
        });
    }
}

/// The nearest simple fraction, where only rounding error lies between.
fn snapped(weight: f64) -> f64 {
    let nearest = (weight * 840.0).round() / 840.0;
    if (weight - nearest).abs() < 1e-9 { nearest } else { weight }
}

/// The least distance between two of the prior's codes.
pub(super) fn spacing(prior: &Prior) -> f64 {
    match &prior.support {
        Support::Range(..) => 1.0,
        Support::Listed(codes) => {
            codes.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(1) as f64
        }
    }
}

/// A value that comes often is a component of its own. The others are smoothed, in equal shares.
fn components(mut errors: Vec<f64>, noise: f64, variance: f64, spacing: f64) -> Vec<Component> {
    errors.sort_unstable_by(f64::total_cmp);
    let component = |draws: &[f64], width: f64| Component {
        mean: draws.iter().sum::<f64>() / draws.len() as f64,
        deviation: (width * width + noise).sqrt().max(spacing / 8.0),
        weight: draws.len() as f64 / DRAWS as f64,
    };
    let runs = errors.chunk_by(|a, b| b - a < 1e-6 * spacing);
    let (common, rare): (Vec<_>, Vec<_>) =
        runs.partition(|run| run.len() >= DRAWS / COMPONENTS / 2);
    let (rare, size) = (rare.concat(), DRAWS / COMPONENTS);
    let smoothed = rare.chunks(size).enumerate().map(|(nth, draws)| {
        let (from, to) = (
            (nth * size).saturating_sub(size / 2),
            (nth * size + size * 3 / 2).min(rare.len() - 1),
        );
        component(draws, (rare[to] - rare[from]) / 2.5)
    });
    let wide = Component {
        weight: SURPRISE,
        ..component(&errors, 4.0 * (variance.max(0.0).sqrt() + spacing))
    };
    common.iter().map(|run| component(run, 0.0)).chain(smoothed).chain([wide]).collect()
}

/// The blind chance, and of the rest, the most that the error has in one guess's window.
fn win(error: &[Component], prior: &Prior) -> f64 {
    let (error, half) = (&error[..error.len() - 1], (prior.reach() as f64 + spacing(prior)) / 2.0);
    let within = |centre: f64| {
        let below = |own: &Component, end: f64| {
            libm::erfc((own.mean - end) / own.deviation / std::f64::consts::SQRT_2) / 2.0
        };
        error
            .iter()
            .map(|own| own.weight * (below(own, centre + half) - below(own, centre - half)))
            .sum::<f64>()
    };
    let shift = prior.reach() as f64 / 2.0;
    let centres = error.iter().flat_map(|own| [own.mean, own.mean + shift, own.mean - shift]);
    let chance = prior.chance();
    chance + (1.0 - chance) * centres.map(within).fold(0.0, f64::max)
}
