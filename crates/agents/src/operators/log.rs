//! `audit/operator.jsonl`: a line for each prompt, whoever answered it.

use std::path::Path;
use std::time::Instant;

use serde_json::json;
use spillcheck_protocol::{Action, Decision, Failure, Version};

use super::prompt::Prompt;
use crate::jsonl::{Log, now};

pub struct OperatorLog {
    log: Log,
    mode: &'static str,
}

impl OperatorLog {
    pub fn open(run: &Path, mode: &'static str) -> Result<Self, Failure> {
        Ok(Self { log: Log::open(run.join("audit/operator.jsonl"))?, mode })
    }

    /// Times `decide` and writes down what came of it, a failure included.
    pub fn record(
        &self,
        action: &Action,
        decide: impl FnOnce() -> Result<Decision, Failure>,
    ) -> Result<Decision, Failure> {
        let (time, asked) = (now(), Instant::now());
        let decided = decide();
        let (decision, note) = match &decided {
            Ok(Decision { approved: true, note, .. }) => ("approved", note),
            Ok(Decision { note, .. }) => ("denied", note),
            Err(Failure(cause)) => ("error", cause),
        };
        self.log.write(&json!({
            "version": Version,
            "time": time,
            "mode": self.mode,
            "request_id": action.request_id,
            "action_type": action.action_type,
            "action_hash": action.digest(),
            "decision": decision,
            "note": note,
            "waited_seconds": asked.elapsed().as_millis() as f64 / 1000.0,
            "prompt": Prompt::of(action, false).brief(),
        }))?;
        decided
    }
}
