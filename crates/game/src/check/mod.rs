//! The main job: many games for each scenario, policy and attacker, and a verdict on each policy.

mod agent_games;
mod bits;
mod budget;
mod checkpoint;
mod promise;
mod real_values;
mod sitting;
mod summary;
mod sweep;
mod worst_off;

use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};
use spillcheck_protocol::Version;
use spillcheck_referee::Verdict;
use spillcheck_sources::hex;

use crate::arena::Arena;
use crate::cast::Cast;
use crate::folder::Folder;
use crate::run::claim;
use crate::{AgentOptions, Error, NamedPolicy, Player, Record, Scenario};
pub use budget::{Curve, CurvePoint};
use checkpoint::{Checkpoint, Identity};
pub use promise::Promise;
pub use real_values::WeakGroups;
use sitting::Sitting;
use summary::Inputs;
pub(crate) use summary::Setting;
pub use summary::{Assumptions, NotApplicable, PolicyResult, Provenance, Summary, Trial};

/// How to check policies.
#[derive(Clone, Default)]
pub struct Check {
    /// Default: every built-in attacker that applies.
    pub attackers: Vec<Player>,
    pub agents: AgentOptions,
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
    /// The seed of the check in `out`, if there is one.
    pub fn stored_seed(out: &Path) -> Option<u64> {
        Identity::stored(out).map(|identity| identity.seed)
    }

    pub fn run(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        progress: &dyn Progress,
    ) -> Result<Findings, Error> {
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
            bouts.push(
                self.line_up(Arena::new(scenario, policy, &self.agents)?, &mut summary.provenance)?,
            );
        }
        let pool = threads(self.jobs)?;
        let identity = self.identity(&bouts, &summary.provenance);
        // Agents need run folders even where nothing is to be kept.
        let needs_folder =
            self.out.is_none() && bouts.iter().flat_map(|bout| &bout.casts).any(Cast::has_agent);
        let scratch = needs_folder
            .then(tempfile::tempdir)
            .transpose()
            .map_err(Error::writing(&std::env::temp_dir()))?;
        let out = self.out.as_deref().or(scratch.as_ref().map(|scratch| scratch.path()));
        let folder = out.map(|out| self.open(out, &identity, progress)).transpose()?;
        let checkpoint = folder
            .as_ref()
            .map(|folder| Checkpoint::open(folder, &identity))
            .transpose()?
            .unwrap_or_default();
        if checkpoint.games_kept() > 0 {
            progress.warn(&format!("resuming after {} finished games", checkpoint.games_kept()));
        }
        let findings = Findings { summary, evidence: Vec::new(), curves: Vec::new() };
        let mut sitting =
            Sitting { check: self, progress, checkpoint, folder: folder.as_ref(), findings };
        pool.install(|| {
            bouts.iter().enumerate().try_for_each(|(number, bout)| sitting.play(number, bout))
        })?;
        let mut findings = sitting.findings;
        findings.curves =
            pool.install(|| budget::curves(self, &bouts, &findings.summary, progress))?;
        if let Some(games) =
            out.map(|out| out.join("games")).filter(|games| self.no_evidence && games.exists())
        {
            std::fs::remove_dir_all(&games).map_err(Error::writing(&games))?;
        }
        folder.map(|folder| folder.write_json("summary.json", &findings.summary)).transpose()?;
        Ok(findings)
    }

    /// The number of games is left out, so that a check can be resumed with more of them.
    fn identity(&self, bouts: &[Bout], provenance: &Provenance) -> Identity {
        let describe = |Bout { arena, casts }: &Bout| {
            let attackers: Vec<_> = casts.iter().map(Cast::describe).collect();
            json!([
                arena.scenario.document.text,
                arena.terms.injections,
                arena.terms.secret.describe(),
                attackers
            ])
        };
        let inputs = json!([provenance, bouts.iter().map(describe).collect::<Vec<_>>()]);
        Identity {
            version: Version,
            seed: self.seed,
            inputs_sha256: hex(&Sha256::digest(inputs.to_string())),
        }
    }

    fn open(
        &self,
        out: &Path,
        identity: &Identity,
        progress: &dyn Progress,
    ) -> Result<Folder, Error> {
        match Identity::stored(out).filter(|_| self.resume) {
            Some(stored) if stored == *identity => return Ok(Folder { path: out.into() }),
            Some(_) => progress.warn(
                "the earlier check had other inputs or another seed, so this one starts afresh",
            ),
            None if self.resume => {
                progress.warn("there is no check to resume, so this one starts afresh")
            }
            None => {}
        }
        claim(out, &|message| progress.warn(message))
    }

    fn line_up<'a>(
        &self,
        arena: Arena<'a>,
        provenance: &mut Provenance,
    ) -> Result<Bout<'a>, Error> {
        let briefing = arena.preview(self.seed)?;
        let mut players = self.attackers.clone();
        if players.is_empty() {
            players = Player::all();
        }
        let mut casts: Vec<Cast> = Vec::new();
        for attacker in players {
            match attacker.ready(&arena, &briefing, self.seed)? {
                Ok(_) if casts.iter().any(|cast| cast.attacker.name() == attacker.name()) => {}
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
