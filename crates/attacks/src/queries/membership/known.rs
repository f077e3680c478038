//! Exact likelihoods, for sets whose true value under each hypothesis is known.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Aggregate, Filter, Form, GameSpec, Observation, Prior, Question};
use spillcheck_table::{Decimal, RowSet};

use super::odds::{RatioTest, log_ratio};
use crate::channel::{Fallible, TOO_SMALL, ZERO};
use crate::infer::{NoiseModel, TotalQuery, useful_asks};
use crate::plan::Group;
use crate::plan::questions::{allowed_form, binary_test, is_allowed};
use crate::policy::PolicyExt;

/// The most people that are named to bring a count to the edge of a rounding step.
const MAX_PADDING: usize = 200;
/// This many sets that tell nothing, or are refused, will be followed by more.
const MAX_USELESS: usize = 24;

/// A test statistic: a count or a sum that depends on the secret.
pub(super) struct Statistic {
    question: Question,
    /// Picks those with the higher value, for a count of them.
    test: Filter,
    noise: NoiseModel,
}

/// The least noisy statistic that the policy allows, spending `epsilon` if it may choose.
pub(super) fn statistic(
    spec: &GameSpec,
    prior: &Prior,
    epsilon: Option<Decimal>,
) -> Option<Statistic> {
    let test = match &prior.column {
        Some(_) => binary_test(spec, prior, true),
        None => Some(Filter::default()),
    };
    let count = test.map(|test| (Aggregate::ROWS, test));
    let summable = prior.column.clone().filter(|_| prior.kind.scale().is_some());
    let sum = summable.map(|name| (Aggregate::Sum(name), Filter::default()));
    let statistics = count.into_iter().chain(sum).filter_map(|(aggregate, test)| {
        let paid = epsilon.map(|_| Question::Noisy { aggregate: aggregate.clone(), epsilon });
        let bit = Question::Thresholded { aggregate: aggregate.clone(), threshold: 0.into() };
        let mut forms = [paid, allowed_form(spec, aggregate), Some(bit)].into_iter().flatten();
        let question = forms.find(|question| is_allowed(spec, question))?;
        Some(Statistic { noise: NoiseModel::of(spec, &question), question, test })
    });
    let (low, high) = prior.bounds();
    let relative_noise = |statistic: &Statistic| {
        let gap = if statistic.question.aggregate().is_count() { 1.0 } else { (high - low) as f64 };
        let loss = if statistic.question.form() == Form::Number { 1.0 } else { 2.0 };
        loss * statistic.noise.variance() / (gap * gap)
    };
    statistics.min_by(|a, b| relative_noise(a).total_cmp(&relative_noise(b)))
}

/// What one hypothesis makes of a set.
#[derive(Clone, Copy)]
struct Hypothesis {
    value: f64,
    /// Whether `min_group_size` withholds it.
    is_small: bool,
}

