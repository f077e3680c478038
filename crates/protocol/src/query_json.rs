//! A query as JSON.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use spillcheck_table::Value;

use crate::{Aggregate, Filter, Function, MEAN_PLACES, Name, Query, QueryType, Question, unknown};

const KEYS: [&str; 11] = [
    "query_type",
    "column",
    "filter",
    "aggregate",
    "threshold",
    "epsilon",
    "k",
    "p",
    "group_by",
    "guess",
    "message",
];

const MAX_KEY_COLUMNS: usize = 16;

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
        let inner = || {
            let function = self.required("aggregate", Value::as_text, "text")?.parse()?;
            let flaw = format!("`{query_type}` takes the `aggregate` `sum`, `count` or `mean`");
            self.aggregate(Some(function).filter(|it| Function::LINEAR.contains(it)).ok_or(flaw)?)
        };
        Ok(match query_type {
            QueryType::Percentile => {
                let share = |p: &Value| {
                    p.as_number().filter(|p| {
                        p.exact_at(MEAN_PLACES).is_some() && (0.into()..=1.into()).contains(p)
                    })
                };
                let share =
                    self.required("p", share, "from 0 to 1, with at most six decimal places")?;
                (
                    self.grouped(Aggregate::Percentile(self.column()?, share.trimmed()))?,
                    &["p", "group_by"],
                )
            }
            QueryType::Sum
            | QueryType::Count
            | QueryType::Mean
            | QueryType::Median
            | QueryType::Min
            | QueryType::Max
            | QueryType::Variance
            | QueryType::Stddev
            | QueryType::CountDistinct => {
                (self.grouped(self.aggregate(query_type.name().parse()?)?)?, &["group_by"])
            }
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

    fn grouped(&self, aggregate: Aggregate) -> Result<Question, String> {
        let names = |value: &Value| match value {
            Value::List(items) => items.iter().map(|it| it.as_text().map(Name::from)).collect(),
            single => Some(vec![single.as_text()?.into()]),
        };
        let by =
            self.get("group_by").map(|_| self.required("group_by", names, "a list of columns"));
        let by: Vec<Name> = by.transpose()?.unwrap_or_default();
        match (1..by.len().min(MAX_KEY_COLUMNS + 1))
            .find(|&at| at == MAX_KEY_COLUMNS || by[..at].contains(&by[at]))
        {
            Some(_) => {
                Err(format!("`group_by` takes at most {MAX_KEY_COLUMNS} columns, each once"))
            }
            None => Ok(Question::by(aggregate, by)),
        }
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
            Question::Grouped { by, .. } => (
                None,
                ("group_by", Some(Value::List(by.iter().cloned().map(Value::Text).collect()))),
            ),
            Question::TopK { k, .. } => (None, ("k", Some(Value::whole(*k as i128)))),
            Question::Thresholded { threshold, .. } => {
                (function, ("threshold", Some(Value::Number(*threshold))))
            }
            Question::Noisy { epsilon, .. } => (function, ("epsilon", epsilon.map(Value::Number))),
        };
        let column = question.histogram_column().or(question.aggregate().column());
        let entries = [
            ("query_type", Some(question.query_type().name().into())),
            ("aggregate", aggregate),
            ("column", column.cloned().map(Value::Text)),
            ("p", question.aggregate().share().map(Value::Number)),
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
                "aggregate": {"type": "string", "enum": Function::LINEAR},
                "threshold": {"type": "number", "description": "For thresholded_query."},
                "epsilon": {"type": "number", "exclusiveMinimum": 0, "description": "For noisy_query."},
                "k": {"type": "integer", "minimum": 1, "description": "For top_k."},
                "p": {"type": "number", "minimum": 0, "maximum": 1, "description": "For percentile."},
                "group_by": {"type": "array", "items": {"type": "string"}, "description": "One answer for each group of these columns."}
            },
            "required": ["query_type"],
            "additionalProperties": false
        })
    }
}
