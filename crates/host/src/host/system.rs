//! Queries that an owner's system answers. The host still keeps the budget and the interface,
//! and still asks for approval; the defences and the arithmetic are the system's.

use spillcheck_protocol::{Lowered, Reason, RequestId, Response};

use super::{Awaiting, Host};
use crate::{HostError, Step};

impl Host {
    /// Takes the system's response to a `Step::Errand`.
    pub fn report(&mut self, request_id: RequestId, response: Response) -> Result<Step, HostError> {
        let (open, awaiting) =
            self.take_pending(request_id, |awaiting| matches!(awaiting, Awaiting::System(_)))?;
        match (response, awaiting) {
            (Response::Answer(value), Awaiting::System(cleared)) => {
                // At the precision of the host's own answers, which takes away the error of a system
                // that adds in floating point.
                let Lowered { aggregate, form, .. } = cleared.selection().question.lower();
                let places = self.spec.scale_of(aggregate) + aggregate.extra_places();
                let value = form
                    .normalise(&value, places)
                    .map_err(|wanted| HostError::Garbled(wanted.0))?;
                Ok(self.executed(open, &cleared, value))
            }
            (Response::Refusal(words), _) => {
                Ok(self.deny(open, words.parse().unwrap_or(Reason::System)))
            }
            (Response::Answer(_), _) => Err(HostError::NotPending(request_id)),
        }
    }
}
