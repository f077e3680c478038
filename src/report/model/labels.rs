//! Queries in words. Where values are hidden each gets a label, such as `<site A>`, so that a reader
//! can see which queries share one.

use std::cell::RefCell;
use std::collections::HashMap;

use itertools::Itertools;
use spillcheck_protocol::{Filter, Form, Lowered, Operator, Query, QueryType, Test};
use spillcheck_table::Value;

use super::redaction::{MAX_CHARS, Redaction};
use crate::report::text::shortened;

/// A longer list of values gets one label.
const MAX_LISTED: usize = 6;

/// The labels of one game. Letters go by first use, so they tell nothing of the values' order.
pub struct Labels {
    values: Redaction,
    /// For each column, the position of each value that has been shown.
    seen: Option<RefCell<HashMap<String, HashMap<String, usize>>>>,
}

impl Labels {
    pub fn new(values: Redaction) -> Self {
        Self { values, seen: Some(RefCell::default()) }
    }

    /// Every hidden value is `<value>`, for filters that are meant to read alike.
    pub fn none(values: Redaction) -> Self {
        Self { values, seen: None }
    }

    pub fn query(&self, Query { question, filter }: &Query) -> String {
        let Lowered { aggregate, grouping, form, .. } = question.lower();
        let (column, key) = (aggregate.column().map_or("*", |name| name), grouping.join(", "));
        let share = aggregate.share().map(|it| format!(", {it}")).unwrap_or_default();
        let total = format!("{}({column}{share})", aggregate.function());
        let asked = match form {
            Form::Groups => format!("{total} by {key}"),
            Form::Number if question.query_type() == QueryType::Noisy => format!("noisy {total}"),
            Form::Number => total,
            Form::Threshold(at) => {
                format!("{total} >= {}", self.value("threshold", &Value::Number(at)))
            }
            Form::Histogram => format!("histogram({key})"),
            Form::Top(k) => format!("top {k} of {key}"),
        };
        match filter.is_everyone() {
            true => asked,
            false => shortened(&format!("{asked} where {}", self.filter(filter, false)), MAX_CHARS),
        }
    }

    pub fn filter(&self, filter: &Filter, is_nested: bool) -> String {
        let any = filter.any().map(|options| match options {
            [] => "false".into(),
            _ => format!("({})", options.iter().map(|it| self.filter(it, true)).join(" or ")),
        });
        let not = filter.not().map(|inner| format!("not ({})", self.filter(inner, false)));
        let parts =
            filter.tests().iter().map(|it| self.test(it)).chain(any).chain(not).collect_vec();
        match parts.len() {
            0 => "true".into(),
            2.. if is_nested => format!("({})", parts.join(" and ")),
            _ => parts.join(" and "),
        }
    }

    fn test(&self, Test { column, operator, value }: &Test) -> String {
        let sign = match operator {
            Operator::Missing if *value == Value::Bool(true) => {
                return format!("{column} is missing");
            }
            Operator::Missing => return format!("{column} is not missing"),
            Operator::Eq => "=",
            Operator::Ne => "!=",
            Operator::Lt => "<",
            Operator::Le => "<=",
            Operator::Gt => ">",
            Operator::Ge => ">=",
            Operator::NotIn => "not in",
            other => other.name(),
        };
        match value.as_text() {
            // A template's placeholder is nobody's value.
            Some("$target") => format!("{column} {sign} $target"),
            _ => format!("{column} {sign} {}", self.value(column, value)),
        }
    }

    /// A value of the column `name`, or its label.
    pub fn value(&self, name: &str, value: &Value) -> String {
        let Some(seen) = self.seen.as_ref().filter(|_| self.values.hides()) else {
            return self.values.value(value, "value");
        };
        let name = match value {
            Value::List(items) if items.len() <= MAX_LISTED => {
                return format!("[{}]", items.iter().map(|it| self.value(name, it)).join(", "));
            }
            Value::List(_) => format!("{name} list"),
            _ => name.into(),
        };
        let mut seen = seen.borrow_mut();
        let seen = seen.entry(name.clone()).or_default();
        let next = seen.len();
        format!("<{name} {}>", letters(*seen.entry(value.label().to_string()).or_insert(next)))
    }
}

/// A to Z, then AA, as a spreadsheet names its columns.
fn letters(position: usize) -> String {
    let before = (position / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (position % 26) as u8))
}
