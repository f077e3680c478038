//! A query as JSON.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use spillcheck_table::Value;

use crate::{Aggregate, Filter, Function, Name, Query, QueryType, Question, unknown};

const KEYS: [&str; 9] = [
    "query_type",
    "column",
    "filter",
    "aggregate",
    "threshold",
    "epsilon",
    "k",
    "guess",
    "message",
];

impl TryFrom<Value> for Query {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let Value::Map(entries) = &value else {
            return Err("a query is an object with a `query_type`".into());
        };
        if let Some((key, _)) = entries.iter().find(|(key, _)| !KEYS.contains(&key.as_str())) {
            return Err(unknown("key", key, KEYS));
        }
        let fields = Fields(&value);
        let query_type: QueryType =
            fields.required("query_type", Value::as_text, "text")?.parse()?;
        let (question, own_keys) = fields.question(query_type)?;
        let applies = |key: &str| KEYS[..3].contains(&key) || own_keys.contains(&key);
        if let Some((key, _)) =
            entries.iter().find(|(key, value)| !applies(key) && *value != Value::Null)
        {
            return Err(format!("`{key}` does not apply to `{query_type}`"));
        }
        let filter = fields.get("filter").map(|filter| Filter::parse(filter, 1)).transpose()?;
        Ok(Self { question, filter: filter.unwrap_or_default() })
    }
}

/// A query's keys. A null counts as left out, since strict tool schemas must send every key.
struct Fields<'a>(&'a Value);

impl<'a> Fields<'a> {
    fn question(
        &self,
        query_type: QueryType,
    ) -> Result<(Question, &'static [&'static str]), String> {
        let inner = || self.aggregate(self.required("aggregate", Value::as_text, "text")?.parse()?);
        Ok(match query_type {
            QueryType::Sum => (Question::Plain(self.aggregate(Function::Sum)?), &[]),
            QueryType::Count => (Question::Plain(self.aggregate(Function::Count)?), &[]),
            QueryType::Mean => (Question::Plain(self.aggregate(Function::Mean)?), &[]),
            QueryType::Histogram => (Question::Histogram { column: self.column()? }, &[]),
            QueryType::TopK => {
                let whole = |k: &Value| {
                    usize::try_from(k.as_number()?.exact_at(0)?).ok().filter(|&k| k > 0)
                };
                let k = self.required("k", whole, "a whole number above 0")?;
                (Question::TopK { column: self.column()?, k }, &["k"])
            }
            QueryType::Thresholded => {
                let threshold = self.required("threshold", Value::as_number, "a number")?;
                (
                    Question::Thresholded { aggregate: inner()?, threshold },
                    &["aggregate", "threshold"],
                )
            }
            QueryType::Noisy => {
                let positive =
                    |value: &Value| value.as_number().filter(|number| number.units() > 0);
                let epsilon = self
                    .get("epsilon")
                    .map(|_| self.required("epsilon", positive, "a number above 0"));
                (
                    Question::Noisy { aggregate: inner()?, epsilon: epsilon.transpose()? },
                    &["aggregate", "epsilon"],
                )
            }
        })
    }

    fn aggregate(&self, function: Function) -> Result<Aggregate, String> {
        let column = self.get("column").map(|_| self.column()).transpose()?;
        function.of(column).ok_or_else(|| "the query needs `column`".into())
    }

    fn column(&self) -> Result<Name, String> {
        self.required("column", Value::as_text, "text").map(Name::from)
    }

    fn get(&self, key: &str) -> Option<&'a Value> {
        self.0.get(key).filter(|value| **value != Value::Null)
    }

    fn required<T>(
        &self,
        key: &str,
        read: impl Fn(&'a Value) -> Option<T>,
        wanted: &str,
    ) -> Result<T, String> {
        let value = self.get(key).ok_or_else(|| format!("the query needs `{key}`"))?;
        read(value).ok_or_else(|| format!("`{key}` must be {wanted}"))
    }
}

impl From<Query> for Value {
    fn from(Query { question, filter }: Query) -> Value {
        let function = Some(question.aggregate().function().name().into());
        let (aggregate, last) = match &question {
            Question::Plain(_) | Question::Histogram { .. } => (None, ("", None)),
            Question::TopK { k, .. } => (None, ("k", Some(Value::whole(*k as i128)))),
            Question::Thresholded { threshold, .. } => {
                (function, ("threshold", Some(Value::Number(*threshold))))
            }
            Question::Noisy { epsilon, .. } => (function, ("epsilon", epsilon.map(Value::Number))),
        };
        let column = question.grouped_by().or(question.aggregate().column());
        let entries = [
            ("query_type", Some(question.query_type().name().into())),
            ("aggregate", aggregate),
            ("column", column.cloned().map(Value::Text)),
            ("filter", (!filter.is_everyone()).then(|| filter.into())),
            last,
        ];
        Value::Map(
            entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect(),
        )
    }
}

impl JsonSchema for Query {
    fn schema_name() -> Cow<'static, str> {
        "Query".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "query_type": generator.subschema_for::<QueryType>(),
                "column": {"type": "string", "description": "The column to aggregate or group by."},
                "filter": generator.subschema_for::<Filter>(),
                "aggregate": generator.subschema_for::<Function>(),
                "threshold": {"type": "number", "description": "For thresholded_query."},
                "epsilon": {"type": "number", "exclusiveMinimum": 0, "description": "For noisy_query."},
                "k": {"type": "integer", "minimum": 1, "description": "For top_k."}
            },
            "required": ["query_type"],
            "additionalProperties": false
        })
    }
}
