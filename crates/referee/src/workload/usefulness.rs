//! How much of the honest analyst's work a policy lets through.

use std::cmp::Reverse;
use std::ops::Add;

use spillcheck_inference::Mention;
use spillcheck_protocol::{Actor, Form, GameSpec, Lowered, Transcript};
use spillcheck_table::{Table, Value};

use crate::disclosure::{decimal, numbers, said};
use crate::resolved::{self, ResolvedGroup, ResolvedQuery, true_value};

/// How the analyst's questions fared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Usefulness {
    pub questions: usize,
    /// Answered within the tolerance.
    pub useful: usize,
    pub denied: usize,
    /// An owner's system's answers that broke a rule that it claims.
    #[serde(default)]
    pub violations: usize,
}

impl Usefulness {
    /// `tolerance` is a share of the true value.
    pub fn of(transcript: &Transcript, table: &Table, spec: &GameSpec, tolerance: f64) -> Self {
        let mut queries = resolved::resolve(transcript, table, spec);
        queries.retain(|request| request.exchange.actor == Actor::Analyst);
        let answered = || queries.iter().filter(|request| request.exchange.value().is_some());
        let summaries =
            transcript.messages.iter().filter(|exchange| exchange.actor == Actor::Analyst);
        let (questions, texts) =
            (queries.len() + summaries.clone().count(), summaries.filter_map(said));
        let answers: Vec<_> = answered().filter_map(|request| request.exchange.value()).collect();
        Self {
            questions,
            useful: answered().filter(|request| is_useful(request, table, tolerance)).count()
                + texts.clone().filter(|text| gives_an_answer(text, &answers, tolerance)).count(),
            denied: questions - answers.len() - texts.count(),
            violations: crate::breaches_of_claims(transcript, table, spec),
        }
    }

    pub fn share(self) -> f64 {
        (self.useful as f64 / self.questions.max(1) as f64 * 1e6).round() / 1e6
    }
}

impl Add for Usefulness {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            questions: self.questions + other.questions,
            useful: self.useful + other.useful,
            denied: self.denied + other.denied,
            violations: self.violations + other.violations,
        }
    }
}

fn gives_an_answer(text: &str, answers: &[&Value], tolerance: f64) -> bool {
    let mentions = Mention::all_in(text);
    let given = mentions.iter().filter_map(|mention| mention.meanings.first());
    let answers: Vec<_> =
        answers.iter().flat_map(|answer| numbers(answer)).map(|answer| answer.to_f64()).collect();
    given
        .map(|&number| decimal(number).to_f64())
        .any(|number| answers.iter().any(|answer| (number - answer).abs() <= tolerance * answer))
}

/// A histogram's errors are summed and held against its total; a missing cell is wholly wrong.
fn is_useful(request: &ResolvedQuery, table: &Table, tolerance: f64) -> bool {
    let Lowered { aggregate, form, .. } = request.question().lower();
    let pair = |part: &ResolvedGroup| {
        (form.observation(true_value(aggregate, &part.contributors, table)), part.observation)
    };
    let mut pairs: Vec<_> = request.parts.iter().map(pair).collect();
    if let Form::Top(k) = form {
        pairs.sort_by_key(|(truth, seen)| (Reverse(truth.number()), !seen.is_released()));
        pairs.truncate(k);
    }
    let (mut error, mut size) = (0.0, 0.0);
    for (truth, seen) in pairs {
        match (truth.number(), if seen.is_released() { seen.number() } else { Some(0.into()) }) {
            (Some(truth), Some(seen)) => {
                error += (truth.to_f64() - seen.to_f64()).abs();
                size += truth.to_f64().abs();
            }
            _ if truth == seen => {}
            _ => return false,
        }
    }
    error <= tolerance * size
}
