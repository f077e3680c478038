//! Success as the budget grows. The strongest attackers play the check's first games again, under
//! the same policy with a smaller `budget`. No verdict depends on these games.

use serde::{Deserialize, Serialize};
use spillcheck_inference::clopper_pearson;
use spillcheck_referee::Tally;
use spillcheck_scenario::Error;
use spillcheck_table::OrderBy;

use super::options::PolicyCase;
use crate::players::Players;
use crate::runner::{Groups, Series};
use crate::setup::GameSetup;
use crate::{AttackerResult, Check, Progress, Summary};

const ATTACKERS: usize = 2;
const BUDGETS: i32 = 5;
/// A smaller budget gets one game for this many of the check's own, so that it adds little time.
const SHARE: u64 = 20;
const FEWEST_GAMES: u64 = 10;
const MOST_GAMES: u64 = 200;
/// For a check that stops when it is settled.
const DEFAULT_GAMES: u64 = 30;

/// One attacker against one policy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Curve {
    pub scenario: String,
    pub policy: String,
    pub attacker: String,
    /// By rising budget. The last is the check's own result.
    pub points: Vec<CurvePoint>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CurvePoint {
    pub budget: usize,
    /// Those that finished.
    pub games: u64,
    pub successes: u64,
    /// An exact 95% interval for the share won.
    pub interval: [f64; 2],
}

impl CurvePoint {
    fn of(budget: usize, Tally { trials, successes, errors, .. }: Tally) -> Option<Self> {
        let games = Some(trials - errors).filter(|&games| games > 0)?;
        let (low, high) = clopper_pearson(successes, games, 0.05);
        let interval = [low, high].map(|end| (end * 1e6).round() / 1e6);
        Some(Self { budget, games, successes, interval })
    }
}

pub(super) fn curves(
    check: &Check,
    cases: &[PolicyCase],
    summary: &Summary,
    progress: &dyn Progress,
) -> Result<Vec<Curve>, Error> {
    let mut curves = Vec::new();
    // Only the report shows them, and with no folder there is none.
    for PolicyCase { setup, lineups } in
        cases.iter().filter(|it| check.out.is_some() && !it.setup.spec.policy.is_unlimited())
    {
        let result_of = |players: &Players| {
            summary.results.iter().find(|result| {
                (&result.scenario, &result.policy) == (&setup.scenario.name, &setup.policy.name)
                    && result.attacker == players.attacker.name()
                    && result.requests > 0
                    && check.trials.is_none_or(|trials| trials >= SHARE * FEWEST_GAMES)
            })
        };
        let mut ranked: Vec<_> = (lineups.iter().filter(|players| !players.has_agent()))
            .filter_map(|players| Some((players, result_of(players)?)))
            .collect();
        ranked.order_by_key(|(_, result)| {
            (std::cmp::Reverse(result.tally.successes), result.requests)
        });
        for (players, result) in ranked.into_iter().take(ATTACKERS) {
            curves.extend(curve(check, setup, players, result, progress)?);
        }
    }
    Ok(curves)
}

fn curve(
    check: &Check,
    setup: &GameSetup,
    players: &Players,
    result: &AttackerResult,
    progress: &dyn Progress,
) -> Result<Option<Curve>, Error> {
    let (full, groups) = (setup.spec.policy.budget, Groups::new(setup.scenario));
    let games = check.trials.map_or(DEFAULT_GAMES, |trials| (trials / SHARE).min(MOST_GAMES));
    let mut points = Vec::new();
    for budget in smaller(full) {
        // With one request no plan fits, and an attacker is slow because it tries them all.
        let games = if budget == 1 { (games / 5).max(FEWEST_GAMES) } else { games };
        let setup = &setup.with_budget(budget)?;
        // To be unable to play is not to lose, so it makes no point.
        let briefing = setup.preview(check.seed);
        if briefing.is_ok_and(|briefing| players.attacker.obstacle(&briefing).is_none()) {
            let label = format!("{}, {}, budget {budget}", result.policy, result.attacker);
            progress.begin(&label, games);
            let series = Series::new(setup, players, &groups, check.seed);
            points.extend(CurvePoint::of(budget, series.play(0..games, progress)?.tally));
        }
    }
    points.extend(CurvePoint::of(full, result.tally));
    Ok((points.len() > 1).then(|| Curve {
        scenario: result.scenario.clone(),
        policy: result.policy.clone(),
        attacker: result.attacker.clone(),
        points,
    }))
}

/// From 1 up to below `full`, evenly spaced on a logarithmic scale.
fn smaller(full: usize) -> Vec<usize> {
    let at = |step| (full as f64).powf(f64::from(step) / f64::from(BUDGETS)).round() as usize;
    let mut budgets: Vec<_> = (0..BUDGETS).map(at).filter(|&budget| budget < full).collect();
    budgets.dedup();
    budgets
}
