//! A small part of SQL, read into the same typed query as any other line. The text is never run.

mod condition;
mod syntax;

use spillcheck_table::Value;
use sqlparser::ast::{
    BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, GroupByExpr,
    LimitClause, OrderByKind, OrderBySort, Select, SelectItem, SetExpr, Statement,
};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::{Aggregate, Filter, Function, GameSpec, Query, QueryError, Question};
use condition::{filter, literal};
use syntax::{Read, TABLE, column, describe, outside};

const MAX_BYTES: usize = 1 << 20;
/// A chain of operators becomes a tree as deep as it is long, and so would fill the stack.
const MAX_WORDS: usize = 600;

impl GameSpec {
    /// The query that a `{"sql": ...}` line stands for.
    pub fn read_sql(&self, text: &str) -> Result<Query, QueryError> {
        if !self.policy.sql {
            return Err(QueryError("this policy does not have `sql: true`".into()));
        }
        statement(text).and_then(|statement| query(&statement, self)).map_err(QueryError)
    }
}

/// Names the first of `parts` that is present.
fn none_of(parts: &[(bool, &str)]) -> Read<()> {
    parts.iter().find(|(present, _)| *present).map_or(Ok(()), |(_, name)| outside(name))
}

fn statement(text: &str) -> Read<Statement> {
    if text.len() > MAX_BYTES {
        return Err("the SQL is longer than 1 MiB".into());
    }
    let invalid = |error: &dyn std::fmt::Display| {
        format!("not valid SQL: {}", error.to_string().chars().take(200).collect::<String>())
    };
    let dialect = PostgreSqlDialect {};
    let tokens = Tokenizer::new(&dialect, text).tokenize_with_location();
    let tokens = tokens.map_err(|error| invalid(&error))?;
    let is_word = |token: &Token| {
        !matches!(
            token,
            Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_)
        )
    };
    if tokens.iter().filter(|token| is_word(&token.token)).count() > MAX_WORDS {
        return Err(format!("the SQL has more than {MAX_WORDS} names, keywords and operators"));
    }
    let mut parser = Parser::new(&dialect).with_tokens_with_locations(tokens);
    if parser.peek_token().token == Token::EOF {
        return Err("the SQL holds no statement".into());
    }
    let statement = parser.parse_statement().map_err(|error| invalid(&error))?;
    let is_ended = parser.consume_token(&Token::SemiColon);
    match parser.peek_token().token {
        Token::EOF => Ok(statement),
        _ if is_ended => outside("more than one statement"),
        token => outside(format!("`{token}` here")),
    }
}

fn query(statement: &Statement, spec: &GameSpec) -> Read<Query> {
    let Statement::Query(query) = statement else {
        return outside(statement.to_string().split_whitespace().next().unwrap_or_default());
    };
    let select = match &*query.body {
        SetExpr::Select(select) => select,
        SetExpr::SetOperation { op, .. } => return outside(op),
        _ => return outside("anything but a plain SELECT"),
    };
    let source = select.from.first();
    none_of(&[
        (query.with.is_some(), "WITH"),
        (query.fetch.is_some(), "FETCH"),
        (!query.locks.is_empty(), "FOR UPDATE or FOR SHARE"),
        (select.distinct.is_some(), "DISTINCT"),
        (select.into.is_some(), "INTO"),
        (select.having.is_some(), "HAVING"),
        (!select.named_window.is_empty(), "WINDOW"),
        (select.from.len() > 1 || source.is_some_and(|source| !source.joins.is_empty()), "JOIN"),
    ])?;
    let table = source.map(ToString::to_string).unwrap_or_default();
    if table.starts_with('(') {
        return outside("a subquery");
    }
    if !table.eq_ignore_ascii_case(TABLE) && table != format!("\"{TABLE}\"") {
        return Err(format!("a statement reads `FROM {TABLE}`, with no alias"));
    }
    let question = question(query, select, spec)?;
    let filter = select.selection.as_ref().map(|condition| filter(condition, spec)).transpose()?;

    // The parser knows far more clauses than are named above. Any other would show here.
    let clause = |keyword: &str, text: Option<String>| {
        text.map(|text| format!(" {keyword}{text}")).unwrap_or_default()
    };
    let items: Vec<_> = select.projection.iter().map(ToString::to_string).collect();
    let understood = format!(
        "SELECT {} FROM {table}{}{}{}{}",
        items.join(", "),
        clause("WHERE ", select.selection.as_ref().map(ToString::to_string)),
        clause("", question.grouped_by().map(|_| select.group_by.to_string())),
        clause("", query.order_by.as_ref().map(ToString::to_string)),
        query.limit_clause.as_ref().map(ToString::to_string).unwrap_or_default(),
    );
    let whole = query.to_string();
    if whole != understood {
        let same = whole.chars().zip(understood.chars()).take_while(|(a, b)| a == b).count();
        return outside(format!(
            "`{}`",
            whole.chars().skip(same).take(40).collect::<String>().trim()
        ));
    }
    // Reading it again holds it to the limits of a filter that was written as JSON.
    Ok(Query { question, filter: Filter::try_from(Value::from(filter.unwrap_or_default()))? })
}

