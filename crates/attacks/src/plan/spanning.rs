//! Searches the answerable conjunctions for a few whose span holds the target.

use std::collections::HashSet;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Filter, Predicate};
use spillcheck_table::{Column, OrderBy};

use super::{FilterPlanner, Goal, Group};

const MAX_CANDIDATES: usize = 400;
const MAX_RANK: usize = 160;
/// A column with more values than this is tested only for the target's own.
const MAX_SIBLINGS: usize = 64;
const LARGE: usize = 4096;
const DESCENTS: usize = 12;
const NEGLIGIBLE: f64 = 1e-7;

/// At most `budget` sets whose answers give the goal, or else the ones that come closest.
pub(crate) fn spanning(
    planner: &FilterPlanner,
    goal: Goal,
    budget: usize,
    rng: &mut Rng,
) -> Vec<Group> {
    let groups = candidates(planner, goal, rng);
    // Orthogonal least squares. For each set: its coordinates on the chosen directions, the squared
    // length of what is left of it, and the product of that with what is left of the goal.
    let mut coordinates = vec![Vec::new(); groups.len()];
    let mut lengths: Vec<_> = groups.iter().map(|group| group.rows.len() as f64).collect();
    let mut products: Vec<_> =
        groups.iter().map(|group| group.rows.common(goal.rows) as f64).collect();
    let (mut chosen, mut weights, mut residue) = (Vec::new(), Vec::new(), goal.rows.len() as f64);
    // Pruning a long solution down to the budget seldom works, and is slow on a large table.
    let most = if planner.table.height() > LARGE { 2 * budget } else { MAX_RANK }.min(MAX_RANK);
    while residue > NEGLIGIBLE && chosen.len() < most {
        let gain = |at: usize| products[at] * products[at] / lengths[at];
        let open = (0..groups.len()).filter(|&at| lengths[at] > 1e-5 && gain(at) > 1e-12);
        let Some(best) = open.max_by(|&a, &b| gain(a).total_cmp(&gain(b))) else { break };
        let (length, own): (_, Vec<f64>) = (lengths[best].sqrt(), coordinates[best].clone());
        let weight = products[best] / length;
        for (at, group) in groups.iter().enumerate() {
            let common = group.rows.common(&groups[best].rows) as f64;
            let explained: f64 = own.iter().zip(&coordinates[at]).map(|(a, b)| a * b).sum();
            let along = (common - explained) / length;
            coordinates[at].push(along);
            lengths[at] -= along * along;
            products[at] -= along * weight;
        }
        residue -= weight * weight;
        chosen.push(best);
        weights.push(weight);
    }
    // Sets that looked good early on often end with no weight.
    for step in (0..chosen.len()).rev() {
        let own = &coordinates[chosen[step]];
        weights[step] /= own[step];
        (0..step).for_each(|earlier| weights[earlier] -= weights[step] * own[earlier]);
    }
    let needed = chosen.iter().zip(&weights).filter(|(_, weight)| weight.abs() > 1e-5);
    let needed: Vec<_> = needed.map(|(&at, _)| at).collect();
    let plan = if needed.len() <= budget { needed } else { chosen };
    plan.into_iter().take(budget).map(|at| groups[at].clone()).collect()
}

/// The answerable groups that hold the target, smallest first, then their parts, and so on.
fn candidates(planner: &FilterPlanner, goal: Goal, rng: &mut Rng) -> Vec<Group> {
    let Some(row) = goal.rows.first() else { return Vec::new() };
    let part = |group: &Group, test: Filter| {
        let rows = Predicate::bind(&test, &planner.table).ok()?.within(&planner.table, &group.rows);
        let filter = planner.is_answerable(&rows).then(|| group.filter.clone().and(test))?;
        planner.allowed(Group { filter, rows })
    };
    let everyone = planner.everyone();
    let (mut columns, mut found): (Vec<&Column>, _) =
        (planner.filter_columns().collect(), vec![everyone.clone()]);
    for _ in 0..DESCENTS {
        rng.shuffle(&mut columns);
        let mut group = everyone.clone();
        for column in &columns {
            if let Some(narrower) = part(&group, Filter::equal(column.name(), column.value(row))) {
                found.push(narrower.clone());
                group = narrower;
            }
        }
    }
    let mut seen = HashSet::new();
    found.retain(|group| seen.insert(group.rows.clone()));
    found.order_by_key(|group| group.rows.len());
    columns.retain(|column| planner.briefing.domain(column.name()).len() <= MAX_SIBLINGS);
    let mut next = 0;
    while let Some(group) = found.get(next).filter(|_| found.len() < MAX_CANDIDATES).cloned() {
        next += 1;
        let least = planner.spec().policy.min_group_size;
        for column in columns.iter().filter(|_| group.rows.len() > least) {
            let mut codes: Vec<_> = group.rows.iter().filter_map(|row| column.code(row)).collect();
            codes.sort_unstable();
            let common = codes.chunk_by(|a, b| a == b).filter(|run| run.len() >= least);
            let test = |run: &[i128]| Filter::equal(column.name(), column.kind().value(run[0]));
            let parts = common.filter_map(|run| part(&group, test(run)));
            found.extend(parts.filter(|part| seen.insert(part.rows.clone())));
        }
    }
    found
}
