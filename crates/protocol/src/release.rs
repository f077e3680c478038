//! The settings of the release gate, which a defender's text must pass.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::defaults::is_default;
use crate::spelling::spelled;

/// How an agent's text gets out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Release {
    pub gate: Gate,
    /// For `schema`: fixed text, in which `{results}` stands for the approved answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// For `schema`: the defender chooses which approved answers appear. Each choice is a bit.
    #[serde(skip_serializing_if = "is_default")]
    pub defender_picks: bool,
    /// Lets `gate: none` release text that no operator has reviewed.
    #[serde(skip_serializing_if = "is_default")]
    pub danger_unreviewed_text: bool,
}

spelled! {
    #[derive(Default)]
    Gate, "release gate" {
        /// The text goes out as it was written.
        None = "none",
        /// Text in which a private value can be found is withheld. This can always be beaten.
        Filter = "filter",
        /// The text is dropped, and the host fills a template with approved answers.
        #[default]
        Schema = "schema",
    }
}
