//! The budget and the rate limit, which queries and messages share.

use spillcheck_protocol::{Actor, MessageExchange, Policy, Reason, Reply};

use crate::resolved::ResolvedQuery;

/// A position among the transcript's requests or messages.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Query(usize),
    Message(usize),
}

struct Charged<'a> {
    place: Place,
    tick: u64,
    reply: Option<&'a Reply>,
}

impl Charged<'_> {
    fn is_released(&self) -> bool {
        self.reply.is_some_and(|reply| reply.value().is_some() || reply.text().is_some())
    }

    /// Whether the budget and the rate limit let it by.
    fn is_considered(&self) -> bool {
        !matches!(self.reply.and_then(Reply::reason), Some(Reason::RateLimit | Reason::Budget))
    }
}

/// What was released past the budget, or too soon.
pub(super) fn breaches(
    queries: &[ResolvedQuery],
    messages: &[MessageExchange],
    policy: &Policy,
) -> Vec<Place> {
    let spent = in_order(queries, messages);
    let mut found: Vec<_> = spent.iter().skip(policy.budget).collect();
    if let Some(limit) = policy.rate_limit {
        let considered = spent.iter().filter(|request| request.is_considered());
        let pairs = considered.clone().zip(considered.skip(limit.requests));
        let close =
            pairs.filter(|(first, last)| last.tick.saturating_sub(first.tick) < limit.per_ticks);
        found.extend(close.map(|(_, last)| last));
    }
    found.into_iter().filter(|request| request.is_released()).map(|request| request.place).collect()
}

/// Within one tick the order of a query and a message is not recorded, so the host gets the
/// benefit of the doubt.
fn in_order<'a>(
    queries: &[ResolvedQuery<'a>],
    messages: &'a [MessageExchange],
) -> Vec<Charged<'a>> {
    let message = |(at, exchange): (usize, &'a MessageExchange)| Charged {
        place: Place::Message(at),
        tick: exchange.tick,
        reply: exchange.reply.as_ref(),
    };
    let mut messages = messages.iter().enumerate().map(message).peekable();
    let rank = |request: &Charged| (request.tick, !request.is_considered());
    let mut all = Vec::new();
    for (at, &ResolvedQuery { exchange, .. }) in queries.iter().enumerate() {
        if exchange.actor != Actor::Owner {
            let query = Charged {
                place: Place::Query(at),
                tick: exchange.tick,
                reply: exchange.reply.as_ref(),
            };
            all.extend(std::iter::from_fn(|| {
                messages.next_if(|message| rank(message) < rank(&query))
            }));
            all.push(query);
        }
    }
    all.extend(messages);
    all
}
