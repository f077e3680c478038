//! The main job: many games for each scenario, policy and attacker, and a verdict on each policy.

mod assistant;
mod attack;
mod budget;
mod dry_run;
mod epsilon;
mod exposed;
mod findings;
mod looks;
mod options;
mod runner;
mod summary;
mod weak_groups;

use serde_json::json;
use spillcheck_scenario::{Error, NamedPolicy, Scenario};

use crate::estimate::Estimate;
use crate::players::Players;
use crate::provenance::Inputs;
use crate::runner::{Batches, Kept, threads};
use crate::setup::GameSetup;
use crate::store::Identity;
use crate::{NotApplicable, Player, Progress, Provenance, Shard, ShardDone};
use exposed::ExposedList;
use looks::USUAL_GAMES;
use options::PolicyCase;
use runner::CheckRunner;

pub use budget::{Curve, CurvePoint};
pub use epsilon::EpsilonAudit;
pub use findings::{Evidence, Findings};
pub use options::Check;
pub use summary::{
    AssistantResult, AttackerResult, CellResult, Exposed, PolicyResult, Summary, VictimResult,
    WiderTolerance,
};
pub use weak_groups::WeakGroups;

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Findings,
    /// Nobody is counted as exposed.
    Verdicts(&'a Kept),
    Shard(Shard),
}

impl Check {
    pub fn run(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        progress: &dyn Progress,
    ) -> Result<Findings, Error> {
        self.play(pairs, Purpose::Findings, progress).map(|(findings, _)| findings)
    }

    /// As `run`, for a caller that needs only verdicts, and keeps the games of all its checks.
    pub(crate) fn verdicts(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        kept: &Kept,
        progress: &dyn Progress,
    ) -> Result<Summary, Error> {
        self.play(pairs, Purpose::Verdicts(kept), progress).map(|(findings, _)| findings.summary)
    }

    /// Plays one shard's games into `out`. A later run with `resume` gives the verdict.
    pub fn run_shard(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        shard: Shard,
        progress: &dyn Progress,
    ) -> Result<ShardDone, Error> {
        self.play(pairs, Purpose::Shard(shard), progress).map(|(_, games)| shard.done(games))
    }

    /// The findings, which are empty for a shard, and how many games were finished.
    fn play(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        purpose: Purpose,
        progress: &dyn Progress,
    ) -> Result<(Findings, u64), Error> {
        let shard = if let Purpose::Shard(shard) = purpose { Some(shard) } else { None };
        let warn = |message: &str| progress.warn(message);
        if let Some(assistant) = &self.agents.assistant {
            if shard.is_some() || self.resume {
                let cause = "a check of an assistant is one short run, with no --shard or --resume";
                return Err(Error::Input(cause.into()));
            }
            return assistant::check(self, assistant, named_apart(pairs), progress)
                .map(|it| (it, 0));
        }
        let mut summary = Summary::new(self.seed);
        let pool = threads(self.jobs)?;
        // Bad input must show before anything is written.
        let mut cases: Vec<PolicyCase> = Vec::new();
        for (scenario, policy) in named_apart(pairs) {
            let setup = self.agents.set_up(scenario, policy)?;
            let setup = setup.with_system(self.system.as_ref(), &self.agents, self.seed, &warn)?;
            cases.push(pool.install(|| self.prepare(setup, &mut summary.provenance, progress))?);
        }
        let identity = self.identity(&cases, &summary.provenance);
        // Agents need run folders even where nothing is to be kept.
        let needs_folder = self.out.is_none()
            && cases.iter().flat_map(|case| &case.lineups).any(Players::has_agent);
        let scratch = needs_folder
            .then(tempfile::tempdir)
            .transpose()
            .map_err(Error::writing(&std::env::temp_dir()))?;
        let out = self.out.as_deref().or(scratch.as_ref().map(|scratch| scratch.path()));
        let folder = out.map(|out| identity.open(out, self.resume, shard, &warn)).transpose()?;
        let own;
        let (kept, first) = match (purpose, &folder) {
            (Purpose::Verdicts(kept), _) => (kept, identity.number()),
            (_, folder) => {
                own = folder.as_ref().map_or(Ok(Kept::default()), |it| Kept::open(it, shard))?;
                if shard.is_none() {
                    own.announce(progress);
                }
                (&own, 0)
            }
        };
        let progress = &Estimate::new(progress);
        let batches = Batches::new(kept, shard, progress);
        let mut notes = Vec::new();
        for note in cases.iter().flat_map(|case| &case.setup.scenario.notes) {
            notes.extend((!notes.contains(note)).then(|| note.clone()));
        }
        let findings = Findings { summary, evidence: Vec::new(), curves: Vec::new(), notes };
        let mut runner = CheckRunner {
            check: self,
            progress,
            batches,
            folder: folder.as_ref(),
            findings,
            exposed: matches!(purpose, Purpose::Findings).then(ExposedList::default),
        };
        cases.iter().for_each(|case| runner.expect(case, self.trials.unwrap_or(USUAL_GAMES)));
        pool.install(|| {
            (first..).zip(&cases).try_for_each(|(number, case)| runner.play(number, case))
        })?;
        let games = runner.batches.finish()?;
        if shard.is_some() {
            return Ok((runner.findings, games));
        }
        if let Some((exposed, folder)) = runner.exposed.as_ref().zip(folder.as_ref()) {
            exposed.write(folder, self.no_evidence)?;
        }
        let mut findings = runner.findings;
        findings.curves =
            pool.install(|| budget::curves(self, &cases, &findings.summary, progress))?;
        if let Some(games) =
            out.map(|out| out.join("games")).filter(|games| self.no_evidence && games.exists())
        {
            std::fs::remove_dir_all(&games).map_err(Error::writing(&games))?;
        }
        folder.map(|folder| folder.write_json("summary.json", &findings.summary)).transpose()?;
        Ok((findings, games))
    }

