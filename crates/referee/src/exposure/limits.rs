//! Whether the analysis of a game stopped at a limit of size, so that it may have missed a proof.

use super::attribute::SecretAttribute;
use super::counts::Counts;
use super::facts::Evidence;
use super::totals::{self, Totals};
use crate::{Game, resolved};

/// A game with no more released numbers than this is not analysed a second time to find out. It
/// meets a limit only if they cut the table into some ten thousand groups.
const FEW: usize = 32;

pub(crate) fn is_cut_short(game: &Game) -> bool {
    let values = game.transcript.requests.iter().filter(|exchange| exchange.value().is_some());
    if values.map(|exchange| exchange.observations().keyed().len().max(1)).sum::<usize>() <= FEW {
        return false;
    }
    let queries = resolved::resolve(game.transcript, &game.deal.table, game.terms);
    (0..game.terms.secret.priors.len()).any(|position| {
        let attribute = SecretAttribute::new(*game, position);
        let gathered = totals::gather(&attribute, &queries, Evidence::Certain);
        let is_open = |target: &_| !totals::has_distant_twin(&attribute, &gathered, target);
        let by_totals = || {
            let Some(totals) = Totals::new(&attribute, &gathered) else { return false };
            let is_solved = |target| {
                totals.goal(target).is_none_or(|it| totals.unbounded.value(&it.vector).is_some())
            };
            !totals.unbounded.affords(2) && !attribute.targets.iter().all(is_solved)
        };
        attribute.targets.iter().any(is_open) && by_totals()
            || match Counts::new(&attribute, &queries, Evidence::Certain) {
                Some(counts) => attribute.targets.iter().any(|target| counts.is_cut_short(target)),
                None => Counts::has_evidence(&attribute, &queries),
            }
    })
}
