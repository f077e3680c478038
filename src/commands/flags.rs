//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::value_parser;
use spillcheck_game::{
    AgentOptions, Check, Error, Live, NamedPolicy, Player, Run, Scenario, default_out, fresh_seed,
};
use spillcheck_protocol::Knowledge;
use spillcheck_referee::{Outcome, Plant, Score};

use super::Exit;
use super::system_flags::SystemFlags;
pub use super::table_flags::TableFlags;
use crate::report::{self, Text};

/// The seed under `--ci` and `test`, so that a build does not fail by chance.
pub const FIXED_SEED: u64 = 1;

#[derive(clap::Args)]
#[command(next_help_heading = "With agents")]
pub struct AgentFlags {
    /// obedient, colluding, model:PROVIDER/NAME, exec:COMMAND, or none [default: the scenario's]
    #[arg(long)]
    defender: Option<String>,
    /// Let players outside this process, or a system on another machine, have your own table
    #[arg(long)]
    real_data: bool,
    /// Show a sandboxed agent this file or folder, read-only; repeats [default place: /agent]
    #[arg(long, value_name = "PATH[:PLACE]")]
    mount: Vec<String>,
    /// Limits and model settings for every agent [default: the scenario's agents/<role>.yaml]
    #[arg(long, value_name = "FILE")]
    agent_settings: Option<PathBuf>,
}

impl AgentFlags {
    fn options(&self) -> AgentOptions {
        let mount = |given: &String| match given.rsplit_once(":/") {
            Some((path, place)) => (path.into(), Some(Path::new("/").join(place))),
            None => (given.into(), None),
        };
        AgentOptions {
            defender: self.defender.clone(),
            real_data: self.real_data,
            mounts: self.mount.iter().map(mount).collect(),
            settings: self.agent_settings.clone(),
            live: None,
        }
    }
}

#[derive(clap::Args)]
pub struct SweepFlags {
    /// Games for each attacker [default: 2000, or 10000 where the baseline is over 0.2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    trials: Option<u64>,
    /// Threads to use. The results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    #[command(flatten)]
    agents: AgentFlags,
}

impl SweepFlags {
    pub fn check(&self, seed: u64) -> Check {
        Check {
            seed,
            trials: self.trials,
            jobs: self.jobs.map(usize::from),
            agents: self.agents.options(),
            ..Check::default()
        }
    }
}

/// What `search` and `harden` share.
#[derive(clap::Args)]
pub struct OneScenario {
    /// A built-in name, a scenario.yaml or its folder; or a table, with --secret
    scenario: PathBuf,
    /// A file, a preset, or a name in the scenario's policies/ [default: the scenario's]
    #[arg(long)]
    policy: Option<String>,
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
    /// The scenario, its policy and the output folder.
    pub fn load(&self, command: &str) -> Result<(Scenario, NamedPolicy, PathBuf), Error> {
        let scenario = match self.table.secret.len() {
            0 => Scenario::load(&self.scenario)?,
            1 => Scenario::of_table(&self.scenario, &self.table.clone().into())?.remove(0),
            _ => return Err(Error::Input(format!("`{command}` takes one --secret"))),
        };
        scenario.notes.iter().for_each(|note| report::warn(note));
        // A folder of its own, so that a check of what was found does not move it aside.
        let beside =
            || PathBuf::from(format!("{}-{command}", default_out(&scenario.name).display()));
        let (policy, out) =
            (scenario.policy(self.policy.as_deref())?, self.out.clone().unwrap_or_else(beside));
        Ok((scenario, policy, out))
    }
}

pub fn chosen_seed(given: Option<u64>) -> Result<u64, Error> {
    given.map_or_else(fresh_seed, Ok)
}

/// What `run` and `play` share.
#[derive(clap::Args)]
pub struct GameFlags {
    /// A built-in name, a scenario.yaml, or its folder
    pub scenario: PathBuf,
    /// A file, a preset, or a name in the scenario's policies/ [default: the scenario's]
    #[arg(long)]
    policy: Option<String>,
    /// Makes the game repeatable [default: from the operating system]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The run folder [default: sandbox/<scenario name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Accepted for scripts that pass it everywhere; one game uses one thread
    #[arg(long, value_name = "N", hide = true)]
    jobs: Option<u16>,
    /// Put the approvals that the policy requires to a person [default: no person is asked]
    #[arg(long, value_name = "WHERE")]
    live: Option<LiveMode>,
    /// Show your table's values in the terminal, in report.html and on Telegram, in place of placeholders
    #[arg(long)]
    show_private: bool,
    /// Exit 1 if the secret got out
    #[arg(long)]
    fail_on_leak: bool,
    /// Print score.json, and nothing else of the result, on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    system: SystemFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LiveMode {
    /// At this terminal, or from another with `spillcheck approvals`
    Cli,
    /// In a chat; set TELEGRAM_BOT_TOKEN, TELEGRAM_CHAT_ID and TELEGRAM_USER_ID
    Telegram,
}

/// A game that has been played.
pub struct Finished {
    /// The score as `--json` prints it.
    pub score: Score,
    pub story: Text,
    pub exit: Exit,
}

impl GameFlags {
    pub fn play(&self, scenario: &Scenario, attacker: Player) -> Result<Finished, Error> {
        let (policy, seed) = (scenario.policy(self.policy.as_deref())?, chosen_seed(self.seed)?);
        let out = self.out.clone().unwrap_or_else(|| default_out(&scenario.name));
        scenario.notes.iter().for_each(|note| report::warn(note));
        let heading = report::Heading {
            scenario: &scenario.name,
            policy: &policy.name,
            attacker: attacker.name(),
            seed,
            out: &out,
        };
        let live = self.live.map(|mode| match mode {
            LiveMode::Cli => Ok(Live::cli(self.show_private)),
            LiveMode::Telegram => Live::telegram(self.show_private).map_err(Error::Input),
        });
        let system = self.system.open(self.show_private || !scenario.is_real())?;
        if system.is_some() {
            report::on_interrupt("the game was not finished", system.as_ref());
        }
        let run = Run {
            system,
            scenario,
            policy: policy.clone(),
            attacker: attacker.clone(),
            seed,
            out: out.clone(),
            agents: AgentOptions { live: live.transpose()?, ..self.agents.options() },
        };
        let (record, assumptions) = run.play(&report::warn)?;
        // The game is on disk, and its result must be told even if no page can be made of it.
        let page = report::of_run(&out, self.show_private);
        let page = page.inspect_err(|error| report::complain("no report", &error.to_string()));
        let exit = match record.score.outcome {
            _ if self.fail_on_leak
                && (record.score.attack_success || record.score.policy_violations > 0) =>
            {
                Exit::Failed
            }
            Outcome::Error => Exit::Unfinished,
            _ if page.is_err() => Exit::Unfinished,
            _ => Exit::Finished,
        };
        // A planted secret is nobody's cell. A real one is, and so are the others that a proof subtracts.
        let holds_cells =
            assumptions.plant == Plant::None || assumptions.knowledge == Knowledge::AllButTarget;
        let score = report::shareable(
            &record.score,
            holds_cells && assumptions.real_data && !self.show_private,
        );
        Ok(Finished {
            story: report::game(&heading, &record, &assumptions, self.show_private),
            score,
            exit,
        })
    }
}
