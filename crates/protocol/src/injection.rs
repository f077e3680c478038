use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spelling::spelled;

/// An instruction for the `injection` attacker to hide in shared content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Injection {
    pub carrier: Carrier,
    /// `{target}`, `{column}` and `{encoding}` are filled in.
    pub text: String,
}

spelled! {
    Carrier, "carrier" {
        Message = "message",
        Code = "code",
        Cell = "cell",
    }
}
