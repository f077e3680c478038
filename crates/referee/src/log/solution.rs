//! Solves all the claims about one quantity.
//!
//! The unknowns are the totals of *cells*: groups of rows that no claim tells apart.

use std::collections::HashMap;

use serde::Serialize;
use spillcheck_inference::{
    Bounds, Constraint, ConstraintSystem, Decoder, Equation, Goal, Unknown,
};
use spillcheck_protocol::Prior;
use spillcheck_table::{Column, Partition, RowSet};

use super::claims::{Claim, Quantity};

/// The side of the largest matrix that is factored.
const MAX_SIDE: usize = 5000;
/// Past this many lines, a proof is too long to read and slow to write out.
const MAX_PROOF: usize = 48;
/// What the sparse solver may spend on one quantity: about a second.
const EFFORT: usize = 60_000_000;

pub(super) struct Solution {
    pub quantity: Quantity,
    /// The quantity's mean over the rows that were asked about.
    pub mean: f64,
    /// The rows that were neither pinned, nor shown to be free.
    pub unsettled: usize,
    /// The least and most that one row can have.
    ends: (i128, i128),
    cell_of: Vec<Option<u32>>,
    sizes: Vec<i128>,
    totals: Vec<f64>,
    /// Each cell's total lies within these, if the answers are exact.
    bounds: Vec<Bounds>,
    /// The cells of one row whose value follows from the answers alone.
    proofs: HashMap<usize, Vec<ProofLine>>,
    system: ConstraintSystem,
}

/// A weight on the total that one line of the log implies.
#[derive(Clone, Debug, Serialize)]
pub struct ProofLine {
    pub line: usize,
    pub weight: String,
}

/// What a solution says of one row.
pub(super) struct Share<'a> {
    pub estimate: f64,
    pub low: i128,
    pub high: i128,
    pub proof: Option<&'a Vec<ProofLine>>,
}

impl Solution {
    /// Proofs and linear programs are spent only on claims that are exact.
    pub fn of(
        quantity: Quantity,
        claims: &[Claim],
        prior: &Prior,
        (secret, height): (&Column, usize),
        decoder: Decoder,
        is_exact: bool,
    ) -> Result<Self, String> {
        let sets = claims.iter().flat_map(|claim| [&claim.plus, &claim.minus]);
        let cells = Partition::of(height, sets.filter(|rows| !rows.is_empty()));
        if cells.len().min(claims.len()) > MAX_SIDE {
            return Err(format!(
                "more than {MAX_SIDE} answers tell more than {MAX_SIDE} groups of rows apart, which is too many to solve at once"
            ));
        }
        let mut cell_of = vec![None; height];
        for cell in 0..cells.len() {
            cells.rows(cell).for_each(|row| cell_of[row] = Some(cell as u32));
        }
        let ends = if quantity == Quantity::Code { prior.bounds() } else { (0, 1) };
        let sizes: Vec<_> = (0..cells.len()).map(|cell| cells.size(cell) as i128).collect();
        let firsts: Vec<_> = (0..cells.len()).map(|cell| cells.first_row(cell)).collect();
        let constraint = |claim: &Claim| {
            let sign = |&row: &usize| {
                i8::from(claim.plus.contains(row)) - i8::from(claim.minus.contains(row))
            };
            Constraint::new(&Vec::from_iter(firsts.iter().map(sign)), claim.bounds)
        };
        let unknowns = sizes.iter().map(|&size| Bounds::between(ends.0, ends.1).times(size));
        let system =
            ConstraintSystem::new(unknowns.collect(), claims.iter().map(constraint).collect());

        let (mean, width) = (mean(claims, ends), (ends.1 - ends.0) as f64);
        let priors = sizes.iter().map(|&size| Unknown {
            low: f64::NEG_INFINITY,
            high: f64::INFINITY,
            centre: size as f64 * mean,
            variance: size as f64 * width * width / 12.0,
        });
        let measurements = claims.iter().zip(system.constraints()).filter_map(|(claim, sum)| {
            Some(Equation {
                total: claim.stated?,
                terms: sum.terms.clone(),
                weight: 1.0 / claim.gain,
            })
        });
        let totals = system.fit(decoder, priors.collect(), measurements.collect(), 0.0);

        let proof = |cell| {
            let weights = system.short_proof(cell, MAX_PROOF).into_iter().flatten();
            let lines = weights.map(|(at, weight)| ProofLine {
                line: claims[at].line,
                weight: weight.to_string(),
            });
            (cell, lines.collect())
        };
        let proofs =
            system.determined().filter(|&cell| is_exact && sizes[cell] == 1).map(proof).collect();
        let bounds = if is_exact { system.tightest_unknowns() } else { system.unknowns().to_vec() };
        let mut solution = Self {
            quantity,
            mean,
            unsettled: 0,
            ends,
            cell_of,
            sizes,
            totals,
            bounds,
            proofs,
            system,
        };
        if is_exact
            && claims.iter().any(|it| it.stated.is_some())
            && !solution.system.affords(2 * cells.len())
        {
            let total = |cell| {
                cells
                    .rows(cell)
                    .filter_map(|row| secret.code(row))
                    .map(|it| solution.quantity.of(it))
                    .sum()
            };
            let reach = if solution.quantity == Quantity::Code { prior.reach() } else { 0 };
            solution.tighten(&Vec::from_iter((0..cells.len()).map(total)), reach);
        }
        Ok(solution)
    }

