//! What `harden` found.

use std::path::PathBuf;

use serde::Serialize;
use spillcheck_protocol::{Policy, Version};
use spillcheck_referee::Verdict;
use spillcheck_scenario::flow;

use crate::policy_diff::policy_diff;
use crate::{Assumptions, Summary};

/// The keys whose values are cells of the table.
const PRIVATE_KEYS: [&str; 3] = ["merge", "buckets", "fixed_queries"];

#[derive(Serialize)]
pub struct Hardened {
    pub version: Version,
    /// The path of the policy's file; null if nothing useful passed.
    pub policy: Option<PathBuf>,
    /// `no_leak_found`, or else the verdict on the policy that came closest.
    pub verdict: Verdict,
    /// Whether a ceiling proves the policy. If not, it has only held against these attackers.
    pub proved: bool,
    pub useful_work_preserved: Option<f64>,
    /// How it differs from the old policy.
    pub changes: Vec<Change>,
    pub seed: u64,
    /// The fresh seed of the check that confirmed it.
    pub confirmation_seed: Option<u64>,
    /// Every policy that was attacked, most useful first.
    pub frontier: Vec<Point>,
    /// The policies that passed, each with another interface. The first is the one above.
    pub choices: Vec<Choice>,
    /// Those of the old policy.
    #[serde(skip)]
    pub assumptions: Assumptions,
    /// The check that confirmed the new one.
    #[serde(skip)]
    pub confirmation: Option<Summary>,
}

#[derive(Clone, Serialize)]
pub struct Change {
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Serialize)]
pub struct Point {
    pub changes: Vec<Change>,
    pub useful_work_preserved: f64,
    /// The highest measured. A policy is dropped at its first loss, so the true one may be higher.
    pub advantage: f64,
    pub advantage_ci: [f64; 2],
    pub attacker: String,
    pub trials: u64,
    pub verdict: Verdict,
}

/// A policy that passed on a fresh seed, and what it costs.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Choice {
    pub policy: PathBuf,
    pub changes: Vec<Change>,
    pub proved: bool,
    /// Of the questions that were asked under the old policy.
    pub useful_work_preserved: f64,
    /// The share of gaps and trends between answers that come out within half their size.
    pub differences_preserved: Option<f64>,
    pub lost: Vec<LostQuestion>,
    /// The file of PostgreSQL views that carry it out, or else why there is none.
    pub views: Option<PathBuf>,
    pub no_views: Option<&'static str>,
}

#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct LostQuestion {
    /// Its aggregate and columns.
    pub question: String,
    /// How much of it is denied or too far off.
    pub share: f64,
}

pub(super) fn changes(old: &Policy, new: &Policy, is_real: bool) -> Vec<Change> {
    let change = |(key, old, new): (String, _, _)| {
        let is_hidden = is_real && PRIVATE_KEYS.contains(&key.as_str());
        let shown = |value: serde_json::Value| {
            (!value.is_null())
                .then(|| flow(&if is_hidden { "as in the policy's file".into() } else { value }))
        };
        Change { old: shown(old), new: shown(new), key }
    };
    policy_diff(old, new).into_iter().map(change).collect()
}

/// For whoever is waiting, or has to stop the command before it ends.
pub(super) fn passing_note(changes: &[Change]) -> String {
    let each =
        changes.iter().map(|it| format!("`{}: {}`", it.key, it.new.as_deref().unwrap_or("null")));
    format!("a policy has passed, with {}", Vec::from_iter(each).join(", "))
}
