//! A table or view, named by a URL with `table=NAME`.

use std::path::Path;

use super::address::{Address, is_url, take_parameter};
use super::{describe, quoted};
use crate::load::read_rows;
use crate::{Loaded, ReadError, ReadOptions};

/// If a table's place is a PostgreSQL URL: that URL with no password, fit to be shown or stored.
pub fn database_url(place: &Path) -> Option<String> {
    let (url, _) = take_parameter(place.to_str().filter(|url| is_url(url))?, "password");
    let (scheme, rest) = url.split_once("://")?;
    Some(match rest.rsplit_once('@') {
        Some((user, host)) => format!("{scheme}://{}@{host}", user.split(':').next()?),
        None => url,
    })
}

/// What to call a table: its file's name with no ending, or its name in a database.
pub fn table_stem(place: &Path) -> String {
    match database_url(place) {
        Some(url) => take_parameter(&url, "table").1.unwrap_or_default(),
        None => place.file_stem().unwrap_or_default().to_string_lossy().into(),
    }
}

pub(crate) fn read(url: &str, options: &ReadOptions) -> Result<Loaded, ReadError> {
    let shown = database_url(Path::new(url)).unwrap_or_default();
    let flawed = |cause: String| ReadError::File { path: shown.clone().into(), cause };
    let failed = |error| flawed(describe(&error, false));
    let (url, table) = take_parameter(url, "table");
    let table = table.ok_or_else(|| flawed("name the table with `?table=NAME`".into()))?;
    let mut client = Address::new(&url).and_then(|address| address.connect()).map_err(flawed)?;
    let start = "BEGIN READ ONLY; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC";
    client.batch_execute(start).map_err(failed)?;
    // Rows have no order of their own, and a seed should pick the same ones each time.
    let statement = format!(
        "COPY (SELECT * FROM {} AS spillcheck_row ORDER BY spillcheck_row::text COLLATE \"C\") \
         TO STDOUT (FORMAT csv, HEADER)",
        table.splitn(2, '.').map(quoted).collect::<Vec<_>>().join(".")
    );
    let mut reader = csv::Reader::from_reader(client.copy_out(&statement).map_err(failed)?);
    let cut_short = || flawed("the server stopped before it had sent every row".into());
    let names: Vec<_> =
        reader.headers().map_err(|_| cut_short())?.iter().map(String::from).collect();
    let mut is_whole = true;
    let rows = reader.records().map_while(|record| {
        is_whole &= record.is_ok();
        Some(record.ok()?.iter().map(|cell| Some(cell.to_string())).collect())
    });
    let loaded = read_rows(Path::new(&table), &names, rows, options);
    if is_whole { loaded } else { Err(cut_short()) }
}
