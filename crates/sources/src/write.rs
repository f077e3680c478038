use std::fmt::Write as _;
use std::io::{self, Write};

use spillcheck_table::{Table, Value};

/// Writes the rows in play: UTF-8, commas, one header row, and nothing in a missing cell.
pub fn write_csv(table: &Table, out: impl Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(table.names())?;
    let mut digits = String::new();
    for row in table.live().iter() {
        for column in table.columns() {
            match column.value(row) {
                Value::Number(number) => {
                    digits.clear();
                    write!(digits, "{number}").map_err(io::Error::other)?;
                    writer.write_field(&digits)?;
                }
                value => writer.write_field(value.as_text().unwrap_or_default())?,
            }
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}
