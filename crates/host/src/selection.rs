//! Which rows a query is about. Guards decide from this, never from the aggregated values.

use spillcheck_inference::Key;
use spillcheck_protocol::{
    Aggregate, Form, GameSpec, Grouping, Predicate, Query, Question, Reason, Seeding,
};
use spillcheck_table::{RowSet, Table, Value};

/// A query's groups: one for an aggregate, and one for each key of a histogram.
pub(crate) struct Selection {
    pub groups: Vec<Group>,
    /// The rows in play that have a value to contribute.
    pub universe: RowSet,
    /// The matched rows that are in no cell of a histogram, since their key is blank or not listed.
    pub unkeyed: Option<RowSet>,
    pub question: Question,
    /// Whether anyone can tell from public columns which rows are in each group.
    pub is_public: bool,
    /// Whether `min_group_size` is left for the noisy count.
    pub is_judged_after_noise: bool,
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
    /// Not answered for, since its rows are in other groups too: a small group, or the remainder.
    Merge,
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
        let grouping = query
            .question
            .grouped_by()
            .map(|_| spec.grouping(&query.question, table).ok_or(Reason::Buckets));
        Ok(Self::in_groups(
            query,
            (predicate, matched),
            grouping.transpose()?.as_ref(),
            table,
            spec,
        ))
    }

    /// As `of_rows`, for a caller that has the question's groups.
    pub fn in_groups(
        query: &Query,
        (predicate, matched): (Predicate, RowSet),
        grouping: Option<&Grouping>,
        table: &Table,
        spec: &GameSpec,
    ) -> Self {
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
        let (policy, aggregate) = (&spec.policy, question.aggregate());
        let (mut groups, mut unkeyed) = (Vec::new(), None);
        match grouping {
            None => groups.push(group(None, predicate, matched)),
            Some(grouping) => {
                let is_worded = policy.privacy.is_some()
                    || policy.perturbation(aggregate).seeding == Seeding::Query;
                let parts = grouping.split(table, &matched);
                let rest = unkeyed.insert(matched);
                parts.iter().for_each(|rows| *rest -= rows);
                groups.reserve(parts.len());
                for (at, rows) in parts.into_iter().enumerate() {
                    let own = if is_worded {
                        grouping.predicate(at, predicate.clone())
                    } else {
                        Predicate::All(Vec::new())
                    };
                    groups.push(group(Some(grouping.key(at)), own, rows));
                }
            }
        }
        Self {
            is_public: question.form() == Form::Groups
                && !spec.secret.is_head_count()
                && spec.is_public_filter(&query.filter)
                && question.grouping().iter().all(|name| spec.is_public(name)),
            is_judged_after_noise: policy.threshold_after_noise && aggregate.operand().is_none(),
            unkeyed: unkeyed.filter(|rows| !rows.is_empty()),
            groups,
            universe,
            question,
        }
    }

    /// Adds one group, with a null key, of all those that are suppressed so far.
    pub fn add_remainder(&mut self) -> &mut Group {
        let small =
            || self.groups.iter().filter(|group| group.disposition == Disposition::Suppress);
        let matched = small().fold(self.universe.emptied(), |all, group| &all | &group.matched);
        let remainder = Group {
            key: Some(Value::Null),
            predicate: Predicate::Any(small().map(|group| group.predicate.clone()).collect()),
            spelling: small()
                .find_map(|group| Some(format!("{} remainder", group.spelling.as_ref()?))),
            contributors: &matched & &self.universe,
            matched,
            disposition: Disposition::Answer,
        };
        self.groups.push_mut(remainder)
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
        let key = aggregate.share().map_or(key, |share| key.derive(&share.to_string()));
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
    let grouped = query.question.grouping().join(" ");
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
    if size >= rows.width() {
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
