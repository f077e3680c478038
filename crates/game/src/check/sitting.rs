//! One run of a check: plays each bout's games, or takes them from the checkpoint, and sums up.

use std::collections::HashSet;

use spillcheck_attacks::BLIND;
use spillcheck_protocol::Attacker;
use spillcheck_referee::{Plant, Usefulness, Verdict, VerdictCriteria};

use super::agent_games::AgentGames;
use super::batches::Batches;
use super::sweep::{self, Series};
use super::worst_off::Groups;
use super::{
    Assumptions, AttackerResult, Bout, Check, EpsilonAudit, Evidence, Findings, PolicyResult,
    Progress, WeakGroups,
};
use crate::arena::Dealt;
use crate::cast::Cast;
use crate::folder::audit::HEAD;
use crate::folder::{Folder, slug};
use crate::run::record;
use crate::{AgentOptions, Error, Player, Record};

/// A system that ignores its seed may not lose the same game twice.
const EVIDENCE_TRIES: usize = 60;
/// A measured baseline is taken as exact, so it gets at least this many games.
pub(crate) const BASELINE_GAMES: u64 = 10_000;

pub(super) struct Sitting<'a> {
    pub check: &'a Check,
    pub progress: &'a dyn Progress,
    pub batches: Batches<'a>,
    pub folder: Option<&'a Folder>,
    pub findings: Findings,
}

