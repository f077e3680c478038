//! Known totals as offsets. A guard that compares the secret with the rest of a total becomes a
//! threshold of the attacker's choosing, once groups of known total can be added to the set.

use spillcheck_protocol::Question;

use super::belief::Sample;
use super::hypothesis::{Hypothesis, Simulation};
use crate::adaptive::model::{AtomSet, bit};
use crate::policy::PolicyExt;

const MAX_GROUPS: usize = 8;

/// A first set for the target, and disjoint groups to measure with half of so many queries.
pub(super) fn groups(
    simulation: &Simulation,
    used: AtomSet,
    queries: usize,
) -> (AtomSet, Vec<AtomSet>) {
    let (near, size) = (simulation.near, simulation.spec.policy.smallest_cell());
    let mut spare = near.all() & !near.remainder & !used & !bit(near.target);
    let mut take = |set| {
        let set = near.top_up(set, spare, size);
        spare &= !set;
        set
    };
    let first = take(bit(near.target));
    let groups = std::iter::repeat_with(|| take(0)).take_while(|&set| near.people(set) >= size);
    (first, groups.take(MAX_GROUPS.min(queries.saturating_sub(2) / 2)).collect())
}

/// `last` with other unions of the measured groups: those nearest to being refused half the time.
pub(super) fn balanced(
    simulation: &Simulation,
    sample: &mut Sample,
    last: AtomSet,
    question: &Question,
) -> Vec<AtomSet> {
    let measured = &simulation.measured[..simulation.measured.len().min(MAX_GROUPS)];
    let mut unions = vec![(measured.iter().fold(last, |set, (group, _)| set & !group), 0.0)];
    for (group, total) in measured {
        unions.extend(Vec::from_iter(unions.iter().map(|(set, sum)| (set | group, sum + total))));
    }
    unions.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut refused = |set: AtomSet| {
        let rows = simulation.frame.rows(set);
        let share = |(mass, hypotheses): &mut (f64, Vec<Hypothesis>)| {
            let total: f64 = hypotheses.iter().map(|it| it.weight).sum();
            let each = hypotheses.iter_mut().map(|it| {
                it.weight
                    * f64::from(
                        it.guards
                            .forecast(&it.table, question, &(&rows & it.table.live()))
                            .is_err(),
                    )
            });
            *mass * each.sum::<f64>() / total
        };
        sample.iter_mut().map(share).sum::<f64>()
    };
    // Each end of the run of sets that are refused half the time, and its middle.
    let [first, end] =
        [0.6, 0.4].map(|share| unions.partition_point(|(set, _)| refused(*set) > share));
    [first.saturating_sub(1), (first + end) / 2, end]
        .into_iter()
        .filter_map(|at| Some(unions.get(at)?.0))
        .collect()
}
