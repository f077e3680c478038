//! Finds the rows that match a predicate. Among many rows it starts from the rarest condition, and
//! takes away the few that fail a broad one, so that most of the work is on small sets.

use spillcheck_table::{Column, OrderBy, RowSet, Table};

use crate::predicate::gaps;
use crate::{Condition, Filter, Predicate, QueryError};

/// A condition that more than this share of rows pass is broad.
const BROAD: f64 = 0.97;

impl Filter {
    /// The rows in play that match.
    pub fn rows(&self, table: &Table) -> Result<RowSet, QueryError> {
        Ok(Predicate::bind(self, table)?.rows(table))
    }
}

impl Predicate {
    /// The rows in play that match.
    pub fn rows(&self, table: &Table) -> RowSet {
        self.within(table, table.live())
    }

    /// Those of `rows` that match.
    pub fn within(&self, table: &Table, rows: &RowSet) -> RowSet {
        self.select(table, rows, true)
    }

    /// Those of `rows` that match, or with `wanted` false, all the others.
    fn select(&self, table: &Table, rows: &RowSet, wanted: bool) -> RowSet {
        match (self, wanted) {
            (Self::Is(name, condition), _) => match table.column(name) {
                Some(column) => condition.select(column, rows, wanted),
                None if wanted => rows.emptied(),
                None => rows.clone(),
            },
            (Self::All(parts), true) | (Self::Any(parts), false) => {
                in_every(parts, table, rows, wanted)
            }
            _ if rows.is_costly() && self.share(table, wanted) > BROAD => {
                rows - &self.select(table, rows, !wanted)
            }
            (Self::All(parts) | Self::Any(parts), _) => {
                parts.iter().fold(rows.emptied(), |mut found, part| {
                    found |= &part.select(table, rows, wanted);
                    found
                })
            }
        }
    }

    /// Roughly what share of rows `select` keeps, were the columns independent.
    fn share(&self, table: &Table, wanted: bool) -> f64 {
        let matching = match self {
            Self::Is(name, condition) => {
                table.column(name).map_or(0.0, |column| column.share(condition.ranges()))
            }
            Self::All(parts) => parts.iter().map(|part| part.share(table, true)).product(),
            Self::Any(parts) => {
                1.0 - parts.iter().map(|part| part.share(table, false)).product::<f64>()
            }
        };
        if wanted { matching } else { 1.0 - matching }
    }
}

/// Those of `rows` that each of `parts` selects.
fn in_every(parts: &[Predicate], table: &Table, rows: &RowSet, wanted: bool) -> RowSet {
    let is_planned = rows.is_costly() && parts.len() > 1;
    let share = |part: &Predicate| if is_planned { part.share(table, wanted) } else { 0.0 };
    let mut parts: Vec<_> = parts.iter().map(|part| (share(part), part)).collect();
    parts.order_by(|a, b| a.0.total_cmp(&b.0));
    let Some(((_, first), rest)) = parts.split_first() else { return rows.clone() };
    rest.iter().fold(first.select(table, rows, wanted), |mut kept, &(share, part)| {
        if share > BROAD && kept.is_costly() {
            kept -= &part.select(table, &kept, !wanted);
            return kept;
        }
        part.select(table, &kept, wanted)
    })
}

impl Condition {
    fn select(&self, column: &Column, rows: &RowSet, wanted: bool) -> RowSet {
        // A condition that is open at both ends has fewer gaps than ranges.
        let (is_by_gaps, mut found) = match self.ranges() {
            [(i128::MIN, i128::MAX)] => (true, rows.emptied()),
            ranges @ [(i128::MIN, _), .., (_, i128::MAX)] => {
                (true, column.among(&gaps(ranges), rows))
            }
            ranges => (false, column.among(ranges, rows)),
        };
        if self.matches(None) != is_by_gaps && !column.is_complete() {
            found |= &(rows - &column.present());
        }
        if is_by_gaps == wanted { rows - &found } else { found }
    }
}
