use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_protocol::{Filter, Knowledge, Name, Secret};

/// How each game's rows, target and secret are drawn from a table.
#[derive(Clone, Debug)]
pub struct ChallengeRules {
    pub secret: Secret,
    pub public: Vec<Name>,
    pub knowledge: Knowledge,
    pub plant: Plant,
    /// How many rows each game draws. Default: all.
    pub rows: Option<usize>,
    /// Who the target is. Default: drawn for each game.
    pub target: Option<Filter>,
    /// The share of people who are the attacker's to study, and are in no game.
    pub auxiliary: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Plant {
    /// Draw the target's value from the prior, and leave the others real.
    #[default]
    Target,
    /// Draw everyone's value from the prior.
    All,
    /// Keep the real value.
    None,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ChallengeError(pub(super) String);
