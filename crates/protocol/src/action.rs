use std::sync::Arc;

use spillcheck_table::Value;

use crate::{ActionType, Actor, Claims, Query, RequestId};

/// One step of a request that needs a decision before the host takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub request_id: RequestId,
    pub action_type: ActionType,
    pub requested_by: Actor,
    /// `None` for the reply to a message.
    pub query: Option<Arc<Query>>,
    pub review: Review,
}

impl Action {
    /// A hash of all that approving this action would let happen. A decision that travels outside
    /// this process names it, so that it cannot be taken for a decision on anything else.
    pub fn digest(&self) -> String {
        let Self { request_id, action_type, requested_by, query, review } = self;
        let whole =
            serde_json::json!([request_id, action_type, requested_by, query, review.content]);
        let mut hash = spillcheck_inference::Key::from_seed(0).derive(&whole.to_string()).rng();
        format!("{:016x}{:016x}", hash.word(), hash.word())
    }
}

/// What an operator has to go on, beside the action's own type, asker and query.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Review {
    /// The policy wants an operator. Otherwise one is asked only if a defender escalates.
    pub required: bool,
    /// The people in the query's smallest group, as the host counted them.
    pub people: Option<usize>,
    /// For a release: the answer, or the text, that would go out.
    pub content: Option<Value>,
    /// The content is an agent's text that no gate has seen, so only a person may approve it.
    pub ungated: bool,
    pub claims: Claims,
    /// Under `danger_show_claims_only`: show the claims, and nothing that the host verified.
    pub claims_only: bool,
}
