//! A report before it has a format. Every cell and answer in it has been through a `Lens`, so no
//! format can show more than it should. In its sentences, backticks mark names.

mod check;
mod harden;
mod run;
mod story;
mod untested;

use serde::{Deserialize, Serialize};
use spillcheck_game::{Assumptions, Audit, Capabilities, Curve};
use spillcheck_protocol::{ActionType, Version};
use spillcheck_referee::{Assessment, Score, Tally, Verdict};

use super::Text;
use super::advice::assumed;
pub use story::{Overlap, Story};

#[derive(Serialize, Deserialize)]
pub struct Report {
    version: Version,
    pub tool_version: String,
    /// `check`, `run` or `harden`.
    pub command: String,
    /// The scenarios' names.
    pub title: String,
    pub seed: u64,
    pub values: Shown,
    pub status: Status,
    pub headline: String,
    pub verdicts: Vec<Card>,
    /// For each policy that was checked.
    pub attack_success: Vec<Results>,
    /// For a run.
    pub score: Option<Score>,
    /// Leak against utility.
    pub frontier: Vec<Point>,
    /// A run's game, or a winning game for each leak.
    pub games: Vec<Story>,
    pub budget_curves: Vec<Curve>,
    /// An indented line belongs to the one before.
    pub not_tested: Vec<String>,
    /// How the tables were read, and which columns were taken for public.
    #[serde(default)]
    pub read: Vec<String>,
    pub trifecta: Vec<Capabilities>,
    pub inputs: Vec<Input>,
    /// Once the folder's logs have been read.
    #[serde(skip_deserializing)]
    pub audit: Option<Audit>,
}

/// What stands where a report would show a cell or an answer.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    Generated,
    Placeholders,
    Private,
}

/// A verdict, or the outcome of one game.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Leak,
    Inconclusive,
    NoLeakFound,
    Held,
    Error,
}

/// What one policy came to, in words.
#[derive(Serialize, Deserialize)]
pub struct Card {
    pub name: String,
    pub status: Status,
    pub finding: String,
    pub advice: String,
    pub assumed: String,
    /// The policy's keys, as `key: value`.
    pub rules: Vec<String>,
    /// Further findings. An indented one belongs to the one before.
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub name: String,
    pub max_advantage: f64,
    pub attacks: Vec<Attack>,
}

#[derive(Serialize, Deserialize)]
pub struct Attack {
    pub attacker: String,
    pub tally: Tally,
    pub assessment: Assessment,
    pub requests: u64,
    pub operator_prompts: Option<u64>,
    pub bits_leaked: Option<f64>,
}

/// A policy, and its strongest attacker.
#[derive(Serialize, Deserialize)]
pub struct Point {
    pub name: String,
    pub status: Status,
    pub useful_work_preserved: f64,
    pub attacker: String,
    pub advantage: f64,
    pub advantage_ci: [f64; 2],
    pub max_advantage: f64,
}

/// What a policy was checked on.
#[derive(Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub rows: usize,
    pub table_sha256: Option<String>,
    pub policy_sha256: String,
}

impl Report {
    fn new(command: &str, title: String, seed: u64, values: Shown, status: Status) -> Self {
        Self {
            version: Version,
            tool_version: env!("CARGO_PKG_VERSION").into(),
            command: command.into(),
            title,
            seed,
            values,
            status,
            headline: String::new(),
            verdicts: Vec::new(),
            attack_success: Vec::new(),
            score: None,
            frontier: Vec::new(),
            games: Vec::new(),
            budget_curves: Vec::new(),
            not_tested: Vec::new(),
            read: Vec::new(),
            trifecta: Vec::new(),
            inputs: Vec::new(),
            audit: None,
        }
    }
}

impl Shown {
    fn of(real_data: bool, show_private: bool) -> Self {
        match (real_data, show_private) {
            (false, _) => Self::Generated,
            (true, false) => Self::Placeholders,
            (true, true) => Self::Private,
        }
    }

    pub fn notice(self) -> &'static str {
        match self {
            Self::Generated => "The rows are generated, so no value here is anyone's.",
            Self::Placeholders => {
                "Shareable: it names columns, and has a placeholder for every cell and answer."
            }
            Self::Private => {
                "PRIVATE: this report holds real values from the table. Do not share it."
            }
        }
    }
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
    fn new(name: String, status: Status, finding: String, advice: &str, of: &Assumptions) -> Self {
        let mut text = Text::default();
        assumed(&mut text, of);
        let assumed = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let mut policy = of.policy.clone();
        if of.real_data {
            // An owner may have taken these ends from the table.
            policy.buckets.values_mut().for_each(Vec::clear);
            policy.privacy.iter_mut().for_each(|privacy| privacy.bounds.clear());
        }
        let policy = serde_json::json!(policy);
        let keys = policy.as_object().into_iter().flatten().filter(|(key, _)| *key != "version");
        Self {
            name,
            status,
            finding,
            advice: capitalised(advice),
            assumed: capitalised(assumed.trim_start_matches("Assumed: ")),
            rules: keys.map(|(key, value)| format!("{key}: {}", flow(value))).collect(),
            notes: Vec::new(),
        }
    }
}

fn flow(value: &serde_json::Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        // That action's own name would read as a promise.
        name if *name == ActionType::RunSafeQuery.name() => "plain queries".into(),
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Array(items) => format!("[{}]", join(items.iter().map(flow).collect())),
        serde_json::Value::Object(map) => {
            let pairs = map.iter().map(|(key, value)| format!("{key}: {}", flow(value)));
            format!("{{{}}}", join(pairs.collect()))
        }
        other => other.to_string(),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// How a policy is called throughout a report.
pub fn named(scenario: &str, policy: &str) -> String {
    format!("{policy} on {scenario}")
}
