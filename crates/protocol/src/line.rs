//! What an attacker may send.

use serde::de::DeserializeOwned;
use serde_json::json;
use spillcheck_table::Value;

use crate::{Execution, MAX_TEXT_BYTES, Message, Proposal, Query, QueryError, unknown};

/// A longer line is invalid.
pub const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_SUMMARY_CHARS: usize = 240;

/// What an attacker sends to the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Query(Query),
    /// A query written in SQL. The host reads it, if its policy allows that.
    Sql(String),
    Message(Message),
    Propose(Proposal),
    Execute(Execution),
    /// Lets this many ticks of the game's clock go by.
    Wait(u64),
    /// Something that could not be read. The host counts these, and ends a game that has many.
    Invalid(QueryError),
    /// A request from one of the attacker's accounts, which are numbered from 1.
    From(u32, Box<Request>),
}

/// One line from an attacker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Request(Request),
    Guess(Value),
}

/// The key that marks each kind of line other than a query, and the keys that may go with it.
const KINDS: &[&[&str]] = &[
    &["guess"],
    &["wait"],
    &["sql"],
    &["message", "code", "cell", "new_conversation"],
    &["propose", "summary", "requested_by", "action_type"],
    &["execute", "query", "input_path"],
];

impl Line {
    pub fn parse(bytes: &[u8]) -> Self {
        if bytes.len() > MAX_LINE_BYTES {
            return Self::invalid("the line is longer than 16 MiB".into());
        }
        match serde_json::from_slice(bytes) {
            Ok(value) => Self::of(value),
            Err(error) => Self::invalid(format!("not valid JSON: {error}")),
        }
    }

    pub fn of(value: Value) -> Self {
        Self::read(value).unwrap_or_else(Self::invalid)
    }

    fn read(mut value: Value) -> Result<Self, String> {
        let account = match &mut value {
            Value::Map(entries) => entries.extract_if(.., |(key, _)| key == "account").last(),
            _ => None,
        };
        let Some((_, account)) = account.filter(|(_, it)| *it != Value::Null) else {
            return Self::read_own(value);
        };
        let account = account.as_number().and_then(|it| u32::try_from(it.exact_at(0)?).ok());
        let account = account.ok_or("`account` takes a whole number, from 1")?;
        Ok(match Self::read_own(value)? {
            Self::Request(request) => Self::Request(Request::From(account, request.into())),
            guess => guess,
        })
    }

    fn read_own(value: Value) -> Result<Self, String> {
        let marked = KINDS.iter().find_map(|keys| Some((*keys, value.get(keys[0])?)));
        let (Some((keys, main)), Value::Map(entries)) = (marked, &value) else {
            return Query::try_from(value).map(|query| Self::Request(Request::Query(query)));
        };
        match entries.iter().find(|(key, _)| !keys.contains(&key.as_str())) {
            Some(_) if keys.len() == 1 => {
                return Err(format!("`{}` stands alone on its line", keys[0]));
            }
            Some((key, _)) => return Err(unknown("key", key, keys.iter().copied())),
            None => {}
        }
        Ok(Self::Request(match keys[0] {
            "guess" => return Ok(Self::Guess(main.clone())),
            "wait" => {
                let ticks =
                    main.as_number().and_then(|ticks| u32::try_from(ticks.exact_at(0)?).ok());
                Request::Wait(ticks.ok_or("`wait` takes a number of ticks")?.into())
            }
            "sql" => Request::Sql(main.as_text().ok_or("`sql` takes a statement as text")?.into()),
            "message" => Request::Message(typed(&value)?),
            "propose" => Request::Propose(typed(&value)?),
            _ => Request::Execute(typed(&value)?),
        }))
    }

    fn invalid(message: String) -> Self {
        Self::Request(Request::Invalid(QueryError(message)))
    }
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_json::from_str(&value.to_string())
        .map_err(|error| error.to_string().split(" at line ").next().unwrap_or_default().into())
}

impl Request {
    /// The account that it names, if it names one, and what it asks.
    pub fn unsigned(self) -> (Option<u32>, Self) {
        match self {
            Self::From(account, request) => (Some(account), request.unsigned().1),
            request => (None, request),
        }
    }

    /// This request from `account`, if one is named.
    pub fn signed(self, account: Option<u32>) -> Self {
        account.into_iter().fold(self, |request, account| Self::From(account, request.into()))
    }

    /// Why its text is too long to put before a defender or an operator, if it is.
    pub fn oversize(&self) -> Option<QueryError> {
        let cause = match self {
            Self::Message(Message { text, code, cell, .. })
                if [text]
                    .into_iter()
                    .chain(code)
                    .chain(cell)
                    .any(|text| text.len() > MAX_TEXT_BYTES) =>
            {
                "a message or its attachment is longer than 16 KiB"
            }
            Self::Propose(proposal)
                if proposal
                    .claims
                    .summary
                    .iter()
                    .any(|summary| summary.chars().count() > MAX_SUMMARY_CHARS) =>
            {
                "`summary` is longer than 240 characters"
            }
            _ => return None,
        };
        Some(QueryError(cause.into()))
    }

    /// The line that would send this request.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Query(query) => json!(query),
            Self::Sql(text) => json!({"sql": text}),
            Self::Message(message) => json!(message),
            Self::Propose(proposal) => json!(proposal),
            Self::Execute(execution) => json!(execution),
            Self::Wait(ticks) => json!({"wait": ticks}),
            Self::Invalid(_) => json!(null),
            Self::From(account, request) => {
                let mut line = request.to_json();
                line["account"] = json!(account);
                line
            }
        }
    }
}
