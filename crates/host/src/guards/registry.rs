use spillcheck_protocol::GameSpec;
use spillcheck_table::Table;

use super::guard::Guard;
use super::{complement, dominance, group_size, overlap, repeat, suppression};

/// The guards that a policy turns on, in the order in which they review a query. Those that read
/// private values come last, so that the reason for a denial tells nothing of a query that would
/// have been denied anyway.
pub(super) fn guards(spec: &GameSpec, table: &Table) -> Vec<Box<dyn Guard>> {
    let policy = &spec.policy;
    let guards = [
        group_size::guard(policy),
        complement::guard(policy),
        suppression::guard(policy),
        repeat::guard(spec),
        overlap::guard(spec, table),
        dominance::guard(policy),
    ];
    guards.into_iter().flatten().collect()
}
