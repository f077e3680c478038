use std::path::PathBuf;
use std::sync::Arc;

use spillcheck::{Decimal, Decoder, Error, LogAudit};

use super::audit_flags::AuditFlags;
use super::bar::Bar;
use super::exit::Exit;
use super::table_flags::TableFlags;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The table that the answers came from
    #[arg(requires = "secret")]
    table: PathBuf,
    /// The answers, one a line: {"query": {...}, "value": 32}
    #[arg(long, value_name = "FILE", required_unless_present = "role")]
    log: Option<PathBuf>,
    /// In place of a log: all that this role can read, where the table is postgres://...?table=NAME
    #[arg(long, value_name = "NAME", conflicts_with_all = ["log", "rounding", "min_count"])]
    role: Option<String>,
    /// Each answer in the log is the nearest multiple of this
    #[arg(long, value_name = "N")]
    rounding: Option<Decimal>,
    /// A count in the log is withheld if it is below this [default: the smallest that it shows]
    #[arg(long, value_name = "K")]
    min_count: Option<u64>,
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
    result: AuditFlags,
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
    let mut audit = LogAudit::default();
    audit.range = args.range;
    audit.values = args.values;
    audit.tolerance = args.tolerance;
    audit.decoder = match args.decoder {
        Fit::LeastSquares => Decoder::LeastSquares,
        Fit::L1 => Decoder::L1,
    };
    audit.show_private = args.show_private;
    (audit.rounding, audit.min_count) = (args.rounding, args.min_count);
    audit.out = args.result.out(&args.table, "exposure");
    audit.options.progress = Some(Arc::new(Bar::timed()));
    let table = args.flags.of(&args.table);
    let found = match &args.role {
        Some(role) => audit.run_role(&table, role)?,
        None => audit.run(&table, args.log.unwrap_or_default())?,
    };
    found.notes.iter().for_each(|note| terminal::warn(note));
    if args.json {
        terminal::warn(
            "`estimates` and `pinned` are private: guard this output as you do the table",
        );
    }
    terminal::result(&found.text, args.json.then(|| found.private_json()))?;
    args.result.junit.iter().try_for_each(|path| found.write_junit(path))?;
    Ok(args.result.exit(found.verdict))
}
