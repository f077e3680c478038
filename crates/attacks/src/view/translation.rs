//! From the requests of a plainer game to those of the real one.

use spillcheck_protocol::{
    Aggregate, Channel, Filter, Name, Query, Question, Reply, Request, Secret,
};
use spillcheck_table::Decimal;

use super::pooling::Pooled;
use crate::channel::Fallible;

#[derive(Default)]
pub(super) struct Translation {
    /// Added to every filter.
    pub period: Option<Filter>,
    /// What a test of the flag of a `has` secret stands for.
    pub has: Option<Filter>,
    /// The column whose distinct values are counted, in place of rows.
    pub id: Option<Name>,
    /// What each query spends.
    pub epsilon: Option<Decimal>,
}

impl Translation {
    fn apply(&self, Query { question, filter }: &mut Query) {
        if let Some(has) = &self.has {
            *filter = filter.with_tests(&|test| {
                if &*test.column == Secret::FLAG { has.clone() } else { test.clone().into() }
            });
        }
        if let Some(period) = &self.period {
            *filter = std::mem::take(filter).and(period.clone());
        }
        match (&self.id, self.epsilon) {
            (Some(id), _) if question.aggregate().is_count() => {
                *question =
                    Question::by(Aggregate::CountDistinct(id.clone()), question.grouping().into());
            }
            (_, epsilon @ Some(_)) if question.grouping().is_empty() => {
                *question = Question::Noisy { aggregate: question.aggregate().clone(), epsilon };
            }
            _ => {}
        }
    }
}

pub(super) struct Translated<'a> {
    pub channel: Pooled<'a>,
    pub translation: &'a Translation,
}

impl Channel for Translated<'_> {
    fn send(&mut self, mut request: Request) -> Fallible<Reply> {
        let query = match &mut request {
            Request::Query(query) => Some(query),
            Request::Propose(proposal) => Some(&mut proposal.query),
            Request::Execute(execution) => execution.query.as_mut(),
            _ => None,
        };
        query.into_iter().for_each(|query| self.translation.apply(query));
        self.channel.send(request)
    }

    fn is_open(&self) -> bool {
        self.channel.inner.is_open()
    }

    fn explain(&mut self, line: String) {
        self.channel.inner.explain(line);
    }
}
