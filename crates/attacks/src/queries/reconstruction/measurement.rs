//! What to ask about a subset, and how to read the answer as a total over it.

use spillcheck_protocol::{
    Aggregate, Filter, GameSpec, Linear, Observation, Observations, Prior, Query, QueryType,
    Question, Reason,
};
use spillcheck_table::{RowSet, Value};

use crate::channel::{BudgetedChannel, Fallible, ZERO};
use crate::infer::TotalQuery;
use crate::plan::questions::{allowed_form, value_test};
use crate::plan::{FilterPlanner, Group};
use crate::policy::PolicyExt;
use crate::prior::PriorExt;

/// A quantity that each row has, and a query that totals it.
pub(super) struct LinearMeasurement<'a> {
    pub prior: &'a Prior,
    quantity: Quantity,
}

enum Quantity {
    /// The secret's code.
    Total(TotalQuery),
    /// An indicator: 1 where the secret is `code`, and 0 elsewhere.
    Count { code: i128, question: Question, test: Filter },
}

/// A measured total of the quantity.
pub(super) struct SubsetTotal {
    pub rows: RowSet,
    pub total: f64,
    pub variance: f64,
    /// Whether it is exact and about real rows, and neither a mean nor possibly zeroed.
    pub is_certain: bool,
}

/// Each further value takes a share of the budget, so longer lists are not worth counting.
const MAX_VALUES: u128 = 16;

impl<'a> LinearMeasurement<'a> {
    /// The measurements that together tell one prior's cells. Empty if the policy allows none.
    pub fn all(spec: &GameSpec, prior: &'a Prior) -> Vec<Self> {
        if let Some(query) = TotalQuery::best(spec, prior) {
            return vec![Self { prior, quantity: Quantity::Total(query) }];
        }
        let count = |code| {
            let question = allowed_form(spec, Aggregate::ROWS)?;
            let test = value_test(spec, prior, code)?;
            Some(Self { prior, quantity: Quantity::Count { code, question, test } })
        };
        let wanted = match prior.count() {
            // Of two values, either tells the other.
            2 => 1,
            all @ ..=MAX_VALUES => all as usize,
            _ => 0,
        };
        prior.codes().rev().filter_map(count).take(wanted).collect()
    }

    pub fn counts(&self) -> bool {
        self.counted().is_some()
    }

    pub fn counted(&self) -> Option<i128> {
        match self.quantity {
            Quantity::Total(_) => None,
            Quantity::Count { code, .. } => Some(code),
        }
    }

    /// The totals that the briefing's published answers give.
    pub fn published(&self, planner: &FilterPlanner) -> Vec<SubsetTotal> {
        let totals =
            planner.published().filter(|_| !self.counts()).filter_map(|(exchange, rows)| {
                let query = TotalQuery::of(exchange.query.question.clone(), self.prior)?;
                let size = (planner.knows_rows() || !query.is_mean()).then(|| rows.len())?;
                let published = Self { prior: self.prior, quantity: Quantity::Total(query) };
                published.read(planner, rows, size, &exchange.observations())
            });
        totals.collect()
    }

    pub fn measure(
        &self,
        planner: &FilterPlanner,
        channel: &mut BudgetedChannel,
        group: &Group,
    ) -> Fallible<Result<SubsetTotal, Reason>> {
        let (spec, filter) = (planner.spec(), group.filter.clone());
        let query = match &self.quantity {
            Quantity::Total(total) => total.query(filter),
            Quantity::Count { question, test, .. } => {
                Query { question: question.clone(), filter: filter.and(test.clone()) }
            }
        };
        let mut size = group.rows.len();
        // A mean is no total without its count, which synthetic rows do not give.
        if let Some(Linear::Mean(column)) = query.question.aggregate().linear()
            && !planner.knows_rows()
            && spec.policy.allows(QueryType::Count)
        {
            let count = Query::plain(Aggregate::Count(Some(column.clone())), query.filter.clone());
            match channel.observe(count)? {
                Observation::Refusal(reason) => return Ok(Err(reason)),
                count => size = count.number().map_or(size, |count| count.to_f64() as usize),
            }
        }
        let may_be_zeroed = spec.policy.zeroes()
            && spec.policy.min_group_size > 1
            && (self.counts() || !planner.knows_rows());
        let reply = channel.ask(query)?;
        Ok(match reply.of(None) {
            Observation::Refusal(reason) => Err(reason),
            it if it == ZERO && may_be_zeroed => Err(Reason::MinGroupSize),
            _ => self.read(planner, group.rows.clone(), size, &reply).ok_or(Reason::MinGroupSize),
        })
    }

    fn read(
        &self,
        planner: &FilterPlanner,
        rows: RowSet,
        size: usize,
        reply: &Observations,
    ) -> Option<SubsetTotal> {
        let (policy, answer) = (&planner.spec().policy, reply.of(None).number()?);
        let (total, noise, scale) = match &self.quantity {
            Quantity::Total(query) => {
                let it = query.read(reply, size, policy)?;
                (it.total as f64, it.variance, self.prior.kind.scale()?)
            }
            Quantity::Count { .. } => {
                (answer.to_f64(), policy.noise.map_or(0.0, |noise| noise.variance()), 0)
            }
        };
        let step = policy.rounding.map_or(1.0, |step| step.steps(scale));
        let variance = if policy.is_exact() { 0.0 } else { noise.max(step * step / 12.0) };
        let is_mean = matches!(&self.quantity, Quantity::Total(query) if query.is_mean());
        let is_certain = policy.is_exact() && planner.knows_rows() && !is_mean && !policy.zeroes();
        Some(SubsetTotal { rows, total, variance, is_certain })
    }
}

/// The guess at one cell, given what each of its measurements found.
pub(super) fn guess<'a>(
    prior: &Prior,
    found: impl Iterator<Item = (&'a LinearMeasurement<'a>, f64)>,
) -> Value {
    let Some((measurement, estimate)) = found.max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return prior.middle(prior.best_window());
    };
    let (low, high) = prior.bounds();
    match measurement.counted() {
        None => prior.guess_near(estimate),
        Some(code) if prior.count() == 2 && estimate < 0.5 => prior.kind.value(low + high - code),
        Some(code) => prior.kind.value(code),
    }
}
