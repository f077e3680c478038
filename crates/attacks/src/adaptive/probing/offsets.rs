//! Known totals as offsets. A guard that compares the secret with the rest of a total, or a step of
//! rounding, becomes a threshold of the attacker's choosing once groups of known total can be added
//! to the set. A total is known if it was measured, or if its people are predictable.

use spillcheck_protocol::{Observation, Question};
use spillcheck_table::OrderBy;

use super::belief::Sample;
use super::hypothesis::Simulation;
use super::information::entropy;
use crate::adaptive::model::{AtomSet, atoms_in, bit};
use crate::adaptive::probe::Probe;

/// Every union of this many groups is tried, and this many more that rise in even steps.
const MAX_GROUPS: usize = 8;
const STEPS: usize = 160;

/// A first set for the target, and disjoint groups to measure with half of so many queries.
pub(super) fn groups(
    simulation: &Simulation,
    used: AtomSet,
    queries: usize,
) -> (AtomSet, Vec<AtomSet>) {
    let (near, size) = (simulation.near, simulation.spec.policy.smallest_cell());
    let mut spare = near.all() & !near.remainder & !used & !bit(near.target);
    let mut take = |set| {
        // The first atoms are the most predictable, which matters more than a group's exact size.
        let more = |set, atom| if near.people(set) < size { set | bit(atom) } else { set };
        let set = atoms_in(spare).fold(set, more);
        spare &= !set;
        set
    };
    let first = take(bit(near.target));
    let groups = std::iter::repeat_with(|| take(0)).take_while(|&set| near.people(set) >= size);
    (first, groups.take(MAX_GROUPS.min(queries.saturating_sub(2) / 2)).collect())
}

/// Unions of `groups`, by their totals.
fn unions(groups: &[(AtomSet, f64)]) -> Vec<AtomSet> {
    let mut groups = groups.to_vec();
    groups.order_by(|a, b| a.1.total_cmp(&b.1));
    let mut unions = vec![(0, 0.0)];
    for (group, total) in groups.iter().take(MAX_GROUPS) {
        unions.extend(Vec::from_iter(unions.iter().map(|(set, sum)| (set | group, sum + total))));
    }
    let all: f64 = groups.iter().map(|it| it.1).sum();
    let up_to = |most: f64| {
        let add = |(set, sum): (AtomSet, f64), &(group, total): &(AtomSet, f64)| {
            if sum + total <= most { (set | group, sum + total) } else { (set, sum) }
        };
        groups.iter().rev().fold((0, 0.0), add)
    };
    unions.extend(
        (1..=STEPS)
            .filter(|_| groups.len() > MAX_GROUPS)
            .map(|step| up_to(all * step as f64 / STEPS as f64)),
    );
    unions.order_by(|a, b| a.1.total_cmp(&b.1).then(b.0.count_ones().cmp(&a.0.count_ones())));
    unions.dedup_by(|a, b| a.1 == b.1 && a.0.count_ones() == b.0.count_ones());
    unions.into_iter().map(|(set, _)| set).collect()
}

/// `base` with those unions of `groups` whose refusal or rounded answer is the hardest to foretell.
pub(super) fn balanced(
    simulation: &Simulation,
    sample: &mut Sample,
    (base, groups): (AtomSet, &[(AtomSet, f64)]),
    question: &Question,
) -> Vec<AtomSet> {
    let policy = &simulation.spec.policy;
    let shows_steps = policy.rounding.is_some() && !policy.is_noisy();
    let mut doubt = |set: AtomSet| {
        let (probe, mut replies) = (
            Probe { set, test: None, question: question.clone() },
            Vec::<(Option<Observation>, f64)>::new(),
        );
        for (mass, hypotheses) in sample.iter_mut() {
            let Some(it) = hypotheses.iter_mut().rev().max_by(|a, b| a.weight.total_cmp(&b.weight))
            else {
                continue;
            };
            let forecast =
                it.guards.forecast(&it.table, question, &probe.rows(&simulation.frame, &it.table));
            let reply = probe
                .expected(&forecast, policy)
                .pop()
                .filter(|_| shows_steps || forecast.is_err());
            match replies.iter_mut().find(|own| own.0 == reply) {
                Some(own) => own.1 += *mass,
                None => replies.push((reply, *mass)),
            }
        }
        entropy(replies.iter().map(|it| it.1))
    };
    let sets = unions(groups).into_iter().map(|set| set | base);
    let sets: Vec<_> = sets
        .filter(|&set| simulation.near.people(set) >= policy.min_group_size)
        .map(|set| (doubt(set), set))
        .collect();
    let most = sets.iter().map(|it| it.0).fold(1e-6, f64::max);
    // The middle of a run of equals cuts nearest to the median.
    let runs = sets.chunk_by(|a, b| a.0 == b.0).filter(|run| run[0].0 >= most * 0.999);
    runs.map(|run| run[run.len() / 2].1).take(3).collect()
}
