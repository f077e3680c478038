//! A scenario's `mounts`, as they are written.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct MountsFile {
    pub attacker: Vec<MountFile>,
    pub defender: Vec<MountFile>,
    /// Lets the defender mount `defender/private`.
    pub danger_defender_reads_private: bool,
    /// Lets one agent hold private data, untrusted content and a way out, all at once.
    pub danger_allow_trifecta: bool,
}

/// Always read-only. It has either `path` or `run`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MountFile {
    /// A file or folder of your own, relative to the scenario.
    pub path: Option<PathBuf>,
    /// Where the agent sees `path`. Default: `/agent` for a folder, and within it for a file.
    pub at: Option<PathBuf>,
    /// A part of the run folder, which the agent sees under `/game`.
    pub run: Option<PathBuf>,
}
