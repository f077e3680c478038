//! Groups around a target that need neither `any` nor `not`.

use spillcheck_protocol::{Filter, Operator};
use spillcheck_table::{Column, RowSet};

use super::{FilterPlanner, Goal, Group, compare};

/// Without `not`, joining alternatives multiplies a filter's size.
const MAX_SIZE: usize = 2000;

impl FilterPlanner<'_> {
    /// The groups that share one or two public values with `rows`.
    pub fn around(&self, rows: &RowSet) -> Vec<Group> {
        let Some(row) = rows.first() else { return Vec::new() };
        let singles =
            self.filter_columns().filter_map(|column| self.group(self.matching(column, row)));
        let singles: Vec<_> = singles.filter(|it| rows.is_subset(&it.rows)).take(12).collect();
        let mut groups = singles.clone();
        for (at, second) in singles.iter().enumerate() {
            groups.extend(singles[..at].iter().map(|first| first.and(second)));
        }
        groups.retain(|group| self.is_answerable(&group.rows));
        groups
    }

    /// A group in which `column` singles out `rows`: `widest_base`, or with no real rows, `peers`.
    pub fn base(&self, column: &Column, rows: &RowSet) -> Option<Group> {
        if self.knows_rows() { self.widest_base(column, rows) } else { self.peers(column, rows) }
    }

    /// The people who share all the public values of `rows`, leaving `column` aside.
    pub fn peers(&self, column: &Column, rows: &RowSet) -> Option<Group> {
        let row = rows.first()?;
        let others = self.filter_columns().filter(|other| other.name() != column.name());
        self.group(
            others.map(|other| self.matching(other, row)).fold(Filter::default(), Filter::and),
        )
    }

    /// As large a conjunction as it can find in which only `rows` have their value of `column`.
    pub fn widest_base(&self, column: &Column, rows: &RowSet) -> Option<Group> {
        let row = rows.first()?;
        let mut lookalikes = &self.matching(column, row).rows(&self.table).ok()? - rows;
        let others = || self.filter_columns().filter(|other| other.name() != column.name());
        let mut base = self.everyone();
        while let Some(lookalike) = lookalikes.first() {
            let tests = others().filter(|other| other.code(lookalike) != other.code(row)).flat_map(
                |other| {
                    let excluding = other.code(lookalike).map(|_| self.excluding(other, lookalike));
                    [Some(self.matching(other, row)), excluding]
                },
            );
            let narrower = tests.flatten().filter_map(|test| self.subgroup(&base, test));
            let useful = narrower.filter(|next| {
                rows.is_subset(&next.rows)
                    && !next.rows.contains(lookalike)
                    && next.filter.size() <= MAX_SIZE
            });
            // Prefers the test that drops the most lookalikes for the least loss of size.
            let shrink = |before: usize, after: usize| (before + 1) as f64 / (after + 1) as f64;
            let size = base.rows.len();
            let worth = |next: &Group| {
                (shrink(lookalikes.len(), next.rows.common(&lookalikes)) - 1.0)
                    / shrink(size, next.rows.len())
            };
            let best = useful.map(|next| (worth(&next), next)).max_by(|a, b| a.0.total_cmp(&b.0));
            base = best?.1;
            lookalikes &= &base.rows;
        }
        Some(base)
    }
}

/// Plans for policies without `any` and `not`: a group in which one more test singles out the
/// target, less the parts of it that fail that test.
pub(crate) fn conjunctions<'a>(
    planner: &'a FilterPlanner,
    goal: Goal<'a>,
) -> impl Iterator<Item = Vec<Group>> {
    // Among the target's peers that is certain. In a wider group it takes knowing the rows.
    let unsure = planner.filter_columns().filter(|_| !planner.knows_rows());
    let peers = unsure.filter_map(move |column| Some((column, planner.peers(column, goal.rows)?)));
    let wider = planner
        .filter_columns()
        .filter_map(move |column| Some((column, planner.widest_base(column, goal.rows)?)));
    peers.chain(wider).flat_map(move |(column, base)| {
        let own = goal.rows.first().and_then(|row| column.code(row));
        let part = |operator, code| planner.subgroup(&base, compare(column, operator, code));
        let pair = |wide, narrow| Some(vec![part(wide, own?)?, part(narrow, own?)?]);
        let mut others: Vec<_> = base.rows.iter().filter_map(|row| column.code(row)).collect();
        others.retain(|&code| Some(code) != own);
        others.sort_unstable();
        others.dedup();
        let siblings = (others.len() < planner.spec().policy.budget).then(|| {
            let parts = others.iter().map(|&code| part(Operator::Eq, code));
            parts.chain([Some(base.clone())]).collect()
        });
        let unequal = own.and_then(|own| Some(vec![base.clone(), part(Operator::Ne, own)?]));
        let (below, above) = (pair(Operator::Le, Operator::Lt), pair(Operator::Ge, Operator::Gt));
        [unequal, below, above, siblings.flatten()].into_iter().flatten()
    })
}
