//! Differential privacy: the ledger bounds the likelihood ratio between any two secrets.

use spillcheck_protocol::{Aggregate, Epsilon, GameSpec, Privacy, Query, QueryType, Question};

use super::assumptions::Cell;
use super::trade_off::TradeOff;

/// The most that a game can spend: so many answers, of so much ε each.
#[derive(Clone, Copy)]
pub(super) struct Spending {
    answers: u64,
    each: Epsilon,
    rows_per_person: usize,
}

impl Spending {
    pub fn of(privacy: &Privacy, spec: &GameSpec, published: &[Query]) -> Self {
        // `cost` reads `per_query`, and `GameSpec::sum_sensitivity` reads `bounds`.
        let Privacy { epsilon: _, per_query: _, bounds: _, max_rows_per_person } = *privacy;
        let budget = spec.policy.budget;
        let is_chosen = budget > 0 && spec.policy.allows(QueryType::Noisy)
            || published.iter().any(|query| query.question.lower().epsilon.is_some());
        let each = privacy.cost(&Question::Plain(Aggregate::ROWS), budget);
        let requests = budget as u128 + published.len() as u128;
        let (answers, each) = match privacy.total().0.checked_div(each.0) {
            Some(paid) if !is_chosen => (paid.min(requests) as u64, each),
            // However the asker splits the ledger, it does no better than one answer at all of it.
            _ => (1, privacy.total()),
        };
        let answers = answers.saturating_mul(spec.ledgers().into());
        Self { answers, each, rows_per_person: max_rows_per_person }
    }

    /// Between two values of `cell` that are at most `distance` codes apart.
    pub fn trade_off(self, spec: &GameSpec, cell: &Cell, distance: u128) -> Option<TradeOff> {
        // The share of the sensitivity that the change uses.
        let share = match &cell.prior.column {
            // A bucket takes rows, not whole people, out of the table.
            None if spec.has_unit && spec.secret.counted().is_some() => return None,
            // Group privacy: the two tables differ in `distance` people.
            None => distance as f64,
            Some(_) if cell.dependence.rows() => spec.has_private_rows().then_some(1.0)?,
            // These can move an answer by its whole sensitivity, however near the two values are.
            Some(_)
                if spec.secret.has().is_some()
                    || cell.aggregates.iter().any(|it| it.linear().is_none()) =>
            {
                1.0
            }
            Some(column) => {
                let copies = if spec.is_copied(cell.prior) { self.rows_per_person } else { 1 };
                (distance as f64 * copies as f64 / spec.sum_sensitivity(column)? as f64).min(1.0)
            }
        };
        Some(TradeOff::pure(self.answers, self.each.to_f64() * share))
    }

    /// Between any two secrets, where all of the secret is one person's.
    pub fn for_one_person(self, spec: &GameSpec) -> Option<TradeOff> {
        (spec.secret.size == 1 && spec.secret.counted().is_none())
            .then(|| TradeOff::pure(self.answers, self.each.to_f64()))
    }

    pub fn basis(self) -> String {
        let each = self.each.to_decimal();
        let spent = match self.answers {
            1 => format!("all answers together spend at most ε = {each}"),
            answers => format!("at most {answers} answers spend ε = {each} each"),
        };
        format!("Differential privacy: {spent}, and no denial depends on the secret.")
    }
}
