use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use spillcheck_table::Value;

use crate::Name;
use crate::spelling::spelled;

/// A filter as it was written. Its parts are joined by AND; the default matches every row.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Filter {
    tests: Vec<Test>,
    any: Option<Vec<Filter>>,
    not: Option<Box<Filter>>,
}

/// One comparison. `value` is a list for `in` and `not_in`, and true or false for `missing`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Test {
    pub column: Name,
    pub operator: Operator,
    pub value: Value,
}

spelled! {
    Operator, "operator" {
        Eq = "eq",
        Ne = "ne",
        In = "in",
        NotIn = "not_in",
        Lt = "lt",
        Le = "le",
        Gt = "gt",
        Ge = "ge",
        Missing = "missing",
        Any = "any",
        Not = "not",
    }
}

const MAX_DEPTH: usize = 32;
/// Marks a key as a column's name, for columns called `any` or `not`.
const ESCAPE: &str = "column:";

impl Filter {
    pub fn test(column: &Name, operator: Operator, value: Value) -> Self {
        Self { tests: vec![Test { column: column.clone(), operator, value }], ..Self::default() }
    }

    /// The rows whose cell is `value`, or is missing where `value` is null.
    pub fn equal(column: &Name, value: Value) -> Self {
        match value {
            Value::Null => Self::test(column, Operator::Missing, Value::Bool(true)),
            value => Self::test(column, Operator::Eq, value),
        }
    }

    pub fn any_of(mut options: Vec<Filter>) -> Self {
        match options.len() {
            1 => options.remove(0),
            _ => Self { any: Some(options), ..Self::default() },
        }
    }

    pub fn negated(self) -> Self {
        Self { not: Some(Box::new(self)), ..Self::default() }
    }

    /// Both filters. A map holds each key once, so parts that would collide are nested in `any`.
    pub fn and(mut self, other: Filter) -> Self {
        let mut spare = Self::default();
        for test in other.tests {
            let same_key = |own: &Test| own.column == test.column && own.operator == test.operator;
            match self.tests.iter().find(|own| same_key(own)) {
                None => self.tests.push(test),
                Some(own) if *own == test => {}
                Some(_) => spare.tests.push(test),
            }
        }
        match self.not {
            None => self.not = other.not,
            Some(_) => spare.not = other.not,
        }
        self.any = match (self.any, other.any) {
            (Some(own), Some(theirs)) => {
                spare.any = Some(theirs);
                Some(own)
            }
            (own, theirs) => own.or(theirs),
        };
        if !spare.is_everyone() {
            let options = self.any.take().unwrap_or_else(|| vec![Self::default()]);
            self.any = Some(options.into_iter().map(|option| option.and(spare.clone())).collect());
        }
        self
    }

    pub fn is_everyone(&self) -> bool {
        self.tests.is_empty() && self.any.is_none() && self.not.is_none()
    }

    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub fn any(&self) -> Option<&[Filter]> {
        self.any.as_deref()
    }

    pub fn not(&self) -> Option<&Filter> {
        self.not.as_deref()
    }

    /// The number of comparisons, at any depth.
    pub fn size(&self) -> usize {
        self.tests.len() + self.children().map(Self::size).sum::<usize>()
    }

    /// Whether `accept` holds for every comparison, at any depth.
    pub fn all_tests(&self, accept: &impl Fn(&Test) -> bool) -> bool {
        self.tests.iter().all(accept) && self.children().all(|child| child.all_tests(accept))
    }

    /// Whether `accept` holds for every operator used, `any` and `not` included.
    pub fn all_operators(&self, accept: &impl Fn(Operator) -> bool) -> bool {
        self.tests.iter().all(|test| accept(test.operator))
            && (self.any.is_none() || accept(Operator::Any))
            && (self.not.is_none() || accept(Operator::Not))
            && self.children().all(|child| child.all_operators(accept))
    }

    /// The columns that it tests, each once, in the order of their names.
    pub fn columns(&self) -> Vec<&Name> {
        let mut all: Vec<_> = self.tests.iter().map(|test| &test.column).collect();
        all.extend(self.children().flat_map(Self::columns));
        all.sort_unstable();
        all.dedup();
        all
    }

    /// This filter, with what `replace` gives in the place of each test.
    pub fn with_tests(&self, replace: &impl Fn(&Test) -> Filter) -> Self {
        let any = self
            .any
            .as_ref()
            .map(|options| options.iter().map(|it| it.with_tests(replace)).collect());
        let not = self.not.as_ref().map(|inner| inner.with_tests(replace).into());
        self.tests.iter().map(replace).fold(Self { tests: Vec::new(), any, not }, Self::and)
    }

    /// Whether the two differ at most in the order of their keys.
    pub fn is_worded_as(&self, other: &Self) -> bool {
        let holds = |all: &[Test], some: &[Test]| some.iter().all(|test| all.contains(test));
        self.tests.len() == other.tests.len()
            && (self.any.as_ref().map(Vec::len), self.not.is_some())
                == (other.any.as_ref().map(Vec::len), other.not.is_some())
            && holds(&self.tests, &other.tests)
            && holds(&other.tests, &self.tests)
            && self.children().zip(other.children()).all(|(own, theirs)| own.is_worded_as(theirs))
    }

    fn children(&self) -> impl Iterator<Item = &Filter> {
        self.any.iter().flatten().chain(self.not.as_deref())
    }

