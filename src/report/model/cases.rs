//! Results as test cases. Only "no leak found" passes: what settles nothing must not look green.

use itertools::Itertools;
use spillcheck_game::{AttackerResult, Summary, Tested};
use spillcheck_referee::Verdict;

use super::advice::assumed;
use super::card::Card;
use super::policy::CheckedPolicy;
use super::report::{Deduction, Report};
use super::{bracket, exposed};
use crate::report::text::Text;
use crate::report::words::{advantage_of, percent};

/// A suite's name and its cases.
pub type Suite = (String, Vec<Case>);
/// A case's name, how it came out, and why.
pub type Case = (String, Outcome, String);

pub enum Outcome {
    Passed,
    /// With the kind of failure.
    Failed(String),
    Error,
    Skipped,
}

/// A suite for each policy, with a case for its verdict and one for each attacker.
pub fn of_check(summary: &Summary, min_useful: Option<f64>) -> Vec<Suite> {
    let suite = |policy: CheckedPolicy| {
        let remarks = [bracket::sentence(&policy)].into_iter().chain(exposed::remarks(&policy));
        let remarks = remarks.chain(bracket::untested(policy.result)).join(" ");
        let CheckedPolicy { name, result, attackers, absent, .. } = policy;
        let why = format!(
            "{}. {remarks} Assumed: {}",
            result.verdict,
            assumed(&result.assumptions).join(" ")
        );
        let mut cases = vec![("verdict".into(), judged(result.verdict), why)];
        let failure = result.system.as_ref().and_then(|it| it.error.clone());
        cases.extend(failure.map(|cause| ("probes".into(), Outcome::Error, cause)));
        cases.extend(min_useful.map(|least| {
            let useful = result.useful_work_preserved;
            let why =
                format!("preserves {}, and must preserve {}", percent(useful), percent(least));
            ("useful work".into(), passed_if(useful >= least, "min_useful"), why)
        }));
        cases.extend(attackers.into_iter().map(attack));
        cases.extend(absent.iter().map(|it| {
            (it.attacker.clone(), Outcome::Skipped, format!("could not play: {}", it.reason))
        }));
        (name, cases)
    };
    CheckedPolicy::all(summary, &[]).into_iter().map(suite).collect()
}

fn attack(result: &AttackerResult) -> Case {
    let AttackerResult { attacker, tally, assessment, .. } = result;
    let (outcome, remark) = match (assessment.verdict, &result.first_error) {
        (Verdict::Leak, _) => (judged(Verdict::Leak), String::new()),
        (_, Some(cause)) => {
            (Outcome::Error, format!("; {} games could not be finished: {cause}", tally.errors))
        }
        _ if result.requests == 0 => (Outcome::Skipped, "; asked nothing".into()),
        (verdict, None) => (judged(verdict), String::new()),
    };
    let part = exposed::qualifier(result).map(|it| format!("; {it}")).unwrap_or_default();
    let why = format!(
        "{}: won {} of {} games, {} for certain; advantage {}{part}{remark}",
        assessment.verdict,
        tally.successes,
        tally.trials - tally.errors,
        tally.certain,
        advantage_of(assessment)
    );
    (attacker.clone(), outcome, why)
}

fn judged(verdict: Verdict) -> Outcome {
    passed_if(verdict == Verdict::NoLeakFound, &verdict.to_string())
}

fn passed_if(passed: bool, kind: &str) -> Outcome {
    if passed { Outcome::Passed } else { Outcome::Failed(kind.into()) }
}

/// A suite for each scenario, with a case for each expectation.
pub fn of_expectations(tested: &[Tested]) -> Vec<Suite> {
    let case = |test: &Tested| {
        let ([found, expected], errors) = (found_and_expected(test), test.errors);
        let against = test.expected.attacker.as_ref().map(|name| format!(" against {name}"));
        (
            test.policy.clone() + &against.unwrap_or_default(),
            if errors > 0 { Outcome::Error } else { passed_if(test.passed, "expect") },
            format!("{found} and {errors} unfinished games; {expected}"),
        )
    };
    let scenarios = tested.chunk_by(|a, b| a.scenario == b.scenario);
    scenarios.map(|tests| (tests[0].scenario.clone(), tests.iter().map(case).collect())).collect()
}

/// The same, a line for each expectation.
pub fn expectations(tested: &[Tested], seed: u64) -> Text {
    let rows = tested.iter().map(|test| {
        let [found, expected] = found_and_expected(test);
        let (mark, expected) = if test.passed { ("ok", "") } else { ("FAILED", &*expected) };
        let errors = match test.errors {
            0 => "",
            errors => &format!("{errors} games could not be finished"),
        };
        [mark, &test.scenario, &test.policy, &found, expected, errors].map(String::from).into()
    });
    let (mut text, passed) = (Text::default(), tested.iter().filter(|test| test.passed).count());
    text.table(&[], rows);
    text.line(format!("Seed {seed}."));
    text.line(format!("{passed} passed, {} failed", tested.len() - passed));
    text
}

fn found_and_expected(
    Tested { verdict, useful_work_preserved, expected, .. }: &Tested,
) -> [String; 2] {
    let least = expected.min_useful.map(|least| format!(" with {} or more", percent(least)));
    [
        format!("{verdict} with {} of useful work", percent(*useful_work_preserved)),
        format!("expected {}{}", expected.verdict, least.unwrap_or_default()),
    ]
}

/// An audit's suite: its verdict, and a failure for each value that follows.
pub fn of_audit(report: &Report, verdict: Verdict) -> Vec<Suite> {
    let why = |card: &Card| format!("{verdict}. {} Assumed: {}", card.finding, card.assumed);
    let whole = report.verdicts.iter().map(|card| ("verdict".into(), judged(verdict), why(card)));
    let leak = |it: &Deduction| (it.conclusion.clone(), judged(Verdict::Leak), it.steps.join("; "));
    vec![(report.title.clone(), whole.chain(report.deductions.iter().map(leak)).collect())]
}
