//! Orders plans by how likely the guards on size are to pass them. Real rows tell which plans will
//! be refused. Synthetic rows only suggest it, so they put a plan last and never rule it out.

use super::{FilterPlanner, Group};

/// The plans that look answerable, as they come, and then the doubtful ones, best first.
pub(crate) fn ranked<P: AsRef<[Group]>>(
    planner: &FilterPlanner,
    plans: impl Iterator<Item = P>,
) -> impl Iterator<Item = P> {
    order(planner, plans, true)
}

/// As `ranked`, but with doubtful plans only if all are doubtful, which saves budget.
pub(crate) fn likeliest<P: AsRef<[Group]>>(
    planner: &FilterPlanner,
    plans: impl Iterator<Item = P>,
) -> impl Iterator<Item = P> {
    order(planner, plans, false)
}

fn order<P: AsRef<[Group]>>(
    planner: &FilterPlanner,
    plans: impl Iterator<Item = P>,
    exhaustive: bool,
) -> impl Iterator<Item = P> {
    let (mut plans, mut doubtful, mut wanted) = (plans.fuse(), Vec::new(), !planner.knows_rows());
    std::iter::from_fn(move || {
        for plan in plans.by_ref() {
            if planner.all_answerable(plan.as_ref()) {
                wanted &= exhaustive;
                return Some(plan);
            }
            if wanted {
                doubtful.push((margin(planner, plan.as_ref()), plan));
            }
        }
        let best = (0..doubtful.len()).rev().max_by_key(|&at| doubtful[at].0).filter(|_| wanted)?;
        Some(doubtful.remove(best).1)
    })
}

/// The fewest rows that a guard on size will find in, or outside, one of the sets.
fn margin(planner: &FilterPlanner, plan: &[Group]) -> usize {
    let (all, both) = (planner.table.live().len(), planner.spec().policy.protect_complement);
    let fewest =
        |inside: usize| if both && inside < all { inside.min(all - inside) } else { inside };
    plan.iter().map(|group| fewest(group.rows.len())).min().unwrap_or(0)
}
