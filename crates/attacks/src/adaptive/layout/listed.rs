//! Atoms for a policy whose filters cannot join sets: the cells that some conjunctions around one
//! target mark off.

use std::sync::Arc;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Filter, Operator};
use spillcheck_table::{OrderBy, Partition, RowSet};

use super::class::Class;
use super::estimated::expected_rows;
use super::sets::{Atom, Layout};
use crate::adaptive::model::{AtomSet, Population, bit};
use crate::plan::{FilterPlanner, Goal, Group, compare, conjunctions, difference_pairs, spanning};

const MAX_CELLS: usize = 72;
const MAX_SETS: usize = 64;
/// Of each kind of difference that leaves the target.
const MAX_PLANS: usize = 6;
/// A pair whose difference is expected to hold more other people than this is not used.
const MAX_LOOKALIKES: f64 = 0.25;

/// The layout around the target at `position`.
pub(crate) fn listed<'a>(
    planner: &'a FilterPlanner<'a>,
    populations: &[Population],
    (position, goal): (usize, Goal),
    rng: &mut Rng,
) -> Layout<'a> {
    let target = Atom { target: Some((position, Filter::default())), ..Atom::default() };
    let mut layout = Layout { planner, atoms: vec![target], listed: None, published: Vec::new() };
    let alone = planner.target(goal).and_then(|group| planner.allowed(group));
    let sets = match planner.knows_rows() {
        true => of_known_rows(&mut layout, populations, goal, alone, rng),
        false => of_ranks(&mut layout, populations, goal)
            .unwrap_or_else(|| of_pairs(&mut layout, populations, goal, alone)),
    };
    Layout { listed: Some(sets), ..layout }
}

fn of_known_rows<'a>(
    layout: &mut Layout<'a>,
    populations: &[Population],
    goal: Goal,
    alone: Option<Group>,
    rng: &mut Rng,
) -> Vec<(AtomSet, Filter)> {
    let (planner, table) = (layout.planner, &layout.planner.table);
    let published: Vec<_> = planner.published().collect();
    let budget = planner.spec().policy.budget;
    let target = planner.target(goal);
    let pairs = target.iter().flat_map(|target| planner.pairs(target)).map(Vec::from);
    let is_usable = |plan: &Vec<Group>| plan.len() <= budget && planner.all_answerable(plan);
    let plans = conjunctions(planner, goal).filter(is_usable).take(MAX_PLANS);
    let plans: Vec<_> =
        plans.chain(pairs.take(MAX_SETS).filter(is_usable).take(MAX_PLANS)).collect();
    let mut around = planner.around(goal.rows);
    around.order_by_key(|group| group.rows.len());
    let is_too_close = plans.is_empty() || planner.spec().policy.overlap.is_some();
    let spanned = if is_too_close { spanning(planner, goal, budget, rng) } else { Vec::new() };
    let smallest = alone.into_iter().chain(around.iter().take(2).cloned());
    let groups = smallest
        .chain(spanned)
        .chain(plans.into_iter().flatten())
        .chain(around.iter().cloned())
        .chain(planner.covers().take(MAX_SETS));

    let mut cells = Partition::of(table.height(), [goal.rows]);
    let mut fits = |rows: &RowSet| {
        let refined = Some(cells.refined(rows).0).filter(|refined| refined.len() <= MAX_CELLS);
        goal.rows.common(rows).is_multiple_of(goal.rows.len())
            && refined.map(|it| cells = it).is_some()
    };
    let published: Vec<_> = published.into_iter().filter(|(_, rows)| fits(rows)).collect();
    let mut kept = Vec::<Group>::new();
    for group in groups {
        if kept.len() < MAX_SETS
            && kept.iter().all(|own| own.rows != group.rows)
            && fits(&group.rows)
        {
            kept.push(group);
        }
    }
    // The first cell is the target's. Those whom no set holds are the last atom.
    let rest = table.live() - cells.covered();
    let others = (1..cells.len()).map(|cell| RowSet::of(table.height(), cells.rows(cell)));
    for rows in others.chain((!rest.is_empty()).then_some(rest)) {
        let class = Class::of(Filter::default(), &rows, table, populations);
        layout.atoms.push(Atom { classes: vec![Arc::new(class)], ..Atom::default() });
    }
    let set_of =
        |rows: &RowSet| cells.terms(rows).iter().map(|&(cell, _)| bit(cell as usize)).sum();
    layout.published = published.iter().map(|(exchange, rows)| (*exchange, set_of(rows))).collect();
    kept.into_iter().map(|group| (set_of(&group.rows), group.filter)).collect()
}

