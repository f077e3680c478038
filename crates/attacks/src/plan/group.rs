use spillcheck_protocol::{Filter, Operator};
use spillcheck_table::{Column, RowSet};

/// A filter, and the rows that it is expected to match.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub filter: Filter,
    pub rows: RowSet,
}

impl Group {
    /// The intersection.
    pub fn and(&self, other: &Self) -> Self {
        let filter = self.filter.clone().and(other.filter.clone());
        Self { filter, rows: &self.rows & &other.rows }
    }
}

/// The filter that compares `column` with the value of `code`.
pub(crate) fn compare(column: &Column, operator: Operator, code: i128) -> Filter {
    Filter::test(column.name(), operator, column.kind().value(code))
}
