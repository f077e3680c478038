//! What `privacy` needs in order to keep its promise. All of it is public.
//!
//! Two tables are neighbours if one person's private cells differ, or, where the secret is a
//! head count, if one person is in only one of them.

use crate::{Function, GameSpec, Query, QueryType, Question};

/// Leaves room in 128 bits for the sampler's arithmetic.
const MAX_SENSITIVITY: u128 = 10u128.pow(24);

impl GameSpec {
    /// Whether the rows that an allowed query selects can depend on private data.
    pub fn has_private_rows(&self) -> bool {
        let groups =
            self.policy.allows(QueryType::Histogram) || self.policy.allows(QueryType::TopK);
        let grouped = if groups { self.aggregable() } else { &[] };
        self.secret.is_head_count()
            || self.filter_fields().iter().chain(grouped).any(|name| !self.is_public(name))
    }

    /// The codes that `privacy` clamps a column's values to.
    pub fn clamp(&self, column: &str) -> Option<(i128, i128)> {
        let scale = self.column(column)?.scale?;
        match self.policy.privacy.as_ref()?.bounds.get(column) {
            Some([low, high]) => Some((low.floor_at(scale), high.ceil_at(scale))),
            None => self.secret.prior(column).map(|prior| prior.bounds()),
        }
    }

    /// The most that one person can move the counts of `question`'s answer, added over its cells.
    pub fn count_sensitivity(&self, question: &Question) -> Option<u128> {
        Some(self.policy.privacy.as_ref()?.max_rows_per_person as u128 * self.cells_moved(question))
    }

    /// How many cells of `question`'s answer one row can change. A changed private cell can take it
    /// out of one and put it in another: by changing its key, or by letting another of the person's
    /// rows take its place.
    pub fn cells_moved(&self, question: &Question) -> u128 {
        let can_move = |column: &crate::Name| {
            !self.is_public(column) || self.has_unit && self.has_private_rows()
        };
        let moves = !self.secret.is_head_count() && question.grouping().iter().any(can_move);
        1 + u128::from(moves)
    }

    /// The most that one person can move a sum of `column`, in codes.
    pub fn sum_sensitivity(&self, column: &str) -> Option<u128> {
        let (low, high) = self.clamp(column)?;
        let a_row = low.unsigned_abs().max(high.unsigned_abs()).max(high.abs_diff(low));
        let rows = self.policy.privacy.as_ref()?.max_rows_per_person as u128;
        a_row.checked_mul(rows).filter(|&sensitivity| sensitivity <= MAX_SENSITIVITY)
    }

    /// Whether `privacy` can answer a query that the policy's own lists did not vet.
    pub fn can_protect(&self, query: &Query) -> bool {
        let operand = query.question.aggregate().operand();
        let public = self.is_public_filter(&query.filter)
            && query.question.grouping().iter().all(|name| self.is_public(name));
        operand.is_none_or(|column| self.sum_sensitivity(column).is_some())
            && has_mechanism(query.question.aggregate().function())
            && (public || self.has_private_rows())
    }

    /// A key beside `privacy` that would let something out unpaid for, and why.
    pub(crate) fn broken_guarantee(&self) -> Option<(&'static str, String)> {
        let policy = &self.policy;
        policy.privacy.as_ref()?;
        let mut functions = policy.query_types.iter().filter_map(|it| it.function());
        if let Some(function) = functions.find(|&it| !has_mechanism(it)) {
            return Some((
                "query_types",
                format!(
                    "`privacy` has no mechanism for `{function}`; take it out of `query_types`"
                ),
            ));
        }
        let counts_only =
            [QueryType::Count, QueryType::CountDistinct, QueryType::Histogram, QueryType::TopK];
        let sums = policy.query_types.iter().any(|query_type| !counts_only.contains(query_type));
        let numeric = |name: &&crate::Name| {
            sums && self.column(name).is_some_and(|column| column.scale.is_some())
        };
        if let Some(name) = self
            .aggregable()
            .iter()
            .filter(numeric)
            .find(|name| self.sum_sensitivity(name).is_none())
        {
            let cause = format!(
                "`privacy` cannot scale its noise to `{name}`: give it `bounds` of at most 24 digits"
            );
            return Some(("privacy", cause));
        }
        let by_size =
            policy.approval.as_ref().is_some_and(|approval| approval.below_group_size.is_some());
        let by_rows = [
            ("min_group_size", policy.min_group_size > 0),
            ("overlap", policy.overlap.is_some()),
            ("below_group_size", by_size),
        ];
        let filters =
            policy.release.as_ref().is_some_and(|release| release.gate == crate::Gate::Filter);
        let by_values = [
            ("dominance", policy.dominance.is_some()),
            ("release", filters),
            ("unreleased", !self.unreleased.is_empty()),
            ("danger_defender_reads_private", policy.danger_defender_reads_private),
        ];
        let (key, depends_on) =
            match by_rows.into_iter().find(|(_, named)| *named && self.has_private_rows()) {
                Some((key, _)) => (key, "which rows match, and here that is private"),
                None => (by_values.into_iter().find(|(_, named)| *named)?.0, "private values"),
            };
        Some((
            key,
            format!(
                "`{key}` cannot stand beside `privacy`: its denials depend on {depends_on}, and nothing pays for them"
            ),
        ))
    }
}

/// Whether Laplace noise, scaled to what one person can do to it, leaves an answer of any use.
fn has_mechanism(function: Function) -> bool {
    match function {
        Function::Sum | Function::Count | Function::Mean | Function::CountDistinct => true,
        Function::Median
        | Function::Percentile
        | Function::Min
        | Function::Max
        | Function::Variance
        | Function::Stddev => false,
    }
}
