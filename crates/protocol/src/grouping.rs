//! The groups of a histogram or a `group_by`: every combination of its columns' keys.

use spillcheck_table::{Kind, RowSet, Table, Value};

use crate::{Bucket, Condition, Filter, Form, GameSpec, Name, Predicate, Question};

/// A `group_by` with more groups than this is refused.
pub const MAX_GROUPS: usize = 10_000;

/// Groups are numbered in key order, the last column changing fastest.
#[derive(Debug)]
pub struct Grouping {
    columns: Vec<(Name, Keys)>,
    /// Whether a key names its columns.
    is_named: bool,
}

#[derive(Debug)]
enum Keys {
    /// One for each of these codes, held as a range of one. That is far the quicker.
    Codes(Kind, Vec<(i128, i128)>),
    Buckets(Vec<(Bucket, Predicate)>),
}

impl Keys {
    fn of(name: &Name, table: &Table, spec: &GameSpec) -> Option<Self> {
        if !spec.policy.buckets.contains_key(name) && spec.policy.merge.0.is_empty() {
            let (kind, codes) = spec.listed_codes(name, table)?;
            if table.column(name).is_some_and(|column| column.kind() == kind) {
                return Some(Self::Codes(
                    kind.clone(),
                    codes.into_iter().map(|it| (it, it)).collect(),
                ));
            }
        }
        let bind =
            |bucket: Bucket| Predicate::bind(&bucket.filter, table).ok().map(|it| (bucket, it));
        spec.buckets(name, table)?.into_iter().map(bind).collect::<Option<_>>().map(Self::Buckets)
    }

    fn len(&self) -> usize {
        match self {
            Self::Codes(_, codes) => codes.len(),
            Self::Buckets(buckets) => buckets.len(),
        }
    }

    fn key(&self, at: usize) -> Value {
        match self {
            Self::Codes(kind, codes) => kind.value(codes[at].0),
            Self::Buckets(buckets) => buckets[at].0.key.clone(),
        }
    }
}

impl GameSpec {
    /// `None` where a column has no short public list of keys, or the groups are too many.
    pub fn grouping(&self, question: &Question, table: &Table) -> Option<Grouping> {
        let column = |name: &Name| Some((name.clone(), Keys::of(name, table, self)?));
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
        let each = self.columns.iter().map(|(name, keys)| match (keys, table.column(name)) {
            (Keys::Codes(_, codes), Some(column)) => column.split(codes, rows),
            (Keys::Codes(_, codes), None) => vec![rows.emptied(); codes.len()],
            (Keys::Buckets(buckets), _) => {
                buckets.iter().map(|(_, own)| own.within(table, rows)).collect()
            }
        });
        let crossed = each.reduce(|groups, parts| {
            groups.iter().flat_map(|group| parts.iter().map(move |part| group & part)).collect()
        });
        crossed.unwrap_or_else(|| vec![rows.clone()])
    }

    /// Each column, and the position of the group's key among its own.
    fn parts(&self, group: usize) -> impl Iterator<Item = (&Name, &Keys, usize)> {
        let mut stride = self.count();
        self.columns.iter().map(move |(name, keys)| {
            stride /= keys.len();
            (name, keys, group / stride % keys.len())
        })
    }

    pub fn key(&self, group: usize) -> Value {
        match (self.is_named, self.columns.as_slice()) {
            (false, [(_, keys)]) => keys.key(group),
            _ => Value::Map(
                self.parts(group)
                    .map(|(name, keys, at)| (name.to_string(), keys.key(at)))
                    .collect(),
            ),
        }
    }

    pub fn filter(&self, group: usize) -> Filter {
        let each = self.parts(group).map(|(name, keys, at)| match keys {
            Keys::Codes(..) => Filter::equal(name, keys.key(at)),
            Keys::Buckets(buckets) => buckets[at].0.filter.clone(),
        });
        each.reduce(Filter::and).unwrap_or_default()
    }

    /// `within`, for one group.
    pub fn predicate(&self, group: usize, within: Predicate) -> Predicate {
        let each = self.parts(group).map(|(name, keys, at)| match keys {
            Keys::Codes(_, codes) => Predicate::Is(name.clone(), Condition::of_range(codes[at])),
            Keys::Buckets(buckets) => buckets[at].1.clone(),
        });
        each.fold(within, Predicate::and)
    }
}
