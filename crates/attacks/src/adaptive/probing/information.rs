//! The mutual information between a reply and the secret, in nats.

use std::hash::{DefaultHasher, Hash, Hasher};

use spillcheck_protocol::{Form, GroupForecast, Observation, SimulatedGuards};
use spillcheck_table::RowSet;

use super::belief::Sample;
use super::hypothesis::{Hypothesis, Simulation};
use crate::adaptive::probe::Probe;
use crate::infer::NoiseModel;

#[derive(Clone, Copy, Default)]
pub(super) struct Information {
    /// In which of its forms the reply comes: refused and why, withheld, true or false.
    pub discrete: f64,
    /// In its numbers, given its form. They are taken to be Gaussian.
    pub numeric: f64,
}

/// The reply under one hypothesis.
struct Prediction {
    /// The position of the secret, and the hypothesis's probability.
    secret: usize,
    mass: f64,
    form: u64,
    numbers: Vec<f64>,
}

/// One way to ask: `probe`, after `reference` if there is one.
pub(super) struct Trial<'a> {
    pub simulation: &'a Simulation<'a>,
    pub probe: &'a Probe,
    pub reference: Option<&'a Probe>,
    /// Whether the probe's values count, or only what becomes of it.
    pub reads_values: bool,
}

impl Trial<'_> {
    /// By the first `draws` hypotheses of each secret.
    pub fn information(&self, sample: &mut Sample, draws: usize) -> Information {
        let varies = self.simulation.depends_on_others(self.probe);
        let draws = if varies { draws.min(sample[0].1.len()) } else { 1 };
        let (mut by_draw, secrets) = (Vec::from_iter((0..draws).map(|_| Vec::new())), sample.len());
        for (secret, (mass, hypotheses)) in sample.iter_mut().enumerate() {
            let total: f64 = hypotheses[..draws].iter().map(|it| it.weight).sum();
            for (it, predictions) in hypotheses.iter_mut().zip(&mut by_draw) {
                let mass = *mass * if total > 0.0 { it.weight / total } else { 1.0 / draws as f64 };
                predictions.extend(self.predict(it, (secret, mass), varies));
            }
        }
        let noise = NoiseModel::of(self.simulation.spec, &self.probe.question);
        let noise = if self.simulation.spec.policy.is_noisy() { noise.variance() } else { 0.0 };
        // A reference's answer is taken to tell which draw is the true one.
        let (cases, noise) = match self.reference {
            Some(_) => (by_draw, noise * if varies { 2.0 } else { 1.0 }),
            None => (vec![by_draw.into_iter().flatten().collect()], noise),
        };
        let each = cases.into_iter().map(|predictions| mutual(predictions, secrets, noise));
        each.fold(Information::default(), |a, b| Information {
            discrete: a.discrete + b.discrete,
            numeric: a.numeric + b.numeric,
        })
    }

    fn predict(
        &self,
        it: &mut Hypothesis,
        (secret, mass): (usize, f64),
        varies: bool,
    ) -> Vec<Prediction> {
        let (simulation, probe, table) = (self.simulation, self.probe, &it.table);
        let (mut forked, mut earlier): (Option<Box<dyn SimulatedGuards>>, Vec<RowSet>) =
            (None, Vec::new());
        if let Some(reference) = self.reference {
            let forecast = forked.insert(it.guards.fork()).ask(
                table,
                &reference.question,
                &reference.rows(&simulation.frame, table),
            );
            let answered = |group| {
                if let GroupForecast::Answered(_, rows) = group { Some(rows) } else { None }
            };
            earlier.extend(forecast.into_iter().flatten().filter_map(answered));
            if earlier.is_empty() || varies && matches!(probe.question.form(), Form::Threshold(_)) {
                return Vec::new();
            }
        }
        let guards = forked.as_mut().unwrap_or(&mut it.guards);
        let forecast =
            guards.forecast(table, &probe.question, &probe.rows(&simulation.frame, table));
        let (policy, noise) =
            (&simulation.spec.policy, NoiseModel::of(simulation.spec, &probe.question));
        let (mut form, mut numbers, mut reaches) = (DefaultHasher::new(), Vec::new(), None);
        let reads_values = self.reads_values && simulation.is_whole(probe);
        for (at, expected) in probe.expected(&forecast, policy).into_iter().enumerate() {
            let Some(GroupForecast::Answered(Some(value), rows)) =
                forecast.as_ref().ok().map(|it| &it[at])
            else {
                expected.hash(&mut form);
                continue;
            };
            let stuck = it
                .stuck
                .iter()
                .filter(|own| own.0 == *probe.question.aggregate())
                .map(|own| &own.1);
            let repeated = stuck
                .chain(earlier.iter().filter(|_| simulation.noise_sticks()))
                .position(|own| own == rows);
            let repeated = repeated.filter(|_| expected.number().is_some());
            repeated.hash(&mut form);
            match expected {
                _ if repeated.is_some() || !reads_values => {}
                Observation::Comparison { .. } if !policy.is_noisy() => expected.hash(&mut form),
                Observation::Comparison { threshold, .. } => {
                    reaches = Some(
                        noise.at_least(threshold.steps(noise.scale), value.steps(noise.scale)),
                    );
                }
                _ => numbers.push(
                    if policy.is_noisy() { *value } else { policy.rounded(*value) }
                        .steps(noise.scale),
                ),
            }
        }
        let form = form.finish();
        let with = |form, chance: f64| Prediction {
            secret,
            mass: mass * chance,
            form,
            numbers: numbers.clone(),
        };
        reaches.map_or_else(
            || vec![with(form, 1.0)],
            |chance| vec![with(form, chance), with(!form, 1.0 - chance)],
        )
    }
}

