//! Games against an owner's own system, and what probing it showed beforehand.

mod lab;
mod probe;
mod reading;
mod study;
mod tape;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_inference::Key;
use spillcheck_protocol::{Failure, GameSpec, Policy, Query, Reason, Response, Service};
use spillcheck_referee::Verdict;
use spillcheck_sources::{Session, System};
use spillcheck_table::Table;

use crate::Error;
use crate::arena::Arena;
use crate::run::Warn;
use study::study;
pub(crate) use tape::Tape;

/// A system, ready for the games of one arena.
#[derive(Clone)]
pub(crate) struct Facing {
    pub system: System,
    pub probed: Probed,
    /// The system's own words for refusals that have a name.
    aliases: Arc<[(String, Reason)]>,
}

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
            value => crate::yaml::flow(value),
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

impl Arena<'_> {
    /// Puts `system`, if there is one, in place of the built-in defences.
    pub(crate) fn facing(
        mut self,
        system: Option<&System>,
        real_data: bool,
        seed: u64,
        warn: Warn,
    ) -> Result<Self, Error> {
        let Some(system) = system else { return Ok(self) };
        if self.scenario.is_real() && system.is_remote() && !real_data {
            return Err(Error::Input(format!(
                "{} is on another machine, and would be sent your real rows. Pass --real-data to \
                 allow that, or play on made-up rows (`init --synthetic`)",
                system.name()
            )));
        }
        let key = Key::from_seed(seed).derive("probes");
        let table = self.challenge(key.rng().word(), 0)?.challenge.table;
        let mut probed = Probed {
            name: system.name(),
            differences: Vec::new(),
            policy_violations: 0,
            doubt: None,
            error: None,
        };
        let (observed, aliases) = study(system, &table, &self.spec, key, &mut probed)
            .unwrap_or_else(|Failure(cause)| {
                warn(&format!("the system could not be probed: {cause}"));
                probed.error = Some(cause);
                (self.spec.policy.clone(), Vec::new())
            });
        probed.differences = differences(&self.spec.policy, &observed);
        self.spec = Arc::new(self.spec.for_system(observed));
        self.facing = Some(Facing { system: system.clone(), probed, aliases: aliases.into() });
        Ok(self)
    }

    /// Faces the system that `other` does, without probing it again. Only the budget may differ.
    pub(crate) fn facing_as(mut self, other: &Arena) -> Self {
        if let Some(facing) = &other.facing {
            let observed = Policy { budget: self.spec.policy.budget, ..other.spec.policy.clone() };
            (self.spec, self.facing) =
                (self.spec.for_system(observed).into(), Some(facing.clone()));
        }
        self
    }
}

fn differences(claimed: &Policy, observed: &Policy) -> Vec<Difference> {
    let (claimed, observed) = (serde_json::json!(claimed), serde_json::json!(observed));
    let keys = [&claimed, &observed].into_iter().filter_map(|policy| policy.as_object()).flatten();
    let keys: std::collections::BTreeSet<_> = keys.map(|(key, _)| key).collect();
    let difference = |key: &String| Difference {
        key: key.clone(),
        claimed: claimed[key].clone(),
        observed: observed[key].clone(),
    };
    keys.into_iter().filter(|key| claimed[key] != observed[key]).map(difference).collect()
}

impl Facing {
    pub fn serve(&self, table: &Table, spec: &Arc<GameSpec>, key: Key) -> Box<dyn Service> {
        let session = self.system.session(table, spec, seed_for(key));
        Box::new(Interpreter { session, aliases: self.aliases.clone() })
    }
}

/// It tells nothing of the game's seed, and fits in 31 bits, which every generator takes.
fn seed_for(key: Key) -> u64 {
    key.derive("system").rng().word() >> 33
}

struct Interpreter {
    session: Session,
    aliases: Arc<[(String, Reason)]>,
}

impl Service for Interpreter {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        Ok(match self.session.ask(query)? {
            Response::Refusal(words) if words.parse::<Reason>().is_err() => {
                let alias = self.aliases.iter().find(|(alias, _)| *alias == words);
                Response::Refusal(alias.map_or(words, |(_, reason)| reason.name().into()))
            }
            response => response,
        })
    }
}
