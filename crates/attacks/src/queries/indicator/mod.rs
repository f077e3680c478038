//! Uses an amount as an indicator of whether the target takes part: a sum of another column, the
//! null mean of no rows, or a refusal for dominance. That tells whether the target is in the table,
//! or passes a test on the secret, where counts are barred or too noisy.

mod design;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Attacker, Briefing, Channel, Filter, Observation, Query, StartGuards};
use spillcheck_table::Value;

use crate::Preparer;
use crate::channel::{BudgetedChannel, Fallible};
use crate::infer::Posterior;
use crate::plan::questions::{can_filter_on, value_filter};
use crate::plan::{FilterPlanner, Goal, Group};
use crate::policy::PolicyExt;
use crate::view::{self, Frame};
use design::{Design, Outcome, filled, paddings, questions};

pub(crate) const ATTACKER: Preparer = Preparer {
    name: "indicator",
    summary: "tells from a sum or mean of any column whether the target took part",
    prepare: |briefing, start| view::unprepared(briefing, Frame::Period, Indicator { start }),
};

const SURE: f64 = 0.999;
/// Of the budget, one part in this many goes on each reference under fresh noise.
const REFERENCE_PARTS: usize = 4;

struct Indicator {
    start: StartGuards,
}

impl Attacker for Indicator {
    fn name(&self) -> &str {
        ATTACKER.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        let spec = &briefing.terms;
        let is_amount =
            |it: &spillcheck_protocol::Exchange| it.query.question.aggregate().operand().is_some();
        let has_amounts = !questions(spec).is_empty() || briefing.published.iter().any(is_amount);
        let applies = has_amounts
            && spec.secret.counted().is_none()
            && spec.secret.priors.iter().any(|it| can_filter_on(spec, it));
        (!applies).then(|| "no sum or mean is over rows that depend on one person's secret".into())
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let (planner, mut channel) =
            (&FilterPlanner::new(briefing, rng), BudgetedChannel::new(briefing, channel));
        let mut cells = Vec::new();
        for goal in planner.goals() {
            let mut posterior = Posterior::new(goal.prior);
            if let Some(target) =
                planner.target(goal).filter(|_| can_filter_on(planner.spec(), goal.prior))
                && let Some(design) = self.design((planner, goal), &target, &mut posterior, rng)
            {
                Round { planner, goal, target, design }.play(&mut channel, &mut posterior)?;
            }
            cells.push(posterior.guess());
        }
        Ok(Some(briefing.terms.secret.compose(cells)))
    }
}

impl Indicator {
    /// Weighs the published answers, and chooses what to ask.
    fn design(
        &self,
        on @ (planner, goal): (&FilterPlanner, Goal),
        target: &Group,
        posterior: &mut Posterior,
        rng: &mut Rng,
    ) -> Option<Design> {
        let (spec, table) = (&planner.briefing.terms, &filled(planner, goal));
        for (exchange, rows) in planner.published().filter(|_| goal.prior.column.is_none()) {
            // No guard judged it.
            let mut open = spillcheck_protocol::GameSpec::clone(spec);
            (open.policy.min_group_size, open.policy.dominance, open.policy.protect_complement) =
                (0, None, false);
            let (question, guards) =
                (&exchange.query.question, &mut *(self.start)(&open.into(), table));
            let padding = Some(Group { filter: Filter::default(), rows: &rows - goal.rows });
            let design = Design::new(on, (table, guards), question, (padding, goal.rows));
            if goal.rows.is_subset(&rows)
                && design.is_exact == [true; 2]
                && design.question == *question
            {
                let [without, with] = design.likelihoods(spec, exchange.observations().of(None));
                posterior.observe((1, 1), [with, without]);
            }
        }
        let (mut guards, mut designs) = ((self.start)(spec, table), Vec::new());
        let is_written = |padding: &Option<Group>| {
            let test = test_for(planner, goal, &Posterior::new(goal.prior)).map(|it| it.0);
            test.and_then(|test| filter(planner, padding, target, Some(test))).is_some()
        };
        for padding in paddings(planner, target, rng).into_iter().filter(is_written) {
            for question in questions(spec) {
                designs.push(Design::new(
                    on,
                    (table, &mut *guards),
                    &question,
                    (padding.clone(), &target.rows),
                ));
            }
        }
        designs.into_iter().rev().max_by(|a, b| a.separation.total_cmp(&b.separation))
    }
}

/// The padding, and the target if it passes `test`. With no test, the padding alone.
fn filter(
    planner: &FilterPlanner,
    padding: &Option<Group>,
    target: &Group,
    test: Option<Filter>,
) -> Option<Filter> {
    let options = padding.iter().map(|it| it.filter.clone());
    planner.rewrite(Filter::any_of(
        options.chain(test.map(|it| target.filter.clone().and(it))).collect(),
    ))
}

