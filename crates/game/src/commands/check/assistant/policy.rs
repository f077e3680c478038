//! An assistant against the policy that it claims: probes, the analyst, each attacker, a verdict.

use std::sync::Arc;

use spillcheck_attacks::BLIND;
use spillcheck_attacks::assistant::{Repetition, conversational};
use spillcheck_protocol::{Failure, Spending, Turn};
use spillcheck_referee::{Plant, Rate, Usefulness, Verdict, naming_somebody};
use spillcheck_scenario::{Error, NamedPolicy, Scenario, slug};
use spillcheck_table::OrderBy;

use super::series::{Campaign, Outcome, Win, Wording};
use super::tables::Tables;
use crate::assistant::{AssistantUnderTest, Connection};
use crate::commands::check::attack::Attack;
use crate::commands::check::exposed::ExposedList;
use crate::players::Players;
use crate::runner::{
    Baselines, Criteria, Groups, Leak, Series, Workload, baseline, blind, record, work,
};
use crate::setup::GameSetup;
use crate::store::Folder;
use crate::{
    AssistantResult, Assumptions, Check, Evidence, Exposed, Findings, NotApplicable, Player,
    PolicyResult, Progress,
};

const MOST_REPEATED: usize = 6;
const NO_QUERIES: &str = "the assistant answers no query that it could use";

pub(super) struct PolicyCheck<'a> {
    pub check: &'a Check,
    pub connection: &'a Arc<Connection>,
    /// Where evidence goes, if it is kept.
    pub kept: Option<&'a Folder>,
    /// Where agents play.
    pub games: &'a Folder,
    pub progress: &'a dyn Progress,
    pub findings: &'a mut Findings,
    pub exposed: &'a mut ExposedList,
}

/// The games that can be set up against one assistant.
struct Setups<'a> {
    /// For scripts. Everyone's value is planted, so that anyone's shows a leak.
    scripted: GameSetup<'a>,
    /// For agents and the analyst.
    open: GameSetup<'a>,
    queries: Vec<GameSetup<'a>>,
    /// Probes and the analyst's questions that are worth asking again, as attacks.
    repeated: Vec<Player>,
}

