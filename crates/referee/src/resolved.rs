//! A transcript's queries, resolved to sets of rows and what was observed of each.

use std::borrow::Cow;
use std::rc::Rc;

use spillcheck_protocol::{
    Aggregate, Exchange, Filter, Form, GameSpec, Observation, Policy, Query, Question, SmallGroups,
    Transcript,
};
use spillcheck_table::{Decimal, RowSet, Table, Value};

/// One request, with the rows it was about.
pub(crate) struct ResolvedQuery<'a> {
    pub exchange: &'a Exchange,
    /// One for an aggregate, and one for each group of a histogram or a `group_by`.
    pub parts: Vec<ResolvedGroup>,
}

pub(crate) struct ResolvedGroup {
    /// The group's key. That of a merged remainder is null.
    pub key: Option<Value>,
    /// The query's filter, which its groups share, and the group's own.
    pub whole: Rc<Filter>,
    pub own: Filter,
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
    pub fn filter(&self) -> Cow<'_, Filter> {
        match self.own.is_everyone() {
            true => Cow::Borrowed(&self.whole),
            false => Cow::Owned(Filter::clone(&self.whole).and(self.own.clone())),
        }
    }

    /// Whether its rows follow from public columns.
    pub fn is_public(&self, spec: &GameSpec) -> bool {
        spec.is_public_filter(&self.own) && spec.is_public_filter(&self.whole)
    }

    /// The rows that the guards judge. Under `privacy` they may not see which cells are missing.
    pub fn guarded(&self, spec: &GameSpec) -> &RowSet {
        if spec.policy.privacy.is_some() { &self.matched } else { &self.contributors }
    }

    /// Whether what was released is the true answer, as `policy` rounds it.
    pub fn is_true(&self, question: &Question, table: &Table, policy: &Policy) -> bool {
        let aggregate = question.aggregate();
        let truth = aggregate.value(&self.contributors, table);
        let rounded = truth.map(|truth| policy.perturbation(aggregate).rounded(truth));
        self.observation == question.form().observation(rounded)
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
        for (at, part) in parts.iter_mut().enumerate() {
            part.observation = observations.of_nth(at, part.key.as_ref());
            let least = policy.min_group_size;
            part.zeroed = policy.small_groups == SmallGroups::Zero
                && exchange.actor != spillcheck_protocol::Actor::Owner
                && part.observation == question.form().observation(Some(0.into()))
                && (is_judged_after_noise(question, policy)
                    || table.people().count(part.guarded(spec), least) < least);
            part.unexplained = spec.claimed.is_some()
                && !policy.perturbation(question.aggregate()).is_noisy()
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
    let whole = Rc::new(query.filter.clone());
    let part = |key, own: Filter, matched: RowSet| {
        let contributors =
            column.map_or_else(|| matched.clone(), |column| &matched & &column.present());
        ResolvedGroup {
            key,
            whole: whole.clone(),
            own,
            matched,
            contributors,
            observation: Observation::Withheld,
            zeroed: false,
            unexplained: false,
        }
    };
    let Ok(matched) = query.filter.rows(table) else { return Vec::new() };
    if query.question.grouping().is_empty() {
        return vec![part(None, Filter::default(), matched)];
    }
    let Some(grouping) = spec.grouping(&query.question, table) else { return Vec::new() };
    let group = |(at, rows)| part(Some(grouping.key(at)), grouping.filter(at), rows);
    let mut parts: Vec<_> =
        grouping.split(table, &matched).into_iter().enumerate().map(group).collect();
    if spec.policy.small_groups == SmallGroups::Merge && query.question.form() == Form::Groups {
        let least = spec.policy.min_group_size;
        let small =
            || parts.iter().filter(|it| table.people().count(it.guarded(spec), least) < least);
        let filter = Filter::any_of(small().map(|it| it.own.clone()).collect());
        let rows = small().fold(matched.emptied(), |all, it| &all | &it.matched);
        parts.push(part(Some(Value::Null), filter, rows));
    }
    parts
}

/// Whether `min_group_size` is held against the noisy answer, and not against the rows.
pub(crate) fn is_judged_after_noise(question: &Question, policy: &Policy) -> bool {
    policy.threshold_after_noise && question.aggregate().operand().is_none()
}

/// The true aggregate of the rows that match a filter; `None` for the mean of none.
pub fn true_answer(aggregate: &Aggregate, matched: &RowSet, table: &Table) -> Option<Decimal> {
    let column = aggregate.column().and_then(|name| table.column(name));
    let contributors = column.map(|column| matched & &column.present());
    aggregate.value(contributors.as_ref().unwrap_or(matched), table)
}
