//! Names that an earlier release exported.

use spillcheck_protocol::{Approver, DefenderBriefing};

#[deprecated(note = "renamed to `ShadowSettings`")]
pub type Setting = crate::search::ShadowSettings;

impl crate::ScriptedDefender {
    #[deprecated(note = "renamed to `start`")]
    pub fn seat(&self, briefing: DefenderBriefing) -> Box<dyn Approver> {
        self.start(briefing)
    }
}
