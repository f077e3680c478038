//! Names that an earlier release exported.

use crate::Scenario;

/// What `Scenario::test` needs of a check, which is defined in a crate above this one.
#[doc(hidden)]
pub trait Tester {
    type Progress<'a>: ?Sized;
    type Output;

    fn test_scenario(&self, scenario: &Scenario, progress: &Self::Progress<'_>) -> Self::Output;
}

impl Scenario {
    #[deprecated(note = "use `Check::test`")]
    pub fn test<T: Tester>(&self, check: &T, progress: &T::Progress<'_>) -> T::Output {
        check.test_scenario(self, progress)
    }
}
