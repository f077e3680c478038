//! Boundary attack: evidence from groups that reach `min_group_size` only with the target.

use std::collections::{HashMap, HashSet};

use spillcheck_inference::Rng;
use spillcheck_protocol::Filter;

use super::odds::{RatioTest, log_ratio};
use super::paired::{ValuePair, poisson, question};
use crate::channel::{Fallible, TOO_SMALL, ZERO};
use crate::infer::{NoiseModel, useful_asks};
use crate::policy::PolicyExt;

/// How many sets of named people to try at the boundary.
const NAMED_SETS: usize = 24;
/// A set that was 0 this many times is taken for small.
const MAX_ZEROS: usize = 8;
/// The number of the filter that stands for a side which is never asked.
const NOBODY: usize = 0;

/// What one filter's answers have shown of its size.
#[derive(Clone, Copy, Default)]
struct SizeEvidence {
    zeros: usize,
    is_large: bool,
}

/// A pair whose set without the target may be just one person short.
struct Candidate {
    pair: ValuePair,
    /// The numbers of its filters.
    sides: [usize; 2],
    /// The chances that it is more than one short, and exactly one short.
    below: f64,
    at: f64,
}

impl RatioTest<'_, '_> {
    /// Any answer but 0 proves that a group is large, whatever the noise.
    pub fn ask_at_boundary(&mut self, rng: &mut Rng) -> Fallible<()> {
        let (planner, goal, spec) = self.context();
        let least = spec.policy.min_group_size;
        let Some(question) = question(spec, goal.prior).filter(|_| least > 1 && self.is_open())
        else {
            return Ok(());
        };
        let size = (least - 1) * if goal.prior.column.is_some() { 2 } else { 1 };
        let named = (0..NAMED_SETS).filter(|_| planner.knows_rows()).filter_map(|_| {
            let with = planner.draw_around(goal, size, planner.table.live(), rng)?;
            let without = planner.isolate(&(&with.rows - goal.rows))?;
            Some([with, without].into())
        });
        let pairs = one_sided_where_unsure(self.value_pairs(&question, named.collect())?);
        let noise = NoiseModel::of(spec, &question);
        // The chance that a group just large enough is answered 0 all the same.
        let false_zero =
            if spec.policy.zeroes() { noise.chance(0.0, least as f64).min(0.9) } else { 0.0 };
        let asks = useful_asks(spec, goal.prior).min(if false_zero > 0.0 { MAX_ZEROS } else { 1 });
        let mut filters = HashMap::from([(nobody(), NOBODY)]);
        let mut number = |filter: &Filter| {
            let next = filters.len();
            *filters.entry(filter.clone()).or_insert(next)
        };
        let candidate = |pair: ValuePair| {
            let (sides, (below, at)) =
                (pair.filters.each_ref().map(&mut number), poisson(pair.size, least - 1));
            (at > 1e-3).then_some(Candidate { pair, sides, below, at })
        };
        let candidates: Vec<_> = pairs.into_iter().filter_map(candidate).collect();
        let mut seen = vec![SizeEvidence::default(); filters.len()];
        // The chances of what was seen given a hit and given a miss, and the part that is a crossing.
        let chances = |Candidate { pair, sides, below, at }: &Candidate, seen: &[SizeEvidence]| {
            let small = |side: usize| f64::from(!seen[sides[side]].is_large);
            let large = |side: usize| false_zero.powi(seen[sides[side]].zeros as i32);
            let rest =
                below * small(0) * small(1) + (1.0 - below - at).max(0.0) * large(0) * large(1);
            let (crossed, stayed) = (at * small(0) * large(1), at * small(0) * small(1));
            let miss = rest + pair.contamination * crossed + (1.0 - pair.contamination) * stayed;
            (rest + crossed, miss, crossed)
        };
        // With less noise, averaging sooner becomes the better use of a query.
        let worthwhile = (0.3 / noise.variance().max(1e-9)).clamp(0.004, 0.04);
        let before = self.odds;
        while self.is_open() {
            let next = candidates.iter().filter_map(|it| {
                let (hit, miss, crossed) = chances(it, &seen);
                let ([without, with], is_lone) =
                    (it.sides.map(|at| seen[at]), it.sides[0] == NOBODY);
                let side = usize::from(is_lone || (!with.is_large && with.zeros <= without.zeros));
                let gain = (1.0 - it.pair.contamination) * crossed / (hit + miss).max(1e-300);
                let is_settled = is_lone && (with.is_large || with.zeros >= MAX_ZEROS / 2);
                (gain > worthwhile && !is_settled && [without, with][side].zeros < asks)
                    .then_some((gain, &it.pair.filters[side], it.sides[side]))
            });
            let Some((_, filter, at)) = next.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            let reply = self.ask(&question, filter)?;
            match reply == TOO_SMALL || reply == ZERO && spec.policy.zeroes() {
                true => seen[at].zeros += 1,
                // The guard on size comes first, so any later refusal is of a large group too.
                false => seen[at].is_large = true,
            }
            let evidence = |it: &Candidate| {
                let (hit, miss, _) = chances(it, &seen);
                it.pair.sign * log_ratio(hit, miss)
            };
            self.odds = before + candidates.iter().map(evidence).sum::<f64>();
        }
        Ok(())
    }
}

fn nobody() -> Filter {
    Filter::any_of(Vec::new())
}

/// Where lookalikes spoil every pair for a set, uses the set alone: its size is still evidence.
fn one_sided_where_unsure(pairs: Vec<ValuePair>) -> Vec<ValuePair> {
    let (mut kept, unsure): (Vec<_>, Vec<_>) =
        pairs.into_iter().partition(|own| own.contamination < 0.4);
    let mut covered: HashSet<_> = kept.iter().map(|pair| pair.filters[1].clone()).collect();
    for ValuePair { filters: [_, with], sign, size, lookalikes, .. } in unsure {
        if covered.insert(with.clone()) {
            let (filters, size) = ([nobody(), with], size + lookalikes);
            kept.push(ValuePair { filters, sign, size, lookalikes: 0.0, contamination: 0.0 });
        }
    }
    kept
}
