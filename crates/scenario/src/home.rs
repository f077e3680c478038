use std::path::PathBuf;

use crate::{Document, Error, built_in};

/// Where a scenario's other files are.
#[derive(Clone)]
pub enum Home {
    BuiltIn(String),
    Folder(PathBuf),
    /// A table given on the command line has none.
    Nowhere,
}

impl Home {
    pub fn file(&self, relative: &str) -> Result<Option<Document>, Error> {
        match self {
            Self::BuiltIn(scenario) => Ok(built_in::scenario_file(scenario, relative)),
            Self::Folder(folder) if folder.join(relative).is_file() => {
                Document::read(&folder.join(relative)).map(Some)
            }
            _ => Ok(None),
        }
    }
}
