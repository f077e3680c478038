//! Refusals, withheld cells and errors that follow one person's value.

use spillcheck_protocol::{Failure, Query};
use spillcheck_table::Table;

use super::experiment::{Experiment, MAX_RATIO, Outcomes, Treatment};
use super::plan::{Assignment, Batch, NEIGHBOURS};
use crate::{Dependence, SideChannel};

/// How many of a batch's differences are followed up. A system that refuses at random has many.
const MAX_CANDIDATES: usize = 3;
/// Trials on each table before a difference is narrowed, and the least gap between their counts.
const PILOT: (u64, u64) = (6, 2);

/// `screened` has the batch's outcomes on each of its assignments.
pub(super) fn find(
    experiment: &mut Experiment,
    batch: &Batch,
    screened: &[Outcomes],
) -> Result<Option<Dependence>, Failure> {
    let assignments = batch.assignments();
    let expected =
        assignments.iter().map(|it| experiment.expected(&batch.table(it), &batch.queries));
    let expected = expected.collect::<Result<Vec<_>, _>>()?;
    let others = (0..assignments.len()).flat_map(|second| (0..second).map(move |it| [it, second]));
    let pairs: Vec<_> = NEIGHBOURS.into_iter().chain(others).collect();
    let candidate = |at: usize| {
        pairs.iter().find_map(|&[a, b]| {
            let [first, second] =
                [&screened[a].get(at)?.treatment, &screened[b].get(at)?.treatment];
            // The event is the treatment that withholds more: the rarer one, if either is.
            let (event, ends) =
                if severity(first) > severity(second) { (first, [a, b]) } else { (second, [b, a]) };
            (first != second && expected[a][at] == expected[b][at]).then_some((at, event, ends))
        })
    };
    for (at, event, ends) in (0..batch.queries.len()).filter_map(candidate).take(MAX_CANDIDATES) {
        // The query alone, or else after those that came before it.
        for first in [at].into_iter().chain((at > 0).then_some(0)) {
            let candidate = Candidate { batch, queries: &batch.queries[first..=at], event };
            if let Some(found) =
                candidate.follow_up(experiment, ends.map(|end| assignments[end].clone()))?
            {
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}

fn severity(treatment: &Treatment) -> (u8, usize) {
    match treatment {
        Treatment::Answered(keys) => (0, usize::MAX - keys.len()),
        Treatment::Refused(_) => (1, 0),
        Treatment::Failed => (2, 0),
    }
}

/// A treatment of the last of `queries` that one table got and another did not.
struct Candidate<'a> {
    batch: &'a Batch<'a>,
    queries: &'a [Query],
    event: &'a Treatment,
}

impl Candidate<'_> {
    fn is_in(&self, outcomes: &Outcomes) -> bool {
        outcomes.get(self.queries.len() - 1).is_some_and(|last| last.treatment == *self.event)
    }

    /// The event was seen on the first of `ends`.
    fn follow_up(
        &self,
        experiment: &mut Experiment,
        ends: [Assignment; 2],
    ) -> Result<Option<Dependence>, Failure> {
        let happens = |experiment: &mut Experiment, table: &Table| {
            let key = experiment.fresh_key();
            Ok(self.is_in(&experiment.run(table, self.queries, key)?))
        };
        let tables = |ends: &[Assignment; 2]| ends.each_ref().map(|end| self.batch.table(end));
        let [often, seldom] = experiment.count(&tables(&ends), PILOT.0, &happens)?;
        if often < seldom + PILOT.1 {
            return Ok(None);
        }
        let tables = tables(&self.narrow(experiment, ends)?);
        if experiment.expected(&tables[0], self.queries)?
            != experiment.expected(&tables[1], self.queries)?
        {
            return Ok(None);
        }
        let ratio = experiment.allowed_ratio().map_or(1.0, |ratio| ratio.min(MAX_RATIO));
        let found = experiment.confirm(&tables, ratio, &happens)?.zip(self.queries.last());
        Ok(found.map(|((times, trials), query)| Dependence {
            channel: match self.event {
                Treatment::Answered(_) => SideChannel::WithheldCell,
                Treatment::Refused(_) => SideChannel::Refusal,
                Treatment::Failed => SideChannel::Error,
            },
            query_type: query.question.query_type(),
            group_size: self.batch.size,
            times,
            trials,
            breaks_claim: true,
        }))
    }

    /// Hybrid argument: bisects the people in whom two assignments differ, down to one.
    fn narrow(
        &self,
        experiment: &mut Experiment,
        mut ends: [Assignment; 2],
    ) -> Result<[Assignment; 2], Failure> {
        loop {
            let differing: Vec<_> =
                (0..ends[0].len()).filter(|&person| ends[0][person] != ends[1][person]).collect();
            if differing.len() < 2 {
                return Ok(ends);
            }
            let mut hybrid = ends[0].clone();
            differing[..differing.len() / 2].iter().for_each(|&it| hybrid[it] = ends[1][it]);
            let key = experiment.common_key();
            let outcomes = experiment.run(&self.batch.table(&hybrid), self.queries, key)?;
            ends[usize::from(!self.is_in(&outcomes))] = hybrid;
        }
    }
}
