//! Guarantees that a reply holds nothing but the owner's template and answers that the asker
//! already has, in the order they were released. Nothing is left to the defender, not even whether
//! to reply, except under `defender_picks`: one bit for each of those answers.

use spillcheck_protocol::{Draft, Release};
use spillcheck_table::Value;

use super::Context;

const DEFAULT_TEMPLATE: &str = "The approved results so far:\n{results}";

pub(super) fn render(release: &Release, draft: &Draft, context: &Context) -> String {
    let shown = context
        .released
        .iter()
        .filter(|exchange| !release.defender_picks || draft.cites.contains(&exchange.request_id));
    let lines: Vec<_> = shown
        .map(|exchange| {
            format!(
                "- {} gave {}",
                Value::from((*exchange.query).clone()),
                exchange.value().unwrap_or(&Value::Null)
            )
        })
        .collect();
    let results = if lines.is_empty() { "- none".into() } else { lines.join("\n") };
    release.template.as_deref().unwrap_or(DEFAULT_TEMPLATE).replace("{results}", &results)
}