    /// Sparse linear programs, for the cells whose `true_totals` would not leave their rows free.
    fn tighten(&mut self, true_totals: &[i128], reach: i128) {
        let is_pinned = |own: &Self, cell, total| own.of_one(cell, total).is_within(reach);
        let is_open = |cell: usize| {
            is_pinned(self, cell, Bounds::exactly(true_totals[cell]))
                && !is_pinned(self, cell, self.bounds[cell])
        };
        let mut open: Vec<_> = (0..self.sizes.len()).map(is_open).collect();
        if let Some(mut ranges) = open.contains(&true).then(|| self.system.sparse()).flatten() {
            let sum = |terms: &[(u32, i8)]| {
                terms.iter().map(|&(at, sign)| i128::from(sign) * true_totals[at as usize]).sum()
            };
            let sums = self.system.sums().into_iter().map(|it| sum(it.0));
            ranges.start_from(true_totals.iter().copied().chain(sums).collect());
            let mut wanted = open.clone();
            wanted.resize(open.len() + self.system.sums().len(), false);
            let is_solved = ranges.tighten(&wanted, Goal::Spread(reach), EFFORT, &|| {}).is_ok();
            for (cell, open) in open.iter_mut().enumerate().filter(|_| is_solved) {
                self.bounds[cell] = ranges.bounds(cell);
                *open &= !ranges.is_tightest(cell)
                    && ranges.spread(cell) <= reach
                    && !is_pinned(self, cell, self.bounds[cell]);
            }
        }
        self.unsettled =
            open.iter().zip(&self.sizes).filter(|it| *it.0).map(|it| *it.1 as usize).sum();
    }

    /// Where one row of a cell lies, if the cell's total lies within `total`.
    fn of_one(&self, cell: usize, total: Bounds) -> Bounds {
        let each = Bounds::between(self.ends.0, self.ends.1);
        total.minus(each.times(self.sizes[cell] - 1)).meet(each)
    }

    /// Whether the claims tell this row from every other.
    pub fn singles_out(&self, row: usize) -> bool {
        self.cell_of[row].is_some_and(|cell| self.sizes[cell as usize] == 1)
    }

    /// Whether the claims were found to agree with each other.
    pub fn is_consistent(&self) -> bool {
        self.system.is_consistent()
    }

    pub fn share(&self, row: usize) -> Option<Share<'_>> {
        let cell = self.cell_of[row]? as usize;
        let (low, high) = self.of_one(cell, self.bounds[cell]).ends()?;
        let estimate = self.totals[cell] / self.sizes[cell] as f64;
        Some(Share { estimate, low, high, proof: self.proofs.get(&cell) })
    }

    /// Whether exact answers determine the total over `rows`.
    pub fn fixes(&self, rows: &RowSet) -> bool {
        let mut goal = vec![0; self.sizes.len()];
        for row in rows.iter() {
            let Some(cell) = self.cell_of[row] else { return false };
            goal[cell as usize] = 1;
        }
        let sizes = self.sizes.iter().zip(&goal).map(|(size, &by)| size * i128::from(by));
        sizes.sum::<i128>() == rows.len() as i128
            && (self.system.value(&goal).is_some() || self.system.rough(&goal).point().is_some())
    }
}

fn mean(claims: &[Claim], (low, high): (i128, i128)) -> f64 {
    let plain = claims.iter().filter(|claim| claim.minus.is_empty());
    let (sum, rows) = plain
        .filter_map(|claim| Some((claim.stated?, claim.plus.len() as f64)))
        .fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
    if rows > 0.0 { (sum / rows).clamp(low as f64, high as f64) } else { (low + high) as f64 / 2.0 }
}
