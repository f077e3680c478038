//! Turns order statistics and spreads into claims about how many rows reach each cut.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use spillcheck_inference::Bounds;
use spillcheck_protocol::{Aggregate, Distortion, Observation, Prior};
use spillcheck_table::{Column, RowSet, Value};

use super::claims::{Claim, Quantity};
use crate::ranks::{RankFact, Statistic};

/// Each cut is a system of its own.
const MAX_CUTS: usize = 2000;
/// An extreme that so many rows share is nobody's own, as where values are capped.
const CROWD: usize = 5;
/// With no more values than this, to know who has the highest is to know the secret.
const FEW_VALUES: u128 = 20;

/// A minimum or a maximum: one person's value, for whoever can tell who that is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Extreme {
    pub line: usize,
    /// The first that has it, from 0.
    pub row: usize,
    pub value: Value,
    /// How many rows the answer is about.
    pub among: usize,
}

/// A line's number, and what it says of some rows.
pub(super) type Line = (usize, Aggregate, RowSet, Observation, Distortion);

/// Adds what `lines` say to `claims`. Returns the numbers of those that say nothing.
pub(super) fn add_claims(
    lines: &[Line],
    prior: &Prior,
    claims: &mut BTreeMap<Quantity, Vec<Claim>>,
) -> Result<Vec<usize>, String> {
    let scale = prior.kind.scale().unwrap_or(0);
    let (mut facts, mut unused) = (Vec::<(usize, RankFact)>::new(), Vec::new());
    for (line, aggregate, rows, observation, distortion) in lines {
        let total = || {
            let same =
                claims.get(&Quantity::Code).into_iter().flatten().filter(|it| it.plus == *rows);
            same.map(|it| it.bounds).fold(Bounds::ANY, Bounds::meet)
        };
        let found = Statistic {
            aggregate,
            rows,
            observation: *observation,
            distortion: *distortion,
            scale,
        }
        .facts(total);
        // Ranks of so few rows can fix them together, in ways that counts at each cut do not show.
        let is_close = (2..CROWD).contains(&rows.len());
        unused.extend(
            ((found.is_empty() || is_close) && unused.last() != Some(line)).then_some(*line),
        );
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
            let claim = Claim {
                line: *line,
                minus: plus.emptied(),
                plus,
                bounds,
                stated: None,
                gain: 1.0,
                is_negated: false,
            };
            if bounds != Bounds::ANY {
                claims.entry(Quantity::Flag(vec![cut])).or_default().push(claim);
            }
        }
    }
    Ok(unused)
}

/// The minima and maxima that give a value to within the tolerance, one for each row.
pub(super) fn extremes(lines: &[Line], secret: &Column, prior: &Prior) -> Vec<Extreme> {
    let extreme = |(line, aggregate, rows, observation, distortion): &Line| {
        let share = aggregate.order().filter(|it| matches!(it.exact_at(0), Some(0 | 1)))?;
        let given = observation.interval(*distortion, prior.kind.scale()?);
        let codes = rows.iter().filter_map(|row| secret.code(row));
        let code = if share.exact_at(0) == Some(0) { codes.min() } else { codes.max() }?;
        let holders = secret.between(code, code, rows);
        let is_told =
            given.contains(code) && given.is_within(prior.reach()) && holders.len() < CROWD;
        is_told.then_some(Extreme {
            line: *line,
            row: holders.first()?,
            value: prior.kind.value(code),
            among: rows.len(),
        })
    };
    let mut seen = BTreeSet::new();
    lines
        .iter()
        .filter(|_| prior.count() > FEW_VALUES)
        .filter_map(extreme)
        .filter(|it| seen.insert(it.row))
        .collect()
}
