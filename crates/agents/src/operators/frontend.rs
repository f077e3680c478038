use std::time::{Duration, Instant};

use spillcheck_protocol::Failure;

use super::prompt::Prompt;

/// A prompt, the code that answers it, and the time allowed.
pub(super) struct ApprovalRequest {
    pub code: String,
    pub prompt: Prompt,
    pub timeout: Duration,
}

/// Where a person is asked: a terminal, or a Telegram chat.
pub(super) trait Frontend {
    fn ask(&mut self, request: &ApprovalRequest) -> Result<(), Failure>;

    /// Whether they approve, once they have said. It returns within seconds.
    fn poll(
        &mut self,
        request: &ApprovalRequest,
        deadline: Instant,
    ) -> Result<Option<bool>, Failure>;

    fn notify(&mut self, outcome: &str) -> Result<(), Failure>;
}
