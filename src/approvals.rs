//! The operator's side of a [live](crate::Live) game, from another thread or process.

use std::path::Path;

use serde_json::{Value as Json, json};
use spillcheck_game::approvals;

use crate::error::Error;
use crate::output::Output;
use crate::report::text::Text;

/// Lists the requests that wait in a run folder.
pub fn list(run: &Path, show_private: bool) -> Result<Output, Error> {
    waiting(run, None, false, show_private)
}

/// The whole prompt that `id` names, by its request id or its code; or else all that wait.
pub fn show(run: &Path, id: Option<&str>, show_private: bool) -> Result<Output, Error> {
    waiting(run, id, true, show_private)
}

/// Approves or denies the one action that `id` names.
pub fn decide(run: &Path, id: &str, approved: bool) -> Result<Output, Error> {
    let id = approvals::decide(run, id, approved)?.request_id;
    let decision = if approved { "approved" } else { "denied" };
    let json = json!({"version": 1, "request_id": id, "decision": decision});
    Output::new(Text(vec![format!("{id} is {decision}.")]), json)
}

fn waiting(run: &Path, id: Option<&str>, in_full: bool, private: bool) -> Result<Output, Error> {
    let (all, mut text) = (approvals::waiting(run, id)?, Text::default());
    text.lines(all.is_empty().then_some("Nothing is waiting."));
    for it in &all {
        text.lines(it.lines(private).iter().filter(|_| in_full));
        text.line(format!("{}  code {}  {} s left", it.request_id, it.code, it.seconds_left()));
    }
    Output::new(text, all.iter().map(|it| it.to_json(private)).collect::<Json>())
}
