use std::collections::HashMap;
use std::sync::Arc;

use crate::{Column, RowSet};

/// Which rows are one person. By default each row is a person.
///
/// A row with a blank id may be anyone's, so it never adds to a head count. Rows that are all
/// blank still belong to somebody, and count as one person.
#[derive(Clone, Debug, Default)]
pub struct People {
    units: Option<Arc<Units>>,
    time: Option<Arc<str>>,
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
        Self {
            units: Some(Arc::new(Units { column: ids.name().clone(), of_row, rows_of })),
            time: None,
        }
    }

    /// The column of ids, where rows are grouped by one.
    pub fn unit(&self) -> Option<&Arc<str>> {
        self.units.as_ref().map(|units| &units.column)
    }

    /// The same people, in a table whose rows with one value of `time` are the table at that time.
    pub fn over_time(self, time: Option<Arc<str>>) -> Self {
        Self { time, ..self }
    }

    /// The column of periods, where the table changes.
    pub fn time(&self) -> Option<&Arc<str>> {
        self.time.as_ref()
    }

    /// Whether a person's rows are that person at several times, and so do not add up.
    pub fn has_periods(&self) -> bool {
        self.units.is_some() && self.time.is_some()
    }

    /// The first of `rows` for each person, or with a column of `periods`, for each in each period.
    pub fn first_rows(&self, rows: &RowSet, periods: Option<&Column>) -> RowSet {
        let period = |row: usize| periods.and_then(|it| it.code(row));
        let mut first = rows.clone();
        for row in rows.iter() {
            let mut earlier = self
                .of_row(row)
                .into_iter()
                .flat_map(|it| self.rows_of(it))
                .take_while(|&it| it < row);
            if earlier.any(|it| rows.contains(it) && period(it) == period(row)) {
                first.remove(row);
            }
        }
        first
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
    #[inline]
    pub fn count(&self, rows: &RowSet, cap: usize) -> usize {
        match self.units {
            None => rows.len().min(cap),
            Some(_) => self.count_rows(rows.iter(), cap),
        }
    }

    pub(crate) fn count_rows(&self, rows: impl Iterator<Item = usize>, cap: usize) -> usize {
        let Some(units) = &self.units else { return rows.take(cap).count() };
        let (mut seen, mut count, mut any) = (RowSet::none(units.rows_of.len()), 0, false);
        for row in rows {
            any = true;
            if let Some(person) = self.of_row(row).filter(|&it| !seen.contains(it)) {
                seen.insert(person);
                count += 1;
            }
            if count >= cap {
                break;
            }
        }
        count.max(any.into()).min(cap)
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
        if self.units.is_none() {
            column.for_each(rows, |_, code| enter(code.abs()));
        } else {
            let mut totals: HashMap<_, i128> = HashMap::new();
            column.for_each(rows, |row, code| *totals.entry(self.of_row(row)).or_default() += code);
            totals.into_values().for_each(|own| enter(own.abs()));
        }
        (largest, total)
    }

    /// Whether `rows` holds from 1 to `limit - 1` people.
    pub fn few(&self, rows: &RowSet, limit: usize) -> bool {
        (1..limit).contains(&self.count(rows, limit))
    }
}
