//! Flags that say how to read a table, and what its columns are.

use spillcheck_game::TableOptions;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "With a table")]
pub struct TableFlags {
    /// The column to protect
    #[arg(long, value_name = "COLUMN")]
    pub secret: Vec<String>,
    /// The columns an attacker could know, separated by commas [default: all but the secret]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires = "secret")]
    public: Option<Vec<String>>,
    /// Rows that share this column's value are one person
    #[arg(long, value_name = "COLUMN", requires = "secret")]
    unit: Option<String>,
    /// Read this column as text, whatever it holds
    #[arg(long, value_name = "COLUMN", requires = "secret")]
    text: Vec<String>,
}

impl From<TableFlags> for TableOptions {
    fn from(TableFlags { secret, public, unit, text }: TableFlags) -> Self {
        Self { secrets: secret, public, unit, text }
    }
}
