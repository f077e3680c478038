//! Exact answers as linear equations in the cells that the attacker does not know.

use spillcheck_inference::Span;
use spillcheck_protocol::{Aggregate, Knowledge, Prior, RequestId, Support};
use spillcheck_table::{Decimal, Partition, RowSet, Value};

use crate::answers::{Asked, Part};
use crate::score::Game;

/// `factor` times the released value, plus `constant`, is the sum of the unknown cells in `rows`.
pub(super) struct Equation {
    pub request_id: RequestId,
    pub key: Option<Value>,
    pub factor: i128,
    pub constant: Decimal,
    pub rows: RowSet,
}

/// The equations that bear on one prior, over the cells that their row sets mark off.
pub(super) struct System<'a> {
    pub prior: &'a Prior,
    pub equations: Vec<Equation>,
    /// Each equation's coefficients.
    pub vectors: Vec<Vec<i8>>,
    /// The rows that hold each target's value.
    targets: Vec<RowSet>,
    cells: Partition,
    span: Span,
}

impl<'a> System<'a> {
    pub fn of(game: &Game, asked: &[Asked], prior: &'a Prior) -> Self {
        let table = &game.deal.table;
        let column = prior.column.as_ref().and_then(|name| table.column(name));
        let holding =
            |rows: &RowSet| column.map_or_else(|| rows.clone(), |column| rows & &column.present());
        let targets: Vec<_> = game.deal.targets.iter().map(holding).collect();
        let parts =
            asked.iter().flat_map(|request| request.answered().map(move |part| (request, part)));
        let equations: Vec<_> =
            parts.filter_map(|(request, part)| equation(game, request, part, prior)).collect();
        let sets = || equations.iter().map(|equation| &equation.rows);
        let cells = Partition::of(table.height(), targets.iter().chain(sets()));
        let vectors: Vec<_> = sets().map(|rows| cells.indicator(rows)).collect();
        Self { prior, span: Span::of(&vectors), equations, vectors, targets, cells }
    }

    /// The coefficients of a target's total, and what to divide that by to get the secret.
    pub fn goal(&self, target: usize) -> (Vec<i8>, usize) {
        let rows = &self.targets[target];
        let shared = matches!(self.prior.support, Support::Listed(_));
        (self.cells.indicator(rows), if shared { rows.len() } else { 1 })
    }

    pub fn determines(&self, target: usize) -> bool {
        !self.equations.is_empty() && self.span.contains(&self.goal(target).0)
    }
}

fn equation(game: &Game, request: &Asked, part: &Part, prior: &Prior) -> Option<Equation> {
    let released = part.released.as_ref()?.as_number()?;
    let (table, aggregate) = (&game.deal.table, request.question().aggregate());
    let about_prior = aggregate.column() == prior.column.as_ref();
    if !about_prior || !game.terms.policy.is_exact() || !game.terms.is_public_filter(&part.filter) {
        return None;
    }
    let mut rows = part.contributors.clone();
    let (factor, mut constant) = match aggregate {
        Aggregate::Sum(_) | Aggregate::Count(None) => (1, Decimal::default()),
        Aggregate::Mean(_) => undo_mean(released, rows.len(), prior.kind.scale()?)?,
        Aggregate::Count(Some(_)) => return None,
    };
    let column = prior.column.as_ref().and_then(|name| table.column(name));
    let targeted = game.deal.targeted();
    if column.is_none() {
        // A head count's unknowns include the rows that were left out.
        rows |= &part.filter.rows(&table.clone().with_live(targeted.clone())).ok()?;
    }
    let others_known = match column {
        Some(_) => game.knowledge == Knowledge::AllButTarget,
        None => game.knowledge != Knowledge::Target,
    };
    if others_known {
        let others = &rows - &targeted;
        let known = column.map_or_else(|| others.len() as i128, |column| column.sum(&others));
        constant = constant.checked_sub(Decimal::new(known, prior.kind.scale()?))?;
        rows &= &targeted;
    }
    Some(Equation {
        request_id: request.exchange.request_id,
        key: part.key.clone(),
        factor,
        constant,
        rows,
    })
}

/// A mean has enough places to give back its sum: the count, and what its rounding took away.
fn undo_mean(mean: Decimal, count: usize, scale: u16) -> Option<(i128, Decimal)> {
    let scaled = mean.checked_mul(count as i128).filter(|_| count < 1_000_000)?;
    Some((count as i128, Decimal::new(scaled.round_at(scale), scale).checked_sub(scaled)?))
}
