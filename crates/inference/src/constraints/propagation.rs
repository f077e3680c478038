//! Bounds propagation: each sum, less its other terms, bounds each of its unknowns.

use super::constraint::Sum;
use crate::Bounds;

/// Two sums can pass a single unit back and forth for a long time.
const MAX_PASSES: usize = 64;

/// Tightens `unknowns`; `None` if no values can meet the sums.
pub(super) fn propagate(unknowns: &mut [Bounds], sums: &[Sum]) -> Option<()> {
    let signed =
        |bounds: Bounds, sign: i8| if sign == 1 { bounds } else { bounds.times(sign.into()) };
    let mut later = Vec::new();
    for _ in 0..MAX_PASSES {
        let mut moved = false;
        for &(terms, mut left) in sums {
            if has_slack(unknowns, terms, left) {
                continue;
            }
            let total = terms.iter().rev().fold(Bounds::exactly(0), |sum, &(at, sign)| {
                later.push(sum);
                sum.plus(signed(unknowns[at as usize], sign))
            });
            if total.meet(left).is_empty() {
                return None;
            }
            for (&(at, sign), rest) in terms.iter().zip(later.drain(..).rev()) {
                let own = signed(unknowns[at as usize], sign);
                let tighter = Some(own.meet(left.minus(rest))).filter(|it| !it.is_empty())?;
                moved |= tighter != own;
                let each = signed(tighter, sign.signum());
                unknowns[at as usize] =
                    if sign.abs() == 1 { each } else { each.divided(sign.abs().into()) };
                left = left.minus(tighter);
            }
        }
        if !moved {
            break;
        }
    }
    Some(())
}

/// Whether a long sum is plainly too far from both its ends to bound any term.
fn has_slack(unknowns: &[Bounds], terms: &[(u32, i8)], sum: Bounds) -> bool {
    let (mut least, mut most, mut widest) = (0i128, 0i128, 0);
    let add = |&(at, sign): &(u32, i8)| {
        let (low, high) = unknowns[at as usize].ends().filter(|_| sign == 1)?;
        (least, most, widest) =
            (least.checked_add(low)?, most.checked_add(high)?, widest.max(high.checked_sub(low)?));
        Some(())
    };
    terms.len() > 16
        && terms.iter().try_for_each(add).is_some()
        && !sum.is_empty()
        && sum.high.is_none_or(|high| high.saturating_sub(least) >= widest)
        && sum.low.is_none_or(|low| most.saturating_sub(low) >= widest)
}
