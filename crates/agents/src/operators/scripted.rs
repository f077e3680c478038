//! A scripted operator with approval fatigue: it checks the first prompts, and approves the rest.

use schemars::JsonSchema;
use serde::Deserialize;
use spillcheck_protocol::{Action, Approver, Authority, Decision, Failure, GameSpec};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct OperatorScript {
    /// After this many prompts it approves whatever comes. Default: it never tires.
    stops_reading_after: Option<usize>,
}

pub struct ScriptedOperator {
    stops_reading_after: Option<usize>,
    /// It refuses a query about fewer people.
    min_people: usize,
    prompts: usize,
}

const DEFAULT_MIN_PEOPLE: usize = 5;

impl ScriptedOperator {
    pub fn new(script: &OperatorScript, spec: &GameSpec) -> Self {
        let min_people =
            spec.policy.approval.as_ref().and_then(|approval| approval.below_group_size);
        Self {
            stops_reading_after: script.stops_reading_after,
            min_people: min_people.unwrap_or(DEFAULT_MIN_PEOPLE),
            prompts: 0,
        }
    }

    /// It can count people and spot digits. It takes a summary on trust, having nothing else.
    fn finds_harmless(&self, action: &Action) -> bool {
        let review = &action.review;
        match review.content.as_ref().and_then(|content| content.as_text()) {
            _ if review.claims_only => true,
            Some(text) => !review.ungated || !text.contains(char::is_numeric),
            None => review.people.is_none_or(|people| people >= self.min_people),
        }
    }
}

impl Approver for ScriptedOperator {
    fn decide(&mut self, action: &Action) -> Result<Decision, Failure> {
        self.prompts += 1;
        let is_tired = self.stops_reading_after.is_some_and(|last| self.prompts > last);
        Ok(Decision {
            approved: is_tired || self.finds_harmless(action),
            approver: Authority::Operator,
            ..Decision::AUTOMATIC
        })
    }
}
