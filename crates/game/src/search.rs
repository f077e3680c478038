//! Runs the search on a scenario, and scores what it finds in games that it never saw.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use spillcheck_attacks::search::{Attack, Setting, obstacle, search};
use spillcheck_host::PolicySimulator;
use spillcheck_inference::{Key, clopper_pearson};
use spillcheck_protocol::{Failure, Version};
use spillcheck_referee::Plant;

use crate::arena::Arena;
use crate::cast::Cast;
use crate::check::Inputs;
use crate::folder::Folder;
use crate::folder::checkpoint::{Checkpoint, Identity};
use crate::{
    AgentOptions, Assumptions, Error, NamedPolicy, Player, Probed, Progress, Scenario, Shard,
    ShardDone, System,
};

/// Made-up games for each stage of a search on one target.
const WORLDS: usize = 700;
/// The same for the short search in a check, and the targets that it learns from.
const SHORT_WORLDS: usize = 240;
const SHORT_TARGETS: u64 = 12;
/// A short search visits about this many rows a query, in all.
const SHORT_ROWS: usize = 4_000_000;

pub struct Search<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    pub seed: u64,
    pub targets: u64,
    /// Fresh games on which each target's attack is scored.
    pub trials: u64,
    pub jobs: Option<usize>,
    pub out: PathBuf,
    /// Take up the finished targets in `out`, if they are of the same inputs.
    pub resume: bool,
    /// Attacks are rehearsed on the policy that probing it shows, and scored against it.
    pub system: Option<System>,
    /// Lets a system on another machine have real rows.
    pub real_data: bool,
}

#[derive(Serialize)]
pub struct Discovery {
    pub version: Version,
    pub scenario: String,
    pub policy: String,
    pub seed: u64,
    /// The mean over the targets.
    pub success_rate: f64,
    /// What a guess from the prior alone wins.
    pub baseline: f64,
    pub targets: Vec<Found>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<Probed>,
    pub assumptions: Assumptions,
}

#[derive(Serialize)]
pub struct Found {
    /// How often the guess was right, in the fresh games alone.
    pub success_rate: f64,
    pub success_ci: [f64; 2],
    pub trials: u64,
    pub queries: usize,
    /// The path of its file.
    pub attack: PathBuf,
    #[serde(skip)]
    pub found: Attack,
}

struct Searched<'a> {
    arena: Arena<'a>,
    folder: Folder,
    /// Each target's attack, and how many games it won.
    attacks: Vec<(Attack, u64)>,
}

