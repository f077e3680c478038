//! Turns order statistics and spreads into claims about how many rows reach each cut.

use std::collections::{BTreeMap, BTreeSet};

use spillcheck_inference::Bounds;
use spillcheck_protocol::{Aggregate, Distortion, Observation, Prior};
use spillcheck_table::RowSet;

use super::claims::{Claim, Quantity};
use crate::ranks::{RankFact, Statistic};

/// Each cut is a system of its own.
const MAX_CUTS: usize = 2000;

/// A line's number, and what it says of some rows.
pub(super) type Line = (usize, Aggregate, RowSet, Observation);

/// Adds what `lines` say to `claims`. Returns the numbers of those that say nothing.
pub(super) fn add_claims(
    lines: &[Line],
    prior: &Prior,
    claims: &mut BTreeMap<Quantity, Vec<Claim>>,
) -> Result<Vec<usize>, String> {
    let (scale, distortion) = (prior.kind.scale().unwrap_or(0), Distortion::default());
    let (mut facts, mut unused) = (Vec::<(usize, RankFact)>::new(), Vec::new());
    for (line, aggregate, rows, observation) in lines {
        let total = || {
            let same =
                claims.get(&Quantity::Code).into_iter().flatten().filter(|it| it.plus == *rows);
            same.map(|it| it.bounds).fold(Bounds::ANY, Bounds::meet)
        };
        let found = Statistic { aggregate, rows, observation: *observation, distortion, scale }
            .facts(total);
        unused.extend((found.is_empty() && unused.last() != Some(line)).then_some(*line));
        facts.extend(found.into_iter().map(|fact| (*line, fact)));
    }
    let cuts: BTreeSet<_> = facts.iter().filter_map(|(_, fact)| fact.cut()).collect();
    if cuts.len() > MAX_CUTS {
        return Err(format!(
            "its order statistics cut the values at more than {MAX_CUTS} points, which is too many to solve at once"
        ));
    }
    for cut in cuts {
        // Only sets that share a row with one that was cut here can add to what that says.
        let here = facts.iter().filter(|(_, fact)| fact.cut() == Some(cut));
        let near = here.map(|(_, fact)| fact.rows.clone()).reduce(|all, rows| &all | &rows);
        for (line, fact) in facts
            .iter()
            .filter(|(_, fact)| near.as_ref().is_some_and(|it| it.common(&fact.rows) > 0))
        {
            let (bounds, plus) = (fact.reaching(cut), fact.rows.clone());
            let claim =
                Claim { line: *line, minus: plus.emptied(), plus, bounds, stated: None, gain: 1.0 };
            if bounds != Bounds::ANY {
                claims.entry(Quantity::Flag(vec![cut])).or_default().push(claim);
            }
        }
    }
    Ok(unused)
}
