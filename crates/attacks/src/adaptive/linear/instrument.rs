//! The ways in which a policy lets the total of a set be measured.

use spillcheck_protocol::{Aggregate, GameSpec, Policy, Prior, QueryType, Question, Repeat};

use crate::channel::Allowance;
use crate::infer::{NoiseModel, TotalQuery, useful_asks};
use crate::plan::questions::is_allowed;

/// No design has more steps. Under fresh noise, a larger budget repeats each.
const MAX_STEPS: usize = 400;

#[derive(Clone)]
pub(super) struct Instrument {
    pub method: Method,
    /// How many measurements the allowance pays for.
    pub steps: usize,
    /// How many queries each may take.
    pub queries: usize,
    /// How often one set can be measured to any purpose.
    pub repeats: usize,
}

#[derive(Clone)]
pub(super) enum Method {
    /// An answer gives the total.
    Direct(Box<TotalQuery>),
    /// Thresholds on this aggregate close in on it.
    Bisection(Aggregate),
}

impl Instrument {
    /// Where precision can be bought with fewer measurements, there is one for each way to do so.
    pub fn all(spec: &GameSpec, prior: &Prior, left: Allowance) -> Vec<Self> {
        let Some(query) = TotalQuery::best(spec, prior) else {
            return Self::bisections(spec, prior, left);
        };
        let repeats = useful_asks(spec, prior);
        let direct = |query: TotalQuery, most: usize, steps: usize| {
            let affordable = left.affords(&spec.policy, &query.question).min(most);
            let queries = if repeats == usize::MAX { affordable.div_ceil(steps).max(1) } else { 1 };
            Self {
                method: Method::Direct(query.into()),
                steps: (affordable / queries).min(MAX_STEPS),
                queries,
                repeats,
            }
        };
        if query.question.query_type() == QueryType::Noisy && spec.policy.privacy.is_some() {
            let spending = |parts| query.clone().spending(left.share(parts), spec);
            return [1, 2, 3].map(|parts| direct(spending(parts), parts, MAX_STEPS)).into();
        }
        // Under uniform noise, many repeats of a few sets are worth more than many sets.
        let is_uniform =
            NoiseModel::of(spec, &query.question).is_uniform() && repeats == usize::MAX;
        let steps = [MAX_STEPS].into_iter().chain((1..=4).filter(|_| is_uniform));
        steps.map(|steps| direct(query.clone(), usize::MAX, steps)).collect()
    }

    fn bisections(spec: &GameSpec, prior: &Prior, left: Allowance) -> Vec<Self> {
        let aggregates = match prior.column.clone() {
            Some(name) if prior.kind.scale().is_some() => vec![Aggregate::Sum(name)],
            Some(_) => Vec::new(),
            None => vec![Aggregate::ROWS],
        };
        let Some(aggregate) = aggregates.into_iter().find(|it| is_allowed(spec, &threshold(it)))
        else {
            return Vec::new();
        };
        let affordable = left.affords(&spec.policy, &threshold(&aggregate));
        let most = match spec.policy.repeat {
            Repeat::Deny => 1,
            _ => spec.policy.repeat_lockout.map_or(usize::MAX, |repeats| repeats + 1),
        };
        let counts = [1, 2, 3, 4, 6, 10].into_iter().filter(|&steps| steps <= affordable);
        let instrument = |steps: usize| {
            let queries = (affordable / steps).min(most);
            Self { method: Method::Bisection(aggregate.clone()), steps, queries, repeats: 1 }
        };
        counts.map(instrument).collect()
    }

    pub fn question(&self) -> Question {
        match &self.method {
            Method::Direct(query) => query.question.clone(),
            Method::Bisection(aggregate) => threshold(aggregate),
        }
    }

    /// The fewest people that a set needs for the guards to answer it.
    pub fn least_people(&self, policy: &Policy) -> usize {
        match &self.method {
            Method::Direct(query) => query.min_people(policy),
            Method::Bisection(_) => policy.min_group_size,
        }
    }

    /// The variance of a measurement, by a set's number of rows and the variance of its total.
    pub fn noise(&self, spec: &GameSpec) -> impl Fn(usize, f64) -> f64 {
        let model = NoiseModel::of(spec, &self.question());
        let (rounding, queries) = (model.variance() - model.noise_variance(), self.queries as f64);
        let is_sticky =
            !spec.policy.is_noisy() || spec.policy.seeding() != spillcheck_protocol::Seeding::Fresh;
        move |rows, spread| {
            let own = match &self.method {
                Method::Direct(query) => {
                    query.variance(rows, &spec.policy) * model.share_left(self.queries)
                }
                Method::Bisection(_) => {
                    // Bisection starts four deviations out on either side.
                    let width = 8.0 * spread.sqrt() * libm::exp2(-queries);
                    let noise = model.noise_variance()
                        / if is_sticky { 1.0 } else { (queries / 4.0).max(1.0) };
                    (if width < 1.0 { 0.0 } else { width * width / 12.0 }) + noise + rounding
                }
            };
            // Rounding acts like noise only on totals that are spread over its steps.
            own + rounding * (rounding / (spread + model.noise_variance()).max(1e-9)).powi(2)
        }
    }
}

fn threshold(aggregate: &Aggregate) -> Question {
    Question::Thresholded { aggregate: aggregate.clone(), threshold: 0.into() }
}
