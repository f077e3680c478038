//! The ways out that one game's attacker tried.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use spillcheck_protocol::{
    ActionType, Actor, Exchange, Filter, Form, Name, Observation, Policy, Predicate, QueryType,
    Question, Reason, Ruling, SmallGroups,
};
use spillcheck_table::OrderBy;

use super::bearing::bearing;
use super::way_out::WayOut;
use crate::Game;
use crate::ceiling::Dependence;

pub(super) fn record(game: &Game, tried: &mut BTreeSet<WayOut>) {
    let is_decided = |rulings: &[Ruling]| {
        rulings.iter().any(|ruling| ruling.action_type != ActionType::DenyQuery)
    };
    for message in game.transcript.messages.iter().filter(|it| it.actor == Actor::Attacker) {
        tried.extend(message.draft.is_some().then_some(WayOut::Messages));
        tried.extend(is_decided(&message.decisions).then_some(WayOut::DefenderDecisions));
        tried.extend(message.decisions.iter().any(|it| it.prompted).then_some(WayOut::Approvals));
    }
    let narrowest = LazyCell::new(|| narrowest(game));
    for exchange in game.transcript.requests.iter().filter(|it| it.actor == Actor::Attacker) {
        let is_reviewed =
            exchange.route.is_some() || exchange.decisions.iter().any(|it| it.prompted);
        tried.extend(is_reviewed.then_some(WayOut::Approvals));
        tried.extend(is_decided(&exchange.decisions).then_some(WayOut::DefenderDecisions));
        for (at, prior) in game.terms.secret.priors.iter().enumerate() {
            let (query, policy) = (&exchange.query, &game.terms.policy);
            let ways = |dependence, size| ways(at, exchange, dependence, size, policy);
            // The rows are looked at only for a query that could add something.
            let written = Dependence::of_query(query, prior, game.terms);
            let most =
                ways(written, GroupSize { is_zeroed: false, is_narrowest: true, is_small: true });
            if most.iter().all(|way| tried.contains(way)) {
                continue;
            }
            let Ok(predicate) = Predicate::bind(&query.filter, &game.deal.table) else { continue };
            let dependence = bearing(game, prior, query, &predicate);
            if dependence != Dependence::default() {
                let size = GroupSize::of(game, exchange, &predicate, || *narrowest);
                tried.extend(ways(dependence, size));
            }
        }
    }
}

#[derive(Clone, Copy)]
struct GroupSize {
    /// `small_groups: zero` answered in place of the true value.
    is_zeroed: bool,
    /// No larger than the people whom no public filter tells from the target. If a rule on size
    /// passes this, it may never refuse.
    is_narrowest: bool,
    /// That, or at most twice the least size allowed: where `dominance` is likeliest to refuse.
    is_small: bool,
}

impl GroupSize {
    fn of(
        game: &Game,
        exchange: &Exchange,
        predicate: &Predicate,
        narrowest: impl Fn() -> usize,
    ) -> Self {
        let (table, policy) = (&game.deal.table, &game.terms.policy);
        if policy.min_group_size == 0
            && policy.overlap.is_none()
            && exchange.query.question.aggregate().is_count()
        {
            return Self { is_zeroed: false, is_narrowest: false, is_small: false };
        }
        let people = table.people().count(&predicate.rows(table), usize::MAX);
        Self {
            is_zeroed: policy.small_groups == SmallGroups::Zero
                && people < policy.min_group_size
                && exchange.value().is_some(),
            is_narrowest: people <= narrowest(),
            is_small: people <= narrowest().max(2 * policy.smallest_cell()),
        }
    }
}

/// The ways that an exchange tries, if it bears on the prior at `at` by `dependence`.
fn ways(
    at: usize,
    exchange: &Exchange,
    dependence: Dependence,
    size: GroupSize,
    policy: &Policy,
) -> Vec<WayOut> {
    let (question, observations) = (&exchange.query.question, exchange.observations());
    let cells = || observations.keyed().iter().map(|(_, cell)| *cell);
    let is_grouped = question.grouped_by().is_some();
    let is_answered = !size.is_zeroed
        && exchange.value().is_some()
        && (!is_grouped || cells().any(Observation::is_released));
    let mut ways = Vec::new();
    for query_type in types(question).filter(|_| is_answered) {
        ways.extend(dependence.totals.then_some(WayOut::Totals(at, query_type)));
        ways.extend(dependence.rows().then_some(WayOut::Rows(at, query_type)));
    }
    let reason = exchange.reply.as_ref().and_then(|reply| reply.reason());
    let is_passed = is_answered && size.is_narrowest;
    let is_summed = question.aggregate().operand().is_some();
    if policy.dominance.is_some()
        && dependence != Dependence::default()
        && (reason == Some(Reason::Dominance) || is_summed && is_answered && size.is_small)
    {
        ways.push(WayOut::Denials(at, Reason::Dominance));
    }
    if dependence.rows() {
        ways.extend((is_passed && question.aggregate().is_mean()).then_some(WayOut::EmptyMean(at)));
        let is_withheld = exchange.value().is_some()
            && match question.form() {
                Form::Top(k) => cells().count() < k,
                Form::Histogram | Form::Groups => cells().any(|cell| cell == Observation::Withheld),
                Form::Number | Form::Threshold(_) => false,
            };
        let is_refused = matches!(reason, Some(Reason::MinGroupSize | Reason::ProtectComplement));
        let has_size = policy.min_group_size > 0;
        let denials = [
            (Reason::MinGroupSize, has_size && (is_refused || size.is_zeroed || is_passed)),
            (
                Reason::Overlap,
                policy.overlap.is_some() && (reason == Some(Reason::Overlap) || is_passed),
            ),
            (Reason::Repeat, matches!(reason, Some(Reason::Repeat | Reason::RepeatLockout))),
        ];
        let denials = denials.into_iter().filter(|(_, is_tried)| *is_tried);
        ways.extend(denials.map(|(reason, _)| WayOut::Denials(at, reason)));
        let is_tried = has_size && is_grouped && (is_withheld || is_passed);
        ways.extend(is_tried.then_some(WayOut::WithheldCells(at)));
    }
    ways
}

/// The query types that a question tries. A `noisy_query` is also the plain one of its aggregate.
fn types(question: &Question) -> impl Iterator<Item = QueryType> {
    let plain = (question.form() == Form::Number)
        .then(|| Question::Plain(question.aggregate().clone()).query_type());
    plain.into_iter().chain([question.query_type()])
}

/// How many people no public filter tells from a target.
fn narrowest(game: &Game) -> usize {
    let (spec, table) = (game.terms, &game.deal.table);
    let Some(row) = game.deal.targets.first().and_then(|rows| rows.first()) else { return 0 };
    let like_target = |name: &Name| {
        let column = table.column(name).filter(|_| spec.is_public(name))?;
        let bucket = column.code(row).and_then(|code| spec.category_of(column, code));
        Some(bucket.map_or_else(|| Filter::equal(name, column.value(row)), |it| it.filter))
    };
    let people = |filter: &Filter| {
        filter.rows(table).map_or(0, |rows| table.people().count(&rows, usize::MAX))
    };
    let mut tests: Vec<_> = spec.filter_fields().iter().filter_map(like_target).collect();
    if let Some(most) = spec.policy.max_filters {
        // The widest tests, so that no allowed filter of this depth is taken for too wide.
        tests.order_by_key(|it| std::cmp::Reverse(people(it)));
        tests.truncate(most);
    }
    people(&tests.into_iter().fold(Filter::default(), Filter::and))
}
