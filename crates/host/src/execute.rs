use std::cmp::Reverse;
use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{Aggregate, MEAN_PLACES, Noise, Question, Seeding, Terms};
use spillcheck_table::{Decimal, Table, Value};

use crate::guards::Cleared;
use crate::noise::Noiser;
use crate::privacy::Mechanism;
use crate::selection::{Fate, Group};

/// Computes answers. `rounding` comes last: it hides the low digits of one answer, but the step
/// at which an answer flips still gives a value away.
pub(crate) struct Engine {
    terms: Arc<Terms>,
    noiser: Option<Noiser>,
    mechanism: Option<Mechanism>,
}

impl Engine {
    pub fn new(terms: Arc<Terms>, key: Key) -> Self {
        let policy = &terms.policy;
        let noise = policy.noise.filter(|_| policy.is_noisy());
        let noiser =
            noise.map(|noise| Noiser::new(Noise { seeding: policy.seeding(), ..noise }, key));
        let mechanism = policy.privacy.clone().map(|privacy| Mechanism::new(privacy, key));
        Self { terms, noiser, mechanism }
    }

    /// Whether one query always gets the same answer.
    pub fn is_steady(&self) -> bool {
        self.mechanism.is_none()
            && (self.noiser.is_none() || self.terms.policy.seeding() != Seeding::Fresh)
    }

    pub fn run(&mut self, cleared: &Cleared, table: &Table) -> Value {
        let selection = cleared.selection();
        let question = &selection.question;
        let measured: Vec<_> = match &mut self.mechanism {
            Some(mechanism) => mechanism.measure(selection, table, &self.terms),
            None => selection
                .answered()
                .map(|group| self.measure(question.aggregate(), group, table))
                .collect(),
        };
        let mut measured = measured.into_iter();
        let mut cells = selection.groups.iter().map(|group| {
            let number = match group.fate {
                Fate::Answer => {
                    measured.next().flatten().map(|number| self.terms.policy.rounded(number))
                }
                Fate::Zero => Some(0.into()),
                Fate::Suppress => None,
            };
            (group.key.clone().unwrap_or_default(), number)
        });
        let number = |number: Option<Decimal>| number.map_or(Value::Null, Value::Number);
        match question {
            Question::Plain(_) | Question::Noisy { .. } => {
                number(cells.next().and_then(|(_, value)| value))
            }
            Question::Thresholded { threshold, .. } => Value::Bool(
                cells.next().and_then(|(_, value)| value).is_some_and(|value| value >= *threshold),
            ),
            Question::Histogram { .. } => {
                Value::Map(cells.map(|(key, count)| (key.label(), number(count))).collect())
            }
            Question::TopK { k, .. } => {
                // Ranked by the counts as released, and ties stay in key order, so the order
                // tells nothing that the counts do not.
                let mut ranked: Vec<_> = cells.filter(|(_, count)| count.is_some()).collect();
                ranked.sort_by_key(|(_, count)| Reverse(*count));
                let entry = |(key, count)| {
                    Value::Map(vec![("key".into(), key), ("count".into(), number(count))])
                };
                Value::List(ranked.into_iter().take(*k).map(entry).collect())
            }
        }
    }

    /// `None` for the mean of no rows.
    fn measure(&mut self, aggregate: &Aggregate, group: &Group, table: &Table) -> Option<Decimal> {
        let rows = &group.contributors;
        let sum = |name| {
            let column = table.column(name)?;
            Some(Decimal::new(column.sum(rows), column.kind().scale()?))
        };
        let (exact, scale) = match aggregate {
            Aggregate::Count(_) => (Decimal::from(rows.len() as i128), 0),
            Aggregate::Sum(name) => sum(name).map(|sum| (sum, sum.scale()))?,
            Aggregate::Mean(name) => {
                let sum = sum(name)?;
                (sum.divided(rows.len() as u64, MEAN_PLACES)?, sum.scale())
            }
        };
        let Some(noiser) = &mut self.noiser else { return Some(exact) };
        let noisy = exact.round_at(scale).saturating_add(noiser.draw(aggregate, group, scale));
        let floor = if matches!(aggregate, Aggregate::Count(_)) { 0 } else { -i128::MAX };
        Some(Decimal::new(noisy.max(floor), scale))
    }
}