    pub(crate) fn parse(value: &Value, depth: usize) -> Result<Self, String> {
        let Value::Map(entries) = value else {
            return Err("a filter is an object, such as {\"age\": {\"ge\": 40}}".into());
        };
        if depth > MAX_DEPTH {
            return Err(format!("the filter is nested more than {MAX_DEPTH} deep"));
        }
        let mut filter = Self::default();
        for (key, value) in entries {
            match (key.as_str(), value) {
                ("any", Value::List(options)) => {
                    let options = options.iter().map(|option| Self::parse(option, depth + 1));
                    filter.any = Some(options.collect::<Result<_, _>>()?);
                }
                ("any", _) => return Err("`any` takes a list of filters".into()),
                ("not", inner) => filter.not = Some(Box::new(Self::parse(inner, depth + 1)?)),
                (key, condition) => {
                    let escaped = key.strip_prefix(ESCAPE);
                    if escaped.is_some_and(|name| !needs_escape(name) && value_has(entries, name)) {
                        return Err(format!("key `{key}` names a column that is given twice"));
                    }
                    filter.tests.extend(parse_tests(escaped.unwrap_or(key).into(), condition)?);
                }
            }
        }
        Ok(filter)
    }
}

fn value_has(entries: &[(String, Value)], name: &str) -> bool {
    entries.iter().any(|(key, _)| key == name)
}

fn needs_escape(column: &str) -> bool {
    column == "any" || column == "not" || column.starts_with(ESCAPE)
}

fn parse_tests(column: Name, condition: &Value) -> Result<Vec<Test>, String> {
    match condition {
        Value::Map(entries) if entries.is_empty() => {
            Err(format!("the condition on `{column}` names no operator"))
        }
        Value::Map(entries) => {
            entries.iter().map(|(key, value)| parse_test(&column, key.parse()?, value)).collect()
        }
        value => Ok(vec![parse_test(&column, Operator::Eq, value)?]),
    }
}

fn parse_test(column: &Name, operator: Operator, value: &Value) -> Result<Test, String> {
    let cell = |value: &Value| matches!(value, Value::Number(_) | Value::Text(_) | Value::Bool(_));
    let problem = match (operator, value) {
        (Operator::Any | Operator::Not, _) => "belongs beside the columns, not inside one",
        (Operator::Missing, Value::Bool(_)) => "",
        (Operator::Missing, _) => "takes true or false",
        (Operator::In | Operator::NotIn, Value::List(items)) if items.iter().all(cell) => "",
        (Operator::In | Operator::NotIn, _) => "takes a list of numbers or of texts",
        (_, Value::Null) => "cannot match null; write {\"missing\": true}",
        (_, value) if cell(value) => "",
        _ => "takes one number or text; for several, write {\"in\": [...]}",
    };
    match problem {
        "" => Ok(Test { column: column.clone(), operator, value: value.clone() }),
        problem => Err(format!("`{operator}` on `{column}` {problem}")),
    }
}

impl Test {
    /// The one value, or each of the list.
    pub fn values(&self) -> &[Value] {
        match &self.value {
            Value::List(values) => values,
            value => std::slice::from_ref(value),
        }
    }

    /// Whether a cell that holds `cell` passes.
    pub fn passes(&self, cell: &Value) -> bool {
        match self.operator {
            Operator::Eq | Operator::In => self.values().contains(cell),
            Operator::Ne | Operator::NotIn => !self.values().contains(cell),
            Operator::Lt => *cell < self.value,
            Operator::Le => *cell <= self.value,
            Operator::Gt => *cell > self.value,
            Operator::Ge => *cell >= self.value,
            Operator::Missing | Operator::Any | Operator::Not => self.value == Value::Bool(false),
        }
    }
}

impl From<Test> for Filter {
    fn from(test: Test) -> Self {
        Self { tests: vec![test], ..Self::default() }
    }
}

impl TryFrom<Value> for Filter {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        Self::parse(&value, 1)
    }
}

impl From<Filter> for Value {
    fn from(filter: Filter) -> Value {
        let mut columns: Vec<(Name, Vec<(String, Value)>)> = Vec::new();
        for Test { column, operator, value } in filter.tests {
            match columns.iter_mut().find(|(name, _)| *name == column) {
                Some((_, tests)) => tests.push((operator.to_string(), value)),
                None => columns.push((column, vec![(operator.to_string(), value)])),
            }
        }
        let entry = |(column, mut tests): (Name, Vec<(String, Value)>)| {
            let key = format!("{}{column}", if needs_escape(&column) { ESCAPE } else { "" });
            match tests.as_slice() {
                [(operator, _)] if operator == "eq" => (key, tests.remove(0).1),
                _ => (key, Value::Map(tests)),
            }
        };
        let list =
            |options: Vec<Filter>| Value::List(options.into_iter().map(Value::from).collect());
        let any = filter.any.map(|options| ("any".into(), list(options)));
        let not = filter.not.map(|inner| ("not".into(), Value::from(*inner)));
        Value::Map(columns.into_iter().map(entry).chain(any).chain(not).collect())
    }
}

impl JsonSchema for Filter {
    fn schema_name() -> Cow<'static, str> {
        "Filter".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let filter = generator.subschema_for::<Filter>();
        let cell = serde_json::json!({"type": ["number", "string", "boolean"]});
        let cells = serde_json::json!({"type": "array", "items": cell});
        json_schema!({
            "type": "object",
            "description": "Keys are column names, `any` or `not`, joined by AND.",
            "properties": {"any": {"type": "array", "items": filter}, "not": filter},
            "additionalProperties": {"anyOf": [cell, {
                "type": "object",
                "properties": {
                    "eq": cell, "ne": cell, "lt": cell, "le": cell, "gt": cell, "ge": cell,
                    "in": cells, "not_in": cells, "missing": {"type": "boolean"}
                },
                "minProperties": 1,
                "additionalProperties": false
            }]}
        })
    }
}
