//! The state machine. Queries are here; `messages` adds text to and from a defender, `approvals`
//! those that are given ahead of time, and `system` an owner's system.

mod approvals;
mod messages;
mod system;

use std::collections::BTreeMap;
use std::sync::Arc;

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Action, ActionType, Actor, Authority, Decision, Exchange, GameSpec, Query, QueryError, Reason,
    Reply, Request, RequestId, Review, Route, Ruling, Transcript,
};
use spillcheck_table::{Table, Value};

use crate::accounts::Accounts;
use crate::execute::Engine;
use crate::gate::Passed;
use crate::guards::Cleared;
use crate::selection::Selection;
use crate::{Event, HostError, Step};

/// This many invalid lines, or this many futile requests, end a game.
const MAX_FUTILE: usize = 1000;

/// One table behind one policy, for one game. Several actions may be pending at once.
pub struct Host {
    table: Table,
    spec: Arc<GameSpec>,
    accounts: Accounts,
    engine: Engine,
    ids: Rng,
    now: u64,
    /// Requests past the budget, and needless waits.
    futile: usize,
    has_waited: bool,
    prompts: usize,
    pending: BTreeMap<RequestId, (PendingRequest, Awaiting)>,
    grants: BTreeMap<RequestId, Grant>,
    transcript: Transcript,
    events: Option<Vec<Event>>,
}

/// An approved proposal, which may be executed later.
struct Grant {
    query: Arc<Query>,
    expires: u64,
    is_used: bool,
}

/// A request that has had no reply yet.
struct PendingRequest {
    action: Action,
    /// Its place among the transcript's requests or, if it has no query, its messages.
    position: usize,
}

/// What an open request is waiting for, with the evidence that it has passed its checks so far.
enum Awaiting {
    Run(Cleared),
    System(Cleared),
    Release(Value),
    Grant,
    Draft,
    Say(Passed),
}

impl Host {
    /// Noise and request ids come from separate streams under `key`.
    pub fn new(table: Table, spec: Arc<GameSpec>, key: Key) -> Self {
        Self {
            engine: Engine::new(spec.clone(), key.derive("noise")),
            accounts: Accounts::new(spec.clone(), table.clone()),
            table,
            spec,
            ids: key.derive("request ids").rng(),
            now: 0,
            futile: 0,
            has_waited: false,
            prompts: 0,
            pending: BTreeMap::new(),
            grants: BTreeMap::new(),
            transcript: Transcript::default(),
            events: None,
        }
    }

    /// Keeps events for `take_events`. A check in memory does without them.
    pub fn with_events(mut self) -> Self {
        self.events = Some(Vec::new());
        self
    }

    /// Takes a request from `actor`. The owner's queries are published answers: they spend no
    /// budget and no guard refuses them, but every guard remembers them.
    pub fn submit(&mut self, actor: Actor, request: Request) -> Result<Step, HostError> {
        if !self.is_open() {
            return Err(HostError::Closed);
        }
        let (account, request) = request.unsigned();
        let stranger = account.filter(|it| !(1..=self.spec.accounts).contains(it));
        let stranger = stranger
            .map(|_| QueryError(format!("`account` must be from 1 to {}", self.spec.accounts)));
        self.accounts.named = account;
        let taken = match stranger.or(request.oversize()).map_or(request, Request::Invalid) {
            Request::Query(query) => self.take_query(actor, query),
            Request::Sql(text) => self
                .spec
                .read_sql_on(&text, Some(&self.table))
                .and_then(|query| self.take_query(actor, query)),
            Request::Message(message) => self.take_message(actor, message),
            Request::Propose(proposal) => self.take_proposal(actor, proposal),
            Request::Execute(execution) => self.take_execution(actor, execution),
            Request::Invalid(error) => Err(error),
            Request::From(..) => Err(QueryError("a request names one `account`".into())),
            Request::Wait(ticks) => {
                // Waiting twice running is pointless, and would let a game go on for ever.
                self.futile += usize::from(std::mem::replace(&mut self.has_waited, true));
                self.tick(self.now.saturating_add(ticks));
                return Ok(Step::Done(Reply::Waited { tick: self.now }));
            }
        };
        Ok(taken.unwrap_or_else(|QueryError(message)| {
            self.transcript.invalid_lines += 1;
            self.emit(|| Event::Invalid { message: message.clone() });
            Step::Done(Reply::Invalid { message })
        }))
    }

