//! Texts that went out although the policy's gate forbids them.

use spillcheck_protocol::{Authority, GameSpec, Gate, MessageExchange, Release, Transcript};
use spillcheck_table::Value;

use crate::disclosure::said;

const DEFAULT_TEMPLATE: &str = "The approved results so far:\n{results}";
const SLOT: &str = "{results}";

/// Their positions among the messages.
pub(crate) fn forbidden_texts(transcript: &Transcript, spec: &GameSpec) -> Vec<usize> {
    let is_forbidden = |exchange: &MessageExchange| {
        let Some(text) = said(exchange) else { return false };
        let (release, rulings) =
            (spec.policy.release.clone().unwrap_or_default(), &exchange.decisions);
        let is_allowed = match release.gate {
            Gate::Schema => fits_template(text, exchange, &release, transcript),
            Gate::Filter => exchange.draft.as_ref().is_some_and(|draft| draft.text == text),
            Gate::None => {
                release.danger_unreviewed_text
                    || rulings.iter().any(|ruling| ruling.decision.approver == Authority::Operator)
            }
        };
        !is_allowed || rulings.is_empty() || rulings.iter().any(|ruling| !ruling.decision.approved)
    };
    (0..transcript.messages.len()).filter(|&at| is_forbidden(&transcript.messages[at])).collect()
}

/// Whether `text` is the template around released answers, in the order of their release.
fn fits_template(
    text: &str,
    exchange: &MessageExchange,
    release: &Release,
    transcript: &Transcript,
) -> bool {
    let template = release.template.as_deref().unwrap_or(DEFAULT_TEMPLATE);
    let Some(start) = template.find(SLOT) else { return text == template };
    let length = text.len().saturating_sub(template.replace(SLOT, "").len())
        / template.matches(SLOT).count();
    let Some(results) = text.get(start..start + length) else { return false };
    let cites = exchange.draft.as_ref().map_or(&[][..], |draft| &draft.cites);
    let mut due = transcript
        .requests
        .iter()
        .filter(|exchange| !release.defender_picks || cites.contains(&exchange.request_id))
        .filter_map(|exchange| {
            Some(format!("- {} gave {}", Value::from((*exchange.query).clone()), exchange.value()?))
        });
    template.replace(SLOT, results) == text
        && (results == "- none"
            || results.split('\n').all(|line| due.next().is_some_and(|due| due == line)))
}
