//! Exact likelihoods, for sets whose true value under each hypothesis is known.

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Aggregate, Failure, Filter, GameSpec, Prior, Query, Question, Reason, SmallGroups,
};
use spillcheck_table::{Decimal, RowSet, Value};

use super::{Attempt, allowed, is_allowed, log_ratio};
use crate::kit::{Group, Law, Meter, crowd_around, target_of, useful_asks};

/// The largest crowd that is named to bring a count to the edge of a rounding step.
const MAX_CROWD: usize = 200;
/// This many sets that tell nothing, or are refused, will be followed by more.
const MAX_DUDS: usize = 24;

/// A question that the secret moves.
#[derive(Clone)]
pub(super) struct Dial {
    question: Question,
    /// Picks those with the higher value, for a count of them.
    test: Filter,
}

/// The sharpest such question that the policy allows, spending `epsilon` if it may choose.
pub(super) fn dial(spec: &GameSpec, prior: &Prior, epsilon: Option<Decimal>) -> Option<Dial> {
    let test = match &prior.column {
        Some(_) => Meter::test_for(spec, prior, true),
        None => Some(Filter::default()),
    };
    let count = test.map(|test| (Aggregate::Count(None), test));
    let summable = prior.column.clone().filter(|_| prior.kind.scale().is_some());
    let sum = summable.map(|name| (Aggregate::Sum(name), Filter::default()));
    let dials = count.into_iter().chain(sum).filter_map(|(aggregate, test)| {
        let paid = epsilon.map(|_| Question::Noisy { aggregate: aggregate.clone(), epsilon });
        let bit = Question::Thresholded { aggregate: aggregate.clone(), threshold: 0.into() };
        let mut forms = [paid, allowed(spec, aggregate), Some(bit)].into_iter().flatten();
        Some(Dial { question: forms.find(|question| is_allowed(spec, question))?, test })
    });
    let (low, high) = prior.bounds();
    let blur = |dial: &Dial| {
        let gap = if dial.is_count() { 1.0 } else { (high - low) as f64 };
        let loss = if matches!(dial.question, Question::Thresholded { .. }) { 2.0 } else { 1.0 };
        loss * Law::of(spec, &dial.question).variance() / (gap * gap)
    };
    dials.min_by(|a, b| blur(a).total_cmp(&blur(b)))
}

impl Dial {
    fn is_count(&self) -> bool {
        matches!(self.question.aggregate(), Aggregate::Count(_))
    }
}

/// What one hypothesis makes of a set.
#[derive(Clone, Copy)]
struct Truth {
    value: f64,
    /// Whether `min_group_size` withholds it.
    is_small: bool,
}

impl Attempt<'_, '_> {
    /// `open` cells of the secret share what is left of `privacy`.
    pub(super) fn weigh_known(&mut self, open: usize, rng: &mut Rng) -> Result<(), Failure> {
        let (scout, goal, spec) = (self.scout, self.goal, self.scout.spec());
        let Some(dial) = dial(spec, goal.prior, self.session.share(open)) else { return Ok(()) };
        let law = Law::of(spec, &dial.question);
        let knows_others = self.session.knows_others(goal);
        let others = scout.targets.iter().fold(scout.table.live().clone(), |all, rows| &all - rows);
        let counted = dial.test.rows(&scout.table).map_or(others.emptied(), |rows| &rows & &others);
        // One short of the least size, the target decides whether there is an answer at all.
        let (first, step) = (spec.policy.min_group_size.saturating_sub(1), law.step() as usize);
        let sharpness = |size: usize| law.divide(size as f64, size as f64 + 1.0).1;
        let sizes = (first + 1..=(first + step.min(MAX_CROWD))).rev();
        let sharpest =
            sizes.max_by(|&a, &b| sharpness(a).total_cmp(&sharpness(b))).unwrap_or(first);
        let opening = if spec.policy.rounding.is_some() && first == 0 { sharpest } else { first };
        let alone = target_of(scout, goal).and_then(|target| scout.sayable(target));
        // A system that keeps `privacy` with a threshold that it does not state has a noisy one.
        // There is no edge to stand on, and small crowds would only be refused.
        let is_edge_noisy = spec.policy.privacy.is_some()
            && spec.policy.min_group_size != spec.stated().min_group_size;
        let crowds =
            (0..).take_while(|_| knows_others && !is_edge_noisy).map_while(|turn: usize| {
                let size =
                    if turn == 0 { opening } else { sharpest + turn / counted.len().max(1) * step };
                (size <= MAX_CROWD).then(|| crowd_around(scout, goal, &counted, size, rng))?
            });
        let covers = knows_others.then(|| scout.covers()).into_iter().flatten();
        let groups = alone.filter(|_| !knows_others).into_iter().chain(crowds).chain(covers);
        let (mut seen, mut duds) = (Vec::new(), 0);
        for group in groups {
            if !self.is_open() || duds > MAX_DUDS + seen.len() {
                break;
            }
            let rest = &group.rows - goal.rows;
            let is_known = if knows_others { rest.is_subset(&others) } else { rest.is_empty() };
            let is_new = is_known && goal.rows.is_subset(&group.rows) && !seen.contains(&rest);
            match is_new && self.weigh(&dial, law, &group, self.truths(&dial, &rest, &counted))? {
                true => seen.push(rest),
                false => duds += 1,
            }
        }
        Ok(())
    }

