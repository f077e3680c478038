//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::value_parser;
use spillcheck::{Error, Options, Scenario};

use super::bar::Bar;
use super::table_flags::TableFlags;

/// The seed under `--ci` and `test`, so that a build does not fail by chance.
pub const FIXED_SEED: u64 = 1;

pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

pub fn options(seed: Option<u64>, jobs: Option<u16>) -> Options {
    let mut options = Options::default();
    (options.seed, options.jobs) = (seed, jobs.map(usize::from));
    options.progress = Some(Arc::new(Bar::counting("games")));
    options
}

#[derive(clap::Args)]
#[command(next_help_heading = "With agents")]
pub struct AgentFlags {
    /// obedient, colluding, model:PROVIDER/NAME, exec:COMMAND, or none [default: the scenario's]
    #[arg(long)]
    defender: Option<String>,
    /// Let players outside this process, or a system or assistant on another machine, have your own table
    #[arg(long)]
    real_data: bool,
    /// Show a sandboxed agent this file or folder, read-only; repeats [default place: /agent]
    #[arg(long, value_name = "PATH[:PLACE]")]
    mount: Vec<String>,
    /// Limits and model settings for every agent [default: the scenario's agents/<role>.yaml]
    #[arg(long, value_name = "FILE")]
    agent_settings: Option<PathBuf>,
    /// The most requests to assistants, models and systems in all [default: 500 with an assistant]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_requests: Option<u64>,
    /// The most tokens that assistants and models may read and write in all
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_total_tokens: Option<u64>,
}

impl AgentFlags {
    pub fn options(&self, seed: Option<u64>, jobs: Option<u16>) -> Options {
        let mount = |given: &String| match given.rsplit_once(":/") {
            Some((path, place)) => (path.into(), Some(Path::new("/").join(place))),
            None => (given.into(), None),
        };
        let mut options = options(seed, jobs);
        options.defender = self.defender.clone();
        options.real_data = self.real_data;
        options.mounts = self.mount.iter().map(mount).collect();
        (options.max_requests, options.max_total_tokens) =
            (self.max_requests, self.max_total_tokens);
        options.agent_settings = self.agent_settings.clone();
        options
    }
}

#[derive(clap::Args)]
pub struct SweepFlags {
    /// Games for each attacker [default: until the verdict is settled]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    pub trials: Option<u64>,
    /// Threads to use. The results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    #[command(flatten)]
    agents: AgentFlags,
}

impl SweepFlags {
    pub fn options(&self, seed: Option<u64>) -> Options {
        self.agents.options(seed, self.jobs)
    }
}

/// What `search` and `harden` share.
#[derive(clap::Args)]
pub struct OneScenario {
    /// A built-in name, a scenario.yaml or its folder; or a table, with --secret
    scenario: PathBuf,
    /// A file, a preset, or a name in the scenario's policies/ [default: the scenario's]
    #[arg(long)]
    pub policy: Option<String>,
    /// Makes the result repeatable [default: from the operating system]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Where to write the results [default: sandbox/<scenario name>-<command>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as JSON, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    table: TableFlags,
}

impl OneScenario {
    /// The scenario and the output folder.
    pub fn load(&self, command: &str) -> Result<(Scenario, PathBuf), Error> {
        let table = self.table.of(&self.scenario);
        let scenario = match table.secrets.len() {
            0 => Scenario::load(&self.scenario)?,
            1 => table.scenarios()?.remove(0),
            _ => return Err(Error::Input(format!("`{command}` takes one --secret"))),
        };
        // A folder of its own, so that a check of what was found does not move it aside.
        let beside = format!("{}-{command}", scenario.default_out().display());
        Ok((scenario, self.out.clone().unwrap_or(beside.into())))
    }
}
