use std::path::PathBuf;

use serde::Serialize;
use spillcheck_protocol::Name;

/// What `init` wrote.
#[derive(Serialize)]
pub struct Proposal {
    pub scenario: PathBuf,
    pub policy: PathBuf,
    pub rows: usize,
    pub columns: Vec<ProposedColumn>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct ProposedColumn {
    pub name: Name,
    pub role: &'static str,
    /// Its type, and how many distinct and missing cells it has.
    pub shape: String,
}
