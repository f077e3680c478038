//! `data.missing`: an owner's own marks for a missing cell.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use spillcheck_table::Value;

/// In place of a column's name.
pub(crate) const EVERY_COLUMN: &str = "*";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`missing` takes a list of marks, or a list for each column")]
pub(crate) enum Missing {
    Everywhere(Vec<Value>),
    ByColumn(BTreeMap<String, Vec<Value>>),
}

impl Default for Missing {
    fn default() -> Self {
        Self::Everywhere(Vec::new())
    }
}

/// YAML reads a bare `null` as nothing, but as a mark or a name it can only be the word.
pub(crate) fn word(value: &Value) -> String {
    value.as_text().map_or_else(|| value.to_string(), String::from)
}

impl Missing {
    pub fn everywhere(&self) -> Vec<String> {
        let marks = match self {
            Self::Everywhere(marks) => Some(marks),
            Self::ByColumn(columns) => columns.get(EVERY_COLUMN),
        };
        marks.into_iter().flatten().map(word).collect()
    }

    pub fn by_column(&self) -> BTreeMap<String, Vec<String>> {
        let Self::ByColumn(columns) = self else { return BTreeMap::new() };
        let named = columns.iter().filter(|(column, _)| *column != EVERY_COLUMN);
        named.map(|(column, marks)| (column.clone(), marks.iter().map(word).collect())).collect()
    }
}
