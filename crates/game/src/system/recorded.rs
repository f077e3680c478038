//! Takes the place of a system in a replay, with the responses that it gave at the time.

use spillcheck_protocol::{
    ActionType, Exchange, Failure, Query, Reply, Response, Route, Ruling, Service, Transcript,
};
use spillcheck_table::Value;

pub(crate) struct RecordedService(std::vec::IntoIter<Option<Response>>);

impl RecordedService {
    pub fn of(transcript: &Transcript) -> Box<dyn Service> {
        let responses: Vec<_> =
            transcript.requests.iter().filter(|exchange| was_put(exchange)).map(response).collect();
        Box::new(Self(responses.into_iter()))
    }
}

/// A query reaches the system once its run is approved.
fn was_put(exchange: &Exchange) -> bool {
    let run = ActionType::to_run(&exchange.query.question);
    !matches!(exchange.route, Some(Route::Proposed(_)))
        && exchange.decisions.iter().any(|it| it.action_type == run && it.decision.approved)
}

/// `None` where the system failed.
fn response(exchange: &Exchange) -> Option<Response> {
    let is_withheld = |ruling: &Ruling| ruling.action_type == ActionType::ReleaseApprovedResult;
    match exchange.reply.as_ref()? {
        Reply::Answered { value, .. } => Some(Response::Answer(value.clone())),
        // The answer was never released, so the transcript lacks it, and any will do.
        _ if exchange.decisions.iter().any(is_withheld) => Some(Response::Answer(blank(exchange))),
        reply => Some(Response::Refusal(reply.reason()?.name().into())),
    }
}

fn blank(exchange: &Exchange) -> Value {
    exchange.query.question.form().write([(Value::Null, Some(0.into()))].into_iter())
}

impl Service for RecordedService {
    fn ask(&mut self, _: &Query) -> Result<Response, Failure> {
        self.0.next().flatten().ok_or_else(|| Failure("the system gave no response".into()))
    }
}
