//! What the policy would answer today that gives a real value away.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_inference::Key;
use spillcheck_protocol::{
    Actor, Aggregate, AutoApprove, Filter, GameSpec, Name, Query, Question, Reply, Request,
    SmallGroups,
};
use spillcheck_referee::{Subtraction, WeakGroup, Weakness, subtractions, weak_groups};
use spillcheck_table::OrderBy;

use crate::setup::GameSetup;
use crate::trial::{Driver, attackers_host};

/// Subtractions are put to the host until this many rows have been visited.
const MAX_VISITS: usize = 100_000_000;

/// Groups, defined by one or two public columns, that the policy answers for or lets be worked out.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct WeakGroups {
    /// How many have one person making up over three quarters of the sum.
    pub dominated: usize,
    /// How many have one value for everyone.
    pub uniform: usize,
    /// How many of all these are refused, and are left when answers are taken from a total.
    pub by_subtraction: usize,
    /// The sets of columns that define them.
    pub by: Vec<Vec<Name>>,
    /// False if the table was too large to look at every pair of columns, or every subtraction.
    pub complete: bool,
    /// The groups themselves, largest first. They hold real values.
    #[serde(skip)]
    pub groups: Vec<WeakGroup>,
}

impl WeakGroups {
    /// `None` where there are no real values, or where `privacy` already covers them.
    pub(super) fn of(setup: &GameSetup) -> Option<Self> {
        let spec = setup.spec.claimed.as_ref().unwrap_or(&setup.spec);
        if !setup.scenario.is_real() || spec.policy.privacy.is_some() || spec.secret.is_head_count()
        {
            return None;
        }
        let (mut groups, complete) = weak_groups(&setup.scenario.table, spec);
        groups.retain(|group| {
            let filters = std::slice::from_ref(&group.filter);
            group.people >= spec.policy.min_group_size && is_answered(group, filters, setup, spec)
        });
        let direct = groups.len();
        let complete = add_subtracted(&mut groups, setup, spec) && complete;
        let by_subtraction = groups.len() - direct;
        groups.order_by_key(|group| Reverse(group.people));
        let columns = |group: &WeakGroup| {
            let options = group.filter.any().unwrap_or_default();
            let tests = [&group.filter].into_iter().chain(options).flat_map(Filter::tests);
            let mut names: Vec<_> = tests.map(|test| test.column.clone()).collect();
            names.order_by_key(|name| spec.filter_fields().iter().position(|field| field == name));
            names.dedup();
            names
        };
        let mut by: Vec<_> = groups.iter().map(columns).collect();
        by.sort();
        by.dedup();
        let dominated =
            groups.iter().filter(|group| matches!(group.weakness, Weakness::Dominated(_))).count();
        let uniform = groups.len() - dominated;
        Some(Self { dominated, uniform, by_subtraction, by, complete, groups })
    }
}

/// Adds the groups that subtraction marks off, the largest first. Returns whether all were tried.
fn add_subtracted(groups: &mut Vec<WeakGroup>, setup: &GameSetup, spec: &Arc<GameSpec>) -> bool {
    let table = &setup.scenario.table;
    let mut candidates = subtractions(table, spec);
    candidates.retain(|it| it.filters.len() <= spec.policy.budget);
    if candidates.is_empty() {
        return true;
    }
    candidates.order_by_key(|it| Reverse(it.group.people));
    let identity = |group: &WeakGroup| {
        let rows = group.filter.rows(table).ok()?;
        Some((group.column.clone(), Key::from_seed(0).absorb(rows.words())))
    };
    let mut known: HashSet<_> = groups.iter().map(identity).collect();
    let mut visits = 0;
    for Subtraction { group, filters, .. } in candidates {
        visits += filters.len() * table.height();
        if visits > MAX_VISITS {
            return false;
        }
        let own = identity(&group);
        if !known.contains(&own) && is_answered(&group, &filters, setup, spec) {
            known.insert(own);
            groups.push(group);
        }
    }
    true
}

/// Whether the host would answer an analyst's first questions, one for each filter, in a way that
/// gives the group away.
fn is_answered(
    group: &WeakGroup,
    filters: &[Filter],
    setup: &GameSetup,
    spec: &Arc<GameSpec>,
) -> bool {
    let column = &group.column;
    let totals = [Aggregate::Sum(column.clone()), Aggregate::Mean(column.clone())];
    let mut queries = totals.map(|aggregate| Query::plain(aggregate, Filter::default())).to_vec();
    let mut key = None;
    if let Weakness::Uniform(value) = &group.weakness {
        queries.push(Query::plain(Aggregate::Count(None), Filter::equal(column, value.clone())));
        let question = Question::Histogram { column: column.clone() };
        queries.push(Query { question, filter: Filter::default() });
        key = Some(value);
    }
    // A difference needs each of its terms: no withheld cell, and no 0 that stands for a refusal.
    let is_term = |query: &Query, reply: &Reply| {
        let number = query.question.form().read_reply(Some(reply)).of(key).number();
        number.is_some_and(|it| it != 0.into() || spec.policy.small_groups != SmallGroups::Zero)
    };
    // Noise hides a group's value if it is wider than what its people may be guessed to.
    let is_clear = |query: &Query| {
        let tolerance = spec.secret.prior(column).map_or(0.0, |prior| prior.tolerance.to_f64());
        let room = match query.question.aggregate() {
            aggregate if aggregate.is_count() => 0.5,
            aggregate if aggregate.is_mean() => tolerance,
            _ => tolerance * group.people as f64,
        };
        spec.policy
            .perturbation(query.question.aggregate())
            .noise
            .is_none_or(|noise| noise.variance().sqrt() <= room)
    };
    queries.into_iter().filter(|query| setup.spec.forbids(query).is_none() && is_clear(query)).any(
        |query| {
            let (host, mut approver) =
                (attackers_host(&setup.scenario.table, spec, Key::from_seed(0)), AutoApprove);
            let mut driver = Driver::new(host, Actor::Analyst, &mut approver, None);
            filters.iter().enumerate().all(|(sent, filter)| {
                let query =
                    Query { filter: filter.clone().and(query.filter.clone()), ..query.clone() };
                driver
                    .ask_at_pace(sent, spec.policy.rate_limit, Request::Query(query.clone()))
                    .is_ok_and(|reply| {
                        reply.value().is_some() && (filters.len() == 1 || is_term(&query, &reply))
                    })
            })
        },
    )
}
