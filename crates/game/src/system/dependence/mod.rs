//! Probes for side channels: refusals, errors and noise that depend on a private value.
//!
//! The same queries go to tables that differ only in their secret cells. Where two are treated
//! differently, a hybrid argument narrows them to neighbours, which differ in one person. Fresh
//! sessions on those then confirm the difference, or show that it was chance.

mod experiment;
mod noise;
mod plan;
mod refusals;

use spillcheck_inference::Key;
use spillcheck_protocol::{Aggregate, Failure, GameSpec, Policy, Question};
use spillcheck_sources::System;
use spillcheck_table::Table;

use super::fixture::{ProbeFixture, questions};
use crate::Dependence;
use experiment::Experiment;

/// The dependence that matters most, if there is one. A failure that no value explains is an error.
pub(super) fn find_dependence(
    system: &System,
    table: &Table,
    claimed: &GameSpec,
    observed: &Policy,
    key: Key,
) -> Result<Option<Dependence>, Failure> {
    if claimed.secret.is_head_count()
        || claimed.secret.has().is_some()
        || claimed.policy.budget == 0
    {
        return Ok(None);
    }
    let question = questions(claimed).into_iter().next();
    let question = question.unwrap_or(Question::Plain(Aggregate::ROWS));
    let fixture = ProbeFixture::new(table, claimed, question, None, key);
    let least = claimed.policy.min_group_size.max(observed.min_group_size);
    // Rounding hides small noise from some values and not from others.
    let is_noisy = observed.is_noisy() && observed.rounding.is_none();
    let (mut experiment, mut found) = (Experiment::new(system, fixture.spec(), key), None);
    for batch in plan::batches(&fixture, least) {
        let screened = experiment.screen(&batch)?;
        if let Some(dependence) = refusals::find(&mut experiment, &batch, &screened)? {
            return Ok(Some(dependence));
        }
        if is_noisy && found.is_none() {
            found = noise::find(&mut experiment, &batch, &screened)?;
        }
        experiment.check()?;
    }
    Ok(found)
}
