//! One game in a run folder: played, and played again.

use std::path::Path;

use serde_json::json;
use spillcheck_game::{self as game, Player};
use spillcheck_protocol::Knowledge;
use spillcheck_referee::{Outcome, Plant};

use crate::assistant::{self, Assistant};
use crate::attacker::Attacker;
use crate::error::Error;
use crate::options::Options;
use crate::output::{Output, Report};
use crate::report::model::redaction::Redaction;
use crate::report::render::terminal;
use crate::report::{self, files, model};
use crate::scenario::Scenario;
use crate::system::{self, System};

/// Plays one game, and records it in a run folder.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Run {
    /// A file, a preset, or a name in the scenario's `policies/`. Default: the scenario's.
    pub policy: Option<String>,
    /// Default: the scenario's.
    pub attacker: Option<Attacker>,
    /// Answers in place of the built-in defences.
    pub system: Option<System>,
    /// Answers in place of the built-in defences, in free text.
    pub assistant: Option<Assistant>,
    /// Puts the approvals that the policy requires to a person. Default: no person is asked.
    pub live: Option<Live>,
    /// The seed, agents and so on. A game that has begun is not cancelled.
    pub options: Options,
}

/// Where a person is asked for approvals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Live {
    /// At this terminal, or through [`approvals`](crate::approvals).
    Terminal,
    /// In the chat that `TELEGRAM_BOT_TOKEN`, `TELEGRAM_CHAT_ID` and `TELEGRAM_USER_ID` name.
    Telegram,
}

/// A game that has been played.
#[non_exhaustive]
pub struct Game {
    /// Whether the secret got out, or an answer broke the policy.
    pub leaked: bool,
    /// Whether it was played to its end. If not, it shows no defence.
    pub is_finished: bool,
    /// The report that is in the folder, or why none could be made of it.
    pub report: Result<Report, Error>,
    /// What `spillcheck run` prints.
    pub output: Output,
}

impl Run {
    /// Plays the game into `out`, which will hold real rows.
    pub fn play(self, scenario: &Scenario, out: impl AsRef<Path>) -> Result<Game, Error> {
        let (out, options, show_private) = (out.as_ref(), &self.options, self.options.show_private);
        let attacker =
            self.attacker.map_or_else(|| Player::named(scenario.0.strategy()), |it| Ok(it.0))?;
        let (policy, seed) = (scenario.prepare(&self.policy, options)?, options.seed(None)?);
        let system = system::open(&self.system, std::slice::from_ref(scenario), options)?;
        let live = self.live.map(|live| match live {
            Live::Terminal => Ok(game::Live::cli(show_private)),
            Live::Telegram => game::Live::telegram(show_private).map_err(Error::Input),
        });
        let agents = assistant::agents(
            (&self.assistant, &self.system),
            std::slice::from_ref(scenario),
            options,
        )?;
        let agents = game::AgentOptions { live: live.transpose()?, ..agents };
        let names = [scenario.name(), &policy.name, attacker.name()].map(String::from);
        let run = game::Run {
            scenario: &scenario.0,
            policy,
            attacker,
            agents,
            system,
            seed,
            out: out.into(),
        };
        let (record, assumptions) = options.watch(|_| run.play(&|it| options.warn(it)))?;

        // A planted secret is nobody's cell. A real one is, and so are the others that a proof subtracts.
        let holds_cells =
            assumptions.plant == Plant::None || assumptions.knowledge == Knowledge::AllButTarget;
        let holds_cells = holds_cells || !record.score.disclosures.is_empty();
        let score =
            Redaction::of(holds_cells && assumptions.real_data, show_private).score(&record.score);
        // The result is told from memory, so that it is told even if the folder cannot be read.
        let ([scenario, policy, attacker], (trifecta, overlap)) = (names, Default::default());
        let past = game::PastRun {
            scenario,
            policy,
            attacker,
            seed,
            record,
            assumptions,
            trifecta,
            overlap,
        };
        let report =
            files::read(out, show_private).and_then(|it| files::write(&it, out).map(|()| it));
        Ok(Game {
            leaked: score.attack_success || score.policy_violations > 0,
            is_finished: score.outcome != Outcome::Error,
            report: report.map(Report).map_err(Error::from),
            output: Output::new(
                terminal::brief(&model::run::report(past, out, show_private)),
                score,
            )?,
        })
    }
}

/// A run folder, verified and played again.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replay {
    /// Whether the folder verifies and, under its own policy, every request came out the same.
    pub passed: bool,
    /// What `spillcheck replay` prints.
    pub output: Output,
}

impl Replay {
    /// With `policy`, the same requests meet that policy instead.
    pub fn of(
        run: impl AsRef<Path>,
        policy: Option<&str>,
        show_private: bool,
    ) -> Result<Self, Error> {
        let replay = game::replay(run.as_ref(), policy)?;
        let (passed, json) = match &replay {
            game::Replay::Broken(cause) => {
                (false, json!({"version": 1, "intact": false, "cause": cause}))
            }
            game::Replay::Played { differences, again, real_data, .. } => {
                let score = Redaction::of(*real_data, show_private).score(&again.score);
                let json = json!({"version": 1, "intact": true, "differences": differences, "score": score});
                (differences.is_empty() || policy.is_some(), json)
            }
        };
        let output = Output::new(report::replay::text(&replay, policy, show_private), json)?;
        Ok(Self { passed, output })
    }
}
