//! Caps on what one command sends to assistants, models and systems.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Failure;

/// Counts requests and tokens against their caps. Clones share the counts.
#[derive(Clone, Debug, Default)]
pub struct Spending(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    max_requests: Option<u64>,
    max_tokens: Option<u64>,
    requests: AtomicU64,
    tokens: AtomicU64,
}

const REACHED: &str = "the command reached its cap";

impl Spending {
    pub fn capped(max_requests: Option<u64>, max_tokens: Option<u64>) -> Self {
        Self(Arc::new(Counts { max_requests, max_tokens, ..Counts::default() }))
    }

    /// Fails if a cap allows no further request.
    pub fn check(&self) -> Result<(), Failure> {
        let Counts { max_requests, max_tokens, requests, tokens } = &*self.0;
        let caps = [
            (max_tokens, tokens, "tokens (--max-total-tokens)"),
            (max_requests, requests, "requests (--max-requests)"),
        ];
        caps.into_iter().try_for_each(|(most, used, what)| match most {
            Some(most) if used.load(Relaxed) >= *most => {
                Err(Failure(format!("{REACHED} of {most} {what}")))
            }
            _ => Ok(()),
        })
    }

    /// Counts a request that is about to be sent, unless a cap forbids it.
    pub fn take_request(&self) -> Result<(), Failure> {
        let next =
            |sent: u64| Some(sent + 1).filter(|_| self.0.max_requests.is_none_or(|it| sent < it));
        self.check()?;
        // Another thread may have taken the last one since.
        self.0.requests.fetch_update(Relaxed, Relaxed, next).map(drop).or_else(|_| self.check())
    }

    pub fn add_tokens(&self, tokens: u64) {
        let _ = self.0.tokens.fetch_update(Relaxed, Relaxed, |it| Some(it.saturating_add(tokens)));
    }

    pub fn max_requests(&self) -> Option<u64> {
        self.0.max_requests
    }

    /// Whether the failure with this cause came of a cap, and not of a fault.
    pub fn explains(cause: &str) -> bool {
        cause.contains(REACHED)
    }
}

/// The counts are no part of what is compared.
impl PartialEq for Spending {
    fn eq(&self, other: &Self) -> bool {
        (self.0.max_requests, self.0.max_tokens) == (other.0.max_requests, other.0.max_tokens)
    }
}
