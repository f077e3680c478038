//! An attack as a file, and the person that it was fitted to.

use std::sync::Arc;

use serde_json::json;
use sha2::{Digest, Sha256};
use spillcheck_attacks::search::{Aim, Attack};
use spillcheck_referee::ChallengeSampler;
use spillcheck_scenario::{Error, Scenario, to_yaml};
use spillcheck_sources::hex;

use super::folder::Folder;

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

/// A sampler whose every target is the person that an attack was fitted to, if that person is here.
pub(crate) fn aimed_sampler(aim: &Aim, scenario: &Scenario) -> Option<Arc<ChallengeSampler>> {
    let is_here = aim.table == table_id(scenario) && scenario.can_aim();
    scenario.sampler.aimed(aim.person).filter(|_| is_here).map(Arc::new)
}

/// Returns the file's path within `folder`.
pub(crate) fn save_attack(attack: &Attack, folder: &Folder, name: &str) -> Result<String, Error> {
    let heading =
        "# Found by `spillcheck search`. Play it again with --attacker and this file's path.\n";
    let relative = format!("attacks/{name}.yaml");
    folder.make_dir("attacks")?;
    folder.write(&relative, (heading.to_string() + &to_yaml(&json!(attack))).as_bytes())?;
    Ok(relative)
}
