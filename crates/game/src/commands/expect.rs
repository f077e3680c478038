//! Holds a scenario to its `expect` block, and finds the scenarios that have one.

use std::path::{Path, PathBuf};

use serde::Serialize;
use spillcheck_referee::Verdict;
use spillcheck_scenario::{Error, Expectation, Scenario};

use crate::store::is_output;
use crate::{Check, Player, Progress};

/// One expectation, and what happened.
#[derive(Clone, Debug, Serialize)]
pub struct Tested {
    pub scenario: String,
    pub policy: String,
    pub expected: Expectation,
    pub verdict: Verdict,
    pub useful_work_preserved: f64,
    pub errors: u64,
    pub passed: bool,
}

impl Check {
    /// Checks each of the scenario's expectations, with this seed and these games.
    pub fn test(&self, scenario: &Scenario, progress: &dyn Progress) -> Result<Vec<Tested>, Error> {
        let mut tested = Vec::new();
        for expected in &scenario.file.expect {
            let policy = expected.policy.as_ref().map_or_else(
                || scenario.policy(None),
                |name| scenario.policy_named_in_file(name),
            )?;
            let attackers = expected
                .attacker
                .iter()
                .map(|name| Player::named(name))
                .collect::<Result<_, _>>()?;
            let summary = Check { attackers, out: None, ..self.clone() }.verdicts(
                vec![(scenario, policy)],
                &Default::default(),
                progress,
            )?;
            let errors = (summary.results.iter())
                .map(|it| {
                    it.tally.errors + it.victim.as_ref().map_or(0, |aimed| aimed.tally.errors)
                })
                .sum();
            tested.extend(summary.policies.into_iter().map(|result| {
                Tested {
                    passed: result.verdict == expected.verdict
                        && expected
                            .min_useful
                            .is_none_or(|least| result.useful_work_preserved >= least),
                    scenario: result.scenario,
                    policy: result.policy,
                    expected: expected.clone(),
                    verdict: result.verdict,
                    useful_work_preserved: result.useful_work_preserved,
                    errors,
                }
            }));
        }
        Ok(tested)
    }
}

/// Every `scenario.yaml` under `folder`, in order. Hidden folders, build output and links are skipped.
pub fn find_scenarios(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut paths: Vec<_> =
        entries.map_err(Error::reading(folder))?.iter().map(|entry| entry.path()).collect();
    paths.sort();
    let mut found = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let skipped = name.starts_with('.')
            || name == "node_modules"
            || path.join("CACHEDIR.TAG").exists()
            || is_output(&path);
        if name == "scenario.yaml" {
            found.push(path);
        } else if path.is_dir() && !path.is_symlink() && !skipped {
            found.extend(find_scenarios(&path)?);
        }
    }
    Ok(found)
}
