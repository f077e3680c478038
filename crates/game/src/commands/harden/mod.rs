//! Looks for the most useful policy that is proved, or else in which no attacker finds a leak.

mod candidates;

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;
use spillcheck_inference::Key;
use spillcheck_protocol::{Policy, Version};
use spillcheck_referee::Verdict;
use spillcheck_scenario::{Error, NamedPolicy, Scenario, flow, to_yaml};

use crate::policy_diff::policy_diff;
use crate::store::claim;
use crate::{Assumptions, Check, Player, Progress, Summary};

/// Games for each attacker before a policy earns a full check.
const SCREENING_GAMES: u64 = 200;

pub struct Harden<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    /// The seed, threads and games of the check that confirms a policy.
    pub check: Check,
    /// A policy that preserves less is not worth having.
    pub min_useful: f64,
    pub out: PathBuf,
}

#[derive(Serialize)]
pub struct Hardened {
    pub version: Version,
    /// The path of the policy's file; null if nothing useful passed.
    pub policy: Option<PathBuf>,
    /// `no_leak_found`, or else the verdict on the policy that came closest.
    pub verdict: Verdict,
    /// Whether a ceiling proves the policy. If not, it has only held against these attackers.
    pub proved: bool,
    pub useful_work_preserved: Option<f64>,
    /// How it differs from the old policy.
    pub changes: Vec<Change>,
    pub seed: u64,
    /// The fresh seed of the check that confirmed it.
    pub confirmation_seed: Option<u64>,
    /// Every policy that was attacked, most useful first.
    pub frontier: Vec<Point>,
    /// Those of the old policy.
    #[serde(skip)]
    pub assumptions: Assumptions,
    /// The check that confirmed the new one.
    #[serde(skip)]
    pub confirmation: Option<Summary>,
}

#[derive(Clone, Serialize)]
pub struct Change {
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Serialize)]
pub struct Point {
    pub changes: Vec<Change>,
    pub useful_work_preserved: f64,
    /// The highest measured. A policy is dropped at its first loss, so the true one may be higher.
    pub advantage: f64,
    pub advantage_ci: [f64; 2],
    pub attacker: String,
    pub trials: u64,
    pub verdict: Verdict,
}

