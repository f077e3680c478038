//! Names that an earlier release exported.

use spillcheck_protocol::{Predicate, Query, QueryError};
use spillcheck_table::Table;

#[deprecated(note = "use `Query::validate`")]
pub fn validate(query: &Query, table: &Table) -> Result<Predicate, QueryError> {
    query.validate(table)
}
