//! A typed query as SQL. Names are quoted, and every value is a bound parameter.

use postgres::types::{ToSql, Type};
use spillcheck_protocol::{Aggregate, Filter, GameSpec, MEAN_PLACES, Operator, Test, sql_text};
use spillcheck_table::Value;

use super::guard::Guard;
use super::quoted;

pub(super) struct Statement {
    pub text: String,
    values: Vec<(Box<dyn ToSql + Sync>, Type)>,
}

impl Statement {
    /// One number as text, or no row or NULL where the guard withholds it.
    pub fn new(aggregate: &Aggregate, filter: &Filter, guard: &Guard, spec: &GameSpec) -> Self {
        let mut statement = Self { text: String::new(), values: Vec::new() };
        let column = aggregate.column().map_or("1".into(), |name| quoted(name));

        let places = spec.scale_of(aggregate) + MEAN_PLACES;
        let total = aggregate.to_sql(&column, places);
        let filter = statement.filter(filter, spec);
        let inner =
            guard.fill(&[("{aggregate}", total), ("{column}", column), ("{filter}", filter)]);
        statement.text = format!(
            "SELECT round(value::numeric, {places})::text FROM (\n{inner}\n) AS reply (value)"
        );
        statement
    }

    pub fn parameters(&self) -> Vec<(&(dyn ToSql + Sync), Type)> {
        self.values.iter().map(|(value, kind)| (&**value, kind.clone())).collect()
    }

    fn filter(&mut self, filter: &Filter, spec: &GameSpec) -> String {
        let mut parts: Vec<_> = filter.tests().iter().map(|test| self.test(test, spec)).collect();
        if let Some(options) = filter.any() {
            let options = options.iter().map(|option| self.filter(option, spec)).collect();
            parts.push(joined(options, " OR ", "false"));
        }
        parts.extend(filter.not().map(|inner| format!("NOT {}", self.filter(inner, spec))));
        joined(parts, " AND ", "true")
    }

    fn test(&mut self, Test { column, operator, value }: &Test, spec: &GameSpec) -> String {
        let is_number = spec.column(column).is_some_and(|column| column.scale.is_some());
        let (name, kind) = (quoted(column), if is_number { "numeric" } else { "text" });
        let sign = match operator {
            Operator::Missing if *value == Value::Bool(true) => return format!("{name} IS NULL"),
            Operator::Missing => return format!("{name} IS NOT NULL"),
            Operator::In => "= ANY",
            Operator::NotIn => "<> ALL",
            other => sql_text::comparison(other),
        };
        let number = self.values.len() + 1;
        match value {
            // Against an empty array, a missing cell would not be NULL.
            Value::List(items) if items.is_empty() => {
                format!("{name} {} {name}", if *operator == Operator::In { "<>" } else { "=" })
            }
            Value::List(items) => {
                let labels: Vec<_> = items.iter().map(Value::label).collect();
                self.values.push((Box::new(labels), Type::TEXT_ARRAY));
                format!("{name} {sign} (${number}::{kind}[])")
            }
            value => {
                self.values.push((Box::new(value.label()), Type::TEXT));
                format!("{name} {sign} ${number}::{kind}")
            }
        }
    }
}

fn joined(parts: Vec<String>, with: &str, of_none: &str) -> String {
    if parts.is_empty() { of_none.into() } else { format!("({})", parts.join(with)) }
}