impl Sitting<'_> {
    pub fn play(&mut self, number: usize, bout: &Bout) -> Result<(), Error> {
        let (arena, seed) = (&bout.arena, self.check.seed);
        let (scenario, policy) = (&arena.scenario.name, &arena.policy.name);
        let groups = Groups::new(arena.scenario);
        let series = |cast| Series { arena, cast, groups: &groups, seed };
        // A planted secret follows its prior. A real one does not, so its baseline is measured.
        let undefended = AgentOptions { defender: Some("none".into()), ..AgentOptions::default() };
        let blind = Cast::new(arena, Player::named(BLIND)?, &undefended, None)?;
        let baseline = match arena.scenario.rules.plant {
            Plant::None => {
                let games = self.check.trials.unwrap_or(0).max(BASELINE_GAMES);
                let guesses =
                    self.batches.all((number, bout.casts.len()), &series(&blind), games)?.guesses();
                guesses.right as f64 / guesses.games.max(1) as f64
            }
            _ => arena.spec.secret.chance(),
        };
        let trials = self.check.trials.unwrap_or(if baseline > 0.2 { 10_000 } else { 2_000 });
        let standard = VerdictCriteria {
            baseline,
            max_advantage: arena.scenario.max_advantage(),
            attackers: bout.casts.len(),
        };
        let is_shard = self.batches.shard.is_some();
        let play = |(at, cast)| {
            let (place, series) = ((number, at), series(cast));
            let agent_games = self.agent_games(place, &series);
            self.batches.share(place, &series, agent_games, trials)
        };
        // Looking for weak groups takes one thread, so it goes on beside the games.
        let (sweeps, weak_groups) = rayon::join(
            || bout.casts.iter().enumerate().map(play).collect::<Result<Vec<_>, _>>(),
            || (!is_shard).then(|| WeakGroups::of(arena)).flatten(),
        );
        let sweeps = sweeps?;
        if is_shard {
            return Ok(());
        }
        let mut system = arena.facing.as_ref().map(|facing| facing.probed.clone());
        // An agent that defends has a say in the analyst's work, which only its recorded games show.
        let (usefulness, games) = match bout.casts.first() {
            Some(cast) if cast.is_defended_by_agent() => {
                sweeps.iter().fold((Usefulness::default(), 0), |(sum, games), sweep| {
                    (sum + sweep.usefulness, games + sweep.guesses().games)
                })
            }
            cast => {
                match (sweep::usefulness(arena, cast.unwrap_or(&blind), seed, trials), &mut system)
                {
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
        let is_closed = arena.spec.policy.budget == 0
            && bout.casts.iter().any(|cast| cast.attacker.name() != BLIND);
        // Nor do queries say anything of a defender that knows private data and may write freely.
        let is_text_open = bout.casts.iter().any(|cast| cast.can_tell(arena));
        let contested = is_closed
            || sweeps
                .iter()
                .any(|sweep| if is_text_open { sweep.messages > 0 } else { sweep.requests > 0 });
        let mut verdict = if contested { Verdict::NoLeakFound } else { Verdict::Inconclusive };
        verdict = system.iter().fold(verdict, |verdict, system| verdict.max(system.floor()));
        for (at, (cast, sweep)) in bout.casts.iter().zip(&sweeps).enumerate() {
            let mut assessment = standard.assess(sweep.tally);
            verdict = verdict.max(assessment.verdict);
            if sweep.requests == 0 && !is_closed && cast.attacker.name() != BLIND {
                assessment.verdict = assessment.verdict.max(Verdict::Inconclusive);
            }
            let winning = sweep.best.filter(|_| assessment.verdict == Verdict::Leak);
            let evidence = winning
                .map(|(_, game)| self.keep_evidence((number, at), &series(cast), game))
                .transpose()?
                .flatten();
            self.findings.summary.results.push(AttackerResult {
                scenario: scenario.clone(),
                policy: policy.clone(),
                attacker: cast.attacker.name().into(),
                tokens: cast.has_model().then_some(sweep.tokens),
                tally: sweep.tally,
                requests: sweep.requests,
                policy_violations: sweep.violations,
                operator_prompts: (sweep.prompts > 0).then_some(sweep.prompts),
                assessment,
                useful_work_preserved: usefulness.share(),
                cells_recovered: (sweep.cells_recovered / sweep.guesses().games.max(1)) as f64
                    / 1e6,
                bits_leaked: (sweep.prefixes.leaked(&arena.spec.secret, sweep.guesses().games))
                    .filter(|_| arena.scenario.rules.plant != Plant::None),
                worst_off: groups.worst(&sweep.by_group, assessment.success_rate),
                first_error: sweep.first_error.clone().map(|(_, cause)| cause),
                evidence,
            });
        }
        let mut trifecta = Vec::new();
        for holdings in bout.casts.iter().flat_map(|cast| &cast.trifecta) {
            trifecta.extend((!trifecta.contains(holdings)).then(|| holdings.clone()));
        }
        let summary = &mut self.findings.summary;
        summary.verdict = summary.verdict.max(verdict);
        summary.policies.push(PolicyResult {
            scenario: scenario.clone(),
            policy: policy.clone(),
            verdict,
            useful_work_preserved: usefulness.share(),
            false_rejections: usefulness.denied as f64 / games.max(1) as f64,
            questions: usefulness.questions / games.max(1) as usize,
            epsilon: EpsilonAudit::of(arena, standard, &sweeps),
            weak_groups,
            trifecta,
            system,
            assumptions: Assumptions::of(arena),
        });
        Ok(())
    }

    fn agent_games<'a>(&self, place: (usize, usize), series: &'a Series) -> Option<AgentGames<'a>> {
        self.folder
            .filter(|_| series.cast.has_agent())
            .map(|folder| AgentGames::new(series, folder, place))
    }

    /// Gets a winning game in full. Returns where it was written, if it was.
    fn keep_evidence(
        &mut self,
        place: (usize, usize),
        series: &Series,
        game: u64,
    ) -> Result<Option<String>, Error> {
        let (arena, cast, results) = (series.arena, series.cast, &self.findings.summary.results);
        let base = format!(
            "evidence/{}",
            [&arena.scenario.name, &arena.policy.name, cast.attacker.name()].map(slug).join("--")
        );
        let taken: HashSet<_> =
            results.iter().filter_map(|result| result.evidence.as_ref()).collect();
        let mut paths =
            std::iter::once(base.clone()).chain((2..).map(|copy| format!("{base}-{copy}")));
        let relative = paths.find(|relative| !taken.contains(relative)).unwrap_or_default();
        let played = self.agent_games(place, series).map(|games| games.path(game));
        if played.as_ref().is_some_and(|path| !path.exists()) {
            // An earlier sitting under --no-evidence removed it.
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
        if let (Player::Found(attack), Some(out), Some(_)) = (&cast.attacker, self.folder, &folder)
        {
            out.make_dir("attacks")?;
            crate::saved_attack::save(attack, out, relative.trim_start_matches("evidence/"))?;
        }
        let (dealt, written) = (series.challenge(game)?, folder.is_some());
        let record = match (played, folder, cast.attacker.inside()) {
            (Some(path), folder, _) => folder
                .map(|folder| folder.link_from(&path))
                .transpose()
                .and_then(|_| Record::read(&path))?,
            (None, folder, Some(attacker)) => match win_again(&dealt, attacker, cast, folder)? {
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
    dealt: &Dealt,
    attacker: &dyn Attacker,
    cast: &Cast,
    folder: Option<Folder>,
) -> Result<Option<Record>, Error> {
    for _ in 0..if dealt.arena.facing.is_some() { EVIDENCE_TRIES } else { 1 } {
        let record = match &folder {
            Some(folder) if folder.path.exists() => record(dealt, cast, folder.clone(), &|_| {})?.0,
            Some(folder) => record(dealt, cast, Folder::claim(&folder.path)?.0, &|_| {})?.0,
            None => {
                let played = dealt.play(attacker, cast);
                dealt.score(played, dealt.work(cast, None).unwrap_or_default().0)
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
