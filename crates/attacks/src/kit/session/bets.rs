//! Sets that differ by the target among stand-in rows may differ by more people in the table.
//! A solution that rests on such sets is a bet, to be checked and dropped if it is lost.

use num_traits::ToPrimitive;
use spillcheck_inference::Rational;
use spillcheck_protocol::{Aggregate, Failure, Query, QueryType, Question, SmallGroups};
use spillcheck_table::{Column, RowSet, Value};

use super::Session;
use crate::kit::{Goal, Group, Meter, Reading};

impl Session<'_> {
    /// Checks what a plan that was just measured makes of the goal, leaving `reserve` requests.
    /// Returns false, and forgets its totals, if that proves to be a lost bet.
    pub fn confirm(
        &mut self,
        goal: &Goal,
        plan: &[Group],
        reserve: usize,
    ) -> Result<bool, Failure> {
        if self.scout.knows_rows() {
            return Ok(true);
        }
        let Some((code, weights)) = self.ledgers[goal.field].derive(goal) else { return Ok(true) };
        if goal.prior.contains(code) {
            // Where values start at 0, a total of 0 is everyone's value, however many they are.
            let is_settled = code == 0 && goal.prior.bounds().0 == 0;
            let may_count = goal.prior.column.is_some() && self.left() >= reserve + weights.len();
            if is_settled || !may_count || !self.is_bet(plan) {
                return Ok(true);
            }
            let own = goal.rows.len() as f64;
            let Some(rows) = self.recount(plan, &weights)?.filter(|&rows| rows > own) else {
                return Ok(true);
            };
            self.near_misses.push((goal.field, goal.rows.clone(), rows, code as f64 * own / rows));
        }
        weights.iter().for_each(|(rows, _)| self.ledgers[goal.field].forget(rows));
        Ok(false)
    }

    /// The total over a group, kept out of the ledger, which takes sets with the same stand-ins
    /// for the same set. `None` if it was refused.
    pub fn read(&mut self, goal: &Goal, group: &Group) -> Result<Option<Reading>, Failure> {
        let policy = &self.scout.spec().policy;
        let Some(meter) = self.meter(goal).cloned() else { return Ok(None) };
        let zeroes = policy.small_groups == SmallGroups::Zero && policy.min_group_size > 1;
        let value = self.ask(meter.query(group.filter.clone()))?.ok();
        let value = value.filter(|value| !zeroes || *value != Value::whole(0));
        Ok(value.and_then(|value| meter.read_value(&value, group.rows.len(), policy)))
    }

    /// Reads two sets that differ by the goal's rows, and returns whether that gave their total.
    pub fn subtract(&mut self, goal: &Goal, wide: &Group, narrow: &Group) -> Result<bool, Failure> {
        // A mean is no total without the size of its set.
        if self.left() < 2 || self.meter(goal).is_none_or(Meter::is_mean) {
            return Ok(false);
        }
        let Some(less) = self.read(goal, narrow)? else { return Ok(false) };
        let Some(more) = self.read(goal, wide)? else { return Ok(false) };
        let (total, variance) = (more.total - less.total, more.variance + less.variance);
        Ok(self.deduce(goal, Reading { total, variance }))
    }

    /// Enters a total of the goal's own rows, unless it is exact and the prior rules it out.
    pub fn deduce(&mut self, goal: &Goal, reading: Reading) -> bool {
        let is_possible = reading.variance > 0.0 || goal.prior.contains(reading.total);
        if let Some(meter) = self.meters[goal.field].as_ref().filter(|_| is_possible) {
            self.ledgers[goal.field].enter(meter, goal.rows, reading);
        }
        is_possible
    }

    /// The mean of the smallest group that a lost bet left around the goal.
    pub(super) fn near_miss(&self, goal: &Goal) -> Option<f64> {
        let own = self.near_misses.iter().filter(|own| own.0 == goal.field && own.1 == *goal.rows);
        own.min_by(|a, b| a.2.total_cmp(&b.2)).map(|own| own.3)
    }

    /// Whether a plan leaves out a column that the target may need to be unique.
    fn is_bet(&self, plan: &[Group]) -> bool {
        let is_unused = |column: &Column| {
            plan.iter().all(|group| group.filter.all_tests(&|test| test.column != *column.name()))
        };
        let varies = |column: &Column| self.scout.briefing.domain(column.name()).len() > 1;
        self.scout.fields().any(|column| varies(column) && is_unused(column))
    }

    /// How many rows the weighted sets really leave, if counts can tell.
    fn recount(
        &mut self,
        plan: &[Group],
        weights: &[(RowSet, Rational)],
    ) -> Result<Option<f64>, Failure> {
        let may_count = self.scout.spec().policy.allows(QueryType::Count);
        let term = |(rows, weight): &(RowSet, Rational)| {
            let group = plan.iter().find(|group| may_count && group.rows == *rows)?;
            Some((group.filter.clone(), weight.to_f64()?))
        };
        let Some(spec) = weights.iter().map(term).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let mut rows = 0.0;
        for (filter, weight) in spec {
            let query = Query { question: Question::Plain(Aggregate::Count(None)), filter };
            let Ok(Value::Number(count)) = self.ask(query)? else { return Ok(None) };
            rows += weight * count.to_f64();
        }
        Ok(Some(rows.round()))
    }
}
