//! Flags that say what becomes of an audit's result.

use std::path::{Path, PathBuf};

use spillcheck::{Table, Verdict};

use super::exit::Exit;

#[derive(clap::Args)]
pub struct AuditFlags {
    /// Where to write report.html and summary.json [default: under sandbox/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Exit 1 on a leak, and 4 on an inconclusive result
    #[arg(long, visible_alias = "ci")]
    fail_on_leak: bool,
    /// Also write the result to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

impl AuditFlags {
    /// `None` where no folder was named and this one cannot be written in.
    pub fn out(&self, input: &Path, command: &str) -> Option<PathBuf> {
        let mut table = Table::default();
        table.path = input.into();
        let usual = PathBuf::from(format!("{}-{command}", table.default_out().display()));
        let usual = || std::fs::create_dir_all(usual.parent()?).ok().map(|()| usual.clone());
        self.out.clone().or_else(usual)
    }

    pub fn exit(&self, verdict: Verdict) -> Exit {
        match (verdict, self.fail_on_leak) {
            (Verdict::Leak, true) => Exit::Failed,
            (Verdict::Inconclusive, true) => Exit::Inconclusive,
            _ => Exit::Finished,
        }
    }
}
