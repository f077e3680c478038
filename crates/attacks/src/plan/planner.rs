//! Finds allowed filters for the sets of rows that an attack needs.

use std::borrow::Cow;
use std::cmp::Reverse;

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Briefing, Exchange, Filter, GameSpec, Knowledge, Operator, Predicate, Prior,
};
use spillcheck_table::{Column, OrderBy, RowSet, Table, Value};

use super::rewriter::FilterRewriter;
use super::synthetic::planning_table;
use super::{Goal, Group, compare};

pub(crate) struct FilterPlanner<'a> {
    pub briefing: &'a Briefing,
    /// The rows to plan on: the known ones, or else synthetic ones.
    pub table: Table,
    pub targets: Vec<RowSet>,
    /// The rows of all targets.
    pub targeted: RowSet,
    /// The positions of `filter_columns` in `table`.
    filterable: Vec<usize>,
}

/// How many of a column's values to try as groups and cuts.
const TRIES_A_COLUMN: usize = 6;
/// The most people that a filter names one by one.
pub(super) const MAX_NAMED: usize = 256;

impl<'a> FilterPlanner<'a> {
    pub fn new(briefing: &'a Briefing, rng: &mut Rng) -> Self {
        let (table, targets) = planning_table(briefing, rng);
        let targeted = targets.iter().fold(table.live().emptied(), |all, rows| &all | rows);
        let spec = &briefing.terms;
        let name = |at: usize| table.columns()[at].name();
        let usable =
            |&at: &usize| spec.is_public(name(at)) && spec.filter_fields().contains(name(at));
        let mut filterable: Vec<_> = (0..table.columns().len()).filter(usable).collect();
        filterable.order_by_key(|&at| {
            let buckets = spec.policy.buckets.get(name(at)).map(|edges| edges.len() + 1);
            let values = briefing.domain(name(at)).len().min(buckets.unwrap_or(usize::MAX));
            (table.people().unit() != Some(name(at)), Reverse(values))
        });
        Self { briefing, table, targets, targeted, filterable }
    }

