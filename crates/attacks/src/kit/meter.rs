//! Which allowed query gives the total of a secret over a set, and how to read its answer.

use spillcheck_protocol::{
    Aggregate, Briefing, Filter, Policy, Prior, Query, QueryType, Question, Terms,
};
use spillcheck_table::Decimal;

/// A way to measure totals of one prior's cells.
#[derive(Clone, Debug)]
pub(crate) struct Meter {
    question: Question,
    scale: u16,
}

/// A total, in codes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub total: i128,
    /// Zero when it is exact.
    pub variance: f64,
}

impl Meter {
    /// The most precise way that the policy allows.
    pub fn best(terms: &Terms, prior: &Prior) -> Option<Self> {
        let aggregates = match &prior.column {
            Some(column) => vec![Aggregate::Sum(column.clone()), Aggregate::Mean(column.clone())],
            None => vec![Aggregate::Count(None)],
        };
        let questions = aggregates.into_iter().flat_map(|aggregate| {
            [Question::Plain(aggregate.clone()), Question::Noisy { aggregate, epsilon: None }]
        });
        let mut meters = questions.filter_map(|question| Self::of(question, prior));
        meters.find(|meter| terms.forbids(&meter.query(Filter::default())).is_none())
    }

    /// `question` as a meter, if its answers are totals of `prior`.
    pub fn of(question: Question, prior: &Prior) -> Option<Self> {
        let numeric = matches!(
            question.query_type(),
            QueryType::Sum | QueryType::Count | QueryType::Mean | QueryType::Noisy
        );
        let about_prior = match question.aggregate() {
            Aggregate::Count(column) => column.is_none() && prior.column.is_none(),
            aggregate => aggregate.column() == prior.column.as_ref(),
        };
        (numeric && about_prior).then_some(Self { question, scale: prior.kind.scale()? })
    }

    /// Why no cell of the secret can be measured, if none can.
    pub fn obstacle(briefing: &Briefing) -> Option<String> {
        let terms = &briefing.terms;
        let none = terms.secret.priors.iter().all(|prior| Self::best(terms, prior).is_none());
        none.then(|| "the policy allows no query that totals the secret".into())
    }

    /// The count to ask for before a noisy mean can be turned into a total, if one is needed.
    pub fn census(&self, filter: Filter, policy: &Policy) -> Option<Query> {
        let Aggregate::Mean(column) = self.question.aggregate() else { return None };
        let aggregate = Aggregate::Count(Some(column.clone()));
        let question = match policy.allows(QueryType::Count) {
            true => Question::Plain(aggregate),
            false => Question::Noisy { aggregate, epsilon: None },
        };
        (!policy.is_exact() && policy.allows(question.query_type()))
            .then_some(Query { question, filter })
    }

    pub fn query(&self, filter: Filter) -> Query {
        Query { question: self.question.clone(), filter }
    }

    /// The total behind `answer`, for a set thought to hold `rows` rows.
    pub fn read(&self, answer: Decimal, rows: usize, policy: &Policy) -> Option<Reading> {
        let step = Decimal::from(1).steps(self.scale);
        let variance = policy.noise.map_or(0.0, |noise| noise.variance() * step * step);
        if !matches!(self.question.aggregate(), Aggregate::Mean(_)) {
            return Some(Reading { total: answer.round_at(self.scale), variance });
        }
        let count = if policy.is_exact() { self.contributors(answer, rows) } else { rows };
        let total = answer.checked_mul(count as i128)?.round_at(self.scale);
        Some(Reading { total, variance: variance * (count * count) as f64 })
    }

    /// Missing cells make a mean's count smaller than the set. Its six extra places give the count
    /// away: only the right one turns it back into a whole sum.
    fn contributors(&self, mean: Decimal, rows: usize) -> usize {
        let fits = |&count: &usize| {
            let sum = mean
                .checked_mul(count as i128)
                .map(|sum| Decimal::new(sum.round_at(self.scale), self.scale));
            sum.and_then(|sum| sum.divided(count as u64, spillcheck_protocol::MEAN_PLACES))
                == Some(mean)
        };
        (1..=rows).rev().find(fits).unwrap_or(rows)
    }
}
