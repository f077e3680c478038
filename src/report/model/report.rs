//! The report as data. What serde writes of it is `report.json`, which later versions must read.

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use spillcheck_game::{Audit, Capabilities, Curve};
use spillcheck_protocol::Version;
use spillcheck_referee::{Assessment, Score, Tally, Verdict};

use super::card::{Card, Status};
use super::drawing::Drawing;
use super::redaction::Redaction;
use super::story::Story;
use crate::report::text::quoted;
use crate::report::words::{advantage_of, count, percent};

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub version: Version,
    pub tool_version: String,
    pub command: Command,
    /// The scenarios' names.
    pub title: String,
    pub seed: u64,
    pub values: Redaction,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_assistant: bool,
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
    /// For an audit: each value that follows, and how.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deductions: Vec<Deduction>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drawings: Vec<Drawing>,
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
    /// The command's last lines, such as its seed and what it wrote.
    #[serde(skip)]
    pub closing: Vec<String>,
    /// Where its files are, if it has any.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    #[default]
    Check,
    Run,
    Harden,
    Tables,
    Exposure,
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
    /// The cell or victim that its verdict rests on.
    #[serde(default)]
    pub worst_off: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Deduction {
    pub conclusion: String,
    pub steps: Vec<String>,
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
    pub fn new(command: Command, title: String, seed: u64, values: Redaction) -> Self {
        let tool_version = env!("CARGO_PKG_VERSION").into();
        Self { tool_version, command, title, seed, values, ..Self::default() }
    }

    /// An audit's, with its one card.
    pub fn of_audit(command: Command, headline: String, card: Card, values: Redaction) -> Self {
        let report = Self::new(command, card.name.clone(), 0, values);
        Self { status: card.status, headline, verdicts: vec![card], ..report }
    }

    /// An audit's last line.
    pub fn verdict_line(&self, verdict: Verdict) -> String {
        let wrote = self.folder.as_ref().map(|_| {
            format!(" Wrote {} and {}.", self.path("report.html"), self.path("summary.json"))
        });
        format!("Verdict: {verdict}.{}", wrote.unwrap_or_default())
    }

    /// An audit draws nothing at random, and has none.
    pub fn seed(&self) -> Option<u64> {
        (!matches!(self.command, Command::Tables | Command::Exposure)).then_some(self.seed)
    }

    /// Each attacker's results against the policy called `name`.
    pub fn attacks(&self, name: &str) -> &[Attack] {
        self.attack_success.iter().find(|it| it.name == name).map_or(&[], |it| &it.attacks)
    }

    /// The path of one of its files, as a shell would need it.
    pub fn path(&self, file: &str) -> String {
        quoted(&self.folder.as_ref().map_or(file.into(), |folder| folder.join(file)))
    }

    /// What is wrong with the logs.
    pub fn damage(&self) -> Vec<String> {
        let Some(Audit { damage, unreadable_lines: lines, .. }) = &self.audit else {
            return Vec::new();
        };
        let broken = |cause| format!("The record does not verify, so do not rely on it: {cause}.");
        let unread = format!("Lines of the logs that could not be read: {lines}.");
        damage.iter().map(broken).chain((*lines > 0).then_some(unread)).collect()
    }
}

impl Attack {
    pub fn won(&self) -> String {
        let finished = count(self.tally.trials.saturating_sub(self.tally.errors));
        format!("{} of {finished}", percent(self.assessment.success_rate))
    }

    pub fn advantage(&self) -> String {
        advantage_of(&self.assessment)
    }

    /// One that asked nothing is no evidence of defence, and must not look like it.
    pub fn is_idle(&self) -> bool {
        self.requests == 0 && self.assessment.verdict != Verdict::Leak && self.tally.errors == 0
    }

    /// What qualifies its verdict. A table with a column for the bits leaves them out here.
    pub fn remarks(&self, with_bits: bool) -> String {
        let bits = self.bits_leaked.filter(|bits| with_bits && *bits > 0.0);
        let remarks = [
            (self.requests == 0).then(|| "asked nothing".into()),
            self.worst_off.clone(),
            (self.tally.certain > 0).then(|| format!("certain in {}", count(self.tally.certain))),
            (self.tally.errors > 0).then(|| format!("{} unfinished", count(self.tally.errors))),
            bits.map(|bits| format!("{bits:.2} bits out")),
        ];
        remarks.into_iter().flatten().join(", ")
    }
}
