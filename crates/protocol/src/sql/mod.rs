//! A small part of SQL, read into the same typed query as any other line. The text is never run.

mod condition;
mod like;
mod selection;
mod syntax;

use spillcheck_table::{Table, Value};
use sqlparser::ast::{SetExpr, Statement};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::{Filter, GameSpec, Query, QueryError};
use condition::filter;
use selection::question;
use syntax::{Read, TABLE, none_of, outside};

const MAX_BYTES: usize = 1 << 20;
/// A chain of operators becomes a tree as deep as it is long, and so would fill the stack.
const MAX_WORDS: usize = 600;

impl GameSpec {
    /// The query that a `{"sql": ...}` line stands for.
    pub fn read_sql(&self, text: &str) -> Result<Query, QueryError> {
        self.read_sql_on(text, None)
    }

    /// As `read_sql`. With a table, `LIKE` on a public text column is the list of words that match.
    pub fn read_sql_on(&self, text: &str, table: Option<&Table>) -> Result<Query, QueryError> {
        if !self.policy.sql {
            return Err(QueryError("this policy does not have `sql: true`".into()));
        }
        statement(text).and_then(|statement| query(&statement, self, table)).map_err(QueryError)
    }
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

fn query(statement: &Statement, spec: &GameSpec, words: Option<&Table>) -> Read<Query> {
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
    let filter =
        select.selection.as_ref().map(|condition| filter(condition, spec, words)).transpose()?;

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
