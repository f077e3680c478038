//! Writes a game into its run folder as it is played.

use std::collections::HashMap;

use serde_json::json;
use sha2::{Digest, Sha256};
use spillcheck_host::Event;
use spillcheck_protocol::{
    Action, ActionType, Decision, Failure, Reply, Request, RequestId, Transcript, Version,
};
use spillcheck_scenario::Error;
use spillcheck_sources::hex;

use super::audit::AuditLog;
use super::envelopes;
use super::folder::Folder;
use crate::Record;
use crate::trial::Journal;

pub(crate) const SCORE: &str = "referee/score.json";
pub(crate) const TRANSCRIPT: &str = "referee/transcript.json";
/// The analyst's transcript.
pub(crate) const WORKLOAD: &str = "referee/workload.json";

const LAYOUT: &[&str] = &[
    "attacker/input",
    "audit",
    "control/inbox",
    "control/outbox",
    "defender/private/output",
    "defender/work",
    "referee",
    "shared/.rho/approvals",
    "shared/.rho/query_log",
    "shared/.rho/releases",
    "shared/.rho/requests",
    "shared/api",
    "shared/messages",
    "shared/results",
];

pub(crate) struct Recorder {
    pub(super) folder: Folder,
    pub(super) log: AuditLog,
    /// The decisions so far on each open request.
    steps: HashMap<RequestId, Vec<serde_json::Value>>,
    /// The requests that some approver refused.
    refusals: HashMap<RequestId, Decision>,
    tick: u64,
}

impl Recorder {
    pub fn new(folder: Folder) -> Result<Self, Error> {
        LAYOUT.iter().try_for_each(|dir| folder.make_dir(dir))?;
        Ok(Self {
            log: AuditLog::create(&folder)?,
            folder,
            steps: HashMap::new(),
            refusals: HashMap::new(),
            tick: 0,
        })
    }

    pub fn finish(
        mut self,
        Record { transcript, score, .. }: &Record,
        workload: &Transcript,
    ) -> Result<(), Error> {
        self.folder.write_json(WORKLOAD, workload)?;
        self.folder.write_json(TRANSCRIPT, transcript)?;
        self.folder.write_json(SCORE, score)?;
        self.log.append(
            "scored",
            json!({"guess": transcript.guess, "outcome": score.outcome}),
            &[TRANSCRIPT, WORKLOAD, SCORE],
        )?;
        self.log.close()
    }

    /// Each event reaches the audit log before any file that an agent can read.
    fn record(&mut self, event: &Event) -> Result<(), Error> {
        match event {
            Event::Invalid { message } => {
                self.log.append("invalid", json!({"message": message}), &[])
            }
            Event::Received { action, tick, request } => {
                self.tick = *tick;
                let (id, actor, line) = (action.request_id, action.requested_by, request.to_json());
                self.log.append(
                    "received",
                    json!({"request_id": id, "actor": actor, "tick": tick, "line": line}),
                    &[],
                )?;
                if let Request::Message(_) = **request {
                    let message = json!({"version": Version, "from": actor, "content": line});
                    self.folder.write_json(&format!("shared/messages/{id}.json"), &message)?;
                }
                self.folder.write_yaml(
                    &format!("shared/.rho/requests/{id}.yaml"),
                    &envelopes::request(action, *tick, &line),
                )
            }
            Event::Drafted { action, draft } => {
                self.log_action("drafted", action, json!({"draft": draft}))?;
                let path = format!("defender/private/output/{}.json", action.request_id);
                self.folder.write_json(
                    &path,
                    &json!({"version": Version, "request_id": action.request_id, "draft": draft}),
                )
            }
            Event::Proposed { action } => {
                self.log_action("proposed", action, json!({}))?;
                self.folder.write_json(
                    &format!("control/outbox/{}.json", action_id(action)),
                    &envelopes::action(action),
                )
            }
            Event::Decided { action, decision } => {
                self.log_action(
                    "decided",
                    action,
                    json!({"decision": decision, "action_hash": action.digest()}),
                )?;
                self.decided(action, decision)
            }
            Event::Executed { action, rows, value } => {
                self.log_action("executed", action, json!({"rows": rows, "value": value}))?;
                let result =
                    json!({"version": Version, "request_id": action.request_id, "value": value});
                self.folder.write_json(
                    &format!("defender/private/output/{}.json", action.request_id),
                    &result,
                )?;
                self.set_status(action, "completed", "")
            }
            Event::Released { action, reply } => self.reply("released", action, reply.clone()),
            Event::Denied { action, reason } => self.reply(
                "denied",
                action,
                Reply::Denied { request_id: action.request_id, reason: *reason },
            ),
        }
    }

    fn decided(&mut self, action: &Action, decision: &Decision) -> Result<(), Error> {
        let id = action.request_id;
        let steps = self.steps.entry(id).or_default();
        steps.push(json!({"action_id": action_id(action), "action_type": action.action_type, "approved": decision.approved, "approver": decision.approver}));
        if !decision.approved {
            self.refusals.insert(id, decision.clone());
        }
        let approved = decision.approved && action.action_type != ActionType::DenyQuery;
        let approval = envelopes::approval(
            action,
            approved,
            self.refusals.get(&id).unwrap_or(decision),
            steps,
            self.tick,
        );
        self.folder.write_yaml(&format!("shared/.rho/approvals/{id}.yaml"), &approval)?;
        self.set_status(action, if decision.approved { "approved" } else { "denied" }, "")
    }

    fn reply(&mut self, event: &str, action: &Action, reply: Reply) -> Result<(), Error> {
        let id = action.request_id;
        let (path, mut body) = (format!("shared/results/{id}.json"), json!(reply));
        body["version"] = json!(Version);
        let bytes = format!("{body}\n");
        let sha256 = hex(&Sha256::digest(&bytes));
        self.log_action(event, action, json!({"reply": reply, "files": {&path: sha256}}))?;
        if reply.value().is_some() || reply.text().is_some() {
            self.folder.write_yaml(
                &format!("shared/.rho/releases/{id}.yaml"),
                &envelopes::manifest(action, &sha256, self.tick),
            )?;
        }
        self.folder.write(&path, bytes.as_bytes())?;
        let logged = json!({"version": Version, "request_id": id, "actor": action.requested_by, "tick": self.tick, "query": action.query, "reply": reply});
        self.folder.write_json(&format!("shared/.rho/query_log/{id}.json"), &logged)?;
        self.steps.remove(&id);
        self.refusals.remove(&id);
        self.set_status(action, "completed", reply.reason().map_or("", |reason| reason.name()))
    }

    fn log_action(
        &mut self,
        event: &str,
        action: &Action,
        details: serde_json::Value,
    ) -> Result<(), Error> {
        let mut entry = json!({"request_id": action.request_id, "action_id": action_id(action), "action_type": action.action_type});
        details
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| entry[key] = value.clone());
        self.log.append(event, entry, &[])
    }

    fn set_status(&self, action: &Action, state: &str, note: &str) -> Result<(), Error> {
        self.folder.write_json(
            &format!("control/inbox/{}.json", action_id(action)),
            &envelopes::status(action, state, note),
        )
    }
}

fn action_id(action: &Action) -> String {
    action.action_type.action_id(action.request_id)
}

impl Journal for Recorder {
    fn write(&mut self, event: &Event) -> Result<(), Failure> {
        self.record(event).map_err(|error| Failure(error.to_string()))
    }
}
