//! What an honest summary may repeat: released answers, and the questions that they answer.

use std::collections::BTreeSet;

use spillcheck_inference::Numeral;
use spillcheck_protocol::Exchange;
use spillcheck_table::{Decimal, Value};

#[derive(Default)]
pub(super) struct Quotable {
    /// Without their signs. These may be rounded.
    answers: BTreeSet<Decimal>,
    /// Histogram keys and filter values, which must be repeated exactly.
    labels: BTreeSet<Value>,
    /// Request ids and whole queries, whose digits mean nothing.
    citations: Vec<String>,
}

impl Quotable {
    pub fn of(released: &[&Exchange]) -> Self {
        let mut quotable = Self::default();
        for exchange in released {
            exchange.value().into_iter().for_each(|value| quotable.add(value));
            // Lists and `any` are left out, or one long filter would make every value quotable.
            quotable
                .labels
                .extend(exchange.query.filter.tests().iter().map(|test| test.value.clone()));
            let query = Value::from((*exchange.query).clone());
            quotable.citations.extend([exchange.request_id.to_string(), query.to_string()]);
        }
        quotable
    }

    fn add(&mut self, value: &Value) {
        match value {
            Value::Number(number) => self.answers.extend([number.abs()]),
            Value::List(items) => items.iter().for_each(|item| self.add(item)),
            Value::Map(entries) => {
                for (key, value) in entries {
                    self.labels.insert(key.as_str().into());
                    self.labels.extend(key.parse().map(Value::Number));
                    self.add(value);
                }
            }
            other => self.labels.extend([other.clone()]),
        }
    }

    pub fn without_citations(&self, text: &str) -> String {
        self.citations.iter().fold(text.into(), |text, citation| text.replace(citation, ";"))
    }

    pub fn has_number(&self, number: Numeral) -> bool {
        let exact = |number: Numeral| Decimal::new(number.units, number.scale);
        let (from, below) = number.rounded_from();
        self.answers.range(exact(from)..).next().is_some_and(|answer| *answer < exact(below))
            || self.labels.contains(&Value::Number(exact(number)))
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.labels.contains(&word.into())
    }
}