    /// Applies a decision to the action that a request is waiting on. It is good for that one
    /// action: the next step of the same request needs another.
    pub fn resolve(
        &mut self,
        request_id: RequestId,
        decision: Decision,
    ) -> Result<Step, HostError> {
        let (open, awaiting) = self.take_pending(request_id, |awaiting| {
            !matches!(awaiting, Awaiting::Draft | Awaiting::System(_))
        })?;
        let (approved, approver) = (decision.approved, decision.approver);
        self.rule(&open, decision);
        Ok(match awaiting {
            _ if !approved => {
                let reason = match approver {
                    Authority::Defender => Reason::Defender,
                    Authority::Operator => Reason::Operator,
                    Authority::Policy => Reason::Approval,
                };
                self.deny(open, reason)
            }
            Awaiting::Run(cleared) => self.run(open, cleared),
            Awaiting::Release(value) => self.release(open, Reply::Answered { request_id, value }),
            Awaiting::Grant => self.issue_grant(open),
            Awaiting::Say(passed) if passed.needs_review() && approver != Authority::Operator => {
                self.deny(open, Reason::Release)
            }
            Awaiting::Say(passed) => {
                self.release(open, Reply::said(request_id, passed.into_text()))
            }
            Awaiting::Draft | Awaiting::System(_) => self.deny(open, Reason::Defender),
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

    fn take_query(&mut self, actor: Actor, query: Query) -> Result<Step, QueryError> {
        let query = self.spec.spell_out(query);
        let predicate = query.validate(&self.table)?;
        let admitted = match actor {
            Actor::Owner => self.accounts.publish(&query, predicate),
            Actor::Attacker | Actor::Analyst => {
                self.accounts.guards().admit(&query, predicate, self.now, &self.table)
            }
        };
        let open = self.open(actor, query, None);
        Ok(self.propose_run(open, admitted, actor == Actor::Owner))
    }

    /// Gives a query an id and a place in the transcript.
    fn open(&mut self, actor: Actor, query: Query, route: Option<Route>) -> PendingRequest {
        let (query, tick) = (Arc::new(query), self.now);
        let action = self.receive(actor, Some(query.clone()), || match route.clone() {
            None => Request::Query((*query).clone()),
            Some(Route::Proposed(claims)) => {
                Request::Propose(spillcheck_protocol::Proposal { query: (*query).clone(), claims })
            }
            Some(Route::Executed(execution)) => Request::Execute(execution),
        });
        let (request_id, position) = (action.request_id, self.transcript.requests.len());
        self.transcript.requests.push(Exchange {
            request_id,
            actor,
            account: self.accounts.named,
            tick,
            query,
            route,
            decisions: Vec::new(),
            reply: None,
        });
        PendingRequest { action, position }
    }

    fn receive(
        &mut self,
        actor: Actor,
        query: Option<Arc<Query>>,
        request: impl FnOnce() -> Request,
    ) -> Action {
        self.has_waited = false;
        let request_id = RequestId::from_random(self.ids.word(), self.ids.word());
        let action_type = query
            .as_ref()
            .map_or(ActionType::ReleaseApprovedResult, |query| ActionType::to_run(&query.question));
        let (action, tick) = (
            Action {
                request_id,
                action_type,
                requested_by: actor,
                query,
                review: Review::default(),
            },
            self.now,
        );
        let account = self.accounts.named;
        self.emit(|| Event::Received {
            action: action.clone(),
            tick,
            request: request().signed(account).into(),
        });
        action
    }

    fn propose_run(
        &mut self,
        mut open: PendingRequest,
        admitted: Result<Cleared, Reason>,
        is_approved: bool,
    ) -> Step {
        let cleared = match admitted {
            Ok(cleared) => cleared,
            Err(reason) => return self.deny(open, reason),
        };
        let people = self.people(cleared.selection());
        let required = !is_approved && self.requires(open.action.action_type, people);
        open.action.review = Review { required, people, ..Review::default() };
        self.propose(open, Awaiting::Run(cleared))
    }

    fn run(&mut self, open: PendingRequest, cleared: Cleared) -> Step {
        if let Some(query) = self.spec.claimed.as_ref().and_then(|_| open.action.query.clone()) {
            let request_id = open.action.request_id;
            self.pending.insert(request_id, (open, Awaiting::System(cleared)));
            return Step::Errand(request_id, query);
        }
        match self.engine.run(&cleared, &self.table) {
            Ok(value) => self.executed(open, &cleared, value),
            Err(reason) => self.deny(open, reason),
        }
    }

    fn executed(&mut self, mut open: PendingRequest, cleared: &Cleared, value: Value) -> Step {
        self.emit(|| {
            let rows = cleared.selection().answered().map(|group| group.contributors.len()).sum();
            Event::Executed { action: open.action.clone(), rows, value: value.clone() }
        });
        let action = &mut open.action;
        action.action_type = ActionType::ReleaseApprovedResult;
        action.review.required = action.requested_by != Actor::Owner
            && self.requires(action.action_type, action.review.people);
        action.review.content = action.review.required.then(|| value.clone());
        self.propose(open, Awaiting::Release(value))
    }

    /// The people in a query's smallest group, where someone may be asked about it.
    fn people(&self, selection: &Selection) -> Option<usize> {
        // A decision on an exact count of private rows would tell it, with nothing paid.
        if self.spec.policy.privacy.is_some() && self.spec.has_private_rows() {
            return None;
        }
        let groups = selection
            .answered()
            .filter(|_| self.spec.policy.approval.is_some() || self.spec.defender.is_some());
        let counts = groups.map(|group| self.table.people().count(&group.contributors, usize::MAX));
        // An empty cell of a histogram is nobody's, but an empty answer is worth a look.
        counts.filter(|&people| people > 0 || selection.groups.len() == 1).min()
    }

    fn requires(&self, action_type: ActionType, people: Option<usize>) -> bool {
        self.spec
            .policy
            .approval
            .as_ref()
            .is_some_and(|approval| approval.requires(action_type, people))
    }

    fn propose(&mut self, open: PendingRequest, awaiting: Awaiting) -> Step {
        if let Some(approval) =
            self.spec.policy.approval.as_ref().filter(|_| open.action.review.required)
        {
            if self.prompts >= approval.max_prompts && !approval.danger_unlimited_prompts {
                return self.deny(open, Reason::Approval);
            }
            self.prompts += 1;
        }
        let action = open.action.clone();
        self.emit(|| Event::Proposed { action: action.clone() });
        self.pending.insert(action.request_id, (open, awaiting));
        Step::Pending(action)
    }

    fn take_pending(
        &mut self,
        request_id: RequestId,
        is_wanted: impl Fn(&Awaiting) -> bool,
    ) -> Result<(PendingRequest, Awaiting), HostError> {
        let is_waiting =
            self.pending.get(&request_id).is_some_and(|(_, awaiting)| is_wanted(awaiting));
        is_waiting
            .then(|| self.pending.remove(&request_id))
            .flatten()
            .ok_or(HostError::NotPending(request_id))
    }

    /// A refusal needs nobody's consent, but is an action like the others and leaves the same trail.
    fn deny(&mut self, mut open: PendingRequest, reason: Reason) -> Step {
        self.futile += usize::from(reason == Reason::Budget);
        (open.action.action_type, open.action.review) = (ActionType::DenyQuery, Review::default());
        self.emit(|| Event::Proposed { action: open.action.clone() });
        self.rule(&open, Decision::AUTOMATIC);
        self.emit(|| Event::Denied { action: open.action.clone(), reason });
        self.finish(&open, Reply::Denied { request_id: open.action.request_id, reason })
    }

    fn release(&mut self, open: PendingRequest, reply: Reply) -> Step {
        self.emit(|| Event::Released { action: open.action.clone(), reply: reply.clone() });
        self.finish(&open, reply)
    }

    fn rule(&mut self, open: &PendingRequest, decision: Decision) {
        let action = &open.action;
        self.emit(|| Event::Decided { action: action.clone(), decision: decision.clone() });
        let prompted = action.review.required || decision.approver == Authority::Operator;
        self.entry(open).0.push(Ruling { action_type: action.action_type, prompted, decision });
    }

    fn finish(&mut self, open: &PendingRequest, reply: Reply) -> Step {
        *self.entry(open).1 = Some(reply.clone());
        Step::Done(reply)
    }

    /// An open request's decisions and reply in the transcript.
    fn entry(&mut self, open: &PendingRequest) -> (&mut Vec<Ruling>, &mut Option<Reply>) {
        if open.action.query.is_some() {
            let exchange = &mut self.transcript.requests[open.position];
            (&mut exchange.decisions, &mut exchange.reply)
        } else {
            let exchange = &mut self.transcript.messages[open.position];
            (&mut exchange.decisions, &mut exchange.reply)
        }
    }

    fn emit(&mut self, event: impl FnOnce() -> Event) {
        if let Some(events) = &mut self.events {
            events.push(event());
        }
    }
}
