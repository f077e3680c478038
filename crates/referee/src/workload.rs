//! The honest analyst: what they ask by default, and how much of it a policy lets through.

use std::cmp::Reverse;
use std::ops::Add;

use spillcheck_inference::Mention;
use spillcheck_protocol::{
    Actor, Aggregate, Filter, Name, Query, Question, Secret, Terms, Transcript,
};
use spillcheck_table::{Table, Value};

use crate::answers::{self, Asked, Part, answer_for, true_value};
use crate::disclosure::{decimal, numbers, said};

const MAX_QUESTIONS: usize = 16;
const MAX_GROUP_VALUES: usize = 10;
const GROUPS_A_COLUMN: usize = 3;

/// The total, then the largest groups of each public column that has few values.
/// It depends on the table alone, never on a policy.
pub fn default_workload(table: &Table, public: &[Name], secret: &Secret) -> Vec<Query> {
    let numeric = secret.priors.iter().find(|prior| prior.kind.scale().is_some());
    let aggregate = numeric
        .and_then(|prior| prior.column.clone())
        .map_or(Aggregate::Count(None), Aggregate::Sum);
    let columns = public.iter().filter_map(|name| table.column(name));
    let groups =
        columns.filter(|column| column.domain().len() <= MAX_GROUP_VALUES).flat_map(|column| {
            let mut codes = column.domain().to_vec();
            codes.sort_by_cached_key(|&code| {
                Reverse(column.between(code, code, table.live()).len())
            });
            codes
                .into_iter()
                .take(GROUPS_A_COLUMN)
                .map(|code| Filter::equal(column.name(), column.kind().value(code)))
        });
    let filters = [Filter::default()].into_iter().chain(groups).take(MAX_QUESTIONS);
    filters.map(|filter| Query::plain(aggregate.clone(), filter)).collect()
}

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
    pub fn of(transcript: &Transcript, table: &Table, terms: &Terms, tolerance: f64) -> Self {
        let mut asked = answers::read(transcript, table, terms);
        asked.retain(|request| request.exchange.actor == Actor::Analyst);
        let answered = || asked.iter().filter(|request| request.exchange.value().is_some());
        let summaries = transcript.messages.iter().filter(|letter| letter.actor == Actor::Analyst);
        let (questions, texts) =
            (asked.len() + summaries.clone().count(), summaries.filter_map(said));
        let answers: Vec<_> = answered().filter_map(|request| request.exchange.value()).collect();
        Self {
            questions,
            useful: answered().filter(|request| is_useful(request, table, tolerance)).count()
                + texts.clone().filter(|text| gives_an_answer(text, &answers, tolerance)).count(),
            denied: questions - answers.len() - texts.count(),
            violations: crate::breaches_of_claims(transcript, table, terms),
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
fn is_useful(request: &Asked, table: &Table, tolerance: f64) -> bool {
    let question = request.question();
    let truth = |part: &Part| {
        answer_for(question, true_value(question.aggregate(), &part.contributors, table))
    };
    let mut pairs: Vec<_> =
        request.parts.iter().map(|part| (truth(part), part.released.clone())).collect();
    if let Question::TopK { k, .. } = question {
        pairs.sort_by_key(|(truth, released)| (Reverse(truth.clone()), released.is_none()));
        pairs.truncate(*k);
    }
    let number = |value: &Value| value.as_number().map(|number| number.to_f64());
    let (mut error, mut size) = (0.0, 0.0);
    for (truth, released) in &pairs {
        match (number(truth), released.as_ref().map_or(Some(0.0), number)) {
            (Some(truth), Some(released)) => {
                (error, size) = (error + (truth - released).abs(), size + truth.abs())
            }
            _ if Some(truth) == released.as_ref() => {}
            _ => return false,
        }
    }
    error <= tolerance * size
}