impl Harden<'_> {
    pub fn run(self, progress: &dyn Progress) -> Result<Hardened, Error> {
        // A preset may imply filter fields, which the new policy's file must state.
        let assumptions =
            Assumptions::of(&self.check.agents.set_up(self.scenario, self.policy.clone())?);
        let fields = assumptions.policy.filter_fields.clone();
        let is_implied = fields.as_ref() != Some(&self.scenario.rules.public);
        let stated = self.policy.policy.clone();
        let old = &Policy {
            filter_fields: if is_implied { fields } else { stated.filter_fields.clone() },
            ..stated
        };
        let folder = claim(&self.out, &|message| progress.warn(message))?;
        let all = candidates::candidates(
            old,
            &self.scenario.rules.secret,
            self.scenario.workload.len() + self.scenario.file.summaries.len(),
        );
        let mut ranked = Vec::new();
        for policy in all {
            match self.usefulness(&policy, progress) {
                Ok((useful, proved)) => {
                    ranked.extend((useful >= self.min_useful).then_some((useful, proved, policy)))
                }
                // One of ours that does not fit this table is passed over.
                Err(Error::Input(_)) => {}
                Err(error) => return Err(error),
            }
        }
        // To the nearest point, so that sampling error does not outrank a simpler policy.
        ranked.sort_by_key(|(useful, ..)| std::cmp::Reverse((useful * 100.0).round() as i64));
        let mut hardened = Hardened {
            version: Version,
            policy: None,
            // With nothing useful enough to attack, no leak has been shown.
            verdict: if ranked.is_empty() { Verdict::Inconclusive } else { Verdict::Leak },
            proved: false,
            useful_work_preserved: None,
            changes: Vec::new(),
            seed: self.check.seed,
            confirmation_seed: None,
            frontier: Vec::new(),
            assumptions,
            confirmation: None,
        };
        let mut attackers = Player::all();
        for ((useful, proved, policy), attempt) in ranked.into_iter().zip(0..) {
            // Only a proof is worth less useful work than a policy that has held.
            if hardened.confirmation.is_some() && !proved {
                continue;
            }
            let seed = Key::from_seed(self.check.seed)
                .derive("confirmation")
                .numbered(attempt)
                .rng()
                .word()
                >> 11;
            let summary = match self.screen(&policy, &mut attackers, progress)? {
                Some(lost) => lost,
                None => self.play(&policy, Check { seed, ..self.check.clone() }, progress)?,
            };
            let changes = changes(old, &policy);
            let strongest = summary
                .results
                .iter()
                .max_by(|a, b| a.assessment.advantage.total_cmp(&b.assessment.advantage));
            let is_confirmed = summary.seed == seed && summary.verdict == Verdict::NoLeakFound;
            let verdict = if is_confirmed {
                summary.verdict
            } else {
                summary.verdict.max(Verdict::Inconclusive)
            };
            hardened.frontier.extend(strongest.map(|result| Point {
                changes: changes.clone(),
                useful_work_preserved: useful,
                advantage: result.assessment.advantage,
                advantage_ci: result.assessment.advantage_ci,
                attacker: result.attacker.clone(),
                trials: result.tally.trials,
                verdict,
            }));
            hardened.verdict = hardened.verdict.min(verdict);
            if is_confirmed {
                let heading =
                    format!("# Found by `spillcheck harden`, and confirmed with seed {seed}.\n");
                folder.write("policy.yaml", (heading + &to_yaml(&json!(policy))).as_bytes())?;
                folder.write_json("summary.json", &summary)?;
                hardened.useful_work_preserved =
                    summary.policies.first().map(|result| result.useful_work_preserved);
                (hardened.policy, hardened.changes, hardened.confirmation_seed) =
                    (Some(self.out.join("policy.yaml")), changes, Some(seed));
                hardened.proved = summary.policies.iter().all(|result| result.proved);
                hardened.confirmation = Some(summary);
                if hardened.proved {
                    break;
                }
            }
        }
        folder.write_json("harden.json", &hardened)?;
        Ok(hardened)
    }

    /// The useful work that `policy` preserves, and whether it is proved.
    fn usefulness(&self, policy: &Policy, progress: &dyn Progress) -> Result<(f64, bool), Error> {
        let check = Check {
            attackers: vec![Player::named(spillcheck_attacks::BLIND)?],
            trials: Some(SCREENING_GAMES),
            ..self.check.clone()
        };
        Ok(self
            .play(policy, check, progress)?
            .policies
            .first()
            .map_or((0.0, false), |result| (result.useful_work_preserved, result.proved)))
    }

    /// The short check that `policy` lost, if it lost one. The winner is tried first next time.
    fn screen(
        &self,
        policy: &Policy,
        attackers: &mut [Player],
        progress: &dyn Progress,
    ) -> Result<Option<Summary>, Error> {
        for at in 0..attackers.len() {
            let play = |games| {
                let (attackers, trials) = (vec![attackers[at].clone()], Some(games));
                self.play(policy, Check { attackers, trials, ..self.check.clone() }, progress)
            };
            let is_over = |summary: &Summary| {
                let limit = self.scenario.max_advantage();
                summary.results.iter().any(|result| result.assessment.advantage > limit)
            };
            let mut summary = play(SCREENING_GAMES)?;
            // So few games put a good policy over the limit by chance.
            if summary.verdict != Verdict::Leak && is_over(&summary) {
                summary = play(10 * SCREENING_GAMES)?;
            }
            if summary.verdict == Verdict::Leak || is_over(&summary) {
                attackers[..=at].rotate_right(1);
                return Ok(Some(summary));
            }
        }
        Ok(None)
    }

    fn play(
        &self,
        policy: &Policy,
        check: Check,
        progress: &dyn Progress,
    ) -> Result<Summary, Error> {
        let summary = check.verdicts(
            vec![(self.scenario, self.policy.variant("hardened", policy.clone()))],
            progress,
        )?;
        let failure = summary.results.iter().find_map(|result| result.first_error.clone());
        failure.map_or(Ok(summary), |cause| Err(Error::Unfinished(cause)))
    }
}

fn changes(old: &Policy, new: &Policy) -> Vec<Change> {
    let shown = |value: serde_json::Value| (!value.is_null()).then(|| flow(&value));
    let change = |(key, old, new)| Change { key, old: shown(old), new: shown(new) };
    policy_diff(old, new).into_iter().map(change).collect()
}
