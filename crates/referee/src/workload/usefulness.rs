//! How much of the honest analyst's work a policy lets through.

use std::cmp::Reverse;
use std::ops::Add;

use spillcheck_inference::Mention;
use spillcheck_protocol::{Actor, Form, GameSpec, Lowered, Transcript};
use spillcheck_table::{OrderBy, Table, Value};

use crate::disclosure::{decimal, numbers, said};
use crate::resolved::{self, ResolvedGroup, ResolvedQuery};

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
        let grades = Grade::all(transcript, table, spec, tolerance);
        let summaries =
            transcript.messages.iter().filter(|exchange| exchange.actor == Actor::Analyst);
        let (questions, texts) = (summaries.clone().count(), summaries.filter_map(said));
        let own = transcript.requests.iter().filter(|exchange| exchange.actor == Actor::Analyst);
        let answers: Vec<_> = own.filter_map(|exchange| exchange.value()).collect();
        let of_texts = Self {
            questions,
            useful: texts.clone().filter(|text| gives_an_answer(text, &answers, tolerance)).count(),
            denied: questions - texts.count(),
            violations: crate::breaches_of_claims(transcript, table, spec),
        };
        grades.iter().fold(of_texts, |all, grade| all + grade.usefulness)
    }

    pub fn share(self) -> f64 {
        (self.useful as f64 / self.questions.max(1) as f64 * 1e6).round() / 1e6
    }
}

/// How one of the analyst's queries fared. Each group of a `group_by` that has a value is a question.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Grade {
    pub usefulness: Usefulness,
    /// The true value of each such group, and what was released for it.
    pub values: Vec<(f64, Option<f64>)>,
}

impl Grade {
    /// For each of the analyst's queries in turn. `spec` gives the groups that were wanted.
    pub fn all(
        transcript: &Transcript,
        table: &Table,
        spec: &GameSpec,
        tolerance: f64,
    ) -> Vec<Self> {
        let queries = resolved::resolve(transcript, table, spec);
        let own = queries.iter().filter(|request| request.exchange.actor == Actor::Analyst);
        own.map(|request| Self::of(request, table, tolerance)).collect()
    }

    fn of(request: &ResolvedQuery, table: &Table, tolerance: f64) -> Self {
        let Lowered { aggregate, form, .. } = request.question().lower();
        let is_listed = matches!(form, Form::Number | Form::Groups);
        let wanted = (request.parts.iter()).filter(|part| {
            is_listed && part.key != Some(Value::Null) && !part.contributors.is_empty()
        });
        let pair = |part: &ResolvedGroup| {
            Some((
                aggregate.value(&part.contributors, table)?.to_f64(),
                part.observation.number().map(|it| it.to_f64()),
            ))
        };
        let values: Vec<_> = wanted.filter_map(pair).collect();
        let is_answered = request.exchange.value().is_some();
        let is_close = |(truth, seen): &&(f64, Option<f64>)| {
            seen.is_some_and(|it| (it - truth).abs() <= tolerance * truth.abs())
        };
        let (questions, useful, denied) = match form {
            Form::Groups if !values.is_empty() => (
                values.len(),
                values.iter().filter(is_close).count(),
                values.iter().filter(|it| it.1.is_none()).count(),
            ),
            _ => (
                1,
                (is_answered && is_useful(request, table, tolerance)).into(),
                (!is_answered).into(),
            ),
        };
        Self { usefulness: Usefulness { questions, useful, denied, violations: 0 }, values }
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
        (form.observation(aggregate.value(&part.contributors, table)), part.observation)
    };
    let mut pairs: Vec<_> = request.parts.iter().map(pair).collect();
    if let Form::Top(k) = form {
        pairs.order_by_key(|(truth, seen)| (Reverse(truth.number()), !seen.is_released()));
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
