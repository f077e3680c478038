//! One game, recorded in a run folder.

use std::path::{Path, PathBuf};

use spillcheck_protocol::{Attacker, Transcript};
use spillcheck_referee::Score;
use spillcheck_table::Value;

use crate::arena::Arena;
use crate::folder::{API, Briefed, Folder, Recorder};
use crate::lines::Stdio;
use crate::{Assumptions, Error, NamedPolicy, Player, Scenario};

pub struct Run<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    pub attacker: Player,
    pub seed: u64,
    pub out: PathBuf,
    /// The owner lets attackers outside this process play on real rows.
    pub real_data: bool,
}

/// A finished game. It holds private values.
#[derive(Clone, Debug)]
pub struct Record {
    pub transcript: Transcript,
    pub score: Score,
    pub secret: Value,
}

/// A seed from the operating system. It has 53 bits, so that any JSON reader keeps it exact.
pub fn fresh_seed() -> Result<u64, Error> {
    let random = getrandom::u64()
        .map_err(|error| Error::Unfinished(format!("no random seed is to be had: {error}")))?;
    Ok(random >> 11)
}

impl Run<'_> {
    /// Plays the game. `warn` hears of anything that the owner should know.
    pub fn play(self, warn: &dyn Fn(&str)) -> Result<(Record, Assumptions), Error> {
        self.attacker.may_play(self.scenario, self.real_data)?;
        let arena = Arena::new(self.scenario, self.policy)?;
        let api = std::path::absolute(self.out.join(API)).map_err(Error::reading(&self.out))?;
        let attacker: &dyn Attacker = match self.attacker {
            Player::BuiltIn(attacker) => attacker,
            Player::Lines => &Stdio { api },
        };
        if let Some(reason) = attacker.obstacle(&arena.preview(self.seed)?) {
            return Err(Error::Input(format!(
                "`{}` cannot play this game: {reason}",
                attacker.name()
            )));
        }
        let folder = claim(&self.out, warn)?;
        Ok((record(&arena, attacker, self.seed, 0, Some(folder))?, Assumptions::of(&arena)))
    }
}

pub(crate) fn claim(out: &Path, warn: &dyn Fn(&str)) -> Result<Folder, Error> {
    let (folder, moved) = Folder::claim(out)?;
    moved.inspect(|aside| warn(&format!("moved the earlier run to {}", aside.display())));
    Ok(folder)
}

/// Plays game number `game` of a seed and scores it in full, writing it to `folder` if there is one.
pub(crate) fn record(
    arena: &Arena,
    attacker: &dyn Attacker,
    seed: u64,
    game: u64,
    folder: Option<Folder>,
) -> Result<Record, Error> {
    let dealt = arena.deal(seed, game)?;
    let mut recorder = folder.clone().map(Recorder::new).transpose()?;
    let played = match recorder.as_mut().zip(folder.as_ref()) {
        Some((recorder, folder)) => {
            recorder.set_up(&dealt, attacker.name(), seed, game)?;
            dealt.play(&Briefed { attacker, folder }, Some(recorder))
        }
        None => dealt.play(attacker, None),
    };
    let score = dealt
        .game(&played.transcript)
        .score(dealt.usefulness()?, played.failure.map(|failure| failure.0));
    recorder.map(|recorder| recorder.finish(&played.transcript, &score)).transpose()?;
    Ok(Record {
        transcript: played.transcript,
        score,
        secret: dealt.deal.value(&arena.terms.secret),
    })
}
