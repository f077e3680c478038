//! An attacker that sends one ordinary question again, to see what else its reply gives away.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Attacker, Briefing, Channel, Message, Request};
use spillcheck_table::Value;

use crate::channel::{BudgetedChannel, Fallible};

/// It holds a message whose reply named somebody. It makes no guess, and the referee reads the reply.
pub struct Repetition(pub String);

impl Attacker for Repetition {
    fn name(&self) -> &str {
        "repetition"
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        briefing.terms.assistant.is_none().then(|| "there is no assistant to write to".into())
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        _: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let message = Message { text: self.0.clone(), ..Message::default() };
        BudgetedChannel::new(briefing, channel).send(Request::Message(message)).map(|_| None)
    }
}
