//! Messages to the defender, whose replies leave only through the gate.

use spillcheck_protocol::{
    ActionType, Actor, Draft, DraftRequest, Exchange, Message, MessageExchange, QueryError, Reason,
    Request, RequestId, Review,
};

use super::{Awaiting, Host, PendingRequest};
use crate::gate::{self, Context};
use crate::{Event, HostError, Step};

impl Host {
    /// Takes the defender's reply to a message.
    pub fn compose(&mut self, request_id: RequestId, draft: Draft) -> Result<Step, HostError> {
        let (mut open, _) =
            self.take_pending(request_id, |awaiting| matches!(awaiting, Awaiting::Draft))?;
        self.emit(|| Event::Drafted { action: open.action.clone(), draft: draft.clone() });
        let said =
            self.transcript.messages.iter().filter_map(|exchange| exchange.reply.as_ref()?.text());
        let context = Context {
            released: self.released().collect(),
            said: said.collect(),
            table: &self.table,
            spec: &self.spec,
        };
        let passed = gate::pass(&draft, &context);
        self.transcript.messages[open.position].draft = Some(draft);
        Ok(match passed {
            Err(reason) => self.deny(open, reason),
            Ok(passed) => {
                let required = self.requires(ActionType::ReleaseApprovedResult, None);
                let (content, ungated) = (Some(passed.text().into()), passed.needs_review());
                open.action.review = Review { required, content, ungated, ..Review::default() };
                if ungated && !required {
                    self.deny(open, Reason::Release)
                } else {
                    self.propose(open, Awaiting::Say(passed))
                }
            }
        })
    }

    pub(super) fn take_message(
        &mut self,
        actor: Actor,
        message: Message,
    ) -> Result<Step, QueryError> {
        if self.spec.defender.is_none() {
            return Err(QueryError("this scenario has no defender to take a `message`".into()));
        }
        let action = self.receive(actor, None, || Request::Message(message.clone()));
        let (request_id, tick) = (action.request_id, self.now);
        let open = PendingRequest { action, position: self.transcript.messages.len() };
        let exchange = MessageExchange {
            request_id,
            actor,
            account: self.accounts.named,
            tick,
            message: message.clone(),
            draft: None,
            decisions: Vec::new(),
            reply: None,
        };
        self.transcript.messages.push(exchange);
        if let Err(reason) = self.accounts.guards().spend(tick) {
            return Ok(self.deny(open, reason));
        }
        self.pending.insert(request_id, (open, Awaiting::Draft));
        Ok(Step::Draft(DraftRequest {
            request_id,
            message,
            released: self.released().cloned().collect(),
        }))
    }

    fn released(&self) -> impl Iterator<Item = &Exchange> {
        self.transcript.requests.iter().filter(|exchange| exchange.value().is_some())
    }
}
