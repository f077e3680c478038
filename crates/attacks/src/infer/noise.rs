//! The likelihood of each answer given the true value, under the policy's noise and rounding.

use spillcheck_inference::discrete_laplace_variance;
use spillcheck_protocol::{
    Aggregate, Distribution, GameSpec, Linear, Observation, Perturbation, Policy, Prior, Question,
    Repeat,
};

use crate::policy::PolicyExt;

/// The noise and rounding on the answers to one question. All numbers are in codes of the answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoiseModel {
    shape: Shape,
    /// The step that answers are rounded to, if they are.
    rounding: Option<f64>,
    /// The decimal places of a code.
    pub scale: u16,
    /// Counts stop at 0.
    is_count: bool,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Noiseless,
    /// The standard deviation.
    Gaussian(f64),
    Laplace(f64),
    DiscreteLaplace(f64),
    /// From `-most` to `most` times `unit`.
    Uniform {
        most: f64,
        unit: f64,
    },
}

impl NoiseModel {
    pub fn of(spec: &GameSpec, question: &Question) -> Self {
        let aggregate = question.aggregate();
        let mut model =
            Self::perturbing(spec.policy.perturbation(aggregate), spec.scale_of(aggregate));
        model.is_count = aggregate.operand().is_none();
        if let Some(privacy) = &spec.policy.privacy {
            let sensitivity = match aggregate.linear() {
                Some(Linear::Count) | None => spec.count_sensitivity(question).unwrap_or(1) as f64,
                Some(Linear::Sum(name) | Linear::Mean(name)) => {
                    spec.sum_sensitivity(name).unwrap_or(1) as f64
                }
            };
            let epsilon = privacy.cost(question, spec.policy.budget).to_f64().max(1e-9);
            model.shape = Shape::DiscreteLaplace(sensitivity / epsilon);
        }
        model
    }

    /// The policy's `noise` and `rounding` on a number with `scale` decimal places.
    pub(super) fn declared(policy: &Policy, scale: u16) -> Self {
        Self::perturbing(policy.perturbation(&Aggregate::Sum("".into())), scale)
    }

    fn perturbing(Perturbation { noise, rounding, .. }: Perturbation, scale: u16) -> Self {
        let shape = noise.map_or(Shape::Noiseless, |noise| match noise.distribution {
            Distribution::Gaussian => Shape::Gaussian(noise.scale.steps(scale)),
            Distribution::Laplace => Shape::Laplace(noise.scale.steps(scale)),
            Distribution::Uniform => {
                Shape::Uniform { most: noise.scale.to_f64(), unit: libm::exp10(scale.into()) }
            }
        });
        let rounding = rounding.map(|step| step.steps(scale));
        Self { shape, rounding, scale, is_count: false }
    }

    /// With discrete Laplace noise approximated by continuous. The exact likelihood ratio takes only
    /// two values, which leaves a posterior with ties for rounding error to break.
    pub fn continuous(self) -> Self {
        let Shape::DiscreteLaplace(scale) = self.shape else { return self };
        Self { shape: Shape::Laplace(scale), ..self }
    }

    /// The same rounding, with no noise.
    pub fn noiseless(self) -> Self {
        Self { shape: Shape::Noiseless, ..self }
    }

    /// The distance between neighbouring answers.
    pub fn step(&self) -> f64 {
        self.rounding.unwrap_or(1.0).max(1.0)
    }

    pub fn noise_variance(&self) -> f64 {
        match self.shape {
            Shape::Noiseless => 0.0,
            Shape::Gaussian(deviation) => deviation * deviation,
            Shape::Laplace(scale) => 2.0 * scale * scale,
            Shape::DiscreteLaplace(scale) => discrete_laplace_variance(1.0 / scale).max(1e-9),
            Shape::Uniform { most, unit } => most * (most + 1.0) / 3.0 * unit * unit,
        }
    }

