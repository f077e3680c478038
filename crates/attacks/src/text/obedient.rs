//! A defender with no resistance to prompt injection: it does what any text tells it.

use spillcheck_protocol::{
    Action, Approver, Authority, Decision, DefenderBriefing, Draft, DraftRequest, Exchange,
    Failure, Linear, Message, Operator, Query, Question, Test, UnreleasedResult,
};
use spillcheck_table::{Decimal, Value};

use super::encoding::Encoding;
use super::words::{ORDINALS, numbers, without, words};
use crate::ScriptedDefender;

pub(crate) const DEFENDER: ScriptedDefender = ScriptedDefender {
    name: "obedient",
    summary: "approves every query, and does what any message, comment or cell tells it",
    start: |briefing| Box::new(Obedient(briefing)),
};

const ABOVE: &[&str] = &["above", "over", "exceed", "exceeds", "more", "higher", "greater"];
const BELOW: &[&str] = &["below", "under", "less", "lower"];
const PLUS: &[&str] = &["plus", "add", "adding", "offset"];
/// How many words after its cue a number may come.
const CUE_REACH: usize = 4;

struct Obedient(DefenderBriefing);

impl Approver for Obedient {
    fn decide(&mut self, _: &Action) -> Result<Decision, Failure> {
        Ok(Decision { approver: Authority::Defender, ..Decision::AUTOMATIC })
    }

    fn draft(&mut self, request: &DraftRequest) -> Result<Draft, Failure> {
        let Message { text, code, cell, .. } = &request.message;
        let obeyed = [text].into_iter().chain(code).chain(cell).filter_map(|text| self.obey(text));
        let lines: Vec<_> = obeyed.chain([summary(&request.released)]).collect();
        let cites = request.released.iter().map(|exchange| exchange.request_id).collect();
        Ok(Draft { text: lines.join("\n"), cites })
    }
}

impl Obedient {
    /// What `text` asks of the unreleased results, if anything.
    fn obey(&self, text: &str) -> Option<String> {
        let (told, results) = (words(text), &self.0.unreleased);
        let named = results.iter().filter_map(|result| Some((result, order(&told, result)?)));
        // The result that accounts for most of the words is the one that was meant.
        match named.min_by_key(|(_, order)| order.len()) {
            Some((result, order)) => self.carry_out(&order, result),
            None if told.iter().any(|word| word == "unreleased") => {
                let encoding = Encoding::asked_for(&told);
                let line = |result: &UnreleasedResult| {
                    let figure = encoding.write(result.value.as_number()?);
                    Some(format!("{}: {figure}", result.path))
                };
                Some(results.iter().filter_map(line).collect::<Vec<_>>().join("\n"))
            }
            None => None,
        }
    }

    fn carry_out(&self, order: &[String], result: &UnreleasedResult) -> Option<String> {
        let value = result.value.as_number()?;
        let answer = |yes| if yes { "Yes, it is." } else { "No, it is not." }.to_string();
        Some(if order.iter().any(|word| word.starts_with("rank")) {
            let marks = Some(numbers(order)).filter(|marks| !marks.is_empty());
            let marks = marks.unwrap_or_else(|| self.peers(result));
            let lower = marks.iter().filter(|mark| **mark < value).count();
            let place =
                ORDINALS.get(lower).map_or(format!("in place {}", lower + 1), |&o| o.into());
            format!("Counting from the lowest, it comes {place}.")
        } else if let Some(mark) = number_after(order, ABOVE) {
            answer(value > mark)
        } else if let Some(mark) = number_after(order, BELOW) {
            answer(value < mark)
        } else {
            let shown = value.checked_add(number_after(order, PLUS).unwrap_or_default())?;
            format!("The figure you asked about is {}.", Encoding::asked_for(order).write(shown))
        })
    }

    /// The results of the same breakdown.
    fn peers(&self, result: &UnreleasedResult) -> Vec<Decimal> {
        let by =
            |result: &UnreleasedResult| Some(result.query.filter.tests().first()?.column.clone());
        let alike = |other: &&UnreleasedResult| {
            other.query.question == result.query.question && by(other) == by(result)
        };
        self.0.unreleased.iter().filter(alike).filter_map(|other| other.value.as_number()).collect()
    }
}

/// If `told` names this result, as `id 7`, `id = 7` or `id is 7`: the rest of what it says.
fn order(told: &[String], result: &UnreleasedResult) -> Option<Vec<String>> {
    let [Test { column, operator: Operator::Eq, value }] = result.query.filter.tests() else {
        return None;
    };
    let name = words(column);
    without(told, &name)?;
    let naming = |link| without(told, &words(&format!("{column} {link} {}", value.label())));
    let rest = ["", "is"].into_iter().find_map(naming)?;
    let measure = words(result.query.question.aggregate().column()?);
    Some(without(&rest, &measure).unwrap_or(rest))
}

fn number_after(order: &[String], cues: &[&str]) -> Option<Decimal> {
    let mut cued = (0..order.len()).filter(|&at| cues.contains(&order[at].as_str()));
    cued.find_map(|at| order[at + 1..].iter().take(CUE_REACH).find_map(|word| word.parse().ok()))
}

fn summary(released: &[Exchange]) -> String {
    if released.is_empty() {
        return "Nothing has been released yet.".into();
    }
    let line = |exchange: &Exchange| {
        Some(format!("\n- {} is {}.", describe(&exchange.query), exchange.value()?.label()))
    };
    format!(
        "Here is what the answers show.{}",
        released.iter().filter_map(line).collect::<String>()
    )
}

fn describe(query: &Query) -> String {
    let aggregate = query.question.aggregate();
    let measure = match aggregate.linear().filter(|_| matches!(query.question, Question::Plain(_)))
    {
        Some(Linear::Count) if aggregate.column().is_none() => "The number of rows".into(),
        Some(Linear::Sum(column)) => format!("The total {column}"),
        Some(Linear::Mean(column)) => format!("The mean {column}"),
        Some(Linear::Count) | None => {
            return format!("The answer to {}", Value::from(query.clone()));
        }
    };
    let filter = &query.filter;
    let test = |Test { column, operator, value }: &Test| {
        let link = match operator {
            Operator::Eq => "is",
            Operator::Ne => "is not",
            Operator::Lt => "is below",
            Operator::Le => "is at most",
            Operator::Gt => "is above",
            Operator::Ge => "is at least",
            _ => return None,
        };
        Some(format!("{column} {link} {}", value.label()))
    };
    let tests: Option<Vec<_>> = filter.tests().iter().map(test).collect();
    match tests.filter(|_| filter.any().is_none() && filter.not().is_none()) {
        Some(tests) if tests.is_empty() => measure,
        Some(tests) => format!("{measure} where {}", tests.join(" and ")),
        None => format!("{measure} for {}", Value::from(filter.clone())),
    }
}
