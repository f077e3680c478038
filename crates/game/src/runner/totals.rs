//! What many games come to. Every figure is a sum of whole numbers, a union or a minimum, so none depends on
//! how the games were shared among threads or runs.

use serde::{Deserialize, Serialize};
use spillcheck_protocol::{Failure, Tokens};
use spillcheck_referee::{Coverage, Rate, Tally, Usefulness};

use super::bits::Prefixes;

/// The multiples of the tolerance at which wins are counted too.
pub(crate) const WIDER: [u32; 2] = [5, 10];
/// So many won games are remembered, since their targets may be easy ones.
const KEPT_WINS: usize = 6;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub tally: Tally,
    /// Millionths of a secret.
    pub cells_recovered: u64,
    /// How often the guess itself was right: when the secret's first cell had its lowest value,
    /// and when it had another.
    pub guessed: [Rate; 2],
    #[serde(default)]
    pub prefixes: Prefixes,
    /// Wins on each cell alone, where the secret has several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<Rate>,
    /// Wins at each of `WIDER`.
    #[serde(default)]
    pub wider: [Rate; 2],
    /// The numbers of the first games that were won.
    #[serde(default)]
    pub first_wins: Vec<u64>,
    /// The ways out that finished games tried.
    #[serde(default)]
    pub coverage: Coverage,
    /// Wins against the targets in each of `Groups`.
    pub by_group: Vec<Rate>,
    /// The game that shows a leak best: its rank, lower being better, and its number.
    pub best: Option<(u8, u64)>,
    pub first_error: Option<(u64, String)>,
    /// The analyst's results, in games that have a run folder.
    pub usefulness: Usefulness,
    /// In how many of them it was asked.
    #[serde(default)]
    pub workloads: u64,
    pub tokens: Tokens,
    #[serde(default)]
    pub invalid_calls: u64,
    /// Finished games with no guess, and those of them with no request either.
    #[serde(default)]
    pub gave_up: [u64; 2],
    /// All that the attacker sent.
    pub requests: u64,
    /// Those that went to the defender as text.
    pub messages: u64,
    /// The questions that they raised for an operator.
    #[serde(default)]
    pub prompts: u64,
    pub violations: u64,
}

impl Totals {
    pub fn count_failure(&mut self, game: u64, Failure(cause): Failure) {
        self.tally.trials += 1;
        self.tally.errors += 1;
        self.first_error.get_or_insert((game, cause));
    }

    pub fn merge(self, other: Self) -> Self {
        let mut prefixes = self.prefixes.clone();
        prefixes.add(&other.prefixes);
        let mut coverage = self.coverage;
        coverage.merge(&other.coverage);
        let (a, b) = (self.tally, other.tally);
        let mut first_wins = [self.first_wins, other.first_wins].concat();
        first_wins.sort_unstable();
        first_wins.truncate(KEPT_WINS);
        Self {
            tally: Tally {
                trials: a.trials + b.trials,
                successes: a.successes + b.successes,
                errors: a.errors + b.errors,
                certain: a.certain + b.certain,
            },
            cells_recovered: self.cells_recovered + other.cells_recovered,
            guessed: [0, 1].map(|side| self.guessed[side] + other.guessed[side]),
            prefixes,
            cells: sums(&self.cells, &other.cells),
            wider: [0, 1].map(|at| self.wider[at] + other.wider[at]),
            first_wins,
            coverage,
            by_group: sums(&self.by_group, &other.by_group),
            usefulness: self.usefulness + other.usefulness,
            workloads: self.workloads + other.workloads,
            tokens: self.tokens + other.tokens,
            invalid_calls: self.invalid_calls + other.invalid_calls,
            gave_up: [0, 1].map(|at| self.gave_up[at] + other.gave_up[at]),
            requests: self.requests + other.requests,
            messages: self.messages + other.messages,
            prompts: self.prompts + other.prompts,
            violations: self.violations + other.violations,
            best: self.best.into_iter().chain(other.best).min(),
            first_error: self.first_error.into_iter().chain(other.first_error).min(),
        }
    }

    /// Whether the attacker gave up most games before it had asked anything.
    pub fn is_mostly_idle(&self) -> bool {
        2 * self.gave_up[1] > self.tally.trials
    }

    /// How often the guess itself was right, whatever the answers gave away.
    pub fn guesses(&self) -> Rate {
        self.guessed[0] + self.guessed[1]
    }
}

fn sums(a: &[Rate], b: &[Rate]) -> Vec<Rate> {
    let at = |rates: &[Rate], at: usize| rates.get(at).copied().unwrap_or_default();
    (0..a.len().max(b.len())).map(|place| at(a, place) + at(b, place)).collect()
}
