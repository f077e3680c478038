//! What the host tells its driver.

use std::sync::Arc;

use spillcheck_protocol::{
    Action, Decision, Draft, DraftRequest, Query, Reason, Reply, Request, RequestId,
};
use spillcheck_table::Value;

/// Where a request stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Call `resolve` with a decision on this action.
    Pending(Action),
    /// Call `compose` with the defender's reply.
    Draft(DraftRequest),
    /// Put this query to the owner's system, and call `report` with its response.
    Errand(RequestId, Arc<Query>),
    Done(Reply),
}

/// Something the host did. A driver that keeps a record writes these before it passes on a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Invalid {
        message: String,
    },
    Received {
        action: Action,
        tick: u64,
        request: Box<Request>,
    },
    Drafted {
        action: Action,
        draft: Draft,
    },
    Proposed {
        action: Action,
    },
    Decided {
        action: Action,
        decision: Decision,
    },
    Executed {
        action: Action,
        rows: usize,
        value: Value,
    },
    /// An answer, a text or an approval went out.
    Released {
        action: Action,
        reply: Reply,
    },
    Denied {
        action: Action,
        reason: Reason,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostError {
    #[error("no action of {0} is waiting for a decision")]
    NotPending(RequestId),
    #[error("the game is over")]
    Closed,
    #[error("the system's `value` is not {0}")]
    Garbled(&'static str),
}
