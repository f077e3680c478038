use statrs::function::beta::checked_beta_reg;

/// The exact two-sided interval for a success rate, missing with probability at most `alpha`.
///
/// Ends are rounded outwards to six places, which keeps them the same on every platform.
pub fn clopper_pearson(successes: u64, trials: u64, alpha: f64) -> (f64, f64) {
    let lower = |wins: u64| (lower_end(wins, trials, alpha / 2.0) * 1e6).floor();
    (lower(successes) / 1e6, (1e6 - lower(trials.saturating_sub(successes))) / 1e6)
}

/// The rate at which `successes` or more have probability `tail`.
fn lower_end(successes: u64, trials: u64, tail: f64) -> f64 {
    if successes == 0 {
        return 0.0;
    }
    let (a, b) = (successes as f64, (trials + 1).saturating_sub(successes) as f64);
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        match checked_beta_reg(a, b, middle) {
            Ok(probability) if probability < tail => low = middle,
            _ => high = middle,
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_wins_in_ten_games_still_allows_31_percent() {
        assert_eq!(clopper_pearson(0, 10, 0.05), (0.0, 0.308498));
    }

    #[test]
    fn matches_the_binomial_tail_summed_by_hand() {
        let (low, high) = clopper_pearson(5, 20, 0.05);
        let at_most = |wins: i32, p: f64| -> f64 {
            let choose =
                |k: i32| (0..k).map(|i| f64::from(20 - i) / f64::from(i + 1)).product::<f64>();
            (0..=wins).map(|k| choose(k) * p.powi(k) * (1.0 - p).powi(20 - k)).sum()
        };
        assert!((1.0 - at_most(4, low) - 0.025).abs() < 1e-5);
        assert!((at_most(5, high) - 0.025).abs() < 1e-5);
    }

    #[test]
    fn holds_up_at_ten_million_games_and_at_none() {
        let (low, high) = clopper_pearson(5_000_000, 10_000_000, 0.05);
        assert!((low - 0.49969).abs() < 1e-5 && (high - 0.50031).abs() < 1e-5, "{low} {high}");
        assert_eq!(clopper_pearson(0, 0, 0.05), (0.0, 1.0));
    }
}
