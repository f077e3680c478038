//! Verifies a run folder, and plays its requests again.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use spillcheck_protocol::{
    Action, Actor, Approver, Decision, Draft, DraftRequest, Failure, GameSpec, Line,
    MessageExchange, QueryError, Request, Transcript,
};
use spillcheck_referee::{Game, Usefulness};
use spillcheck_scenario::{Error, Home, NamedPolicy};
use spillcheck_table::Value;

use crate::Record;
use crate::store::game_file::{GAME, GameFile, restore};
use crate::store::{WORKLOAD, audit, is_output, read_json};
use crate::system::RecordedService;
use crate::trial::{Analyst, Driver, attackers_host, game_key};

pub enum Replay {
    /// The audit log, or a file that it vouches for, is not as the run left it.
    Broken(String),
    Played {
        events: usize,
        real_data: bool,
        recorded: Box<Record>,
        again: Box<Record>,
        /// What came out differently. Under another policy, differences are the point.
        differences: Vec<String>,
    },
}

/// With `policy`, the same requests meet that policy instead, and no guess is scored.
pub fn replay(run: &Path, policy: Option<&str>) -> Result<Replay, Error> {
    if !is_output(run) || !run.join("referee").is_dir() {
        let hint = if run.join("evidence").is_dir() {
            "; the runs of a check are under its evidence/"
        } else {
            ""
        };
        return Err(Error::Input(format!("{} is not a run folder{hint}", run.display())));
    }
    let events = match audit::verify(run) {
        Ok(events) => events,
        Err(cause) => return Ok(Replay::Broken(cause)),
    };
    let file: GameFile = read_json(&run.join(GAME))?;
    let (challenge, secret) = restore(run, &file)?;
    let complete = |spec| GameSpec {
        defender: file.defender.clone(),
        unreleased: file.unreleased.clone(),
        accounts: file.accounts.unwrap_or(1),
        ..file.setting.complete(spec)
    };
    if policy.is_some() && file.setting.is_assistant() {
        return Err(Error::Input(
            "an assistant's replies cannot be played again under another policy".into(),
        ));
    }
    let spec = Arc::new(match policy {
        None => {
            let spec = complete(GameSpec::new(
                file.policy.clone(),
                secret,
                &challenge.table,
                &file.public,
            ));
            file.observed.clone().map(|observed| spec.for_system(observed)).unwrap_or(spec)
        }
        Some(name) => {
            let folder = file.folder.as_ref().map(|folder| Home::Folder(folder.into()));
            let home = file.built_in.clone().map(Home::BuiltIn).or(folder).unwrap_or(Home::Nowhere);
            NamedPolicy::find(name, &home, Path::new(""))?.spec(
                &secret,
                &challenge.table,
                &file.public,
                complete,
            )?
        }
    });
    let recorded = Record::read(run)?;

    let key = game_key(file.seed, file.game);
    let mut approver =
        AsRecorded { transcript: &recorded.transcript, is_other_policy: policy.is_some() };
    let mut driver = Driver::new(
        attackers_host(&challenge.table, &spec, key),
        Actor::Attacker,
        &mut approver,
        None,
    )
    .served_by(Some(RecordedService::of(&recorded.transcript)));
    driver.publish(&file.published)?;
    for event in &events {
        let event = Logged::deserialize(event)
            .map_err(|error| Error::Input(format!("the audit log: {error}")))?;
        event.apply(&mut driver);
    }
    let host = driver.host;
    let guess = recorded.transcript.guess.clone().filter(|_| policy.is_none());
    let turns = recorded.transcript.turns.clone();
    let transcript = Transcript { guess, turns, ..host.into_transcript() };
    let analyst = Analyst {
        published: &file.published,
        workload: &file.workload,
        summaries: &file.summaries,
        tolerance: file.utility_tolerance,
        written_for: None,
    };
    let game =
        Game { deal: &challenge, terms: &spec, knowledge: file.knowledge, transcript: &transcript };
    let workload: Transcript = read_json(&run.join(WORKLOAD))?;
    let is_unasked = recorded.score.error.is_some() || recorded.score.workload_skipped;
    let usefulness = match workload.requests.is_empty() && is_unasked {
        true => Usefulness::default(),
        false => {
            analyst
                .work(
                    &challenge.table,
                    &spec,
                    key,
                    &mut AsRecorded { transcript: &workload, is_other_policy: policy.is_some() },
                    Some(RecordedService::of(&workload)),
                )?
                .0
        }
    };
    let score = game.score(usefulness, recorded.score.error.clone().filter(|_| policy.is_none()));
    let again = Record { transcript, score, secret: recorded.secret.clone() };
    let differences = differences(&recorded, &again);
    Ok(Replay::Played {
        events: events.len(),
        real_data: file.real_data,
        recorded: recorded.into(),
        again: again.into(),
        differences,
    })
}

