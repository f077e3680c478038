//! Guards with memory. All query types share one history of row sets, so neither another type
//! nor another wording gets round it.

mod cells;
mod history;
mod linear;
mod pairwise;

use spillcheck_protocol::{GameSpec, OverlapRule, Reason};
use spillcheck_table::{People, RowSet, Table};

use super::guard::Guard;
use crate::selection::Selection;
use history::History;

pub(super) fn guard(spec: &GameSpec, table: &Table) -> Option<Box<dyn Guard>> {
    let overlap = spec.policy.overlap?;
    let (rows, least) = (table.height(), overlap.min_difference);
    Some(match overlap.rule {
        OverlapRule::Pairwise => Overlap::boxed(pairwise::Pairwise::new(least), spec, table),
        OverlapRule::Linear => Overlap::boxed(linear::Linear::new(rows), spec, table),
        OverlapRule::Cells => Overlap::boxed(cells::Cells::new(rows, least), spec, table),
    })
}

#[derive(Clone)]
struct Overlap<H> {
    /// Two sums differ only by the rows that have a value, so the rule must hold among all rows
    /// and again among the rows that each aggregable column has a value for.
    views: Vec<RowSet>,
    histories: Vec<H>,
    /// The histories that the last review worked out, kept for `record`.
    reviewed: Option<Vec<H>>,
}

impl<H: History> Overlap<H> {
    fn boxed(empty: H, spec: &GameSpec, table: &Table) -> Box<dyn Guard> {
        let mut views = vec![table.live().clone()];
        // Under `privacy`, which cells are missing must not sway a decision.
        let aggregable = if spec.policy.privacy.is_some() { &[] } else { spec.aggregable() };
        for column in aggregable.iter().filter_map(|name| table.column(name)) {
            let view = table.live() & &column.present();
            if !views.contains(&view) {
                views.push(view);
            }
        }
        Box::new(Self { histories: vec![empty; views.len()], views, reviewed: None })
    }

    fn advance(&self, selection: &Selection, people: &People) -> (Vec<H>, bool) {
        let mut broken = false;
        let advance = |(view, history): (&RowSet, &H)| {
            let mut next: Option<H> = None;
            for group in selection.answered() {
                let (set, history) = (&group.matched & view, next.as_ref().unwrap_or(history));
                if set.is_empty() && H::IGNORES_EMPTY_SETS {
                    continue;
                }
                let (longer, breaks) = history.with(&set, people);
                broken |= breaks;
                next = Some(longer);
            }
            next.unwrap_or_else(|| history.clone())
        };
        (self.views.iter().zip(&self.histories).map(advance).collect(), broken)
    }
}

impl<H: History> Guard for Overlap<H> {
    fn review(&mut self, selection: &mut Selection, table: &Table) -> Result<(), Reason> {
        let (histories, broken) = self.advance(selection, table.people());
        self.reviewed = (!broken).then_some(histories);
        if broken { Err(Reason::Overlap) } else { Ok(()) }
    }

    fn record(&mut self, selection: &Selection, table: &Table) {
        self.histories =
            self.reviewed.take().unwrap_or_else(|| self.advance(selection, table.people()).0);
    }

    fn forget_review(&mut self) {
        self.reviewed = None;
    }
}