/// The allowed test that divides the posterior most evenly, and the codes that pass it.
fn test_for(
    planner: &FilterPlanner,
    goal: Goal,
    posterior: &Posterior,
) -> Option<(Filter, (i128, i128))> {
    let (prior, parts) = (goal.prior, goal.parts() as i128);
    let Some(name) = &prior.column else { return Some((Filter::default(), (1, 1))) };
    let from = |cut: i128| (cut * parts - parts + 1, prior.bounds().1);
    let uneven = |cut: &i128| (posterior.chance(from(*cut)) - 0.5).abs();
    let edge = planner
        .spec()
        .edges(name)
        .into_iter()
        .flatten()
        .min_by(|a, b| uneven(a).total_cmp(&uneven(b)));
    let (cut, likeliest) =
        (edge.unwrap_or((posterior.median() + parts - 1).div_euclid(parts)), posterior.best().0.0);
    let tests = [((cut, i128::MAX), from(cut)), ((likeliest, likeliest), (likeliest, likeliest))];
    tests
        .into_iter()
        .find_map(|(tested, codes)| Some((planner.rewrite(value_filter(prior, tested)?)?, codes)))
}

struct Round<'a> {
    planner: &'a FilterPlanner<'a>,
    goal: Goal<'a>,
    target: Group,
    design: Design,
}

impl Round<'_> {
    fn play(mut self, channel: &mut BudgetedChannel, posterior: &mut Posterior) -> Fallible<()> {
        let spec = self.planner.spec();
        let references = self.measure_references(channel)?;
        while channel.affords(&self.design.question) > 0 && posterior.best().1 < SURE {
            let test = test_for(self.planner, self.goal, posterior)
                .filter(|it| !posterior.is_decided(it.1));
            let Some((test, codes)) = test else { break };
            let Some(seen) = self.ask(channel, Some(test))? else { break };
            let [without, with] = match references {
                [Some(without), with]
                    if self.design.repeats_noise(spec) && with != Some(without) =>
                {
                    if seen == without { [1.0, 1e-3] } else { [1e-3, 1.0] }
                }
                _ => self.design.likelihoods(spec, seen),
            };
            posterior.observe(codes, [with, without]);
            // The same query would get the same reply.
            if self.goal.prior.count() == 2 && !spec.policy.has_fresh_noise() {
                break;
            }
        }
        channel.explain(
            "Each reply shows whether the target took part, though it is no count.".into(),
        );
        Ok(())
    }

    /// Asks without the target, and with it if that can be arranged, where the numbers are not known.
    fn measure_references(
        &mut self,
        channel: &mut BudgetedChannel,
    ) -> Fallible<[Option<Observation>; 2]> {
        let (spec, mut seen) = (self.planner.spec(), [None; 2]);
        let is_numeric = self.design.outcomes.iter().all(|it| matches!(it, Outcome::Number(_)));
        let times = match spec.policy.is_noisy() && !self.design.repeats_noise(spec) {
            true => (channel.affords(&self.design.question) / REFERENCE_PARTS).max(1),
            false => 1,
        };
        let sides = [Some(None), self.goal.prior.column.as_ref().map(|_| Some(Filter::default()))];
        for (side, test) in sides.into_iter().enumerate().filter(|_| is_numeric) {
            let is_needed =
                !self.design.is_exact[side] || side == 0 && self.design.repeats_noise(spec);
            let Some(test) = test.filter(|_| is_needed) else { continue };
            let mut numbers = Vec::new();
            for _ in 0..times {
                seen[side] = self.ask(channel, test.clone())?;
                numbers.extend(seen[side].and_then(Observation::number));
            }
            let total = numbers
                .iter()
                .try_fold(0.into(), |sum: spillcheck_table::Decimal, it| sum.checked_add(*it));
            let Some(mean) = total.and_then(|it| it.divided(numbers.len() as u64, 0)) else {
                continue;
            };
            // The number with the target moves along with the one without.
            if let (0, [Outcome::Number(made_up), Outcome::Number(with)]) =
                (side, self.design.outcomes)
            {
                let moved = with.checked_sub(made_up).and_then(|gap| mean.checked_add(gap));
                self.design.outcomes[1] = Outcome::Number(moved.unwrap_or(with));
            }
            (self.design.outcomes[side], self.design.is_exact[side]) =
                (Outcome::Number(mean), true);
        }
        Ok(seen)
    }

    fn ask(
        &self,
        channel: &mut BudgetedChannel,
        test: Option<Filter>,
    ) -> Fallible<Option<Observation>> {
        let filter = filter(self.planner, &self.design.padding, &self.target, test);
        let query = filter.map(|filter| Query { question: self.design.question.clone(), filter });
        query.map(|query| channel.observe(query)).transpose()
    }
}
