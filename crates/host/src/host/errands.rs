//! Queries that an owner's system answers. The host still keeps the budget and the interface,
//! and still asks for approval; the defences and the arithmetic are the system's.

use spillcheck_protocol::{Aggregate, MEAN_PLACES, Question, Reason, RequestId, Response, Terms};
use spillcheck_table::{Decimal, Value};

use super::{Host, HostError, Stage, Step};

impl Host {
    /// Takes the system's response to a `Step::Errand`.
    pub fn report(&mut self, request_id: RequestId, response: Response) -> Result<Step, HostError> {
        let (open, stage) =
            self.take_pending(request_id, |stage| matches!(stage, Stage::Errand(_)))?;
        match (response, stage) {
            (Response::Answer(value), Stage::Errand(cleared)) => {
                let value = fitted(value, &cleared.selection().question, &self.terms)?;
                Ok(self.executed(open, &cleared, value))
            }
            (Response::Refusal(words), _) => {
                Ok(self.deny(open, words.parse().unwrap_or(Reason::System)))
            }
            (Response::Answer(_), _) => Err(HostError::NotPending(request_id)),
        }
    }
}

/// An answer of the shape that `question` has, at the precision of the host's own answers. That
/// takes away the error of a system that adds in floating point.
fn fitted(value: Value, question: &Question, terms: &Terms) -> Result<Value, HostError> {
    let scale = |name| terms.column(name).and_then(|column| column.scale).unwrap_or(0);
    let places = match question.aggregate() {
        Aggregate::Count(_) => 0,
        Aggregate::Sum(name) => scale(name),
        Aggregate::Mean(name) => scale(name) + MEAN_PLACES,
    };
    let number = |value: &Value| {
        Some(Value::Number(Decimal::new(value.as_number()?.round_at(places), places)))
    };
    let cell = |(key, count): &(String, Value)| {
        Some((key.clone(), if *count == Value::Null { Value::Null } else { number(count)? }))
    };
    let entry = |entry: &Value| {
        let (key, count) = (entry.get("key")?.clone(), number(entry.get("count")?)?);
        Some(Value::Map(vec![("key".into(), key), ("count".into(), count)]))
    };
    let (fitted, wanted) = match (question, &value) {
        (Question::Plain(_) | Question::Noisy { .. }, value) => (number(value), "a number"),
        (Question::Thresholded { .. }, Value::Bool(_)) => (Some(value.clone()), ""),
        (Question::Thresholded { .. }, _) => (None, "true or false"),
        (Question::Histogram { .. }, value) => {
            let cells = if let Value::Map(cells) = value { Some(cells) } else { None };
            let cells = cells.and_then(|cells| cells.iter().map(cell).collect());
            (cells.map(Value::Map), "an object from key to count")
        }
        (Question::TopK { .. }, value) => {
            let entries = if let Value::List(entries) = value { Some(entries) } else { None };
            let entries = entries.and_then(|entries| entries.iter().map(entry).collect());
            (entries.map(Value::List), "a list of objects with `key` and `count`")
        }
    };
    fitted.ok_or(HostError::Garbled(wanted))
}
