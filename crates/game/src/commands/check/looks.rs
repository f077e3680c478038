//! Group sequential testing: the verdict is looked at after fixed numbers of games, and every
//! interval is corrected for the number of looks. Fixed numbers keep the result the same for any
//! threads or shards.

use std::ops::Range;

use spillcheck_referee::{Assessment, Verdict};

use crate::runner::Criteria;
use crate::setup::GameSetup;

/// The last two are only for a high baseline.
const LOOKS: [u64; 6] = [250, 500, 1_000, 2_000, 4_000, 10_000];
/// The most that are played where the baseline is low and nothing is proved.
pub(super) const USUAL_GAMES: u64 = LOOKS[LOOKS.len() - 3];
/// Games cannot add to a proof. So many show how near the attackers come to its ceiling.
const PROVED_LOOKS: usize = 3;

/// Where games are long, a plain leak is looked for after this many.
const EARLY_LOOK: u64 = 40;
/// Games are long on a table with more rows than this, and under an unlimited budget.
const MANY_ROWS: usize = 10_000;
/// A leak is plain if its advantage is shown to be above this.
const PLAIN: f64 = 0.5;

/// The games to play before a look at the verdict.
#[derive(Clone, PartialEq)]
pub(super) struct Look {
    pub games: Range<u64>,
    /// It clears no attacker, and stops only at a plain leak, since so few games miss a rare
    /// victim and measure a rate roughly.
    pub is_early: bool,
}

impl Look {
    pub fn stops_at(&self, found: &Assessment) -> bool {
        found.verdict == Verdict::Leak && (!self.is_early || found.advantage_ci[0] > PLAIN)
    }
}

/// With `trials` there is one.
pub(super) fn looks(
    trials: Option<u64>,
    criteria: &Criteria,
    is_proved: bool,
    setup: &GameSetup,
) -> Vec<Look> {
    let all = match (is_proved, criteria.has_high_baseline()) {
        (true, _) => &LOOKS[..PROVED_LOOKS],
        (false, false) => &LOOKS[..LOOKS.len() - 2],
        (false, true) => &LOOKS[..],
    };
    let is_unlimited = setup.spec.policy.is_unlimited();
    let is_long = is_unlimited || !is_proved && setup.scenario.table.live().len() > MANY_ROWS;
    let all = &[&[EARLY_LOOK][..is_long.into()], all].concat()[..];
    let ends = trials.as_ref().map_or(all, std::slice::from_ref);
    let look = |(&start, &end)| Look {
        games: start..end,
        is_early: trials.is_none() && end == EARLY_LOOK && !is_unlimited,
    };
    std::iter::once(&0).chain(ends).zip(ends).map(look).collect()
}
