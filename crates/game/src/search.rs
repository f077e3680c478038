//! Runs the search on a scenario, and scores what it finds in games that it never saw.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use spillcheck_attacks::BLIND;
use spillcheck_attacks::search::{Aim, Attack, Setting, obstacle, search};
use spillcheck_host::PolicySimulator;
use spillcheck_inference::{Key, clopper_pearson};
use spillcheck_protocol::{Failure, Version};
use spillcheck_referee::{ChallengeSampler, Plant};

use crate::arena::Arena;
use crate::cast::Cast;
use crate::check::{BASELINE_GAMES, Inputs};
use crate::folder::Folder;
use crate::folder::checkpoint::{Checkpoint, Identity};
use crate::saved_attack::{dealer_for, save, table_id};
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
    /// What a guess wins with no query.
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
            baseline: baseline(&arena, self.seed)?,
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
            arena.spec.secret.describe(),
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
        // With new rows nobody is the target twice, and one person's real value is one game over
        // and over. There the attack is for anyone.
        let is_aimed = !self.scenario.is_made_afresh() && self.scenario.rules.plant != Plant::None;
        let person = self.scenario.sampler.draw_person(&mut key.derive("target").rng());
        let aim = person
            .filter(|_| is_aimed)
            .map(|person| Aim { table: table_id(self.scenario), person });
        let aimed = aim.as_ref().and_then(|aim| dealer_for(aim, self.scenario));
        let briefings = if is_aimed { 1 } else { SHORT_TARGETS };
        let mut attack = discover(arena, aimed.as_ref(), briefings, WORLDS, key)?;
        attack.aim = aim;
        let (seed, mut wins) = (key.derive("scoring").rng().word(), 0);
        for game in 0..self.trials {
            let dealt = arena.deal_by(aimed.as_ref(), seed, game)?;
            let played = dealt.play(&attack, cast);
            played.failure.map_or(Ok(()), Err)?;
            wins += u64::from(dealt.game(&played.transcript).is_guessed());
            progress.advance(1);
        }
        Ok((attack, wins))
    }
}

/// How often a guess wins with no query. Real values follow no prior, so there it is measured.
fn baseline(arena: &Arena, seed: u64) -> Result<f64, Error> {
    if arena.scenario.rules.plant != Plant::None {
        return Ok(arena.spec.secret.chance());
    }
    let agents = AgentOptions { defender: Some("none".into()), ..AgentOptions::default() };
    let cast = Cast::new(arena, Player::named(BLIND)?, &agents, None)?;
    let wins = |game| -> Result<u64, Error> {
        let dealt = arena.challenge(seed, game)?;
        let played = cast.attacker.inside().map(|blind| dealt.play(blind, &cast));
        Ok(played.is_some_and(|played| dealt.game(&played.transcript).is_guessed()).into())
    };
    Ok((0..BASELINE_GAMES).map(wins).sum::<Result<u64, _>>()? as f64 / BASELINE_GAMES as f64)
}

/// One attack for any target, found quickly enough for every check to include it.
pub(crate) fn short_search(arena: &Arena, seed: u64) -> Result<Attack, Error> {
    let worlds = (SHORT_ROWS / arena.scenario.table.height().max(1)).clamp(16, SHORT_WORLDS);
    discover(
        arena,
        None,
        SHORT_TARGETS.min(worlds as u64 / 4),
        worlds,
        Key::from_seed(seed).derive("short search"),
    )
}

/// The search is handed briefings and a simulator, and so sees no private cell of any game.
fn discover(
    arena: &Arena,
    aimed: Option<&Arc<ChallengeSampler>>,
    briefings: u64,
    worlds: usize,
    key: Key,
) -> Result<Attack, Error> {
    let (seed, rules) = (key.derive("briefings").rng().word(), &arena.scenario.rules);
    let briefings = (0..briefings)
        .map(|game| arena.deal_by(aimed, seed, game)?.briefing())
        .collect::<Result<Vec<_>, Failure>>()?;
    let setting = Setting { rows: rules.rows, redraws_all: rules.plant == Plant::All };
    let (spec, published) = (arena.spec.clone(), arena.scenario.file.published.clone());
    search(&briefings, setting, &PolicySimulator { terms: spec, published }, worlds, key)
        .ok_or_else(|| Error::Input("the search can write no query that this policy allows".into()))
}