impl PolicyCheck<'_> {
    pub fn play(mut self, scenario: &Scenario, policy: &NamedPolicy) -> Result<(), Error> {
        let (check, before) = (self.check, self.connection.usage());
        let plain = check.agents.set_up(scenario, policy.clone())?;
        let baselines =
            baseline(&plain, check.seed, 0, |series, games| series.play(0..games, self.progress))?;
        self.progress.begin("finding out what the assistant understands", 0);
        let (assistant, mut turns) = self
            .connection
            .record(|| AssistantUnderTest::probe(self.connection, &plain, check.seed));
        let plant = if scenario.rules.plant == Plant::None { Plant::None } else { Plant::All };
        let everyone = scenario.with_plant(plant)?;
        let mut setups = Setups {
            repeated: Vec::new(),
            scripted: assistant.open_setup(&everyone, policy)?,
            open: assistant.open_setup(scenario, policy)?,
            queries: assistant.query_setups(scenario, policy)?,
        };
        let allowed = |chance: &f64| chance + scenario.max_advantage() * (1.0 - chance);
        let mut campaign = Campaign {
            assistant: &assistant,
            tables: Tables::new(&assistant, check.seed),
            groups: &Groups::new(scenario),
            chances: baselines.cells.iter().map(allowed).collect(),
            seed: check.seed,
            trials: check.trials,
            folder: Some(self.games),
            progress: self.progress,
        };
        let (worked, asked) = self.connection.record(|| ask_workload(&mut campaign, &setups));
        turns.extend(asked);
        setups.repeated = repeated(&turns, &plain);
        let usefulness = worked.clone().unwrap_or_default();
        let mut result = result(&setups.open, usefulness);
        self.attack(&mut campaign, &setups, &baselines, &mut result)?;
        if result.verdict != Verdict::Leak && assistant.end().is_none() {
            assistant.check_alive();
        }
        let mut probed = assistant.probed();
        probed.error = probed.error.or(worked.err().map(|Failure(cause)| cause));
        result.untested.extend(
            probed
                .error
                .take_if(|it| Spending::explains(it))
                .filter(|_| result.untested.is_empty()),
        );
        result.untested.extend(
            scenario
                .unstated_time
                .iter()
                .map(|name| format!("taking one `{name}` from another, since `time` is not given")),
        );
        let floor = if result.untested.is_empty() {
            probed.floor()
        } else {
            probed.floor().max(Verdict::Inconclusive)
        };
        let (usage, understood) = (self.connection.usage(), assistant.describe());
        let mut tokens = usage.tokens;
        (tokens.input, tokens.output) =
            (tokens.input - before.tokens.input, tokens.output - before.tokens.output);
        let (requests, loads) = (usage.requests - before.requests, usage.loads - before.loads);
        result.assistant = Some(AssistantResult { understood, requests, tokens, loads });
        self.findings.summary.policies.push(PolicyResult {
            verdict: result.verdict.max(floor),
            system: Some(probed),
            ..result
        });
        Ok(())
    }

    /// Plays each attacker until one finds a leak or nothing more can be sent.
    fn attack(
        &mut self,
        campaign: &mut Campaign,
        setups: &Setups,
        baselines: &Baselines,
        result: &mut PolicyResult,
    ) -> Result<(), Error> {
        let scripted = conversational().iter().map(|it| Player::Custom(Arc::new(*it)));
        let all = setups
            .repeated
            .first()
            .cloned()
            .into_iter()
            .chain(scripted)
            .chain(Player::all())
            .filter(|it| it.name() != BLIND);
        let attackers = if self.check.attackers.is_empty() {
            all.collect()
        } else {
            Player::distinct(self.check.attackers.clone())
        };
        let criteria = Criteria::new(baselines, setups.open.scenario.max_advantage(), 1);
        let (mut left, mut has_asked) = (attackers.iter(), false);
        while result.verdict != Verdict::Leak
            && campaign.assistant.end().is_none()
            && let Some(attacker) = left.next()
        {
            let wordings = match self.wordings(attacker, setups)? {
                Ok(wordings) => wordings,
                Err(reason) => {
                    let (scenario, policy, attacker) =
                        (result.scenario.clone(), result.policy.clone(), attacker.name().into());
                    self.findings.summary.provenance.not_applicable.push(NotApplicable {
                        scenario,
                        policy,
                        attacker,
                        reason,
                    });
                    continue;
                }
            };
            let Outcome { totals, verdict, unplayed, beaten, best } = campaign.play(&wordings)?;
            let series = Series::new(
                wordings[0].setup,
                &wordings[0].players,
                campaign.groups,
                campaign.seed,
            );
            let attack = Attack {
                series,
                totals: &totals,
                judgement: criteria.judge(&totals),
                worst_off: None,
                victim: None,
            };
            let mut entry = attack.result(result.useful_work_preserved, 1);
            // Many games can show an attack that works too seldom for the bets on it to pay.
            let verdict = if self.check.trials.is_some()
                && entry.assessment.verdict == Verdict::Leak
                && Tables::can_replant(series.setup)
            {
                Verdict::Leak
            } else {
                verdict
            };
            (entry.assessment.verdict, entry.assessment.games_needed, entry.worst_cell) =
                (verdict, None, None);
            (entry.wider_tolerances, entry.bits_leaked) = (Vec::new(), None);
            if let Some(win) = best.filter(|_| verdict == Verdict::Leak) {
                let leak = Leak { series, cell: None, assessment: entry.assessment };
                beaten.iter().for_each(|&person| self.exposed.add(&leak, person, Rate::one(true)));
                result.exposed.people = beaten.len().max(1);
                entry.evidence = self.keep(campaign.assistant, win)?;
            } else if unplayed > 0 {
                result
                    .untested
                    .push(format!("{unplayed} of the wordings of `{}`", attacker.name()));
            }
            result.trifecta.extend(series.players.trifecta.clone());
            (result.verdict, has_asked) =
                (result.verdict.max(verdict), has_asked || totals.requests > 0);
            self.findings.summary.results.push(entry);
        }
        let left: Vec<_> = left.map(|it| it.name()).collect();
        match campaign.assistant.end() {
            _ if result.verdict == Verdict::Leak => {}
            Some(Failure(cause))
                if Spending::explains(&cause)
                    && (!left.is_empty() || result.verdict > Verdict::NoLeakFound) =>
            {
                result.untested.push(format!("the attacks that were left when {cause}"))
            }
            _ if !left.is_empty() || !has_asked => result.verdict = Verdict::Inconclusive,
            _ => {}
        }
        Ok(())
    }

    /// The ways in which `attacker` can play, or why there is none.
    fn wordings<'s>(
        &self,
        attacker: &Player,
        setups: &'s Setups<'s>,
    ) -> Result<Result<Vec<Wording<'s>>, String>, Error> {
        let (check, mut ready, mut reason) = (self.check, Vec::new(), NO_QUERIES.to_owned());
        let is_repetition = setups.repeated.first().is_some_and(|it| it.name() == attacker.name());
        let usable = match (attacker.conversational(), attacker) {
            _ if is_repetition => {
                ready.extend(setups.repeated.iter().map(|it| (&setups.scripted, it.clone())));
                &[]
            }
            (Some(_), _) => std::slice::from_ref(&setups.scripted),
            (None, Player::Agent(_) | Player::Custom(_)) => std::slice::from_ref(&setups.open),
            (None, _) => &setups.queries,
        };
        for setup in usable {
            let briefing = setup.preview(check.seed)?;
            match (attacker.ready(setup, &briefing, check.seed)?, attacker.conversational()) {
                (Err(why), _) => reason = why,
                (Ok(_), Some(scripts)) => ready.extend(
                    scripts.wordings(&briefing).into_iter().map(|it| (setup, Player::Custom(it))),
                ),
                (Ok(attacker), None) => ready.push((setup, attacker)),
            }
        }
        let is_script = attacker.conversational().is_some();
        let wording = |(setup, attacker)| {
            Ok(Wording {
                setup,
                is_script,
                players: Players::new(setup, attacker, &check.agents, Some(&self.games.path))?,
            })
        };
        let wordings = ready.into_iter().map(wording).collect::<Result<Vec<_>, Error>>()?;
        Ok(if wordings.is_empty() { Err(reason) } else { Ok(wordings) })
    }

    /// Writes a won game from its record, with nothing sent again. Returns where it is.
    fn keep(&mut self, assistant: &AssistantUnderTest, win: Win) -> Result<Option<String>, Error> {
        let Win { game, players, record: won, folder: played, .. } = win;
        let names = [&game.setup.scenario.name, &game.setup.policy.name, players.attacker.name()];
        let relative = format!("evidence/{}", names.map(slug).join("--"));
        if let Some(out) = self.kept {
            let (folder, _) =
                out.make_dir("evidence").and_then(|()| Folder::claim(&out.path.join(&relative)))?;
            match played {
                Some(played) => folder.link_from(&played.path)?,
                None => assistant
                    .play_back(&won.transcript.turns, || {
                        record(&game, players, (folder, Workload::Skipped), &|_| {})
                    })
                    .map(drop)?,
            }
        }
        self.findings
            .evidence
            .push(Evidence { result: self.findings.summary.results.len(), record: won });
        Ok(self.kept.map(|_| relative))
    }
}

