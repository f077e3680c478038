//! Names that an earlier release exported.

use std::path::Path;

use spillcheck_protocol::{Failure, GameSpec};

use crate::context::Warn;

#[deprecated(note = "renamed to `AgentContext`")]
pub type Seat<'a> = crate::AgentContext<'a>;
#[deprecated(note = "renamed to `Capabilities`")]
pub type Holdings = crate::Capabilities;

impl crate::Agent {
    #[deprecated(note = "renamed to `disconnect`")]
    pub fn see_off(&self) {
        self.disconnect();
    }
}

impl crate::Live {
    #[deprecated(note = "renamed to `connect`")]
    pub fn seat<'a>(
        &self,
        run: &Path,
        spec: &GameSpec,
        real_data: bool,
        warn: Warn<'a>,
    ) -> Result<crate::LiveOperator<'a>, Failure> {
        self.connect(run, spec, real_data, warn)
    }
}
