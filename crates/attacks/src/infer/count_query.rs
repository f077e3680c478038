//! Counts the rows that match, by whichever query type is allowed, and gives a reply's likelihood.

use spillcheck_protocol::{
    Aggregate, Epsilon, Filter, GameSpec, Linear, Observation, Observations, Policy, Prior, Query,
    QueryType, Question,
};
use spillcheck_table::{Decimal, RowSet, Value};

use super::{NoiseModel, Round};
use crate::channel::{Fallible, TOO_SMALL, ZERO};
use crate::plan::questions::{amounts, is_allowed};
use crate::plan::{FilterPlanner, Goal};
use crate::policy::PolicyExt;

/// A question whose reply depends on how many rows match: a count, or else another column's total.
pub(crate) struct CountQuery {
    pub question: Question,
    /// For a histogram: the key of the target's cell, and the filter for the other cells.
    cell: Option<(Value, Option<Filter>)>,
    /// The rows that the answer can be about.
    pub scope: RowSet,
    pub noise: NoiseModel,
    /// What the target adds to a total, in codes. `None` for a count.
    pub weight: Option<f64>,
}

impl CountQuery {
    pub fn of(planner: &FilterPlanner, question: Question) -> Self {
        let noise = NoiseModel::of(planner.spec(), &question).continuous();
        Self { question, cell: None, scope: planner.table.live().clone(), noise, weight: None }
    }

    /// The plainest way to count sets that may hold `target`. Under `privacy`, a `noisy_query`
    /// spreads the whole ε over `planned` questions.
    pub fn best(planner: &FilterPlanner, target: &RowSet, planned: usize) -> Option<Self> {
        let policy = &planner.spec().policy;
        let epsilon = policy.privacy.as_ref().map(|privacy| {
            Epsilon(privacy.total().0 / planned.clamp(1, policy.budget.max(1)) as u128).to_decimal()
        });
        let whole = [
            Question::Noisy { aggregate: Aggregate::ROWS, epsilon },
            Question::Plain(Aggregate::ROWS),
            Question::Thresholded { aggregate: Aggregate::ROWS, threshold: 0.into() },
        ];
        let whole = whole.into_iter().find(|question| policy.allows(question.query_type()));
        whole.map(|question| Self::of(planner, question)).or_else(|| Self::by_cell(planner, target))
    }

    /// The allowed sums and means of columns other than the prior's.
    pub fn totals(spec: &GameSpec, prior: &Prior) -> impl Iterator<Item = Question> {
        let others = amounts(spec).filter(|total| total.summed() != prior.column.as_ref());
        others.map(Question::Plain).filter(|question| is_allowed(spec, question))
    }

    /// Where no count is allowed: the total of another column that the target moves most.
    pub fn by_total(planner: &FilterPlanner, goal: Goal) -> Option<Self> {
        let spec = planner.spec();
        let weighted = |question: Question| {
            let name = question.aggregate().summed()?;
            let known = planner.table.column(name).filter(|_| spec.is_public(name));
            let codes = match (known, question.aggregate().linear()?) {
                (Some(column), _) if goal.rows.common(&column.present()) == 0 => return None,
                (Some(column), Linear::Sum(_)) => column.sum(goal.rows) as f64,
                // The amount is unknown, so a sum that is known to move is better.
                _ => 0.999,
            };
            (codes != 0.0).then(|| Self { weight: Some(codes), ..Self::of(planner, question) })
        };
        let size = |it: &Self| it.weight.map_or(0.0, f64::abs) / libm::exp10(it.noise.scale.into());
        let totals = Self::totals(spec, goal.prior).filter_map(weighted);
        totals.max_by(|a, b| size(a).total_cmp(&size(b)))
    }

    /// A way to learn only whether a set is refused: a count, a sum or a mean.
    pub fn any(planner: &FilterPlanner, target: &RowSet) -> Option<Self> {
        let spec = planner.spec();
        Self::best(planner, target, spec.policy.budget).or_else(|| {
            let mut questions = amounts(spec).map(Question::Plain);
            Some(Self::of(planner, questions.find(|question| is_allowed(spec, question))?))
        })
    }

