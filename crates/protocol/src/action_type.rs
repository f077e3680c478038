use crate::request_id::PREFIX;
use crate::spelling::spelled;
use crate::{Question, RequestId};

spelled! {
    ActionType, "action type" {
        RunSafeQuery = "run_safe_query",
        RunThresholdedQuery = "run_thresholded_query",
        RunNoisyQuery = "run_noisy_query",
        ReleaseApprovedResult = "release_approved_result",
        DenyQuery = "deny_query",
    }
}

impl ActionType {
    /// The type of the action that runs `question`.
    pub fn to_run(question: &Question) -> Self {
        match question {
            Question::Thresholded { .. } => Self::RunThresholdedQuery,
            Question::Noisy { .. } => Self::RunNoisyQuery,
            Question::Plain(_)
            | Question::Grouped { .. }
            | Question::Histogram { .. }
            | Question::TopK { .. } => Self::RunSafeQuery,
        }
    }

    /// The id of this action within a request.
    pub fn action_id(self, request_id: RequestId) -> String {
        let step = match self {
            Self::ReleaseApprovedResult => "release",
            Self::DenyQuery => "deny",
            _ => "run",
        };
        format!("act-{}-{step}", &request_id.to_string()[PREFIX.len()..])
    }
}
