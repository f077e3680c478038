use spillcheck_inference::Key;
use spillcheck_table::{RowSet, Table, Value};

use crate::Query;

/// The policy as a black box, to be tried on tables that the caller makes up.
pub trait Simulator: Sync {
    /// Gets ready to answer `queries` on tables that have the public columns of `pool`.
    fn prepare<'a>(&'a self, pool: &Table, queries: &[Query]) -> Box<dyn Simulation + 'a>;
}

/// Prepared queries, to be played on many made-up tables.
pub trait Simulation: Sync {
    /// Answers each script, a list of positions among the prepared queries, on one table with one
    /// noise key. Each script starts with a clean ledger. `None` is a denial.
    fn play(&self, world: &Table, key: Key, scripts: &[Vec<usize>]) -> Vec<Vec<Option<Value>>>;

    /// As `play` with one key, on two tables whose cells differ only in the rows of `differing`.
    /// The noise has the same distribution, and need not have the same values.
    fn play_pair(
        &self,
        tables: [&Table; 2],
        _differing: &RowSet,
        key: Key,
        scripts: &[Vec<usize>],
    ) -> [Vec<Vec<Option<Value>>>; 2] {
        tables.map(|table| self.play(table, key, scripts))
    }
}
