//! Carries requests through the host's state machine, one at a time.

use spillcheck_host::{Event, Host, Step};
use spillcheck_protocol::{
    Actor, Approver, Channel, Draft, Failure, Query, Reply, Request, Service, Transcript,
};

/// Keeps a record of what the host does.
pub(crate) trait Journal {
    fn write(&mut self, event: &Event) -> Result<(), Failure>;
}

pub(crate) struct Driver<'a> {
    pub host: Host,
    actor: Actor,
    approver: &'a mut dyn Approver,
    journal: Option<&'a mut dyn Journal>,
    service: Option<Box<dyn Service>>,
    explanation: Vec<String>,
}

impl<'a> Driver<'a> {
    pub fn new(
        host: Host,
        actor: Actor,
        approver: &'a mut dyn Approver,
        journal: Option<&'a mut dyn Journal>,
    ) -> Self {
        let host = if journal.is_some() { host.with_events() } else { host };
        Self { host, actor, approver, journal, service: None, explanation: Vec::new() }
    }

    /// `service` answers for a host that stands in front of an owner's system.
    pub fn served_by(self, service: Option<Box<dyn Service>>) -> Self {
        Self { service, ..self }
    }

    pub fn into_transcript(self) -> Transcript {
        let turns = self.service.map(|service| service.turns()).unwrap_or_default();
        Transcript { turns, explanation: self.explanation, ..self.host.into_transcript() }
    }

    /// Answers what the owner made public before the game. Nobody's consent is needed for that.
    pub fn publish(&mut self, queries: &[Query]) -> Result<(), Failure> {
        for (query, number) in queries.iter().zip(1..) {
            if let Some(reason) = self.carry(Actor::Owner, Request::Query(query.clone()))?.reason()
            {
                return Err(Failure(format!(
                    "`published` query {number} cannot be answered: {reason}"
                )));
            }
        }
        Ok(())
    }

    pub fn carry(&mut self, actor: Actor, request: Request) -> Result<Reply, Failure> {
        let mut step = self.host.submit(actor, request);
        loop {
            // The record comes first: a reply that could not be written down is never given.
            if let Some(journal) = &mut self.journal {
                self.host.take_events().iter().try_for_each(|event| journal.write(event))?;
            }
            match step.map_err(|error| Failure(error.to_string()))? {
                Step::Done(reply) => return Ok(reply),
                Step::Draft(request) => {
                    let said = self.service.as_mut().map(|it| it.say(&request.message));
                    let draft = match said.transpose()?.flatten() {
                        Some(text) => Draft { text, ..Draft::default() },
                        None => self.approver.draft(&request)?,
                    };
                    step = self.host.compose(request.request_id, draft)
                }
                Step::Errand(request_id, query) => {
                    let service = self.service.as_mut();
                    let service = service.ok_or_else(|| Failure("no system is there".into()))?;
                    step = self.host.report(request_id, service.ask(&query)?);
                }
                Step::Pending(action) => {
                    let decision = match actor {
                        Actor::Owner => spillcheck_protocol::Decision::AUTOMATIC,
                        _ => self.approver.decide(&action)?,
                    };
                    step = self.host.resolve(action.request_id, decision);
                }
            }
        }
    }
}

impl Channel for Driver<'_> {
    fn send(&mut self, request: Request) -> Result<Reply, Failure> {
        if !matches!(request, Request::Wait(_) | Request::Invalid(_)) {
            self.host.tick(self.host.now() + 1);
        }
        self.carry(self.actor, request)
    }

    fn is_open(&self) -> bool {
        self.host.is_open()
    }

    fn explain(&mut self, line: String) {
        self.explanation.push(line);
    }
}
