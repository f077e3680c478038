//! The second check: releases that the policy should have blocked, found from the transcript.

mod claims;
mod history;
mod spending;
mod texts;

use std::collections::{BTreeMap, BTreeSet};

use spillcheck_inference::Span;
use spillcheck_protocol::{
    Actor, Form, GameSpec, Observation, Overlap, OverlapRule, Policy, SmallGroups, Transcript,
};
use spillcheck_table::{Column, Decimal, Partition, People, RowSet, Table};

use crate::resolved::{ResolvedGroup, ResolvedQuery, is_judged_after_noise, resolve};
use spending::Place;

pub use claims::breaches_of_claims;
pub(crate) use texts::forbidden_texts;

/// How many released answers and texts break a rule.
pub(crate) fn count(
    transcript: &Transcript,
    queries: &[ResolvedQuery],
    table: &Table,
    spec: &GameSpec,
) -> usize {
    if spec.claimed.is_some() {
        return breaches_of_claims(transcript, table, spec);
    }
    let policy = &spec.policy;
    let wrong = |request: &ResolvedQuery, part: &ResolvedGroup| {
        let change = policy.perturbation(request.question().aggregate());
        match part.observation {
            Observation::Value(number) if change.is_noisy() => change.rounded(number) != number,
            _ => !change.is_noisy() && !part.is_true(request.question(), table, policy),
        }
    };
    if spec.ledgers() == 1 {
        return tally(transcript, queries, table, spec, &wrong, Vec::new())
            + forbidden_texts(transcript, spec).len();
    }
    let of_account =
        |own: &Transcript| tally(own, &resolve(own, table, spec), table, spec, &wrong, Vec::new());
    transcript.by_account().iter().map(of_account).sum::<usize>()
        + forbidden_texts(transcript, spec).len()
}

/// Whether a released value is one that the policy could not have given.
type Wrong<'a> = &'a dyn Fn(&ResolvedQuery, &ResolvedGroup) -> bool;

/// `known` holds the positions of requests that are already known to break a rule.
fn tally(
    transcript: &Transcript,
    queries: &[ResolvedQuery],
    table: &Table,
    spec: &GameSpec,
    wrong: Wrong,
    known: Vec<usize>,
) -> usize {
    let breaks = |request: &ResolvedQuery| {
        request.exchange.actor != Actor::Owner
            && request.exchange.value().is_some()
            && breaks_alone(request, table, spec, wrong)
    };
    let mut broken: BTreeSet<_> = (0..queries.len()).filter(|&at| breaks(&queries[at])).collect();
    broken.extend(known);
    broken.extend(history::breaches(queries, table, spec));
    if let Some(overlap) = spec.policy.overlap {
        let partial = spec
            .aggregable()
            .iter()
            .filter_map(|name| table.column(name))
            .filter(|column| !column.is_complete() && spec.policy.privacy.is_none());
        for view in
            partial.map(|column| column.present().into_owned()).chain([table.live().clone()])
        {
            broken.extend(overlapping(queries, &view, overlap, table));
        }
    }
    let mut places: BTreeSet<_> = broken.into_iter().map(Place::Query).collect();
    places.extend(spending::breaches(queries, &transcript.messages, &spec.policy));

    places.len()
}

fn breaks_alone(request: &ResolvedQuery, table: &Table, spec: &GameSpec, wrong: Wrong) -> bool {
    let (policy, people) = (&spec.policy, table.people());
    let (least, aggregate) = (policy.min_group_size, request.question().aggregate());
    let left_out = |part: &ResolvedGroup| {
        let rest = table.live() - &part.matched;
        match aggregate.column().and_then(|name| table.column(name)) {
            Some(column) if policy.privacy.is_none() => &rest & &column.present(),
            _ => rest,
        }
    };
    let is_after_noise = is_judged_after_noise(request.question(), policy);
    let is_small = |part: &ResolvedGroup| match part.observation.number() {
        Some(number) if is_after_noise => {
            number < policy.perturbation(aggregate).rounded((least as i128).into())
        }
        _ => {
            !is_after_noise
                && people.count(part.guarded(spec), least) < least
                && !(policy.allow_empty && part.guarded(spec).is_empty())
        }
    };
    let amounts = aggregate.operand().and_then(|name| table.column(name));
    let rulings = &request.exchange.decisions;
    let approved = !rulings.is_empty() && rulings.iter().all(|ruling| ruling.decision.approved);
    !approved
        || spec.forbids(&request.exchange.query).is_some()
        || is_malformed(request)
        || policy.small_groups == SmallGroups::DenyAll
            && !is_after_noise
            && request.parts.iter().any(is_small)
        || gives_back_unkeyed(request, table, &spec.policy)
        || request.answered().any(|part| {
            is_small(part)
                || (policy.protect_complement && people.few(&left_out(part), least))
                || amounts.is_some_and(|it| breaks_dominance(policy, it, &part.contributors, table))
                || wrong(request, part)
        })
}

