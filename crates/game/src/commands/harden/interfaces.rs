//! Ways to let less be asked: fewer filters, coarser categories and periods, or fixed tiles.

use std::collections::{BTreeMap, BTreeSet};

use spillcheck_protocol::{GameSpec, Name, Operator, Policy, Query, Repeat, SmallGroups};
use spillcheck_scenario::Scenario;
use spillcheck_table::{Column, Decimal, Table, Value};

/// A category of fewer people than this is merged with others.
const SMALL: usize = 50;
/// A numeric column with more values than this is cut into so many bands.
const BANDS: usize = 4;
const PERIODS_MERGED: usize = 3;

/// `old` with no rule that needs a history, and with each number judged on its own.
pub(super) fn stateless(old: &Policy) -> Policy {
    Policy {
        budget: Policy::UNLIMITED,
        scope: Default::default(),
        overlap: None,
        repeat: Repeat::Allow,
        repeat_lockout: None,
        privacy: None,
        rate_limit: None,
        ..old.clone()
    }
}

/// `old` first. `asked` is a sample of the analyst's queries.
pub(super) fn all(
    old: &Policy,
    (scenario, spec): (&Scenario, &GameSpec),
    asked: &[Query],
) -> Vec<Policy> {
    let columns = |query: &Query| {
        let all = query.filter.columns().into_iter().chain(query.question.grouping());
        BTreeSet::<Name>::from_iter(all.filter(|it| spec.time.as_ref() != Some(it)).cloned())
    };
    let depth = asked.iter().map(|it| columns(it).len()).max().unwrap_or(0).max(1);
    let mut narrow = old.clone();
    narrow.query_types.retain(|&it| asked.iter().any(|query| query.question.query_type() == it));
    narrow.max_filters = Some(old.max_filters.map_or(depth, |it| it.min(depth)));
    // Under an unlimited budget, only single values can be checked in full.
    let is_used = |&it: &Operator| {
        it == Operator::Eq
            || !old.is_unlimited()
                && asked.iter().any(|query| !query.filter.all_operators(&|own| own != it))
    };
    narrow.filter_operators = Some(
        Operator::ALL
            .iter()
            .copied()
            .filter(is_used)
            .filter(|&it| old.allows_operator(it))
            .collect(),
    );
    if old.is_unlimited() && old.next_smallest.is_none() {
        // A cell that is hidden beside a small one can be asked for by itself.
        (narrow.small_groups, narrow.secondary_suppression, narrow.allow_empty) =
            (SmallGroups::Deny, Some(false), false);
    }
    let shallower = (1..depth).rev().map(|it| Policy { max_filters: Some(it), ..narrow.clone() });
    let table = &scenario.table;
    let is_open = |name: &&Name| spec.is_public(name) && spec.time.as_ref() != Some(name);
    let fields: Vec<_> =
        spec.filter_fields().iter().filter(is_open).filter_map(|it| table.column(it)).collect();
    let without = |is_dropped: &dyn Fn(&Name) -> bool| {
        let kept = spec.filter_fields().iter().filter(|it| !(is_open(it) && is_dropped(it)));
        let kept = Some(kept.cloned().collect::<Vec<_>>());
        let fewer = kept.filter(|kept| kept.len() < spec.filter_fields().len());
        Policy { filter_fields: fewer.or(narrow.filter_fields.clone()), ..narrow.clone() }
    };
    let is_idle = |name: &Name| asked.iter().all(|it| !columns(it).contains(name));
    let used = fields.iter().filter(|it| !is_idle(it.name()));
    let finest = used.max_by_key(|it| it.domain().len()).map(|it| it.name());
    let (needed, dropped) =
        (without(&is_idle), without(&|name| is_idle(name) || Some(name) == finest));
    let mut coarse = needed.clone();
    fields.iter().filter(|it| !is_idle(it.name())).for_each(|it| coarsen(&mut coarse, it, table));
    let longer = spec.time.as_ref().and_then(|it| table.column(it)).map(|time| {
        let mut policy = needed.clone();
        let runs = time.domain().chunks(PERIODS_MERGED).map(|it| values(time, it));
        let name = |run: &[Value]| format!("{} to {}", run[0].label(), run[run.len() - 1].label());
        policy.merge.0.insert(time.name().clone(), runs.map(|it| (name(&it), it)).collect());
        policy
    });
    let tiles = scenario
        .has_workload()
        .then(|| Policy { fixed_queries: Some(scenario.workload.clone()), ..old.clone() });
    let mut distinct = Vec::new();
    // With no budget, every cell of a column that nobody asks about would have to be attacked.
    let with_idle = (!old.is_unlimited()).then(|| narrow.clone());
    for policy in [Some(old.clone()), with_idle, Some(needed.clone())]
        .into_iter()
        .flatten()
        .chain(shallower)
        .chain([dropped, coarse])
        .chain(longer)
        .chain(tiles)
    {
        distinct.extend((!distinct.contains(&policy)).then_some(policy));
    }
    distinct
}

fn values(column: &Column, codes: &[i128]) -> Vec<Value> {
    codes.iter().map(|&it| column.kind().value(it)).collect()
}

/// Bands for a column of many numbers, and else one category for all its small ones.
fn coarsen(policy: &mut Policy, column: &Column, table: &Table) {
    let (name, domain) = (column.name(), column.domain());
    if policy.buckets.contains_key(name) || policy.merge.0.contains_key(name) {
        return;
    }
    if let Some(scale) = column.kind().scale().filter(|_| domain.len() > 3 * BANDS) {
        let edges = (1..BANDS).map(|band| Decimal::new(domain[domain.len() * band / BANDS], scale));
        policy.buckets.insert(name.clone(), edges.collect());
        return;
    }
    let size =
        |code: i128| table.people().count(&column.between(code, code, table.live()), usize::MAX);
    let mut ranked: Vec<_> = domain.iter().map(|&it| (size(it), it)).collect();
    ranked.sort_unstable();
    let mut merged = 0;
    let small = ranked.iter().take_while(|(size, _)| {
        let is_needed = *size < SMALL || (1..SMALL).contains(&merged);
        merged += size;
        is_needed
    });
    let small: Vec<_> = small.map(|it| it.1).collect();
    if small.len() > 1 && small.len() < domain.len() {
        policy
            .merge
            .0
            .insert(name.clone(), BTreeMap::from([("(merged)".into(), values(column, &small))]));
    }
}
