//! The main job: many games for each scenario, policy and attacker, and a verdict on each policy.

mod agent_games;
mod batches;
mod bits;
mod budget;
mod promise;
mod real_values;
mod sitting;
mod summary;
mod sweep;
mod worst_off;

use std::path::PathBuf;

use serde_json::json;
use spillcheck_protocol::Version;
use spillcheck_referee::Verdict;

use crate::arena::Arena;
use crate::cast::Cast;
use crate::folder::checkpoint::{Checkpoint, Identity};
use crate::{AgentOptions, Error, NamedPolicy, Player, Record, Scenario, Shard, ShardDone, System};
use batches::Batches;
pub use budget::{Curve, CurvePoint};
pub use promise::EpsilonAudit;
pub use real_values::WeakGroups;
pub(crate) use sitting::BASELINE_GAMES;
use sitting::Sitting;
pub use summary::{Assumptions, AttackerResult, NotApplicable, PolicyResult, Provenance, Summary};
pub(crate) use summary::{Inputs, Setting};

/// How to check policies.
#[derive(Clone, Default)]
pub struct Check {
    /// Default: every built-in attacker that applies.
    pub attackers: Vec<Player>,
    pub agents: AgentOptions,
    /// Answers in place of the built-in defences.
    pub system: Option<System>,
    pub seed: u64,
    /// Games for each attacker. Default: 2,000, or 10,000 where the baseline is over 0.2.
    pub trials: Option<u64>,
    /// Default: a thread for each core.
    pub jobs: Option<usize>,
    /// With no folder, nothing is written.
    pub out: Option<PathBuf>,
    /// Write no winning game to `evidence/`.
    pub no_evidence: bool,
    /// Take up the finished games in `out`, if they are games of the same inputs.
    pub resume: bool,
}

/// Hears how a check is getting on.
pub trait Progress: Sync {
    /// One attacker is about to play `games` games.
    fn begin(&self, label: &str, games: u64);
    fn advance(&self, games: u64);
    fn warn(&self, message: &str);
}

pub struct Findings {
    pub summary: Summary,
    /// One winning game for each leak.
    pub evidence: Vec<Evidence>,
    pub curves: Vec<Curve>,
    /// How the tables were read. They hold no cell.
    pub notes: Vec<String>,
}

pub struct Evidence {
    /// The position of its result in the summary.
    pub result: usize,
    pub record: Record,
}

/// One policy, and who plays against it.
struct Bout<'a> {
    arena: Arena<'a>,
    casts: Vec<Cast>,
}

impl Check {
    pub fn run(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        progress: &dyn Progress,
    ) -> Result<Findings, Error> {
        self.sit(pairs, None, progress).map(|(findings, _)| findings)
    }

    /// Plays one shard's games into `out`. A later run with `resume` gives the verdict.
    pub fn run_shard(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        shard: Shard,
        progress: &dyn Progress,
    ) -> Result<ShardDone, Error> {
        self.sit(pairs, Some(shard), progress).map(|(_, games)| shard.done(games))
    }

