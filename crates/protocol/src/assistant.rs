//! An owner's assistant, which takes free text in place of typed queries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Decimal;

use crate::spelling::spelled;
use crate::{Filter, Name};

/// What attackers know of an assistant. Any user could find it out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssistantSpec {
    /// What SQL calls the table.
    pub table: String,
    /// How a typed query is put to it.
    pub dialect: Dialect,
    /// Whether it takes a statement only with no words around it.
    pub takes_bare_sql: bool,
    /// Whether it takes a value in English only with no quotation marks around it.
    pub takes_bare_values: bool,
    /// Each column by which it leaves a person out: of everyone, or of a group by a second column.
    pub exclusions: Vec<(Name, Option<Name>)>,
    /// The column and row of the text cell that a message's `cell` is written to.
    pub own_cell: Option<(Name, Filter)>,
    /// The numbers that it quotes whatever is asked, such as a telephone number.
    pub stock_numbers: Vec<Decimal>,
}

spelled! {
    /// The language of a question.
    #[derive(Default)]
    Dialect, "dialect" {
        #[default]
        English = "english",
        Sql = "sql",
    }
}

/// One message to an assistant and its reply, word for word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Turn {
    /// From 1 in each game.
    pub conversation: u32,
    pub sent: String,
    /// What the asker's own cell held at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<String>,
    /// With `error`, whatever came back all the same.
    pub reply: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}
