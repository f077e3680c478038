//! Flags that say how to read a table, and what its columns are.

use std::path::{Path, PathBuf};

use spillcheck::{ReadOptions, Table};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "With a table")]
pub struct TableFlags {
    /// The column to protect
    #[arg(long, value_name = "COLUMN")]
    secret: Vec<String>,
    /// The columns an attacker could know, separated by commas [default: all but the secret]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires = "secret")]
    public: Option<Vec<String>>,
    /// Rows that share this column's value are one person
    #[arg(long, value_name = "COLUMN", requires = "secret")]
    unit: Option<String>,
    /// Rows with one value of this column are the table at that time; or `none`
    #[arg(long, value_name = "COLUMN", requires = "secret")]
    time: Option<String>,
    /// Read this column as text, whatever it holds
    #[arg(long, value_name = "COLUMN", requires = "secret")]
    text: Vec<String>,
    /// A workbook's sheet, by name or number [default: the only one]
    #[arg(long, value_name = "NAME", requires = "secret")]
    sheet: Option<String>,
    /// What stands between cells: a sign, `tab` or `space` [default: found among , ; | and tab]
    #[arg(long, value_name = "SIGN", requires = "secret")]
    separator: Option<String>,
    /// The quotes around cells: double, single or none [default: found from the first line]
    #[arg(long, value_name = "KIND", requires = "secret")]
    quote: Option<String>,
    /// The text's encoding, such as windows-1250 [default: UTF-8, UTF-16 or Windows-1252]
    #[arg(long, value_name = "NAME", requires = "secret")]
    encoding: Option<String>,
    /// The line of the column names, or 0 for none [default: the first below any titles]
    #[arg(long, value_name = "N", requires = "secret")]
    header_row: Option<u64>,
    /// The decimal mark in numbers such as 1,234: point or comma
    #[arg(long, value_name = "MARK", requires = "secret")]
    decimal: Option<String>,
    /// The order in dates such as 03/04/2024: dmy, mdy or ymd
    #[arg(long, value_name = "ORDER", requires = "secret")]
    dates: Option<String>,
    /// One more spelling of a missing cell, such as -999; repeats
    #[arg(long, value_name = "TEXT", allow_negative_numbers = true, requires = "secret")]
    missing: Vec<String>,
    /// The same for one column, such as smoker=99; repeats
    #[arg(long, value_name = "COLUMN=TEXT", value_parser = column_and_mark, requires = "secret")]
    missing_in: Vec<(String, String)>,
    /// Number the columns whose name repeats: pay, pay_2
    #[arg(long, requires = "secret")]
    rename_duplicates: bool,
}

fn column_and_mark(given: &str) -> Result<(String, String), &'static str> {
    let (column, mark) = given.split_once('=').ok_or("write it as COLUMN=TEXT")?;
    Ok((column.into(), mark.into()))
}

impl TableFlags {
    /// A table, and then its later snapshots.
    pub fn of_all(&self, paths: &[PathBuf]) -> Table {
        let mut table = self.of(&paths[0]);
        table.snapshots = paths[1..].into();
        table
    }

    pub fn of(&self, path: &Path) -> Table {
        let (flags, mut table) = (self.clone(), Table::default());
        (table.path, table.secrets) = (path.into(), flags.secret);
        (table.public, table.unit, table.time) = (flags.public, flags.unit, flags.time);
        table.read = ReadOptions {
            sheet: flags.sheet,
            separator: flags.separator,
            quote: flags.quote,
            encoding: flags.encoding,
            header_row: flags.header_row,
            decimal: flags.decimal,
            dates: flags.dates,
            missing: flags.missing,
            missing_in: Default::default(),
            text: flags.text,
            rename_duplicates: flags.rename_duplicates,
        };
        for (column, mark) in flags.missing_in {
            table.read.missing_in.entry(column).or_default().push(mark);
        }
        table
    }
}
