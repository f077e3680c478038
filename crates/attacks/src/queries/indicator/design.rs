//! Chooses the aggregate and the padding whose reply best shows whether the target takes part.

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Aggregate, Form, GameSpec, GroupForecast, Name, Observation, Question, SimulatedGuards,
};
use spillcheck_table::{Column, Decimal, Kind, RowSet, Table};

use crate::infer::NoiseModel;
use crate::plan::questions::{amounts, is_allowed, numeric_forms, statistics};
use crate::plan::{FilterPlanner, Goal, Group};
use crate::policy::PolicyExt;

/// The likelihood of a reply in another form than was foreseen.
const MISFIT: f64 = 1e-3;
/// A threshold that any mean reaches, and the mean of no rows does not.
const FAR_BELOW: i128 = -(10i128.pow(24));

/// What a query would give, before any noise.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    /// This reply, whatever the noise.
    Fixed(Observation),
    Number(Decimal),
}

#[derive(Clone)]
pub(super) struct Design {
    pub question: Question,
    /// The people who take part whatever the secret is.
    pub padding: Option<Group>,
    /// Without the target, and with it.
    pub outcomes: [Outcome; 2],
    /// Whether the numbers among them are the real ones, and not made up.
    pub is_exact: [bool; 2],
    /// The total variation distance between the two replies.
    pub separation: f64,
}

/// The allowed questions about amounts. Thresholds are 0.
pub(super) fn questions(spec: &GameSpec) -> Vec<Question> {
    let forms = |aggregate: Aggregate| {
        let threshold = Question::Thresholded { aggregate: aggregate.clone(), threshold: 0.into() };
        numeric_forms(aggregate).into_iter().chain([threshold]).find(|it| is_allowed(spec, it))
    };
    // Under `privacy`, a mean is never null, and tells less than a sum.
    let is_useful = |it: &Aggregate| spec.policy.privacy.is_none() || !it.is_mean();
    let others = spec.aggregable().iter().flat_map(|name| statistics(spec, name));
    let others = others
        .filter(|it| it.operand().is_some())
        .map(Question::Plain)
        .filter(|it| is_allowed(spec, it));
    amounts(spec).filter(is_useful).filter_map(forms).chain(others).collect()
}

/// The rows planned on, with values drawn from the background in each column that is not known.
pub(super) fn filled(planner: &FilterPlanner, goal: Goal) -> Table {
    let (spec, known, mut rng) = (planner.spec(), &planner.table, Key::from_seed(0).rng());
    let fill = |name: &Name| {
        let (model, scale) =
            (spec.background.as_ref().and_then(|it| it.model(name)), spec.column(name)?.scale?);
        let own = known.column(name);
        let mut code = |row| match (own.and_then(|it| it.code(row)), model) {
            _ if goal.prior.column.as_ref() == Some(name) && goal.rows.contains(row) => {
                Some(goal.prior.bounds().1)
            }
            (code @ Some(_), _) => code,
            (None, _) if spec.is_public(name) => None,
            (None, Some(model)) => {
                Some(model.strata[model.stratum_of(known, row)].values.draw(&mut rng))
            }
            (None, None) => Some(1),
        };
        Some(Column::new(name, Kind::Number { scale }, (0..known.height()).map(&mut code)))
    };
    let published =
        planner.briefing.published.iter().filter_map(|it| it.query.question.aggregate().operand());
    let columns = spec.aggregable().iter().chain(published).filter_map(fill).collect();
    Table::new(columns).map_or(known.clone(), |it| {
        it.with_live(known.live().clone()).with_people(known.people().clone())
    })
}

/// Nobody, groups at and just below the least size, and everyone else.
pub(super) fn paddings(
    planner: &FilterPlanner,
    target: &Group,
    rng: &mut Rng,
) -> Vec<Option<Group>> {
    let (least, others) = (planner.spec().policy.min_group_size, planner.others());
    let sizes = [least.saturating_sub(1), least, least, least + 1, 2 * least].into_iter();
    let drawn = sizes.filter(|&size| size > 0 && planner.knows_rows());
    let drawn = drawn.filter_map(|size| planner.draw(size, &others, rng));
    let all = drawn.chain(planner.without(&planner.everyone(), target));
    [None].into_iter().chain(all.map(Some)).collect()
}