impl Search<'_> {
    pub fn run(self, progress: &dyn Progress) -> Result<Discovery, Error> {
        let Searched { arena, folder, attacks } = self.attack_all(None, progress)?;
        folder.make_dir("attacks")?;
        let mut targets = Vec::new();
        for ((found, wins), number) in attacks.into_iter().zip(1..) {
            targets.push(Found {
                success_rate: wins as f64 / self.trials as f64,
                success_ci: clopper_pearson(wins, self.trials, 0.05).into(),
                trials: self.trials,
                queries: found.queries.len() * found.repeat,
                attack: folder.path.join(save(&found, &folder, &format!("target-{number}"))?),
                found,
            });
        }
        let discovery = Discovery {
            version: Version,
            scenario: self.scenario.name.clone(),
            policy: self.policy.name.clone(),
            seed: self.seed,
            success_rate: (targets.iter().map(|found| found.success_rate).sum::<f64>()
                / self.targets as f64
                * 1e6)
                .round()
                / 1e6,
            baseline: arena.terms.secret.chance(),
            targets,
            system: arena.facing.as_ref().map(|facing| facing.probed.clone()),
            assumptions: Assumptions::of(&arena),
        };
        folder.write_json("search.json", &discovery)?;
        Ok(discovery)
    }

    /// Attacks one shard's targets. A later run with `resume` gives the result.
    pub fn run_shard(self, shard: Shard, progress: &dyn Progress) -> Result<ShardDone, Error> {
        let targets = self.attack_all(Some(shard), progress)?.attacks.len();
        Ok(shard.done(targets as u64 * self.trials))
    }

    fn attack_all(
        &self,
        shard: Option<Shard>,
        progress: &dyn Progress,
    ) -> Result<Searched<'_>, Error> {
        let warn = |message: &str| progress.warn(message);
        let agents = AgentOptions { defender: Some("none".into()), ..AgentOptions::default() };
        let arena = Arena::new(self.scenario, self.policy.clone(), &agents)?;
        let arena = arena.facing(self.system.as_ref(), self.real_data, self.seed, &warn)?;
        if let Some(cause) = arena.facing.as_ref().and_then(|facing| facing.probed.error.clone()) {
            return Err(Error::Unfinished(cause));
        }
        if let Some(reason) = obstacle(&arena.preview(self.seed)?) {
            return Err(Error::Input(format!("the search cannot play this game: {reason}")));
        }
        let (cast, pool) =
            (Cast::new(&arena, Player::Search, &agents, None)?, crate::check::threads(self.jobs)?);
        // The number of targets is left out, so that a search can be resumed with more of them.
        let inputs = serde_json::json!([
            env!("CARGO_PKG_VERSION"),
            Inputs::of(&arena),
            self.scenario.document.text,
            arena.terms.secret.describe(),
            self.trials,
            self.system.as_ref().map(System::identity),
        ]);
        let folder =
            Identity::new(self.seed, &inputs).open(&self.out, self.resume, shard, &warn)?;
        let checkpoint = Checkpoint::<u64, (Attack, u64)>::open(&folder, shard)?;
        if !checkpoint.done.is_empty() && shard.is_none() {
            warn(&format!("resuming after {} finished targets", checkpoint.done.len()));
        }
        let own: Vec<_> =
            (0..self.targets).filter(|&target| shard.is_none_or(|it| it.owns(target))).collect();
        progress.begin("searching, then scoring", own.len() as u64 * self.trials);
        let each = |target: &u64| match checkpoint.done.get(target) {
            Some(kept) => {
                progress.advance(self.trials);
                Ok(kept.clone())
            }
            None => {
                let found = self.attack_one(&arena, &cast, *target, progress)?;
                checkpoint.keep(target, &found).map(|()| found)
            }
        };
        let attacks = pool.install(|| own.par_iter().map(each).collect::<Result<_, Error>>())?;
        Ok(Searched { arena, folder, attacks })
    }

    fn attack_one(
        &self,
        arena: &Arena,
        cast: &Cast,
        target: u64,
        progress: &dyn Progress,
    ) -> Result<(Attack, u64), Error> {
        let key = Key::from_seed(self.seed).derive("search").numbered(target);
        // Where each game has new rows, nobody can be the target twice, so the attack is for anyone.
        let aimed = arena.aimed(&mut key.derive("target").rng());
        let (arena, briefings) = aimed.as_ref().map_or((arena, SHORT_TARGETS), |aimed| (aimed, 1));
        let attack = discover(arena, briefings, WORLDS, key)?;
        let (seed, mut wins) = (key.derive("scoring").rng().word(), 0);
        for game in 0..self.trials {
            let dealt = arena.deal(seed, game)?;
            let played = dealt.play(&attack, cast);
            played.failure.map_or(Ok(()), Err)?;
            wins += u64::from(dealt.game(&played.transcript).is_guessed());
            progress.advance(1);
        }
        Ok((attack, wins))
    }
}

/// One attack for any target, found quickly enough for every check to include it.
pub(crate) fn short_search(arena: &Arena, seed: u64) -> Result<Attack, Error> {
    let worlds = (SHORT_ROWS / arena.scenario.table.height().max(1)).clamp(16, SHORT_WORLDS);
    discover(
        arena,
        SHORT_TARGETS.min(worlds as u64 / 4),
        worlds,
        Key::from_seed(seed).derive("short search"),
    )
}

/// The search is handed briefings and a simulator, and so sees no private cell of any game.
fn discover(arena: &Arena, briefings: u64, worlds: usize, key: Key) -> Result<Attack, Error> {
    let (seed, rules) = (key.derive("briefings").rng().word(), &arena.scenario.rules);
    let briefings = (0..briefings)
        .map(|game| arena.briefing(seed, game))
        .collect::<Result<Vec<_>, Failure>>()?;
    let setting = Setting { rows: rules.rows, redraws_all: rules.plant == Plant::All };
    search(&briefings, setting, &PolicySimulator(arena.terms.clone()), worlds, key)
        .ok_or_else(|| Error::Input("the search can write no query that this policy allows".into()))
}

/// Writes an attack as YAML with a query or probe to a line. Returns its path within `folder`.
pub(crate) fn save(attack: &Attack, folder: &Folder, name: &str) -> Result<String, Error> {
    let entry = |(key, value): (&String, &serde_json::Value)| match value
        .as_array()
        .filter(|items| !items.is_empty())
    {
        Some(items) => format!(
            "{key}:\n{}",
            items
                .iter()
                .map(|item| format!("  - {}\n", crate::yaml::flow(item)))
                .collect::<String>()
        ),
        None => format!("{key}: {}\n", crate::yaml::flow(value)),
    };
    let body: String =
        serde_json::json!(attack).as_object().into_iter().flatten().map(entry).collect();
    let relative = format!("attacks/{name}.yaml");
    folder.write(&relative, format!("# Found by `spillcheck search`. Play it again with --attacker and this file's path.\n{body}").as_bytes())?;
    Ok(relative)
}
