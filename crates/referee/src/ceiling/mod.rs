//! Proven upper bounds on every attacker of a scenario. `docs/concepts.md` has the proofs.
//!
//! `assumptions` finds what could carry the secret past the noise. Each argument (`independence`,
//! `privacy`, `noise`) then bounds how well two secrets can be told apart, as a `TradeOff`, and
//! `success` turns that into a win rate.

mod assumptions;
mod dependence;
mod independence;
mod noise;
mod privacy;
mod success;
mod trade_off;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Setting;
use assumptions::Cell;
pub(crate) use assumptions::has_unsound_approvals;
pub(crate) use dependence::{Dependence, has_numeric_column};

/// The most that any attacker can win, whoever the target is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ceiling {
    /// No attacker wins a larger share of games.
    pub success_rate: f64,
    /// No attacker has a larger advantage, on the whole secret or on any one cell of it.
    pub advantage: f64,
    /// The argument, and what it assumes.
    pub basis: String,
}

const ASSUMED: &str = "This holds even for one who knows every other cell of the table. It \
    assumes that the secret is drawn from its prior, that the policy is enforced as written, and \
    that the attacker has only the scenario's accounts.";

impl Ceiling {
    /// `None` where no argument's assumptions hold.
    pub fn of(setting: Setting) -> Option<Self> {
        let Setting { spec, published, .. } = setting;
        let cells = assumptions::check(setting)?;
        if cells.iter().all(independence::holds) {
            let basis = format!("{} {ASSUMED}", independence::BASIS);
            return Some(Self { success_rate: spec.secret.chance(), advantage: 0.0, basis });
        }
        let (argument, any_two, basis): (&dyn Fn(&Cell, u128) -> _, _, _) =
            match &spec.policy.privacy {
                Some(settings) => {
                    let spent = privacy::Spending::of(settings, spec, published);
                    (
                        &move |cell, distance| spent.trade_off(spec, cell, distance),
                        spent.for_one_person(spec),
                        spent.basis(),
                    )
                }
                None => {
                    let answers = noise::Answers::of(spec, published, &cells)?;
                    (
                        &move |cell, distance| answers.trade_off(spec, cell, distance),
                        None,
                        answers.basis(),
                    )
                }
            };
        let bound = |cell: &Cell| {
            success::of_cell(cell.prior, |distance| match independence::holds(cell) {
                true => Some(independence::TRADE_OFF),
                false => argument(cell, distance),
            })
        };
        let bounds = cells.iter().map(bound).collect::<Option<Vec<_>>>()?;
        let (rate, advantage) = success::of_secret(&spec.secret, &bounds, any_two);
        Some(Self {
            success_rate: rounded_up(rate),
            advantage: rounded_up(advantage),
            basis: format!("{basis} {ASSUMED}"),
        })
    }

    /// Whether no attacker can have an advantage above `max_advantage`.
    pub fn proves(&self, max_advantage: f64) -> bool {
        self.advantage <= max_advantage
    }
}

/// To six places, and never 0, which only independence proves.
fn rounded_up(number: f64) -> f64 {
    ((number * 1e6).ceil() / 1e6).clamp(1e-6, 1.0)
}
