//! A policy's guards as an attacker can run them: on tables that it makes up.

use std::sync::Arc;

use spillcheck_table::{Decimal, RowSet, Table};

use crate::{GameSpec, Question, Reason};

/// Starts a policy's guards with no history, for tables with the rows and missing cells of this one.
pub type StartGuards = fn(&Arc<GameSpec>, &Table) -> Box<dyn SimulatedGuards>;

/// The guards and their history. They keep no budget, and add no noise.
pub trait SimulatedGuards: Send {
    /// What would become of `question` about `rows`, were it asked next.
    fn forecast(&mut self, table: &Table, question: &Question, rows: &RowSet) -> Forecast;

    /// As `forecast`, by the guards that keep no history.
    fn forecast_alone(&mut self, table: &Table, question: &Question, rows: &RowSet) -> Forecast;

    /// As `forecast`, and remembers the query if it is answered.
    fn ask(&mut self, table: &Table, question: &Question, rows: &RowSet) -> Forecast;

    /// Remembers a query as answered, whatever the guards make of it.
    fn record(&mut self, table: &Table, question: &Question, rows: &RowSet);

    /// Whether a forecast can depend on what was asked before.
    fn keeps_history(&self) -> bool;

    /// A copy, with the same history.
    fn fork(&self) -> Box<dyn SimulatedGuards>;
}

/// What becomes of each of a query's groups, in key order, or why it is denied.
pub type Forecast = Result<Vec<GroupForecast>, Reason>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GroupForecast {
    /// Its aggregate before noise and rounding, and the rows that it is computed from.
    Answered(Option<Decimal>, RowSet),
    /// It is answered 0, with no noise.
    Zero,
    Withheld,
}
