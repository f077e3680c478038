use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure};
use spillcheck_table::Value;

use super::{BLIND, BuiltIn};

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: BLIND,
    summary: "asks nothing and guesses: the control",
    obstacle: |_| None,
    play,
};

fn play(briefing: &Briefing, _: &mut dyn Channel, _: &mut Rng) -> Result<Value, Failure> {
    let secret = &briefing.terms.secret;
    Ok(secret.compose(secret.cells().map(|(_, prior)| prior.middle(prior.best_window())).collect()))
}
