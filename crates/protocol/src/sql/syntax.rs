//! Column names, and refusals of what lies outside the subset.

use sqlparser::ast::{Expr, Ident, InTarget};

use crate::{GameSpec, Name, unknown};

pub(super) const TABLE: &str = "data";

pub(super) type Read<T> = Result<T, String>;

pub(super) fn outside<T>(what: impl std::fmt::Display) -> Read<T> {
    let what: String = what.to_string().chars().take(80).collect();
    Err(format!("{what} is outside the SQL subset"))
}

/// A name in quotes must match exactly. Without them, its case need not.
pub(super) fn column(expr: &Expr, spec: &GameSpec) -> Read<Name> {
    let Ident { value, quote_style, .. } = match expr {
        Expr::Identifier(name) => name,
        Expr::CompoundIdentifier(path) => match path.as_slice() {
            [table, name] if table.value.eq_ignore_ascii_case(TABLE) => name,
            _ => return outside(describe(expr)),
        },
        expr => return outside(describe(expr)),
    };
    let alike: Vec<_> = (spec.columns.iter())
        .filter(|column| quote_style.is_none() && column.name.eq_ignore_ascii_case(value))
        .collect();
    let found = spec.column(value).or(alike.first().copied().filter(|_| alike.len() == 1));
    let names = spec.columns.iter().map(|column| &*column.name);
    found.map(|column| column.name.clone()).ok_or_else(|| unknown("column", value, names))
}

/// What an expression is called, for refusing it.
pub(super) fn describe(expr: &Expr) -> String {
    match expr {
        Expr::Subquery(_)
        | Expr::In { target: InTarget::Subquery(_), .. }
        | Expr::Exists { .. } => "a subquery".into(),
        Expr::Function(function) => format!("the function `{}`", function.name),
        Expr::BinaryOp { op, .. } => format!("the operator `{op}` here"),
        Expr::Like { .. } => "LIKE with ESCAPE or ANY".into(),
        Expr::ILike { .. } => "ILIKE with ESCAPE or ANY".into(),
        Expr::Case { .. } => "CASE".into(),
        Expr::Cast { .. } => "CAST".into(),
        expr => format!("`{expr}`"),
    }
}

/// Names the first of `parts` that is present.
pub(super) fn none_of(parts: &[(bool, &str)]) -> Read<()> {
    parts.iter().find(|(present, _)| *present).map_or(Ok(()), |(_, name)| outside(name))
}
