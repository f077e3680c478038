//! The flags of a command that plays one game.

use std::path::PathBuf;

use spillcheck::{Attacker, Error, Live, Output, Run, Scenario};

use super::assistant_flags::AssistantFlags;
use super::exit::Exit;
use super::flags::AgentFlags;
use super::system_flags::SystemFlags;
use super::terminal;

/// What `run` and `play` share.
#[derive(clap::Args)]
pub struct GameFlags {
    /// A built-in name, a scenario.yaml, or its folder
    scenario: PathBuf,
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
    #[command(flatten)]
    assistant: AssistantFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LiveMode {
    /// At this terminal, or from another with `spillcheck approvals`
    Cli,
    /// In a chat; set TELEGRAM_BOT_TOKEN, TELEGRAM_CHAT_ID and TELEGRAM_USER_ID
    Telegram,
}

impl GameFlags {
    pub fn play(&self, attacker: Option<Attacker>) -> Result<(Output, Exit), Error> {
        let scenario = Scenario::load(&self.scenario)?;
        let mut run = Run::default();
        run.policy = self.policy.clone();
        run.attacker = attacker;
        run.system = self.system.system();
        run.assistant = self.assistant.assistant();
        run.live = self.live.map(|mode| match mode {
            LiveMode::Cli => Live::Terminal,
            LiveMode::Telegram => Live::Telegram,
        });
        run.options = self.agents.options(self.seed, None);
        run.options.show_private = self.show_private;
        if run.system.is_some() || run.assistant.is_some() {
            terminal::on_interrupt("the game was not finished", run.options.cancel.clone());
        }
        let game =
            run.play(&scenario, self.out.clone().unwrap_or_else(|| scenario.default_out()))?;
        let report = game.report.inspect_err(|error| terminal::complain("no report", error));
        let exit = match game.is_finished && report.is_ok() {
            _ if self.fail_on_leak && game.leaked => Exit::Failed,
            true => Exit::Finished,
            false => Exit::Unfinished,
        };
        Ok((game.output, exit))
    }
}
