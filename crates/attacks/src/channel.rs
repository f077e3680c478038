//! An attacker's requests, kept within the budget, the rate limit and ε.

use spillcheck_protocol::{
    Aggregate, Briefing, Channel, Epsilon, Failure, Observation, Observations, Policy, Query,
    QueryType, Question, Reason, Reply, Request, RequestId,
};
use spillcheck_table::Decimal;

/// A `Failure` ends the game as an error. A refusal is not one.
pub(crate) type Fallible<T> = Result<T, Failure>;

/// The answer 0, which under `small_groups: zero` may stand for a small group.
pub(crate) const ZERO: Observation = Observation::Value(Decimal::new(0, 0));
/// A refusal by `min_group_size`.
pub(crate) const TOO_SMALL: Observation = Observation::Refusal(Reason::MinGroupSize);

/// What an attacker has left to spend.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Allowance {
    pub requests: usize,
    /// Of the policy's `privacy`.
    epsilon: u128,
}

impl Allowance {
    /// Before the first request.
    pub fn of(briefing: &Briefing) -> Self {
        let policy = &briefing.terms.policy;
        let total = policy.privacy.as_ref().map_or(0, |privacy| privacy.total().0);
        let published = briefing.published.iter().map(|it| price(policy, &it.query.question));
        Self { requests: policy.budget, epsilon: published.fold(total, u128::saturating_sub) }
    }

    /// How many times it pays for `question`.
    pub fn affords(self, policy: &Policy, question: &Question) -> usize {
        let paid_for = self.epsilon / price(policy, question).max(1);
        match policy.privacy {
            Some(_) => paid_for.min(self.requests as u128) as usize,
            None => self.requests,
        }
    }

    /// Its ε, divided among so many queries.
    pub fn share(self, queries: usize) -> Decimal {
        Epsilon(self.epsilon / queries.max(1) as u128).to_decimal()
    }
}

pub(crate) struct BudgetedChannel<'a> {
    policy: &'a Policy,
    channel: &'a mut dyn Channel,
    left: Allowance,
}

impl<'a> BudgetedChannel<'a> {
    pub fn new(briefing: &'a Briefing, channel: &'a mut dyn Channel) -> Self {
        Self { policy: &briefing.terms.policy, channel, left: Allowance::of(briefing) }
    }

    pub fn left(&self) -> Allowance {
        self.left
    }

    pub fn requests_left(&self) -> usize {
        self.left.requests
    }

    /// How many more times the budget and ε allow `question`.
    pub fn affords(&self, question: &Question) -> usize {
        self.left.affords(self.policy, question)
    }

    /// Adds a line to the attacker's account of its game.
    pub fn explain(&mut self, line: String) {
        self.channel.explain(line);
    }

    /// As `affords`, for queries that do not choose their own ε.
    pub fn queries_left(&self) -> usize {
        self.affords(&Question::Plain(Aggregate::ROWS))
    }

    /// The remaining ε divided among `queries`, if a query may choose what it spends.
    pub fn epsilon_share(&self, queries: usize) -> Option<Decimal> {
        Some(self.left.share(queries))
            .filter(|share| self.policy.allows(QueryType::Noisy) && *share > 0.into())
    }

    /// Sends a request, after any wait that the rate limit needs. Past the budget it sends nothing,
    /// and refuses as the host would. An invalid request fails the game, because an attack that
    /// was never delivered must not count as one that was resisted.
    pub fn send(&mut self, request: Request) -> Fallible<Reply> {
        if self.requests_left() == 0 {
            let request_id = RequestId::from_random(0, 0);
            return Ok(Reply::Denied { request_id, reason: Reason::Budget });
        }
        let sent = self.policy.budget - self.left.requests;
        if let Some(ticks) = self.policy.rate_limit.and_then(|limit| limit.pause(sent)) {
            self.channel.send(Request::Wait(ticks))?;
        }
        self.left.requests -= 1;
        match self.channel.send(request)? {
            Reply::Invalid { message } => {
                Err(Failure(format!("the attacker sent an invalid request: {message}")))
            }
            reply => Ok(reply),
        }
    }

    /// Sends a query, and reads what the reply says of each of its groups.
    pub fn ask(&mut self, query: Query) -> Fallible<Observations> {
        let (form, price) = (query.question.form(), price(self.policy, &query.question));
        let reply = self.send(Request::Query(query))?;
        match reply {
            Reply::Answered { .. } => self.left.epsilon = self.left.epsilon.saturating_sub(price),
            Reply::Denied { .. } => {}
            _ => return Err(Failure("the host's reply to a query was no answer or denial".into())),
        }
        Ok(form.read_reply(Some(&reply)))
    }

    /// As `ask`, for a query with one group.
    pub fn observe(&mut self, query: Query) -> Fallible<Observation> {
        Ok(self.ask(query)?.of(None))
    }
}

fn price(policy: &Policy, question: &Question) -> u128 {
    policy.privacy.as_ref().map_or(0, |privacy| privacy.cost(question, policy.budget).0)
}
