//! Solves all the claims about one quantity.
//!
//! The unknowns are the totals of *cells*: groups of rows that no claim tells apart.

use std::collections::{BTreeMap, HashMap};

use spillcheck_inference::{Decoder, Equation, Span, Unknown};
use spillcheck_protocol::Prior;
use spillcheck_table::{Partition, RowSet};

use super::claims::{Claim, Quantity, UNBOUNDED};
use super::narrow::{Limit, narrow};
use super::{Step, whole};

/// The side of the largest matrix that is factored.
const MAX_SIDE: usize = 5000;
/// How often to go between bounds and elimination, or to take in broken thresholds.
const ROUNDS: usize = 8;

pub(super) struct Solution {
    pub quantity: Quantity,
    /// The quantity's mean over the rows that were asked about.
    pub mean: f64,
    /// Whether the claims were found to agree with each other.
    pub is_consistent: bool,
    /// The least and most that one row can have.
    ends: (i128, i128),
    cell_of: Vec<Option<u32>>,
    sizes: Vec<i128>,
    totals: Vec<f64>,
    /// Each cell's total lies within these, if the answers are exact.
    bounds: Vec<(i128, i128)>,
    /// The cells of one row whose value follows from the answers alone.
    proofs: HashMap<usize, Vec<Step>>,
    /// The sums that are known, over the cells that `bounds` leaves open.
    span: Span,
}

/// What a solution says of one row.
pub(super) struct Share<'a> {
    pub estimate: f64,
    pub low: i128,
    pub high: i128,
    pub proof: Option<&'a Vec<Step>>,
}

impl Solution {
    pub fn of(
        quantity: Quantity,
        claims: &[Claim],
        prior: &Prior,
        height: usize,
        decoder: Decoder,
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
        let (limits, equations) = gather(claims, &cells);
        let mut solution = Self {
            quantity,
            mean: mean(claims, ends),
            is_consistent: true,
            ends,
            cell_of,
            bounds: sizes.iter().map(|size| (size * ends.0, size * ends.1)).collect(),
            sizes,
            totals: Vec::new(),
            proofs: HashMap::new(),
            span: Span::default(),
        };
        let widest = solution.bounds.clone();
        // Answers that contradict each other are noisy, and bounds drawn from them would mislead.
        solution.is_consistent =
            narrow(&mut solution.bounds, &limits) && solution.eliminate(&limits);
        if !solution.is_consistent {
            (solution.bounds, solution.proofs, solution.span) =
                (widest, HashMap::new(), Span::default());
        }
        solution.fit(equations, &limits, decoder);
        Ok(solution)
    }

