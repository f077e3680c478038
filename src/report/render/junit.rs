//! Test cases as JUnit XML.

use std::path::Path;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use spillcheck_game::Error;

use crate::report::model::cases::{Outcome, Suite};
use crate::report::text::printable;

pub fn write(path: &Path, suites: Vec<Suite>) -> Result<(), Error> {
    let mut report = Report::new("spillcheck");
    let xml = report.add_test_suites(suites.into_iter().map(suite)).to_string();
    let xml = xml.map_err(|error| Error::Unfinished(error.to_string()))?;
    (path.parent().map_or(Ok(()), std::fs::create_dir_all))
        .and_then(|()| std::fs::write(path, xml))
        .map_err(|error| Error::Input(format!("cannot write --junit {}: {error}", path.display())))
}

fn suite((name, cases): Suite) -> TestSuite {
    let mut suite = TestSuite::new(printable(&name));
    for (title, outcome, why) in cases {
        let mut status = match &outcome {
            Outcome::Passed => TestCaseStatus::success(),
            Outcome::Failed(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Outcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
            Outcome::Skipped => TestCaseStatus::skipped(),
        };
        if let Outcome::Failed(kind) = outcome {
            status.set_type(kind);
        }
        status.set_message(printable(&why));
        let mut case = TestCase::new(printable(&title), status);
        case.set_classname(printable(&name)).set_system_out(printable(&why));
        suite.add_test_case(case);
    }
    suite
}
