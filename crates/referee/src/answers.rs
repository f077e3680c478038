//! A transcript, read back as row sets and numbers.

use spillcheck_protocol::{
    Aggregate, Exchange, Filter, MEAN_PLACES, Policy, Query, Question, SmallGroups, Terms,
    Transcript,
};
use spillcheck_table::{Decimal, RowSet, Table, Value};

/// One request, with the rows it was about.
pub(crate) struct Asked<'a> {
    pub exchange: &'a Exchange,
    /// One for an aggregate, and one for each key of a histogram.
    pub parts: Vec<Part>,
}

pub(crate) struct Part {
    /// The histogram key.
    pub key: Option<Value>,
    pub filter: Filter,
    pub matched: RowSet,
    /// The matched rows that have a value to contribute.
    pub contributors: RowSet,
    /// What was released for this part: a number, or true or false against a threshold.
    /// `None` if it was denied, suppressed or left off a top k.
    pub released: Option<Value>,
    /// Whether the policy's answer for a small group, 0, stands in for the real one.
    pub zeroed: bool,
    /// An owner's system gave an answer that its observed policy would not. Nothing certain
    /// follows from it.
    pub unexplained: bool,
}

impl Part {
    /// The rows that the guards judge. Under `privacy` they may not see which cells are missing.
    pub fn guarded(&self, terms: &Terms) -> &RowSet {
        if terms.policy.privacy.is_some() { &self.matched } else { &self.contributors }
    }

    /// Whether what was released is the true answer, as `policy` rounds it.
    pub fn is_true(&self, question: &Question, table: &Table, policy: &Policy) -> bool {
        let truth = true_value(question.aggregate(), &self.contributors, table);
        self.released == Some(answer_for(question, truth.map(|truth| policy.rounded(truth))))
    }
}

impl Asked<'_> {
    pub fn question(&self) -> &Question {
        &self.exchange.query.question
    }

    /// The parts for which something was computed and released.
    pub fn answered(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| part.released.is_some() && !part.zeroed)
    }
}

pub(crate) fn read<'a>(transcript: &'a Transcript, table: &Table, terms: &Terms) -> Vec<Asked<'a>> {
    let policy = &terms.policy;
    let asked = |exchange: &'a Exchange| {
        let question = &exchange.query.question;
        let mut parts = parts(&exchange.query, table, terms);
        for part in &mut parts {
            part.released =
                exchange.value().and_then(|value| released(question, part.key.as_ref(), value));
            let least = policy.min_group_size;
            part.zeroed = policy.small_groups == SmallGroups::Zero
                && exchange.actor != spillcheck_protocol::Actor::Owner
                && part.released.as_ref() == Some(&answer_for(question, Some(0.into())))
                && table.people().count(part.guarded(terms), least) < least;
            part.unexplained = terms.claimed.is_some()
                && !policy.is_noisy()
                && part.released.is_some()
                && !part.zeroed
                && !part.is_true(question, table, policy);
        }
        Asked { exchange, parts }
    };
    transcript.requests.iter().map(asked).collect()
}

/// A query's parts, with nothing released.
pub(crate) fn parts(query: &Query, table: &Table, terms: &Terms) -> Vec<Part> {
    let column = query.question.aggregate().column().and_then(|name| table.column(name));
    let part = |key, filter: Filter| {
        let matched = filter.rows(table).ok()?;
        let contributors =
            column.map_or_else(|| matched.clone(), |column| &matched & &column.present());
        Some(Part {
            key,
            filter,
            matched,
            contributors,
            released: None,
            zeroed: false,
            unexplained: false,
        })
    };
    match query.question.grouped_by() {
        None => part(None, query.filter.clone()).into_iter().collect(),
        Some(column) => {
            let buckets = terms.buckets(column, table).into_iter().flatten();
            buckets
                .filter_map(|bucket| {
                    part(Some(bucket.key), query.filter.clone().and(bucket.filter))
                })
                .collect()
        }
    }
}

/// What `value`, the answer to `question`, says of the part with this key.
pub(crate) fn released(question: &Question, key: Option<&Value>, value: &Value) -> Option<Value> {
    let count = match (question, value) {
        (Question::Histogram { .. }, cells) => cells.get(&key?.label()),
        (Question::TopK { .. }, Value::List(entries)) => {
            entries.iter().find(|entry| entry.get("key") == key)?.get("count")
        }
        _ => return Some(value.clone()),
    };
    count.filter(|count| **count != Value::Null).cloned()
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

/// What `question` releases for a part whose aggregate is `number`.
pub(crate) fn answer_for(question: &Question, number: Option<Decimal>) -> Value {
    match question {
        Question::Thresholded { threshold, .. } => {
            Value::Bool(number.is_some_and(|number| number >= *threshold))
        }
        _ => number.map_or(Value::Null, Value::Number),
    }
}
