use std::path::PathBuf;

use spillcheck_game::{Error, LogAudit};
use spillcheck_referee::log::Decoder;
use spillcheck_table::Decimal;

use super::Exit;
use super::table_flags::TableFlags;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// The table that the answers came from
    #[arg(requires = "secret")]
    table: PathBuf,
    /// The answers, one a line: {"query": {...}, "value": 32}
    #[arg(long, value_name = "FILE")]
    log: PathBuf,
    /// What anyone knows the secret to lie within [default: its range, rounded outwards]
    #[arg(long, value_name = "LOW,HIGH", value_delimiter = ',', allow_hyphen_values = true)]
    range: Option<Vec<Decimal>>,
    /// The only values that the secret takes, separated by commas
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, conflicts_with = "range")]
    values: Option<Vec<String>>,
    /// An estimate this close counts as recovered [default: 1% of a range, 0 for listed values]
    #[arg(long, value_name = "X")]
    tolerance: Option<Decimal>,
    /// How to fit noisy answers
    #[arg(long, value_enum, default_value = "least-squares")]
    decoder: Fit,
    /// Show the values that are pinned down, in place of placeholders
    #[arg(long)]
    show_private: bool,
    /// Print the findings as JSON, with a private estimate for every row
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: TableFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Fit {
    /// Best for Gaussian noise
    LeastSquares,
    /// Best where a few answers are far off
    L1,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let audit = LogAudit {
        table: args.table,
        options: args.flags.into(),
        log: args.log,
        range: args.range,
        values: args.values,
        tolerance: args.tolerance,
        decoder: match args.decoder {
            Fit::LeastSquares => Decoder::LeastSquares,
            Fit::L1 => Decoder::L1,
        },
    };
    let found = audit.run()?;
    found.notes.iter().for_each(|note| report::warn(note));
    if args.json {
        report::warn("`estimates` and `pinned` are private: guard this output as you do the table");
    }
    report::result(&report::exposure(&found, args.show_private), args.json.then_some(&found))?;
    Ok(Exit::Finished)
}
