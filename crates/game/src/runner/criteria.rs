//! Holds an attacker's totals to the verdict's criteria: on the whole secret, and on each cell.

use spillcheck_referee::{Assessment, Rate, Tally, Verdict, VerdictCriteria};
use spillcheck_table::OrderBy;

use super::baseline::Baselines;
use super::totals::Totals;

/// Above this baseline a win says little, and far more games are needed.
const HIGH_BASELINE: f64 = 0.2;

#[derive(Clone, Copy)]
pub(crate) struct Criteria<'a> {
    pub whole: VerdictCriteria,
    cells: &'a [f64],
}

/// What some games show.
#[derive(Clone, Copy)]
pub(crate) struct Judgement {
    pub whole: Assessment,
    /// The cell that fared worst, by position, where there are several.
    pub cell: Option<(usize, Assessment)>,
}

impl<'a> Criteria<'a> {
    pub fn new(baselines: &'a Baselines, max_advantage: f64, attackers: usize) -> Self {
        let whole = VerdictCriteria { baseline: baselines.whole, max_advantage, attackers };
        Self { whole, cells: &baselines.cells }
    }

    pub fn corrected_for(self, tests: usize) -> Self {
        Self { whole: self.whole.corrected_for(tests), ..self }
    }

    pub fn has_high_baseline(&self) -> bool {
        self.cells.iter().any(|&baseline| baseline > HIGH_BASELINE)
    }

    /// The cells together get half as much chance of a false alarm as the whole secret has.
    pub fn judge(&self, totals: &Totals) -> Judgement {
        let mut cells: Vec<_> = self.each_cell(totals).collect();
        // Of the cells with one baseline, the one with the most wins has the worst verdict.
        cells
            .order_by(|a, b| a.1.baseline.total_cmp(&b.1.baseline).then(b.2.right.cmp(&a.2.right)));
        cells.dedup_by_key(|(_, criteria, _)| criteria.baseline);
        let assess = |(cell, criteria, rate): (usize, VerdictCriteria, Rate)| {
            let errors = totals.tally.errors;
            let tally =
                Tally { trials: rate.games + errors, successes: rate.right, errors, certain: 0 };
            (cell, criteria.assess_best_of(2 * totals.cells.len(), tally))
        };
        let cell = cells.into_iter().map(assess).max_by(|a, b| severity(&a.1, &b.1));
        Judgement { whole: self.whole.assess(totals.tally), cell }
    }

    /// The highest measured advantage, on the whole secret or on any cell.
    pub fn advantage(&self, totals: &Totals) -> f64 {
        let Tally { trials, successes, errors, .. } = totals.tally;
        let whole = (self.whole, Rate { right: successes, games: trials - errors });
        let each =
            self.each_cell(totals).map(|(_, criteria, rate)| (criteria, rate)).chain([whole]);
        each.map(|(criteria, it)| criteria.advantage(it.right as f64 / it.games.max(1) as f64))
            .fold(f64::MIN, f64::max)
    }

    /// A cell that can always be guessed has nothing to leak, and is left out.
    fn each_cell(&self, totals: &Totals) -> impl Iterator<Item = (usize, VerdictCriteria, Rate)> {
        let cells = self.cells.iter().zip(&totals.cells).enumerate();
        cells.filter(|(_, (baseline, _))| **baseline < 1.0).map(|(cell, (&baseline, &rate))| {
            (cell, VerdictCriteria { baseline, ..self.whole }, rate)
        })
    }
}

impl Judgement {
    /// The worse of the whole secret and that cell, with the cell's position if it is the cell.
    pub fn worst(&self) -> (Option<usize>, Assessment) {
        let cell = self.cell.filter(|(_, cell)| severity(cell, &self.whole).is_gt());
        cell.map_or((None, self.whole), |(at, cell)| (Some(at), cell))
    }

    pub fn verdict(&self) -> Verdict {
        self.worst().1.verdict
    }
}

/// Orders by verdict, and then by advantage.
pub(crate) fn severity(a: &Assessment, b: &Assessment) -> std::cmp::Ordering {
    a.verdict.cmp(&b.verdict).then(a.advantage.total_cmp(&b.advantage))
}