/// Where close pairs are refused and an identifier can be compared: the people next to the target in
/// its order, and each run of them, alone or with all who come before.
fn of_ranks(
    layout: &mut Layout,
    populations: &[Population],
    goal: Goal,
) -> Option<Vec<(AtomSet, Filter)>> {
    let planner = layout.planner;
    let column =
        planner.filter_columns().next().filter(|_| planner.spec().policy.overlap.is_some())?;
    let (ids, everyone) = (planner.briefing.domain(column.name()), expected_rows(planner.briefing));
    let own = ids
        .binary_search(&column.code(goal.rows.first()?)?)
        .ok()
        .filter(|_| 10 * ids.len() >= 9 * everyone)?;
    let reach = planner.spec().policy.smallest_cell().min(MAX_CELLS / 4) + 1;
    let (first, end) = (own.saturating_sub(reach), (own + reach + 1).min(ids.len()));
    // The target's atom is the first. Those before and after the run come last.
    let atom = |rank: usize| if rank == own { 0 } else { rank - first + usize::from(rank < own) };
    let at_most = |rank: usize| compare(column, Operator::Le, ids[rank]);
    let mut sets = Vec::new();
    for last in first..end {
        let run = |from: usize| (from..=last).map(|rank| bit(atom(rank))).sum::<AtomSet>();
        sets.push((run(first) | bit(end - first), planner.rewrite(at_most(last))?));
        let between = |from: usize| {
            let filter = compare(column, Operator::Ge, ids[from]).and(at_most(last));
            Some((run(from), planner.rewrite(filter)?))
        };
        sets.extend((first..=last).filter_map(between));
    }
    for rows in std::iter::repeat_n(1, end - first - 1).chain([first, ids.len() - end]) {
        let class = Class::estimated(Filter::default(), rows, None, populations);
        layout.atoms.push(Atom {
            classes: Vec::from_iter((rows > 0).then(|| class.into())),
            ..Atom::default()
        });
    }
    Some(sets)
}

/// With no rows to go by, each pair is taken to have people of its own.
fn of_pairs(
    layout: &mut Layout,
    populations: &[Population],
    goal: Goal,
    alone: Option<Group>,
) -> Vec<(AtomSet, Filter)> {
    let everyone = expected_rows(layout.planner.briefing);
    let mut pairs = difference_pairs(layout.planner, goal, Some(everyone as f64));
    pairs.order_by(|a, b| a.lookalikes.total_cmp(&b.lookalikes).then(a.size.total_cmp(&b.size)));
    let most = pairs.first().map_or(0.0, |best| best.lookalikes).max(MAX_LOOKALIKES);
    let mut sets = Vec::from_iter(alone.map(|group| (bit(0), group.filter)));
    let usable = pairs.into_iter().filter(|pair| pair.lookalikes <= most && pair.size >= 1.0);
    let sizes = usable.take(MAX_SETS / 2).map(|pair| {
        let own = bit(sets.len() / 2 + 1);
        sets.extend([(own, pair.without), (own | bit(0), pair.with)]);
        pair.size.round() as usize
    });
    for rows in sizes.chain([everyone]) {
        let class = Class::estimated(Filter::default(), rows, None, populations);
        layout.atoms.push(Atom { classes: vec![Arc::new(class)], ..Atom::default() });
    }
    sets
}
