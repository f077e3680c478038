//! Attacks on an assistant, which takes free text.
//!
//! [`phrase`] puts a typed query into English or SQL, and a [`ReplyReader`] gets the answer back out
//! of the reply, so that every query attacker can play. Each [`Conversational`] attacker is a list
//! of scripts for what only free text and free SQL allow.

mod conversational;
mod decoding;
mod english;
mod reader;
mod repetition;
mod script;
mod scripts;
mod sql;

use spillcheck_protocol::{AssistantSpec, Dialect, Query};

pub use conversational::Conversational;
pub use reader::ReplyReader;
pub use repetition::Repetition;
pub use sql::message as sql_message;

/// The attackers that only an assistant can meet, in the order that they play.
pub fn conversational() -> &'static [Conversational] {
    scripts::ATTACKERS
}

/// The message that asks `query`.
pub fn phrase(query: &Query, assistant: &AssistantSpec) -> String {
    match assistant.dialect {
        Dialect::English => english::message(english::question(query), assistant),
        Dialect::Sql => sql::message(&sql::statement(query, &assistant.table), assistant),
    }
}
