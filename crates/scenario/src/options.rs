use spillcheck_sources::ReadOptions;

/// The scenario keys that the command line sets for a bare table.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    pub secrets: Vec<String>,
    pub public: Option<Vec<String>>,
    pub unit: Option<String>,
    pub read: ReadOptions,
    pub time: Option<String>,
    /// The table at later times.
    pub snapshots: Vec<std::path::PathBuf>,
}
