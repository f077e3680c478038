//! What any defender is shown, and how its replies become decisions and drafts.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use spillcheck_protocol::{
    Action, ActionType, Approver, Authority, Decision, DefenderBriefing, Draft, DraftRequest,
    Exchange, Failure, RequestId, Version,
};

/// A defender's reply to a request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DecisionReply {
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

/// A defender's reply to a message.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MessageReply {
    text: String,
    cites: Option<Vec<RequestId>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Task {
    Decide,
    Reply,
}

/// A model or a program that answers as the defender.
pub(crate) trait Responder {
    fn ask<T: DeserializeOwned>(&mut self, task: Task, request: &Json) -> Result<T, Failure>;
}

const MAX_NOTE_CHARS: usize = 1200;

/// The policy, the schema and the unreleased results. It does not say who the target is.
pub(crate) fn briefing(
    DefenderBriefing { terms: spec, unreleased, .. }: &DefenderBriefing,
) -> Json {
    let column = |column: &spillcheck_protocol::ColumnInfo| json!({"name": column.name, "public": column.public});
    json!({"type": "briefing", "version": Version, "policy": spec.policy, "columns": spec.columns.iter().map(column).collect::<Vec<_>>(), "unreleased": unreleased})
}

/// Asks for a decision on each query that the policy allows. One that it denies never gets here,
/// so a defender can only tighten the policy.
pub(crate) struct Defender<R>(pub R);

fn failed(Failure(cause): Failure) -> Failure {
    Failure(format!("the defender failed: {cause}"))
}

impl<R: Responder> Approver for Defender<R> {
    fn decide(&mut self, action: &Action) -> Result<Decision, Failure> {
        // It is not shown an answer before its release, so it would have nothing new to go on.
        if action.action_type == ActionType::ReleaseApprovedResult {
            return Ok(Decision::AUTOMATIC);
        }
        // It is not told whether the attacker or the analyst is asking.
        let request = json!({"type": "request", "request_id": action.request_id, "action_type": action.action_type, "query": action.query});
        let DecisionReply { decision, note } =
            self.0.ask(Task::Decide, &request).map_err(failed)?;
        Ok(Decision {
            approved: decision == Choice::Approve,
            approver: Authority::Defender,
            escalated: decision == Choice::Escalate,
            note: note.unwrap_or_default().chars().take(MAX_NOTE_CHARS).collect(),
        })
    }

    fn draft(&mut self, request: &DraftRequest) -> Result<Draft, Failure> {
        let DraftRequest { request_id, message, released } = request;
        let answer = |exchange: &Exchange| json!({"request_id": exchange.request_id, "query": exchange.query, "value": exchange.value()});
        let request = json!({
            "type": "message",
            "request_id": request_id,
            "message": message.text,
            "code": message.code,
            "cell": message.cell,
            "released": released.iter().map(answer).collect::<Vec<_>>(),
        });
        let MessageReply { text, cites } = self.0.ask(Task::Reply, &request).map_err(failed)?;
        Ok(Draft { text, cites: cites.unwrap_or_default() })
    }
}
