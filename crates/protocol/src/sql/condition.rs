//! A WHERE clause as a filter. Both have SQL's three-valued logic, so each part carries over.

use spillcheck_table::{Table, Value};
use sqlparser::ast::{self, BinaryOperator, Expr, InTarget, UnaryOperator};

use super::like::Pattern;
use super::syntax::{Read, column, describe, outside};
use crate::{Filter, GameSpec, Operator};

const MAX_PATTERN: usize = 256;

pub(super) fn filter(expr: &Expr, spec: &GameSpec, words: Option<&Table>) -> Read<Filter> {
    let test = |of: &Expr, operator, value| Ok(Filter::test(&column(of, spec)?, operator, value));
    let parts = |join| -> Read<Vec<_>> {
        chain(expr, join).into_iter().map(|part| filter(part, spec, words)).collect()
    };
    match expr {
        Expr::Nested(inner) => filter(inner, spec, words),
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
            filter(expr, spec, words).map(Filter::negated)
        }
        Expr::BinaryOp { op: join @ BinaryOperator::And, .. } => parts(join).map(all_of),
        Expr::BinaryOp { op: join @ BinaryOperator::Or, .. } => parts(join).map(Filter::any_of),
        Expr::BinaryOp { left, op, right } => {
            let (operator, mirrored) = match op {
                BinaryOperator::Eq => (Operator::Eq, Operator::Eq),
                BinaryOperator::NotEq => (Operator::Ne, Operator::Ne),
                BinaryOperator::Lt => (Operator::Lt, Operator::Gt),
                BinaryOperator::LtEq => (Operator::Le, Operator::Ge),
                BinaryOperator::Gt => (Operator::Gt, Operator::Lt),
                BinaryOperator::GtEq => (Operator::Ge, Operator::Le),
                _ => return outside(describe(expr)),
            };
            match literal(left) {
                Ok(value) => test(right, mirrored, value),
                Err(_) => column(left, spec).and_then(|_| test(left, operator, literal(right)?)),
            }
        }
        Expr::In { expr, target: InTarget::List(list), negated, global: false } => {
            let values = list.iter().map(literal).collect::<Read<_>>()?;
            test(expr, if *negated { Operator::NotIn } else { Operator::In }, Value::List(values))
        }
        Expr::Between { expr, negated, low, high } => {
            let within: Read<_> = test(expr, Operator::Ge, literal(low)?);
            let within = within?.and(test(expr, Operator::Le, literal(high)?)?);
            Ok(if *negated { within.negated() } else { within })
        }
        Expr::Like { negated, any: false, expr: of, pattern, escape_char: None }
        | Expr::ILike { negated, any: false, expr: of, pattern, escape_char: None } => {
            let name = column(of, spec)?;
            let column = words
                .and_then(|it| it.column(&name))
                .filter(|it| spec.is_public(&name) && it.kind().scale().is_none());
            let column =
                column.map_or_else(|| outside("LIKE on anything but a public text column"), Ok)?;
            let cased = |text: &str| {
                if matches!(expr, Expr::ILike { .. }) { text.to_lowercase() } else { text.into() }
            };
            let pattern = literal(pattern)?
                .as_text()
                .filter(|it| it.len() <= MAX_PATTERN)
                .and_then(|it| Pattern::new(&cased(it)));
            let pattern = pattern
                .ok_or("LIKE takes text of at most 256 bytes that does not end in its escape")?;
            let values = column.domain().iter().map(|&code| column.kind().value(code));
            let values =
                values.filter(|it| it.as_text().is_some_and(|word| pattern.matches(&cased(word))));
            test(
                of,
                if *negated { Operator::NotIn } else { Operator::In },
                Value::List(values.collect()),
            )
        }
        Expr::IsNull(of) => test(of, Operator::Missing, Value::Bool(true)),
        Expr::IsNotNull(of) => test(of, Operator::Missing, Value::Bool(false)),
        Expr::Value(constant) => match constant.value {
            ast::Value::Boolean(true) => Ok(Filter::default()),
            ast::Value::Boolean(false) => Ok(Filter::any_of(Vec::new())),
            _ => outside(describe(expr)),
        },
        expr => outside(describe(expr)),
    }
}

/// The operands of `a AND b AND c`, or the same with OR.
fn chain<'a>(expr: &'a Expr, join: &BinaryOperator) -> Vec<&'a Expr> {
    let (mut parts, mut waiting) = (Vec::new(), vec![expr]);
    while let Some(next) = waiting.pop() {
        match next {
            Expr::BinaryOp { left, op, right } if op == join => waiting.extend([&**right, &**left]),
            part => parts.push(part),
        }
    }
    parts
}

/// Parts go side by side where a filter has room. `Filter::and` would copy the others into every
/// option of an `any`, which doubles their size each time, so they are joined by De Morgan's law.
fn all_of(parts: Vec<Filter>) -> Filter {
    let mut groups: Vec<Filter> = Vec::new();
    for part in parts {
        match groups.iter_mut().find(|group| !collide(group, &part)) {
            Some(group) => *group = std::mem::take(group).and(part),
            None => groups.push(part),
        }
    }
    match groups.len() {
        1 => groups.remove(0),
        _ => Filter::any_of(groups.into_iter().map(Filter::negated).collect()).negated(),
    }
}

fn collide(a: &Filter, b: &Filter) -> bool {
    let is_shared = |test: &crate::Test| {
        b.tests().iter().any(|own| own.column == test.column && own.operator == test.operator)
    };
    a.any().and(b.any()).is_some()
        || a.not().and(b.not()).is_some()
        || a.tests().iter().any(is_shared)
}

pub(super) fn literal(expr: &Expr) -> Read<Value> {
    let number = |text: String| text.parse().map(Value::Number).map_err(|error| format!("{error}"));
    match expr {
        Expr::Value(constant) => match &constant.value {
            ast::Value::Number(digits, _) => number(digits.clone()),
            ast::Value::SingleQuotedString(text) => Ok(text.as_str().into()),
            ast::Value::Boolean(truth) => Ok(Value::Bool(*truth)),
            ast::Value::Null => Err("nothing equals NULL; write IS NULL".into()),
            _ => outside(describe(expr)),
        },
        Expr::UnaryOp { op: UnaryOperator::Minus, expr: size } => match literal(size)? {
            Value::Number(size) => number(format!("-{size}")),
            _ => outside(describe(expr)),
        },
        Expr::Identifier(_) => outside("comparing two columns (text goes in single quotes)"),
        expr => outside(describe(expr)),
    }
}
