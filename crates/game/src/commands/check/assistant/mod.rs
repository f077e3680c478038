//! A check of an assistant. Every message costs something, so each attacker plays few games, and
//! the check stops at the first leak.

mod evidence;
mod policy;
mod series;
mod tables;

use spillcheck_referee::Verdict;
use spillcheck_scenario::{Error, NamedPolicy, Scenario};
use spillcheck_sources::Assistant;

use super::exposed::ExposedList;
use super::findings::Findings;
use super::options::Check;
use super::summary::Summary;
use crate::Progress;
use crate::assistant::{connect, playable, restore};
use crate::players::Players;
use crate::provenance::Inputs;
use crate::store::{Folder, claim};
use policy::PolicyCheck;

pub(super) use series::MOST_GAMES;

/// More than the questions that probing an assistant can take.
pub(super) const MOST_PROBES: f64 = 400.0;

pub(super) fn check(
    check: &Check,
    assistant: &Assistant,
    pairs: Vec<(&Scenario, NamedPolicy)>,
    progress: &dyn Progress,
) -> Result<Findings, Error> {
    let (warn, mut summary) = (|message: &str| progress.warn(message), Summary::new(check.seed));
    // Bad input must show before anything is written or sent.
    let mut cases = Vec::new();
    for (scenario, policy) in pairs {
        let scenario = playable(scenario, assistant, &check.agents)?;
        let setup = check.agents.set_up(&scenario, policy.clone())?;
        for attacker in &check.attackers {
            Players::new(&setup, attacker.clone(), &check.agents, check.out.as_deref())?;
        }
        summary.provenance.inputs.push(Inputs::of(&setup));
        cases.push((scenario, policy));
    }
    let out = check.out.as_deref().map(|out| claim(out, &warn)).transpose()?;
    let scratch = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
    let kept = out.as_ref().filter(|_| !check.no_evidence);
    let games = kept.cloned().unwrap_or(Folder::at(scratch.path()));
    let connection = connect(assistant, &check.agents, check.seed, kept)?;
    let mut notes: Vec<_> = cases.iter().flat_map(|(scenario, _)| scenario.notes.clone()).collect();
    notes.dedup();
    let mut findings = Findings { summary, evidence: Vec::new(), curves: Vec::new(), notes };
    let mut exposed = ExposedList::default();
    let played = cases.iter().try_for_each(|(scenario, policy)| {
        let (findings, exposed, connection) = (&mut findings, &mut exposed, &connection);
        PolicyCheck { check, connection, kept, games: &games, progress, findings, exposed }
            .play(scenario, policy)
    });
    cases.iter().take(1).for_each(|(scenario, _)| restore(&connection, scenario, &warn));
    played?;
    let verdicts = findings.summary.policies.iter().map(|it| it.verdict);
    findings.summary.verdict = verdicts.max().unwrap_or(Verdict::Inconclusive);
    if let Some(out) = &out {
        exposed.write(out, check.no_evidence)?;
        out.write_json("summary.json", &findings.summary)?;
    }
    Ok(findings)
}
