//! The groups of a histogram or a `group_by`: every combination of its columns' keys.

use spillcheck_table::{RowSet, Table, Value};

use crate::{Bucket, Filter, Form, GameSpec, Name, Predicate, Question};

/// A `group_by` with more groups than this is refused.
pub const MAX_GROUPS: usize = 10_000;

/// Groups are numbered in key order, the last column changing fastest.
#[derive(Debug)]
pub struct Grouping {
    columns: Vec<(Name, Vec<(Bucket, Predicate)>)>,
    /// Whether a key names its columns.
    is_named: bool,
}

impl GameSpec {
    /// `None` where a column has no short public list of keys, or the groups are too many.
    pub fn grouping(&self, question: &Question, table: &Table) -> Option<Grouping> {
        let bind =
            |bucket: Bucket| Predicate::bind(&bucket.filter, table).ok().map(|it| (bucket, it));
        let column = |name: &Name| {
            Some((
                name.clone(),
                self.buckets(name, table)?.into_iter().map(bind).collect::<Option<Vec<_>>>()?,
            ))
        };
        let columns: Vec<_> = question.grouping().iter().map(column).collect::<Option<_>>()?;
        let groups = columns.iter().fold(1, |all: usize, (_, keys)| all.saturating_mul(keys.len()));
        (groups <= MAX_GROUPS)
            .then(|| Grouping { columns, is_named: question.form() == Form::Groups })
    }
}

impl Grouping {
    /// The number of groups.
    pub fn count(&self) -> usize {
        self.columns.iter().map(|(_, keys)| keys.len()).product()
    }

    /// Those of `rows` that are in each group.
    pub fn split(&self, table: &Table, rows: &RowSet) -> Vec<RowSet> {
        let each = self
            .columns
            .iter()
            .map(|(_, keys)| Vec::from_iter(keys.iter().map(|(_, own)| own.within(table, rows))));
        let crossed = each.reduce(|groups, parts| {
            groups.iter().flat_map(|group| parts.iter().map(move |part| group & part)).collect()
        });
        crossed.unwrap_or_else(|| vec![rows.clone()])
    }

    fn parts(&self, mut group: usize) -> impl Iterator<Item = (&Name, &(Bucket, Predicate))> {
        let mut places = Vec::with_capacity(self.columns.len());
        for (_, keys) in self.columns.iter().rev() {
            places.push(group % keys.len());
            group /= keys.len();
        }
        self.columns
            .iter()
            .zip(places.into_iter().rev())
            .map(|((name, keys), at)| (name, &keys[at]))
    }

    pub fn key(&self, group: usize) -> Value {
        let mut parts = self.parts(group).map(|(name, (bucket, _))| (name, bucket.key.clone()));
        match self.is_named {
            true => Value::Map(parts.map(|(name, key)| (name.to_string(), key)).collect()),
            false => parts.next().map(|(_, key)| key).unwrap_or_default(),
        }
    }

    pub fn filter(&self, group: usize) -> Filter {
        self.parts(group)
            .map(|(_, (bucket, _))| bucket.filter.clone())
            .fold(Filter::default(), Filter::and)
    }

    /// `within`, for one group.
    pub fn predicate(&self, group: usize, within: Predicate) -> Predicate {
        self.parts(group).map(|(_, (_, own))| own.clone()).fold(within, Predicate::and)
    }
}
