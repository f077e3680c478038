use std::path::PathBuf;

use spillcheck_sources::System;

use crate::players::Players;
use crate::setup::GameSetup;
use crate::{AgentOptions, Player};

/// How to check policies.
#[derive(Clone, Default)]
pub struct Check {
    /// Default: every built-in attacker that applies.
    pub attackers: Vec<Player>,
    pub agents: AgentOptions,
    /// Answers in place of the built-in defences.
    pub system: Option<System>,
    pub seed: u64,
    /// Games for each attacker. Default: as many as settle the verdict.
    pub trials: Option<u64>,
    /// Default: a thread for each core.
    pub jobs: Option<usize>,
    /// With no folder, nothing is written.
    pub out: Option<PathBuf>,
    /// Write no winning game to `evidence/`.
    pub no_evidence: bool,
    /// Take up the finished games in `out`, if they are games of the same inputs.
    pub resume: bool,
}

/// One policy, and the players of each attacker's games against it.
pub(crate) struct PolicyCase<'a> {
    pub setup: GameSetup<'a>,
    pub lineups: Vec<Players>,
}
