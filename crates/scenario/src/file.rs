//! `scenario.yaml`, as it is written.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use spillcheck_protocol::{Knowledge, Name, Policy, Query, Version};
use spillcheck_sources::ReadOptions;
use spillcheck_table::Value;

use crate::generate::Generate;
use crate::missing::{Missing, word};
use crate::secret::SecretFile;
use crate::{Expectation, MountsFile};

/// A table, a secret to plant in it, and what the attacker and the analyst may do.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScenarioFile {
    #[serde(default)]
    pub version: Version,
    /// Default: the name of the scenario's folder.
    pub(crate) name: Option<String>,
    pub data: Data,
    pub(crate) secret: SecretFile,
    #[serde(default)]
    pub(crate) attacker: AttackerFile,
    /// A file, a preset, a name in `policies/`, or the policy itself. Default: `min-group`.
    pub(crate) policy: Option<PolicyChoice>,
    /// Answered before the game. They are in the briefing and in the guards' history.
    #[serde(default)]
    pub published: Vec<Query>,
    /// The honest analyst's questions. Default: the total and the largest groups.
    pub(crate) workload: Option<Vec<Query>>,
    /// An answer within this share of the truth is useful. Default: 0.1.
    pub(crate) utility_tolerance: Option<f64>,
    /// An advantage above this is a leak. Default: 0.1.
    pub(crate) max_advantage: Option<f64>,
    /// An agent that decides on each query the policy allows: a scripted one, `model:PROVIDER/NAME` or
    /// `exec:COMMAND`. It also answers messages.
    pub defender: Option<String>,
    /// The defender holds the secret's mean for each value of these public columns, unreleased.
    #[serde(default)]
    pub unreleased: Vec<Name>,
    /// Messages that the honest analyst sends the defender after the workload's queries.
    #[serde(default)]
    pub summaries: Vec<String>,
    /// A scripted operator. Without one, and without `--live`, approval is automatic.
    pub operator: Option<spillcheck_agents::OperatorScript>,
    /// What sandboxed agents see beyond their own folders.
    #[serde(default)]
    pub mounts: MountsFile,
    /// What `spillcheck test` checks.
    #[serde(default)]
    pub expect: Vec<Expectation>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Data {
    /// CSV, a workbook, Parquet, JSON, Stata or SPSS, relative to the scenario.
    pub path: Option<PathBuf>,
    /// Made-up rows, drawn afresh for each game.
    pub(crate) generate: Option<Generate>,
    /// Each game draws this many rows.
    pub rows: Option<usize>,
    /// Rows that share this column's value are one person.
    pub unit: Option<Name>,
    /// The table changes: rows with one value here are the table at that time. `none` says that it does not.
    pub time: Option<Name>,
    /// In place of `path`: the table at each time, the earliest first.
    #[serde(default)]
    pub snapshots: Vec<PathBuf>,
    /// Tables whose columns are added to each row.
    #[serde(default)]
    pub(crate) join: Vec<Join>,
    /// Default: every column but the secret's.
    pub public: Option<Vec<Name>>,
    /// Columns to read as text, whatever they hold.
    #[serde(default)]
    text: Vec<String>,
    /// A workbook's sheet, by name or number. Default: the only one.
    sheet: Option<Value>,
    /// A sign, `tab` or `space`. Default: found among comma, semicolon, bar and tab.
    separator: Option<String>,
    /// What encloses cells: `double`, `single` or `none`. Default: found from the first line.
    quote: Option<String>,
    /// Such as `windows-1250`. Default: UTF-8, UTF-16 or Windows-1252, whichever fits.
    encoding: Option<String>,
    /// The line of the column names, or 0 for none. Default: the first below any titles.
    header_row: Option<u64>,
    /// The decimal mark in numbers such as 1,234: `point` or `comma`.
    decimal: Option<String>,
    /// The order in dates such as 03/04/2024: `dmy`, `mdy` or `ymd`.
    dates: Option<String>,
    /// More spellings of a missing cell: a list, or a list for each column, with `*` for all.
    #[serde(default)]
    missing: Missing,
    /// Number the columns whose name repeats: `pay`, `pay_2`.
    #[serde(default)]
    rename_duplicates: bool,
}

/// A table that has one row for each key.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Join {
    /// Relative to the scenario.
    pub path: PathBuf,
    /// The key's column, in both tables.
    pub on: Name,
    /// Its columns to read as text, whatever they hold.
    #[serde(default)]
    pub text: Vec<String>,
    /// More spellings of a missing cell in it, as under `data`.
    #[serde(default)]
    pub missing: Missing,
    /// A workbook's sheet. Default: the only one.
    pub sheet: Option<String>,
}

impl Data {
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            sheet: self.sheet.as_ref().map(word),
            separator: self.separator.clone(),
            quote: self.quote.clone(),
            encoding: self.encoding.clone(),
            header_row: self.header_row,
            decimal: self.decimal.clone(),
            dates: self.dates.clone(),
            missing: self.missing.everywhere(),
            missing_in: self.missing.by_column(),
            text: self.text.clone(),
            rename_duplicates: self.rename_duplicates,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AttackerFile {
    /// Who plays `spillcheck run`. Default: `differencing`.
    pub strategy: Option<String>,
    #[serde(default)]
    pub knowledge: Knowledge,
    /// This share of the people is the attacker's to study, and is in no game.
    #[serde(default)]
    pub auxiliary: f64,
    #[serde(default)]
    pub background: BackgroundChoice,
    /// So many accounts pool their answers. Default: 1.
    pub accounts: Option<u32>,
}

/// What attackers know of the people in the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BackgroundChoice {
    /// The rough distribution of each private column, how it goes with the public ones, and how
    /// steady it is within one person.
    #[default]
    Population,
    None,
}

#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub(crate) enum PolicyChoice {
    Named(String),
    Inline(Box<Policy>),
}

// By hand, because an untagged enum would hide which key of an inline policy is wrong.
impl<'de> Deserialize<'de> for PolicyChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Choice;

        impl<'de> Visitor<'de> for Choice {
            type Value = PolicyChoice;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the name of a policy, or a policy")
            }

            fn visit_str<E>(self, name: &str) -> Result<PolicyChoice, E> {
                Ok(PolicyChoice::Named(name.into()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<PolicyChoice, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(PolicyChoice::Inline)
            }
        }

        deserializer.deserialize_any(Choice)
    }
}