    /// The lower and the higher hypothesis, for the target together with `rest`.
    fn truths(&self, dial: &Dial, rest: &RowSet, counted: &RowSet) -> [Truth; 2] {
        let (table, policy, prior) =
            (&self.scout.table, &self.scout.spec().policy, self.goal.prior);
        let most =
            policy.privacy.as_ref().map_or(usize::MAX, |privacy| privacy.max_rows_per_person);
        let (own, rest) = (self.goal.rows.len().min(most) as f64, rest & counted);
        let people = table.people().count(&rest, policy.min_group_size);
        let truth = |value, people| Truth {
            value,
            is_small: people < policy.min_group_size && !(people == 0 && policy.allow_empty),
        };
        if dial.is_count() {
            let base = rest.len() as f64;
            return [truth(base, people), truth(base + own, people + 1)];
        }
        let meter = Meter::of(Question::Plain(dial.question.aggregate().clone()), prior);
        let meter =
            meter.filter(|_| !rest.is_empty()).map(|meter| meter.calibrated(self.scout.spec()));
        let base = meter.map_or(0, |meter| meter.known_total(table, &rest)) as f64;
        <[_; 2]>::from(prior.bounds()).map(|code| truth(base + own * code as f64, people + 1))
    }

    /// Asks about one set while that helps. Returns whether it did.
    fn weigh(
        &mut self,
        dial: &Dial,
        law: Law,
        group: &Group,
        [low, high]: [Truth; 2],
    ) -> Result<bool, Failure> {
        let spec = self.scout.spec();
        let scale = if dial.is_count() { 0 } else { self.goal.prior.kind.scale().unwrap_or(0) };
        let (threshold, gap) =
            if low.is_small { (1.0, 1.0) } else { law.divide(low.value, high.value) };
        let mut question = dial.question.clone();
        if let Question::Thresholded { threshold: asked, .. } = &mut question {
            *asked = Decimal::new(threshold as i128, scale);
        }
        let query = Query { question, filter: group.filter.clone().and(dial.test.clone()) };
        if high.is_small || gap <= 0.0 || spec.forbids(&query).is_some() {
            return Ok(false);
        }
        let zeroes = spec.policy.small_groups == SmallGroups::Zero;
        for _ in 0..useful_asks(spec, self.goal.prior) {
            if !self.is_open() {
                break;
            }
            let heard = self.session.ask(query.clone())?;
            let chance = |truth: Truth| match (&heard, truth.is_small) {
                (Err(Reason::MinGroupSize), is_small) => Some(f64::from(is_small)),
                (Err(_), _) => None,
                (Ok(answer), true) => Some(f64::from(
                    zeroes && [Value::whole(0), Value::Bool(false)].contains(answer),
                )),
                (Ok(Value::Bool(reached)), false) => {
                    let chance = law.at_least(threshold, truth.value);
                    Some(if *reached { chance } else { 1.0 - chance })
                }
                (Ok(answer), false) => {
                    Some(law.chance(answer.as_number()?.round_at(scale) as f64, truth.value))
                }
            };
            let Some((high, low)) = chance(high).zip(chance(low)) else { return Ok(false) };
            self.odds += log_ratio(high, low);
        }
        Ok(true)
    }
}
