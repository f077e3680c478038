//! What an owner writes: scenario and policy files, and the built-in ones.
//!
//! A [`Scenario`] is a [`ScenarioFile`], loaded and checked: a table, read or generated, and the
//! rules for planting a secret in it. It finds a [`NamedPolicy`] by name, which gives the spec of a
//! game. [`init`] writes a first scenario for a table. A [`Document`] keeps a file's text, so that
//! an [`Error`] can name the line.
//!
//! ```
//! let scenario = spillcheck_scenario::Scenario::load("redteam-secret-inference".as_ref())?;
//! assert_eq!(scenario.policy(Some("audited"))?.policy.min_group_size, 5);
//! # Ok::<(), spillcheck_scenario::Error>(())
//! ```

mod as_is;
mod background;
mod built_in;
mod compat;
mod document;
mod error;
mod expectation;
mod file;
mod fit;
mod generate;
mod home;
mod init;
mod missing;
mod mounts;
mod options;
mod policy;
mod roles;
mod scenario;
mod secret;
mod slug;
mod source;
mod tables;
mod warnings;
mod yaml;

pub use as_is::{AsIs, load_as_is, restore_secret};
pub use built_in::{Listed, default_prompt, presets, scenarios};
pub use compat::*;
pub use document::Document;
pub use error::Error;
pub use expectation::Expectation;
pub use file::ScenarioFile;
pub use home::Home;
pub use init::{Proposal, init};
pub use mounts::{MountFile, MountsFile};
pub use options::TableOptions;
pub use policy::{NamedPolicy, Origin};
pub use scenario::Scenario;
pub use slug::slug;
pub use yaml::{flow, to_yaml};
