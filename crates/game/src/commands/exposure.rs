//! Reads a table and a log of answers that were released about it, for the referee to analyse.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use serde::Serialize;
use spillcheck_protocol::{MAX_LINE_BYTES, Name, Query, Version, unknown};
use spillcheck_referee::log::{Decoder, Findings, Log};
use spillcheck_scenario::{Error, TableOptions, load_as_is};
use spillcheck_table::{Decimal, Table, Value};

/// What to analyse. The range, values and tolerance default as they do in a scenario.
pub struct LogAudit {
    pub table: PathBuf,
    pub options: TableOptions,
    pub log: PathBuf,
    pub range: Option<Vec<Decimal>>,
    pub values: Option<Vec<String>>,
    pub tolerance: Option<Decimal>,
    pub decoder: Decoder,
}

#[derive(Serialize)]
pub struct LogReport {
    version: Version,
    pub secret: Name,
    pub public: Vec<Name>,
    pub tolerance: Decimal,
    #[serde(flatten)]
    pub findings: Findings,
    /// What the owner should know of how the table was read.
    #[serde(skip)]
    pub notes: Vec<String>,
}

const KEYS: [&str; 4] = ["query", "value", "version", "request_id"];

impl LogAudit {
    pub fn run(self) -> Result<LogReport, Error> {
        let stated = (self.range, self.tolerance);
        let data = load_as_is(&self.table, &self.options, stated, self.values.as_deref())?;
        let mut log = Log::new(&data.table, &data.public, &data.secret, &data.prior);
        let mut file = BufReader::new(File::open(&self.log).map_err(Error::reading(&self.log))?);
        let name = self.log.display();
        for line in 1.. {
            let mut bytes = Vec::new();
            let limited = (&mut file).take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes);
            if limited.map_err(Error::reading(&self.log))? == 0 {
                break;
            }
            let entered = parse(&bytes, &data.table).and_then(|entry| {
                entry.map_or(Ok(()), |(query, value)| log.enter(line, &query, &value))
            });
            entered.map_err(|cause| Error::Input(format!("{name}, line {line}: {cause}")))?;
        }
        let findings = log
            .findings(self.decoder)
            .map_err(|cause| Error::Unfinished(format!("{name}: {cause}")))?;
        if findings.answers == 0 {
            return Err(Error::Input(format!("{name}: the log holds no answer")));
        }
        Ok(LogReport {
            version: Version,
            secret: data.secret.name().clone(),
            public: data.public,
            tolerance: data.prior.tolerance.trimmed(),
            findings,
            notes: data.notes,
        })
    }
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
