//! Finished games, kept under `progress/` so that a check can be resumed.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use spillcheck_protocol::Version;

use super::sweep::Sweep;
use crate::Error;
use crate::folder::{Folder, is_output};

const INPUTS: &str = "progress/inputs.json";
const GAMES: &str = "progress/games.jsonl";

/// What the kept games are games of.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    pub version: Version,
    pub seed: u64,
    /// Of everything else that decides the results.
    pub inputs_sha256: String,
}

/// A run of consecutive games of one attacker against one policy.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Batch {
    /// The position of the scenario and policy among those checked, and of the attacker there.
    pub place: (usize, usize),
    pub games: std::ops::Range<u64>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    version: Version,
    batch: Batch,
    sweep: Sweep,
}

/// With no folder, it keeps nothing.
#[derive(Default)]
pub(super) struct Checkpoint {
    done: HashMap<Batch, Sweep>,
    log: Option<(Folder, Mutex<File>)>,
}

impl Identity {
    /// That of the check in `out`, if there is one.
    pub fn stored(out: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(out.join(INPUTS)).ok().filter(|_| is_output(out))?)
            .ok()
    }
}

impl Checkpoint {
    /// Takes up the games that `folder` holds, which are none if it was just claimed.
    pub fn open(folder: &Folder, identity: &Identity) -> Result<Self, Error> {
        folder.make_dir("progress")?;
        folder.write_json(INPUTS, identity)?;
        let kept = std::fs::read(folder.path.join(GAMES)).unwrap_or_default();
        // A line that a kill cut short does not parse, so its games are played again.
        let entries =
            kept.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let done = entries.map(|entry: Entry| (entry.batch, entry.sweep)).collect();
        let mut file = folder.append(GAMES)?;
        if kept.last().is_some_and(|&last| last != b'\n') {
            file.write_all(b"\n").map_err(Error::writing(&folder.path))?;
        }
        Ok(Self { done, log: Some((folder.clone(), Mutex::new(file))) })
    }

    pub fn games_kept(&self) -> u64 {
        // A check that was extended has a short batch and a full one of the same games.
        let mut longest: HashMap<_, u64> = HashMap::new();
        for (batch, sweep) in &self.done {
            let games = longest.entry((batch.place, batch.games.start)).or_default();
            *games = sweep.tally.trials.max(*games);
        }
        longest.values().sum()
    }

    pub fn kept(&self, batch: &Batch) -> Option<Sweep> {
        self.done.get(batch).cloned()
    }

    /// A batch with a failed game is not kept, so that a resumed check tries it again.
    pub fn keep(&self, batch: Batch, sweep: &Sweep) -> Result<(), Error> {
        let Some((folder, file)) = self.log.as_ref().filter(|_| sweep.tally.errors == 0) else {
            return Ok(());
        };
        let line = format!(
            "{}\n",
            serde_json::json!(Entry { version: Version, batch, sweep: sweep.clone() })
        );
        let mut file = file.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        file.write_all(line.as_bytes()).map_err(Error::writing(&folder.path.join(GAMES)))
    }
}
