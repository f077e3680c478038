//! What can be worked out afterwards from an output folder.

mod agents;
mod audit;
mod overlap;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use spillcheck_agents::Capabilities;
use spillcheck_protocol::GameSpec;

use crate::folder::audit::HEAD;
use crate::folder::setup::{GAME, GameFile, TRIFECTA};
use crate::folder::{Folder, is_output};
use crate::replay::{read_json, restore};
use crate::{Assumptions, Error, Record};
pub use audit::Audit;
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
        let place = if path.exists() { path.into() } else { crate::mounts::resolved(path) };
        match is_output(&place) {
            true => Ok(Self(Folder { path: place })),
            false => Err(Error::Input(format!(
                "{} is not the folder of a run, a check or `harden`",
                path.display()
            ))),
        }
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

/// What a folder holds, with game 2 before game 10. One that is not there holds nothing.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut paths = match std::fs::read_dir(folder) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        entries => entries
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(Error::reading(folder))?,
    };
    let number = |path: &Path| path.file_name()?.to_str()?.parse::<u64>().ok();
    paths.sort_by_key(|path| (number(path), path.clone()));
    Ok(paths)
}

fn folders(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(entries(folder)?.into_iter().filter(|path| path.is_dir()).collect())
}
