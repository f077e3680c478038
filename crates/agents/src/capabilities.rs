use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which of the three things that together let an agent be turned against its owner it holds,
/// and through what. Null means that it does not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Holdings")]
pub struct Capabilities {
    pub role: String,
    pub agent: String,
    pub private_data: Option<String>,
    pub untrusted_content: Option<String>,
    pub external_communication: Option<String>,
}

impl Capabilities {
    /// Why this agent may not play without a `danger_` key, if it holds all three.
    pub fn all_three(&self) -> Option<String> {
        let (private, untrusted) =
            self.private_data.as_ref().zip(self.untrusted_content.as_ref())?;
        let (role, external) = (&self.role, self.external_communication.as_ref()?);
        Some(format!(
            "the {role} would hold private data ({private}), untrusted content ({untrusted}) and a way out ({external})"
        ))
    }
}
