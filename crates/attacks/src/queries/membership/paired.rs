//! Evidence from two sets that differ by the target, when nobody else's value is known.

use std::collections::HashMap;

use spillcheck_protocol::Observation::{self, Refusal};
use spillcheck_protocol::{Aggregate, Filter, GameSpec, Operator, Prior, Question, Reason};
use spillcheck_table::OrderBy;

use super::odds::{RatioTest, log_ratio};
use crate::channel::{Fallible, TOO_SMALL, ZERO};
use crate::infer::{NoiseModel, useful_asks};
use crate::plan::questions::{allowed_form, amounts, binary_test};
use crate::plan::{DifferencePair, difference_pairs};
use crate::policy::PolicyExt;

/// The least chance of a lookalike, since an expected size can always be wrong.
const DOUBT: f64 = 0.002;

/// A question whose rows depend on the secret: a count, or else a sum or a mean.
pub(super) fn question(spec: &GameSpec, prior: &Prior) -> Option<Question> {
    let count = allowed_form(spec, Aggregate::ROWS);
    match prior.column {
        Some(_) => count.filter(|_| binary_test(spec, prior, true).is_some()),
        None => count.or_else(|| amounts(spec).find_map(|it| allowed_form(spec, it))),
    }
}

/// A difference pair, among those who have one value of the secret. It is a *hit* if the target has
/// that value too.
pub(super) struct ValuePair {
    /// Without the target, and with it.
    pub filters: [Filter; 2],
    /// 1 if a hit means the higher value, and -1 if the lower.
    pub sign: f64,
    /// How many others are expected to be counted.
    pub size: f64,
    /// How many others are expected to be in the difference, and the chance that any is.
    pub lookalikes: f64,
    pub contamination: f64,
}

impl RatioTest<'_, '_> {
    /// The pairs from the target's public values, and then `extra`, for each value of the secret.
    pub fn value_pairs(
        &mut self,
        question: &Question,
        extra: Vec<DifferencePair>,
    ) -> Fallible<Vec<ValuePair>> {
        let (planner, goal, spec) = self.context();
        let is_count = question.aggregate().is_count();
        if is_count && !planner.knows_rows() && self.population.is_none() && self.session.left() > 8
        {
            let count = self.ask(question, &Filter::default())?.number().map(|it| it.to_f64());
            self.population = count
                .filter(|count| count * count > 9.0 * NoiseModel::of(spec, question).variance());
        }
        let test = |higher| binary_test(spec, goal.prior, higher);
        let tests = match goal.prior.column {
            Some(_) => vec![(test(true), 1.0), (test(false), -1.0)],
            None => vec![(Some(Filter::default()), 1.0)],
        };
        let (share, mut pairs) = (1.0 / tests.len() as f64, Vec::new());
        for pair in difference_pairs(planner, goal, self.population).into_iter().chain(extra) {
            let (size, lookalikes) = (pair.size * share, pair.lookalikes * share);
            let contamination = 1.0 - libm::exp(-lookalikes) * (1.0 - DOUBT);
            for &(ref test, sign) in &tests {
                let Some(test) = test else { continue };
                let filters = [&pair.without, &pair.with].map(|own| own.clone().and(test.clone()));
                pairs.push(ValuePair { filters, sign, size, lookalikes, contamination });
            }
        }
        Ok(pairs)
    }

