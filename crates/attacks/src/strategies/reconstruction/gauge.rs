//! What to ask about a subset, and how to read the answer as a total over it.

use spillcheck_protocol::{
    Aggregate, Failure, Filter, GameSpec, Operator, Prior, Query, QueryType, Question, Reason,
    SmallGroups, Support,
};
use spillcheck_table::{RowSet, Value};

use crate::kit::{Group, Meter, Scout, Session};

/// A quantity that each row has, and a query that totals it.
pub(super) struct Gauge<'a> {
    pub prior: &'a Prior,
    way: Way,
}

enum Way {
    /// The quantity is the secret's code.
    Total(Meter),
    /// The quantity is 1 where the secret is `code`, and 0 elsewhere.
    Count { code: i128, query: Query },
}

/// A total that was learnt.
pub(super) struct Sample {
    pub rows: RowSet,
    pub total: f64,
    pub variance: f64,
}

/// Each further value takes a share of the budget, so longer lists are not worth counting.
const MAX_VALUES: u128 = 16;

impl<'a> Gauge<'a> {
    /// The gauges that together tell one prior's cells. Empty if the policy allows none.
    pub fn all(spec: &GameSpec, prior: &'a Prior) -> Vec<Self> {
        if let Some(meter) = Meter::best(spec, prior) {
            return vec![Self { prior, way: Way::Total(meter) }];
        }
        let codes: Vec<_> = match &prior.support {
            _ if prior.count() > MAX_VALUES => return Vec::new(),
            Support::Range(low, high) => (*low..=*high).collect(),
            Support::Listed(codes) => codes.clone(),
        };
        let gauge = |&code: &i128| {
            let query = counting(spec, prior, code, &codes)?;
            Some(Self { prior, way: Way::Count { code, query } })
        };
        // Of two values, either tells the other.
        let wanted = if codes.len() == 2 { 1 } else { codes.len() };
        codes.iter().rev().filter_map(gauge).take(wanted).collect()
    }

    pub fn counts(&self) -> bool {
        self.counted().is_some()
    }

    pub fn counted(&self) -> Option<i128> {
        match self.way {
            Way::Total(_) => None,
            Way::Count { code, .. } => Some(code),
        }
    }

    /// The totals that the briefing's published answers give.
    pub fn published(&self, scout: &Scout) -> Vec<Sample> {
        let spec = scout.spec();
        let exchanges = scout.briefing.published.iter().filter(|_| !self.counts());
        exchanges
            .filter(|exchange| spec.is_public_filter(&exchange.query.filter))
            .filter_map(|exchange| {
                let meter = Meter::of(exchange.query.question.clone(), self.prior)?;
                let rows = exchange.query.filter.rows(&scout.table).ok()?;
                let is_mean = matches!(exchange.query.question.aggregate(), Aggregate::Mean(_));
                let size = (scout.knows_rows() || !is_mean).then(|| rows.len())?;
                Self { prior: self.prior, way: Way::Total(meter) }.read(
                    spec,
                    rows,
                    size,
                    exchange.value()?,
                )
            })
            .collect()
    }

    pub fn measure(
        &self,
        scout: &Scout,
        session: &mut Session,
        group: &Group,
    ) -> Result<Result<Sample, Reason>, Failure> {
        let (spec, filter) = (scout.spec(), group.filter.clone());
        let query = match &self.way {
            Way::Total(meter) => meter.query(filter),
            Way::Count { query, .. } => {
                Query { question: query.question.clone(), filter: filter.and(query.filter.clone()) }
            }
        };
        let mut size = group.rows.len();
        // A mean is no total without its count, which stand-in rows do not give.
        if let Aggregate::Mean(column) = query.question.aggregate()
            && !scout.knows_rows()
            && spec.policy.allows(QueryType::Count)
        {
            let census = Query::plain(Aggregate::Count(Some(column.clone())), query.filter.clone());
            match session.ask(census)? {
                Ok(count) => size = count.as_number().map_or(size, |count| count.to_f64() as usize),
                Err(reason) => return Ok(Err(reason)),
            }
        }
        let may_be_hidden = spec.policy.small_groups == SmallGroups::Zero
            && spec.policy.min_group_size > 1
            && (self.counts() || !scout.knows_rows());
        Ok(session.ask(query)?.and_then(|value| {
            let hidden = may_be_hidden && value == Value::whole(0);
            let sample = self.read(spec, group.rows.clone(), size, &value);
            sample.filter(|_| !hidden).ok_or(Reason::MinGroupSize)
        }))
    }

    fn read(&self, spec: &GameSpec, rows: RowSet, size: usize, value: &Value) -> Option<Sample> {
        let (policy, answer) = (&spec.policy, value.as_number()?);
        let (total, noise, scale) = match &self.way {
            Way::Total(meter) => {
                let reading = meter.read(answer, size, policy)?;
                (reading.total as f64, reading.variance, self.prior.kind.scale()?)
            }
            Way::Count { .. } => {
                (answer.to_f64(), policy.noise.map_or(0.0, |noise| noise.variance()), 0)
            }
        };
        let step = policy.rounding.map_or(1.0, |step| step.steps(scale));
        let variance = if policy.is_exact() { 0.0 } else { noise.max(step * step / 12.0) };
        Some(Sample { rows, total, variance })
    }
}

/// An allowed count of the rows whose secret is `code`.
fn counting(spec: &GameSpec, prior: &Prior, code: i128, codes: &[i128]) -> Option<Query> {
    let column = prior.column.as_ref()?;
    let value = prior.kind.value(code);
    let other = codes.iter().find(|&&other| other != code && codes.len() == 2);
    let tests = [
        Some((Operator::Eq, value.clone())),
        Some((Operator::In, Value::List(vec![value.clone()]))),
        other.map(|&other| (Operator::Ne, prior.kind.value(other))),
        other.map(|&other| (Operator::NotIn, Value::List(vec![prior.kind.value(other)]))),
        other.map(|&other| (if other < code { Operator::Ge } else { Operator::Le }, value)),
    ];
    let aggregate = Aggregate::Count(None);
    let questions =
        [Question::Plain(aggregate.clone()), Question::Noisy { aggregate, epsilon: None }];
    let mut queries = tests.into_iter().flatten().flat_map(|(operator, value)| {
        let filter = Filter::test(column, operator, value);
        questions.clone().map(|question| Query { question, filter: filter.clone() })
    });
    queries.find(|query| spec.forbids(query).is_none())
}

/// The guess at one cell, given what each of its gauges found.
pub(super) fn guess(prior: &Prior, gauges: &[Gauge], found: &[f64]) -> Value {
    let likeliest = gauges.iter().zip(found).max_by(|a, b| a.1.total_cmp(b.1));
    let Some((gauge, &estimate)) = likeliest else { return prior.middle(prior.best_window()) };
    let (low, high) = prior.bounds();
    match gauge.counted() {
        None => prior.middle(prior.window_around(estimate)),
        Some(code) if prior.count() == 2 && estimate < 0.5 => prior.kind.value(low + high - code),
        Some(code) => prior.kind.value(code),
    }
}
