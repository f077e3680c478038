//! One table from several: snapshots stacked by period, and many-to-one joins.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};
use spillcheck_table::{Column, Kind, Table, Value};

use crate::names::{counted, find_column};
use crate::{Loaded, hex};

impl Loaded {
    /// The rows of each of `snapshots` in turn, with its name for errors. Unless they have a column
    /// called `time`, one is added that numbers them from 1.
    pub fn stacked(snapshots: Vec<(String, Self)>, time: &str) -> Result<Self, String> {
        let Some((first_name, first)) = snapshots.first() else {
            return Err("there is no snapshot".into());
        };
        for (name, other) in &snapshots {
            let (own, theirs) = (&first.table, &other.table);
            let mut odd = own
                .names()
                .chain(theirs.names())
                .filter(|it| own.column(it).is_none() || theirs.column(it).is_none());
            if let Some(column) = odd.next() {
                return Err(format!(
                    "only one of {first_name} and {name} has the column `{column}`"
                ));
            }
        }
        let tables = || snapshots.iter().map(|(_, it)| &it.table);
        let mut periods = BTreeSet::new();
        for column in tables().filter_map(|it| it.column(time)) {
            if !column.domain().iter().all(|&it| periods.insert(column.kind().value(it))) {
                return Err(format!(
                    "two snapshots share a value of `{time}`, so it is not their period. Give --time (`data.time`) a name that no column has, and they are numbered"
                ));
            }
        }
        let stack = |name: &str| {
            let own = tables().filter_map(|it| Some((it.column(name)?, it.height())));
            let values: Vec<_> =
                own.flat_map(|(column, rows)| (0..rows).map(|row| column.value(row))).collect();
            Column::of_values(name, &values).ok_or_else(|| format!("`{name}` holds numbers in one snapshot and text in another; read it as text with --text"))
        };
        let mut columns: Vec<_> = first.table.names().map(stack).collect::<Result<_, _>>()?;
        let periods = tables()
            .zip(1..)
            .flat_map(|(it, period)| std::iter::repeat_n(Some(period), it.height()));
        columns.extend(
            first.table.column(time).is_none().then(|| Column::new(time, Kind::WHOLE, periods)),
        );
        let table = Table::new(columns).ok_or("the snapshots' columns differ in length")?;
        let (hash, dates, doubts, notes) = Default::default();
        Ok(snapshots
            .into_iter()
            .fold(Self { table, hash, dates, doubts, notes }, |all, (_, it)| {
                all.with_records_of(it)
            }))
    }

    /// Adds the columns of `other`, called `name`, which has one row for each value of `key`.
    pub fn joined(mut self, (name, other): (&str, Self), key: &str) -> Result<Self, String> {
        let find = |table: &Table| table.column(find_column(key, table.names())?).cloned();
        let own =
            find(&self.table).ok_or_else(|| format!("the main table has no column `{key}`"))?;
        let theirs = find(&other.table).ok_or_else(|| format!("{name} has no column `{key}`"))?;
        if own.kind().name() != theirs.kind().name() {
            return Err(format!(
                "`{key}` is {} in the main table and {} in {name}; list it under `data.text`",
                own.kind().name(),
                theirs.kind().name()
            ));
        }
        let mut places = BTreeMap::new();
        for row in 0..other.table.height() {
            match places.entry(theirs.value(row)) {
                entry if *entry.key() == Value::Null => {
                    return Err(format!("row {} of {name} has no `{key}`", row + 1));
                }
                Entry::Occupied(it) => {
                    return Err(format!(
                        "the `{key}` {} repeats in {name}, in rows {} and {}",
                        it.key(),
                        *it.get() + 1,
                        row + 1
                    ));
                }
                Entry::Vacant(it) => _ = it.insert(row),
            }
        }
        let place = |row: usize| {
            places.get(&own.value(row)).copied().ok_or_else(|| match own.value(row) {
                Value::Null => format!("row {} of the main table has no `{key}`", row + 1),
                value => format!(
                    "the `{key}` {value}, in row {} of the main table, is missing from {name}",
                    row + 1
                ),
            })
        };
        let rows: Vec<_> = (0..self.table.height()).map(place).collect::<Result<_, _>>()?;
        for column in other.table.columns().iter().filter(|it| it.name() != theirs.name()) {
            if self.table.column(column.name()).is_some() {
                return Err(format!(
                    "both tables have a column `{}`; rename the one in {name}",
                    column.name()
                ));
            }
            self.table = self.table.extended(Column::new(
                column.name(),
                column.kind().clone(),
                rows.iter().map(|&it| column.code(it)),
            ));
        }
        let unused = places.len() - own.domain().len();
        let mut all = self.with_records_of(other);
        all.notes.extend((unused > 0).then(|| {
            format!(
                "left out {} of {name} that no row of the main table refers to",
                counted(unused, "row")
            )
        }));
        Ok(all)
    }

    fn with_records_of(mut self, other: Self) -> Self {
        self.hash = hex(&Sha256::digest(self.hash + &other.hash));
        self.dates.extend(other.dates);
        self.doubts.extend(other.doubts);
        self.notes.extend(other.notes);
        self
    }
}
