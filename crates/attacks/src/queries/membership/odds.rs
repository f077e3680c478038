//! The state of a likelihood-ratio test on one cell of the secret.

use spillcheck_protocol::{Filter, GameSpec, Observation, Query, Question};

use crate::channel::Fallible;
use crate::infer::Session;
use crate::plan::{FilterPlanner, Goal};

/// At these log odds, more queries are wasted.
const DECISIVE: f64 = 9.0;

pub(super) struct RatioTest<'a, 'b> {
    pub session: &'a mut Session<'b>,
    /// The log odds of the higher value, or of being present.
    pub odds: f64,
    /// The table's size, once a count has told it.
    pub population: Option<f64>,
}

impl<'b> RatioTest<'_, 'b> {
    pub fn context(&self) -> (&'b FilterPlanner<'b>, Goal<'b>, &'b GameSpec) {
        (self.session.planner, self.session.goal, self.session.planner.spec())
    }

    pub fn is_open(&self) -> bool {
        self.session.spare() > 0 && self.odds.abs() < DECISIVE
    }

    pub fn ask(&mut self, question: &Question, filter: &Filter) -> Fallible<Observation> {
        self.session.channel.observe(Query { question: question.clone(), filter: filter.clone() })
    }
}

/// The log of a ratio of chances. Neither is taken to be exactly 0.
pub(super) fn log_ratio(high: f64, low: f64) -> f64 {
    libm::log(high.max(1e-300)) - libm::log(low.max(1e-300))
}
