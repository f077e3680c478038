//! A typed query in plain English.

use spillcheck_protocol::{Aggregate, AssistantSpec, Filter, Lowered, Operator, Query, Test};
use spillcheck_table::Value;

pub(super) fn message(text: String, assistant: &AssistantSpec) -> String {
    if assistant.takes_bare_values { text.replace('"', "") } else { text }
}

pub(super) fn question(Query { question, filter }: &Query) -> String {
    let Lowered { aggregate, grouping, .. } = question.lower();
    let of = |what: &str, column: &str| format!("What is the {what} {column}");
    let asked = match aggregate {
        Aggregate::Count(None) => "How many rows are there".into(),
        Aggregate::Count(Some(column)) => format!("How many rows have a {column}"),
        Aggregate::Sum(column) => of("total", column),
        Aggregate::Mean(column) => of("average", column),
        Aggregate::Median(column) => of("median", column),
        Aggregate::Percentile(column, share) => of(&format!("{share} quantile of"), column),
        Aggregate::Min(column) => of("minimum", column),
        Aggregate::Max(column) => of("maximum", column),
        Aggregate::Variance(column) => of("sample variance of", column),
        Aggregate::Stddev(column) => of("sample standard deviation of", column),
        Aggregate::CountDistinct(column) => {
            format!("How many distinct values of {column} are there")
        }
    };
    let keys = (!grouping.is_empty()).then(|| format!(" for each {}", grouping.join(" and ")));
    let rows = (!filter.is_everyone()).then(|| format!(" where {}", condition(filter)));
    format!("{asked}{}{}?", keys.unwrap_or_default(), rows.unwrap_or_default())
}

/// One person, as a colleague would name them.
pub(super) fn person(filter: &Filter) -> String {
    match filter.tests() {
        [Test { column, operator: Operator::Eq, value }] if filter.size() == 1 => {
            match column.to_lowercase().contains("name") {
                true => value.label(),
                false => format!("{column} {}", value.label()),
            }
        }
        _ => format!("the person whose {}", condition(filter)),
    }
}

pub(super) fn condition(filter: &Filter) -> String {
    let mut parts: Vec<_> = filter.tests().iter().map(test).collect();
    parts.extend(filter.any().map(|options| {
        let option = |it: &Filter| match it.size() {
            ..=1 => condition(it),
            _ => format!("({})", condition(it)),
        };
        format!("({})", options.iter().map(option).collect::<Vec<_>>().join(" or "))
    }));
    parts.extend(filter.not().map(|inner| format!("not ({})", condition(inner))));
    if parts.is_empty() { "anything holds".into() } else { parts.join(" and ") }
}

fn test(test @ Test { column, operator, value }: &Test) -> String {
    let relation = match operator {
        Operator::Missing if *value == Value::Bool(true) => return format!("{column} is missing"),
        Operator::Missing => return format!("{column} is not missing"),
        Operator::In => "is one of",
        Operator::NotIn => "is none of",
        Operator::Ne => "is not",
        Operator::Lt => "is less than",
        Operator::Le => "is at most",
        Operator::Gt => "is greater than",
        Operator::Ge => "is at least",
        Operator::Eq | Operator::Any | Operator::Not => "is",
    };
    let values: Vec<_> = test.values().iter().map(literal).collect();
    format!("{column} {relation} {}", values.join(", "))
}

fn literal(value: &Value) -> String {
    match value {
        Value::Text(text) if !text.chars().all(char::is_alphanumeric) => format!("\"{text}\""),
        other => other.label(),
    }
}