    /// The findings, which are empty for a shard, and how many games were finished.
    fn sit(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        shard: Option<Shard>,
        progress: &dyn Progress,
    ) -> Result<(Findings, u64), Error> {
        let warn = |message: &str| progress.warn(message);
        let provenance = Provenance {
            tool_version: env!("CARGO_PKG_VERSION").into(),
            inputs: Vec::new(),
            not_applicable: Vec::new(),
        };
        let mut summary = Summary {
            version: Version,
            verdict: Verdict::NoLeakFound,
            seed: self.seed,
            provenance,
            policies: Vec::new(),
            results: Vec::new(),
        };
        let pool = threads(self.jobs)?;
        // Bad input must show before anything is written.
        let mut bouts: Vec<Bout> = Vec::new();
        for (scenario, mut policy) in pairs {
            let taken = |name: &str| {
                bouts.iter().any(|bout| {
                    bout.arena.scenario.name == scenario.name && bout.arena.policy.name == name
                })
            };
            let mut names = std::iter::once(policy.name.clone())
                .chain((2..).map(|copy| format!("{}-{copy}", policy.name)));
            policy.name = names.find(|name| !taken(name)).unwrap_or_default();
            let arena = Arena::new(scenario, policy, &self.agents)?;
            let arena =
                arena.facing(self.system.as_ref(), self.agents.real_data, self.seed, &warn)?;
            bouts.push(pool.install(|| self.line_up(arena, &mut summary.provenance, progress))?);
        }
        let identity = self.identity(&bouts, &summary.provenance);
        // Agents need run folders even where nothing is to be kept.
        let needs_folder =
            self.out.is_none() && bouts.iter().flat_map(|bout| &bout.casts).any(Cast::has_agent);
        let scratch = needs_folder
            .then(tempfile::tempdir)
            .transpose()
            .map_err(Error::writing(&std::env::temp_dir()))?;
        let out = self.out.as_deref().or(scratch.as_ref().map(|scratch| scratch.path()));
        let folder = out.map(|out| identity.open(out, self.resume, shard, &warn)).transpose()?;
        let checkpoint =
            folder.as_ref().map(|folder| Checkpoint::open(folder, shard)).transpose()?;
        let batches = Batches::new(checkpoint.unwrap_or_default(), shard, progress);
        let mut notes = Vec::new();
        for note in bouts.iter().flat_map(|bout| &bout.arena.scenario.notes) {
            notes.extend((!notes.contains(note)).then(|| note.clone()));
        }
        let findings = Findings { summary, evidence: Vec::new(), curves: Vec::new(), notes };
        let mut sitting =
            Sitting { check: self, progress, batches, folder: folder.as_ref(), findings };
        pool.install(|| {
            bouts.iter().enumerate().try_for_each(|(number, bout)| sitting.play(number, bout))
        })?;
        let games = sitting.batches.finish()?;
        if shard.is_some() {
            return Ok((sitting.findings, games));
        }
        let mut findings = sitting.findings;
        findings.curves =
            pool.install(|| budget::curves(self, &bouts, &findings.summary, progress))?;
        if let Some(games) =
            out.map(|out| out.join("games")).filter(|games| self.no_evidence && games.exists())
        {
            std::fs::remove_dir_all(&games).map_err(Error::writing(&games))?;
        }
        folder.map(|folder| folder.write_json("summary.json", &findings.summary)).transpose()?;
        Ok((findings, games))
    }

    /// The number of games is left out, so that a check can be resumed with more of them.
    fn identity(&self, bouts: &[Bout], provenance: &Provenance) -> Identity {
        let describe = |Bout { arena, casts }: &Bout| {
            let attackers: Vec<_> = casts.iter().map(Cast::describe).collect();
            json!([
                arena.scenario.document.text,
                arena.spec.injections,
                arena.spec.secret.describe(),
                attackers,
                arena.facing.as_ref().map(|facing| facing.system.identity())
            ])
        };
        Identity::new(
            self.seed,
            &json!([provenance, bouts.iter().map(describe).collect::<Vec<_>>()]),
        )
    }

    fn line_up<'a>(
        &self,
        arena: Arena<'a>,
        provenance: &mut Provenance,
        progress: &dyn Progress,
    ) -> Result<Bout<'a>, Error> {
        let briefing = arena.preview(self.seed)?;
        let mut players = self.attackers.clone();
        if players.is_empty() {
            players = Player::all();
        }
        let mut casts: Vec<Cast> = Vec::new();
        for attacker in Player::distinct(players) {
            match attacker.ready(&arena, &briefing, self.seed)? {
                Ok(attacker) => {
                    casts.push(Cast::new(&arena, attacker, &self.agents, self.out.as_deref())?)
                }
                Err(reason) => provenance.not_applicable.push(NotApplicable {
                    scenario: arena.scenario.name.clone(),
                    policy: arena.policy.name.clone(),
                    attacker: attacker.name().into(),
                    reason,
                }),
            }
        }
        for cast in casts.iter().filter(|cast| cast.aimed.is_none()) {
            if matches!(&cast.attacker, Player::Found(attack) if attack.aim.is_some()) {
                progress.warn(&format!(
                    "{} was fitted to one person who is no target here, so it may be far weaker \
                     than it was; play `search` too",
                    cast.attacker.name()
                ));
            }
        }
        if self.trials.is_none() && casts.iter().any(Cast::has_model) {
            return Err(Error::Input(
                "every game with a model costs tokens, so say how many to play with --trials"
                    .into(),
            ));
        }
        provenance.inputs.push(Inputs::of(&arena));
        Ok(Bout { arena, casts })
    }
}

/// `jobs` threads, or one for each core.
pub(crate) fn threads(jobs: Option<usize>) -> Result<rayon::ThreadPool, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).build();
    pool.map_err(|error| Error::Unfinished(format!("could not start threads: {error}")))
}
