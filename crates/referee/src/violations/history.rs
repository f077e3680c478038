//! The rules that depend on earlier requests: repeats and the privacy ledger.

use std::collections::{HashMap, HashSet};

use spillcheck_protocol::{
    Actor, Aggregate, Function, GameSpec, Name, Predicate, Privacy, Reason, Repeat, Reply,
};
use spillcheck_table::{Decimal, Table};

use crate::resolved::ResolvedQuery;

/// The positions of the requests that were answered against one of these rules.
pub(super) fn breaches(queries: &[ResolvedQuery], table: &Table, spec: &GameSpec) -> Vec<usize> {
    let policy = &spec.policy;
    let mut found = Vec::new();
    if policy.repeat == Repeat::Deny || policy.repeat_lockout.is_some() {
        found.extend(repeated(queries, table, spec));
    }
    found.extend(policy.privacy.iter().flat_map(|privacy| overspent(queries, privacy, spec)));
    found.retain(|&at| {
        queries[at].exchange.actor != Actor::Owner && queries[at].exchange.value().is_some()
    });
    found
}

fn reason(request: &ResolvedQuery) -> Option<Reason> {
    request.exchange.reply.as_ref().and_then(Reply::reason)
}

/// Over the same rows, a count is the same whether or not it names a column.
fn quantity(aggregate: &Aggregate) -> (Function, Option<&Name>, Option<Decimal>) {
    (aggregate.function(), aggregate.reads(), aggregate.share())
}

fn repeated(queries: &[ResolvedQuery], table: &Table, spec: &GameSpec) -> Vec<usize> {
    let policy = &spec.policy;
    // There a refusal may not tell whether two sets of private rows are equal.
    let by_wording = policy.privacy.is_some() && spec.has_private_rows();
    let (mut times, mut locked, mut found) = (HashMap::new(), false, Vec::new());
    for (at, request) in queries.iter().enumerate() {
        let (question, filter) = (request.question(), &request.exchange.query.filter);
        let identities = request.answered().map(|part| {
            let wording = by_wording.then(|| {
                let predicate = Predicate::bind(filter, table).ok();
                (question.aggregate(), question.grouping(), &part.key, predicate)
            });
            (quantity(question.aggregate()), part.guarded(spec), wording)
        });
        let mut before = 0;
        for identity in identities.collect::<HashSet<_>>() {
            let times: &mut usize = times.entry(identity).or_default();
            before = before.max(*times);
            *times += 1;
        }
        if request.exchange.actor != Actor::Owner {
            locked |= policy.repeat_lockout.is_some_and(|allowed| {
                before > allowed || reason(request) == Some(Reason::RepeatLockout)
            });
        }
        if locked || (before > 0 && policy.repeat == Repeat::Deny) {
            found.push(at);
        }
    }
    found
}

fn overspent(queries: &[ResolvedQuery], privacy: &Privacy, spec: &GameSpec) -> Vec<usize> {
    let (mut spent, mut paid, mut found) = (0u128, HashSet::new(), Vec::new());
    for (at, request) in queries.iter().enumerate() {
        if request.exchange.value().is_none() {
            continue;
        }
        let cost = privacy.cost(request.question(), spec.policy.budget).0;
        if spec.policy.repeat == Repeat::SameAnswer {
            let receipt = |rows| (request.question().aggregate(), cost, rows);
            let is_free = request.answered().all(|part| paid.contains(&receipt(&part.matched)));
            paid.extend(request.parts.iter().map(|part| receipt(&part.matched)));
            if is_free {
                continue;
            }
        }
        spent = spent.saturating_add(cost);
        if cost == 0 || spent > privacy.total().0 {
            found.push(at);
        }
    }
    found
}
