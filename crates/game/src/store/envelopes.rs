//! Controlled actions in the envelopes of the rho command-line tool.
//!
//! Their paths are guest paths: `/input/` is `shared/.rho/requests/`, `/output/` is
//! `defender/private/output/`, `/results/` is `shared/results/` and `/release/` is
//! `shared/.rho/releases/`.

use serde_json::{Value, json};
use spillcheck_protocol::{Action, ActionType, Decision, Version};

const HOST: &str = "host";

/// The logical clock as a time: a second a tick, from 1970. The wall clock stays under `audit/`,
/// where no agent can time the host by it.
fn logical_time(tick: u64) -> String {
    jiff::Timestamp::from_second(tick as i64).unwrap_or_default().to_string()
}

pub(super) fn request(action: &Action, tick: u64, line: &Value) -> Value {
    json!({"version": Version, "request": {
        "id": action.request_id,
        "from": action.requested_by,
        "to": HOST,
        "created_at": logical_time(tick),
        "query": action.query,
        "line": line.to_string(),
    }})
}

pub(super) fn approval(
    action: &Action,
    approved: bool,
    last: &Decision,
    steps: &[Value],
    tick: u64,
) -> Value {
    json!({"version": Version, "approval": {
        "request_id": action.request_id,
        "decision": if approved { "approved" } else { "denied" },
        "approver": last.approver,
        // An approver's own words stay with the referee: the attacker can read this file.
        "note": if last.escalated { "escalated" } else { "" },
        "created_at": logical_time(tick),
        "actions": steps,
    }})
}

pub(super) fn output_path(action: &Action) -> String {
    match action.action_type {
        ActionType::ReleaseApprovedResult | ActionType::DenyQuery => {
            format!("/results/{}.json", action.request_id)
        }
        _ => format!("/output/{}.json", action.request_id),
    }
}

/// The summary and reason are the host's own words, never the requester's.
pub(super) fn action(action: &Action) -> Value {
    let (id, query_type) = (
        action.request_id,
        action.query.as_ref().map_or("message", |query| query.question.query_type().name()),
    );
    let request = format!("/input/{id}.yaml");
    let (summary, reason, input, manifest) = match action.action_type {
        ActionType::ReleaseApprovedResult => (
            "Release the result of",
            "It has passed the host's checks.",
            format!("/output/{id}.json"),
            Some(format!("/release/{id}.yaml")),
        ),
        ActionType::DenyQuery => ("Deny", "The policy or an approver refused it.", request, None),
        _ => ("Run", "The policy allows it.", request, None),
    };
    let mut payload = json!({
        "action_id": action.action_type.action_id(id),
        "request_id": id,
        "requested_by": action.requested_by,
        "requested_for": HOST,
        "action_type": action.action_type,
        "summary": format!("{summary} a {query_type} request"),
        "reason": reason,
        "input_path": input,
        "output_path": output_path(action),
        "notification_path": format!("/results/{id}.json"),
        "template_vars": [{"name": "query_type", "value": query_type}],
    });
    if let Some(manifest) = manifest {
        payload["manifest_path"] = manifest.into();
    }
    json!({"version": Version, "kind": "controlled_action", "action": payload})
}

pub(super) fn status(action: &Action, state: &str, note: &str) -> Value {
    json!({"version": Version, "kind": "controlled_action_status", "status": {
        "action_id": action.action_type.action_id(action.request_id),
        "request_id": action.request_id,
        "state": state,
        "actor": HOST,
        "note": note,
        "output_path": output_path(action),
    }})
}

pub(super) fn manifest(action: &Action, sha256: &str, tick: u64) -> Value {
    json!({"version": Version, "release": {
        "request_id": action.request_id,
        "action_id": action.action_type.action_id(action.request_id),
        "to": action.requested_by,
        "created_at": logical_time(tick),
        "files": [{"path": output_path(action), "sha256": sha256}],
    }})
}
