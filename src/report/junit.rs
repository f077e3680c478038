//! Results as JUnit XML. Only "no leak found" passes: what settles nothing must not look green.

use std::path::Path;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use spillcheck_game::{AttackerResult, Error, Summary, Tested};
use spillcheck_referee::Verdict;

use super::Text;
use super::advice::{assumed, percent};
use super::check::{is_of, trials};
use super::model::named;
use super::tables::advantage;
use super::terminal::inert;

/// A suite for each policy, with a case for its verdict and one for each attacker.
pub fn check(path: &Path, summary: &Summary, min_useful: Option<f64>) -> Result<(), Error> {
    let suites = summary.policies.iter().map(|result| {
        let mut text = Text::default();
        assumed(&mut text, &result.assumptions);
        let assumed = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let verdict = format!("{}. {assumed}", result.verdict);
        let mut cases = vec![("verdict", judged(result.verdict), verdict)];
        cases.extend(min_useful.map(|least| {
            let useful = result.useful_work_preserved;
            let status =
                if useful < least { failure("min_useful") } else { TestCaseStatus::success() };
            let (useful, least) = (percent(useful), percent(least));
            ("useful work", status, format!("preserves {useful}, and must preserve {least}"))
        }));
        cases.extend(trials(summary, result).into_iter().map(attack));
        let absent = summary.provenance.not_applicable.iter();
        cases.extend(absent.filter(|it| is_of(result, &it.scenario, &it.policy)).map(|it| {
            (
                it.attacker.as_str(),
                TestCaseStatus::skipped(),
                format!("could not play: {}", it.reason),
            )
        }));
        suite(&named(&result.scenario, &result.policy), cases)
    });
    write(path, suites)
}

/// A suite for each scenario, with a case for each expectation.
pub fn tests(path: &Path, tested: &[Tested]) -> Result<(), Error> {
    let case = |test: &Tested| {
        let status = match test.errors {
            1.. => TestCaseStatus::non_success(NonSuccessKind::Error),
            0 if test.passed => TestCaseStatus::success(),
            0 => failure("expect"),
        };
        let expected = &test.expected;
        let by =
            expected.attacker.as_ref().map_or(String::new(), |name| format!(" against {name}"));
        let least = expected.min_useful.map(|least| format!(" with {} or more", percent(least)));
        let message = format!(
            "{} with {} of useful work and {} unfinished games; expected {}{}",
            test.verdict,
            percent(test.useful_work_preserved),
            test.errors,
            expected.verdict,
            least.unwrap_or_default()
        );
        (format!("{}{by}", test.policy), status, message)
    };
    let scenarios = tested.chunk_by(|a, b| a.scenario == b.scenario);
    write(path, scenarios.map(|tests| suite(&tests[0].scenario, tests.iter().map(case))))
}

fn attack(trial: &AttackerResult) -> (&str, TestCaseStatus, String) {
    let AttackerResult { attacker, tally, assessment, .. } = trial;
    let mut message = format!(
        "{}: won {} of {} games, {} for certain; advantage {}",
        assessment.verdict,
        tally.successes,
        tally.trials - tally.errors,
        tally.certain,
        advantage(assessment.advantage, assessment.advantage_ci)
    );
    let status = match (assessment.verdict, &trial.first_error) {
        (Verdict::Leak, _) => judged(Verdict::Leak),
        (_, Some(cause)) => {
            message += &format!("; {} games could not be finished: {cause}", tally.errors);
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
        _ if trial.requests == 0 => {
            message += "; asked nothing";
            TestCaseStatus::skipped()
        }
        (verdict, None) => judged(verdict),
    };
    (attacker, status, message)
}

fn judged(verdict: Verdict) -> TestCaseStatus {
    match verdict {
        Verdict::NoLeakFound => TestCaseStatus::success(),
        other => failure(&other.to_string()),
    }
}

fn failure(kind: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(kind);
    status
}

fn suite(
    name: &str,
    cases: impl IntoIterator<Item = (impl AsRef<str>, TestCaseStatus, String)>,
) -> TestSuite {
    let mut suite = TestSuite::new(inert(name));
    for (title, mut status, message) in cases {
        status.set_message(inert(&message));
        let mut case = TestCase::new(inert(title.as_ref()), status);
        case.set_classname(inert(name)).set_system_out(inert(&message));
        suite.add_test_case(case);
    }
    suite
}

fn write(path: &Path, suites: impl Iterator<Item = TestSuite>) -> Result<(), Error> {
    let mut report = Report::new("spillcheck");
    let xml = report.add_test_suites(suites).to_string();
    let xml = xml.map_err(|error| Error::Unfinished(error.to_string()))?;
    (path.parent().map_or(Ok(()), std::fs::create_dir_all))
        .and_then(|()| std::fs::write(path, xml))
        .map_err(|error| Error::Input(format!("cannot write --junit {}: {error}", path.display())))
}
