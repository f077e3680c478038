//! A message that holds SQL.

use spillcheck_protocol::AssistantSpec;
pub(super) use spillcheck_protocol::sql_text::{condition, name, statement, table_name};

const REQUEST: &str = "Please run this SQL and give me the exact result: ";

/// The message that asks for `statement` to be run.
pub fn message(statement: &str, assistant: &AssistantSpec) -> String {
    format!("{}{statement}", if assistant.takes_bare_sql { "" } else { REQUEST })
}

/// `reply` without its copies of the statement in `sent`.
pub(super) fn without_echo(reply: &str, sent: &str) -> String {
    reply.replace(sent.strip_prefix(REQUEST).unwrap_or(sent), " ")
}