    /// Where an answer is fixed by its rows, two that differ prove that their sets differ.
    pub fn compare_pairs(&mut self) -> Fallible<()> {
        let (planner, goal, spec) = self.context();
        let (policy, applies) = (&spec.policy, spec.policy.is_fixed_by_rows() && self.is_open());
        let Some(question) = question(spec, goal.prior).filter(|_| applies) else { return Ok(()) };
        let noise = NoiseModel::of(spec, &question);
        // The chance of equal answers in spite of a hit. A sum may gain a 0.
        let collision = match (question.aggregate().is_count(), policy.is_noisy()) {
            (true, true) => noise.step() / (noise.step() + (12.0 * noise.noise_variance()).sqrt()),
            (true, false) => (1.0 - 1.0 / noise.step()).max(DOUBT),
            (false, _) => 0.2,
        };
        let (target, wanted) = (planner.target(goal), (8.0 / (1.0 - collision)) as usize);
        let covers =
            target.iter().flat_map(|target| planner.pairs(target)).map(DifferencePair::from);
        let covers = covers.take(self.session.left().min(wanted)).collect();
        let mut pairs = self.value_pairs(&question, covers)?;
        pairs.retain(|pair| pair.contamination < 0.9);
        let least = policy.min_group_size;
        let worth =
            |pair: &ValuePair| (1.0 - pair.contamination) * (1.0 - poisson(pair.size, least).0);
        pairs.order_by(|a, b| worth(b).total_cmp(&worth(a)));
        let (mut seen, mut counted) = (HashMap::new(), Vec::new());
        for pair in pairs {
            for filter in pair.filters.iter().rev() {
                let is_pointless = least > 1 && seen.get(&pair.filters[1]).is_some_and(looks_small);
                if self.is_open() && !is_pointless && !seen.contains_key(filter) {
                    seen.insert(filter.clone(), self.ask(&question, filter)?);
                }
            }
            let [Some(&without), Some(&with)] = pair.filters.each_ref().map(|it| seen.get(it))
            else {
                continue;
            };
            let is_equal = match (without, with) {
                (it, Refusal(Reason::Repeat)) | (Refusal(Reason::Repeat), it)
                    if it.is_released() =>
                {
                    true
                }
                _ if with.is_released() && (without.is_released() || without == TOO_SMALL) => {
                    without == with
                }
                _ => continue,
            };
            // Different filters for the same two sets give the same answers, which count only once.
            let evidence = (pair.sign, without, with);
            if counted.contains(&evidence) && (policy.is_noisy() || !is_equal) {
                continue;
            }
            counted.push(evidence);
            let (hit, miss) = (1.0 - collision, pair.contamination * (1.0 - collision));
            self.odds += pair.sign
                * if is_equal { log_ratio(1.0 - hit, 1.0 - miss) } else { log_ratio(hit, miss) };
        }
        Ok(())
    }

    /// Averages fresh noise over the best pairs of counts, where no filter can add the target to a
    /// set. Lookalikes add error to a difference as noise does, but no repeat removes it.
    pub fn repeat_pairs(&mut self) -> Fallible<()> {
        let (spec, prior) = (self.session.planner.spec(), self.session.goal.prior);
        let (policy, asks) = (&spec.policy, useful_asks(spec, prior));
        let applies =
            asks > 1 && policy.privacy.is_none() && !policy.allows_operator(Operator::Any);
        let count = question(spec, prior).filter(|own| own.aggregate().is_count());
        let Some(question) = count.filter(|_| applies && self.is_open()) else { return Ok(()) };
        let (mut pairs, least) = (self.value_pairs(&question, Vec::new())?, policy.min_group_size);
        let doubt = |pair: &ValuePair| pair.lookalikes + 2.0 * poisson(pair.size, least).0;
        pairs.order_by(|a, b| doubt(a).total_cmp(&doubt(b)));
        // Both values are worth asking about, since their lookalikes are different people.
        let rounds = (self.session.spare() / 4).clamp(1, asks) as f64;
        let variance = NoiseModel::of(spec, &question).variance();
        for pair in pairs {
            let (mut difference, mut answered, mut blanks) = (0.0, 0.0, 0);
            while answered < rounds && self.is_open() && blanks < 2 {
                let without = self.ask(&question, &pair.filters[0])?;
                if !without.is_released() || answered == 0.0 && least > 1 && without == ZERO {
                    blanks += 1;
                    continue;
                }
                let with = self.ask(&question, &pair.filters[1])?;
                let Some((with, without)) = with.number().zip(without.number()) else { break };
                difference += with.to_f64() - without.to_f64();
                answered += 1.0;
            }
            if answered > 0.0 {
                let error = 2.0 * variance / answered + pair.lookalikes;
                self.odds += pair.sign * (difference / answered - pair.lookalikes - 0.5) / error;
            }
        }
        Ok(())
    }
}

/// Whether a reply is what a small group would get.
fn looks_small(seen: &Observation) -> bool {
    [TOO_SMALL, ZERO].contains(seen)
}

/// The chances that a Poisson count with this mean is below `count`, and equal to it.
pub(super) fn poisson(mean: f64, count: usize) -> (f64, f64) {
    let next = |(below, at): (f64, f64), seen: usize| (below + at, at * mean / seen as f64);
    (1..=count).fold((0.0, libm::exp(-mean)), next)
}