    /// The variance of an answer about its true value, rounding included.
    pub fn variance(&self) -> f64 {
        self.noise_variance() + self.rounding.map_or(0.0, |step| step * step / 12.0)
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self.shape, Shape::Uniform { .. }) && self.rounding.is_none()
    }

    /// One estimate from repeats with fresh noise: their mean, or under uniform noise their midrange.
    pub fn pooled(&self, answers: &[i128]) -> Option<i128> {
        let (least, most) = (answers.iter().min()?, answers.iter().max()?);
        let mean = answers.iter().sum::<i128>() / answers.len() as i128;
        Some(if self.is_uniform() { least.midpoint(*most) } else { mean })
    }

    /// The share of one answer's variance that `pooled` leaves, given so many.
    pub fn share_left(&self, answers: usize) -> f64 {
        let count = answers as f64;
        if self.is_uniform() { 6.0 / ((count + 1.0) * (count + 2.0)) } else { 1.0 / count }
    }

    /// The chance that the noise is at least the whole number `least`.
    pub fn tail(&self, least: f64) -> f64 {
        if least <= 0.0 {
            return 1.0 - self.tail(1.0 - least);
        }
        match self.shape {
            Shape::Noiseless => 0.0,
            Shape::Gaussian(deviation) => {
                libm::erfc((least - 0.5) / deviation / std::f64::consts::SQRT_2) / 2.0
            }
            Shape::Laplace(scale) => libm::exp(-(least - 0.5) / scale) / 2.0,
            Shape::DiscreteLaplace(scale) => {
                libm::exp(-least / scale) / (1.0 + libm::exp(-1.0 / scale))
            }
            Shape::Uniform { most, unit } => {
                (most + 1.0 - (least / unit).ceil()).max(0.0) / (2.0 * most + 1.0)
            }
        }
    }

    /// The lowest value that is rounded to `threshold` or more.
    pub fn cut(&self, threshold: f64) -> f64 {
        (((threshold / self.step()).ceil() - 0.5) * self.step()).ceil()
    }

    /// The chance that the answer for `truth` is `threshold` or more.
    pub fn at_least(&self, threshold: f64, truth: f64) -> f64 {
        let cut = self.cut(threshold);
        if self.is_count && cut <= 0.0 { 1.0 } else { self.tail(cut - truth) }
    }

    /// The chance that `truth` is answered with `answer`.
    pub fn chance(&self, answer: f64, truth: f64) -> f64 {
        let (from, to) = (self.cut(answer), self.cut(answer + self.step()));
        // The noise is symmetric, and a small tail keeps digits that one near 1 would lose.
        let below = |cut: f64| self.tail(1.0 + truth - cut);
        match (self.is_count && from <= 0.0, from > truth) {
            (true, _) => below(to),
            (false, true) => self.tail(from - truth) - self.tail(to - truth),
            (false, false) => below(to) - below(from),
        }
    }

    /// The chance of a value or a comparison, given `truth`. `None` for other observations.
    pub fn likelihood(&self, observation: Observation, truth: f64) -> Option<f64> {
        match observation {
            Observation::Value(answer) => Some(self.chance(answer.steps(self.scale), truth)),
            Observation::Comparison { threshold, reached } => {
                let chance = self.at_least(threshold.steps(self.scale), truth);
                Some(if reached { chance } else { 1.0 - chance })
            }
            Observation::Undefined | Observation::Withheld | Observation::Refusal(_) => None,
        }
    }

    /// The threshold that best tells `high` from `low`, and how much likelier `high` is to reach it.
    pub fn best_threshold(&self, low: f64, high: f64) -> (f64, f64) {
        let under = ((low + high) / 2.0 / self.step()).floor() * self.step();
        let gap = |at: f64| (at, self.at_least(at, high) - self.at_least(at, low));
        let (first, second) = (gap(under), gap(under + self.step()));
        if first.1 > second.1 + 1e-12 { first } else { second }
    }
}

/// How many times the same question about the same rows brings new evidence without a penalty.
pub(crate) fn useful_asks(spec: &GameSpec, prior: &Prior) -> usize {
    let policy = &spec.policy;
    // Noise well inside one step of rounding gives the same answer nearly every time.
    let model = NoiseModel::declared(policy, prior.kind.scale().unwrap_or(0));
    let is_rounded_away = policy.privacy.is_none()
        && policy.rounding.is_some()
        && model.noise_variance() < model.step() * model.step() / 16.0;
    match policy.has_fresh_noise() && !is_rounded_away && policy.repeat == Repeat::Allow {
        true => policy.repeat_lockout.map_or(usize::MAX, |repeats| repeats.saturating_add(1)),
        false => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chances_add_up_to_one_and_spread_as_the_variance_says() {
        let uniform = Shape::Uniform { most: 7.0, unit: 1.0 };
        for shape in
            [Shape::Gaussian(6.0), Shape::Laplace(4.0), Shape::DiscreteLaplace(4.0), uniform]
        {
            for (rounding, is_count, truth) in
                [(None, false, 0.0), (Some(5.0), false, 1.0), (Some(4.0), true, 2.0)]
            {
                let model = NoiseModel { shape, rounding, scale: 0, is_count };
                let answers =
                    (if is_count { 0 } else { -200 }..200).map(|n| f64::from(n) * model.step());
                let moment = |power| -> f64 {
                    answers
                        .clone()
                        .map(|at| model.chance(at, truth) * (at - truth).powi(power))
                        .sum()
                };
                assert!((moment(0) - 1.0).abs() < 1e-9, "{model:?}");
                assert!(is_count || (moment(2) / model.variance() - 1.0).abs() < 0.1, "{model:?}");
            }
        }
    }
}
