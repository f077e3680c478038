use std::path::PathBuf;

use spillcheck_game::{Error, init};

use super::Exit;
use super::table_flags::TableFlags;
use crate::report::{self, Text};

#[derive(clap::Args)]
pub struct Args {
    /// CSV, TSV, an Excel workbook, Parquet or JSON Lines
    #[arg(requires = "secret")]
    table: PathBuf,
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
    let proposal = init(&args.table, &args.flags.into(), args.out.as_deref(), args.synthetic)?;
    proposal.notes.iter().for_each(|note| report::warn(note));
    let mut text = Text::default();
    text.line(format!("Read {} rows and {} columns.", proposal.rows, proposal.columns.len()));
    text.table(
        proposal
            .columns
            .iter()
            .map(|column| vec![column.name.to_string(), column.role.into(), column.shape.clone()]),
    );
    text.line(format!("Wrote {} and {}.", proposal.scenario.display(), proposal.policy.display()));
    text.line(format!(
        "Make the policy say what your service does, then run: spillcheck check {}",
        report::quoted(&proposal.scenario)
    ));
    report::result(&text, args.json.then_some(&proposal))?;
    Ok(Exit::Finished)
}
