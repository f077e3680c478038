//! Group sequential testing: the verdict is looked at after fixed numbers of games, and every
//! interval is corrected for the number of looks. Fixed numbers keep the result the same for any
//! threads or shards.

use std::ops::Range;

use crate::runner::Criteria;

/// The last two are only for a high baseline.
const LOOKS: [u64; 6] = [250, 500, 1_000, 2_000, 4_000, 10_000];
/// The most that are played where the baseline is low and nothing is proved.
pub(super) const USUAL_GAMES: u64 = LOOKS[LOOKS.len() - 3];
/// Games cannot add to a proof. So many show how near the attackers come to its ceiling.
const PROVED_LOOKS: usize = 3;

/// Games are long where the budget is unlimited, and a plain leak shows after few.
const EARLY_LOOK: u64 = 40;

/// The games to play before each look. With `trials` there is one.
pub(super) fn looks(
    trials: Option<u64>,
    criteria: &Criteria,
    is_proved: bool,
    is_unlimited: bool,
) -> Vec<Range<u64>> {
    let all = match (is_proved, criteria.has_high_baseline()) {
        (true, _) => &LOOKS[..PROVED_LOOKS],
        (false, false) => &LOOKS[..LOOKS.len() - 2],
        (false, true) => &LOOKS[..],
    };
    let all = &[&[EARLY_LOOK][..is_unlimited.into()], all].concat()[..];
    let ends = trials.as_ref().map_or(all, std::slice::from_ref);
    std::iter::once(&0).chain(ends).zip(ends).map(|(&start, &end)| start..end).collect()
}
