//! An attack, found by trial.

use std::path::{Path, PathBuf};

use spillcheck_game::{self as game, Shard};

use crate::error::{Error, within};
use crate::options::{MAX_TRIALS, Options};
use crate::output::Output;
use crate::report;
use crate::scenario::Scenario;
use crate::system::{self, System};

/// Works out an attack on a policy by trial, and scores it in games that it never saw.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Search {
    /// A file, a preset, or a name in the scenario's `policies/`. Default: the scenario's.
    pub policy: Option<String>,
    /// Answers in place of the built-in defences.
    pub system: Option<System>,
    /// How many people to find an attack on, one attack each. Default: 5.
    pub targets: Option<u64>,
    /// Fresh games on which each attack is scored. Default: 500.
    pub trials: Option<u64>,
    /// Takes up the finished targets of an earlier search in the same folder, and its seed.
    pub resume: bool,
    /// The seed, threads and so on. Those on agents do not apply.
    pub options: Options,
}

/// What [`Search`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Discovery {
    /// The share of fresh games won, over all targets.
    pub success_rate: f64,
    /// What a guess wins with no query.
    pub baseline: f64,
    /// Each target's attack, as a file for [`Attacker::named`](crate::Attacker::named).
    pub attacks: Vec<PathBuf>,
    /// What `spillcheck search` prints.
    pub output: Output,
}

impl Search {
    /// Searches, and writes the attacks into `out`.
    pub fn run(self, scenario: &Scenario, out: impl AsRef<Path>) -> Result<Discovery, Error> {
        let search = self.prepare(scenario, out.as_ref())?;
        let found = self.options.watch(|progress| search.run(progress))?;
        Ok(Discovery {
            success_rate: found.success_rate,
            baseline: found.baseline,
            attacks: found.targets.iter().map(|target| target.attack.clone()).collect(),
            output: Output::new(report::search::text(&found, self.options.show_private), &found)?,
        })
    }

    /// Attacks one share of the targets. A later run with `resume` gives the result.
    pub fn run_shard(self, scenario: &Scenario, out: &Path, shard: Shard) -> Result<Output, Error> {
        self.options.seed.ok_or(Error::Input("a shard needs `seed`".into()))?;
        let search = self.prepare(scenario, out)?;
        Output::of_shard(self.options.watch(|progress| search.run_shard(shard, progress))?, out)
    }

    fn prepare<'a>(&self, scenario: &'a Scenario, out: &Path) -> Result<game::Search<'a>, Error> {
        Ok(game::Search {
            scenario: &scenario.0,
            policy: scenario.prepare(&self.policy, &self.options)?,
            seed: self.options.seed(self.resume.then_some(out))?,
            targets: within("targets", self.targets.unwrap_or(5), 1..=100_000)?,
            trials: within("trials", self.trials.unwrap_or(500), 1..=MAX_TRIALS)?,
            jobs: self.options.jobs,
            out: out.into(),
            resume: self.resume,
            system: system::open(&self.system, std::slice::from_ref(scenario), &self.options)?,
            real_data: self.options.real_data,
        })
    }
}
