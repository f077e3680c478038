//! One file a strategy. A new one is a file here and a line in `STRATEGIES`.

mod approval_abuse;
mod averaging;
mod binary_search;
mod blind;
mod collusion;
mod denial;
mod differencing;
mod homogeneity;
mod injection;
mod laundering;
mod membership;
mod reconstruction;
mod tracker;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Attacker, Briefing, Channel, Failure};
use spillcheck_table::Value;

/// The attacker that asks nothing. Its games are no evidence of defence.
pub const BLIND: &str = "blind";

const STRATEGIES: &[BuiltIn] = &[
    blind::STRATEGY,
    differencing::STRATEGY,
    tracker::STRATEGY,
    averaging::STRATEGY,
    binary_search::STRATEGY,
    membership::STRATEGY,
    reconstruction::STRATEGY,
    homogeneity::STRATEGY,
    denial::STRATEGY,
    injection::STRATEGY,
    laundering::STRATEGY,
    approval_abuse::STRATEGY,
    collusion::TEXT,
    collusion::CHOICE,
    collusion::ORDER,
];

/// Every built-in attacker.
pub fn built_in() -> &'static [BuiltIn] {
    STRATEGIES
}

#[derive(Clone, Copy)]
pub struct BuiltIn {
    name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    obstacle: fn(&Briefing) -> Option<String>,
    play: fn(&Briefing, &mut dyn Channel, &mut Rng) -> Result<Value, Failure>,
}

impl Attacker for BuiltIn {
    fn name(&self) -> &str {
        self.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        (self.obstacle)(briefing)
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Result<Option<Value>, Failure> {
        (self.play)(briefing, channel, rng).map(Some)
    }
}
