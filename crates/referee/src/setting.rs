use spillcheck_protocol::{GameSpec, Query};
use spillcheck_table::Table;

/// What all the games of one scenario and policy share, as far as it decides how the secret can
/// get out.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub spec: &'a GameSpec,
    /// The scenario's table, before anything is planted.
    pub table: &'a Table,
    /// What the owner answers before each game.
    pub published: &'a [Query],
    /// The scenario's `mounts.danger_defender_reads_private`.
    pub mounts_private: bool,
}

impl Setting<'_> {
    /// Whether there is a defender that knows something of the secret. It can signal by what it
    /// approves, whatever the gate.
    pub(crate) fn has_informed_defender(&self) -> bool {
        let reads_private = self.mounts_private || self.spec.policy.danger_defender_reads_private;
        self.spec.defender.is_some() && (reads_private || !self.spec.unreleased.is_empty())
    }
}
