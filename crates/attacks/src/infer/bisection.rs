//! Bayesian bisection: yes-or-no questions, each on the cell of the secret that is least certain.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Filter, GameSpec, Operator};
use spillcheck_table::Value;

use super::Posterior;
use crate::channel::{BudgetedChannel, Fallible};
use crate::plan::{FilterPlanner, Goal, Group};

/// A way to turn queries into evidence on one cell of the secret.
pub(crate) trait Oracle {
    /// Asks one question, and updates the posterior. Returns false if it has no more to ask.
    fn ask(&mut self, round: &mut Round) -> Fallible<bool>;
}

/// The oracles to try on one cell, best first.
pub(crate) type Oracles<'a> = Vec<Box<dyn Oracle + 'a>>;

pub(crate) fn boxed<'a>(oracle: impl Oracle + 'a) -> Box<dyn Oracle + 'a> {
    Box::new(oracle)
}

/// All that an oracle needs to ask one question.
pub(crate) struct Round<'a, 'c> {
    pub planner: &'a FilterPlanner<'a>,
    pub goal: Goal<'a>,
    pub posterior: &'a mut Posterior,
    pub channel: &'a mut BudgetedChannel<'c>,
    pub rng: &'a mut Rng,
}

/// A cell whose best guess has this chance needs no more questions.
const SURE: f64 = 0.9995;

/// Plays a game with each cell's `oracles`, and returns the guess.
pub(crate) fn bisect(
    briefing: &Briefing,
    channel: &mut dyn Channel,
    rng: &mut Rng,
    oracles: for<'a> fn(&'a FilterPlanner<'a>, Goal<'a>) -> Oracles<'a>,
) -> Fallible<Value> {
    let planner = &FilterPlanner::new(briefing, rng);
    let channel = &mut BudgetedChannel::new(briefing, channel);
    let mut cells: Vec<_> = (planner.goals().into_iter())
        .map(|goal| (Posterior::new(goal.prior), oracles(planner, goal), goal.prior.chance(), goal))
        .collect();
    while let before @ 1.. = channel.queries_left() {
        let open = cells.iter_mut().filter(|(_, left, sure, _)| !left.is_empty() && *sure < SURE);
        let least_sure = open.min_by(|a, b| a.2.total_cmp(&b.2));
        let Some((posterior, oracles, sure, goal)) = least_sure else { break };
        let round = &mut Round { planner, goal: *goal, posterior, channel, rng };
        if !oracles[0].ask(round)? || channel.queries_left() == before {
            oracles.remove(0);
        }
        *sure = posterior.best().1;
    }
    Ok(briefing.terms.secret.compose(cells.iter().map(|cell| cell.0.guess()).collect()))
}

/// How many truthful yes-or-no answers the whole secret takes.
pub(crate) fn questions_needed(spec: &GameSpec) -> usize {
    spec.secret.cells().map(|(_, prior)| (-prior.chance().log2()).ceil() as usize).sum()
}

/// A test that the target passes if its code lies in `codes`.
pub(crate) struct Claim {
    pub test: Filter,
    pub codes: (i128, i128),
}

impl Claim {
    /// The allowed claim whose chance is nearest to a half. `upward` prefers "at least" to "less
    /// than".
    pub fn even(round: &Round, upward: bool) -> Option<Self> {
        let Round { planner, goal, posterior, .. } = round;
        let ((low, high), median) = (goal.prior.bounds(), posterior.median());
        let Some(name) = &goal.prior.column else {
            return Some(Self { test: Filter::default(), codes: (low + 1, high) });
        };
        // A total over several rows is judged by its average cell.
        let parts = goal.parts() as i128;
        let unevenness = |codes| (posterior.chance(codes) - 0.5).abs();
        let cut = match planner.spec().edges(name) {
            Some(edges) => edges.into_iter().min_by(|a, b| {
                unevenness((a * parts, high)).total_cmp(&unevenness((b * parts, high)))
            })?,
            None => median.div_euclid(parts),
        };
        let (likeliest, _) = posterior.best().0;
        let mut claims = [
            (Operator::Ge, cut, (cut * parts, high)),
            (Operator::Lt, cut, (low, cut * parts - 1)),
            (Operator::Eq, likeliest.div_euclid(parts), (likeliest, likeliest)),
        ];
        claims.swap(0, usize::from(!upward));
        claims.into_iter().filter(|claim| unevenness(claim.2) < 0.5 - 1e-9).find_map(
            |(operator, code, codes)| {
                let test =
                    planner.rewrite(Filter::test(name, operator, goal.prior.kind.value(code)))?;
                Some(Self { test, codes })
            },
        )
    }

    /// The filter for `base`, and for the target too if the claim is true.
    pub fn added_to(
        &self,
        planner: &FilterPlanner,
        base: &Group,
        target: &Group,
    ) -> Option<Filter> {
        let target = target.filter.clone().and(self.test.clone());
        planner.rewrite(match base.rows.is_empty() {
            true => target,
            false => Filter::any_of(vec![base.filter.clone(), target]),
        })
    }
}