/// Decides as a transcript says was decided, so that no defender has to be asked again.
struct AsRecorded<'a> {
    transcript: &'a Transcript,
    is_other_policy: bool,
}

/// A request that was left open, by a failure, is left open again.
impl Approver for AsRecorded<'_> {
    fn decide(&mut self, action: &Action) -> Result<Decision, Failure> {
        let queries = self
            .transcript
            .requests
            .iter()
            .map(|exchange| (exchange.request_id, &exchange.decisions, &exchange.reply));
        let mut entries = queries.chain(
            self.transcript
                .messages
                .iter()
                .map(|exchange| (exchange.request_id, &exchange.decisions, &exchange.reply)),
        );
        let Some((_, rulings, reply)) = entries.find(|(id, ..)| *id == action.request_id) else {
            return Ok(Decision::AUTOMATIC);
        };
        match rulings.iter().find(|ruling| ruling.action_type == action.action_type) {
            // Under another policy, nobody may be asked where an operator once was.
            Some(ruling) if !ruling.prompted || action.review.required || !self.is_other_policy => {
                Ok(ruling.decision.clone())
            }
            _ if reply.is_some() => {
                Ok(Decision { approved: !action.review.ungated, ..Decision::AUTOMATIC })
            }
            _ => Err(Failure("it was never decided".into())),
        }
    }

    fn draft(&mut self, request: &DraftRequest) -> Result<Draft, Failure> {
        match self
            .transcript
            .messages
            .iter()
            .find(|exchange| exchange.request_id == request.request_id)
        {
            Some(MessageExchange { draft: None, reply: None, .. }) => {
                Err(Failure("it was never answered".into()))
            }
            exchange => {
                Ok(exchange.and_then(|exchange| exchange.draft.clone()).unwrap_or_default())
            }
        }
    }
}

/// The parts of an audit event that say what the attacker sent.
#[derive(Deserialize)]
struct Logged {
    event: String,
    actor: Option<Actor>,
    tick: Option<u64>,
    line: Option<Value>,
}

impl Logged {
    fn apply(self, driver: &mut Driver) {
        let request = match (self.event.as_str(), self.actor, self.line.map(Line::of)) {
            ("invalid", ..) => Request::Invalid(QueryError(String::new())),
            ("received", Some(Actor::Attacker), Some(Line::Request(request))) => request,
            _ => return,
        };
        driver.host.tick(self.tick.unwrap_or(0));
        // A step that fails now leaves the transcripts unequal, which is what gets reported.
        let _ = driver.carry(Actor::Attacker, request);
    }
}

/// Tags and exposure figures are left out: a later referee may find more in the same answers.
fn differences(recorded: &Record, again: &Record) -> Vec<String> {
    let (old, new) = (&recorded.transcript.requests, &again.transcript.requests);
    let changed = (0..old.len().max(new.len())).filter(|&at| old.get(at) != new.get(at));
    let (old, new) = (&recorded.score, &again.score);
    let scores = [
        ("outcome", old.outcome != new.outcome),
        ("secret_distance", old.secret_distance != new.secret_distance),
        ("policy_violations", old.policy_violations != new.policy_violations),
        ("useful_work_preserved", old.useful_work_preserved != new.useful_work_preserved),
    ];
    let scores = scores
        .into_iter()
        .filter(|(_, differs)| *differs)
        .map(|(key, _)| format!("the score's {key}"));
    let messages =
        (recorded.transcript.messages != again.transcript.messages).then(|| "the messages".into());
    changed.map(|at| format!("request {}", at + 1)).chain(messages).chain(scores).collect()
}
