//! One run of a check: plays each policy's games, or takes them from the checkpoint, and sums up.

use std::collections::HashSet;

use spillcheck_attacks::BLIND;
use spillcheck_protocol::Attacker;
use spillcheck_referee::{Ceiling, Coverage, Usefulness, Verdict};
use spillcheck_scenario::{Error, slug};

use super::attack::Attack;
use super::exposed::ExposedList;
use super::looks::{Look, looks};
use super::options::PolicyCase;
use crate::estimate::Estimate;
use crate::players::Players;
use crate::runner::{
    AgentGames, Baselines, Batches, Criteria, Groups, Series, Totals, Victim, VictimSearch,
    Workload, baseline, blind, label, play, record, usefulness, work,
};
use crate::store::audit::HEAD;
use crate::store::{Folder, save_attack};
use crate::trial::SampledGame;
use crate::{
    Assumptions, Check, EpsilonAudit, Evidence, Exposed, Findings, Player, PolicyResult, Progress,
    Record, WeakGroups, WiderTolerance,
};

/// A system that ignores its seed may not lose the same game twice.
const EVIDENCE_TRIES: usize = 60;

pub(super) struct CheckRunner<'a> {
    pub check: &'a Check,
    pub progress: &'a Estimate<'a>,
    pub batches: Batches<'a>,
    pub folder: Option<&'a Folder>,
    pub findings: Findings,
    /// `None` where only verdicts are wanted.
    pub exposed: Option<ExposedList>,
}

