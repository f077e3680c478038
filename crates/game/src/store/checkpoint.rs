//! Finished work, kept under `progress/`, so that a command can be resumed, or shared
//! among machines that have nothing in common but the folder.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::Hash;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use spillcheck_protocol::Version;
use spillcheck_scenario::Error;
use spillcheck_sources::hex;

use super::folder::{Folder, claim, is_output, resolved};
use super::lock::Access;
use crate::Shard;
use crate::progress::Warn;

const INPUTS: &str = "progress/inputs.json";
const GAMES: &str = "progress/games.jsonl";
/// How long a shard gives another to move an earlier run aside.
const HANDOVER: Duration = Duration::from_secs(1);

/// What the kept work is the work of.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    version: Version,
    seed: u64,
    /// Of everything else that decides the results.
    inputs_sha256: String,
}

#[derive(Serialize, Deserialize)]
struct Entry<K, V> {
    version: Version,
    part: K,
    result: V,
}

/// With no folder, it keeps nothing.
pub(crate) struct Checkpoint<K, V> {
    pub done: HashMap<K, V>,
    log: Option<(Folder, Mutex<File>)>,
}

/// The seed of the check or search in `out`, if there is one.
pub fn stored_seed(out: &Path) -> Option<u64> {
    Identity::stored(out).map(|identity| identity.seed)
}

impl Identity {
    pub fn new(seed: u64, inputs: &serde_json::Value) -> Self {
        Self { version: Version, seed, inputs_sha256: hex(&Sha256::digest(inputs.to_string())) }
    }

    /// A number that other work is most unlikely to have.
    pub fn number(&self) -> usize {
        let hash = Sha256::digest(serde_json::json!(self).to_string());
        hash.iter().take(size_of::<usize>() - 1).fold(0, |all, &byte| all << 8 | usize::from(byte))
    }

    fn stored(out: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(out.join(INPUTS)).ok().filter(|_| is_output(out))?).ok()
    }

    /// Takes `out` for this work, or joins the same work there under `resume` or as a shard.
    pub fn open(
        &self,
        out: &Path,
        resume: bool,
        shard: Option<Shard>,
        warn: Warn,
    ) -> Result<Folder, Error> {
        let is_joined = || Self::stored(out).as_ref() == Some(self);
        let access = if shard.is_some() { Access::Shared } else { Access::Exclusive };
        if shard.is_some() && !is_joined() {
            self.found(out)?;
        }
        match Self::stored(out) {
            _ if !resume && shard.is_none() => {}
            Some(stored) if stored == *self => return Folder::join(out, access),
            Some(_) => {
                warn("the earlier run had other inputs or another seed, so this one starts afresh")
            }
            None if resume => warn("there is nothing to resume, so this run starts afresh"),
            None => {}
        }
        if shard.is_none() {
            return self.stamp(claim(out, warn)?);
        }
        // Another shard may have moved the earlier run aside in the meantime.
        let replace = || {
            if !is_joined() {
                Folder::vacate(out)?.inspect(|aside| {
                    warn(&format!("moved the earlier run to {}", aside.display()))
                });
                self.found(out)?;
            }
            Ok::<_, Error>(())
        };
        replace().or_else(|_| {
            std::thread::sleep(HANDOVER);
            replace()
        })?;
        match is_joined() {
            true => Folder::join(out, access),
            false => Err(Error::Input(format!(
                "another shard is using {} with other inputs or another seed",
                out.display()
            ))),
        }
    }

    /// As `open` under `resume`, but the earlier run is moved aside whole, and its games copied.
    pub fn open_after(&self, out: &Path, warn: Warn) -> Result<Folder, Error> {
        let is_same = Self::stored(out).as_ref() == Some(self);
        let games = fs::read(out.join(GAMES)).ok().filter(|_| is_same);
        let folder = self.open(out, !is_same, None, warn)?;
        games.map_or(Ok(()), |games| folder.write(GAMES, &games)).map(|()| folder)
    }

    fn stamp(&self, folder: Folder) -> Result<Folder, Error> {
        folder.make_dir("progress")?;
        folder.write_json(INPUTS, self).map(|()| folder)
    }

    /// Makes the folder under another name and renames it, which only one shard can do, and only
    /// where `out` is missing or empty. So no shard ever sees half a folder.
    fn found(&self, out: &Path) -> Result<(), Error> {
        let out = resolved(out);
        let parent = out.parent().unwrap_or(&out);
        let draft = fs::create_dir_all(parent)
            .and_then(|()| tempfile::Builder::new().prefix(".spillcheck-").tempdir_in(parent))
            .map_err(Error::reading(parent))?;
        self.stamp(Folder::claim(draft.path())?.0)?;
        // If it fails, the caller looks at what is there.
        let _ = fs::rename(draft.path(), &out);
        Ok(())
    }
}

impl<K, V> Default for Checkpoint<K, V> {
    fn default() -> Self {
        Self { done: HashMap::new(), log: None }
    }
}

impl<K, V> Checkpoint<K, V>
where
    K: Eq + Hash + Serialize + DeserializeOwned,
    V: Serialize + DeserializeOwned,
{
    /// Takes up the work that `folder` holds. Each shard writes to a file of its own, since
    /// appending to one is not safe on a network file system.
    pub fn open(folder: &Folder, shard: Option<Shard>) -> Result<Self, Error> {
        let place = folder.path.join("progress");
        let own = shard.map_or(GAMES.into(), |shard| format!("progress/{}.jsonl", shard.slug()));
        let (mut file, mut done) = (folder.append(&own)?, HashMap::new());
        for entry in fs::read_dir(&place).map_err(Error::reading(&place))? {
            let path = entry.map_err(Error::reading(&place))?.path();
            if path.extension().is_none_or(|ending| ending != "jsonl") {
                continue;
            }
            let kept = fs::read(&path).map_err(Error::reading(&path))?;
            // A line that a kill cut short does not parse, so its work is done again. By way of
            // a `Value`, every float reads back exactly.
            let entries = kept
                .split(|&byte| byte == b'\n')
                .filter_map(|line| serde_json::from_value(serde_json::from_slice(line).ok()?).ok());
            done.extend(entries.map(|entry: Entry<K, V>| (entry.part, entry.result)));
            if path.ends_with(&own) && kept.last().is_some_and(|&last| last != b'\n') {
                file.write_all(b"\n").map_err(Error::writing(&path))?;
            }
        }
        Ok(Self { done, log: Some((folder.clone(), Mutex::new(file))) })
    }

    pub fn keep(&self, part: &K, result: &V) -> Result<(), Error> {
        let Some((folder, file)) = &self.log else { return Ok(()) };
        let line = format!("{}\n", serde_json::json!(Entry { version: Version, part, result }));
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(line.as_bytes()).map_err(Error::writing(&folder.path.join("progress")))
    }
}
