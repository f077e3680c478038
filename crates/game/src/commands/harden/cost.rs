//! What a policy does to the questions that were asked under the old one.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use spillcheck_protocol::{Failure, GameSpec, Query};
use spillcheck_referee::{Grade, Usefulness};
use spillcheck_scenario::Error;
use spillcheck_table::OrderBy;

use crate::players::Players;
use crate::runner::work;
use crate::setup::GameSetup;

/// The analyst's games hold about this many rows between them.
const ROWS: usize = 20_000;
/// Two true values must be this share of the larger apart for their difference to matter.
const MATERIAL: f64 = 0.05;

#[derive(Clone, Default)]
pub(super) struct Cost {
    pub useful: f64,
    /// The share of differences between answers that come out within half their size.
    pub differences: Option<f64>,
    /// Each kind of question that is lost at times, with the share of it that is.
    pub lost: Vec<(String, f64)>,
}

impl Cost {
    pub fn of(
        setup: &GameSetup,
        players: &Players,
        old: &GameSpec,
        seed: u64,
    ) -> Result<Self, Error> {
        let scenario = setup.scenario;
        let is_steady = scenario.has_workload() && !setup.spec.policy.is_noisy();
        let games = (ROWS / scenario.table.height()).clamp(if is_steady { 1 } else { 8 }, 100);
        let play = |number: usize| {
            let game = setup.sample(seed, number as u64)?;
            let (usefulness, transcript) = work(&game, players, None)?;
            let grades =
                Grade::all(&transcript, &game.challenge.table, old, scenario.utility_tolerance());
            Ok((usefulness, game.workload(), grades))
        };
        let played: Vec<_> =
            (0..games).into_par_iter().map(play).collect::<Result<_, Failure>>()?;
        let (mut kinds, mut differences) = (BTreeMap::<_, Usefulness>::new(), Vec::new());
        for (_, workload, grades) in &played {
            let mut series = HashMap::<_, Vec<_>>::new();
            for (query, grade) in workload.iter().zip(grades) {
                let kind = kinds.entry(describe(query)).or_default();
                *kind = *kind + grade.usefulness;
                series
                    .entry((&query.question, query.filter.columns()))
                    .or_default()
                    .extend(&grade.values);
            }
            differences.extend(series.values().flat_map(|it| survivals(it)));
        }
        let lost =
            kinds.into_iter().map(|(kind, it)| (kind, 1.0 - it.share())).filter(|it| it.1 > 0.0);
        let mut lost: Vec<_> = lost.collect();
        lost.order_by(|a, b| b.1.total_cmp(&a.1));
        let kept = Usefulness {
            questions: differences.len(),
            useful: differences.iter().filter(|it| **it).count(),
            ..Default::default()
        };
        let useful = played.iter().fold(Usefulness::default(), |all, it| all + it.0).share();
        Ok(Self { useful, differences: (kept.questions > 0).then(|| kept.share()), lost })
    }

    /// The lesser of the two shares counts a little too, so that it settles a tie.
    pub fn worth(&self) -> f64 {
        0.75 * self.useful + 0.25 * self.useful.min(self.differences.unwrap_or(1.0))
    }
}

/// Whether each gap between neighbours survives, and the trend from the first to the last. A
/// withheld answer is counted as a lost question, and not here.
fn survivals(values: &[(f64, Option<f64>)]) -> Vec<bool> {
    let shown: Vec<_> = values.iter().filter_map(|&(truth, seen)| Some((truth, seen?))).collect();
    let ends = shown.first().zip(shown.last()).filter(|_| shown.len() > 2);
    let pairs = shown.iter().zip(shown.iter().skip(1)).chain(ends);
    let material = pairs.filter(|(a, b)| (a.0 - b.0).abs() > MATERIAL * a.0.abs().max(b.0.abs()));
    material.map(|(a, b)| ((a.1 - b.1) - (a.0 - b.0)).abs() <= (a.0 - b.0).abs() / 2.0).collect()
}

/// A question with no value in it, such as `mean(salary) by dept, grade`.
fn describe(Query { question, filter }: &Query) -> String {
    let columns = question.grouping().iter().chain(filter.columns()).map(|it| &**it);
    let by = Some(columns.collect::<Vec<_>>().join(", "))
        .filter(|it| !it.is_empty())
        .map(|it| format!(" by {it}"));
    format!(
        "{}({}){}",
        question.query_type(),
        question.aggregate().column().map_or("*", |it| it),
        by.unwrap_or_default()
    )
}
