use std::path::PathBuf;
use std::sync::Arc;

use spillcheck::{Error, TableAudit};

use super::audit_flags::AuditFlags;
use super::bar::Bar;
use super::exit::Exit;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// CSV files and workbooks. Those that share a dimension's name count the same people
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Every figure is the nearest multiple of this
    #[arg(long, value_name = "N")]
    rounding: Option<u64>,
    /// A count below this is small
    #[arg(long, value_name = "K", default_value_t = 5)]
    min_count: u64,
    /// Whether a 0 is published as it is [default: as each file or sheet shows]
    #[arg(long, value_enum)]
    zeros: Option<Zeros>,
    /// List every cell of the full cross in the JSON, in place of the hidden ones
    #[arg(long)]
    inner: bool,
    /// Write the files again in this folder, with as few more cells hidden as can be found
    #[arg(long, value_name = "DIR")]
    protect: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    result: AuditFlags,
    /// One more label that marks a total; repeats
    #[arg(long, value_name = "LABEL", help_heading = READING)]
    total: Vec<String>,
    /// One more mark of a hidden cell; repeats
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = READING)]
    mark: Vec<String>,
    /// Each table is about other people, whatever its dimensions are called
    #[arg(long, help_heading = READING)]
    apart: bool,
    /// A dimension, by its name or a label, that is no other under new labels (repeatable)
    #[arg(long, value_name = "NAME", help_heading = READING)]
    distinct: Vec<String>,
    /// Only this sheet of a workbook, by name or number
    #[arg(long, value_name = "NAME", help_heading = READING)]
    sheet: Option<String>,
    /// What stands between cells: a sign, `tab` or `space`
    #[arg(long, value_name = "SIGN", help_heading = READING)]
    separator: Option<String>,
    /// The quotes around cells: double, single or none
    #[arg(long, value_name = "KIND", help_heading = READING)]
    quote: Option<String>,
    /// The text's encoding, such as windows-1250
    #[arg(long, value_name = "NAME", help_heading = READING)]
    encoding: Option<String>,
}

const READING: &str = "Reading";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Zeros {
    /// So a hidden cell is at least 1
    Shown,
    /// So a hidden cell may be 0
    Hidden,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut audit = TableAudit::default();
    (audit.rounding, audit.min_count) = (args.rounding, args.min_count);
    audit.shows_zeros = args.zeros.map(|it| it == Zeros::Shown);
    (audit.totals, audit.marks, audit.distinct) = (args.total, args.mark, args.distinct);
    (audit.apart, audit.inner, audit.protect) = (args.apart, args.inner, args.protect);
    (audit.read.sheet, audit.read.separator) = (args.sheet, args.separator);
    (audit.read.quote, audit.read.encoding) = (args.quote, args.encoding);
    audit.out = args.result.out(&args.files[0], "tables");
    audit.options.progress = Some(Arc::new(Bar::counting("cells")));
    let found = audit.run(&args.files)?;
    drop(audit);
    found.notes.iter().for_each(|note| terminal::warn(note));
    terminal::show(&found.output, args.json)?;
    args.result.junit.iter().try_for_each(|path| found.write_junit(path))?;
    Ok(args.result.exit(found.verdict))
}
