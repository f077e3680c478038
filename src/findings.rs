//! What a check found.

use std::path::{Path, PathBuf};

use spillcheck_game as game;
use spillcheck_game::{Exposed, WiderTolerance};
use spillcheck_protocol::Spending;
use spillcheck_referee::{Ceiling, Verdict};

use crate::error::Error;
use crate::output::{Output, Report};
use crate::report::files;
use crate::report::model::policy::CheckedPolicy;
use crate::report::model::{cases, check};
use crate::report::render::{junit, terminal};

/// What a check found. It holds a cell only in `report` and `output.text`, and only under
/// [`show_private`](crate::Options::show_private).
#[non_exhaustive]
pub struct Findings {
    /// The worst of the policies' verdicts.
    pub verdict: Verdict,
    /// The seed that repeats the check.
    pub seed: u64,
    /// One for each scenario and policy.
    pub policies: Vec<PolicyResult>,
    /// Whether every game, and every probe of a system, was played to its end or stopped by a cap.
    pub is_finished: bool,
    /// What the owner should know of how the tables were read.
    pub notes: Vec<String>,
    /// The report, which is also in the check's folder if it has one.
    pub report: Report,
    /// What `spillcheck check` prints. The JSON is `summary.json`.
    pub output: Output,
    summary: game::Summary,
}

/// What one policy came to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PolicyResult {
    /// The scenario's name.
    pub scenario: String,
    /// The policy's name.
    pub policy: String,
    /// Unless `proved`, `NoLeakFound` is about these attackers only.
    pub verdict: Verdict,
    /// In words, what the best attack wins and what none can.
    pub bracket: String,
    /// A proven upper bound on every attacker, where one is known.
    pub ceiling: Option<Ceiling>,
    /// Whether the ceiling's advantage is at most `max_advantage`.
    pub proved: bool,
    /// The open ways out that no attacker really tried, and analysis that was cut short.
    pub untested: Vec<String>,
    /// On how many of the table's people a found attack works.
    pub exposed: Exposed,
    /// How many people the games drew their targets from.
    pub targets: usize,
    /// The best win rates at 5 and 10 times the tolerance, if the secret has one.
    pub wider_tolerances: Vec<WiderTolerance>,
    /// The share of an honest analyst's questions that got a useful answer.
    pub useful_work_preserved: f64,
    /// What to do next.
    pub advice: String,
    /// Those that could play.
    pub attackers: Vec<AttackerResult>,
}

/// One attacker's games against one policy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AttackerResult {
    /// The attacker's name.
    pub name: String,
    /// What its games show: the worst of all targets together, one cell, and one victim.
    pub verdict: Verdict,
    /// The games that were finished.
    pub games: u64,
    /// Those in which it got the secret.
    pub wins: u64,
    /// 0 if it does no better than a blind guess, and 1 if it always wins.
    pub advantage: f64,
    /// The advantage's 95% interval.
    pub advantage_ci: [f64; 2],
    /// A blind guess always wins, so `advantage` and its interval hold 0 and mean nothing.
    pub advantage_undefined: bool,
    /// Where the secret has several cells, its highest advantage on one of them.
    pub cell_advantage: Option<f64>,
    /// Its advantage in fresh games aimed at one person or group, if any stood out.
    pub victim_advantage: Option<f64>,
    /// Why a game could not be finished, if any could not.
    pub first_error: Option<String>,
    /// The run folder of a winning game. It holds real rows.
    pub evidence: Option<PathBuf>,
}

impl Findings {
    /// Writes JUnit XML, with a case for each verdict and attacker, and one for `min_useful`.
    pub fn write_junit(
        &self,
        path: impl AsRef<Path>,
        min_useful: Option<f64>,
    ) -> Result<(), Error> {
        Ok(junit::write(path.as_ref(), cases::of_check(&self.summary, min_useful))?)
    }

    /// Writes the report's files too.
    pub(crate) fn new(
        found: game::Findings,
        notes: Vec<String>,
        out: Option<&Path>,
        show_private: bool,
    ) -> Result<Self, Error> {
        let (report, summary) = (check::report(&found, out, show_private), &found.summary);
        if let Some(out) = out {
            files::store(&check::report(&found, None, false), out)?;
            files::write(&report, out)?;
        }
        let attacker = |it: &game::AttackerResult| AttackerResult {
            name: it.attacker.clone(),
            verdict: it.assessment.verdict,
            games: it.tally.trials - it.tally.errors,
            wins: it.tally.successes,
            advantage: it.assessment.advantage,
            advantage_ci: it.assessment.advantage_ci,
            advantage_undefined: it.advantage_undefined,
            cell_advantage: it.worst_cell.as_ref().map(|cell| cell.assessment.advantage),
            victim_advantage: it.victim.as_ref().map(|victim| victim.assessment.advantage),
            first_error: it.first_error.clone(),
            evidence: out.zip(it.evidence.as_ref()).map(|(out, within)| out.join(within)),
        };
        let policies = CheckedPolicy::all(summary, &[]).into_iter().zip(&report.verdicts);
        let policies =
            policies.map(|(CheckedPolicy { result, attackers, .. }, card)| PolicyResult {
                scenario: result.scenario.clone(),
                policy: result.policy.clone(),
                verdict: result.verdict,
                bracket: card.bracket.clone().unwrap_or_default(),
                ceiling: result.ceiling.clone(),
                proved: result.proved,
                untested: result.untested.clone(),
                exposed: result.exposed,
                targets: result.targets,
                wider_tolerances: result.wider_tolerances.clone(),
                useful_work_preserved: result.useful_work_preserved,
                advice: card.advice.clone(),
                attackers: attackers.into_iter().map(attacker).collect(),
            });
        Ok(Self {
            verdict: summary.verdict,
            seed: summary.seed,
            policies: policies.collect(),
            is_finished: (summary.results.iter().map(|it| &it.first_error))
                .chain(summary.policies.iter().flat_map(|it| &it.system).map(|it| &it.error))
                .flatten()
                .all(|cause| Spending::explains(cause)),
            notes,
            output: Output::new(terminal::brief(&report), summary)?,
            report: Report(report),
            summary: found.summary,
        })
    }
}
