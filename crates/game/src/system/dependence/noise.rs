//! Noise whose spread follows one person's value, as when it is scaled to the data.
//!
//! The spread is read from the gap between two sessions' answers. That needs no true value, so
//! differential privacy bounds it: two sessions spend ε twice.

use spillcheck_protocol::{Failure, Query};
use spillcheck_table::Table;

use super::experiment::{Experiment, MAX_RATIO, Outcomes};
use super::plan::{Batch, NEIGHBOURS};
use crate::{Dependence, SideChannel};

/// Spreads that are closer than this ratio are taken for the same.
const LEAST_RATIO: f64 = 2.5;
/// Gaps on each table from which the cut between them is chosen.
const PILOT: usize = 5;

/// Follows up the query and the neighbours whose gaps differed most.
pub(super) fn find(
    experiment: &mut Experiment,
    batch: &Batch,
    screened: &[Outcomes],
) -> Result<Option<Dependence>, Failure> {
    let key = experiment.fresh_key();
    let again = experiment.screen_with(batch, key)?;
    let gap_at = |table: usize, at: usize| {
        Some((screened[table].get(at)?.number? - again[table].get(at)?.number?).abs())
    };
    let pairs = NEIGHBOURS.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]);
    let ratios = pairs.flat_map(|ends| (0..batch.queries.len()).map(move |at| (ends, at)));
    let ratios = ratios
        .filter_map(|(ends, at)| Some((gap_at(ends[0], at)? / gap_at(ends[1], at)?, ends, at)));
    let widest =
        ratios.filter(|(ratio, ..)| *ratio > LEAST_RATIO).max_by(|a, b| a.0.total_cmp(&b.0));
    let Some((_, ends, at)) = widest else { return Ok(None) };

    let (assignments, query) = (batch.assignments(), &batch.queries[at]);
    let tables = ends.map(|end| batch.table(&assignments[end]));
    let (loud, quiet) =
        (median_gap(experiment, &tables[0], query)?, median_gap(experiment, &tables[1], query)?);
    if loud <= LEAST_RATIO * quiet {
        return Ok(None);
    }
    // Far enough out in the quieter noise that it is seldom passed there.
    let cut = (4.0 * quiet).min(loud).max(loud / 4.0);
    let is_wide =
        |experiment: &mut Experiment, table: &Table| Ok(gap(experiment, table, query)? > cut);
    let Some(shown) = experiment.confirm(&tables, LEAST_RATIO, &is_wide)? else { return Ok(None) };
    let breach = match experiment.allowed_ratio().map(|ratio| ratio * ratio) {
        Some(ratio) if ratio <= LEAST_RATIO => Some(shown),
        Some(ratio) if ratio <= MAX_RATIO => experiment.confirm(&tables, ratio, &is_wide)?,
        _ => None,
    };
    let (times, trials) = breach.unwrap_or(shown);
    Ok(Some(Dependence {
        channel: SideChannel::Noise,
        query_type: query.question.query_type(),
        group_size: batch.size,
        times,
        trials,
        breaks_claim: breach.is_some(),
    }))
}

/// How far apart the answers of two fresh sessions are; 0 unless both give a number.
fn gap(experiment: &mut Experiment, table: &Table, query: &Query) -> Result<f64, Failure> {
    let mut answer = || {
        let key = experiment.fresh_key();
        let outcomes = experiment.run(table, std::slice::from_ref(query), key)?;
        Ok::<_, Failure>(outcomes.first().and_then(|outcome| outcome.number))
    };
    Ok(answer()?.zip(answer()?).map_or(0.0, |(first, second)| (first - second).abs()))
}

fn median_gap(experiment: &mut Experiment, table: &Table, query: &Query) -> Result<f64, Failure> {
    let mut gaps =
        (0..PILOT).map(|_| gap(experiment, table, query)).collect::<Result<Vec<_>, _>>()?;
    gaps.sort_by(f64::total_cmp);
    Ok(gaps[PILOT / 2])
}
