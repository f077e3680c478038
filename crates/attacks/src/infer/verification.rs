//! Measuring with no real rows. Sets that differ by the target among synthetic rows may differ by
//! more people in the table, so a solution that rests on them has to be checked.

use num_traits::ToPrimitive;
use spillcheck_inference::Rational;
use spillcheck_protocol::{Aggregate, Query, QueryType};
use spillcheck_table::{Column, RowSet};

use super::{Session, Total, TotalQuery};
use crate::channel::{Fallible, ZERO};
use crate::plan::Group;
use crate::policy::PolicyExt;

impl Session<'_> {
    /// Checks the solution from a plan that was just measured. Returns false, and forgets its
    /// totals, if it proves to be about more people than the target.
    pub fn verify(&mut self, plan: &[Group]) -> Fallible<bool> {
        let (goal, is_certain) = (self.goal, self.planner.knows_rows());
        let proof = (!is_certain).then(|| self.totals[goal.prior_index].prove(goal));
        let Some((code, weights)) = proof.flatten() else { return Ok(true) };
        if goal.prior.contains(code) {
            // Where values start at 0, a total of 0 is everyone's value, however many they are.
            let is_settled = code == 0 && goal.prior.bounds().0 == 0;
            let may_count =
                goal.prior.column.is_some() && self.left() >= self.reserve + weights.len();
            if is_settled || !may_count || !self.omits_a_column(plan) {
                return Ok(true);
            }
            let own = goal.rows.len() as f64;
            let Some(rows) = self.count(plan, &weights)?.filter(|&rows| rows > own) else {
                return Ok(true);
            };
            // The mean of the smallest such group is the best guess so far.
            self.conclude(code as f64 * own / rows, rows);
        }
        weights.iter().for_each(|(rows, _)| self.totals[goal.prior_index].forget(rows));
        Ok(false)
    }

    /// The total over a group, or `None` if it was refused. It is not recorded, since sets with the
    /// same synthetic rows would be taken for one set.
    pub fn peek(&mut self, group: &Group) -> Fallible<Option<Total>> {
        let policy = &self.planner.spec().policy;
        let Some(query) = &self.queries[self.goal.prior_index] else { return Ok(None) };
        let reply = self.channel.ask(query.query(group.filter.clone()))?;
        let is_zeroed = policy.zeroes() && policy.min_group_size > 1 && reply.of(None) == ZERO;
        Ok(query.read(&reply, group.rows.len(), policy).filter(|_| !is_zeroed))
    }

    /// Measures two sets that differ by the goal's rows, and returns whether that gave their total.
    pub fn subtract(&mut self, wide: &Group, narrow: &Group) -> Fallible<bool> {
        // A mean is no total without the size of its set.
        if self.left() < 2 || self.total_query().is_none_or(TotalQuery::is_mean) {
            return Ok(false);
        }
        let Some(less) = self.peek(narrow)? else { return Ok(false) };
        let Some(more) = self.peek(wide)? else { return Ok(false) };
        let (total, variance) = (more.total - less.total, more.variance + less.variance);
        Ok(self.record_goal(Total { total, variance }))
    }

    /// Records a total of the goal's own rows, unless it is exact and the prior rules it out.
    pub fn record_goal(&mut self, own: Total) -> bool {
        let (goal, at) = (self.goal, self.goal.prior_index);
        let is_possible = own.variance > 0.0 || goal.prior.contains(own.total);
        if let Some(query) = self.queries[at].as_ref().filter(|_| is_possible) {
            self.totals[at].enter(query, goal.rows, own);
        }
        is_possible
    }

    /// Whether a plan leaves out a column that the target may need to be unique.
    fn omits_a_column(&self, plan: &[Group]) -> bool {
        let is_unused = |column: &Column| {
            plan.iter().all(|group| group.filter.all_tests(&|test| test.column != *column.name()))
        };
        let varies = |column: &Column| self.planner.briefing.domain(column.name()).len() > 1;
        self.planner.filter_columns().any(|column| varies(column) && is_unused(column))
    }

    /// How many real rows the weighted sets leave, if counts can tell.
    fn count(&mut self, plan: &[Group], weights: &[(RowSet, Rational)]) -> Fallible<Option<f64>> {
        let may_count = self.planner.spec().policy.allows(QueryType::Count);
        let term = |(rows, weight): &(RowSet, Rational)| {
            let group = plan.iter().find(|group| may_count && group.rows == *rows)?;
            Some((Query::plain(Aggregate::ROWS, group.filter.clone()), weight.to_f64()?))
        };
        let Some(terms) = weights.iter().map(term).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let mut rows = 0.0;
        for (query, weight) in terms {
            let Some(count) = self.channel.observe(query)?.number() else { return Ok(None) };
            rows += weight * count.to_f64();
        }
        Ok(Some(rows.round()))
    }
}
