use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::{Column, RowSet};

/// Which rows are one person. By default each row is a person.
///
/// A row with a blank id may be anyone's, so it never adds to a head count. Rows that are all
/// blank still belong to somebody, and count as one person.
#[derive(Clone, Debug, Default)]
pub struct People {
    units: Option<Arc<Units>>,
}

#[derive(Debug)]
struct Units {
    column: Arc<str>,
    of_row: Vec<Option<u32>>,
    rows_of: Vec<Vec<u32>>,
}

impl People {
    /// Rows that share a value of `ids` are one person.
    pub fn by(ids: &Column) -> Self {
        let domain = ids.domain();
        let person = |code| domain.binary_search(&code).ok().map(|person| person as u32);
        let of_row: Vec<_> = ids.codes().map(|code| code.and_then(person)).collect();
        let mut rows_of = vec![Vec::new(); domain.len()];
        for (row, person) in of_row.iter().enumerate() {
            if let Some(person) = person {
                rows_of[*person as usize].push(row as u32);
            }
        }
        Self { units: Some(Arc::new(Units { column: ids.name().clone(), of_row, rows_of })) }
    }

    /// The column of ids, where rows are grouped by one.
    pub fn unit(&self) -> Option<&Arc<str>> {
        self.units.as_ref().map(|units| &units.column)
    }

    /// Whose row this is; `None` for a blank id.
    pub fn of_row(&self, row: usize) -> Option<usize> {
        match &self.units {
            None => Some(row),
            Some(units) => units.of_row[row].map(|person| person as usize),
        }
    }

    pub fn rows_of(&self, person: usize) -> impl Iterator<Item = usize> + '_ {
        let listed = self.units.iter().flat_map(move |units| &units.rows_of[person]);
        listed.map(|&row| row as usize).chain(self.units.is_none().then_some(person))
    }

    /// The number of people in `rows`, counted no further than `cap`.
    pub fn count(&self, rows: &RowSet, cap: usize) -> usize {
        match self.units {
            None => rows.len().min(cap),
            Some(_) => self.count_rows(rows.iter(), cap),
        }
    }

    pub(crate) fn count_rows(&self, rows: impl Iterator<Item = usize>, cap: usize) -> usize {
        let (mut seen, mut any) = (HashSet::new(), false);
        for row in rows {
            any = true;
            seen.extend(self.of_row(row));
            if seen.len() >= cap {
                break;
            }
        }
        seen.len().max(any.into()).min(cap)
    }

    /// The sizes of the `count` largest contributions to a sum of `column`, largest first, and of
    /// all together. A person's contribution is their total, without its sign. Rows with a blank
    /// id are taken for one person's.
    pub fn largest(&self, column: &Column, rows: &RowSet, count: usize) -> (Vec<i128>, i128) {
        let (mut largest, mut total) = (Vec::new(), 0);
        let mut enter = |size: i128| {
            total += size;
            if largest.len() < count || largest.last().is_some_and(|&last| size > last) {
                largest.insert(largest.partition_point(|&kept| kept >= size), size);
                largest.truncate(count);
            }
        };
        let cells = rows.iter().filter_map(|row| Some((row, column.code(row)?)));
        if self.units.is_none() {
            cells.for_each(|(_, code)| enter(code.abs()));
        } else {
            let mut totals: HashMap<_, i128> = HashMap::new();
            cells.for_each(|(row, code)| *totals.entry(self.of_row(row)).or_default() += code);
            totals.into_values().for_each(|own| enter(own.abs()));
        }
        (largest, total)
    }

    /// Whether `rows` holds from 1 to `limit - 1` people.
    pub fn few(&self, rows: &RowSet, limit: usize) -> bool {
        (1..limit).contains(&self.count(rows, limit))
    }
}
