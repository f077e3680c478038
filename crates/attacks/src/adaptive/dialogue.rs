//! One game's queries about a layout's atoms, and what came of them.

use spillcheck_protocol::{Observations, Prior, Query, Question};
use spillcheck_table::RowSet;

use super::layout::Layout;
use super::model::AtomSet;
use crate::channel::{BudgetedChannel, Fallible};
use crate::infer::{Total, TotalQuery};
use crate::plan::FilterPlanner;

pub(super) struct Dialogue<'a, 'b> {
    pub layout: &'a Layout<'a>,
    pub channel: &'a mut BudgetedChannel<'b>,
    /// What the guards remember, published answers first.
    pub answered: Vec<Answered>,
}

#[derive(Clone)]
pub(super) struct Answered {
    /// Its place in the transcript, from 1.
    pub number: usize,
    pub set: AtomSet,
    pub question: Question,
    /// The position of a prior, and what the answer says of the total of its unknown values.
    pub total: Option<(usize, Total)>,
}

impl<'a, 'b> Dialogue<'a, 'b> {
    pub fn new(layout: &'a Layout<'a>, channel: &'a mut BudgetedChannel<'b>) -> Self {
        Self { layout, channel, answered: published(layout) }
    }

    /// The number of the last query that was sent.
    pub fn number(&self) -> usize {
        let briefing = self.layout.planner.briefing;
        briefing.published.len() + briefing.terms.policy.budget - self.channel.requests_left()
    }

    /// Sends a query about `set`, and notes it if it is answered.
    pub fn ask(&mut self, set: AtomSet, query: Query) -> Fallible<Observations> {
        let question = query.question.clone();
        let reply = self.channel.ask(query)?;
        if reply.of(None).is_released() || !reply.keyed().is_empty() {
            self.answered.push(Answered { number: self.number(), set, question, total: None });
        }
        Ok(reply)
    }
}

/// The answers that the owner gave out before the game.
pub(super) fn published(layout: &Layout) -> Vec<Answered> {
    let (planner, spec) = (layout.planner, layout.planner.spec());
    let read = |&(exchange, set): &(&spillcheck_protocol::Exchange, AtomSet)| {
        let question = exchange.query.question.clone();
        let total = spec.secret.priors.iter().enumerate().find_map(|(at, prior)| {
            let query = TotalQuery::of(question.clone(), prior)?.calibrated(spec);
            let rows = exchange.query.filter.rows(&planner.table).ok()?;
            let mut total = query.read(&exchange.observations(), rows.len(), &spec.policy)?;
            total.total -= known_total(planner, &query, prior, &rows);
            Some((at, total))
        });
        let place =
            planner.briefing.published.iter().position(|own| own.request_id == exchange.request_id);
        Answered { number: place.unwrap_or(0) + 1, set, question, total }
    };
    layout.published.iter().map(read).collect()
}

/// `q1, q2 and q5`, or the first and last of many.
pub(super) fn names(numbers: &[usize]) -> String {
    match numbers {
        [] => "no query".into(),
        [only] => format!("q{only}"),
        [first, .., last] if numbers.len() > 8 => {
            format!("{} queries from q{first} to q{last}", numbers.len())
        }
        [earlier @ .., last] => {
            format!(
                "{} and q{last}",
                Vec::from_iter(earlier.iter().map(|it| format!("q{it}"))).join(", ")
            )
        }
    }
}

/// What those of `rows` whose values the attacker is told add to a total.
pub(super) fn known_total(
    planner: &FilterPlanner,
    query: &TotalQuery,
    prior: &Prior,
    rows: &RowSet,
) -> i128 {
    let is_told = if prior.column.is_some() {
        planner.known_column(prior).is_some()
    } else {
        planner.knows_rows()
    };
    if is_told { query.known_total(&planner.table, &(rows - &planner.targeted)) } else { 0 }
}
