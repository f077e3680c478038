//! Names that an earlier release exported.

#[deprecated(note = "renamed to `AttackerResult`")]
pub type Trial = crate::AttackerResult;
#[deprecated(note = "renamed to `Capabilities`")]
pub type Holdings = crate::Capabilities;
#[deprecated(note = "renamed to `EpsilonAudit`")]
pub type Promise = crate::EpsilonAudit;

impl crate::Player {
    #[deprecated(note = "renamed to `disconnect`")]
    pub fn see_off(&self) {
        self.disconnect();
    }
}

impl spillcheck_scenario::Tester for crate::Check {
    type Progress<'a> = dyn crate::Progress + 'a;
    type Output = Result<Vec<crate::Tested>, crate::Error>;

    fn test_scenario(
        &self,
        scenario: &crate::Scenario,
        progress: &Self::Progress<'_>,
    ) -> Self::Output {
        self.test(scenario, progress)
    }
}
