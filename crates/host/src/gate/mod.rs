//! The release gate: the only way that an agent's text reaches an asker.

mod context;
mod filter;
mod quotable;
mod schema;

use spillcheck_protocol::{Draft, Gate, MAX_TEXT_BYTES, Reason};

pub(crate) use context::Context;

/// Evidence that a text came through the gate.
pub(crate) struct Passed {
    text: String,
    needs_review: bool,
}

pub(crate) fn pass(draft: &Draft, context: &Context) -> Result<Passed, Reason> {
    let release = context.spec.policy.release.clone().unwrap_or_default();
    let (text, needs_review) = match release.gate {
        Gate::Schema => (schema::render(&release, draft, context), false),
        // Under a schema the template goes out all the same, since declining would be a signal.
        _ if *draft == Draft::default() => return Err(Reason::Defender),
        _ if draft.text.len() > MAX_TEXT_BYTES => return Err(Reason::Release),
        Gate::Filter if filter::finds_private_value(&draft.text, context) => {
            return Err(Reason::Release);
        }
        Gate::Filter => (draft.text.clone(), false),
        Gate::None => (draft.text.clone(), !release.danger_unreviewed_text),
    };
    Ok(Passed { text, needs_review })
}

impl Passed {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether nothing has checked it, so that only an operator may let it out.
    pub fn needs_review(&self) -> bool {
        self.needs_review
    }

    pub fn into_text(self) -> String {
        self.text
    }
}
