//! A budget in a file: a whole number, or `unlimited`. For `#[serde(with)]`.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use spillcheck_table::Value;

pub(crate) const UNLIMITED: usize = usize::MAX;
const WORD: &str = "unlimited";

/// As a file has it.
pub fn to_value(budget: usize) -> Value {
    if budget == UNLIMITED { WORD.into() } else { Value::whole(budget as i128) }
}

pub fn serialize<S: Serializer>(budget: &usize, serializer: S) -> Result<S::Ok, S::Error> {
    if *budget == UNLIMITED { WORD.serialize(serializer) } else { budget.serialize(serializer) }
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let whole = value.as_number().and_then(|it| usize::try_from(it.exact_at(0)?).ok());
    let budget = whole.or((value.as_text() == Some(WORD)).then_some(UNLIMITED));
    budget.ok_or_else(|| {
        D::Error::custom("`budget` must be a whole number, 0 or more, or `unlimited`")
    })
}

pub fn schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [{"type": "integer", "minimum": 0}, {"const": WORD}]})
}
