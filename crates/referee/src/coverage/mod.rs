//! Coverage: the ways out that a policy leaves open, and which of them attackers really tried.
//! Holding off attackers says nothing of a way that none of them took.

mod attempts;
mod bearing;
mod way_out;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Game, Setting, Win};
use way_out::WayOut;

/// What the attackers tried in some games of one scenario and policy. It holds no cell or answer,
/// and is the same in whatever order games are recorded and merged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    tried: BTreeSet<WayOut>,
    /// In some game, the referee's analysis stopped at a limit.
    is_cut_short: bool,
}

const CUT_SHORT: &str = "the referee's analysis of the answers, which stopped at its limit of size";

impl Coverage {
    /// Adds one game, and says how it was won, which takes the same analysis. It is quickest on a
    /// record that already holds the games before it.
    pub fn record(&mut self, game: &Game) -> Win {
        attempts::record(game, &mut self.tried);
        let (win, is_cut_short) = game.judged();
        self.is_cut_short |= is_cut_short;
        win
    }

    pub fn merge(&mut self, other: &Self) {
        self.tried.extend(other.tried.iter().copied());
        self.is_cut_short |= other.is_cut_short;
    }

    /// In words: each way out that no recorded game tried, and analysis that was cut short.
    pub fn untested(&self, setting: Setting) -> Vec<String> {
        let spec = setting.spec;
        let open = way_out::open(setting).into_iter();
        let left = open.filter(|way| !way.is_covered(&self.tried, spec));
        (left.map(|way| way.describe(spec)))
            .chain(self.is_cut_short.then(|| CUT_SHORT.into()))
            .collect()
    }
}
