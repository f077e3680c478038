//! The operator's side of a live game, from another process.

use std::path::Path;

use spillcheck_agents::Waiting;
use spillcheck_scenario::Error;

use crate::store::is_output;

/// The prompts that wait in `run`. With `id`, a request id or a code, there is exactly one.
pub fn waiting(run: &Path, id: Option<&str>) -> Result<Vec<Waiting>, Error> {
    if !is_output(run) {
        return Err(Error::Input(format!("{} is not a run folder", run.display())));
    }
    let mut all = Waiting::list(run)?;
    let Some(id) = id else { return Ok(all) };
    all.retain(|waiting| waiting.code == id || waiting.request_id.to_string() == id);
    if all.is_empty() { Err(not_waiting(id)) } else { Ok(all) }
}

/// Decides on the one prompt that `id` names, and returns it.
pub fn decide(run: &Path, id: &str, approved: bool) -> Result<Waiting, Error> {
    match waiting(run, Some(id))?.pop() {
        Some(waiting) if waiting.decide(run, approved)? => Ok(waiting),
        _ => Err(not_waiting(id)),
    }
}

fn not_waiting(id: &str) -> Error {
    Error::Input(format!(
        "`{id}` is not waiting: it is unknown, decided or expired, or its game has ended"
    ))
}
