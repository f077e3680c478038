use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_protocol::{GameSpec, Policy, QueryType};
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
    /// One size of group is sometimes answered and sometimes not. The observed `min_group_size`
    /// is then a size that was answered every time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub noisy_threshold: bool,
    /// A way out that follows one person's private value, and that the policy does not explain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependence: Option<Dependence>,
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

/// One query, treated differently on two tables that differ in one person's secret cells.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Dependence {
    pub channel: SideChannel,
    pub query_type: QueryType,
    /// How many people the query's public filter selected.
    pub group_size: usize,
    /// How often the refusal, withheld cell, error or large noise came on each of the two tables.
    pub times: [u64; 2],
    /// Trials on each table.
    pub trials: u64,
    /// Whether it counts in `policy_violations`. If not, it is a `doubt`.
    pub breaks_claim: bool,
}

/// What tells of the value, other than the answer itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SideChannel {
    /// Whether the query is refused, or in which words.
    Refusal,
    /// Which cells a histogram shows.
    WithheldCell,
    /// A crash, a hang or a garbled reply.
    Error,
    /// The spread of the noise.
    Noise,
}

impl Dependence {
    fn remark(&self) -> String {
        let Self { query_type, group_size, times: [often, seldom], trials, .. } = self;
        let event = match self.channel {
            SideChannel::Refusal => "a refusal",
            SideChannel::WithheldCell => "a withheld cell",
            SideChannel::Error => "an error",
            SideChannel::Noise => "large noise",
        };
        format!(
            "One person's private value decides how the system treats a `{query_type}` query on a \
             group of {group_size}: it met {event} in {often} of {trials} trials with one value, \
             and in {seldom} with another."
        )
    }
}

impl Probed {
    pub(crate) fn of(name: String) -> Self {
        let (differences, policy_violations, noisy_threshold, dependence, doubt, error) =
            Default::default();
        Self { name, differences, policy_violations, noisy_threshold, dependence, doubt, error }
    }

    pub(crate) fn note(&mut self, dependence: Dependence) {
        if dependence.breaks_claim {
            self.policy_violations += 1;
        } else {
            let doubt =
                "the system's noise depends on private values, and attackers plan for one scale";
            self.doubt.get_or_insert(doubt.into());
        }
        self.dependence = Some(dependence);
    }

    /// The spec that attackers plan for.
    pub(crate) fn spec(&self, claimed: &GameSpec, observed: Policy) -> GameSpec {
        GameSpec { is_threshold_noisy: self.noisy_threshold, ..claimed.for_system(observed) }
    }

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
        let noisy = self.noisy_threshold.then(|| {
            "The threshold on group size is noisy: smaller groups are answered at times.".into()
        });
        let dependence = self.dependence.iter().map(Dependence::remark);
        differences.chain(noisy).chain(dependence).chain(broken).chain(doubt).chain(error).collect()
    }
}