/// Whether a total, less the cells of a histogram, is a few people of whom some have a blank key.
fn gives_back_unkeyed(request: &ResolvedQuery, table: &Table, policy: &Policy) -> bool {
    let is_secondary = policy.secondary_suppression != Some(false)
        && policy.small_groups == SmallGroups::Deny
        || policy.small_groups == SmallGroups::DenyAll;
    // A `group_by` may be told to stop sooner, and a noisy threshold hides by chance.
    let is_excused = request.question().form() == Form::Groups
        || is_judged_after_noise(request.question(), policy);
    let is_guarded = is_secondary || policy.protect_complement;
    if request.question().grouped_by().is_none() || is_excused || !is_guarded {
        return false;
    }
    let Ok(matched) = request.exchange.query.filter.rows(table) else { return false };
    let unkeyed = request.parts.iter().fold(matched.clone(), |rest, part| &rest - &part.matched);
    let shown = request.answered().fold(matched.emptied(), |all, part| &all | &part.matched);
    let leaves_few = |total: &RowSet| table.people().few(&(total - &shown), policy.min_group_size);
    !unkeyed.is_empty()
        && !shown.is_empty()
        && (is_secondary && leaves_few(&matched)
            || policy.protect_complement && leaves_few(table.live()))
}

/// Whether an answer is not in its query's form, or has a value for a key that is no bucket.
fn is_malformed(request: &ResolvedQuery) -> bool {
    let answer = request.exchange.value().map(|answer| request.question().form().read(answer));
    let Some(Ok(observations)) = answer else { return answer.is_some() };
    let listed = observations.keyed().iter().filter(|(_, observation)| observation.is_released());
    listed.count() > request.parts.iter().filter(|part| part.observation.is_released()).count()
}

/// Whether a rule of `dominance` forbids an amount of `column` over `rows`.
pub(crate) fn breaks_dominance(
    policy: &Policy,
    column: &Column,
    rows: &RowSet,
    table: &Table,
) -> bool {
    policy.dominance_rules().any(|rule| {
        let (largest, total) = table.people().largest(column, rows, rule.top.max(2));
        let top = |count: usize| largest.iter().take(count).sum::<i128>();
        let is_on_line = |share: Decimal| {
            policy.dominance_inclusive
                && total > 0
                && share.checked_mul(total) == Some(top(rule.top).into())
        };
        rule.share.is_some_and(|share| {
            top(rule.top) as f64 > share.to_f64() * total as f64 || is_on_line(share)
        }) || rule
            .p_percent
            .is_some_and(|p| (total - top(2)) as f64 * 100.0 < p.to_f64() * top(1) as f64)
            || (rule.zeros && total == 0)
    })
}

/// The positions of the requests that broke the overlap rule, among the rows of `view`.
fn overlapping(
    queries: &[ResolvedQuery],
    view: &RowSet,
    overlap: Overlap,
    table: &Table,
) -> Vec<usize> {
    let released = queries
        .iter()
        .enumerate()
        .flat_map(|(at, request)| request.answered().map(move |part| (at, &part.matched & view)));
    let (positions, sets): (Vec<_>, Vec<_>) = released.unzip();
    let (people, least) = (table.people(), overlap.min_difference);
    // What the first `count` sets give away. It only grows, so a clean end means a clean game.
    let harm = |count: usize| -> BTreeSet<(usize, usize)> {
        let sets = &sets[..count];
        match overlap.rule {
            OverlapRule::Pairwise => {
                let fresh = (0..count).filter(|&i| !sets[..i].contains(&sets[i]));
                fresh
                    .filter(|&i| sets[..i].iter().any(|old| people.few(&(old ^ &sets[i]), least)))
                    .map(|i| (i, 0))
                    .collect()
            }
            OverlapRule::Cells => {
                let cells = Partition::of(table.height(), sets);
                let small =
                    (0..cells.len()).filter(|&cell| cells.people(cell, people, least) < least);
                small.map(|cell| (cells.first_row(cell), cells.size(cell))).collect()
            }
            OverlapRule::Linear => isolated(sets, people, table.height()),
        }
    };
    if harm(sets.len()).is_empty() {
        return Vec::new();
    }
    let harms: Vec<_> = (0..=sets.len()).map(harm).collect();
    let worsened =
        (0..sets.len()).filter(|&i| !harms[i + 1].is_subset(&harms[i])).map(|i| positions[i]);
    worsened.filter(|&at| queries[at].exchange.actor != Actor::Owner).collect()
}

/// One entry for each independent combination of `sets` that is about one person alone.
/// Rows with a blank id may be anyone's, so they join each person in turn.
fn isolated(sets: &[RowSet], people: &People, height: usize) -> BTreeSet<(usize, usize)> {
    const BLANK: usize = usize::MAX;
    let cells = Partition::of(height, sets);
    let span = Span::of(&sets.iter().map(|set| cells.indicator(set)).collect::<Vec<_>>());
    let mut owned: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for cell in (0..cells.len()).filter(|&cell| cells.people(cell, people, 2) == 1) {
        let owner = cells.rows(cell).find_map(|row| people.of_row(row));
        owned.entry(owner.unwrap_or(BLANK)).or_default().push(cell);
    }
    let blank = owned.get(&BLANK).cloned().unwrap_or_default();
    let combinations = |(person, own): (usize, Vec<usize>)| {
        (0..span.rank_within(&[own, blank.clone()].concat())).map(move |nth| (person, nth))
    };
    owned.into_iter().flat_map(combinations).collect()
}
