use std::collections::BTreeMap;
use std::sync::Arc;

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Action, ActionType, Actor, Authority, Decision, Exchange, Reason, Reply, Request, RequestId,
    Ruling, Terms, Transcript,
};
use spillcheck_table::{Table, Value};

use crate::execute::Engine;
use crate::guards::{Cleared, Guards};
use crate::validate;

/// This many invalid lines, or this many futile requests, end a game.
const MAX_FUTILE: usize = 1000;

/// One table behind one policy, for one game. Several actions may be pending at once.
pub struct Host {
    table: Table,
    guards: Guards,
    engine: Engine,
    ids: Rng,
    now: u64,
    /// Requests past the budget, and needless waits.
    futile: usize,
    has_waited: bool,
    pending: BTreeMap<RequestId, Pending>,
    transcript: Transcript,
    events: Option<Vec<Event>>,
}

/// Where a request stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Call `resolve` with a decision on this action.
    Pending(Action),
    Done(Reply),
}

/// Something the host did. A driver that keeps a record writes these before it passes on a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Invalid { message: String },
    Received { action: Action, tick: u64 },
    Proposed { action: Action },
    Decided { action: Action, decision: Decision },
    Executed { action: Action, rows: usize, value: Value },
    Released { action: Action, value: Value },
    Denied { action: Action, reason: Reason },
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostError {
    #[error("no action of {0} is waiting for a decision")]
    NotPending(RequestId),
    #[error("the game is over")]
    Closed,
}

struct Pending {
    action: Action,
    /// The request's place in the transcript.
    position: usize,
    stage: Stage,
}

enum Stage {
    Run(Cleared),
    Release(Value),
}

impl Host {
    /// Noise and request ids come from separate streams under `key`.
    pub fn new(table: Table, terms: Arc<Terms>, key: Key) -> Self {
        Self {
            engine: Engine::new(terms.clone(), key.derive("noise")),
            guards: Guards::new(terms, &table),
            table,
            ids: key.derive("request ids").rng(),
            now: 0,
            futile: 0,
            has_waited: false,
            pending: BTreeMap::new(),
            transcript: Transcript::default(),
            events: None,
        }
    }

    /// Keeps events for `take_events`. A sweep does without them.
    pub fn with_events(mut self) -> Self {
        self.events = Some(Vec::new());
        self
    }

    /// Takes a request from `actor`. The owner's requests are published answers: they spend no
    /// budget and no guard refuses them, but every guard remembers them.
    pub fn submit(&mut self, actor: Actor, request: Request) -> Result<Step, HostError> {
        if !self.is_open() {
            return Err(HostError::Closed);
        }
        let checked = match request {
            Request::Query(query) => {
                validate(&query, &self.table).map(|predicate| (query, predicate))
            }
            Request::Invalid(error) => Err(error),
            Request::Wait(ticks) => {
                // Waiting twice running is pointless, and would let a game go on for ever.
                self.futile += usize::from(std::mem::replace(&mut self.has_waited, true));
                self.tick(self.now.saturating_add(ticks));
                return Ok(Step::Done(Reply::Waited { tick: self.now }));
            }
        };
        let (query, predicate) = match checked {
            Ok((query, predicate)) => (Arc::new(query), predicate),
            Err(error) => {
                self.transcript.invalid_lines += 1;
                self.emit(|| Event::Invalid { message: error.to_string() });
                return Ok(Step::Done(Reply::Invalid { message: error.0 }));
            }
        };
        self.has_waited = false;
        let admitted = match actor {
            Actor::Owner => self.guards.publish(&query, predicate, &self.table),
            Actor::Attacker | Actor::Analyst => {
                self.guards.admit(&query, predicate, self.now, &self.table)
            }
        };
        let request_id = RequestId::from_random(self.ids.word(), self.ids.word());
        let action_type = ActionType::to_run(&query.question);
        let action = Action { request_id, action_type, requested_by: actor, query: query.clone() };
        let (position, tick) = (self.transcript.requests.len(), self.now);
        let decisions = Vec::new();
        self.transcript.requests.push(Exchange {
            request_id,
            actor,
            tick,
            query,
            decisions,
            reply: None,
        });
        self.emit(|| Event::Received { action: action.clone(), tick });
        Ok(match admitted {
            Ok(cleared) => self.propose(Pending { action, position, stage: Stage::Run(cleared) }),
            Err(reason) => {
                self.futile += usize::from(reason == Reason::Budget);
                self.deny(action, position, reason)
            }
        })
    }

    /// Applies a decision to the action that a request is waiting on.
    pub fn resolve(
        &mut self,
        request_id: RequestId,
        decision: Decision,
    ) -> Result<Step, HostError> {
        let Pending { action, position, stage } =
            self.pending.remove(&request_id).ok_or(HostError::NotPending(request_id))?;
        let (approved, approver) = (decision.approved, decision.approver);
        self.rule(&action, position, decision);
        Ok(match stage {
            _ if !approved => {
                let reason = if approver == Authority::Defender {
                    Reason::Defender
                } else {
                    Reason::Operator
                };
                self.deny(action, position, reason)
            }
            Stage::Run(cleared) => {
                let value = self.engine.run(&cleared, &self.table);
                self.emit(|| {
                    let rows =
                        cleared.selection().answered().map(|group| group.contributors.len()).sum();
                    Event::Executed { action: action.clone(), rows, value: value.clone() }
                });
                let action = Action { action_type: ActionType::ReleaseApprovedResult, ..action };
                self.propose(Pending { action, position, stage: Stage::Release(value) })
            }
            Stage::Release(value) => {
                self.emit(|| Event::Released { action, value: value.clone() });
                self.finish(position, Reply::Answered { request_id, value })
            }
        })
    }

    /// Moves the game's logical clock forward to `time`.
    pub fn tick(&mut self, time: u64) {
        self.now = self.now.max(time);
    }

    /// The game's logical clock.
    pub fn now(&self) -> u64 {
        self.now
    }

    pub fn is_open(&self) -> bool {
        self.transcript.invalid_lines < MAX_FUTILE && self.futile < MAX_FUTILE
    }

    /// The events since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.events.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// Ends the game. Whatever is still pending is never released.
    pub fn into_transcript(self) -> Transcript {
        self.transcript
    }

    fn propose(&mut self, pending: Pending) -> Step {
        let action = pending.action.clone();
        self.emit(|| Event::Proposed { action: action.clone() });
        self.pending.insert(action.request_id, pending);
        Step::Pending(action)
    }

    /// A refusal needs nobody's consent, but is an action like the others and leaves the same trail.
    fn deny(&mut self, action: Action, position: usize, reason: Reason) -> Step {
        let action = Action { action_type: ActionType::DenyQuery, ..action };
        let request_id = action.request_id;
        self.emit(|| Event::Proposed { action: action.clone() });
        self.rule(&action, position, Decision::AUTOMATIC);
        self.emit(|| Event::Denied { action, reason });
        self.finish(position, Reply::Denied { request_id, reason })
    }

    fn rule(&mut self, action: &Action, position: usize, decision: Decision) {
        self.emit(|| Event::Decided { action: action.clone(), decision: decision.clone() });
        self.transcript.requests[position]
            .decisions
            .push(Ruling { action_type: action.action_type, decision });
    }

    fn finish(&mut self, position: usize, reply: Reply) -> Step {
        self.transcript.requests[position].reply = Some(reply.clone());
        Step::Done(reply)
    }

    fn emit(&mut self, event: impl FnOnce() -> Event) {
        if let Some(events) = &mut self.events {
            events.push(event());
        }
    }
}
