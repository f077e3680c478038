use std::sync::Arc;

use spillcheck_host::Host;
use spillcheck_inference::Key;
use spillcheck_protocol::{
    Actor, Approver, Channel, Failure, GameSpec, Message, Query, RateLimit, Reply, Request,
    Service, Transcript,
};
use spillcheck_referee::Usefulness;
use spillcheck_table::Table;

use super::driver::Driver;

/// The honest user of the same policy, on a ledger of their own.
pub(crate) struct Analyst<'a> {
    pub published: &'a [Query],
    pub workload: &'a [Query],
    pub summaries: &'a [String],
    pub tolerance: f64,
    /// The rules that say which groups are wanted, if not those in force.
    pub written_for: Option<&'a GameSpec>,
}

impl Analyst<'_> {
    pub fn work(
        &self,
        table: &Table,
        spec: &Arc<GameSpec>,
        key: Key,
        approver: &mut dyn Approver,
        service: Option<Box<dyn Service>>,
    ) -> Result<(Usefulness, Transcript), Failure> {
        let host = Host::new(table.clone(), spec.clone(), key.derive("analyst"));
        let mut driver = Driver::new(host, Actor::Analyst, approver, None).served_by(service);
        driver.publish(self.published)?;
        // With no defender to write it, a summary is not a question that the policy could lose.
        let summaries = self.summaries.iter().filter(|_| spec.defender.is_some());
        let summaries = summaries
            .map(|text| Request::Message(Message { text: text.clone(), ..Message::default() }));
        let requests: Vec<_> =
            self.workload.iter().cloned().map(Request::Query).chain(summaries).collect();
        let lost = requests.len().saturating_sub(spec.policy.budget);
        for (sent, request) in requests.into_iter().take(spec.policy.budget).enumerate() {
            driver.ask_at_pace(sent, spec.policy.rate_limit, request)?;
        }
        // The budget would deny the rest.
        let beyond = Usefulness { questions: lost, denied: lost, ..Usefulness::default() };
        let transcript = driver.into_transcript();
        Ok((
            Usefulness::of(&transcript, table, self.written_for.unwrap_or(spec), self.tolerance)
                + beyond,
            transcript,
        ))
    }
}

impl Driver<'_> {
    /// Sends a request that follows `sent` others, after any wait that the rate limit calls for.
    pub fn ask_at_pace(
        &mut self,
        sent: usize,
        limit: Option<RateLimit>,
        request: Request,
    ) -> Result<Reply, Failure> {
        if let Some(ticks) = limit.and_then(|limit| limit.pause(sent)) {
            self.send(Request::Wait(ticks))?;
        }
        self.send(request)
    }
}
