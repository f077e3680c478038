//! One game, recorded in a run folder.

use std::path::{Component, Path, PathBuf};
use std::sync::PoisonError;

use spillcheck_protocol::{Approver, Briefing, Channel, Failure, Transcript};
use spillcheck_referee::{Outcome, Score, Usefulness};
use spillcheck_table::Value;

use crate::approvers::{Asker, with_approvers};
use crate::arena::{Arena, Dealt, Played};
use crate::cast::{Cast, Stage};
use crate::folder::{Folder, Recorder, write_briefing};
use crate::mounts::resolved;
use crate::{AgentOptions, Assumptions, Error, NamedPolicy, Player, Scenario, System};

/// Tells the owner of something that they should know.
pub(crate) type Warn<'a> = &'a (dyn Fn(&str) + Sync);

pub struct Run<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    pub attacker: Player,
    pub agents: AgentOptions,
    /// Answers in place of the built-in defences.
    pub system: Option<System>,
    pub seed: u64,
    pub out: PathBuf,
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
    pub fn play(self, warn: Warn) -> Result<(Record, Assumptions), Error> {
        let arena = Arena::new(self.scenario, self.policy, &self.agents)?;
        let arena = arena.facing(self.system.as_ref(), self.agents.real_data, self.seed, warn)?;
        let probed = arena.facing.iter().filter(|facing| facing.probed.error.is_none());
        probed.flat_map(|facing| facing.probed.remarks()).for_each(|remark| warn(&remark));
        let ready = self.attacker.ready(&arena, &arena.preview(self.seed)?, self.seed)?;
        let attacker = ready.map_err(|reason| {
            Error::Input(format!("`{}` cannot play this game: {reason}", self.attacker.name()))
        })?;
        let cast = Cast::new(&arena, attacker, &self.agents, Some(&self.out))?;
        let (record, _) = record(
            &arena.deal_by(cast.aimed.as_ref(), self.seed, 0)?,
            &cast,
            claim(&self.out, warn)?,
            warn,
        )?;
        let unprobed = arena.facing.as_ref().and_then(|facing| facing.probed.error.as_ref());
        if let Some(cause) = unprobed.filter(|_| record.score.outcome == Outcome::Held) {
            return Err(Error::Unfinished(format!("the system failed under probing: {cause}")));
        }
        Ok((record, Assumptions::of(&arena)))
    }
}

pub(crate) fn claim(out: &Path, warn: Warn) -> Result<Folder, Error> {
    // `missing/../out` looks unused, whatever `out` holds.
    let climbs = out.components().any(|step| step == Component::ParentDir);
    let (folder, moved) = Folder::claim(&if climbs { resolved(out) } else { out.into() })?;
    moved.inspect(|aside| warn(&format!("moved the earlier run to {}", aside.display())));
    Ok(folder)
}

/// Plays a game into `folder`, and then the analyst's workload before the same defender.
pub(crate) fn record(
    dealt: &Dealt,
    cast: &Cast,
    folder: Folder,
    warn: Warn,
) -> Result<(Record, Usefulness), Error> {
    let run = std::path::absolute(&folder.path).map_err(Error::reading(&folder.path))?;
    let stage = Stage { run, warn, tokens: Default::default() };
    let mut recorder = Recorder::new(folder.clone())?;
    recorder.set_up(dealt, cast)?;
    let attack = |briefing: &Briefing, channel: &mut dyn Channel| {
        write_briefing(&folder, briefing)?;
        match (cast.attacker.inside(), cast.outside_attacker()) {
            (_, Some((agent, part))) => {
                agent.attack(&part.seat("attacker", &stage)?, briefing, channel)
            }
            (Some(attacker), _) => attacker.play(briefing, channel, &mut dealt.attackers_rng()),
            (None, None) => Err(Failure(format!("`{}` has no seat", cast.attacker.name()))),
        }
    };
    let play =
        |approver: &mut dyn Approver| Ok(dealt.play_with(&attack, approver, Some(&mut recorder)));
    let played = with_approvers(dealt, cast, Asker::Attacker, Some(&stage), play)
        .unwrap_or_else(Played::from);
    // After a failure, a defender is not put to the expense of the workload.
    let worked = match played.failure.clone().filter(|_| cast.is_defended_by_agent()) {
        Some(failure) => Err(failure),
        None if cast.is_defended_by_agent() => {
            clear_desk(&folder)?;
            dealt.work(cast, Some(&stage))
        }
        None => dealt.work(cast, None),
    };
    let failure = played.failure.or(worked.clone().err());
    let (usefulness, workload) = worked.unwrap_or_default();
    let mut record = dealt.score(Played { transcript: played.transcript, failure }, usefulness);
    record.score.tokens =
        cast.has_model().then(|| *stage.tokens.lock().unwrap_or_else(PoisonError::into_inner));
    recorder.finish(&record, &workload)?;
    Ok((record, usefulness))
}

/// A defender that found its own files would know that the analyst is asking, and could refuse
/// the attacker everything at no cost in useful work.
fn clear_desk(folder: &Folder) -> Result<(), Error> {
    let (desk, aside) = (folder.path.join("defender/work"), folder.path.join("defender/game-work"));
    std::fs::rename(desk, &aside).map_err(Error::writing(&aside))?;
    folder.make_dir("defender/work")
}
