//! Guarantees that no more than `requests` are considered in any `per_ticks` ticks. It slows an
//! attack and stops none: an attacker who waits gets every answer.

use std::collections::VecDeque;

use spillcheck_protocol::{RateLimit, Reason};

pub(super) struct RateLimiter {
    limit: RateLimit,
    /// When the requests in the current window arrived.
    recent: VecDeque<u64>,
}

impl RateLimiter {
    pub fn new(limit: RateLimit) -> Self {
        Self { limit, recent: VecDeque::new() }
    }

    pub fn admit(&mut self, now: u64) -> Result<(), Reason> {
        while self.recent.pop_front_if(|then| now - *then >= self.limit.per_ticks).is_some() {}
        if self.recent.len() >= self.limit.requests {
            return Err(Reason::RateLimit);
        }
        self.recent.push_back(now);
        Ok(())
    }
}
