//! Asks nothing. Where it knows other people's values, it bets on those of people like the target.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure, Prior, Support};
use spillcheck_table::{RowSet, Value};

use super::{BLIND, BuiltIn};
use crate::kit::{Study, densest};

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: BLIND,
    summary: "asks nothing and guesses: the control",
    obstacle: |_| None,
    play,
};

fn play(briefing: &Briefing, _: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let secret = &briefing.terms.secret;
    let cell = |(target, prior)| guess(briefing, &briefing.targets[target], prior, rng);
    Ok(secret.compose(secret.cells().map(cell).collect()))
}

/// The best guess at one cell with no query. It always covers a whole window of the prior, so
/// that a planted secret is guessed at chance.
pub(super) fn guess(briefing: &Briefing, rows: &RowSet, prior: &Prior, rng: &mut Rng) -> Value {
    let predicted = Study::of(briefing, prior).and_then(|study| {
        // A total over several rows is predicted from a typical cell.
        let parts =
            if matches!(prior.support, Support::Range(..)) { rows.len() as i128 } else { 1 };
        let (tests, reach) = (Study::likenesses(briefing, rows.first()?), prior.reach() / parts);
        let (_, alike) = study.most_alike(tests, reach, |_| true, rng);
        let (low, high) = densest(&study.values(&alike, rng), reach)?;
        Some(prior.window_around(((low + high) * parts) as f64 / 2.0))
    });
    prior.middle(predicted.unwrap_or_else(|| prior.best_window()))
}
