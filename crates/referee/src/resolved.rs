//! A transcript's queries, resolved to sets of rows and what was observed of each.

use spillcheck_protocol::{
    Aggregate, Exchange, Filter, GameSpec, MEAN_PLACES, Observation, Policy, Query, Question,
    SmallGroups, Transcript,
};
use spillcheck_table::{Decimal, RowSet, Table, Value};

/// One request, with the rows it was about.
pub(crate) struct ResolvedQuery<'a> {
    pub exchange: &'a Exchange,
    /// One for an aggregate, and one for each key of a histogram.
    pub parts: Vec<ResolvedGroup>,
}

pub(crate) struct ResolvedGroup {
    /// The histogram key.
    pub key: Option<Value>,
    pub filter: Filter,
    pub matched: RowSet,
    /// The matched rows that have a value to contribute.
    pub contributors: RowSet,
    pub observation: Observation,
    /// Whether the policy's answer for a small group, 0, stands in for the real one.
    pub zeroed: bool,
    /// An owner's system gave an answer that its observed policy would not. Nothing certain
    /// follows from it.
    pub unexplained: bool,
}

impl ResolvedGroup {
    /// The rows that the guards judge. Under `privacy` they may not see which cells are missing.
    pub fn guarded(&self, spec: &GameSpec) -> &RowSet {
        if spec.policy.privacy.is_some() { &self.matched } else { &self.contributors }
    }

    /// Whether what was released is the true answer, as `policy` rounds it.
    pub fn is_true(&self, question: &Question, table: &Table, policy: &Policy) -> bool {
        let truth = true_value(question.aggregate(), &self.contributors, table);
        self.observation == question.form().observation(truth.map(|truth| policy.rounded(truth)))
    }
}

impl ResolvedQuery<'_> {
    pub fn question(&self) -> &Question {
        &self.exchange.query.question
    }

    /// The parts for which something was computed and released.
    pub fn answered(&self) -> impl Iterator<Item = &ResolvedGroup> {
        self.parts.iter().filter(|part| part.observation.is_released() && !part.zeroed)
    }
}

pub(crate) fn resolve<'a>(
    transcript: &'a Transcript,
    table: &Table,
    spec: &GameSpec,
) -> Vec<ResolvedQuery<'a>> {
    let policy = &spec.policy;
    let resolve = |exchange: &'a Exchange| {
        let question = &exchange.query.question;
        let (mut parts, observations) =
            (parts(&exchange.query, table, spec), exchange.observations());
        for part in &mut parts {
            part.observation = observations.of(part.key.as_ref());
            let least = policy.min_group_size;
            part.zeroed = policy.small_groups == SmallGroups::Zero
                && exchange.actor != spillcheck_protocol::Actor::Owner
                && part.observation == question.form().observation(Some(0.into()))
                && table.people().count(part.guarded(spec), least) < least;
            part.unexplained = spec.claimed.is_some()
                && !policy.is_noisy()
                && part.observation.is_released()
                && !part.zeroed
                && !part.is_true(question, table, policy);
        }
        ResolvedQuery { exchange, parts }
    };
    transcript.requests.iter().map(resolve).collect()
}

/// A query's parts, with nothing released.
pub(crate) fn parts(query: &Query, table: &Table, spec: &GameSpec) -> Vec<ResolvedGroup> {
    let column = query.question.aggregate().column().and_then(|name| table.column(name));
    let part = |key, filter: Filter| {
        let matched = filter.rows(table).ok()?;
        let contributors =
            column.map_or_else(|| matched.clone(), |column| &matched & &column.present());
        Some(ResolvedGroup {
            key,
            filter,
            matched,
            contributors,
            observation: Observation::Withheld,
            zeroed: false,
            unexplained: false,
        })
    };
    match query.question.grouped_by() {
        None => part(None, query.filter.clone()).into_iter().collect(),
        Some(column) => {
            let buckets = spec.buckets(column, table).into_iter().flatten();
            buckets
                .filter_map(|bucket| {
                    part(Some(bucket.key), query.filter.clone().and(bucket.filter))
                })
                .collect()
        }
    }
}

/// The true aggregate of the rows that match a filter; `None` for the mean of none.
pub fn true_answer(aggregate: &Aggregate, matched: &RowSet, table: &Table) -> Option<Decimal> {
    let column = aggregate.column().and_then(|name| table.column(name));
    let contributors = column.map(|column| matched & &column.present());
    true_value(aggregate, contributors.as_ref().unwrap_or(matched), table)
}

/// The true aggregate of some rows; `None` for the mean of none.
pub(crate) fn true_value(
    aggregate: &Aggregate,
    contributors: &RowSet,
    table: &Table,
) -> Option<Decimal> {
    let sum = |name| {
        table
            .column(name)
            .and_then(|column| Some(Decimal::new(column.sum(contributors), column.kind().scale()?)))
    };
    match aggregate {
        Aggregate::Count(_) => Some((contributors.len() as i128).into()),
        Aggregate::Sum(name) => sum(name),
        Aggregate::Mean(name) => sum(name)?.divided(contributors.len() as u64, MEAN_PLACES),
    }
}
