//! A game played by measuring totals: it divides the budget among the cells of the secret, keeps
//! the totals, and solves them for a guess.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Observation, OverlapRule, Query, Reason};
use spillcheck_table::{RowSet, Value};

use super::TotalQuery;
use super::known_totals::{Estimate, KnownTotals};
use crate::channel::{BudgetedChannel, Fallible, ZERO};
use crate::plan::{FilterPlanner, Goal, Group};
use crate::policy::PolicyExt;
use crate::prior::PriorExt;

pub(crate) struct Session<'a> {
    pub planner: &'a FilterPlanner<'a>,
    pub channel: BudgetedChannel<'a>,
    /// The cell under attack, and how many requests are kept for the cells after it.
    pub goal: Goal<'a>,
    pub reserve: usize,
    goals: &'a [Goal<'a>],
    /// The position of `goal` in `goals`.
    cell: usize,
    /// The sets that the guards on overlap remember.
    answered: Vec<RowSet>,
    /// For each cell, a code to guess in place of the linear estimate, and its doubt.
    conclusions: Vec<Option<(f64, f64)>>,
    /// One of each for every prior.
    pub(super) queries: Vec<Option<TotalQuery>>,
    pub(super) totals: Vec<KnownTotals<'a>>,
}

impl Session<'_> {
    /// Plays a game by calling `attack` on each cell of the secret in turn, and returns the guess.
    pub fn play(
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
        attack: fn(&mut Session, &mut Rng) -> Fallible<()>,
    ) -> Fallible<Value> {
        let planner = &FilterPlanner::new(briefing, rng);
        let (goals, priors) = (&planner.goals(), &briefing.terms.secret.priors);
        let Some(&goal) = goals.first() else { return Ok(Value::Null) };
        let mut session = Session {
            planner,
            channel: BudgetedChannel::new(briefing, channel),
            goal,
            reserve: 0,
            goals,
            cell: 0,
            answered: Vec::new(),
            conclusions: vec![None; goals.len()],
            queries: priors.iter().map(|prior| TotalQuery::any(briefing, prior)).collect(),
            totals: priors.iter().map(|prior| KnownTotals::new(planner, prior)).collect(),
        };
        session.record_published();
        for (cell, &goal) in goals.iter().enumerate() {
            (session.cell, session.goal) = (cell, goal);
            session.allot();
            attack(&mut session, rng)?;
        }
        Ok(session.guess())
    }

    fn record_published(&mut self) {
        let spec = self.planner.spec();
        for (exchange, rows) in self.planner.published() {
            let Query { question, filter } = &*exchange.query;
            for (at, prior) in spec.secret.priors.iter().enumerate() {
                // A sum and a count of one value treat other values differently, so they do not mix.
                let query = match &self.queries[at] {
                    Some(own) if !own.is_direct() => {
                        (own.query(filter.clone()) == *exchange.query).then(|| own.clone())
                    }
                    _ => TotalQuery::of(question.clone(), prior).map(|it| it.calibrated(spec)),
                };
                if let Some(query) = query {
                    self.totals[at].record(&query, &rows, &exchange.observations());
                }
            }
            self.answered.push(rows);
        }
    }

    /// Gives the goal its share of the requests and of ε, and at least enough for one pair.
    /// Noise grows with the number of queries and averages out only as its root, so ε goes on few.
    fn allot(&mut self) {
        let (planner, open) = (self.planner, self.cells_left());
        if planner.spec().policy.privacy.is_some() {
            let alone = planner.target(self.goal).and_then(|target| planner.allowed(target));
            let one_will_do =
                self.knows_others() || alone.is_some_and(|it| planner.is_answerable(&it.rows));
            if let Some(share) = self.channel.epsilon_share(open * if one_will_do { 1 } else { 2 })
            {
                for query in self.queries.iter_mut().flatten() {
                    *query = query.clone().spending(share, planner.spec());
                }
            }
        }
        let least = if self.channel.epsilon_share(1).is_some() { 1 } else { 2 };
        self.reserve = self.left().saturating_sub((self.left() / open).max(least));
    }

    /// How many cells are still to be attacked, the goal included.
    pub fn cells_left(&self) -> usize {
        self.goals.len() - self.cell
    }

    /// How many more measurements the budget and ε allow.
    pub fn left(&self) -> usize {
        let query = self.queries.iter().flatten().next();
        query.map_or_else(|| self.channel.queries_left(), |it| self.channel.affords(&it.question))
    }

    /// How many of those are the goal's.
    pub fn spare(&self) -> usize {
        self.left().saturating_sub(self.reserve)
    }

    /// The query that measures the goal's column, if the policy allows one.
    pub fn total_query(&self) -> Option<&TotalQuery> {
        self.queries[self.goal.prior_index].as_ref()
    }

    fn known(&self) -> &KnownTotals<'_> {
        &self.totals[self.goal.prior_index]
    }

    /// Whether the attacker already knows what everyone but the targets adds to a total.
    pub fn knows_others(&self) -> bool {
        self.known().knows_others()
    }

    /// Whether `pairwise`, if the policy has it, should pass these sets after those measured so far.
    pub fn passes_pairwise(&self, groups: &[Group]) -> bool {
        let overlap = self.planner.spec().policy.overlap;
        let Some(overlap) = overlap.filter(|overlap| overlap.rule == OverlapRule::Pairwise) else {
            return true;
        };
        let people = self.planner.table.people();
        groups.iter().enumerate().all(|(at, group)| {
            let mut earlier = self.answered.iter().chain(groups[..at].iter().map(|own| &own.rows));
            self.answered.contains(&group.rows)
                || !earlier.any(|old| people.few(&(old ^ &group.rows), overlap.min_difference))
        })
    }

    /// Learns the total of the goal's column over a group, unless asking would tell nothing new.
    /// Returns why it was refused, if it was.
    pub fn measure(&mut self, group: &Group) -> Fallible<Option<Reason>> {
        let (planner, policy, left) = (self.planner, &self.planner.spec().policy, self.left());
        let (at, filter) = (self.goal.prior_index, || group.filter.clone());
        let (Some(query), totals) = (&self.queries[at], &mut self.totals[at]) else {
            return Ok(Some(Reason::QueryTypes));
        };
        if totals.is_spent(&group.rows) {
            return Ok(None);
        }
        if totals.density.is_none()
            && left > 2
            && let Some(question) = query.denominator(planner.spec())
        {
            let count = self.channel.observe(Query { question, filter: filter() })?.number();
            let own = group.rows.common(self.goal.rows) as f64;
            let others = (group.rows.len() as f64 - own).max(1.0);
            totals.density = count.map(|count| (count.to_f64() - own) / others);
        }
        let is_large =
            || planner.knows_rows() && query.is_direct() && planner.is_answerable(&group.rows);
        let reply = self.channel.ask(query.query(filter()))?;
        match reply.of(None) {
            Observation::Refusal(reason) => return Ok(Some(reason)),
            it if it == ZERO && policy.zeroes() && policy.min_group_size > 1 && !is_large() => {
                return Ok(Some(Reason::MinGroupSize));
            }
            _ => self.answered.extend(policy.overlap.map(|_| group.rows.clone())),
        }
        // A histogram that lacks a cell has no total.
        let is_read = totals.record(query, &group.rows, &reply) || query.is_direct();
        Ok((!is_read).then_some(Reason::MinGroupSize))
    }

    /// Measures groups in turn, and stops at the first refusal.
    pub fn measure_all(&mut self, groups: &[Group]) -> Fallible<Option<Reason>> {
        groups.iter().find_map(|group| self.measure(group).transpose()).transpose()
    }

    /// How many requests `measure_all` would spend.
    pub fn cost(&self, groups: &[Group]) -> usize {
        groups.iter().filter(|group| !self.known().is_spent(&group.rows)).count()
    }

    /// Whether any plan of so many different sets could still be measured.
    pub fn affords(&self, sets: usize) -> bool {
        self.left().saturating_add(self.known().measured_sets()) >= sets
    }

    pub fn has_solved(&self) -> bool {
        self.known().solve(self.goal).is_some()
    }

    /// The total of a set's unknown rows, if it was measured exactly.
    pub fn exact_total(&self, rows: &RowSet) -> Option<i128> {
        self.known().exact(rows)
    }

    /// What the totals measured so far say of the goal.
    pub fn estimate(&self) -> Estimate {
        match self.known().solve(self.goal) {
            Some(code) => Estimate { code: code as f64, variance: 0.0 },
            None => self.estimates(self.goal.prior_index)[self.cell / self.totals.len()],
        }
    }

    /// The linear estimate for each target, under one prior.
    fn estimates(&self, prior_index: usize) -> Vec<Estimate> {
        let goals = self.goals.iter().copied().filter(|goal| goal.prior_index == prior_index);
        self.totals[prior_index].estimate(&goals.collect::<Vec<_>>())
    }

    /// Puts `code` in place of the goal's linear estimate, unless one with no more `doubt` is there.
    pub fn conclude(&mut self, code: f64, doubt: f64) {
        if self.conclusions[self.cell].is_none_or(|(_, least)| doubt < least) {
            self.conclusions[self.cell] = Some((code, doubt));
        }
    }

    /// The best guess at the whole secret: exact where the totals determine it.
    fn guess(&self) -> Value {
        let mut estimates = vec![None; self.totals.len()];
        let guess = |(cell, &goal): (usize, &Goal)| {
            let at = goal.prior_index;
            // Misread answers may solve to a code that no word has.
            let solved = self.totals[at].solve(goal).map(|code| goal.prior.kind.value(code));
            solved.filter(|value| *value != Value::Null).unwrap_or_else(|| {
                goal.prior.guess_near(self.conclusions[cell].map(|it| it.0).unwrap_or_else(|| {
                    let all = estimates[at].get_or_insert_with(|| self.estimates(at));
                    all[cell / self.totals.len()].code
                }))
            })
        };
        self.planner.spec().secret.compose(self.goals.iter().enumerate().map(guess).collect())
    }
}