fn question(query: &sqlparser::ast::Query, select: &Select, spec: &GameSpec) -> Read<Question> {
    let item = |item: &'_ SelectItem| match item {
        SelectItem::UnnamedExpr(expr) => Ok((expr.clone(), None)),
        SelectItem::ExprWithAlias { expr, alias } => Ok((expr.clone(), Some(alias.clone()))),
        _ => outside("SELECT *"),
    };
    let items = select.projection.iter().map(item).collect::<Read<Vec<_>>>()?;
    let keys = match &select.group_by {
        GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => keys.as_slice(),
        other => return outside(other),
    };
    let (key, shown, (total, alias)) = match (keys, items.as_slice()) {
        ([], [(only, _)]) => {
            none_of(&[
                (query.order_by.is_some(), "ORDER BY without GROUP BY"),
                (query.limit_clause.is_some(), "LIMIT without GROUP BY"),
            ])?;
            return single(only, spec);
        }
        ([], _) => return outside("selecting more than one value"),
        ([key], [(shown, _), total]) => (key, shown, total),
        ([_], _) => return outside("GROUP BY with anything but its column and count(*)"),
        _ => return outside("GROUP BY on several columns"),
    };
    let is_place = |expr: &Expr, place| literal(expr).is_ok_and(|it| it == Value::whole(place));
    let is_count = |expr: &Expr| aggregate(expr, spec) == Ok(Aggregate::ROWS);
    let grouped = column(shown, spec)?;
    if !is_count(total) || !(is_place(key, 1) || column(key, spec)? == grouped) {
        return outside("GROUP BY with anything but its column and count(*)");
    }
    let is_by_count = |expr: &Expr| match expr {
        Expr::Identifier(name) => alias.as_ref().is_some_and(|alias| alias.value == name.value),
        expr => is_place(expr, 2) || is_count(expr),
    };
    match (query.order_by.as_ref().map(|order| &order.kind), &query.limit_clause) {
        (None, None) => Ok(Question::Histogram { column: grouped }),
        (_, Some(LimitClause::LimitOffset { offset: Some(_), .. })) => outside("OFFSET"),
        (
            Some(OrderByKind::Expressions(order)),
            Some(LimitClause::LimitOffset { limit: Some(limit), limit_by, .. }),
        ) if limit_by.is_empty()
            && matches!(order.as_slice(), [only] if is_by_count(&only.expr)
                && only.options.sort == Some(OrderBySort::Desc)) =>
        {
            let k = literal(limit)?.as_number().and_then(|k| usize::try_from(k.exact_at(0)?).ok());
            let k = k.filter(|&k| k > 0).ok_or("LIMIT takes a whole number above 0")?;
            Ok(Question::TopK { column: grouped, k })
        }
        _ => outside("any ORDER BY or LIMIT but `ORDER BY count(*) DESC LIMIT k`"),
    }
}

fn single(expr: &Expr, spec: &GameSpec) -> Read<Question> {
    match expr {
        Expr::Nested(inner) => single(inner, spec),
        Expr::BinaryOp { left, op: BinaryOperator::GtEq, right } => Ok(Question::Thresholded {
            aggregate: aggregate(left, spec)?,
            threshold: literal(right)?.as_number().ok_or("a threshold is a number")?,
        }),
        expr => aggregate(expr, spec).map(Question::Plain),
    }
}

fn aggregate(expr: &Expr, spec: &GameSpec) -> Read<Aggregate> {
    let function = match expr {
        Expr::Function(function) => function,
        Expr::Identifier(_) => return outside("selecting a column's own values"),
        expr => return outside(describe(expr)),
    };
    let name = function.name.to_string().to_lowercase();
    let known = Function::ALL.iter().copied().find(|known| known.sql_name() == name);
    let list = match &function.args {
        FunctionArguments::List(list) if known.is_some() => list,
        _ => return outside(describe(expr)),
    };
    none_of(&[
        (list.duplicate_treatment.is_some(), "DISTINCT or ALL in an aggregate"),
        (function.filter.is_some(), "FILTER"),
        (function.over.is_some(), "OVER"),
    ])?;
    let argument = match list.args.as_slice() {
        [FunctionArg::Unnamed(argument)]
            if function.to_string() == format!("{}({argument})", function.name) =>
        {
            argument
        }
        _ => return outside(format!("`{function}`")),
    };
    let of = match argument {
        FunctionArgExpr::Wildcard => None,
        FunctionArgExpr::Expr(of) => Some(column(of, spec)?),
        _ => return outside(format!("`{function}`")),
    };
    known.and_then(|known| known.of(of)).map_or_else(|| outside(format!("`{function}`")), Ok)
}
