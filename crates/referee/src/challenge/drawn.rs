use spillcheck_protocol::Secret;
use spillcheck_table::{RowSet, Table, Value};

/// One game's table and secret.
#[derive(Clone, Debug)]
pub struct Challenge {
    /// The table as played.
    pub table: Table,
    /// Each target's rows, whether or not they are in play.
    pub targets: Vec<RowSet>,
    /// The code of each cell of the secret.
    pub truth: Vec<i128>,
}

impl Challenge {
    /// The rows of all targets.
    pub fn targeted(&self) -> RowSet {
        self.targets.iter().fold(self.table.live().emptied(), |all, rows| &all | rows)
    }

    /// The secret, in the shape that a guess takes.
    pub fn value(&self, secret: &Secret) -> Value {
        let cells =
            secret.cells().zip(&self.truth).map(|((_, prior), &code)| prior.kind.value(code));
        secret.compose(cells.collect())
    }
}
