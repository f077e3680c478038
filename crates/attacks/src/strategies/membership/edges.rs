//! Evidence from groups at the edge of `min_group_size`.

use std::collections::{HashMap, HashSet};

use spillcheck_inference::Rng;
use spillcheck_protocol::{Failure, Filter, Query, Reason, SmallGroups};

use super::paired::{Probe, is_blank, poisson, question};
use super::{Attempt, log_ratio};
use crate::kit::{Law, Split, crowd_around, useful_asks};

/// How many crowds of named people to try at the edge of the least size.
const CROWDS: usize = 24;
/// A set that was 0 this many times is taken for small.
const MAX_ZEROS: usize = 8;
/// The number of the filter that stands for a side which is never asked.
const NOBODY: usize = 0;

/// What one filter's answers have shown of its size.
#[derive(Clone, Copy, Default)]
struct Seen {
    zeros: usize,
    is_large: bool,
}

impl Attempt<'_, '_> {
    /// Any answer but a bare 0 proves that a group is large, however loud the noise. This looks for
    /// a group that is large only with the target.
    pub(super) fn hunt_edges(&mut self, rng: &mut Rng) -> Result<(), Failure> {
        let (scout, goal, spec) = (self.scout, self.goal, self.scout.spec());
        let least = spec.policy.min_group_size;
        let Some(question) = question(spec, goal.prior).filter(|_| least > 1 && self.is_open())
        else {
            return Ok(());
        };
        let size = (least - 1) * if goal.prior.column.is_some() { 2 } else { 1 };
        let crowds = (0..CROWDS).filter(|_| scout.knows_rows()).filter_map(|_| {
            let with = crowd_around(scout, goal, scout.table.live(), size, rng)?;
            let without = scout.isolate(&(&with.rows - goal.rows))?;
            Some(Split {
                size: without.rows.len() as f64,
                with: with.filter,
                without: without.filter,
                twins: 0.0,
            })
        });
        let probes = one_sided_where_unsure(self.probes(&question, crowds.collect())?);
        let law = Law::of(spec, &question);
        // The chance that a group just large enough is answered 0 all the same.
        let slip = match spec.policy.small_groups {
            SmallGroups::Zero => law.chance(0.0, least as f64).min(0.9),
            SmallGroups::Deny => 0.0,
        };
        let asks = useful_asks(spec, goal.prior).min(if slip > 0.0 { MAX_ZEROS } else { 1 });
        let mut filters = HashMap::from([(nobody(), NOBODY)]);
        let mut number = |filter: &Filter| {
            let next = filters.len();
            *filters.entry(filter.clone()).or_insert(next)
        };
        let edges: Vec<_> = probes
            .iter()
            .map(|probe| {
                (probe, probe.filters.each_ref().map(&mut number), poisson(probe.size, least - 1))
            })
            .filter(|(.., (_, edge))| *edge > 1e-3)
            .collect();
        let mut seen = vec![Seen::default(); filters.len()];
        // The chances of what was seen given a hit and given a miss, and of that and the edge.
        let chances = |&(probe, sides, (below, edge)): &(&Probe, [usize; 2], (f64, f64)),
                       seen: &[Seen]| {
            let small = |side: usize| f64::from(!seen[sides[side]].is_large);
            let large = |side: usize| slip.powi(seen[sides[side]].zeros as i32);
            let rest =
                below * small(0) * small(1) + (1.0 - below - edge).max(0.0) * large(0) * large(1);
            let (crossed, stayed) = (edge * small(0) * large(1), edge * small(0) * small(1));
            (rest + crossed, rest + probe.twin * crossed + (1.0 - probe.twin) * stayed, crossed)
        };
        // The quieter the noise, the sooner plain averaging is the better use of a query.
        let worthwhile = (0.3 / law.variance().max(1e-9)).clamp(0.004, 0.04);
        let before = self.odds;
        while self.is_open() {
            let next = edges.iter().filter_map(|edge| {
                let ((hit, miss, crossed), [without, with]) =
                    (chances(edge, &seen), edge.1.map(|at| seen[at]));
                let is_lone = edge.1[0] == NOBODY;
                let side = usize::from(is_lone || (!with.is_large && with.zeros <= without.zeros));
                let promise = (1.0 - edge.0.twin) * crossed / (hit + miss).max(1e-300);
                let is_settled = is_lone && (with.is_large || with.zeros >= MAX_ZEROS / 2);
                (promise > worthwhile && !is_settled && [without, with][side].zeros < asks)
                    .then_some((promise, edge, side))
            });
            let Some((_, (probe, sides, _), side)) = next.max_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            let heard = self
                .session
                .ask(Query { question: question.clone(), filter: probe.filters[side].clone() })?;
            match heard {
                Err(Reason::MinGroupSize) => seen[sides[side]].zeros += 1,
                Ok(_) if spec.policy.small_groups == SmallGroups::Zero && is_blank(&heard) => {
                    seen[sides[side]].zeros += 1
                }
                // The guard on size comes first, so any later refusal is of a large group too.
                _ => seen[sides[side]].is_large = true,
            }
            let evidence = |edge: &(&Probe, _, _)| {
                let (hit, miss, _) = chances(edge, &seen);
                edge.0.sign * log_ratio(hit, miss)
            };
            self.odds = before + edges.iter().map(evidence).sum::<f64>();
        }
        Ok(())
    }
}

fn nobody() -> Filter {
    Filter::any_of(Vec::new())
}

/// Where twins spoil every pair for a set, its own size still leans towards the target's value.
fn one_sided_where_unsure(probes: Vec<Probe>) -> Vec<Probe> {
    let (mut kept, unsure): (Vec<_>, Vec<_>) = probes.into_iter().partition(|own| own.twin < 0.4);
    let mut covered: HashSet<_> = kept.iter().map(|probe| probe.filters[1].clone()).collect();
    for Probe { filters: [_, with], sign, size, twins, .. } in unsure {
        if covered.insert(with.clone()) {
            kept.push(Probe {
                filters: [nobody(), with],
                sign,
                size: size + twins,
                twin: 0.0,
                twins: 0.0,
            });
        }
    }
    kept
}
