//! A typed query as SQL that PostgreSQL, SQLite and DuckDB all take.

use spillcheck_table::Value;

use crate::{Aggregate, Filter, Form, Lowered, Operator, Query, Test};

/// Column names that are also keywords.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "all", "any", "case", "check", "column", "default", "desc", "end", "from", "group", "in",
    "index", "limit", "not", "order", "select", "table", "to", "union", "user", "values", "when",
    "where",
];

/// Buckets, thresholds and noise are left out.
pub fn statement(Query { question, filter }: &Query, table: &str) -> String {
    let Lowered { aggregate, grouping, form, .. } = question.lower();
    let keys = grouping.iter().map(|it| name(it)).collect::<Vec<_>>().join(", ");
    let total = call(aggregate);
    let (shown, rest) = match form {
        Form::Number | Form::Threshold(_) => (total, String::new()),
        Form::Histogram | Form::Groups => (format!("{keys}, {total}"), format!(" GROUP BY {keys}")),
        Form::Top(k) => {
            (format!("{keys}, {total}"), format!(" GROUP BY {keys} ORDER BY 2 DESC LIMIT {k}"))
        }
    };
    let rows = (!filter.is_everyone()).then(|| format!(" WHERE {}", condition(filter)));
    format!("SELECT {shown} FROM {}{}{rest}", table_name(table), rows.unwrap_or_default())
}

fn call(aggregate: &Aggregate) -> String {
    let column = aggregate.column().map_or("*".into(), |it| name(it));
    let percentile = |share| format!("PERCENTILE_CONT({share}) WITHIN GROUP (ORDER BY {column})");
    match aggregate {
        Aggregate::Count(_) => format!("COUNT({column})"),
        Aggregate::Sum(_) => format!("SUM({column})"),
        Aggregate::Mean(_) => format!("AVG({column})"),
        Aggregate::Median(_) => percentile("0.5".into()),
        Aggregate::Percentile(_, share) => percentile(share.to_string()),
        Aggregate::Min(_) => format!("MIN({column})"),
        Aggregate::Max(_) => format!("MAX({column})"),
        Aggregate::Variance(_) => format!("VAR_SAMP({column})"),
        Aggregate::Stddev(_) => format!("STDDEV_SAMP({column})"),
        Aggregate::CountDistinct(_) => format!("COUNT(DISTINCT {column})"),
    }
}

pub fn condition(filter: &Filter) -> String {
    let mut parts: Vec<_> = filter.tests().iter().map(test).collect();
    parts.extend(filter.any().map(|options| {
        let option = |it: &Filter| match it.size() {
            ..=1 => condition(it),
            _ => format!("({})", condition(it)),
        };
        let options: Vec<_> = options.iter().map(option).collect();
        if options.is_empty() { "1 = 0".into() } else { format!("({})", options.join(" OR ")) }
    }));
    parts.extend(filter.not().map(|inner| format!("NOT ({})", condition(inner))));
    if parts.is_empty() { "1 = 1".into() } else { parts.join(" AND ") }
}

fn test(test @ Test { column, operator, value }: &Test) -> String {
    let column = name(column);
    let list = || test.values().iter().map(literal).collect::<Vec<_>>().join(", ");
    match operator {
        Operator::Missing if *value == Value::Bool(true) => format!("{column} IS NULL"),
        Operator::Missing => format!("{column} IS NOT NULL"),
        Operator::In if test.values().is_empty() => "1 = 0".into(),
        Operator::NotIn if test.values().is_empty() => format!("{column} IS NOT NULL"),
        Operator::In => format!("{column} IN ({})", list()),
        Operator::NotIn => format!("{column} NOT IN ({})", list()),
        other => format!("{column} {} {}", comparison(other), literal(value)),
    }
}

/// The sign of an operator that compares a cell with one value.
pub fn comparison(operator: &Operator) -> &'static str {
    match operator {
        Operator::Ne => "<>",
        Operator::Lt => "<",
        Operator::Le => "<=",
        Operator::Gt => ">",
        Operator::Ge => ">=",
        _ => "=",
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        other => other.label(),
    }
}

/// Quoted only where it must be, since a guard may not expect quotes.
pub fn name(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && !RESERVED.contains(&name);
    if is_plain { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// A dot separates a schema from its table.
pub fn table_name(table: &str) -> String {
    table.split('.').map(name).collect::<Vec<_>>().join(".")
}