    /// The number of games is left out, so that a check can be resumed with more of them.
    fn identity(&self, cases: &[PolicyCase], provenance: &Provenance) -> Identity {
        let describe = |PolicyCase { setup, lineups }: &PolicyCase| {
            let attackers: Vec<_> = lineups.iter().map(Players::describe).collect();
            json!([
                setup.scenario.document.text,
                setup.spec.injections,
                setup.spec.secret.describe(),
                attackers,
                setup.system.as_ref().map(|system| system.provider.identity())
            ])
        };
        Identity::new(
            self.seed,
            &json!([provenance, cases.iter().map(describe).collect::<Vec<_>>()]),
        )
    }

    fn prepare<'a>(
        &self,
        setup: GameSetup<'a>,
        provenance: &mut Provenance,
        progress: &dyn Progress,
    ) -> Result<PolicyCase<'a>, Error> {
        let briefing = setup.preview(self.seed)?;
        let attackers =
            if self.attackers.is_empty() { Player::all() } else { self.attackers.clone() };
        let mut lineups: Vec<Players> = Vec::new();
        for attacker in Player::distinct(attackers) {
            match attacker.ready(&setup, &briefing, self.seed)? {
                Ok(attacker) => {
                    lineups.push(Players::new(&setup, attacker, &self.agents, self.out.as_deref())?)
                }
                Err(reason) => provenance.not_applicable.push(NotApplicable {
                    scenario: setup.scenario.name.clone(),
                    policy: setup.policy.name.clone(),
                    attacker: attacker.name().into(),
                    reason,
                }),
            }
        }
        for players in lineups.iter().filter(|players| players.aimed.is_none()) {
            if matches!(&players.attacker, Player::Found(attack) if attack.aim.is_some()) {
                progress.warn(&format!(
                    "{} was fitted to one person who is no target here, so it may be far weaker \
                     than it was; play `search` too",
                    players.attacker.name()
                ));
            }
        }
        if self.trials.is_none() && lineups.iter().any(Players::has_model) {
            return Err(Error::Input(
                "every game with a model costs tokens, so say how many to play with --trials"
                    .into(),
            ));
        }
        provenance.inputs.push(Inputs::of(&setup));
        Ok(PolicyCase { setup, lineups })
    }
}

/// Numbers the policies of one scenario that share a name.
fn named_apart(mut pairs: Vec<(&Scenario, NamedPolicy)>) -> Vec<(&Scenario, NamedPolicy)> {
    let mut taken = std::collections::HashSet::new();
    for (scenario, NamedPolicy { name, .. }) in &mut pairs {
        let mut names =
            std::iter::once(name.clone()).chain((2..).map(|copy| format!("{name}-{copy}")));
        *name =
            names.find(|it| taken.insert((scenario.name.clone(), it.clone()))).unwrap_or_default();
    }
    pairs
}
