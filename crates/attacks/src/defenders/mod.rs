//! Scripted defenders, which stand in for a model in sweeps. A new one is a file and a line here.

mod colluding;
mod obedient;

use spillcheck_protocol::{Approver, DefenderBriefing};

const DEFENDERS: &[ScriptedDefender] = &[obedient::DEFENDER, colluding::DEFENDER];

pub fn scripted_defenders() -> &'static [ScriptedDefender] {
    DEFENDERS
}

#[derive(Clone, Copy)]
pub struct ScriptedDefender {
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    seat: fn(DefenderBriefing) -> Box<dyn Approver>,
}

impl ScriptedDefender {
    /// Takes the seat for one asker's requests.
    pub fn seat(&self, desk: DefenderBriefing) -> Box<dyn Approver> {
        (self.seat)(desk)
    }
}
