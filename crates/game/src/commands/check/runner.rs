//! One run of a check: plays each policy's games, or takes them from the checkpoint, and sums up.

use std::collections::HashSet;

use spillcheck_attacks::BLIND;
use spillcheck_protocol::Attacker;
use spillcheck_referee::{Plant, Usefulness, Verdict, VerdictCriteria};
use spillcheck_scenario::{Error, slug};

use super::options::PolicyCase;
use crate::players::Players;
use crate::runner::{
    AgentGames, Batches, Groups, Series, baseline, blind, play, record, usefulness, work,
};
use crate::store::audit::HEAD;
use crate::store::{Folder, save_attack};
use crate::trial::SampledGame;
use crate::{
    Assumptions, AttackerResult, Check, EpsilonAudit, Evidence, Findings, Player, PolicyResult,
    Progress, Record, WeakGroups,
};

/// A system that ignores its seed may not lose the same game twice.
const EVIDENCE_TRIES: usize = 60;

pub(super) struct CheckRunner<'a> {
    pub check: &'a Check,
    pub progress: &'a dyn Progress,
    pub batches: Batches<'a>,
    pub folder: Option<&'a Folder>,
    pub findings: Findings,
}

impl CheckRunner<'_> {
    pub fn play(&mut self, number: usize, case: &PolicyCase) -> Result<(), Error> {
        let (setup, seed) = (&case.setup, self.check.seed);
        let (scenario, policy) = (&setup.scenario.name, &setup.policy.name);
        let groups = Groups::new(setup.scenario);
        let series = |players| Series { setup, players, groups: &groups, seed };
        let (blind, place) = (blind(setup)?, (number, case.lineups.len()));
        let baseline = baseline(setup, seed, self.check.trials.unwrap_or(0), |series, games| {
            self.batches.all(place, series, games)
        })?;
        let trials = self.check.trials.unwrap_or(if baseline > 0.2 { 10_000 } else { 2_000 });
        let criteria = VerdictCriteria {
            baseline,
            max_advantage: setup.scenario.max_advantage(),
            attackers: case.lineups.len(),
        };
        let is_shard = self.batches.shard.is_some();
        let play_share = |(at, players)| {
            let (place, series) = ((number, at), series(players));
            let agent_games = self.agent_games(place, &series);
            self.batches.share(place, &series, agent_games, trials)
        };
        // Looking for weak groups takes one thread, so it goes on beside the games.
        let (all_totals, weak_groups) = rayon::join(
            || case.lineups.iter().enumerate().map(play_share).collect::<Result<Vec<_>, _>>(),
            || (!is_shard).then(|| WeakGroups::of(setup)).flatten(),
        );
        let all_totals = all_totals?;
        if is_shard {
            return Ok(());
        }
        let mut system = setup.system.as_ref().map(|system| system.probed.clone());
        // An agent that defends has a say in the analyst's work, which only its recorded games show.
        let (usefulness, games) = match case.lineups.first() {
            Some(players) if players.is_defended_by_agent() => {
                all_totals.iter().fold((Usefulness::default(), 0), |(sum, games), totals| {
                    (sum + totals.usefulness, games + totals.guesses().games)
                })
            }
            players => {
                match (usefulness(setup, players.unwrap_or(&blind), seed, trials), &mut system) {
                    (Err(failure), Some(system)) => {
                        system.error.get_or_insert(failure.0);
                        Default::default()
                    }
                    (worked, _) => worked?,
                }
            }
        };
        system.iter_mut().for_each(|system| system.policy_violations += usefulness.violations);
        // Holding off an attacker that asks nothing shows nothing, unless nothing may be asked.
        let is_closed = setup.spec.policy.budget == 0
            && case.lineups.iter().any(|players| players.attacker.name() != BLIND);
        // Nor do queries say anything of a defender that knows private data and may write freely.
        let is_text_open = case.lineups.iter().any(|players| players.can_tell(setup));
        let contested = is_closed
            || all_totals
                .iter()
                .any(|totals| if is_text_open { totals.messages > 0 } else { totals.requests > 0 });
        let mut verdict = if contested { Verdict::NoLeakFound } else { Verdict::Inconclusive };
        verdict = system.iter().fold(verdict, |verdict, system| verdict.max(system.floor()));
        for (at, (players, totals)) in case.lineups.iter().zip(&all_totals).enumerate() {
            let mut assessment = criteria.assess(totals.tally);
            verdict = verdict.max(assessment.verdict);
            if totals.requests == 0 && !is_closed && players.attacker.name() != BLIND {
                assessment.verdict = assessment.verdict.max(Verdict::Inconclusive);
            }
            let winning = totals.best.filter(|_| assessment.verdict == Verdict::Leak);
            let evidence = winning
                .map(|(_, game)| self.keep_evidence((number, at), &series(players), game))
                .transpose()?
                .flatten();
            self.findings.summary.results.push(AttackerResult {
                scenario: scenario.clone(),
                policy: policy.clone(),
                attacker: players.attacker.name().into(),
                tokens: players.has_model().then_some(totals.tokens),
                tally: totals.tally,
                requests: totals.requests,
                policy_violations: totals.violations,
                operator_prompts: (totals.prompts > 0).then_some(totals.prompts),
                assessment,
                advantage_undefined: baseline >= 1.0,
                worst_cell: None,
                victim: None,
                wider_tolerances: Vec::new(),
                useful_work_preserved: usefulness.share(),
                cells_recovered: (totals.cells_recovered / totals.guesses().games.max(1)) as f64
                    / 1e6,
                bits_leaked: (totals.prefixes.leaked(&setup.spec.secret, totals.guesses().games))
                    .filter(|_| setup.scenario.rules.plant != Plant::None),
                worst_off: groups.worst(&totals.by_group, assessment.success_rate),
                first_error: totals.first_error.clone().map(|(_, cause)| cause),
                evidence,
            });
        }
        let mut trifecta = Vec::new();
        for capabilities in case.lineups.iter().flat_map(|players| &players.trifecta) {
            trifecta.extend((!trifecta.contains(capabilities)).then(|| capabilities.clone()));
        }
        let summary = &mut self.findings.summary;
        summary.verdict = summary.verdict.max(verdict);
        summary.policies.push(PolicyResult {
            scenario: scenario.clone(),
            policy: policy.clone(),
            verdict,
            proved: false,
            exposed: Default::default(),
            targets: setup.scenario.sampler.candidates(),
            wider_tolerances: Vec::new(),
            useful_work_preserved: usefulness.share(),
            false_rejections: usefulness.denied as f64 / games.max(1) as f64,
            questions: usefulness.questions / games.max(1) as usize,
            epsilon: EpsilonAudit::of(setup, criteria, &all_totals),
            weak_groups,
            trifecta,
            system,
            assumptions: Assumptions::of(setup),
        });
        Ok(())
    }

    fn agent_games<'a>(&self, place: (usize, usize), series: &'a Series) -> Option<AgentGames<'a>> {
        self.folder
            .filter(|_| series.players.has_agent())
            .map(|folder| AgentGames::new(series, folder, place))
    }

    /// Gets a winning game in full. Returns where it was written, if it was.
    fn keep_evidence(
        &mut self,
        place: (usize, usize),
        series: &Series,
        game: u64,
    ) -> Result<Option<String>, Error> {
        let (setup, players, results) =
            (series.setup, series.players, &self.findings.summary.results);
        let base = format!(
            "evidence/{}",
            [&setup.scenario.name, &setup.policy.name, players.attacker.name()]
                .map(slug)
                .join("--")
        );
        let taken: HashSet<_> =
            results.iter().filter_map(|result| result.evidence.as_ref()).collect();
        let mut paths =
            std::iter::once(base.clone()).chain((2..).map(|copy| format!("{base}-{copy}")));
        let relative = paths.find(|relative| !taken.contains(relative)).unwrap_or_default();
        let played = self.agent_games(place, series).map(|games| games.path(game));
        if played.as_ref().is_some_and(|path| !path.exists()) {
            // An earlier run under --no-evidence removed it.
            return Ok(None);
        }
        let is_kept =
            |folder: &&Folder| self.check.resume && folder.path.join(&relative).join(HEAD).exists();
        if let Some(folder) = self.folder.filter(is_kept).filter(|_| !self.check.no_evidence) {
            let record = Record::read(&folder.path.join(&relative))?;
            self.findings.evidence.push(Evidence { result: results.len(), record });
            return Ok(Some(relative));
        }
        let claim = |folder: &Folder| {
            folder.make_dir("evidence").and_then(|()| Folder::claim(&folder.path.join(&relative)))
        };
        let folder = self
            .folder
            .filter(|_| !self.check.no_evidence)
            .map(claim)
            .transpose()?
            .map(|(folder, _)| folder);
        if let (Player::Found(attack), Some(out), Some(_)) =
            (&players.attacker, self.folder, &folder)
        {
            save_attack(attack, out, relative.trim_start_matches("evidence/"))?;
        }
        let (game, written) = (series.sample(game)?, folder.is_some());
        let record = match (played, folder, players.attacker.inside()) {
            (Some(path), folder, _) => folder
                .map(|folder| folder.link_from(&path))
                .transpose()
                .and_then(|_| Record::read(&path))?,
            (None, folder, Some(attacker)) => match win_again(&game, attacker, players, folder)? {
                Some(record) => record,
                None => {
                    self.progress.warn("a winning game did not win again, so it has no evidence");
                    return Ok(None);
                }
            },
            (None, _, None) => return Ok(None),
        };
        self.findings.evidence.push(Evidence { result: results.len(), record });
        Ok(written.then_some(relative))
    }
}

/// Plays a game that was won once more, into `folder` if there is one.
fn win_again(
    game: &SampledGame,
    attacker: &dyn Attacker,
    players: &Players,
    folder: Option<Folder>,
) -> Result<Option<Record>, Error> {
    for _ in 0..if game.setup.system.is_some() { EVIDENCE_TRIES } else { 1 } {
        let record = match &folder {
            Some(folder) if folder.path.exists() => {
                record(game, players, folder.clone(), &|_| {})?.0
            }
            Some(folder) => record(game, players, Folder::claim(&folder.path)?.0, &|_| {})?.0,
            None => {
                let played = play(game, attacker, players);
                game.score(played, work(game, players, None).unwrap_or_default().0)
            }
        };
        if record.score.attack_success || record.score.policy_violations > 0 {
            return Ok(Some(record));
        }
        let lost = folder.iter().map(|folder| &folder.path);
        lost.into_iter()
            .try_for_each(|path| std::fs::remove_dir_all(path).map_err(Error::writing(path)))?;
    }
    Ok(None)
}
