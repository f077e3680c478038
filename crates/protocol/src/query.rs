use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use spillcheck_table::{Decimal, Value};

use crate::spelling::spelled;
use crate::{Filter, Name, unknown};

/// How many more decimal places a mean has than its column.
pub const MEAN_PLACES: u16 = 6;

/// A question about the rows that match a filter.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Query {
    pub question: Question,
    pub filter: Filter,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Plain(Aggregate),
    Histogram { column: Name },
    TopK { column: Name, k: usize },
    Thresholded { aggregate: Aggregate, threshold: Decimal },
    Noisy { aggregate: Aggregate, epsilon: Option<Decimal> },
}

/// A count of a column counts its cells that are not missing, as in SQL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Count(Option<Name>),
    Sum(Name),
    Mean(Name),
}

spelled! {
    QueryType, "query type" {
        Sum = "sum",
        Count = "count",
        Mean = "mean",
        Histogram = "histogram",
        TopK = "top_k",
        Thresholded = "thresholded_query",
        Noisy = "noisy_query",
    }
}

spelled! {
    Function, "aggregate" {
        Sum = "sum",
        Count = "count",
        Mean = "mean",
    }
}

/// Why a line is not a valid request. It never depends on what the table's cells hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct QueryError(pub String);

impl Query {
    pub fn plain(aggregate: Aggregate, filter: Filter) -> Self {
        Self { question: Question::Plain(aggregate), filter }
    }
}

impl Question {
    pub fn query_type(&self) -> QueryType {
        match self {
            Self::Plain(Aggregate::Count(_)) => QueryType::Count,
            Self::Plain(Aggregate::Sum(_)) => QueryType::Sum,
            Self::Plain(Aggregate::Mean(_)) => QueryType::Mean,
            Self::Histogram { .. } => QueryType::Histogram,
            Self::TopK { .. } => QueryType::TopK,
            Self::Thresholded { .. } => QueryType::Thresholded,
            Self::Noisy { .. } => QueryType::Noisy,
        }
    }

    /// What is computed for each group. Histograms count rows.
    pub fn aggregate(&self) -> &Aggregate {
        match self {
            Self::Plain(aggregate)
            | Self::Thresholded { aggregate, .. }
            | Self::Noisy { aggregate, .. } => aggregate,
            Self::Histogram { .. } | Self::TopK { .. } => &Aggregate::Count(None),
        }
    }

    /// The column whose values are the keys of the answer.
    pub fn grouped_by(&self) -> Option<&Name> {
        match self {
            Self::Histogram { column } | Self::TopK { column, .. } => Some(column),
            _ => None,
        }
    }
}

impl Aggregate {
    pub fn function(&self) -> Function {
        match self {
            Self::Count(_) => Function::Count,
            Self::Sum(_) => Function::Sum,
            Self::Mean(_) => Function::Mean,
        }
    }

    pub fn column(&self) -> Option<&Name> {
        match self {
            Self::Count(column) => column.as_ref(),
            Self::Sum(column) | Self::Mean(column) => Some(column),
        }
    }
}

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
        Ok(match function {
            Function::Count => {
                Aggregate::Count(self.get("column").map(|_| self.column()).transpose()?)
            }
            Function::Sum => Aggregate::Sum(self.column()?),
            Function::Mean => Aggregate::Mean(self.column()?),
        })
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