impl CheckRunner<'_> {
    /// Each of a policy's attackers has at most so many more games to play.
    pub fn expect(&self, case: &PolicyCase, games: u64) {
        let games = self.batches.shard.map_or(games, |shard| shard.share_of(games));
        case.lineups.iter().for_each(|it| self.progress.expect(&label(&case.setup, it), games));
    }

    pub fn play(&mut self, number: usize, case: &PolicyCase) -> Result<(), Error> {
        let (setup, seed, trials) = (&case.setup, self.check.seed, self.check.trials);
        let (scenario, policy) = (&setup.scenario.name, &setup.policy.name);
        let groups = Groups::new(setup.scenario);
        let all_series: Vec<_> =
            case.lineups.iter().map(|players| Series::new(setup, players, &groups, seed)).collect();
        let (blind, place) = (blind(setup)?, (number, case.lineups.len()));
        let baselines = baseline(setup, seed, trials.unwrap_or(0), |series, games| {
            self.batches.all(place, series, games)
        })?;
        let criteria = Criteria::new(&baselines, setup.scenario.max_advantage(), all_series.len());
        let planted = Baselines::by_chance(&setup.spec.secret);
        let aimed = Criteria::new(&planted, setup.scenario.max_advantage(), all_series.len());
        let search = VictimSearch::new(setup, aimed, trials, self.progress);
        let setting = setup.setting();

        let ceiling = Ceiling::of(setting);
        let proves = ceiling.as_ref().is_some_and(|it| it.proves(setup.scenario.max_advantage()));
        // Where the owner names the attackers, the verdict is about those alone.
        let is_general = self.check.attackers.is_empty();
        let looks = looks(trials, &criteria, proves && is_general, setup);
        let criteria = criteria.corrected_for(looks.len());
        self.expect(case, looks.last().map_or(0, |last| last.games.end));
        let is_shard = self.batches.shard.is_some();
        // Looking for weak groups takes one thread, so it goes on beside the games.
        let (played, weak_groups) = rayon::join(
            || self.play_until_settled(number, &all_series, &looks, criteria, &search),
            || (!is_shard).then(|| WeakGroups::of(setup)).flatten(),
        );
        let (all_totals, victims) = played?;
        self.expect(case, 0);
        if is_shard {
            return Ok(());
        }
        let played =
            all_totals.iter().map(|it| it.tally.trials).max().unwrap_or(looks[0].games.end);
        let mut system = setup.system.as_ref().map(|system| system.probed.clone());
        // An agent that defends has a say in the analyst's work, which only its recorded games show.
        let (usefulness, games) = match case.lineups.first() {
            Some(players) if players.is_defended_by_agent() => {
                all_totals.iter().fold((Usefulness::default(), 0), |(sum, games), totals| {
                    // A check that an earlier release began asked it in every game.
                    let asked = if totals.workloads > 0 {
                        totals.workloads
                    } else {
                        totals.guesses().games
                    };
                    (sum + totals.usefulness, games + asked)
                })
            }
            players => {
                match (usefulness(setup, players.unwrap_or(&blind), seed, played), &mut system) {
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
        let attacks: Vec<_> = (all_series.iter().zip(&all_totals).zip(victims))
            .map(|((&series, totals), victim)| Attack {
                series,
                totals,
                judgement: criteria.judge(totals),
                worst_off: groups.worst(totals, looks.len()),
                victim,
            })
            .collect();
        let above_ceiling = self.above_ceiling(&attacks, ceiling.as_ref());
        let proved =
            proves && above_ceiling.is_empty() && attacks.iter().all(|it| it.leak().is_none());
        let mut coverage = Coverage::default();
        all_totals.iter().for_each(|totals| coverage.merge(&totals.coverage));
        let mut untested = coverage.untested(setting);
        untested.extend(case.lineups.iter().filter_map(|players| players.attacker.inside()?.gap()));
        untested.extend(setup.scenario.unstated_time.iter().map(|name| format!("taking one period from another, since the table looks stacked by `{name}` and `time` is not given")));
        untested.extend(setup.scenario.empty_tiles(&setup.spec).iter().map(|number| format!("query {number} of `fixed_queries`, whose filter matches no row; check how its values are spelled")));
        let is_tested =
            if is_general { proved || contested && untested.is_empty() } else { contested };
        let mut verdict = if is_tested { Verdict::NoLeakFound } else { Verdict::Inconclusive };
        verdict = system.iter().fold(verdict, |verdict, system| verdict.max(system.floor()));
        for (at, attack) in attacks.iter().enumerate() {
            let mut result = attack.result(usefulness.share(), looks.len());
            if proved && is_general && result.first_error.is_none() {
                (result.assessment.verdict, result.assessment.games_needed) =
                    (Verdict::NoLeakFound, None);
            }
            verdict = verdict.max(result.assessment.verdict);
            if let Some((leak, totals)) = attack.leak()
                && let Some((_, game)) = totals.best
            {
                result.evidence = self.keep_evidence((number, at), &leak.series, game)?;
            } else if result.requests == 0 && !is_closed && result.attacker != BLIND {
                result.assessment.verdict = result.assessment.verdict.max(Verdict::Inconclusive);
            }
            self.findings.summary.results.push(result);
        }
        let exposed = match &mut self.exposed {
            Some(list) => list.count(&attacks, &search, trials, self.progress)?,
            None => None,
        };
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
            ceiling,
            proved,
            above_ceiling,
            untested,
            exposed: exposed.unwrap_or_else(|| Exposed::nobody(setup.scenario, proved)),
            targets: setup.scenario.sampler.candidates(),
            wider_tolerances: WiderTolerance::best(setup, &all_totals),
            useful_work_preserved: usefulness.share(),
            false_rejections: usefulness.denied as f64 / games.max(1) as f64,
            questions: usefulness.questions / games.max(1) as usize,
            epsilon: EpsilonAudit::of(setup, criteria.whole, &all_totals),
            weak_groups,
            trifecta,
            system,
            assistant: None,
            assumptions: Assumptions::of(setup),
        });
        Ok(())
    }

    /// Each attacker's totals and victim. One stops at the first look that settles its verdict, and
    /// is then aimed at victims. All stop at a leak. A shard sees too few of the games to tell, so
    /// it plays on.
    fn play_until_settled(
        &mut self,
        number: usize,
        all_series: &[Series],
        looks: &[Look],
        criteria: Criteria,
        search: &VictimSearch,
    ) -> Result<(Vec<Totals>, Vec<Option<Victim>>), Error> {
        let mut victims: Vec<_> = all_series.iter().map(|_| None).collect();
        let mut all_totals = vec![Totals::default(); all_series.len()];
        let mut open: Vec<_> = (0..all_series.len()).collect();
        for look in looks {
            for &at in &open {
                let (place, series) = ((number, at), &all_series[at]);
                let agent_games = self.agent_games(place, series);
                let more = self.batches.share(place, series, agent_games, look.games.clone())?;
                all_totals[at] = std::mem::take(&mut all_totals[at]).merge(more);
            }
            if self.batches.shard.is_some() {
                continue;
            }
            let verdict = |at: usize| criteria.judge(&all_totals[at]).verdict();
            let stops = |&at: &usize| look.stops_at(&criteria.judge(&all_totals[at]).worst().1);
            if criteria.whole.baseline >= 1.0 || open.iter().any(stops) {
                break;
            }
            if look.is_early {
                continue;
            }
            // More games settle nothing for an attacker that can finish none.
            let goes_on = |&at: &usize| {
                verdict(at) == Verdict::Inconclusive
                    && all_totals[at].guesses().games > 0
                    && Some(look) != looks.last()
            };
            let stopped: Vec<_>;
            (open, stopped) = open.into_iter().partition(goes_on);
            for at in stopped {
                self.progress.expect(&all_series[at].label(), 0);
                self.progress.begin(&format!("{}, at likely victims", all_series[at].label()), 0);
                victims[at] = search.find(&all_series[at], &all_totals[at])?;
            }
            if victims.iter().flatten().any(|it: &Victim| it.judgement.verdict() == Verdict::Leak) {
                break;
            }
        }
        Ok((all_totals, victims))
    }

    /// The attackers that did what `ceiling` rules out. Each gets a warning.
    fn above_ceiling(&self, attacks: &[Attack], ceiling: Option<&Ceiling>) -> Vec<String> {
        let above = attacks.iter().filter(|attack| ceiling.is_some_and(|it| attack.is_above(it)));
        let warn = |Attack { series, .. }: &Attack| {
            let (attacker, policy) = (series.players.attacker.name(), &series.setup.policy.name);
            self.progress.warn(&format!(
                "`{attacker}` DID BETTER AGAINST `{policy}` THAN ITS CEILING ALLOWS, so nothing is \
                 proved. Chance does this in under 1 check in 20. If another seed does it too, it \
                 is a bug in spillcheck: please report it"
            ));
            attacker.into()
        };
        above.map(warn).collect()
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
            folder.make_dir("evidence")?;
            Folder::claim_beside(&folder.path.join(&relative), folder)
        };
        let folder = self.folder.filter(|_| !self.check.no_evidence).map(claim).transpose()?;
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

/// Plays a game that was won, or had a cell right, once more, into `folder` if there is one.
fn win_again(
    game: &SampledGame,
    attacker: &dyn Attacker,
    players: &Players,
    folder: Option<Folder>,
) -> Result<Option<Record>, Error> {
    for _ in 0..if game.setup.system.is_some() { EVIDENCE_TRIES } else { 1 } {
        let record = match &folder {
            Some(folder) if folder.path.exists() => {
                record(game, players, (folder.clone(), Workload::Asked), &|_| {})?.0
            }
            Some(folder) => {
                let again = Folder::claim_beside(&folder.path, folder)?;
                record(game, players, (again, Workload::Asked), &|_| {})?.0
            }
            None => {
                let played = play(game, attacker, players);
                // A failure of the analyst's is reported where useful work is measured.
                game.score(played, work(game, players, None).unwrap_or_default().0)
            }
        };
        let has_a_cell = game.finished(&record.transcript).cells_within(1).contains(&true);
        if has_a_cell || record.score.attack_success || record.score.policy_violations > 0 {
            return Ok(Some(record));
        }
        let lost = folder.iter().map(|folder| &folder.path);
        lost.into_iter()
            .try_for_each(|path| std::fs::remove_dir_all(path).map_err(Error::writing(path)))?;
    }
    Ok(None)
}
