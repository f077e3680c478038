//! Gets the total of a cell through another type of query, where the policy allows no plain one.

use spillcheck_protocol::{
    Aggregate, Briefing, GameSpec, Observation, Policy, Prior, Query, QueryType, Question,
};
use spillcheck_table::Decimal;

use crate::channel::{BudgetedChannel, Fallible};

/// About so many thresholds find one total.
const BISECTIONS: usize = 26;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Plain,
    Noisy,
    Thresholds,
    /// Each value in turn.
    Percentiles,
}

impl Reading {
    pub fn of(policy: &Policy) -> Self {
        match () {
            _ if policy.allows(QueryType::Sum) || policy.fixed_queries.is_some() => Self::Plain,
            _ if policy.allows(QueryType::Noisy) => Self::Noisy,
            _ if policy.allows(QueryType::Mean) && policy.is_exact() => Self::Plain,
            _ if policy.allows(QueryType::Thresholded) => Self::Thresholds,
            _ if policy.allows(QueryType::Percentile) && !policy.allows(QueryType::Mean) => {
                Self::Percentiles
            }
            _ => Self::Plain,
        }
    }

    /// The game as it would be, were totals allowed at what they cost this way.
    pub fn briefing(self, real: &Briefing) -> Briefing {
        if self == Self::Plain {
            return real.clone();
        }
        let mut spec = GameSpec::clone(&real.terms);
        let policy = &mut spec.policy;
        policy.query_types.push(QueryType::Sum);
        policy.query_types.extend((self != Self::Percentiles).then_some(QueryType::Count));
        policy.group_by = Some(false);
        if self == Self::Thresholds && !policy.is_unlimited() {
            policy.budget = (policy.budget / BISECTIONS).max(1);
        }
        Briefing { terms: spec.into(), ..real.clone() }
    }

    /// What a plain `query` about so many `rows` would have given.
    pub fn ask(
        self,
        channel: &mut BudgetedChannel,
        query: &Query,
        rows: usize,
        prior: &Prior,
    ) -> Fallible<Observation> {
        let (aggregate, scale) =
            (query.question.aggregate().clone(), prior.kind.scale().unwrap_or(0));
        let mut ask = |question| channel.observe(Query { question, filter: query.filter.clone() });
        let rows = rows as i128;
        match (self, aggregate.operand()) {
            (Self::Noisy, _) => ask(Question::Noisy { aggregate, epsilon: None }),
            (Self::Thresholds, operand) => {
                let ((low, high), scale) = operand.map_or(((0, 1), 0), |_| (prior.bounds(), scale));
                let (mut low, mut high) = (2 * rows * low.min(0), 2 * rows * high.max(0));
                while low < high {
                    let middle = low + (high - low + 1) / 2;
                    match ask(Question::Thresholded {
                        aggregate: aggregate.clone(),
                        threshold: Decimal::new(middle, scale),
                    })? {
                        Observation::Comparison { reached: true, .. } => low = middle,
                        Observation::Comparison { .. } => high = middle - 1,
                        other => return Ok(other),
                    }
                }
                Ok(Observation::Value(Decimal::new(low, scale)))
            }
            (Self::Percentiles, Some(name)) => {
                let mut total = 0;
                for rank in 0..rows {
                    let share = Decimal::new(rank * 1_000_000 / (rows - 1).max(1), 6).trimmed();
                    match ask(Question::Plain(Aggregate::Percentile(name.clone(), share)))? {
                        Observation::Value(value) => total += value.round_at(scale),
                        other => return Ok(other),
                    }
                }
                Ok(Observation::Value(Decimal::new(total, scale)))
            }
            (Self::Plain | Self::Percentiles, _) => ask(query.question.clone()),
        }
    }
}
