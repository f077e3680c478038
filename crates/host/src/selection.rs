//! Which rows a query is about. Guards decide from this, never from the aggregated values.

use spillcheck_inference::Key;
use spillcheck_protocol::{Aggregate, GameSpec, Predicate, Query, Question, Reason};
use spillcheck_table::{RowSet, Table, Value};

/// A query's groups: one for an aggregate, and one for each key of a histogram.
pub(crate) struct Selection {
    pub groups: Vec<Group>,
    /// The rows in play that have a value to contribute.
    pub universe: RowSet,
    /// The matched rows that are in no cell of a histogram, since their key is blank or not listed.
    pub unkeyed: Option<RowSet>,
    pub question: Question,
}

pub(crate) struct Group {
    /// The histogram key; `None` for an aggregate.
    pub key: Option<Value>,
    pub predicate: Predicate,
    /// The filter as it was written, where its normal form would be private.
    spelling: Option<String>,
    pub matched: RowSet,
    /// The matched rows that have a value to contribute.
    pub contributors: RowSet,
    pub disposition: Disposition,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Disposition {
    Answer,
    /// Answered 0, with no noise.
    Zero,
    /// A histogram cell that is withheld.
    Suppress,
}

impl Selection {
    pub fn of(
        query: &Query,
        predicate: Predicate,
        table: &Table,
        spec: &GameSpec,
    ) -> Result<Self, Reason> {
        let matched = predicate.rows(table);
        Self::of_rows(query, predicate, matched, table, spec)
    }

    pub fn of_rows(
        query: &Query,
        predicate: Predicate,
        matched: RowSet,
        table: &Table,
        spec: &GameSpec,
    ) -> Result<Self, Reason> {
        // Whether a cell is missing is private too, so under `privacy` no guard may look.
        let universe = match spec.policy.privacy {
            Some(_) => table.live().clone(),
            None => universe(query.question.aggregate(), table),
        };
        let question = query.question.clone();
        let spelling = spelling(query, spec);
        let group = |key: Option<Value>, predicate, matched: RowSet| Group {
            spelling: spelling
                .as_ref()
                .map(|text| format!("{text} {}", key.clone().unwrap_or_default())),
            key,
            predicate,
            contributors: &matched & &universe,
            matched,
            disposition: Disposition::Answer,
        };
        let Some(column) = query.question.grouped_by() else {
            let groups = vec![group(None, predicate, matched)];
            return Ok(Self { groups, universe, unkeyed: None, question });
        };
        let (mut groups, mut unkeyed) = (Vec::new(), matched.clone());
        for bucket in spec.buckets(column, table).ok_or(Reason::Buckets)? {
            let own = Predicate::bind(&bucket.filter, table).map_err(|_| Reason::Buckets)?;
            let rows = own.within(table, &matched);
            unkeyed -= &rows;
            groups.push(group(Some(bucket.key), predicate.clone().and(own), rows));
        }
        let unkeyed = Some(unkeyed).filter(|rows| !rows.is_empty());
        Ok(Self { groups, universe, unkeyed, question })
    }

    /// The sizes, in rows, of the answered groups that are not empty.
    pub fn answered_sizes(&self) -> impl Iterator<Item = usize> {
        self.answered().map(|group| group.matched.len()).filter(|&size| size > 0)
    }

    /// Suppresses the answered cells of this size. Equal cells go together, since a choice among
    /// them would show which is the cover.
    pub fn suppress_size(&mut self, size: usize) {
        for group in &mut self.groups {
            if group.disposition == Disposition::Answer && group.matched.len() == size {
                group.disposition = Disposition::Suppress;
            }
        }
    }

    /// The groups whose value will be computed and released.
    pub fn answered(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| group.disposition == Disposition::Answer)
    }

    /// Names the whole query, for telling a repeat. See `Group::identity`.
    pub fn identity(&self, root: Key, by_wording: bool) -> Key {
        let (aggregate, grouped) = (self.question.aggregate(), self.question.grouped_by());
        let column = grouped.or(aggregate.column()).map_or("", |name| name);
        let root = root.numbered(grouped.is_some().into()).derive(column);
        self.answered().fold(root, |key, group| group.identity(key, aggregate, by_wording))
    }
}

impl Group {
    /// Names an aggregate over this group: by its rows, or `by_wording`, by its normalised filter.
    pub fn identity(&self, root: Key, aggregate: &Aggregate, by_wording: bool) -> Key {
        // Over the same rows, a count is the same whether or not it names a column.
        let column = aggregate.column().filter(|_| by_wording || !aggregate.is_count());
        let key = root.derive(aggregate.function().name()).derive(column.map_or("", |name| name));
        match &self.spelling {
            _ if !by_wording => absorb_rows(key, &self.contributors),
            Some(spelling) => key.derive("spelled").derive(spelling),
            None => absorb(key, &self.predicate),
        }
    }

    /// Suppresses a histogram cell, or denies a query that has only this group.
    pub fn withhold(&mut self, reason: Reason) -> Result<(), Reason> {
        self.disposition = Disposition::Suppress;
        if self.key.is_some() { Ok(()) } else { Err(reason) }
    }
}

/// A text column's codes are ranks among the words that its cells hold, so two filters on absent
/// words have one normal form. Under `privacy`, a repeat may not tell which private words exist.
fn spelling(query: &Query, spec: &GameSpec) -> Option<String> {
    spec.policy.privacy.as_ref()?;
    let is_open = |name: &str| {
        spec.column(name).is_some_and(|column| column.public || column.scale.is_some())
    };
    let grouped = query.question.grouped_by().map_or("", |name| name);
    (!query.filter.all_tests(&|test| is_open(&test.column)))
        .then(|| format!("{} {grouped:?}", Value::from(query.filter.clone())))
}

fn universe(aggregate: &Aggregate, table: &Table) -> RowSet {
    match aggregate.column().and_then(|name| table.column(name)) {
        Some(column) => table.live() & &column.present(),
        None => table.live().clone(),
    }
}

/// A small set is far quicker to hash as a list of its rows than as a bit for every row.
fn absorb_rows(key: Key, rows: &RowSet) -> Key {
    let size = rows.len();
    if size >= rows.words().len() {
        return key.absorb(rows.words());
    }
    // Shorter than the words, so that the two forms cannot be mistaken for each other.
    let mut listed = Vec::with_capacity(size);
    rows.iter().for_each(|row| listed.push(row as u64));
    key.absorb(&listed)
}

fn absorb(key: Key, predicate: &Predicate) -> Key {
    let (label, parts) = match predicate {
        Predicate::All(parts) => ("all", parts),
        Predicate::Any(parts) => ("any", parts),
        Predicate::Is(column, condition) => {
            let ends = condition.ranges().iter().flat_map(|&(low, high)| [low, high]);
            let words = ends.flat_map(|end| [(end >> 64) as u64, end as u64]);
            let words: Vec<_> = words.chain([condition.matches(None).into()]).collect();
            return key.derive("is").derive(column).absorb(&words);
        }
    };
    parts.iter().fold(key.derive(label).numbered(parts.len() as u64), absorb)
}
