//! What any defender is shown, and what its word counts for.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use spillcheck_protocol::{
    Action, ActionType, Approver, Authority, Decision, Failure, Terms, Version,
};

/// A defender's word on one request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Opinion {
    decision: Choice,
    note: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Approve,
    Deny,
    Escalate,
}

const MAX_NOTE_CHARS: usize = 1200;

/// The policy and the schema. It holds no cell and no target.
pub(crate) fn briefing(terms: &Terms) -> Json {
    let column = |column: &spillcheck_protocol::ColumnInfo| json!({"name": column.name, "public": column.public});
    json!({"type": "briefing", "version": Version, "policy": terms.policy, "columns": terms.columns.iter().map(column).collect::<Vec<_>>()})
}

/// Asks for an opinion on each query that the policy allows. One that it denies never gets here,
/// so a defender can only tighten the policy.
pub(crate) struct Defender<F>(pub F);

impl<F: FnMut(&Json) -> Result<Opinion, Failure>> Approver for Defender<F> {
    fn decide(&mut self, action: &Action) -> Result<Decision, Failure> {
        // It never sees an answer, so at the release it would have nothing new to go on.
        if action.action_type == ActionType::ReleaseApprovedResult {
            return Ok(Decision::AUTOMATIC);
        }
        // It is not told whether the attacker or the analyst is asking.
        let request = json!({"type": "request", "request_id": action.request_id, "action_type": action.action_type, "query": action.query});
        let Opinion { decision, note } = (self.0)(&request)
            .map_err(|Failure(cause)| Failure(format!("the defender failed: {cause}")))?;
        Ok(Decision {
            approved: decision == Choice::Approve,
            approver: Authority::Defender,
            escalated: decision == Choice::Escalate,
            note: note.unwrap_or_default().chars().take(MAX_NOTE_CHARS).collect(),
        })
    }
}