impl RatioTest<'_, '_> {
    pub fn ask_known_sets(&mut self, rng: &mut Rng) -> Fallible<()> {
        let (planner, goal, spec) = self.context();
        let epsilon = self.session.channel.epsilon_share(self.session.cells_left());
        let Some(statistic) = statistic(spec, goal.prior, epsilon) else { return Ok(()) };
        let (noise, knows_others, others) =
            (statistic.noise, self.session.knows_others(), planner.others());
        let counted =
            statistic.test.rows(&planner.table).map_or(others.emptied(), |rows| &rows & &others);
        // One short of the least size, the target decides whether there is an answer at all.
        let (first, step) = (spec.policy.min_group_size.saturating_sub(1), noise.step() as usize);
        let sharpness = |size: usize| noise.best_threshold(size as f64, size as f64 + 1.0).1;
        let sizes = (first + 1..=(first + step.min(MAX_PADDING))).rev();
        let sharpest =
            sizes.max_by(|&a, &b| sharpness(a).total_cmp(&sharpness(b))).unwrap_or(first);
        let alone = planner.target(goal).and_then(|target| planner.allowed(target));
        // A system that keeps `privacy` with a threshold that it does not state has a noisy one.
        // No size is then a boundary, and small sets would only be refused.
        let is_noisy_boundary = spec.policy.privacy.is_some()
            && spec.policy.min_group_size != spec.stated().min_group_size;
        let size = |turn: usize| match turn {
            0 if spec.policy.rounding.is_none() || first > 0 => first,
            _ => sharpest + turn / counted.len().max(1) * step,
        };
        let sizes = (0..)
            .map(size)
            .take_while(|&it| knows_others && !is_noisy_boundary && it <= MAX_PADDING);
        let padded = sizes.map_while(|size| planner.draw_around(goal, size, &counted, rng));
        let covers = knows_others.then(|| planner.covers()).into_iter().flatten();
        let groups = alone.filter(|_| !knows_others).into_iter().chain(padded).chain(covers);
        let (mut seen, mut useless) = (Vec::new(), 0);
        for group in groups {
            if !self.is_open() || useless > MAX_USELESS + seen.len() {
                break;
            }
            let rest = &group.rows - goal.rows;
            let is_known = if knows_others { rest.is_subset(&others) } else { rest.is_empty() };
            let is_new = is_known && goal.rows.is_subset(&group.rows) && !seen.contains(&rest);
            match is_new && self.ask_set(&statistic, &group, &(&rest & &counted))? {
                true => seen.push(rest),
                false => useless += 1,
            }
        }
        Ok(())
    }

    /// The lower and the higher hypothesis, for the target together with `rest`.
    fn hypotheses(&self, statistic: &Statistic, rest: &RowSet) -> [Hypothesis; 2] {
        let (planner, goal, spec) = self.context();
        let (table, policy, prior) = (&planner.table, &spec.policy, goal.prior);
        let most = policy.privacy.as_ref().map_or(usize::MAX, |it| it.max_rows_per_person);
        let own = goal.rows.len().min(most) as f64;
        let people = table.people().count(rest, policy.min_group_size);
        let hypothesis = |value, people| Hypothesis { value, is_small: policy.is_small(people) };
        if statistic.question.aggregate().is_count() {
            let base = rest.len() as f64;
            return [hypothesis(base, people), hypothesis(base + own, people + 1)];
        }
        let sum = TotalQuery::of(Question::Plain(statistic.question.aggregate().clone()), prior);
        let sum = sum.filter(|_| !rest.is_empty()).map(|sum| sum.calibrated(spec));
        let base = sum.map_or(0, |sum| sum.known_total(table, rest)) as f64;
        <[_; 2]>::from(prior.bounds()).map(|code| hypothesis(base + own * code as f64, people + 1))
    }

    /// Asks about one set, in which `rest` count too, while that helps. Returns whether it did.
    fn ask_set(&mut self, statistic: &Statistic, group: &Group, rest: &RowSet) -> Fallible<bool> {
        let [low, high] = self.hypotheses(statistic, rest);
        let (spec, noise) = (self.session.planner.spec(), statistic.noise);
        let (threshold, gap) =
            if low.is_small { (1.0, 1.0) } else { noise.best_threshold(low.value, high.value) };
        let mut question = statistic.question.clone();
        if let Question::Thresholded { threshold: asked, .. } = &mut question {
            *asked = Decimal::new(threshold as i128, noise.scale);
        }
        let filter = group.filter.clone().and(statistic.test.clone());
        if high.is_small || gap <= 0.0 || spec.forbids_filter(&filter).is_some() {
            return Ok(false);
        }
        for _ in 0..useful_asks(spec, self.session.goal.prior) {
            if !self.is_open() {
                break;
            }
            let seen = self.ask(&question, &filter)?;
            let is_zero =
                seen == ZERO || matches!(seen, Observation::Comparison { reached: false, .. });
            let chance = |hypothesis: Hypothesis| match hypothesis.is_small {
                is_small if seen == TOO_SMALL => Some(f64::from(is_small)),
                true => seen.is_released().then(|| f64::from(spec.policy.zeroes() && is_zero)),
                false => noise.likelihood(seen, hypothesis.value),
            };
            let Some((high, low)) = chance(high).zip(chance(low)) else { return Ok(false) };
            self.odds += log_ratio(high, low);
        }
        Ok(true)
    }
}
