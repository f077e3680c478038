//! One prior of the secret, and what the attacker knows about it before asking.

use std::cell::OnceCell;

use spillcheck_inference::Bounds;
use spillcheck_protocol::{Knowledge, Prior, Support};
use spillcheck_table::{Column, RowSet, Table};

use crate::Game;

pub(super) struct SecretAttribute<'a> {
    pub game: Game<'a>,
    pub prior: &'a Prior,
    /// `None` for a head count, where a row's unknown value is whether it is in the table.
    pub column: Option<&'a Column>,
    pub targets: Vec<Target>,
    pub targeted: RowSet,
    /// Whether the attacker is told everyone else's value.
    pub others_known: bool,
    others_fit: OnceCell<bool>,
}

#[derive(Clone)]
pub(super) struct Target {
    /// The rows that hold the value.
    pub rows: RowSet,
    /// What the total of those rows is divided by to give the secret.
    pub divisor: i128,
    pub truth: i128,
}

impl<'a> SecretAttribute<'a> {
    /// The attribute of the secret's prior at `position`.
    pub fn new(game: Game<'a>, position: usize) -> Self {
        let priors = &game.terms.secret.priors;
        let prior = &priors[position];
        let column = prior.column.as_ref().and_then(|name| game.deal.table.column(name));
        let shared = !prior.is_total(game.terms.has_periods());
        let target = |(at, rows): (usize, &RowSet)| {
            let (mut rows, truth) = (rows.clone(), game.deal.truth[at * priors.len() + position]);
            if let Some(column) = column {
                rows &= &column.present();
                // Real rows need not share a value, and then the first one's is the secret.
                if shared && rows.iter().any(|row| column.code(row) != Some(truth)) {
                    rows = RowSet::of(game.deal.table.height(), rows.first());
                }
            }
            Target { divisor: if shared { rows.len().max(1) as i128 } else { 1 }, rows, truth }
        };
        Self {
            game,
            prior,
            column,
            targets: game.deal.targets.iter().enumerate().map(target).collect(),
            targeted: game.deal.targeted(),
            others_known: match column {
                Some(_) => game.knowledge == Knowledge::AllButTarget,
                None => game.knowledge != Knowledge::Target,
            },
            others_fit: OnceCell::new(),
        }
    }

    pub fn table(&self) -> &'a Table {
        &self.game.deal.table
    }

    /// Whether the prior is about a person's total over several rows.
    pub fn is_total(&self) -> bool {
        self.game.terms.has_unit && !self.game.terms.is_copied(self.prior)
    }

    /// Whether the rows in which a person has one value are one unknown: a *spell*. That takes an
    /// attacker who knows whose value changed, and when.
    pub fn has_spells(&self) -> bool {
        let spec = self.game.terms;
        self.column.is_some()
            && (spec.has_periods() || spec.has_unit && spec.secret.has().is_some())
    }

    /// The rows that stand for the unknowns in `rows`: in the nth set, those that are there n times or more.
    pub fn layers(&self, rows: &RowSet) -> Vec<RowSet> {
        let Some(column) = self.column.filter(|_| self.has_spells()) else {
            return vec![rows.clone()];
        };
        let (people, mut layers) = (self.table().people(), vec![rows.emptied()]);
        for row in rows.iter() {
            let (mut own, code) = (
                people.of_row(row).into_iter().flat_map(|it| people.rows_of(it)),
                column.code(row),
            );
            let first = own.find(|&it| column.code(it) == code).unwrap_or(row);
            let depth = layers.partition_point(|layer| layer.contains(first));
            layers.extend((depth == layers.len()).then(|| rows.emptied()));
            layers[depth].insert(first);
        }
        layers
    }

    /// `target`, as one unknown where it is one spell.
    pub fn folded(&self, target: &Target) -> Target {
        match self.has_spells() {
            true => {
                Target { rows: self.layers(&target.rows).swap_remove(0), divisor: 1, ..*target }
            }
            false => target.clone(),
        }
    }

    /// What the prior says of a target. A real value that was kept may lie outside it.
    pub fn before(&self, target: &Target) -> Bounds {
        let (low, high) = self.prior.bounds();
        if self.prior.contains(target.truth) { Bounds::between(low, high) } else { Bounds::ANY }
    }

    /// Whether the prior may be assumed of `row`: only if it holds for all targets, or all others.
    pub fn fits(&self, row: usize) -> bool {
        match self.targeted.contains(row) {
            true => self.holds_for(&self.targeted),
            false => *self
                .others_fit
                .get_or_init(|| self.holds_for(&(self.table().live() - &self.targeted))),
        }
    }

    /// What may be assumed of the value in `row`.
    pub fn row_bounds(&self, row: usize) -> Bounds {
        let (low, high) = self.row_range();
        match self.column {
            None if self.targeted.contains(row) => Bounds::between(0, 1),
            // Here a row stands for however many others are like it.
            None => Bounds::at_least(0),
            Some(_) if self.fits(row) => Bounds::between(low, high),
            Some(_) => Bounds::ANY,
        }
    }

    /// The true total of some rows.
    pub fn total(&self, rows: &RowSet) -> i128 {
        let present = || rows.common(self.table().live()) as i128;
        self.column.map_or_else(present, |column| column.sum(rows))
    }

    fn row_range(&self) -> (i128, i128) {
        let (low, high) = self.prior.bounds();
        if self.is_total() { (low.min(0), high.max(0)) } else { (low, high) }
    }

    fn holds_for(&self, rows: &RowSet) -> bool {
        let Some(column) = self.column else { return true };
        let ((low, high), rows) = (self.row_range(), rows & &column.present());
        match &self.prior.support {
            Support::Listed(codes) if codes.len() as u128 <= high.abs_diff(low) => {
                rows.iter().filter_map(|row| column.code(row)).all(|code| self.prior.contains(code))
            }
            _ => column.between(low, high, &rows) == rows,
        }
    }
}
