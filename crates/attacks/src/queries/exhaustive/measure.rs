//! A quantity that each row has, and whose total over a cell can be read.

use spillcheck_protocol::{
    Aggregate, Briefing, Filter, GameSpec, Prior, Query, QueryType, Question, Repeat, Seeding,
};

use crate::infer::{NoiseModel, RowModel};
use crate::prior::PriorExt;
use crate::view::person_id;

/// Of a secret with more values than this, none is counted.
const MAX_VALUES: u128 = 12;
/// The most times that one cell is asked for, where noise is fresh.
const MAX_REPEATS: usize = 64;

#[derive(Clone)]
pub(super) struct Measure {
    pub aggregate: Aggregate,
    pub test: Filter,
    /// Where the quantity is 1 for one code of the secret and 0 for the others, that code.
    pub counted: Option<i128>,
}

impl Measure {
    /// Those that the types of query may allow, the most telling first.
    pub fn all(briefing: &Briefing, prior: &Prior) -> Vec<Self> {
        let spec = &briefing.terms;
        let has_tiles = spec.policy.fixed_queries.is_some();
        let is_allowed =
            |it: &Aggregate| spec.forbids_question(&Question::Plain(it.clone())).is_none();
        let amounts = prior.column.iter().filter(|_| prior.kind.scale().is_some());
        let amounts =
            amounts.flat_map(|name| [Aggregate::Sum(name.clone()), Aggregate::Mean(name.clone())]);
        let amounts = amounts.filter(is_allowed).take(if has_tiles { 2 } else { 1 });
        let mut all: Vec<_> = amounts
            .map(|aggregate| Self { aggregate, test: Filter::default(), counted: None })
            .collect();
        let can_count =
            spec.policy.allows(QueryType::Count) || spec.policy.allows(QueryType::Histogram);
        let counts = person_id(briefing)
            .map(Aggregate::CountDistinct)
            .into_iter()
            .chain(can_count.then_some(Aggregate::ROWS));
        let is_reached = |name| {
            spec.filter_fields().contains(name)
                || spec.aggregable().contains(name) && spec.policy.allows(QueryType::Histogram)
        };
        let tests = match (&prior.column, spec.secret.has()) {
            (None, _) => vec![(Filter::default(), 1)],
            (_, Some(has)) if has.columns().into_iter().all(is_reached) => vec![(has.clone(), 1)],
            (Some(name), None) if prior.count() <= MAX_VALUES && is_reached(name) => prior
                .codes()
                .rev()
                .map(|code| (Filter::equal(name, prior.kind.value(code)), code))
                .collect(),
            _ => Vec::new(),
        };
        for aggregate in counts.take(if has_tiles { 2 } else { 1 }) {
            all.extend(tests.iter().map(|(test, code)| Self {
                aggregate: aggregate.clone(),
                test: test.clone(),
                counted: Some(*code),
            }));
        }
        all
    }

    /// The mean and variance of a row's quantity.
    pub fn moments(&self, model: &RowModel, prior: &Prior, row: usize) -> (f64, f64) {
        let (values, factor) = model.values(row);
        match (model.known(row), self.counted) {
            _ if prior.column.is_none() => (1.0, 0.0),
            (Some(code), counted) => (counted.map_or(code, |it| (it == code).into()) as f64, 0.0),
            (None, Some(code)) => {
                let share = values.chance(code, code).clamp(0.002, 0.998);
                (share, share * (1.0 - share))
            }
            (None, None) => {
                let (mean, variance) = values.moments();
                (mean * factor, (variance * factor * factor).max(1e-3))
            }
        }
    }

    /// How often each cell is worth asking for.
    pub fn repeats(&self, spec: &GameSpec) -> usize {
        let (policy, change) = (&spec.policy, spec.policy.perturbation(&self.aggregate));
        let is_fresh = change.noise.is_some()
            && change.seeding == Seeding::Fresh
            && policy.repeat == Repeat::Allow;
        let most =
            policy.repeat_lockout.map_or(MAX_REPEATS, |it| it.saturating_add(1).min(MAX_REPEATS));
        if is_fresh { (policy.budget / 4).clamp(1, most) } else { 1 }
    }

    /// The variance that noise leaves on an answer that is asked for `repeats` times, and that of rounding.
    pub fn errors(&self, spec: &GameSpec) -> [f64; 2] {
        let model = NoiseModel::of(spec, &Question::Plain(self.aggregate.clone()));
        [
            model.noise_variance() / self.repeats(spec) as f64,
            model.variance() - model.noise_variance(),
        ]
    }

    /// What an answer about so many rows is multiplied by, to give their total.
    pub fn gain(&self, rows: usize) -> f64 {
        if self.aggregate.is_mean() { rows as f64 } else { 1.0 }
    }

    pub fn is_asked_by(&self, query: &Query) -> bool {
        *query.question.aggregate() == self.aggregate
            && !matches!(query.question, Question::Thresholded { .. })
    }
}
