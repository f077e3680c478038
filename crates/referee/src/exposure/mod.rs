//! What the released answers give away, whether or not the attacker noticed.

mod analysis;
mod attribute;
mod cell;
mod counts;
mod facts;
mod hypothetical;
mod narrowing;
mod noise;
mod order;
mod proof;
mod readings;
mod shape;
mod totals;
mod unknown_rows;

use std::collections::BTreeSet;

use spillcheck_protocol::Knowledge;
use spillcheck_table::Partition;

use crate::Game;
use crate::resolved::ResolvedQuery;
use analysis::Analysis;
use attribute::SecretAttribute;
use counts::Counts;
use facts::Evidence;
use totals::Totals;

pub use cell::Exposure;
pub(crate) use narrowing::{Narrowing, narrowing};
pub use proof::ProofTerm;
pub(crate) use shape::Shape;

/// The exposure of each cell of the secret.
pub(crate) fn analyse(game: &Game, queries: &[ResolvedQuery]) -> Vec<Exposure> {
    let priors = game.terms.secret.priors.len();
    let mut cells = vec![Exposure::default(); game.deal.truth.len()];
    for position in 0..priors {
        let attribute = SecretAttribute::new(*game, position);
        let analysis =
            Analysis::new(&attribute, queries, Evidence::Certain).limited_to_briefing(queries);
        let errors = standard_errors(&attribute, queries);
        for (at, (target, standard_error)) in attribute.targets.iter().zip(errors).enumerate() {
            cells[at * priors + position] =
                Exposure { standard_error, ..analysis.exposure(target) };
        }
    }
    cells
}

/// How many other people have a secret column pinned down for one who knows the public rows.
pub(crate) fn others_exposed(game: &Game, queries: &[ResolvedQuery]) -> usize {
    let (game, mut people) = (Game { knowledge: Knowledge::PublicRows, ..*game }, BTreeSet::new());
    for position in 0..game.terms.secret.priors.len() {
        let attribute = SecretAttribute::new(game, position);
        let analysis = Analysis::new(&attribute, queries, Evidence::Certain);
        people.extend(analysis.totals.iter().flat_map(Totals::others_exposed));
        people.extend(analysis.counts.iter().flat_map(Counts::others_exposed));
    }
    people.len()
}

/// The number of people in the smallest group that the answered sets mark off.
pub(crate) fn smallest_group(game: &Game, queries: &[ResolvedQuery]) -> Option<usize> {
    let table = &game.deal.table;
    let sets = queries.iter().flat_map(ResolvedQuery::answered).map(|part| &part.contributors);
    let cells = Partition::of(table.height(), sets);
    let fewest = |least, cell| cells.people(cell, table.people(), least);
    (!cells.is_empty()).then(|| (0..cells.len()).fold(usize::MAX, fewest))
}

fn standard_errors(attribute: &SecretAttribute, queries: &[ResolvedQuery]) -> Vec<Option<f64>> {
    let spec = attribute.game.terms;
    let Some(scale) = attribute.prior.kind.scale().filter(|_| {
        spec.policy.is_noisy() || spec.policy.counts.is_some_and(|it| it.noise.is_some())
    }) else {
        return vec![None; attribute.targets.len()];
    };
    let Analysis { totals, counts, .. } = Analysis::new(attribute, queries, Evidence::Noisy);
    let of_totals =
        totals.as_ref().and_then(|totals| noise::precision(&totals.facts, attribute.table(), spec));
    let of_counts =
        counts.as_ref().and_then(|counts| noise::precision(&counts.facts, attribute.table(), spec));
    let error = |target| {
        let by_totals =
            || noise::standard_error(of_totals.as_ref()?, &totals.as_ref()?.goal(target)?, scale);
        let by_counts =
            || noise::standard_error(of_counts.as_ref()?, &counts.as_ref()?.goal(target)?, scale);
        by_totals().into_iter().chain(by_counts()).reduce(f64::min)
    };
    attribute.targets.iter().map(error).collect()
}
