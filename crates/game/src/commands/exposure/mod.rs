//! Reads a table and the answers that are out about it, for the referee to analyse.

mod log_file;
mod role;

use std::path::PathBuf;

use serde::Serialize;
use spillcheck_protocol::{Name, Version};
use spillcheck_referee::Verdict;
use spillcheck_referee::log::{Decoder, Findings, Log, Unused, restating_column};
use spillcheck_scenario::{Error, TableOptions, load_as_is};
use spillcheck_sources::{database_url, read_role};
use spillcheck_table::{Column, Decimal};

use crate::progress::{Progress, Unheard};
pub use role::{RoleAccess, ViewLine};

/// What to analyse. The range, values and tolerance default as they do in a scenario.
pub struct LogAudit {
    pub table: PathBuf,
    pub options: TableOptions,
    pub log: PathBuf,
    pub range: Option<Vec<Decimal>>,
    pub values: Option<Vec<String>>,
    pub tolerance: Option<Decimal>,
    pub decoder: Decoder,
}

/// How the answers were released.
#[derive(Default)]
#[non_exhaustive]
pub struct Releases {
    /// Each answer in the log is the nearest multiple of this.
    pub rounding: Option<Decimal>,
    /// A count is withheld if it is below this.
    pub min_count: Option<u64>,
    /// In place of the log: all that this role of the table's database can read.
    pub role: Option<String>,
}

#[derive(Serialize)]
pub struct LogReport {
    version: Version,
    pub verdict: Verdict,
    /// What may give away more than was found.
    pub untested: Vec<String>,
    pub secret: Name,
    pub public: Vec<Name>,
    pub tolerance: Decimal,
    #[serde(flatten)]
    pub findings: Findings,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<RoleAccess>,
    /// What the owner should know of how the table was read.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// The tolerance, unless it is the default, which tells of the table's range.
    #[serde(skip)]
    pub stated_tolerance: Option<Decimal>,
    /// For a role, whose table's rows have no numbers: the first public column that names each.
    #[serde(skip)]
    pub identifier: Option<Column>,
}

impl LogAudit {
    pub fn run(self) -> Result<LogReport, Error> {
        self.run_on(&Releases::default(), &Unheard)
    }

    pub fn run_on(self, releases: &Releases, progress: &dyn Progress) -> Result<LogReport, Error> {
        let url = self.table.to_str().zip(database_url(&self.table));
        if releases.role.is_some() && url.is_none() {
            return Err(Error::Input(
                "--role needs a table in PostgreSQL: postgres://HOST/DATABASE?table=NAME".into(),
            ));
        }
        let stated = (self.range, self.tolerance);
        let data = load_as_is(&self.table, &self.options, stated, self.values.as_deref())?;
        let mut log = Log::new(&data.table, &data.public, &data.secret, &data.prior);
        log.set_rounding(releases.rounding);
        log.set_min_count(releases.min_count);
        let (mut role, name) = match releases.role.as_ref().zip(url) {
            Some((role, (url, shown))) => {
                progress.begin("reading the role's views", 0);
                let restates = |names: &[_], cells: &[_]| {
                    restating_column(&data.table, &data.secret, names, cells)
                };
                let readable = read_role(url, role, &data.secret, data.table.height(), &restates);
                let entered = readable.and_then(|it| RoleAccess::enter(role, it, &data, &mut log));
                (Some(entered.map_err(|cause| Error::Input(format!("{shown}: {cause}")))?), shown)
            }
            None => log_file::enter(&self.log, &data.table, &mut log, progress)
                .map(|()| (None, self.log.display().to_string()))?,
        };
        progress.begin("solving", 0);
        let findings = log
            .findings(self.decoder)
            .map_err(|cause| Error::Unfinished(format!("{name}: {cause}")))?;
        if findings.answers == 0 && role.is_none() {
            return Err(Error::Input(format!("{name}: the log holds no answer")));
        }
        role.iter_mut().for_each(|role| advise(role, &findings));
        let untested = untested(&findings, role.as_ref());
        let verdict = match role.as_ref() {
            role if findings.shows_leak() || role.is_some_and(|it| !it.outright.is_empty()) => {
                Verdict::Leak
            }
            _ if untested.is_empty() => Verdict::NoLeakFound,
            _ => Verdict::Inconclusive,
        };
        let (secret, tolerance) = (data.secret.name().clone(), data.prior.tolerance.trimmed());
        let mut public = data.public.iter().filter_map(|name| data.table.column(name));
        let is_key = |it: &&Column| it.domain().len() == data.table.height();
        let identifier = role.as_ref().and_then(|_| public.find(is_key)).cloned();
        Ok(LogReport {
            version: Version,
            verdict,
            untested,
            secret,
            public: data.public,
            tolerance,
            findings,
            role,
            notes: data.notes,
            stated_tolerance: self.tolerance,
            identifier,
        })
    }
}

fn advise(role: &mut RoleAccess, findings: &Findings) {
    findings.extremes.iter().for_each(|it| role.revoke([it.line].into_iter()));
    let proofs = findings.pinned.iter().map(|it| (it.row, it.proof.as_slice()));
    for (row, proof) in proofs.chain(findings.pinned_totals.iter().map(|&row| (row, &[][..]))) {
        let holding = role.lines.iter().filter(|it| proof.is_empty() && it.members.contains(row));
        let lines: Vec<_> =
            proof.iter().map(|it| it.line).chain(holding.map(|it| it.line)).collect();
        role.revoke(lines.into_iter());
    }
}

fn untested(findings: &Findings, role: Option<&RoleAccess>) -> Vec<String> {
    let name = |lines: &[usize]| match role {
        Some(role) => format!("view `{}`", role.lines[lines[0] - 1].view),
        None if lines.len() == 1 => format!("line {}", lines[0]),
        None => format!("{} lines from line {}", lines.len(), lines[0]),
    };
    let unused = [
        (Unused::PrivateColumn, "another private column is used"),
        (Unused::NotLinear, "it is no sum or rank over known rows"),
        (
            Unused::NoRows,
            "it has an answer, but its filter matches no row. Check how its values are spelled",
        ),
    ];
    let unused = unused
        .iter()
        .filter_map(|(kind, why)| Some(format!("{}: {why}", name(findings.unused.get(kind)?))));
    let differing = (!findings.exact).then(|| {
        format!("{}: the table gives another answer, so nothing certain was drawn. If answers are rounded, give --rounding", name(&findings.differing))
    });
    let unsettled = (findings.unsettled > 0).then(|| {
        format!(
            "the search for bounds stopped at its limit, and left {} of {} rows unsettled. No sum pins them",
            findings.unsettled, findings.rows
        )
    });
    role.iter()
        .flat_map(|it| it.untested.clone())
        .chain(unused)
        .chain(differing)
        .chain(unsettled)
        .collect()
}