    pub fn spec(&self) -> &'a GameSpec {
        &self.briefing.terms
    }

    pub fn goals(&self) -> Vec<Goal<'_>> {
        Goal::all(self.spec(), &self.targets)
    }

    /// The public columns that filters may use, the most identifying first.
    pub fn filter_columns(&self) -> impl Iterator<Item = &Column> {
        self.filterable.iter().map(|&at| &self.table.columns()[at])
    }

    /// The codes at which a filter may cut `column`: its bucket edges, or else its domain.
    pub fn cuts(&self, column: &Column) -> Cow<'a, [i128]> {
        let edges = self.spec().edges(column.name());
        edges.map_or_else(|| self.briefing.domain(column.name()).into(), Cow::Owned)
    }

    /// The prior's column, if the attacker was told the other people's values in it.
    pub fn known_column(&self, prior: &Prior) -> Option<&Column> {
        let column = self.table.column(prior.column.as_ref()?);
        column.filter(|_| self.briefing.knowledge == Knowledge::AllButTarget)
    }

    /// The published answers whose rows follow from public columns, with those rows.
    pub fn published(&self) -> impl Iterator<Item = (&'a Exchange, RowSet)> {
        let published = self.briefing.published.iter();
        published
            .filter(|it| it.value().is_some() && self.spec().is_public_filter(&it.query.filter))
            .filter_map(|it| Some((it, it.query.filter.rows(&self.table).ok()?)))
    }

    /// The rows of everyone but the targets.
    pub fn others(&self) -> RowSet {
        self.table.live() - &self.targeted
    }

    pub fn everyone(&self) -> Group {
        Group { filter: Filter::default(), rows: self.table.live().clone() }
    }

    /// Whether the rows planned on are the real ones.
    pub fn knows_rows(&self) -> bool {
        self.briefing.knowledge != Knowledge::Target
    }

    /// `filter` and its rows, rewritten if the policy forbids its operators. `None` if it cannot be.
    pub fn group(&self, filter: Filter) -> Option<Group> {
        let predicate = Predicate::bind(&filter, &self.table).ok()?;
        if self.spec().forbids_filter(&filter).is_none() {
            return Some(Group { rows: predicate.rows(&self.table), filter });
        }
        let filter =
            FilterRewriter { briefing: self.briefing, table: &self.table }.rewrite(&predicate)?;
        Some(Group { rows: filter.rows(&self.table).ok()?, filter })
    }

    /// As `group`, for those of `base` that pass `test`. Only the test is run, and only on them.
    pub fn subgroup(&self, base: &Group, test: Filter) -> Option<Group> {
        let predicate = Predicate::bind(&test, &self.table).ok()?;
        let filter = base.filter.clone().and(test);
        match self.spec().forbids_filter(&filter) {
            None => Some(Group { filter, rows: predicate.within(&self.table, &base.rows) }),
            Some(_) => self.group(filter),
        }
    }

    /// As `group`, for a filter that may also test the secret's columns, whose rows are unknown.
    pub fn rewrite(&self, filter: Filter) -> Option<Filter> {
        if self.spec().forbids_filter(&filter).is_none() {
            return Some(filter);
        }
        let priors = self.spec().secret.priors.iter();
        let secret = priors.filter_map(|prior| Some((prior.column.as_ref()?, &prior.kind)));
        let public = self.filter_columns().map(|column| (column.name(), column.kind()));
        let empty = public.chain(secret).map(|(name, kind)| Column::new(name, kind.clone(), []));
        let table = &Table::new(empty.collect())?;
        FilterRewriter { briefing: self.briefing, table }
            .rewrite(&Predicate::bind(&filter, table).ok()?)
    }

    /// A number of people, capped to fit the synthetic rows, which say little of the table's size.
    pub fn scaled(&self, people: usize) -> usize {
        if self.knows_rows() { people } else { people.min(self.table.height() / 4) }
    }

    /// Whether the guards on size should let a set through. On synthetic rows it is a guess.
    pub fn is_answerable(&self, rows: &RowSet) -> bool {
        let (policy, people) = (&self.spec().policy, self.table.people());
        let least = policy.min_group_size;
        let needed = self.scaled(least);
        people.count(rows, needed) >= needed
            && !(policy.protect_complement && people.few(&(self.table.live() - rows), least))
    }

    pub fn all_answerable(&self, groups: &[Group]) -> bool {
        groups.iter().all(|group| self.is_answerable(&group.rows))
    }

    /// The test for `row`'s own value, or its bucket. Where the policy allows, it is false and not
    /// unknown for a missing cell, which keeps its negation exact.
    pub fn matching(&self, column: &Column, row: usize) -> Filter {
        let bucket = column.code(row).and_then(|code| self.spec().category_of(column, code));
        let equal = bucket.map_or_else(
            || Filter::equal(column.name(), column.value(row)),
            |bucket| bucket.filter,
        );
        let may_lack = !column.is_complete() || !self.knows_rows();
        match may_lack
            && column.code(row).is_some()
            && self.spec().policy.allows_operator(Operator::Missing)
        {
            true => equal.and(Filter::test(column.name(), Operator::Missing, Value::Bool(false))),
            false => equal,
        }
    }

    /// The test that leaves out `row`'s own value, or its bucket.
    pub fn excluding(&self, column: &Column, row: usize) -> Filter {
        let bucket = column.code(row).and_then(|code| self.spec().category_of(column, code));
        bucket.map_or_else(
            || Filter::test(column.name(), Operator::Ne, column.value(row)),
            |bucket| bucket.filter.negated(),
        )
    }

    /// The smallest group that holds all of `rows`: those rows alone, unless others look the same.
    pub fn isolate(&self, rows: &RowSet) -> Option<Group> {
        self.allowed(self.pinpoint(rows)?)
    }

    /// The same rows by an allowed filter, if there is one.
    pub fn allowed(&self, group: Group) -> Option<Group> {
        match self.spec().forbids_filter(&group.filter) {
            None => Some(group),
            Some(_) => self.group(group.filter).filter(|allowed| allowed.rows == group.rows),
        }
    }

    /// As `isolate`, but with any operator. It is a part to build with, since "all but these" is
    /// often allowed where "these" is not.
    pub fn pinpoint(&self, rows: &RowSet) -> Option<Group> {
        let (mut options, mut found) = (Vec::new(), rows.emptied());
        for row in rows.iter() {
            if !found.contains(row) {
                let option = self.narrow(row, rows);
                found |= &option.rows;
                options.push(option.filter);
            }
            if options.len() > MAX_NAMED {
                return None;
            }
        }
        Some(Group { filter: Filter::any_of(options), rows: found })
    }

    /// The rows that the secret is about: its bucket, or else the target, as by `pinpoint`.
    pub fn secret_rows(&self, goal: Goal) -> Option<Group> {
        let bucket = self.spec().secret.counted().cloned();
        bucket.map_or_else(|| self.pinpoint(goal.rows), |bucket| self.group(bucket))
    }

    /// As `secret_rows`, but a bucket that no allowed filter gives is named row by row.
    pub fn target(&self, goal: Goal) -> Option<Group> {
        self.secret_rows(goal).or_else(|| self.pinpoint(goal.rows))
    }

    /// Matches `row`'s values, a column at a time, until nobody outside `wanted` is left.
    pub fn narrow(&self, row: usize, wanted: &RowSet) -> Group {
        let mut group = self.everyone();
        for column in self.filter_columns() {
            if self.knows_rows() && group.rows.is_subset(wanted) {
                break;
            }
            let test = self.matching(column, row);
            let Ok(predicate) = Predicate::bind(&test, &self.table) else { continue };
            let rows = predicate.within(&self.table, &group.rows);
            if rows != group.rows || !self.knows_rows() {
                group = Group { filter: group.filter.and(test), rows };
            }
        }
        group
    }

    /// Covers: large, simple groups that a target can be added to or taken from. The published ones
    /// come first, then everyone, then cuts of each column.
    pub fn covers(&self) -> impl Iterator<Item = Group> {
        let published =
            self.briefing.published.iter().map(|exchange| exchange.query.filter.clone());
        let cuts = (0..TRIES_A_COLUMN).flat_map(move |turn| {
            self.filter_columns().flat_map(move |column| {
                let domain = self.cuts(column);
                // The middle value first, then outwards.
                let at = if domain.len() > TRIES_A_COLUMN {
                    domain.len() * [4, 3, 5, 2, 6, 1][turn] / 8
                } else {
                    turn
                };
                let code = domain.get(at).copied();
                let test = move |operator| Some(compare(column, operator, code?));
                [Operator::Lt, Operator::Eq, Operator::Ne].into_iter().filter_map(test)
            })
        });
        let mut seen = Vec::new();
        let filters = published
            .filter(|filter| self.spec().is_public_filter(filter))
            .chain([Filter::default()])
            .chain(cuts);
        filters.filter_map(|filter| self.group(filter)).filter(move |group| {
            let fresh = !group.rows.is_empty() && !seen.contains(&group.rows);
            seen.extend(fresh.then(|| group.rows.clone()));
            fresh
        })
    }

    pub fn union(&self, first: &Group, second: &Group) -> Option<Group> {
        self.group(Filter::any_of(vec![first.filter.clone(), second.filter.clone()]))
    }

    /// As `union`, for any number of groups whose rows are already known.
    pub fn union_of<'g>(&self, groups: impl Iterator<Item = &'g Group>) -> Option<Group> {
        let (mut options, mut rows) = (Vec::new(), self.table.live().emptied());
        for group in groups {
            options.push(group.filter.clone());
            rows |= &group.rows;
        }
        self.allowed(Group { filter: Filter::any_of(options), rows })
    }

    pub fn without(&self, group: &Group, removed: &Group) -> Option<Group> {
        self.group(group.filter.clone().and(removed.filter.clone().negated()))
    }

    /// `cover` with `part` and without it: two sets that differ by exactly `part`.
    pub fn pair(&self, cover: &Group, part: &Group) -> Option<[Group; 2]> {
        let apart = self.knows_rows() && cover.rows.common(&part.rows) == 0;
        let without = if apart { cover.clone() } else { self.without(cover, part)? };
        let wanted = &without.rows | &part.rows;
        let with = if cover.rows == wanted { cover.clone() } else { self.union(&without, part)? };
        (with.rows == wanted && without.rows.common(&part.rows) == 0).then_some([with, without])
    }

    /// The `pair` of `part` with each cover that has one.
    pub fn pairs(&self, part: &Group) -> impl Iterator<Item = [Group; 2]> {
        self.covers().filter_map(|cover| self.pair(&cover, part))
    }
}