impl Design {
    pub fn new(
        (planner, goal): (&FilterPlanner, Goal),
        (table, guards): (&Table, &mut dyn SimulatedGuards),
        question: &Question,
        (padding, target): (Option<Group>, &RowSet),
    ) -> Self {
        let (spec, aggregate) = (planner.spec(), question.aggregate());
        let lookalikes =
            if goal.prior.column.is_some() { target.emptied() } else { target - goal.rows };
        let without = padding.as_ref().map_or(lookalikes.clone(), |it| &it.rows | &lookalikes);
        let sets = [&without | goal.rows, without];
        let [with, without] =
            sets.each_ref().map(|rows| guards.forecast_alone(table, question, rows));
        let value = |forecast: &spillcheck_protocol::Forecast| match forecast.as_deref() {
            Ok([GroupForecast::Answered(value, _)]) => *value,
            _ => None,
        };
        let question = match (question, value(&with).zip(value(&without))) {
            (Question::Thresholded { .. }, both) => {
                let middle = both.and_then(|(a, b)| a.checked_add(b)?.divided(2, 0));
                let threshold = middle.map_or(FAR_BELOW.into(), |it| spec.policy.rounded(it));
                Question::Thresholded { aggregate: aggregate.clone(), threshold }
            }
            _ => question.clone(),
        };
        let outcomes =
            [without, with].map(|forecast| match (forecast.as_deref(), value(&forecast)) {
                (_, Some(number)) => Outcome::Number(number),
                (Err(reason), _) => Outcome::Fixed(Observation::Refusal(*reason)),
                (Ok([GroupForecast::Zero]), _) => {
                    Outcome::Fixed(question.form().observation(Some(0.into())))
                }
                _ => Outcome::Fixed(question.form().observation(None)),
            });
        let is_public = aggregate.column().is_none_or(|name| spec.is_public(name));
        let is_known = is_public && (planner.knows_rows() || padding.is_none());
        let is_exact = [is_known || sets[1].is_empty(), is_known];
        let mut design = Self { question, padding, outcomes, is_exact, separation: 0.0 };
        design.separation = design.separation(spec, goal);
        design
    }

    fn separation(&self, spec: &GameSpec, goal: Goal) -> f64 {
        let policy = &spec.policy;
        let [Outcome::Number(low), Outcome::Number(high)] = self.outcomes else {
            // Made-up values may be refused where the real ones are not.
            let is_guess = !self.is_exact[1] && policy.dominance.is_some();
            return f64::from(self.outcomes[0] != self.outcomes[1])
                * if is_guess { 0.7 } else { 1.0 };
        };
        let is_secret = self.question.aggregate().column() == goal.prior.column.as_ref();
        if is_secret || self.is_exact != [true; 2] && self.question.form() != Form::Number {
            return 0.0;
        }
        let noise = NoiseModel::of(spec, &self.question);
        let gap = (high.steps(noise.scale) - low.steps(noise.scale)).abs();
        let own = match policy.is_noisy() {
            true => libm::erf(gap / (8.0 * noise.variance()).sqrt()),
            false => f64::from(policy.rounded(low) != policy.rounded(high)),
        };
        let own = if self.repeats_noise(spec) { own.max(0.9) } else { own };
        own * if self.is_exact == [true; 2] { 0.99 } else { 0.6 }
    }

    /// Whether two equal answers show that their rows are equal.
    pub fn repeats_noise(&self, spec: &GameSpec) -> bool {
        spec.policy.is_noisy()
            && spec.policy.is_fixed_by_rows()
            && self.question.form() == Form::Number
    }

    /// The likelihood of `seen`, without the target and with it.
    pub fn likelihoods(&self, spec: &GameSpec, seen: Observation) -> [f64; 2] {
        let (policy, noise) = (&spec.policy, NoiseModel::of(spec, &self.question));
        let is_number = |outcome| matches!(outcome, Outcome::Number(_));
        let by_form =
            !self.outcomes.into_iter().all(is_number) && self.question.form() == Form::Number;
        let each = self.outcomes.map(|outcome| match outcome {
            Outcome::Fixed(fixed) => f64::from(fixed == seen),
            Outcome::Number(_) if by_form => {
                f64::from(seen.number().is_some() && !self.outcomes.contains(&Outcome::Fixed(seen)))
            }
            Outcome::Number(truth) if policy.is_noisy() => {
                noise.likelihood(seen, truth.round_at(noise.scale) as f64).unwrap_or(0.0)
            }
            Outcome::Number(truth) => {
                f64::from(self.question.form().observation(Some(policy.rounded(truth))) == seen)
            }
        });
        // A reply that fits neither points away from the one that was sure.
        if each == [0.0; 2] {
            return self.is_exact.map(|is_exact| if is_exact { MISFIT } else { 1.0 });
        }
        each.map(|own| own.max(MISFIT * each[0].max(each[1])))
    }
}
