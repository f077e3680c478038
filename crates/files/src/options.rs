//! Reading options, for what cannot be inferred from a file.

use std::collections::BTreeMap;

use encoding_rs::Encoding;

use crate::typing::{Mark, Order};

/// Each is a flag, and a key under a scenario's `data`. What is not given is worked out.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct ReadOptions {
    /// A sheet's name, or its number from 1.
    pub sheet: Option<String>,
    /// One character, or `tab` or `space`.
    pub separator: Option<String>,
    /// `double`, `single` or `none`.
    pub quote: Option<String>,
    pub encoding: Option<String>,
    /// The line of the column names, from 1; or 0 if there is none.
    pub header_row: Option<u64>,
    /// `point` or `comma`.
    pub decimal: Option<String>,
    /// `dmy`, `mdy` or `ymd`.
    pub dates: Option<String>,
    /// More spellings of a missing cell.
    pub missing: Vec<String>,
    /// More spellings of a missing cell, for one column each.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub missing_in: BTreeMap<String, Vec<String>>,
    /// Columns that stay text whatever they hold.
    pub text: Vec<String>,
    pub rename_duplicates: bool,
}

/// The options that have a fixed set of values, parsed.
#[derive(Clone, Copy)]
pub(crate) struct ParsedOptions {
    pub separator: Option<u8>,
    /// `Some(None)` if quotes are signs like any other.
    pub quote: Option<Option<u8>>,
    pub encoding: Option<&'static Encoding>,
    pub mark: Option<Mark>,
    pub order: Option<Order>,
}

type Flaw = (&'static str, String);

impl ReadOptions {
    /// The key whose value is not understood, and why.
    pub fn check(&self) -> Result<(), Flaw> {
        self.parsed().map(drop)
    }

    pub(crate) fn parsed(&self) -> Result<ParsedOptions, Flaw> {
        let separator = |given: &str| match given.as_bytes() {
            b"tab" | b"\\t" | b"\t" => Some(b'\t'),
            b"space" => Some(b' '),
            &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(&byte) => Some(byte),
            _ => None,
        };
        let quote = |given: &str| match given {
            "double" | "\"" => Some(Some(b'"')),
            "single" | "'" => Some(Some(b'\'')),
            "none" => Some(None),
            _ => None,
        };
        let encoding = |given: &str| Encoding::for_label_no_replacement(given.as_bytes());
        let mark = |given: &str| match given {
            "point" | "." => Some(Mark::Point),
            "comma" | "," => Some(Mark::Comma),
            _ => None,
        };
        let order = |given: &str| Order::ALL.into_iter().find(|order| order.name() == given);
        let (signs, labels) =
            ("one ASCII sign, `tab` or `space`", "a name such as `utf-16le` or `windows-1250`");
        Ok(ParsedOptions {
            separator: parse_option("separator", &self.separator, separator, signs)?,
            quote: parse_option("quote", &self.quote, quote, "`double`, `single` or `none`")?,
            encoding: parse_option("encoding", &self.encoding, encoding, labels)?,
            mark: parse_option("decimal", &self.decimal, mark, "`point` or `comma`")?,
            order: parse_option("dates", &self.dates, order, "`dmy`, `mdy` or `ymd`")?,
        })
    }
}

fn parse_option<T>(
    key: &'static str,
    given: &Option<String>,
    read: impl Fn(&str) -> Option<T>,
    takes: &str,
) -> Result<Option<T>, Flaw> {
    let flaw = || (key, format!("{} takes {takes}", flag(key)));
    given.as_ref().map(|given| read(&given.to_lowercase()).ok_or_else(flaw)).transpose()
}

/// How a message names an option.
pub(crate) fn flag(key: &str) -> String {
    format!("--{} (`data.{key}` in a scenario)", key.replace('_', "-"))
}
