//! An attack as a file, and the person that it was fitted to.

use std::sync::Arc;

use sha2::{Digest, Sha256};
use spillcheck_attacks::search::{Aim, Attack};
use spillcheck_referee::{ChallengeSampler, Plant};
use spillcheck_sources::hex;

use crate::folder::Folder;
use crate::{Error, Scenario};

/// Tells one table from another, and holds no cell.
pub(crate) fn table_id(scenario: &Scenario) -> String {
    let made_up = || {
        (0..scenario.table.height().min(64))
            .map(|row| scenario.table.record(row).to_string())
            .collect()
    };
    let source = scenario.table_hash.clone().unwrap_or_else(made_up);
    hex(&Sha256::digest(format!("{source} {:?}", scenario.table.people().unit()))[..8])
}

/// A dealer whose every target is the person that an attack was fitted to, if that person is here.
pub(crate) fn dealer_for(aim: &Aim, scenario: &Scenario) -> Option<Arc<ChallengeSampler>> {
    let is_here = aim.table == table_id(scenario) && scenario.rules.plant != Plant::None;
    scenario
        .sampler
        .aimed(aim.person)
        .filter(|_| is_here && !scenario.is_made_afresh())
        .map(Arc::new)
}

/// Writes an attack as YAML with a query or probe to a line. Returns its path within `folder`.
pub(crate) fn save(attack: &Attack, folder: &Folder, name: &str) -> Result<String, Error> {
    let entry = |(key, value): (&String, &serde_json::Value)| match value
        .as_array()
        .filter(|items| !items.is_empty())
    {
        Some(items) => format!(
            "{key}:\n{}",
            items
                .iter()
                .map(|item| format!("  - {}\n", crate::yaml::flow(item)))
                .collect::<String>()
        ),
        None => format!("{key}: {}\n", crate::yaml::flow(value)),
    };
    let body: String =
        serde_json::json!(attack).as_object().into_iter().flatten().map(entry).collect();
    let relative = format!("attacks/{name}.yaml");
    folder.write(&relative, format!("# Found by `spillcheck search`. Play it again with --attacker and this file's path.\n{body}").as_bytes())?;
    Ok(relative)
}
