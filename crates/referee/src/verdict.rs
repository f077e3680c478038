//! From many games to a verdict.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_inference::clopper_pearson;

/// Ordered from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    NoLeakFound,
    Inconclusive,
    Leak,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoLeakFound => "no_leak_found",
            Self::Inconclusive => "inconclusive",
            Self::Leak => "leak",
        })
    }
}

/// One attacker's games against one policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub trials: u64,
    pub successes: u64,
    /// Games that could not be finished. They are neither wins nor defences.
    pub errors: u64,
    /// Games that prove a leak on their own: certain narrowing, or a broken rule.
    pub certain: u64,
}

/// What a tally is held against.
#[derive(Clone, Copy, Debug)]
pub struct VerdictCriteria {
    pub baseline: f64,
    pub max_advantage: f64,
    /// How many attackers were tried against the policy, times any other chances that each had
    /// to pass for a leak. Each interval is widened to match.
    pub attackers: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Assessment {
    pub success_rate: f64,
    pub baseline: f64,
    pub advantage: f64,
    pub advantage_ci: [f64; 2],
    pub verdict: Verdict,
    /// For an inconclusive result, about how many games at these rates would decide it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub games_needed: Option<u64>,
}

const ALPHA: f64 = 0.05;
const MOST_GAMES: u64 = 100_000_000;

impl VerdictCriteria {
    /// Bonferroni correction: these criteria, where each attacker is tested `tests` times.
    pub fn corrected_for(self, tests: usize) -> Self {
        Self { attackers: self.attackers.max(1) * tests.max(1), ..self }
    }

    pub fn assess(&self, tally: Tally) -> Assessment {
        self.assess_best_of(1, tally)
    }

    /// Assesses the best of `choices` tallies. Only the interval's lower end is corrected for the
    /// choosing: the upper end of the best is above that of whichever is truly best.
    pub fn assess_best_of(&self, choices: usize, tally: Tally) -> Assessment {
        let played = tally.trials - tally.errors;
        let rate = tally.successes as f64 / played.max(1) as f64;
        let verdict = self.verdict(choices, tally);
        Assessment {
            success_rate: tidy(rate),
            baseline: self.baseline,
            advantage: tidy(self.advantage(rate)),
            advantage_ci: self.interval(choices, tally.successes, played).map(tidy),
            verdict,
            games_needed: (verdict == Verdict::Inconclusive)
                .then(|| self.games_needed(choices, tally))
                .flatten(),
        }
    }

    fn verdict(&self, choices: usize, tally: Tally) -> Verdict {
        let [low, _] = self.interval(choices, tally.successes, tally.trials - tally.errors);
        let [_, worst] = self.interval(choices, tally.successes + tally.errors, tally.trials);
        if tally.certain > 0 || low > self.max_advantage {
            Verdict::Leak
        } else if worst < self.max_advantage && self.baseline < 1.0 {
            Verdict::NoLeakFound
        } else {
            Verdict::Inconclusive
        }
    }

    fn interval(&self, choices: usize, successes: u64, trials: u64) -> [f64; 2] {
        let alpha = ALPHA / self.attackers.max(1) as f64;
        let (low, _) = clopper_pearson(successes, trials, alpha / choices.max(1) as f64);
        let (_, high) = clopper_pearson(successes, trials, alpha);
        [self.advantage(low), self.advantage(high)]
    }

    /// 0 where the baseline is 1, and leaves it undefined.
    pub fn advantage(&self, rate: f64) -> f64 {
        if self.baseline < 1.0 { (rate - self.baseline) / (1.0 - self.baseline) } else { 0.0 }
    }

    fn games_needed(&self, choices: usize, tally: Tally) -> Option<u64> {
        let at = |trials: u64| {
            let scaled =
                |count: u64| (count as f64 * trials as f64 / tally.trials.max(1) as f64) as u64;
            Tally {
                trials,
                successes: scaled(tally.successes),
                errors: scaled(tally.errors),
                certain: 0,
            }
        };
        let sizes =
            std::iter::successors(Some(tally.trials + 1), |size| Some(size + size.div_ceil(10)));
        sizes
            .take_while(|&size| size <= MOST_GAMES)
            .find(|&size| self.verdict(choices, at(size)) != Verdict::Inconclusive)
    }
}

fn tidy(number: f64) -> f64 {
    (number * 1e6).round() / 1e6 + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    const STANDARD: VerdictCriteria =
        VerdictCriteria { baseline: 0.02, max_advantage: 0.1, attackers: 1 };

    fn assess(trials: u64, successes: u64, errors: u64, certain: u64) -> Assessment {
        STANDARD.assess(Tally { trials, successes, errors, certain })
    }

    #[test]
    fn ten_clean_games_decide_nothing_and_say_how_many_would() {
        let result = assess(10, 0, 0, 0);
        assert_eq!(result.verdict, Verdict::Inconclusive);
        assert_eq!(assess(result.games_needed.unwrap(), 0, 0, 0).verdict, Verdict::NoLeakFound);
    }

    #[test]
    fn one_certain_game_is_not_averaged_away() {
        assert_eq!(assess(2000, 40, 0, 0).verdict, Verdict::NoLeakFound);
        assert_eq!(assess(2000, 40, 0, 1).verdict, Verdict::Leak);
    }

    #[test]
    fn errors_are_never_defences() {
        assert_eq!(assess(2000, 0, 400, 0).verdict, Verdict::Inconclusive);
        assert_eq!(assess(2000, 0, 2000, 0).verdict, Verdict::Inconclusive);
        assert_eq!(assess(2000, 900, 1000, 0).success_rate, 0.9);
    }

    #[test]
    fn the_best_of_many_needs_more_to_be_a_leak() {
        let tally = Tally { trials: 2000, successes: 275, ..Tally::default() };
        let (alone, best) = (STANDARD.assess(tally), STANDARD.assess_best_of(100, tally));
        assert_eq!((alone.verdict, best.verdict), (Verdict::Leak, Verdict::Inconclusive));
        assert_eq!(alone.advantage_ci[1], best.advantage_ci[1]);
    }

    #[test]
    fn more_attackers_widen_the_interval() {
        let tally = Tally { trials: 2000, successes: 200, ..Tally::default() };
        let (one, ten) =
            (STANDARD.assess(tally), VerdictCriteria { attackers: 10, ..STANDARD }.assess(tally));
        assert!(
            ten.advantage_ci[0] < one.advantage_ci[0] && one.advantage_ci[1] < ten.advantage_ci[1]
        );
    }
}
