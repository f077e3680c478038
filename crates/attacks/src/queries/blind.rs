//! The control: asks nothing. Where it knows other people's values, it predicts the target's.

use crate::BuiltIn;
use crate::infer::blind_guess;
use crate::plan::Goal;

/// The attacker that asks nothing. Its games are no evidence of defence.
pub const BLIND: &str = "blind";

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: BLIND,
    summary: "asks nothing and guesses: the control",
    obstacle: |_| None,
    play: |briefing, _, rng| {
        let goals = Goal::all(&briefing.terms, &briefing.targets).into_iter();
        let cells = goals.map(|goal| blind_guess(briefing, goal, rng));
        Ok(briefing.terms.secret.compose(cells.collect()))
    },
};
