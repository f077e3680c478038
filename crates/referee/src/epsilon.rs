//! What an attacker's results say of ε. Each bound holds for any mechanism, whatever it claims.

use spillcheck_inference::clopper_pearson;

/// How often a guess was right, out of how many games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Rate {
    pub right: u64,
    pub games: u64,
}

impl Rate {
    pub fn one(right: bool) -> Self {
        Self { right: right.into(), games: 1 }
    }

    /// The lower end of the exact two-sided interval.
    pub fn at_least(self, alpha: f64) -> f64 {
        clopper_pearson(self.right, self.games, alpha).0
    }
}

impl std::ops::Add for Rate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { right: self.right + other.right, games: self.games + other.games }
    }
}

/// The least ε that explains these results on a secret with two values, one rate for each.
/// It is wrong with probability at most `alpha`.
pub fn epsilon_from_sides(sides: [Rate; 2], alpha: f64) -> f64 {
    let [first, second] = sides.map(|side| side.at_least(alpha));
    tidy(libm::log((first / (1.0 - second)).max(second / (1.0 - first))))
}

/// The same for any one person's secret: ε-privacy multiplies the odds of a win by at most e^ε.
pub fn epsilon_from_wins(wins: Rate, baseline: f64, alpha: f64) -> f64 {
    tidy(log_odds(wins.at_least(alpha)) - log_odds(baseline))
}

/// The largest ε under which no attacker at all can have more than `max_advantage`.
pub fn epsilon_for(max_advantage: f64, baseline: f64) -> f64 {
    tidy(log_odds(baseline + max_advantage * (1.0 - baseline)) - log_odds(baseline))
}

fn log_odds(rate: f64) -> f64 {
    libm::log(rate / (1.0 - rate))
}

/// Rounds down, which is the cautious way for both a lower bound and a limit.
fn tidy(epsilon: f64) -> f64 {
    (epsilon.max(0.0) * 1e4).floor() / 1e4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_errors_in_a_thousand_games_a_side_means_at_least_5_601() {
        let bound = epsilon_from_sides([Rate { right: 1000, games: 1000 }; 2], 0.05);
        assert!((bound - 5.601).abs() < 1e-3, "{bound}");
    }

    #[test]
    fn coin_flips_and_no_games_bound_nothing() {
        assert_eq!(epsilon_from_sides([Rate { right: 500, games: 1000 }; 2], 0.05), 0.0);
        assert_eq!(epsilon_from_sides([Rate::default(); 2], 0.05), 0.0);
        assert_eq!(epsilon_from_wins(Rate { right: 20, games: 1000 }, 0.02, 0.05), 0.0);
    }

    #[test]
    fn an_advantage_of_a_tenth_on_a_fair_bit_allows_0_2() {
        assert_eq!(epsilon_for(0.1, 0.5), 0.2006);
    }
}
