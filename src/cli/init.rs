use std::path::PathBuf;

use spillcheck::Error;

use super::exit::Exit;
use super::table_flags::TableFlags;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// CSV, a workbook, Parquet, JSON, Stata or SPSS; or its snapshots, with --unit
    #[arg(required = true, requires = "secret")]
    table: Vec<PathBuf>,
    /// The scenario's folder [default: the table's name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Generate rows of a like shape in place of the table's, so that the scenario can be shared
    #[arg(long)]
    synthetic: bool,
    /// Print what was proposed as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: TableFlags,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let proposal = args.flags.of_all(&args.table).init(args.out.as_deref(), args.synthetic)?;
    proposal.notes.iter().for_each(|note| terminal::warn(note));
    terminal::show(&proposal.output, args.json)
}
