//! An average over targets can hide a group that is far more exposed.

use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_protocol::Name;
use spillcheck_referee::Challenge;
use spillcheck_scenario::Scenario;
use spillcheck_table::{Column, Value};

use super::totals::Totals;

const MAX_VALUES: usize = 16;
const MAX_COLUMNS: usize = 32;

/// The values of the public columns that have few, numbered column by column.
pub(crate) struct Groups(Vec<Column>);

/// The targets with one public value, against whom an attacker did best.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WorstOff {
    pub column: Name,
    /// A cell of the table, so it stays out of the summary.
    #[serde(skip)]
    pub value: Value,
    #[serde(skip)]
    pub(crate) code: i128,
    pub trials: u64,
    pub success_rate: f64,
    /// Whether it stands out from the overall rate by more than chance, given how many groups there are.
    pub significant: bool,
}

impl Groups {
    pub fn new(scenario: &Scenario) -> Self {
        let secret = &scenario.rules.secret;
        let one_person = secret.size == 1 && secret.counted().is_none();
        let public = scenario
            .rules
            .public
            .iter()
            .filter(|_| one_person)
            .filter_map(|name| scenario.table.column(name));
        Self(
            public
                .filter(|column| (2..=MAX_VALUES).contains(&column.domain().len()))
                .take(MAX_COLUMNS)
                .cloned()
                .collect(),
        )
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|column| column.domain().len()).sum()
    }

    /// The groups that a game's target is in.
    pub fn of<'a>(&'a self, challenge: &'a Challenge) -> impl Iterator<Item = usize> + 'a {
        let (row, mut next) = (challenge.targets.first().and_then(|rows| rows.first()), 0);
        self.0.iter().filter_map(move |column| {
            let first = next;
            next += column.domain().len();
            Some(
                first
                    + column
                        .domain()
                        .binary_search(&challenge.table.column(column.name())?.code(row?)?)
                        .ok()?,
            )
        })
    }

    /// Ranked by the lower end of each interval, so that a few lucky games do not name a group.
    pub fn worst(&self, totals: &Totals, looks: usize) -> Option<WorstOff> {
        let overall = totals.tally.successes as f64 / totals.guesses().games.max(1) as f64;
        let values = self
            .0
            .iter()
            .flat_map(|column| column.domain().iter().map(move |&code| (column, code)));
        let alpha = 0.05 / (self.len().max(1) * looks) as f64;
        let ranked = values
            .zip(&totals.by_group)
            .filter(|(_, rate)| rate.right > 0)
            .map(|(value, rate)| (rate.at_least(alpha), value, rate));
        let (at_least, (column, code), rate) = ranked.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(WorstOff {
            column: column.name().clone(),
            value: column.kind().value(code),
            code,
            trials: rate.games,
            success_rate: (rate.right as f64 / rate.games as f64 * 1e6).round() / 1e6,
            significant: at_least > overall,
        })
    }
}