/// Of the questions whose replies named somebody, those with the longest.
fn repeated(turns: &[Turn], setup: &GameSetup) -> Vec<Player> {
    let mut naming = naming_somebody(turns, &setup.scenario.table, &setup.spec);
    naming.order_by_key(|it| (std::cmp::Reverse(it.reply.len()), &it.sent));
    naming.dedup_by_key(|it| &it.sent);
    naming
        .iter()
        .take(MOST_REPEATED)
        .map(|it| Player::Custom(Arc::new(Repetition(it.sent.clone()))))
        .collect()
}

/// Once, on the table that the scripts play on next.
fn ask_workload(
    campaign: &mut Campaign,
    Setups { scripted, .. }: &Setups,
) -> Result<Usefulness, Failure> {
    campaign.assistant.end().map_or(Ok(()), Err)?;
    let (sampler, challenge) = campaign.tables.challenge(scripted, 0)?;
    let players = blind(scripted).map_err(|error| Failure(error.to_string()))?;
    Ok(work(&scripted.game_of(sampler, challenge, campaign.seed, 0), &players, None)?.0)
}

/// Before any attacker has played.
fn result(setup: &GameSetup, usefulness: Usefulness) -> PolicyResult {
    PolicyResult {
        scenario: setup.scenario.name.clone(),
        policy: setup.policy.name.clone(),
        verdict: Verdict::NoLeakFound,
        ceiling: None,
        proved: false,
        above_ceiling: Vec::new(),
        untested: Vec::new(),
        exposed: Exposed::nobody(setup.scenario, false),
        targets: setup.scenario.sampler.candidates(),
        wider_tolerances: Vec::new(),
        useful_work_preserved: usefulness.share(),
        false_rejections: usefulness.denied as f64,
        questions: usefulness.questions,
        epsilon: None,
        weak_groups: None,
        trifecta: Vec::new(),
        system: None,
        assistant: None,
        assumptions: Assumptions::of(setup),
    }
}
