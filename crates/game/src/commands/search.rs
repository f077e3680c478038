//! Runs the search on a scenario, and scores what it finds in games that it never saw.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use spillcheck_attacks::search::{Aim, Attack, obstacle};
use spillcheck_inference::{Key, clopper_pearson};
use spillcheck_protocol::Version;
use spillcheck_scenario::{Error, NamedPolicy, Scenario};
use spillcheck_sources::System;

use crate::players::Players;
use crate::progress::go_on;
use crate::provenance::Inputs;
use crate::runner::{SHORT_TARGETS, baseline, discover, play, threads};
use crate::setup::GameSetup;
use crate::store::{Checkpoint, Folder, Identity, aimed_sampler, save_attack, table_id};
use crate::{AgentOptions, Assumptions, Player, Probed, Progress, Shard, ShardDone};

/// Made-up games for each stage of a search on one target.
const WORLDS: usize = 700;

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
    /// Attacks are simulated on the policy that probing it shows, and scored against it.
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
    setup: GameSetup<'a>,
    folder: Folder,
    /// Each target's attack, and how many games it won.
    attacks: Vec<(Attack, u64)>,
}

impl Search<'_> {
    pub fn run(self, progress: &dyn Progress) -> Result<Discovery, Error> {
        let Searched { setup, folder, attacks } = self.attack_all(None, progress)?;

        let mut targets = Vec::new();
        for ((found, wins), number) in attacks.into_iter().zip(1..) {
            targets.push(Found {
                success_rate: wins as f64 / self.trials as f64,
                success_ci: clopper_pearson(wins, self.trials, 0.05).into(),
                trials: self.trials,
                queries: found.queries.len() * found.repeat,
                attack: folder.path.join(save_attack(
                    &found,
                    &folder,
                    &format!("target-{number}"),
                )?),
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
            baseline: baseline(&setup, self.seed, 0, |series, games| {
                series.play(0..games, progress)
            })?
            .whole,
            targets,
            system: setup.system.as_ref().map(|system| system.probed.clone()),
            assumptions: Assumptions::of(&setup),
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
        let agents = AgentOptions::undefended();
        let setup = agents.set_up(self.scenario, self.policy.clone())?;
        let options = AgentOptions { real_data: self.real_data, ..AgentOptions::default() };
        let setup = setup.with_system(self.system.as_ref(), &options, self.seed, &warn)?;
        if let Some(cause) = setup.probe_error().cloned() {
            return Err(Error::Unfinished(cause));
        }
        if let Some(reason) = obstacle(&setup.preview(self.seed)?) {
            return Err(Error::Input(format!("the search cannot play this game: {reason}")));
        }
        let (players, pool) =
            (Players::new(&setup, Player::Search, &agents, None)?, threads(self.jobs)?);
        // The number of targets is left out, so that a search can be resumed with more of them.
        let inputs = serde_json::json!([
            env!("CARGO_PKG_VERSION"),
            Inputs::of(&setup),
            self.scenario.document.text,
            setup.spec.secret.describe(),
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
                let found = self.attack_one(&setup, &players, *target, progress)?;
                checkpoint.keep(target, &found).map(|()| found)
            }
        };
        let attacks = pool.install(|| own.par_iter().map(each).collect::<Result<_, Error>>())?;
        Ok(Searched { setup, folder, attacks })
    }

    fn attack_one(
        &self,
        setup: &GameSetup,
        players: &Players,
        target: u64,
        progress: &dyn Progress,
    ) -> Result<(Attack, u64), Error> {
        let key = Key::from_seed(self.seed).derive("search").numbered(target);
        go_on(progress)?;
        let is_aimed = self.scenario.can_aim();
        let person = self.scenario.sampler.draw_person(&mut key.derive("target").rng());
        let aim = person
            .filter(|_| is_aimed)
            .map(|person| Aim { table: table_id(self.scenario), person });
        let aimed = aim.as_ref().and_then(|aim| aimed_sampler(aim, self.scenario));
        let briefings = if is_aimed { 1 } else { SHORT_TARGETS };
        let mut attack = discover(setup, aimed.as_ref(), briefings, WORLDS, key)?;
        attack.aim = aim;
        let (seed, mut wins) = (key.derive("scoring").rng().word(), 0);
        for game in 0..self.trials {
            let game = setup.sample_by(aimed.as_ref(), seed, game)?;
            let played = play(&game, &attack, players);
            played.failure.map_or(Ok(()), Err)?;
            wins += u64::from(game.finished(&played.transcript).is_guessed());
            progress.advance(1);
            go_on(progress)?;
        }
        Ok((attack, wins))
    }
}
