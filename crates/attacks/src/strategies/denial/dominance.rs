//! Weighs the target against groups of others: `dominance` refuses those that it outweighs.

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Aggregate, Briefing, Dominance, Failure, Filter, Knowledge, Prior, Query, Question, Reason,
};

use crate::kit::{Belief, Goal, Group, Probe, Scout, Session, Study};

pub(super) struct Dominated<'a> {
    scout: &'a Scout<'a>,
    goal: Goal<'a>,
    rule: Dominance,
    question: Question,
    target: Group,
    /// Values that other people are thought to have.
    typical: Vec<i128>,
}

/// The largest of a group's values, largest first, and the total of them all.
struct Weights(Vec<f64>, f64);

const GRID: i128 = 100;
/// How many times unknown values are imagined.
const IMAGINED: usize = 8;
/// A refusal that is less in doubt than this is not worth a query.
const MIN_DOUBT: f64 = 0.01;

impl<'a> Dominated<'a> {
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
        let query =
            |question: &Question| Query { question: question.clone(), filter: Filter::default() };
        questions.into_iter().find(|question| spec.forbids(&query(question)).is_none())
    }

    pub fn new(scout: &'a Scout<'a>, goal: Goal<'a>) -> Option<Self> {
        let (question, rule) =
            (Self::question(scout.briefing, goal.prior)?, scout.spec().policy.dominance?);
        Some(Self {
            scout,
            goal,
            rule,
            question,
            target: scout.pinpoint(goal.rows)?,
            typical: Vec::new(),
        })
    }

    fn weights(&self, values: impl Iterator<Item = i128>) -> Weights {
        let mut values: Vec<_> = values.map(|value| value.abs() as f64).collect();
        let total = values.iter().sum();
        values.sort_by(|a, b| b.total_cmp(a));
        values.truncate(self.rule.top.max(2));
        Weights(values, total)
    }

    /// The chance of a refusal when the target has `code`.
    fn refusal(&self, others: &[Weights], code: i128) -> f64 {
        let (rule, own) = (self.rule, code.abs() as f64);
        let (share, percent) = (rule.share.map(|x| x.to_f64()), rule.p_percent.map(|x| x.to_f64()));
        let refused = |Weights(largest, rest): &&Weights| {
            let first = |count: usize| largest.iter().take(count).sum::<f64>();
            let (leading, total) = (|count| first(count).max(first(count - 1) + own), rest + own);
            share.is_some_and(|share| leading(rule.top) > share * total)
                || percent.is_some_and(|p| (total - leading(2)) * 100.0 < p * leading(1))
                || rule.zeros && total == 0.0
        };
        others.iter().filter(refused).count() as f64 / others.len() as f64
    }

    fn doubt(&self, others: &[Weights], belief: &Belief) -> f64 {
        let chances: Vec<_> = (belief.points().filter(|(_, mass)| *mass > 1e-4))
            .map(|(code, mass)| (self.refusal(others, code), mass))
            .collect();
        let mean: f64 = chances.iter().map(|(chance, mass)| chance * mass).sum();
        chances.iter().map(|(chance, mass)| mass * (chance - mean).powi(2)).sum()
    }
}

impl Probe for Dominated<'_> {
    fn probe(
        &mut self,
        session: &mut Session,
        belief: &mut Belief,
        rng: &mut Rng,
    ) -> Result<bool, Failure> {
        let (scout, prior) = (self.scout, self.goal.prior);
        if self.typical.is_empty() {
            // Known values put the turning points exactly, so a finer grid pays.
            let is_told = scout.briefing.knowledge == Knowledge::AllButTarget;
            belief.refine(if is_told { 4 * GRID } else { GRID });
            self.typical = match Study::of(scout.briefing, prior) {
                Some(study) => study.values(&study.rows, rng),
                None => (0..GRID).map(|_| prior.draw(rng)).collect(),
            };
        }
        let known = prior.column.as_ref().and_then(|name| scout.table.column(name));
        let pool = scout.table.live() - &self.target.rows;
        let least = scout.spec().policy.min_group_size.saturating_sub(1).max(1);
        let mut options = Vec::new();
        for turn in 0..if known.is_some() { 32 } else { 4 } {
            let size = least + [0, 1, 3, 8, 2, 4, 5, 16][turn % 8];
            let (group, others): (_, Vec<_>) = match known {
                Some(column) => {
                    let Some(group) = scout.draw(size, &pool, rng) else { continue };
                    let weights =
                        self.weights(group.rows.iter().filter_map(|row| column.code(row)));
                    (Some(group), vec![weights])
                }
                None => {
                    let imagine = |_| {
                        self.weights((0..size).filter_map(|_| rng.pick(&self.typical).copied()))
                    };
                    (None, (0..IMAGINED).map(imagine).collect())
                }
            };
            options.push((self.doubt(&others, belief), size, group, others));
        }
        let best = options.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, size, group, others)) = best.filter(|best| best.0 >= MIN_DOUBT) else {
            return Ok(false);
        };
        let group = group.or_else(|| scout.draw(size, &pool, rng));
        let Some(Group { filter, .. }) = group.and_then(|group| scout.union(&group, &self.target))
        else {
            return Ok(false);
        };
        let reply = session.ask(Query { question: self.question.clone(), filter })?;
        // Imagined values may be far from the real ones, so they never rule anything out.
        let slack = if known.is_some() { 0.0 } else { 0.1 };
        if reply != Err(Reason::MinGroupSize) {
            belief.weigh(&[], |code| {
                let chance = self.refusal(&others, code);
                slack + if reply == Err(Reason::Dominance) { chance } else { 1.0 - chance }
            });
        }
        Ok(true)
    }
}
