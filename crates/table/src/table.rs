use std::sync::Arc;

use crate::{Column, People, RowSet, Value};

/// Columns of one length, the rows that are in play, and whose rows they are.
///
/// Clones and views share their cells, so a game never copies the table.
#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
    height: usize,
    live: Arc<RowSet>,
    people: People,
}

impl Table {
    /// A table with every row in play; `None` if the columns differ in length.
    pub fn new(columns: Vec<Column>) -> Option<Self> {
        let height = columns.first().map_or(0, Column::rows);
        let live = Arc::new(RowSet::all(height));
        let even = columns.iter().all(|column| column.rows() == height);
        even.then(|| Self { columns, height, live, people: People::default() })
    }

    pub fn of_column(column: Column) -> Self {
        let height = column.rows();
        Self {
            columns: vec![column],
            height,
            live: RowSet::all(height).into(),
            people: People::default(),
        }
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| &**column.name() == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|column| &**column.name())
    }

    /// The number of stored rows, in play or not. Row sets are this wide.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The rows in play.
    pub fn live(&self) -> &RowSet {
        &self.live
    }

    pub fn people(&self) -> &People {
        &self.people
    }

    /// Whether both show the same rows of the same stored columns, with the same patches.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        self.columns.len() == other.columns.len()
            && self.columns.iter().zip(&other.columns).all(|(own, theirs)| own.is_clone_of(theirs))
            && self.live == other.live
    }

    /// One row as a map from column name to cell.
    pub fn record(&self, row: usize) -> Value {
        let cell = |column: &Column| (column.name().to_string(), column.value(row));
        Value::Map(self.columns.iter().map(cell).collect())
    }

    pub fn with_live(mut self, rows: RowSet) -> Self {
        self.live = Arc::new(rows);
        self
    }

    pub fn with_people(mut self, people: People) -> Self {
        self.people = people;
        self
    }

    /// Puts `column` in the place of the one that has its name.
    pub fn with_column(mut self, column: Column) -> Self {
        if let Some(old) = self.columns.iter_mut().find(|old| old.name() == column.name()) {
            *old = column;
        }
        self
    }

    /// As `with_column`, but one with a new name comes last. It must be as long as the others.
    pub fn extended(mut self, column: Column) -> Self {
        if self.column(column.name()).is_none() {
            self.columns.push(column.clone());
        }
        self.with_column(column)
    }

    /// The same rows, with only the columns that `keep` accepts.
    pub fn select(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self {
            columns: self.columns.iter().filter(|column| keep(column.name())).cloned().collect(),
            height: self.height,
            live: self.live.clone(),
            people: self.people.clone(),
        }
    }
}
