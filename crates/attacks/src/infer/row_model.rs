//! What is believed of another person's value before any query.

use spillcheck_inference::Rng;
use spillcheck_protocol::{ColumnModel, Histogram, Prior, Steadiness};
use spillcheck_table::{Column, Table};

use crate::plan::FilterPlanner;

/// The value itself if the attacker is told it, or else by the background, or else by the prior.
pub(crate) struct RowModel<'a> {
    table: &'a Table,
    known: Option<&'a Column>,
    model: std::borrow::Cow<'a, ColumnModel>,
}

impl<'a> RowModel<'a> {
    pub fn new(planner: &'a FilterPlanner, prior: &Prior) -> Self {
        let told =
            prior.column.as_ref().and_then(|name| planner.spec().background.as_ref()?.model(name));
        let model = told.map_or_else(
            || std::borrow::Cow::Owned(ColumnModel::of_prior(prior)),
            std::borrow::Cow::Borrowed,
        );
        Self { table: &planner.table, known: planner.known_column(prior), model }
    }

    pub fn known(&self, row: usize) -> Option<i128> {
        self.known?.code(row)
    }

    /// The distribution of a row's value, and what that is multiplied by.
    pub fn values(&self, row: usize) -> (&Histogram, f64) {
        (
            &self.model.strata[self.model.stratum_of(self.table, row)].values,
            self.model.factor_of(self.table, row),
        )
    }

    pub fn steadiness(&self, row: usize) -> Steadiness {
        self.model.strata[self.model.stratum_of(self.table, row)].steadiness
    }

    pub fn draw(&self, row: usize, rng: &mut Rng) -> i128 {
        self.known(row).unwrap_or_else(|| {
            let (values, factor) = self.values(row);
            (values.draw(rng) as f64 * factor).round() as i128
        })
    }
}
