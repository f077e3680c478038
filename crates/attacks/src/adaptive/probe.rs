//! A query about atoms, which can be sent for real or tried on a made-up table.

use spillcheck_protocol::{
    Aggregate, Forecast, GameSpec, GroupForecast, Observation, Observations, Policy, Predicate,
    Prior, Query, QueryType, Question,
};
use spillcheck_table::{Column, RowSet, Table, Value};

use super::layout::Layout;
use super::model::{AtomSet, Frame};
use crate::channel::Allowance;
use crate::plan::questions::{can_filter_on, is_allowed, value_filter};

/// A `top_k` this long lists every group that the host would.
const ALL_GROUPS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Probe {
    pub set: AtomSet,
    pub test: Option<ValueTest>,
    pub question: Question,
}

/// A row of these atoms takes part only if its value's code is in this range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ValueTest {
    pub atoms: AtomSet,
    pub codes: (i128, i128),
}

/// A histogram's key, and the first and last code that it counts.
pub(super) type Band = (Value, (i128, i128));

impl Probe {
    /// What the guards remember of an earlier query. They remember sets, and a made-up table has
    /// only one column.
    pub fn remembered(set: AtomSet, question: &Question, prior: &Prior) -> Self {
        let column = question.grouped_by().or(question.aggregate().column());
        let is_modelled = column.is_none() || column == prior.column.as_ref();
        let question =
            if is_modelled { question.clone() } else { Question::Plain(Aggregate::ROWS) };
        Self { set, test: None, question }
    }

    pub fn rows(&self, frame: &Frame, table: &Table) -> RowSet {
        let rows = &frame.rows(self.set) & table.live();
        let Some(ValueTest { atoms, codes }) = self.test else { return rows };
        let tested = &rows & &frame.rows(atoms);
        &(&rows - &tested) | &table.columns()[0].between(codes.0, codes.1, &tested)
    }

    /// `None` if the policy's filters cannot say it.
    pub fn query(&self, layout: &Layout, prior: &Prior) -> Option<Query> {
        let filter = match self.test {
            Some(test) => {
                layout.filter(self.set, Some((test.atoms, &value_filter(prior, test.codes)?)))?
            }
            None => layout.filter(self.set, None)?,
        };
        Some(Query { question: self.question.clone(), filter })
    }

    /// What `reply` says of each of the query's groups, in key order.
    pub fn read(&self, reply: &Observations, bands: &[Band]) -> Vec<Observation> {
        match (self.question.grouped_by(), reply.of(None)) {
            (None, whole) | (_, whole @ Observation::Refusal(_)) => vec![whole],
            (Some(_), _) => {
                bands.iter().enumerate().map(|(at, (key, _))| reply.of_nth(at, Some(key))).collect()
            }
        }
    }

    /// What `read` would give for this forecast, were there no noise.
    pub fn expected(&self, forecast: &Forecast, policy: &Policy) -> Vec<Observation> {
        let form = self.question.form();
        let group = |group: &GroupForecast| match group {
            GroupForecast::Answered(value, _) => {
                form.observation(value.map(|it| policy.rounded(it)))
            }
            GroupForecast::Zero => form.observation(Some(0.into())),
            GroupForecast::Withheld => Observation::Withheld,
        };
        forecast.as_ref().map_or_else(
            |reason| vec![Observation::Refusal(*reason)],
            |it| it.iter().map(group).collect(),
        )
    }
}

/// Whether the answer to `question` is computed from the prior's cells, whatever the filter.
pub(super) fn reads_secret(question: &Question, prior: &Prior) -> bool {
    prior.column.is_none() || question.grouped_by().or(question.aggregate().operand()).is_some()
}

/// The allowed questions whose replies can depend on a cell with this prior. Thresholds are 0.
pub(super) fn questions(spec: &GameSpec, prior: &Prior, left: Allowance) -> Vec<Question> {
    let chooses = spec.policy.privacy.is_some() && spec.policy.allows(QueryType::Noisy);
    let forms = |aggregate: Aggregate| -> Vec<Question> {
        let shares =
            [1, 2, 4, 8, 16, 64].into_iter().filter(|&parts| chooses && parts <= left.requests);
        let spent = shares.map(|parts| Some(left.share(parts))).filter(|it| *it != Some(0.into()));
        let noisy = spent
            .chain([None])
            .map(|epsilon| Question::Noisy { aggregate: aggregate.clone(), epsilon });
        let threshold = Question::Thresholded { aggregate: aggregate.clone(), threshold: 0.into() };
        let all = [Question::Plain(aggregate.clone())].into_iter().chain(noisy).chain([threshold]);
        all.filter(|question| is_allowed(spec, question)).collect()
    };
    // Of two aggregates that tell the same, the first that is allowed is enough.
    let first =
        |aggregates: [Aggregate; 2]| aggregates.into_iter().map(forms).find(|it| !it.is_empty());
    let mut found =
        first([Aggregate::ROWS, Aggregate::Count(prior.column.clone())]).unwrap_or_default();
    found.retain(|_| can_filter_on(spec, prior));
    if let Some(name) = prior.column.clone() {
        let totals = [Aggregate::Sum(name.clone()), Aggregate::Mean(name.clone())];
        found.extend(prior.kind.scale().and_then(|_| first(totals)).unwrap_or_default());
        let grouped = [
            Question::Histogram { column: name.clone() },
            Question::TopK { column: name, k: ALL_GROUPS },
        ];
        found.extend(
            grouped.into_iter().find(|it| is_allowed(spec, it) && !bands(spec, prior).is_empty()),
        );
    }
    found.retain(|question| left.affords(&spec.policy, question) > 0);
    found
}

/// The groups of a histogram of the prior's column.
pub(super) fn bands(spec: &GameSpec, prior: &Prior) -> Vec<Band> {
    let Some(name) = &prior.column else { return Vec::new() };
    let table = Table::of_column(Column::new(name, prior.kind.clone(), []));
    let band = |bucket: spillcheck_protocol::Bucket| match Predicate::bind(&bucket.filter, &table) {
        Ok(Predicate::Is(_, condition)) => {
            (bucket.key, condition.ranges().first().copied().unwrap_or((1, 0)))
        }
        _ => (bucket.key, (1, 0)),
    };
    spec.buckets(name, &table).into_iter().flatten().map(band).collect()
}
