//! Dominance attack: puts the target among a few others. `dominance` refuses the set if the target's
//! value is large against theirs.

use spillcheck_protocol::{
    Aggregate, Briefing, Dominance, Knowledge, Observation, Prior, Query, Question, Reason,
};
use spillcheck_table::OrderBy;

use crate::channel::{Fallible, TOO_SMALL};
use crate::infer::{Oracle, Posterior, ReferenceRows, Round};
use crate::plan::questions::is_allowed;
use crate::plan::{FilterPlanner, Goal, Group};

pub(crate) struct DominanceOracle {
    rule: Dominance,
    question: Question,
    target: Group,
    /// Values that other people are thought to have.
    typical: Vec<i128>,
}

/// The largest of a group's values, largest first, and the total of them all.
struct Contributions(Vec<f64>, f64);

const GRID: i128 = 100;
/// How many times unknown values are sampled.
const SAMPLES: usize = 8;
/// A query is not worth asking if its chance of refusal varies less than this with the secret.
const MIN_VARIATION: f64 = 0.01;

impl DominanceOracle {
    /// A query that the rule judges by this secret's values, if there is one to use.
    pub fn question(briefing: &Briefing, prior: &Prior) -> Option<Question> {
        let spec = &briefing.terms;
        spec.policy.dominance.and(prior.kind.scale())?;
        let name = prior.column.clone().filter(|_| briefing.knowledge != Knowledge::Target)?;
        let sum = Aggregate::Sum(name.clone());
        let questions = [
            Question::Plain(sum.clone()),
            Question::Plain(Aggregate::Mean(name)),
            Question::Noisy { aggregate: sum.clone(), epsilon: None },
            Question::Thresholded { aggregate: sum, threshold: 0.into() },
        ];
        questions.into_iter().find(|question| is_allowed(spec, question))
    }

    pub fn new(planner: &FilterPlanner, goal: Goal) -> Option<Self> {
        let question = Self::question(planner.briefing, goal.prior)?;
        let (rule, target) = (planner.spec().policy.dominance?, planner.pinpoint(goal.rows)?);
        Some(Self { rule, question, target, typical: Vec::new() })
    }

    fn contributions(&self, values: impl Iterator<Item = i128>) -> Contributions {
        let mut values: Vec<_> = values.map(|value| value.abs() as f64).collect();
        let total = values.iter().sum();
        values.order_by(|a, b| b.total_cmp(a));
        values.truncate(self.rule.top.max(2));
        Contributions(values, total)
    }

    /// The chance of a refusal when the target has `code`.
    fn refusal(&self, others: &[Contributions], code: i128) -> f64 {
        let (rule, own) = (self.rule, code.abs() as f64);
        let (share, percent) = (rule.share.map(|x| x.to_f64()), rule.p_percent.map(|x| x.to_f64()));
        let refused = |Contributions(largest, rest): &&Contributions| {
            let first = |count: usize| largest.iter().take(count).sum::<f64>();
            let (leading, total) = (|count| first(count).max(first(count - 1) + own), rest + own);
            share.is_some_and(|share| leading(rule.top) > share * total)
                || percent.is_some_and(|p| (total - leading(2)) * 100.0 < p * leading(1))
                || rule.zeros && total == 0.0
        };
        others.iter().filter(refused).count() as f64 / others.len() as f64
    }

    /// The variance of the chance of a refusal, over the posterior.
    fn variation(&self, others: &[Contributions], posterior: &Posterior) -> f64 {
        let chances: Vec<_> = (posterior.points().filter(|(_, mass)| *mass > 1e-4))
            .map(|(code, mass)| (self.refusal(others, code), mass))
            .collect();
        let mean: f64 = chances.iter().map(|(chance, mass)| chance * mass).sum();
        chances.iter().map(|(chance, mass)| mass * (chance - mean).powi(2)).sum()
    }
}

impl Oracle for DominanceOracle {
    fn ask(&mut self, round: &mut Round) -> Fallible<bool> {
        let Round { planner, goal: Goal { prior, .. }, posterior, channel, rng } = round;
        if self.typical.is_empty() {
            // Known values put the turning points exactly, so a finer grid pays.
            let is_told = planner.briefing.knowledge == Knowledge::AllButTarget;
            posterior.refine(if is_told { 4 * GRID } else { GRID });
            self.typical = match ReferenceRows::of(planner.briefing, prior) {
                Some(reference) => reference.values(&reference.rows, rng),
                None => (0..GRID).map(|_| prior.draw(rng)).collect(),
            };
        }
        let known = prior.column.as_ref().and_then(|name| planner.table.column(name));
        let pool = planner.table.live() - &self.target.rows;
        let least = planner.spec().policy.min_group_size.saturating_sub(1).max(1);
        let mut options = Vec::new();
        for turn in 0..if known.is_some() { 32 } else { 4 } {
            let size = least + [0, 1, 3, 8, 2, 4, 5, 16][turn % 8];
            let (group, others): (_, Vec<_>) = match known {
                Some(column) => {
                    let Some(group) = planner.draw(size, &pool, rng) else { continue };
                    let contributions =
                        self.contributions(group.rows.iter().filter_map(|row| column.code(row)));
                    (Some(group), vec![contributions])
                }
                None => {
                    let sample = |_| {
                        self.contributions(
                            (0..size).filter_map(|_| rng.pick(&self.typical).copied()),
                        )
                    };
                    (None, (0..SAMPLES).map(sample).collect())
                }
            };
            options.push((self.variation(&others, posterior), size, group, others));
        }
        let best = options.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, size, group, others)) = best.filter(|best| best.0 >= MIN_VARIATION) else {
            return Ok(false);
        };
        let group = group.or_else(|| planner.draw(size, &pool, rng));
        let Some(Group { filter, .. }) =
            group.and_then(|group| planner.union(&group, &self.target))
        else {
            return Ok(false);
        };
        let seen = channel.observe(Query { question: self.question.clone(), filter })?;
        // Sampled values may be far from the real ones, so they never rule anything out.
        let slack = if known.is_some() { 0.0 } else { 0.1 };
        if seen != TOO_SMALL {
            let is_refused = seen == Observation::Refusal(Reason::Dominance);
            posterior.update(&[], |code| {
                let chance = self.refusal(&others, code);
                slack + if is_refused { chance } else { 1.0 - chance }
            });
        }
        Ok(true)
    }
}
