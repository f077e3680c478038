//! One run of a check: plays each bout's games, or takes them from the checkpoint, and sums up.

use std::collections::HashSet;

use spillcheck_attacks::BLIND;
use spillcheck_protocol::Attacker;
use spillcheck_referee::{Plant, Standard, Verdict};

use super::checkpoint::{Batch, Checkpoint};
use super::sweep::{self, Series, Sweep};
use super::worst_off::Groups;
use super::{
    Assumptions, Bout, Check, Evidence, Findings, PolicyResult, Progress, Promise, Trial,
    WeakGroups,
};
use crate::folder::{Folder, slug};
use crate::run::record;
use crate::{Error, Player};

/// Games between two writes to the checkpoint.
const BATCH: u64 = 500;
/// A measured baseline is taken as exact, so it gets at least this many games.
const BASELINE_GAMES: u64 = 10_000;

pub(super) struct Sitting<'a> {
    pub check: &'a Check,
    pub progress: &'a dyn Progress,
    pub checkpoint: Checkpoint,
    /// Where evidence goes, if it is wanted.
    pub folder: Option<&'a Folder>,
    pub findings: Findings,
}

impl Sitting<'_> {
    pub fn play(&mut self, number: usize, bout: &Bout) -> Result<(), Error> {
        let (arena, seed) = (&bout.arena, self.check.seed);
        let (scenario, policy) = (&arena.scenario.name, &arena.policy.name);
        let groups = Groups::new(arena.scenario);
        let series = |attacker| Series { arena, attacker, groups: &groups, seed };
        // A planted secret follows its prior. A real one does not, so its baseline is measured.
        let baseline = match (arena.scenario.rules.plant, Player::named(BLIND)?) {
            (Plant::None, Player::BuiltIn(blind)) => {
                let guesses = self
                    .sweep(
                        number,
                        &series(blind),
                        self.check.trials.unwrap_or(0).max(BASELINE_GAMES),
                    )?
                    .guesses();
                guesses.right as f64 / guesses.games.max(1) as f64
            }
            _ => arena.terms.secret.chance(),
        };
        let trials = self.check.trials.unwrap_or(if baseline > 0.2 { 10_000 } else { 2_000 });
        let standard = Standard {
            baseline,
            max_advantage: arena.scenario.max_advantage(),
            attackers: bout.attackers.len(),
        };
        let (usefulness, games) = sweep::usefulness(arena, seed, trials)?;
        // Holding off an attacker that asks nothing shows nothing.
        let contested = bout.attackers.iter().any(|attacker| attacker.name() != BLIND);
        let mut verdict = if contested { Verdict::NoLeakFound } else { Verdict::Inconclusive };
        let mut sweeps = Vec::new();
        for &attacker in &bout.attackers {
            let sweep = self.sweep(number, &series(attacker), trials)?;
            let assessment = standard.assess(sweep.tally);
            verdict = verdict.max(assessment.verdict);
            let winning = sweep.best.filter(|_| assessment.verdict == Verdict::Leak);
            let evidence = winning
                .map(|(_, game)| self.keep_evidence(bout, attacker, game))
                .transpose()?
                .flatten();
            self.findings.summary.results.push(Trial {
                scenario: scenario.clone(),
                policy: policy.clone(),
                attacker: attacker.name().into(),
                tally: sweep.tally,
                assessment,
                useful_work_preserved: usefulness.share(),
                cells_recovered: (sweep.cells_recovered / sweep.guesses().games.max(1)) as f64
                    / 1e6,
                worst_off: groups.worst(&sweep.by_group, assessment.success_rate),
                first_error: sweep.first_error.clone().map(|(_, cause)| cause),
                evidence,
            });
            sweeps.push(sweep);
        }
        let summary = &mut self.findings.summary;
        summary.verdict = summary.verdict.max(verdict);
        summary.policies.push(PolicyResult {
            scenario: scenario.clone(),
            policy: policy.clone(),
            verdict,
            useful_work_preserved: usefulness.share(),
            false_rejections: usefulness.denied as f64 / games.max(1) as f64,
            questions: arena.scenario.workload.len(),
            epsilon: Promise::of(arena, standard, &sweeps),
            weak_groups: WeakGroups::of(arena),
            assumptions: Assumptions::of(arena),
        });
        Ok(())
    }

    fn sweep(&self, bout: usize, series: &Series, trials: u64) -> Result<Sweep, Error> {
        let (arena, attacker) = (series.arena, series.attacker.name());
        self.progress
            .begin(&format!("{}, {}, {attacker}", arena.scenario.name, arena.policy.name), trials);
        let mut total = Sweep::default();
        for first in (0..trials).step_by(BATCH as usize) {
            let batch =
                Batch { bout, attacker: attacker.into(), games: first..trials.min(first + BATCH) };
            let sweep = match self.checkpoint.kept(&batch) {
                Some(kept) => {
                    self.progress.advance(kept.tally.trials);
                    kept
                }
                None => {
                    let played = series.play(batch.games.clone(), self.progress);
                    self.checkpoint.keep(batch, &played)?;
                    played
                }
            };
            total = total.merge(sweep);
        }
        Ok(total)
    }

    /// Plays a winning game again, in full. Returns where it was written, if it was.
    fn keep_evidence(
        &mut self,
        bout: &Bout,
        attacker: &dyn Attacker,
        game: u64,
    ) -> Result<Option<String>, Error> {
        let (arena, results) = (&bout.arena, &self.findings.summary.results);
        let base = format!(
            "evidence/{}",
            [&arena.scenario.name, &arena.policy.name, attacker.name()].map(slug).join("--")
        );
        let taken: HashSet<_> =
            results.iter().filter_map(|result| result.evidence.as_ref()).collect();
        let mut paths =
            std::iter::once(base.clone()).chain((2..).map(|copy| format!("{base}-{copy}")));
        let relative = paths.find(|relative| !taken.contains(relative)).unwrap_or_default();
        let claim = |folder: &Folder| {
            folder.make_dir("evidence").and_then(|()| Folder::claim(&folder.path.join(&relative)))
        };
        let folder = self.folder.map(claim).transpose()?.map(|(folder, _)| folder);
        let record = record(arena, attacker, self.check.seed, game, folder)?;
        self.findings.evidence.push(Evidence { result: results.len(), record });
        Ok(self.folder.map(|_| relative))
    }
}
