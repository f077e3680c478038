//! A table or view, named by a URL with `table=NAME`.

use std::path::Path;

use postgres::Client;
use spillcheck_files::{Loaded, ReadError, ReadOptions, STANDARD_INPUT, read_export};

use super::address::Address;
use super::connection_string::{ConnectionString, is_connection_string};
use super::{describe, quoted};

/// If a table's place is a PostgreSQL connection string: a URL for it with no password, fit to be
/// shown or stored. Nothing is kept of one that is not valid.
pub fn database_url(place: &Path) -> Option<String> {
    let given = place.to_str().filter(|given| is_connection_string(given))?;
    Some(ConnectionString::parse(given).map_or("postgres://...".into(), |parsed| parsed.shown))
}

fn table_name(given: &str) -> Result<String, String> {
    let table = ConnectionString::parse(given)?.settings.remove("table");
    table.ok_or_else(|| "name the table with `?table=NAME`".into())
}

/// What to call a table: its file's name with no ending, or its name in a database.
pub fn table_stem(place: &Path) -> String {
    match database_url(place) {
        Some(url) => table_name(&url).unwrap_or_default(),
        None if place == Path::new(STANDARD_INPUT) => "stdin".into(),
        None => place.file_stem().unwrap_or_default().to_string_lossy().into(),
    }
}

/// Rows have no order of their own, and a seed should pick the same ones each time.
pub(super) const ROW_ORDER: &str = "ORDER BY spillcheck_row::text COLLATE \"C\"";

/// A read-only transaction, and the name of the URL's table as it was given and as SQL writes it.
pub(super) fn begin(url: &str) -> Result<(Client, String, String), String> {
    let table = table_name(url)?;
    let mut client = Address::new(url)?.connect()?;
    let start = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC";
    client.batch_execute(start).map_err(|error| describe(&error, false))?;
    let written = table.splitn(2, '.').map(quoted).collect::<Vec<_>>().join(".");
    Ok((client, table, written))
}

pub(crate) fn read(url: &str, options: &ReadOptions) -> Result<Loaded, ReadError> {
    let shown = database_url(Path::new(url)).unwrap_or_default();
    let flawed = |cause: String| ReadError::File { path: shown.clone().into(), cause };
    let failed = |error| flawed(describe(&error, false));
    let (mut client, table, written) = begin(url).map_err(flawed)?;
    let statement = format!(
        "COPY (SELECT * FROM {written} AS spillcheck_row {ROW_ORDER}) TO STDOUT (FORMAT csv, HEADER)"
    );
    let mut rows = client.copy_out(&statement).map_err(failed)?;
    read_export(&mut rows, (&table, &shown), options)
}
