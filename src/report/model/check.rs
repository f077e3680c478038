//! The report of a check.

use spillcheck_game::{AttackerResult, Evidence, Findings, PolicyResult, Summary};
use spillcheck_referee::Verdict;

use super::{
    Attack, Card, Input, Point, Report, Results, Shown, Story, capitalised, count, named, untested,
};
use crate::report::Text;
use crate::report::advice::{next_step, percent};
use crate::report::check::{leaks, trials, without_leak};
use crate::report::findings::further_findings;
use crate::report::query::Lens;

impl Report {
    pub fn of_check(findings: &Findings, show_private: bool) -> Self {
        let report = Self::of_summary(&findings.summary, &findings.evidence, show_private);
        let notes = findings.notes.iter().map(|note| capitalised(note) + ".");
        let read = notes.chain(untested::roles(&findings.summary)).collect();
        Self { budget_curves: findings.curves.clone(), read, ..report }
    }

    pub(super) fn of_summary(summary: &Summary, evidence: &[Evidence], show_private: bool) -> Self {
        let mut scenarios: Vec<_> = summary.policies.iter().map(|it| &*it.scenario).collect();
        scenarios.dedup();
        let real_data = summary.policies.iter().any(|result| result.assumptions.real_data);
        let (title, values) = (scenarios.join(", "), Shown::of(real_data, show_private));
        let inputs = summary.provenance.inputs.iter().map(|inputs| Input {
            name: named(&inputs.scenario, &inputs.policy),
            rows: inputs.rows,
            table_sha256: inputs.table_sha256.clone(),
            policy_sha256: inputs.policy_sha256.clone(),
        });
        let mut report = Self {
            headline: headline(summary),
            not_tested: untested::by_check(summary),
            inputs: inputs.collect(),
            ..Self::new("check", title, summary.seed, values, summary.verdict.into())
        };
        summary.policies.iter().for_each(|it| report.add(summary, evidence, it, show_private));
        report
    }

    fn add(
        &mut self,
        summary: &Summary,
        evidence: &[Evidence],
        result: &PolicyResult,
        show_private: bool,
    ) {
        let (assumptions, trials) = (&result.assumptions, trials(summary, result));
        let (name, status) = (named(&result.scenario, &result.policy), result.verdict.into());
        let lens = Lens::for_page(assumptions.real_data, show_private);
        let leaks = leaks(&summary.results, evidence, result);
        let advice = match leaks.first() {
            Some((_, record)) => next_step(assumptions, record),
            None => without_leak(result, &trials),
        };
        let remarks = result.system.iter().flat_map(|system| system.remarks());
        let finding = remarks.fold(finding(result, &trials), |all, remark| all + " " + &remark);
        let mut notes = Text::default();
        further_findings(&mut notes, result, &trials, lens);
        self.verdicts.push(Card {
            notes: notes.lines().map(String::from).collect(),
            ..Card::new(name.clone(), status, finding, &advice, assumptions)
        });
        self.games.extend(leaks.iter().map(|(trial, record)| Story {
            evidence: trial.evidence.clone(),
            ..Story::of(name.clone(), &trial.attacker, record, lens, false)
        }));
        self.frontier.extend(strongest(&trials).map(|trial| Point {
            name: name.clone(),
            status,
            useful_work_preserved: result.useful_work_preserved,
            attacker: trial.attacker.clone(),
            advantage: trial.assessment.advantage,
            advantage_ci: trial.assessment.advantage_ci,
            max_advantage: assumptions.max_advantage,
        }));
        let attacks = trials.iter().map(|trial| Attack {
            attacker: trial.attacker.clone(),
            tally: trial.tally,
            assessment: trial.assessment,
            requests: trial.requests,
            operator_prompts: trial.operator_prompts,
            bits_leaked: trial.bits_leaked.filter(|_| assumptions.has_defender),
        });
        let (max_advantage, attacks) = (assumptions.max_advantage, attacks.collect());
        self.attack_success.push(Results { name, max_advantage, attacks });
        for holdings in &result.trifecta {
            self.trifecta.extend((!self.trifecta.contains(holdings)).then(|| holdings.clone()));
        }
    }
}

fn headline(summary: &Summary) -> String {
    let all = summary.policies.len();
    let some = summary.policies.iter().filter(|it| it.verdict == summary.verdict).count();
    match (summary.verdict, all, some) {
        (Verdict::Leak, ..)
            if summary.results.iter().all(|it| it.assessment.verdict != Verdict::Leak) =>
        {
            "The system does not keep the rules that it claims.".into()
        }
        (Verdict::Leak, 1, _) => "This policy lets the secret out.".into(),
        (Verdict::Leak, _, 1) => format!("1 of {all} policies lets the secret out."),
        (Verdict::Leak, ..) => format!("{some} of {all} policies let the secret out."),
        (Verdict::Inconclusive, 1, _) => {
            "These games do not settle whether this policy leaks.".into()
        }
        (Verdict::Inconclusive, ..) => {
            format!("These games leave {some} of {all} policies unsettled.")
        }
        (Verdict::NoLeakFound, 1, _) => "These attackers found no leak in this policy.".into(),
        (Verdict::NoLeakFound, ..) => format!("These attackers found no leak in {all} policies."),
    }
}

/// One that found a leak, if any did; the most wins; and among equals, the fewest requests.
fn strongest<'a>(trials: &[&'a AttackerResult]) -> Option<&'a AttackerResult> {
    trials.iter().copied().min_by_key(|trial| {
        let is_leak = trial.assessment.verdict == Verdict::Leak;
        (!is_leak, trial.requests == 0, std::cmp::Reverse(trial.tally.successes), trial.requests)
    })
}

fn finding(result: &PolicyResult, trials: &[&AttackerResult]) -> String {
    let useful = format!(
        "An honest analyst gets a useful answer to {} of their questions.",
        percent(result.useful_work_preserved)
    );
    let asked = trials.iter().filter(|trial| trial.requests > 0).count();
    let leaking = trials.iter().filter(|trial| trial.assessment.verdict == Verdict::Leak).count();
    let errors = match trials.iter().map(|trial| trial.tally.errors).sum() {
        0 => String::new(),
        errors => format!(" Games that could not be finished: {}.", count(errors)),
    };
    let Some(AttackerResult { attacker, tally, assessment, .. }) =
        strongest(trials).filter(|_| asked + leaking > 0)
    else {
        return format!("No attacker sent a request.{errors} {useful}");
    };
    let who = match (leaking, asked) {
        (0, 1) | (1, _) => format!("The `{attacker}` attacker"),
        (0, _) => format!("The best of {asked} attackers, `{attacker}`,"),
        _ => format!("{leaking} attackers found a leak. The best, `{attacker}`,"),
    };
    let certain = match tally.certain {
        0 => String::new(),
        games if games == tally.trials => " Each of those games proves the leak on its own.".into(),
        games => format!(" Games that prove the leak on their own: {}.", count(games)),
    };
    format!(
        "{who} got the secret in {} of {} games, where a blind guess gets it in {}.{certain}{errors} {useful}",
        percent(assessment.success_rate),
        count(tally.trials - tally.errors),
        percent(assessment.baseline),
    )
}
