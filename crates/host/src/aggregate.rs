use spillcheck_protocol::{Aggregate, MEAN_PLACES};
use spillcheck_table::{Decimal, RowSet, Table};

/// The aggregate of `rows`, which all have a value to contribute. `None` for the mean of none.
pub(crate) fn true_value(aggregate: &Aggregate, rows: &RowSet, table: &Table) -> Option<Decimal> {
    let sum = |name| {
        let column = table.column(name)?;
        Some(Decimal::new(column.sum(rows), column.kind().scale()?))
    };
    match aggregate {
        Aggregate::Count(_) => Some(Decimal::from(rows.len() as i128)),
        Aggregate::Sum(name) => sum(name),
        Aggregate::Mean(name) => sum(name)?.divided(rows.len() as u64, MEAN_PLACES),
    }
}
