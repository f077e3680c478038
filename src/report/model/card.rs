//! What one policy came to, in words.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use spillcheck_game::Assumptions;
use spillcheck_protocol::ActionType;
use spillcheck_referee::Verdict;

use super::advice::assumed;
use crate::report::words::capitalised;

/// A verdict, or the outcome of one game.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Leak,
    #[default]
    Inconclusive,
    NoLeakFound,
    Held,
    Error,
}

#[derive(Serialize, Deserialize)]
pub struct Card {
    pub name: String,
    pub status: Status,
    /// For a check: what the best attack wins, and what none can.
    #[serde(default)]
    pub bracket: Option<String>,
    /// The argument for the ceiling.
    #[serde(default)]
    pub ceiling: Option<String>,
    pub finding: String,
    pub advice: String,
    pub assumed: String,
    /// The policy's keys, as `key: value`.
    pub rules: Vec<String>,
    /// Further findings. An indented one belongs to the one before.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub brief: Brief,
}

/// A card as its command prints it, where a table and figures take the place of the finding.
#[derive(Default)]
pub struct Brief {
    pub title: String,
    /// They follow the attackers' results.
    pub details: Vec<String>,
    pub story_title: Option<String>,
    pub remarks: Vec<String>,
    pub figures: Vec<String>,
    pub assumed: Vec<String>,
    pub advice: String,
}

impl Status {
    pub fn words(self) -> &'static str {
        match self {
            Self::Leak => "Leak",
            Self::Inconclusive => "Inconclusive",
            Self::NoLeakFound => "No leak found",
            Self::Held => "Held",
            Self::Error => "Not finished",
        }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Leak => Self::Leak,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::NoLeakFound => Self::NoLeakFound,
        }
    }
}

impl Card {
    pub fn new(
        name: &str,
        status: Status,
        finding: String,
        advice: &str,
        of: &Assumptions,
    ) -> Self {
        let (assumed, mut policy) = (assumed(of), of.policy.clone());
        if of.real_data {
            // An owner may have taken these ends from the table.
            policy.buckets.values_mut().for_each(Vec::clear);
            policy.merge.0.values_mut().for_each(|categories| categories.clear());
            policy
                .fixed_queries
                .iter_mut()
                .flatten()
                .for_each(|tile| tile.filter = Default::default());
            policy.privacy.iter_mut().for_each(|privacy| privacy.bounds.clear());
        }
        let policy = json!(policy);
        let keys = policy.as_object().into_iter().flatten().filter(|(key, _)| *key != "version");
        Self {
            name: name.into(),
            status,
            bracket: None,
            ceiling: None,
            finding,
            advice: capitalised(advice),
            assumed: capitalised(&assumed.join(" ")),
            rules: keys.map(|(key, value)| rule(key, value)).collect(),
            notes: Vec::new(),
            brief: Brief { assumed, advice: advice.into(), ..Brief::default() },
        }
    }

    /// For an audit, which has no policy.
    pub fn of_audit(
        name: String,
        verdict: Verdict,
        finding: String,
        advice: String,
        assumed: Vec<String>,
    ) -> Self {
        let status = Status::from(verdict);
        let title = format!("{}: {name}", status.words().to_uppercase());
        let (bracket, ceiling, rules, notes) = Default::default();
        Self {
            advice: capitalised(&advice),
            assumed: capitalised(&assumed.join(" ")),
            brief: Brief {
                title,
                details: vec![finding.clone()],
                assumed,
                advice,
                ..Brief::default()
            },
            name,
            status,
            bracket,
            ceiling,
            finding,
            rules,
            notes,
        }
    }

    pub fn advice_title(&self) -> &'static str {
        if self.status == Status::Leak { "What to change" } else { "What to do" }
    }

    /// Adds a sentence that every view of the card shows. It must hold no cell.
    pub fn remark(&mut self, sentence: String) {
        self.finding += &format!(" {sentence}");
        self.brief.remarks.push(sentence);
    }
}

/// A policy's key and its value, on one line.
pub fn rule(key: &str, value: &Json) -> String {
    format!("{key}: {}", flow(value))
}

fn flow(value: &Json) -> String {
    match value {
        // That action's own name would read as a promise.
        name if *name == ActionType::RunSafeQuery.name() => "plain queries".into(),
        Json::String(text) => text.clone(),
        Json::Array(items) => format!("[{}]", items.iter().map(flow).join(", ")),
        Json::Object(map) => format!("{{{}}}", map.iter().map(|(k, v)| rule(k, v)).join(", ")),
        other => other.to_string(),
    }
}