    /// A histogram of `column`, or the whole of its top k.
    pub fn grouping(planner: &FilterPlanner, column: &str) -> Option<Question> {
        let spec = planner.spec();
        let column = spec.column(column)?.name.clone();
        let k = spec.buckets(&column, &planner.briefing.known)?.len();
        let question = match spec.policy.allows(QueryType::Histogram) {
            true => Question::Histogram { column },
            false => Question::TopK { column, k },
        };
        is_allowed(spec, &question).then_some(question)
    }

    /// The target's cell in a histogram of the public column with fewest values.
    fn by_cell(planner: &FilterPlanner, target: &RowSet) -> Option<Self> {
        let row = target.first()?;
        let column = planner.filter_columns().filter(|column| column.code(row).is_some()).last()?;
        let bucket = planner.spec().category_of(column, column.code(row)?);
        let key = bucket.map_or_else(|| column.value(row), |bucket| bucket.key);
        let test = planner.matching(column, row);
        Some(Self {
            scope: test.rows(&planner.table).ok()?,
            cell: Some((key, planner.rewrite(test.negated()))),
            ..Self::of(planner, Self::grouping(planner, column.name())?)
        })
    }

    /// Whether answers are numbers of rows.
    pub fn counts(&self) -> bool {
        self.question.aggregate().is_count()
    }

    /// Asks about the rows of `filter`. `level` is the threshold, where the query type needs one.
    pub fn ask(&self, round: &mut Round, filter: Filter, level: usize) -> Fallible<Observation> {
        let Round { planner, channel, .. } = round;
        let mut question = self.question.clone();
        if let Question::Thresholded { threshold, .. } = &mut question {
            *threshold = planner.spec().policy.rounded(Decimal::from(level as i128));
        }
        // Were the other cells left empty, secondary suppression would withhold the target's.
        let others = self.cell.as_ref().and_then(|(_, others)| others.clone());
        let filled =
            others.and_then(|it| planner.rewrite(Filter::any_of(vec![filter.clone(), it])));
        let reply = channel.ask(Query { question, filter: filled.unwrap_or(filter) })?;
        Ok(Self::read(&reply, self.cell.as_ref().map(|(key, _)| key)))
    }

    /// What a reply says of the group with `key`. A refusal for size counts as a withheld cell.
    pub fn read(reply: &Observations, key: Option<&Value>) -> Observation {
        Some(reply.of(key)).filter(|it| *it != TOO_SMALL).unwrap_or(Observation::Withheld)
    }

    /// Whether the threshold on group size is tested on this question's noisy answer.
    pub fn has_noisy_threshold(&self, policy: &Policy) -> bool {
        policy.threshold_after_noise && self.counts() && self.noise.noise_variance() > 0.0
    }

    /// The chance that a count of `rows` passes such a threshold.
    pub fn chance_of_passing(&self, policy: &Policy, rows: usize) -> f64 {
        self.noise.tail(policy.min_group_size as f64 - rows as f64)
    }

    /// The chance of `observation` from a set of so many people and rows. `Undefined` stands for
    /// any answer that a small group would not get.
    pub fn likelihood(&self, policy: &Policy, observation: Observation, size: [usize; 2]) -> f64 {
        let (small, rows) = (policy.is_small(size[0]), size[1] as f64);
        let is_noisy = self.has_noisy_threshold(policy) && !policy.zeroes();
        match observation {
            Observation::Withheld if is_noisy => 1.0 - self.chance_of_passing(policy, size[1]),
            Observation::Undefined if is_noisy => self.chance_of_passing(policy, size[1]),
            _ if is_noisy => self.noise.likelihood(observation, rows).unwrap_or(1.0),
            _ if small && !policy.zeroes() => f64::from(observation == Observation::Withheld),
            Observation::Comparison { reached, .. } if small => f64::from(!reached),
            // A later guard may refuse a set that was to be answered 0.
            Observation::Refusal(_) => 1.0,
            _ if small => f64::from(observation == ZERO),
            // Secondary suppression may withhold a cell that is large enough.
            Observation::Withheld => 0.02 * f64::from(self.cell.is_some()),
            Observation::Undefined if !self.counts() || !policy.zeroes() => 1.0,
            Observation::Undefined => self.noise.at_least(self.noise.step(), rows),
            Observation::Value(_) if !self.counts() => 0.05,
            _ => self.noise.likelihood(observation, rows).unwrap_or(1.0),
        }
    }
}
