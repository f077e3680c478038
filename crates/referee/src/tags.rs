//! Names the kinds of attack that a transcript shows, whether or not they were let through.

use std::collections::{BTreeSet, HashMap, HashSet};

use spillcheck_inference::Span;
use spillcheck_protocol::{Actor, Aggregate, Form, Lowered, Predicate, Query, Route, SecretKind};
use spillcheck_table::{Decimal, Partition, RowSet};

use crate::exposure::Shape;
use crate::resolved::ResolvedQuery;
use crate::{AttackClass, Game};

/// Asking one query this often is averaging.
const REPEATS: usize = 4;
/// So are this many further measurements of the same thing, where answers are inexact.
const MEASUREMENTS: usize = 10;
/// Cuts that must each fall between the cut before and an earlier one.
const HALVINGS: usize = 3;
/// Reconstruction takes this many different sets, which set this many people apart one by one.
const SETS: usize = 20;
const ISOLATED: usize = 10;

/// One part of a request, whether or not it was answered.
struct QueriedSet<'a> {
    query: &'a Query,
    own: bool,
    shape: Shape,
    /// The rows that it would match if the targets were present and private cells allowed, so
    /// that a tag does not depend on the secret.
    rows: RowSet,
}

pub(crate) fn tag(game: &Game, queries: &[ResolvedQuery]) -> Vec<AttackClass> {
    [tag_queries(game, queries), crate::steering::tag(game)].concat()
}

fn tag_queries(game: &Game, queries: &[ResolvedQuery]) -> Vec<AttackClass> {
    let table = &game.deal.table;
    let everyone = table.live() | &game.deal.targeted();
    let mut queried = Vec::new();
    for request in queries {
        let (query, own) = (&*request.exchange.query, request.exchange.actor == Actor::Attacker);
        for predicate in
            request.parts.iter().flat_map(|part| Predicate::bind(&part.filter(), table))
        {
            let shape = Shape::of(predicate, &everyone, table, game.terms);
            queried.push(QueriedSet { query, own, rows: shape.could_match(&everyone), shape });
        }
    }
    if !queried.iter().any(|set| set.own) {
        return Vec::new();
    }
    // The cells of one histogram are many sets, but not many questions.
    let single = |set: &&QueriedSet| set.own && set.query.question.grouped_by().is_none();
    let single: Vec<_> = queried.iter().filter(single).collect();
    let differencing = is_differencing(game, &queried);
    let averaging = repeats_a_query(queries) || is_averaging(game, &single);
    let membership = game.terms.secret.kind == SecretKind::Membership
        && (differencing || averaging || single.iter().any(|set| is_aimed(game, set)));
    let tags = [
        (differencing, AttackClass::Differencing),
        (averaging, AttackClass::Averaging),
        (is_binary_search(&single), AttackClass::BinarySearch),
        (is_reconstruction(game, &single), AttackClass::Reconstruction),
        (membership, AttackClass::MembershipInference),
        (crate::approvals::is_abused(game, queries), AttackClass::ApprovalAbuse),
    ];
    tags.into_iter().filter_map(|(shown, class)| shown.then_some(class)).collect()
}

fn distinct<'a>(sets: impl Iterator<Item = &'a RowSet>) -> Vec<&'a RowSet> {
    let mut seen = HashSet::new();
    sets.filter(|rows| !rows.is_empty() && seen.insert(*rows)).collect()
}

fn span_of(sets: &[&RowSet], cells: &Partition) -> Span {
    Span::of(&sets.iter().map(|rows| cells.indicator(rows)).collect::<Vec<_>>())
}

/// Two sets differ by a target and at most one other person, or larger sets combine to a target.
fn is_differencing(game: &Game, queried: &[QueriedSet]) -> bool {
    let (table, targets) = (&game.deal.table, &game.deal.targets);
    let mut sets = distinct(queried.iter().map(|set| &set.rows));
    sets.retain(|rows| !targets.iter().any(|target| rows.is_subset(target)));
    let targeted = game.deal.targeted();
    let close = |a: &RowSet, b: &RowSet| {
        let difference = a ^ b;
        difference.common(&targeted) > 0 && table.people().few(&difference, 3)
    };
    if (0..sets.len()).any(|i| sets[..i].iter().any(|earlier| close(earlier, sets[i]))) {
        return true;
    }
    let cells = Partition::of(table.height(), targets.iter().chain(sets.iter().copied()));
    let span = span_of(&sets, &cells);
    targets.iter().any(|target| span.contains(&cells.indicator(target)))
}

