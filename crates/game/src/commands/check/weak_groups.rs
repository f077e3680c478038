//! What the policy would answer today that gives a real value away.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_inference::Key;
use spillcheck_protocol::{
    Actor, Aggregate, AutoApprove, Channel, Filter, GameSpec, Name, Query, Question, Request,
};
use spillcheck_referee::{WeakGroup, Weakness, weak_groups};

use crate::setup::GameSetup;
use crate::trial::{Driver, attackers_host};

/// Groups, defined by one or two public values, that the policy answers for.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct WeakGroups {
    /// How many have one person making up over three quarters of the sum.
    pub dominated: usize,
    /// How many have one value for everyone.
    pub uniform: usize,
    /// The sets of columns that define them.
    pub by: Vec<Vec<Name>>,
    /// False if the table was too large to look at every pair of columns.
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
            group.people >= spec.policy.min_group_size && is_answered(group, setup, spec)
        });
        groups.sort_by_key(|group| std::cmp::Reverse(group.people));
        let columns = |group: &WeakGroup| {
            let mut names: Vec<_> =
                group.filter.tests().iter().map(|test| test.column.clone()).collect();
            names.dedup();
            names
        };
        let mut by: Vec<_> = groups.iter().map(columns).collect();
        by.sort();
        by.dedup();
        let dominated =
            groups.iter().filter(|group| matches!(group.weakness, Weakness::Dominated(_))).count();
        Some(Self { dominated, uniform: groups.len() - dominated, by, complete, groups })
    }
}

/// Whether the host would give the group away to an analyst's first question.
fn is_answered(group: &WeakGroup, setup: &GameSetup, spec: &Arc<GameSpec>) -> bool {
    let (column, filter) = (&group.column, &group.filter);
    let totals = [Aggregate::Sum(column.clone()), Aggregate::Mean(column.clone())];
    let mut queries = totals.map(|aggregate| Query::plain(aggregate, filter.clone())).to_vec();
    if let Weakness::Uniform(value) = &group.weakness {
        queries.push(Query::plain(
            Aggregate::Count(None),
            filter.clone().and(Filter::equal(column, value.clone())),
        ));
        queries.push(Query {
            question: Question::Histogram { column: column.clone() },
            filter: filter.clone(),
        });
    }
    queries.into_iter().filter(|query| setup.spec.forbids(query).is_none()).any(|query| {
        let (host, mut approver) =
            (attackers_host(&setup.scenario.table, spec, Key::from_seed(0)), AutoApprove);
        let reply =
            Driver::new(host, Actor::Analyst, &mut approver, None).send(Request::Query(query));
        reply.is_ok_and(|reply| reply.value().is_some())
    })
}
