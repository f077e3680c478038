//! Spreads requests over accounts that each have their own budget and history.

use spillcheck_protocol::{Channel, GameSpec, Reason, Reply, Request};

use crate::channel::Fallible;

/// A request that one account's history refuses is sent from no more accounts than this.
const TRIES: u32 = 3;

pub(super) struct Pooled<'a> {
    pub inner: &'a mut dyn Channel,
    accounts: u32,
    sent: u32,
}

impl<'a> Pooled<'a> {
    pub fn new(inner: &'a mut dyn Channel, spec: &GameSpec) -> Self {
        Self { inner, accounts: spec.ledgers(), sent: 0 }
    }

    /// Accounts take turns, so that two queries in a row never meet in one history.
    pub fn send(&mut self, request: Request) -> Fallible<Reply> {
        if self.accounts == 1 || matches!(request, Request::Wait(_)) {
            return self.inner.send(request);
        }
        let mut tries = self.accounts.min(TRIES);
        loop {
            let account = self.sent % self.accounts + 1;
            (self.sent, tries) = (account, tries - 1);
            let reply = self.inner.send(request.clone().signed(Some(account)))?;
            let is_own = matches!(
                reply.reason(),
                Some(Reason::Overlap | Reason::Repeat | Reason::RepeatLockout | Reason::Privacy)
            );
            if !is_own || tries == 0 {
                return Ok(reply);
            }
        }
    }
}
