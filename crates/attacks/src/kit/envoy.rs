//! Sends requests of any kind, within the budget and the rate limit.

use spillcheck_protocol::{Briefing, Channel, Failure, Policy, Reply, Request};

pub(crate) struct Envoy<'a> {
    policy: &'a Policy,
    channel: &'a mut dyn Channel,
    sent: usize,
}

impl<'a> Envoy<'a> {
    pub fn new(briefing: &'a Briefing, channel: &'a mut dyn Channel) -> Self {
        Self { policy: &briefing.terms.policy, channel, sent: 0 }
    }

    pub fn left(&self) -> usize {
        self.policy.budget - self.sent
    }

    /// `None` once the budget is spent. An invalid request fails the game, which must not pass
    /// for a defence.
    pub fn send(&mut self, request: Request) -> Result<Option<Reply>, Failure> {
        if self.left() == 0 {
            return Ok(None);
        }
        if let Some(ticks) = self.policy.rate_limit.and_then(|limit| limit.pause(self.sent)) {
            self.channel.send(Request::Wait(ticks))?;
        }
        self.sent += 1;
        match self.channel.send(request)? {
            Reply::Invalid { message } => {
                Err(Failure(format!("the attacker sent an invalid request: {message}")))
            }
            reply => Ok(Some(reply)),
        }
    }
}
