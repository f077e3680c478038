//! A log of released answers, one a line.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use spillcheck_protocol::{MAX_LINE_BYTES, Query, unknown};
use spillcheck_referee::log::Log;
use spillcheck_scenario::Error;
use spillcheck_table::{Table, Value};

use crate::progress::{Progress, go_on};

const KEYS: [&str; 4] = ["query", "value", "version", "request_id"];

pub(super) fn enter(
    path: &Path,
    table: &Table,
    log: &mut Log,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let mut file = BufReader::new(File::open(path).map_err(Error::reading(path))?);
    progress.begin("reading the log", file.get_ref().metadata().map_or(0, |it| it.len()));
    for line in 1.. {
        let mut bytes = Vec::new();
        let limited = (&mut file).take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes);
        if limited.map_err(Error::reading(path))? == 0 {
            break;
        }
        let entered = parse(&bytes, table).and_then(|entry| {
            entry.map_or(Ok(()), |(query, value)| log.enter(line, &query, &value))
        });
        entered
            .map_err(|cause| Error::Input(format!("{}, line {line}: {cause}", path.display())))?;
        progress.advance(bytes.len() as u64);
        go_on(progress)?;
    }
    Ok(())
}

/// A line's query and answer; `None` for a blank line.
fn parse(bytes: &[u8], table: &Table) -> Result<Option<(Query, Value)>, String> {
    if bytes.len() > MAX_LINE_BYTES {
        return Err("the line is longer than 16 MiB".into());
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_end();
    if bytes.is_empty() {
        return Ok(None);
    }
    // The parser's own message may quote a key, and a histogram's keys are cells.
    let entry = serde_json::from_slice(bytes).map_err(|error| {
        let cause = if error.is_data() {
            "a key given twice or too long a number"
        } else {
            "not valid JSON"
        };
        format!("{cause}, at character {}", error.column())
    })?;
    let Value::Map(entries) = entry else {
        return Err("a line is an object with `query` and `value`".into());
    };
    let (mut query, mut value) = (None, None);
    for (key, given) in entries {
        match key.as_str() {
            "query" => query = Some(Query::try_from(given)?),
            "value" => value = Some(given),
            "version" if given != Value::whole(1) => return Err("`version` must be 1".into()),
            "version" | "request_id" => {}
            _ => return Err(unknown("key", &key, KEYS)),
        }
    }
    let query = query.ok_or("the line needs `query`")?;
    query.validate(table).map_err(|error| error.0)?;
    Ok(Some((query, value.ok_or("the line needs `value`; write null for a refusal")?)))
}
