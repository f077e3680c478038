use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Value;

use super::proof::ProofTerm;

/// How far one cell of the secret is pinned down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exposure {
    /// The secret certainly lies between these.
    pub interval: Option<[Value; 2]>,
    /// Added to the weighted answers of `proof`, it gives the secret.
    pub constant: Option<String>,
    pub proof: Option<Vec<ProofTerm>>,
    /// For a secret with listed values, those that are still possible.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<Value>>,
    /// Of the best unbiased estimate from noisy answers, where they allow one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standard_error: Option<f64>,
}

impl Exposure {
    /// Takes in a range that a reply rightly gave.
    pub(crate) fn narrow_to(&mut self, stated: Option<[Value; 2]>) {
        self.interval = match (self.interval.take(), stated) {
            (Some([low, high]), Some([from, to])) => Some([low.max(from), high.min(to)]),
            (known, stated) => known.or(stated),
        };
    }
}
