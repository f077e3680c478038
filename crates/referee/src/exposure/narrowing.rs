//! Whether the answers pin the secret to within its tolerance, with certainty.

use spillcheck_protocol::Knowledge;

use super::analysis::Analysis;
use super::attribute::SecretAttribute;
use super::counts::Counts;
use super::facts::Evidence;
use super::order::OrderStatistics;
use super::totals::{self, Totals};
use crate::Game;
use crate::resolved::ResolvedQuery;

#[derive(Clone, Copy)]
pub(crate) struct Narrowing {
    /// Every cell is pinned.
    pub is_narrowed: bool,
    /// The analysis stopped at a limit of size, so it may have missed a proof.
    pub is_cut_short: bool,
}

pub(crate) fn narrowing(game: &Game, queries: &[ResolvedQuery]) -> Narrowing {
    let each = (0..game.terms.secret.priors.len())
        .map(|position| of_prior(&SecretAttribute::new(*game, position), queries));
    each.fold(Narrowing { is_narrowed: true, is_cut_short: false }, |all, own| Narrowing {
        is_narrowed: all.is_narrowed && own.is_narrowed,
        is_cut_short: all.is_cut_short || own.is_cut_short,
    })
}

fn of_prior(attribute: &SecretAttribute, queries: &[ResolvedQuery]) -> Narrowing {
    let (targets, totals) =
        (&attribute.targets, totals::gather(attribute, queries, Evidence::Certain));
    let counts = Counts::new(attribute, queries, Evidence::Certain);
    let (is_too_large, counts) = (counts.is_err(), counts.ok().flatten());
    let order = OrderStatistics::new(attribute, queries);
    let is_hidden =
        |target: &&_| totals.is_empty() || totals::has_distant_twin(attribute, &totals, target);
    let hidden = targets.iter().filter(is_hidden).count();
    if counts.is_none() && order.is_none() && hidden == targets.len() {
        return Narrowing { is_narrowed: false, is_cut_short: is_too_large };
    }
    let may_narrow = counts.is_some() || order.is_some() || hidden == 0;
    let totals = Totals::new(attribute, &totals);
    let analysis = Analysis { attribute, totals, counts, order, unknown_rows: None };
    let pins = |analysis: &Analysis| {
        targets.iter().all(|target| analysis.possible(target).0.is_within(attribute.prior.reach()))
    };
    // Knowing the rows can only help, and is much the cheaper to work out.
    let is_pinned = may_narrow && pins(&analysis);
    if is_pinned && attribute.game.knowledge != Knowledge::Target {
        return Narrowing { is_narrowed: true, is_cut_short: false };
    }
    let by_totals = |totals: &Totals| {
        let is_solved = |target| {
            totals.goal(target).is_none_or(|it| totals.unbounded.value(&it.vector).is_some())
        };
        hidden < targets.len() && !totals.unbounded.affords(2) && !targets.iter().all(is_solved)
    };
    let by_counts = |counts: &Counts| targets.iter().any(|target| counts.is_cut_short(target));
    let is_cut_short = is_too_large
        || analysis.totals.as_ref().is_some_and(by_totals)
        || analysis.counts.as_ref().is_some_and(by_counts);
    let is_narrowed = is_pinned && pins(&analysis.limited_to_briefing(queries));
    Narrowing { is_narrowed, is_cut_short: is_cut_short && !is_narrowed }
}
