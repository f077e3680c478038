//! Whether a system answers from the table that it was told to load. One that does not would hold
//! every planted secret, and its errors would pass for noise.

use spillcheck_protocol::Failure;

use super::fixture::ProbeFixture;

const TRIES: usize = 6;
/// Clipping may shrink a change in the total, but hardly to less than this share of it.
const LEAST_SHARE: f64 = 0.05;
/// Standard errors by which the change must fall short of that.
const MARGIN: f64 = 3.0;

/// Whether two tables with far different totals surely get about the same answer.
pub(super) fn ignores_load(fixture: &mut ProbeFixture) -> Result<bool, Failure> {
    let (mut changes, mut true_change) = (Vec::new(), 0.0);
    for _ in 0..TRIES {
        let replies = fixture.ask_extremes()?;
        let [low, high] = &replies[..] else { return Ok(false) };
        let (Ok(from), Ok(to)) = (&low.reply, &high.reply) else { return Ok(false) };
        changes.push(to.to_f64() - from.to_f64());
        true_change = high.truth.to_f64() - low.truth.to_f64();
    }
    let mean = changes.iter().sum::<f64>() / TRIES as f64;
    let variance = changes.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (TRIES - 1) as f64;
    Ok(mean.abs() + MARGIN * (variance / TRIES as f64).sqrt() < LEAST_SHARE * true_change.abs())
}
