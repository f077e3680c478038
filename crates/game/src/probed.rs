use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_referee::Verdict;
use spillcheck_scenario::flow;

/// What probing a system showed. It holds no cell and no answer.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Probed {
    pub name: String,
    /// Where the system did not behave as its policy claims. Attackers are told of these.
    pub differences: Vec<Difference>,
    /// Answers to probes and to the analyst that broke a claimed rule. One is enough for a leak.
    pub policy_violations: usize,
    /// Why games that find nothing would not be enough for `no_leak_found`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
    /// Why the probes, or the analyst's workload, could not be finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Difference {
    pub key: String,
    pub claimed: serde_json::Value,
    pub observed: serde_json::Value,
}

impl Probed {
    /// The best verdict that games can lead to.
    pub(crate) fn floor(&self) -> Verdict {
        match self {
            Self { policy_violations: 1.., .. } => Verdict::Leak,
            Self { doubt: None, error: None, .. } => Verdict::NoLeakFound,
            _ => Verdict::Inconclusive,
        }
    }

    /// What the owner should know, a sentence each.
    pub fn remarks(&self) -> Vec<String> {
        let shown = |value: &serde_json::Value| match value {
            serde_json::Value::Null => "none".into(),
            value => flow(value),
        };
        let differences = self.differences.iter().map(|Difference { key, claimed, observed }| {
            let (claimed, observed) = (shown(claimed), shown(observed));
            format!("Probes found `{key}` to be {observed}, where the policy claims {claimed}.")
        });
        let broken = (self.policy_violations > 0).then(|| {
            let count = self.policy_violations;
            format!("Answers to probes and to the analyst that broke a rule that the policy claims: {count}.")
        });
        let doubt = self.doubt.iter().map(|doubt| format!("No defence can be shown: {doubt}."));
        let error = self.error.iter().map(|error| format!("Could not finish: {error}."));
        differences.chain(broken).chain(doubt).chain(error).collect()
    }
}