/// The entropy of these masses once they are normalised, times their total.
fn entropy(masses: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = masses.clone().sum();
    masses.filter(|&mass| mass > 0.0).map(|mass| mass * libm::log(total / mass)).sum()
}

fn mutual(mut predictions: Vec<Prediction>, secrets: usize, noise: f64) -> Information {
    let by_secret = |predictions: &[Prediction]| {
        let mut masses = vec![0.0; secrets];
        predictions.iter().for_each(|it| masses[it.secret] += it.mass);
        masses
    };
    predictions.retain(|it| it.mass > 0.0);
    let mut found =
        Information { discrete: entropy(by_secret(&predictions).into_iter()), numeric: 0.0 };
    predictions.sort_by_key(|it| (it.form, it.secret));
    for alike in predictions.chunk_by(|a, b| a.form == b.form) {
        found.discrete -= entropy(by_secret(alike).into_iter());
        found.numeric += numeric(alike, noise);
    }
    found.discrete = found.discrete.max(0.0);
    found
}

/// Of replies of one form, in the order of their secrets, times their probability.
fn numeric(alike: &[Prediction], noise: f64) -> f64 {
    let mass = |some: &[Prediction]| some.iter().map(|it| it.mass).sum::<f64>();
    let mean = |some: &[Prediction], at: usize| {
        some.iter().map(|it| it.mass * it.numbers[at]).sum::<f64>() / mass(some)
    };
    let squares = |some: &[Prediction], at: usize| {
        let centre = mean(some, at);
        some.iter().map(|it| it.mass * (it.numbers[at] - centre).powi(2)).sum::<f64>()
    };
    let (secrets, total) = (|| alike.chunk_by(|a, b| a.secret == b.secret), mass(alike));
    let gaussian = (0..alike[0].numbers.len()).map(|at| {
        let within: f64 = secrets().map(|own| squares(own, at)).sum();
        let between = (squares(alike, at) - within).max(0.0);
        libm::log1p(between / (within + total * (noise + 1e-6))) / 2.0
    });
    // Secrets with the same numbers cannot be told apart, however small the noise.
    let mut classes: Vec<(Vec<i64>, f64)> = Vec::new();
    for own in secrets() {
        let numbers: Vec<_> =
            (0..own[0].numbers.len()).map(|at| (mean(own, at) * 1e3).round() as i64).collect();
        match classes.iter_mut().find(|class| class.0 == numbers) {
            Some(class) => class.1 += mass(own),
            None => classes.push((numbers, mass(own))),
        }
    }
    entropy(classes.iter().map(|class| class.1)).min(total * gaussian.sum::<f64>())
}