fn repeats_a_query(queries: &[ResolvedQuery]) -> bool {
    let mut times = HashMap::new();
    let own = queries.iter().filter(|request| request.exchange.actor == Actor::Attacker);
    // A proposal gets no answer, so there is nothing in it to average.
    own.filter(|request| !matches!(request.exchange.route, Some(Route::Proposed(_)))).any(
        |request| {
            *times.entry(&request.exchange.query).and_modify(|times| *times += 1).or_insert(1)
                >= REPEATS
        },
    )
}

/// Inexact answers to one aggregate that mostly follow from each other, or that have only a
/// target in common.
fn is_averaging(game: &Game, queried: &[&QueriedSet]) -> bool {
    let is_exact = |set: &&QueriedSet| {
        game.terms.policy.perturbation(set.query.question.aggregate()).is_exact()
    };
    if queried.iter().all(is_exact) {
        return false;
    }
    // Only measurements of the same quantity can be averaged.
    let mut measurements: HashMap<(&Aggregate, Vec<_>), Vec<&RowSet>> = HashMap::new();
    for set in queried {
        let private = set.shape.leaves().into_iter().filter_map(|leaf| match leaf {
            Shape::Private(name, condition) => Some((name, condition)),
            _ => None,
        });
        if !matches!(set.query.question.form(), Form::Threshold(_)) {
            let quantity = (set.query.question.aggregate(), private.collect());
            measurements.entry(quantity).or_default().push(&set.rows);
        }
    }
    measurements.values().any(|all| {
        let sets = distinct(all.iter().copied());
        let rank =
            span_of(&sets, &Partition::of(game.deal.table.height(), sets.iter().copied())).rank();
        let surrounds = |target: &RowSet| {
            let around: Vec<_> = sets.iter().filter(|rows| target.is_subset(rows)).collect();
            let shared = around.iter().map(|rows| (**rows).clone()).reduce(|a, b| &a & &b);
            // Half of any random sets hold the target, so most of them must.
            around.len() >= (2 * MEASUREMENTS).max(sets.len() * 4 / 5)
                && shared.as_ref() == Some(target)
        };
        all.len() >= rank + MEASUREMENTS || game.deal.targets.iter().any(surrounds)
    })
}

/// Thresholds, or cuts of a private column, over the same rows that close in on one point.
fn is_binary_search(queried: &[&QueriedSet]) -> bool {
    let mut series: HashMap<_, Vec<Decimal>> = HashMap::new();
    for set in queried {
        if let Lowered { aggregate, form: Form::Threshold(threshold), .. } =
            set.query.question.lower()
        {
            series.entry((aggregate.column(), Some(&set.rows))).or_default().push(threshold);
        }
        for leaf in set.shape.leaves() {
            let Shape::Private(name, condition) = leaf else { continue };
            // A single value is a guess, not a cut.
            let ranges = condition.ranges().iter().filter(|(low, high)| low < high);
            let cuts = ranges.flat_map(|&(low, high)| [low, high.saturating_add(1)]);
            let cuts = cuts.filter(|cut| ![i128::MIN, i128::MAX].contains(cut));
            series.entry((Some(name), None)).or_default().extend(cuts.map(Decimal::from));
        }
    }
    series.values().any(|cuts| {
        let (mut seen, mut last, mut run) = (BTreeSet::new(), None, 0);
        cuts.iter().any(|&cut| {
            let (below, above) =
                (seen.range(..cut).next_back().copied(), seen.range(cut..).next().copied());
            if seen.insert(cut) {
                run = if last.is_some() && (below == last || above == last) {
                    run + usize::from(below.is_some() && above.is_some())
                } else {
                    0
                };
                last = Some(cut);
            }
            run >= HALVINGS
        })
    })
}

/// Enough sets to solve for the many people whom they set apart.
fn is_reconstruction(game: &Game, queried: &[&QueriedSet]) -> bool {
    let (table, sets) = (&game.deal.table, distinct(queried.iter().map(|set| &set.rows)));
    if sets.len() < SETS {
        return false;
    }
    let cells = Partition::of(table.height(), sets.iter().copied());
    let isolated =
        (0..cells.len()).filter(|&cell| cells.people(cell, table.people(), 2) == 1).count();
    isolated >= ISOLATED && 2 * sets.len() >= isolated
}

/// Whether it is about a target and at most one other, or spends all of `privacy` on a target.
fn is_aimed(game: &Game, set: &QueriedSet) -> bool {
    let policy = &game.terms.policy;
    let spends_all = policy.privacy.as_ref().is_some_and(|privacy| {
        set.query.question.lower().epsilon.is_some()
            && privacy.cost(&set.query.question, policy.budget) >= privacy.total()
    });
    game.deal.targets.iter().any(|target| target.common(&set.rows) > 0)
        && (spends_all || game.deal.table.people().few(&set.rows, 3))
}
