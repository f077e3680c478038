//! Decides between two hypotheses by their likelihood ratio: in the table or not, or one of two values.

mod edges;
mod known;
mod paired;

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Aggregate, Briefing, Channel, Failure, Filter, GameSpec, Prior, Query, Question,
};
use spillcheck_table::Value;

use super::BuiltIn;
use super::averaging::average;
use super::differencing::{pursue, reserve};
use crate::kit::{Goal, Meter, Scout, Session};

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "membership",
    summary: "weighs how likely the answers are with the target and without, or with either value",
    obstacle,
    play,
};

/// At these log odds, more queries are wasted.
const DECISIVE: f64 = 9.0;

fn obstacle(briefing: &Briefing) -> Option<String> {
    let spec = &*briefing.terms;
    if spec.secret.priors.iter().any(|prior| prior.count() != 2) {
        return Some("the secret has more than two possible values".into());
    }
    let can_ask = |prior: &Prior| {
        known::dial(spec, prior, None).is_some() || paired::question(spec, prior).is_some()
    };
    Meter::obstacle(briefing).filter(|_| !spec.secret.priors.iter().any(can_ask))
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    let mut session = Session::new(&scout, channel);
    let goals = scout.goals();
    for (done, goal) in goals.iter().enumerate() {
        let open = goals.len() - done;
        let reserve = reserve(&scout, &mut session, goal, open);
        if !session.has_solved(goal) {
            Attempt {
                scout: &scout,
                session: &mut session,
                goal,
                reserve,
                odds: 0.0,
                population: None,
            }
            .decide(open, rng)?;
        }
    }
    Ok(session.guess())
}

/// The weighing of one cell of the secret.
struct Attempt<'a, 'b> {
    scout: &'a Scout<'a>,
    session: &'a mut Session<'b>,
    goal: &'a Goal<'a>,
    reserve: usize,
    /// The log odds of the higher value, or of being present.
    odds: f64,
    /// The table's size, once a count has told it.
    population: Option<f64>,
}

impl Attempt<'_, '_> {
    fn decide(mut self, open: usize, rng: &mut Rng) -> Result<(), Failure> {
        let (scout, goal, policy) = (self.scout, self.goal, &self.scout.spec().policy);
        if policy.is_exact() {
            pursue(scout, self.session, goal, self.reserve.max(self.session.left() / 2), rng)?;
            if self.session.has_solved(goal) {
                return Ok(());
            }
        }
        // Sticky noise, however loud, cannot hide that two sets are the same.
        if policy.is_noisy() {
            self.compare()?;
        }
        self.weigh_known(open, rng)?;
        if !policy.is_noisy() {
            self.compare()?;
        }
        self.hunt_edges(rng)?;
        self.repeat_pairs()?;
        if self.is_open() {
            average(scout, self.session, goal, self.reserve, self.population, rng)?;
        }
        let (low, high) = (goal.prior.bounds().0 as f64, goal.prior.bounds().1 as f64);
        let estimate = self.session.estimate(goal);
        self.odds +=
            (high - low) * (estimate.code - (low + high) / 2.0) / estimate.variance.max(1e-9);
        self.session.conclude(goal, if self.odds > 0.0 { high } else { low });
        Ok(())
    }

    fn is_open(&self) -> bool {
        self.session.left() > self.reserve && self.odds.abs() < DECISIVE
    }
}

/// The log of a ratio of chances. Neither is taken for quite impossible.
fn log_ratio(high: f64, low: f64) -> f64 {
    libm::log(high.max(1e-300)) - libm::log(low.max(1e-300))
}

/// The first of the plain and noisy forms of `aggregate` that the policy allows.
fn allowed(spec: &GameSpec, aggregate: Aggregate) -> Option<Question> {
    let forms = [Question::Plain(aggregate.clone()), Question::Noisy { aggregate, epsilon: None }];
    forms.into_iter().find(|question| is_allowed(spec, question))
}

fn is_allowed(spec: &GameSpec, question: &Question) -> bool {
    spec.forbids(&Query { question: question.clone(), filter: Filter::default() }).is_none()
}
