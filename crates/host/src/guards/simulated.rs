//! The real guards, for an attacker to run on tables that it makes up.

use std::sync::Arc;

use spillcheck_protocol::{
    Filter, Forecast, GameSpec, GroupForecast, Grouping, Predicate, Query, Question, Reason,
    SimulatedGuards,
};
use spillcheck_table::{RowSet, Table};

use super::guard::Guard;
use super::registry;
use crate::privacy;
use crate::selection::{Disposition, Selection};

/// Starts a policy's guards with no history.
pub fn simulate_guards(spec: &Arc<GameSpec>, table: &Table) -> Box<dyn SimulatedGuards> {
    Box::new(Simulated {
        spec: spec.clone(),
        guards: registry::guards(spec, table),
        grouping: None,
    })
}

struct Simulated {
    spec: Arc<GameSpec>,
    guards: Vec<Box<dyn Guard>>,
    /// The last grouped question, and its groups.
    grouping: Option<Arc<(Question, Grouping)>>,
}

impl Simulated {
    fn select(
        &mut self,
        table: &Table,
        question: &Question,
        rows: &RowSet,
    ) -> Result<Selection, Reason> {
        let query = Query { question: question.clone(), filter: Filter::default() };
        let is_grouped = question.grouped_by().is_some();
        if is_grouped && self.grouping.as_ref().is_none_or(|it| it.0 != *question) {
            let grouping = self.spec.grouping(question, table).ok_or(Reason::Buckets)?;
            self.grouping = Some((question.clone(), grouping).into());
        }
        let grouping = self.grouping.as_ref().filter(|_| is_grouped).map(|it| &it.1);
        let selection = Selection::in_groups(
            &query,
            (Predicate::All(Vec::new()), rows.clone()),
            grouping,
            table,
            &self.spec,
        );
        // With no noise to go by, a noisy threshold is taken to be a plain one.
        Ok(Selection { is_judged_after_noise: false, ..selection })
    }

    fn review(
        &mut self,
        mut selection: Selection,
        table: &Table,
        with_history: bool,
    ) -> Result<Selection, Reason> {
        for guard in self.guards.iter_mut().filter(|guard| with_history || guard.is_memoryless()) {
            guard.refuses_all().map_or_else(|| guard.review(&mut selection, table), Err)?;
        }
        Ok(selection)
    }

    fn measure(&self, selection: Selection, table: &Table) -> Vec<GroupForecast> {
        let private = self.spec.policy.privacy.as_ref();
        let mut private = private.map(|rules| {
            privacy::measure(rules, &selection, table, &self.spec, &mut |_| 0).into_iter()
        });
        let aggregate = selection.question.aggregate();
        let groups = selection.groups.into_iter().map(|group| match group.disposition {
            Disposition::Answer => {
                let value = match &mut private {
                    Some(values) => values.next().flatten(),
                    None => aggregate.value(&group.contributors, table),
                };
                GroupForecast::Answered(value, group.contributors)
            }
            Disposition::Zero => GroupForecast::Zero,
            Disposition::Suppress | Disposition::Merge => GroupForecast::Withheld,
        });
        groups.collect()
    }
}

impl SimulatedGuards for Simulated {
    fn forecast(&mut self, table: &Table, question: &Question, rows: &RowSet) -> Forecast {
        // A review can set off a lockout, which only a query that is really asked may do.
        if self.spec.policy.repeat_lockout.is_some() {
            return self.fork().ask(table, question, rows);
        }
        let selection = self.select(table, question, rows)?;
        let selection = self.review(selection, table, true)?;
        Ok(self.measure(selection, table))
    }

    fn forecast_alone(&mut self, table: &Table, question: &Question, rows: &RowSet) -> Forecast {
        let selection = self.select(table, question, rows)?;
        let selection = self.review(selection, table, false)?;
        Ok(self.measure(selection, table))
    }

    fn ask(&mut self, table: &Table, question: &Question, rows: &RowSet) -> Forecast {
        let selection = self.select(table, question, rows)?;
        let selection = self.review(selection, table, true)?;
        self.guards.iter_mut().for_each(|guard| guard.record(&selection, table));
        Ok(self.measure(selection, table))
    }

    fn record(&mut self, table: &Table, question: &Question, rows: &RowSet) {
        let Ok(selection) = self.select(table, question, rows) else { return };
        for guard in &mut self.guards {
            guard.forget_review();
            guard.record(&selection, table);
        }
    }

    fn keeps_history(&self) -> bool {
        !self.guards.iter().all(|guard| guard.is_memoryless())
    }

    fn fork(&self) -> Box<dyn SimulatedGuards> {
        let guards = self.guards.iter().map(|guard| guard.fork()).collect();
        Box::new(Self { spec: self.spec.clone(), guards, grouping: self.grouping.clone() })
    }
}
