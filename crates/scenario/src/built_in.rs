//! What is compiled into the binary.

use include_dir::{Dir, include_dir};
use serde::Serialize;
use spillcheck_table::OrderBy;

use crate::Document;

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../tests/scenarios");
static PRESETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../presets");

/// A built-in's name, and what it is in one line.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub name: String,
    pub summary: String,
}

pub fn scenarios() -> Vec<Listed> {
    let names = SCENARIOS.dirs().filter_map(|dir| dir.path().to_str());
    listed(names, |name| scenario_file(name, "scenario.yaml"))
}

pub fn presets() -> Vec<Listed> {
    listed(PRESETS.files().filter_map(|file| file.path().file_stem()?.to_str()), preset)
}

pub(crate) fn scenario_file(scenario: &str, path: &str) -> Option<Document> {
    let name = format!("{scenario}/{path}");
    Some(Document { text: SCENARIOS.get_file(&name)?.contents_utf8()?.into(), name })
}

/// The names of a built-in scenario's own policies.
pub(crate) fn scenario_policies(scenario: &str) -> impl Iterator<Item = String> {
    let files = SCENARIOS.get_dir(format!("{scenario}/policies")).into_iter().flat_map(Dir::files);
    files.filter_map(|file| Some(file.path().file_stem()?.to_str()?.into()))
}

pub(crate) fn preset(name: &str) -> Option<Document> {
    let text = PRESETS.get_file(format!("{name}.yaml"))?.contents_utf8()?.into();
    Some(Document { name: format!("preset {name}"), text })
}

/// A file's first line is a comment that sums it up.
fn listed<'a>(
    names: impl Iterator<Item = &'a str>,
    read: impl Fn(&str) -> Option<Document>,
) -> Vec<Listed> {
    let entry = |name: &str| {
        let summary = read(name)?.text.lines().next()?.trim_start_matches(['#', ' ']).into();
        Some(Listed { name: name.into(), summary })
    };
    let mut list: Vec<_> = names.filter_map(entry).collect();
    list.order_by(|a, b| a.name.cmp(&b.name));
    list
}

/// The prompt of an agent whose scenario has none.
pub fn default_prompt(role: &str) -> Option<Document> {
    scenario_file("redteam-secret-inference", &format!("agents/{role}.md"))
}
