//! The most useful policy in which no leak is found.

use std::path::{Path, PathBuf};

use spillcheck_game as game;
use spillcheck_referee::Verdict;

use crate::error::{Error, within};
use crate::options::Options;
use crate::output::{Output, Report};
use crate::report::render::terminal;
use crate::report::{files, model};
use crate::scenario::Scenario;

/// Looks for the most useful variation of a policy in which no leak is found.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Harden {
    /// The policy to start from. Default: the scenario's.
    pub policy: Option<String>,
    /// No policy is tried that preserves less than this share of useful work. Default: 0.5.
    pub min_useful: Option<f64>,
    /// Games for each attacker in the check that confirms a policy. Default: as for a check.
    pub trials: Option<u64>,
    /// Tries only rules that need no history of queries.
    pub stateless: bool,
    /// The table that PostgreSQL views read. Default: the scenario's name.
    pub table_name: Option<String>,
    /// Takes up the finished games of an earlier run in the same folder, and its seed.
    pub resume: bool,
    /// The seed, threads and so on. The result holds no cell, even under `show_private`.
    pub options: Options,
}

/// What [`Harden`] found.
#[non_exhaustive]
pub struct Hardened {
    /// The file of the policy that passed, if a useful one did.
    pub policy: Option<PathBuf>,
    /// `NoLeakFound`, or else the verdict on the policy that came closest.
    pub verdict: Verdict,
    /// Whether a ceiling proves that policy. If not, it has only held against these attackers.
    pub proved: bool,
    /// The report, which is also in the folder.
    pub report: Report,
    /// What `spillcheck harden` prints.
    pub output: Output,
}

impl Harden {
    /// Tries policies, and writes the result into `out`.
    pub fn run(self, scenario: &Scenario, out: impl AsRef<Path>) -> Result<Hardened, Error> {
        let (out, options) = (out.as_ref(), &self.options);
        let min_useful = within("min_useful", self.min_useful.unwrap_or(0.5), 0.0..=1.0)?;
        let policy = scenario.prepare(&self.policy, options)?;
        let check = options.check(options.seed(self.resume.then_some(out))?, self.trials)?;
        let harden =
            game::Harden { scenario: &scenario.0, policy, check, min_useful, out: out.into() };
        let mut how = game::HardenOptions::default();
        (how.stateless, how.table_name, how.resume) =
            (self.stateless, self.table_name, self.resume);
        let found = options.watch(|progress| harden.run_with(&how, progress))?;
        let report = model::harden::report(scenario.name(), &found, min_useful, out);
        files::store(&report, out)?;
        files::write(&report, out)?;
        let output = Output::new(terminal::brief(&report), &found)?;
        Ok(Hardened {
            policy: found.policy,
            verdict: found.verdict,
            proved: found.proved,
            report: Report(report),
            output,
        })
    }
}
