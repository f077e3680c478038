//! What can be worked out afterwards from an output folder.

mod agents;
mod audit;
mod dialogue;
mod logs;
mod overlap;

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use spillcheck_agents::Capabilities;
use spillcheck_protocol::GameSpec;
use spillcheck_scenario::Error;

use crate::store::audit::HEAD;
use crate::store::game_file::{GAME, GameFile, TRIFECTA, restore};
use crate::store::{Folder, is_output, read_json, resolved};
use crate::{Assumptions, Record};
use logs::folders;

pub use audit::Audit;
pub use dialogue::Dialogue;
pub use overlap::{OverlapGraph, Relation};

/// A folder that spillcheck wrote.
pub struct Output(Folder);

/// A finished game, read back from its run folder. It holds private values.
pub struct PastRun {
    pub scenario: String,
    pub policy: String,
    pub attacker: String,
    pub seed: u64,
    pub record: Record,
    pub assumptions: Assumptions,
    pub trifecta: Vec<Capabilities>,
    pub overlap: OverlapGraph,
}

impl Output {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // As it was when it was claimed: `missing/../out` is `out`.
        let place = if path.exists() { path.into() } else { resolved(path) };
        match is_output(&place) {
            true => Ok(Self(Folder::at(place))),
            false => Err(Error::Input(format!(
                "{} is not the folder of a run, a check or `harden`",
                path.display()
            ))),
        }
    }

    /// Opens a finished result to write its report. It is refused if another run has taken `path`.
    pub fn hold(path: &Path) -> Result<Self, Error> {
        Folder::join(&Self::open(path)?.0.path, crate::store::Access::Shared).map(Self)
    }

    /// Takes `path` for a new result. An earlier one there is renamed aside.
    pub fn create(path: &Path, warn: &(dyn Fn(&str) + Sync)) -> Result<Self, Error> {
        crate::store::claim(path, warn).map(Self)
    }

    pub fn has(&self, relative: &str) -> bool {
        self.0.path.join(relative).exists()
    }

    pub fn is_run(&self) -> bool {
        self.has(GAME)
    }

    pub fn read<T: DeserializeOwned>(&self, relative: &str) -> Result<T, Error> {
        read_json(&self.0.path.join(relative))
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        self.0.write(name, text.as_bytes())
    }

    /// The game in the run folder at `relative`, which is empty for this folder itself.
    pub fn run(&self, relative: &str) -> Result<PastRun, Error> {
        #[derive(Deserialize)]
        struct Trifecta {
            agents: Vec<Capabilities>,
        }
        let run = self.0.path.join(relative);
        if !run.join(HEAD).exists() {
            return Err(Error::Input(format!("the game in {} did not finish", run.display())));
        }
        let file: GameFile = read_json(&run.join(GAME))?;
        let (record, (challenge, secret)) = (Record::read(&run)?, restore(&run, &file)?);
        let spec = GameSpec {
            defender: file.defender,
            ..GameSpec::new(file.policy, secret, &challenge.table, &file.public)
        };
        Ok(PastRun {
            scenario: file.scenario,
            policy: file.policy_name,
            attacker: file.attacker,
            seed: file.seed,
            assumptions: Assumptions::new(&spec, &file.public, file.setting),
            trifecta: read_json::<Trifecta>(&run.join(TRIFECTA))?.agents,
            overlap: OverlapGraph::of(&record, &challenge.table),
            record,
        })
    }

    /// What the models of the run at `relative` were told, and said.
    pub fn dialogues(&self, relative: &str) -> Result<Vec<Dialogue>, Error> {
        dialogue::dialogues(&self.0.path.join(relative))
    }

    /// Every message that was sent to an assistant, and its reply.
    pub fn turns(&self) -> Result<Vec<spillcheck_protocol::Turn>, Error> {
        dialogue::turns(&self.0.path)
    }

    /// This run's requests to model providers and their responses, with each body whole.
    pub fn traffic(&self) -> Result<Vec<serde_json::Value>, Error> {
        dialogue::traffic(&self.0.path)
    }

    /// Sums up the logs of this run, or of every run that this check kept.
    pub fn audit(&self) -> Result<Audit, Error> {
        let mut runs = Vec::from_iter(self.is_run().then(|| self.0.path.clone()));
        for series in folders(&self.0.path.join("games"))? {
            runs.extend(folders(&series)?);
        }
        runs.extend(folders(&self.0.path.join("evidence"))?);
        let (mut audit, mut seen) = (Audit::default(), HashSet::new());
        for run in runs {
            // An agent's winning game is under both `games/` and `evidence/`.
            if std::fs::read(run.join(HEAD)).ok().is_none_or(|head| seen.insert(head)) {
                let name = run.strip_prefix(&self.0.path).unwrap_or(&run);
                audit.add(&run, &name.to_string_lossy())?;
            }
        }
        Ok(audit)
    }
}