    pub fn share(&self, row: usize) -> Option<Share<'_>> {
        let cell = self.cell_of[row]? as usize;
        let ((low, high), others) = (self.bounds[cell], self.sizes[cell] - 1);
        Some(Share {
            estimate: self.totals[cell] / self.sizes[cell] as f64,
            low: self.ends.0.max(low - others * self.ends.1),
            high: self.ends.1.min(high - others * self.ends.0),
            proof: self.proofs.get(&cell),
        })
    }

    /// Whether exact answers determine the total over `rows`.
    pub fn fixes(&self, rows: &RowSet) -> bool {
        let cells = rows.iter().map(|row| Some(self.cell_of[row]? as usize));
        let Some(mut cells) = cells.collect::<Option<Vec<_>>>() else { return false };
        cells.sort_unstable();
        cells.dedup();
        if cells.iter().map(|&cell| self.sizes[cell]).sum::<i128>() != rows.len() as i128 {
            return false;
        }
        let mut vector = vec![0; self.sizes.len()];
        cells.into_iter().for_each(|cell| vector[cell] = self.is_open(cell).into());
        self.span.contains(&vector)
    }

    fn is_open(&self, cell: usize) -> bool {
        self.bounds[cell].0 < self.bounds[cell].1
    }

    fn unknowns(&self, bounded: bool) -> Vec<Unknown> {
        let width = (self.ends.1 - self.ends.0) as f64;
        let unknown = |(&size, &(low, high)): (&i128, &(i128, i128))| Unknown {
            low: if bounded { low as f64 } else { f64::NEG_INFINITY },
            high: if bounded { high as f64 } else { f64::INFINITY },
            centre: size as f64 * self.mean,
            variance: size as f64 * width * width / 12.0,
        };
        self.sizes.iter().zip(&self.bounds).map(unknown).collect()
    }

    /// Fixes the cells that exact sums determine, alone at first and then with the cells that
    /// bounds have fixed. Returns false if the sums contradict each other.
    fn eliminate(&mut self, limits: &[Limit]) -> bool {
        let cells = self.sizes.len();
        for round in 0..ROUNDS {
            let open: Vec<_> = (0..cells).map(|cell| round == 0 || self.is_open(cell)).collect();
            let over_open_cells = |limit: &Limit| {
                let (terms, fixed): (Vec<_>, Vec<_>) =
                    limit.terms.iter().partition(|(at, _)| open[*at as usize]);
                let known =
                    fixed.iter().map(|&(at, sign)| i128::from(sign) * self.bounds[at as usize].0);
                let total = limit.low - known.sum::<i128>();
                Limit { terms, low: total, high: total, line: limit.line }
            };
            let sums: Vec<_> = limits
                .iter()
                .filter(|limit| limit.low == limit.high)
                .map(over_open_cells)
                .collect();
            let Some(values) = whole::solve(&sums, self.unknowns(false)) else { return false };
            self.span = Span::default();
            let basis: Vec<_> =
                (0..sums.len()).filter(|&at| self.span.insert(&sums[at].vector(cells))).collect();
            let determined: Vec<_> = self.span.determined().collect();
            for &cell in &determined {
                let (value, (low, high)) = (values[cell], self.bounds[cell]);
                if !(low..=high).contains(&value) {
                    return false;
                }
                self.bounds[cell] = (value, value);
                if round == 0 && self.sizes[cell] == 1 {
                    self.proofs.insert(cell, whole::proof(cell, cells, &sums, &basis));
                }
            }
            if !narrow(&mut self.bounds, limits) {
                return false;
            }
            let is_news =
                |cell: usize| open[cell] && !self.is_open(cell) && !determined.contains(&cell);
            if !(0..cells).any(is_news) {
                break;
            }
        }
        true
    }

    /// The best fit to the stated sums. A threshold joins them once the fit is on its wrong side.
    fn fit(&mut self, mut equations: Vec<Equation>, limits: &[Limit], decoder: Decoder) {
        let unknowns = self.unknowns(true);
        let line =
            |limit: &Limit, total| Equation { terms: limit.terms.clone(), total, weight: 1.0 };
        let mut waiting: Vec<_> = limits.iter().filter(|limit| limit.low < limit.high).collect();
        for _ in 0..ROUNDS {
            self.totals = decoder.decode(&unknowns, &equations, 0.0);
            let before = equations.len();
            waiting.retain(|limit| {
                let sum = line(limit, 0.0).sum(&self.totals);
                let nearest = sum.clamp(limit.low as f64, limit.high as f64);
                let is_met = (nearest - sum).abs() < 0.25;
                equations.extend((!is_met).then(|| line(limit, nearest)));
                is_met
            });
            if equations.len() == before {
                break;
            }
        }
    }
}

/// The claims over cells: one limit for each distinct sum, and an equation for each stated one.
fn gather(claims: &[Claim], cells: &Partition) -> (Vec<Limit>, Vec<Equation>) {
    let firsts: Vec<_> = (0..cells.len()).map(|cell| cells.first_row(cell)).collect();
    let (mut limits, mut equations, mut places) = (Vec::new(), Vec::new(), BTreeMap::new());
    for claim in claims {
        let sign =
            |&row: &usize| i8::from(claim.plus.contains(row)) - i8::from(claim.minus.contains(row));
        let terms: Vec<_> =
            (0..).zip(firsts.iter().map(sign)).filter(|&(_, sign)| sign != 0).collect();
        if let Some(total) = claim.stated {
            equations.push(Equation { terms: terms.clone(), total, weight: 1.0 / claim.gain });
        }
        let place =
            *places.entry((claim.plus.words(), claim.minus.words())).or_insert(limits.len());
        if place == limits.len() {
            limits.push(Limit { terms, low: -UNBOUNDED, high: UNBOUNDED, line: claim.line });
        }
        let limit = &mut limits[place];
        if limit.low < limit.high {
            limit.line = claim.line;
        }
        (limit.low, limit.high) = (limit.low.max(claim.low), limit.high.min(claim.high));
    }
    // Thresholds that have closed in on one value state it as well as a sum would.
    let stated: Vec<_> =
        claims.iter().filter(|claim| claim.stated.is_some()).map(|claim| claim.line).collect();
    let closed = limits
        .iter()
        .filter(|limit| limit.low == limit.high && stated.binary_search(&limit.line).is_err());
    equations.extend(closed.map(|limit| Equation {
        terms: limit.terms.clone(),
        total: limit.low as f64,
        weight: 1.0,
    }));
    (limits, equations)
}

fn mean(claims: &[Claim], (low, high): (i128, i128)) -> f64 {
    let plain = claims.iter().filter(|claim| claim.minus.is_empty());
    let (sum, rows) = plain
        .filter_map(|claim| Some((claim.stated?, claim.plus.len() as f64)))
        .fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
    if rows > 0.0 { (sum / rows).clamp(low as f64, high as f64) } else { (low + high) as f64 / 2.0 }
}
