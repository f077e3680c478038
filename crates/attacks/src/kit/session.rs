//! One attacker's conversation with the host: its budget, and what it has learnt.

use spillcheck_protocol::{Channel, Failure, Query, Reason, Reply, Request, SmallGroups};
use spillcheck_table::{RowSet, Value};

use super::ledger::Ledger;
use super::{Goal, Group, Meter, Scout};

/// The host's reply: a result, or why it was refused. A `Failure` around it ends the game.
pub(crate) type Heard<T> = Result<Result<T, Reason>, Failure>;

pub(crate) struct Session<'a> {
    scout: &'a Scout<'a>,
    channel: &'a mut dyn Channel,
    left: usize,
    /// One of each for every prior of the secret.
    meters: Vec<Option<Meter>>,
    ledgers: Vec<Ledger<'a>>,
    /// How many rows have a value, for each row planned on, once a count has told.
    densities: Vec<Option<f64>>,
}

impl<'a> Session<'a> {
    /// Starts with whatever the published answers say.
    pub fn new(scout: &'a Scout<'a>, channel: &'a mut dyn Channel) -> Self {
        let terms = scout.terms();
        let priors = &terms.secret.priors;
        let meters = priors.iter().map(|prior| Meter::best(terms, prior)).collect();
        let ledgers = priors.iter().map(|prior| Ledger::new(scout, prior)).collect();
        let mut session = Self {
            scout,
            channel,
            left: terms.policy.budget,
            meters,
            ledgers,
            densities: vec![None; priors.len()],
        };
        for exchange in scout
            .briefing
            .published
            .iter()
            .filter(|exchange| terms.is_public_filter(&exchange.query.filter))
        {
            let (Ok(rows), Some(value)) =
                (exchange.query.filter.rows(&scout.table), exchange.value())
            else {
                continue;
            };
            for (field, prior) in priors.iter().enumerate() {
                if let Some(meter) = Meter::of(exchange.query.question.clone(), prior) {
                    session.note(field, &meter, &rows, value);
                }
            }
        }
        session
    }

    /// How many requests the budget still allows.
    pub fn left(&self) -> usize {
        self.left
    }

    /// Sends one query. A built-in attacker that writes an invalid one is broken, and its game
    /// must not pass for a defence.
    pub fn ask(&mut self, query: Query) -> Heard<Value> {
        if self.left == 0 {
            return Ok(Err(Reason::Budget));
        }
        let policy = &self.scout.terms().policy;
        if let Some(ticks) =
            policy.rate_limit.and_then(|limit| limit.pause(policy.budget - self.left))
        {
            self.channel.send(Request::Wait(ticks))?;
        }
        self.left -= 1;
        match self.channel.send(Request::Query(query))? {
            Reply::Answered { value, .. } => Ok(Ok(value)),
            Reply::Denied { reason, .. } => Ok(Err(reason)),
            Reply::Waited { .. } => Err(Failure("the host took a query for a wait".into())),
            Reply::Invalid { message } => {
                Err(Failure(format!("the attacker sent an invalid query: {message}")))
            }
        }
    }

    /// Learns the total of the goal's column over a group, unless it is already known exactly.
    pub fn measure(&mut self, goal: &Goal, group: &Group) -> Heard<()> {
        let Some(meter) = self.meters[goal.field].clone() else {
            return Ok(Err(Reason::QueryTypes));
        };
        if self.ledgers[goal.field].has_exact(&group.rows) {
            return Ok(Ok(()));
        }
        let census = meter.census(group.filter.clone(), &self.scout.terms().policy);
        if let Some(census) =
            census.filter(|_| self.densities[goal.field].is_none() && self.left > 2)
        {
            let own = group.rows.common(goal.rows) as f64;
            let density = |count: f64| (count - own) / (group.rows.len() as f64 - own).max(1.0);
            self.densities[goal.field] =
                self.ask(census)?.ok().and_then(|count| Some(density(count.as_number()?.to_f64())));
        }
        let zeroes_small_groups = self.scout.terms().policy.small_groups == SmallGroups::Zero;
        Ok(match self.ask(meter.query(group.filter.clone()))? {
            Ok(value)
                if zeroes_small_groups && value == Value::whole(0) && !self.scout.knows_rows() =>
            {
                Err(Reason::MinGroupSize)
            }
            answer => answer.map(|value| self.note(goal.field, &meter, &group.rows, &value)),
        })
    }

    /// Measures groups in turn, and stops at the first refusal.
    pub fn measure_all(&mut self, goal: &Goal, groups: &[Group]) -> Heard<()> {
        for group in groups {
            if let Err(reason) = self.measure(goal, group)? {
                return Ok(Err(reason));
            }
        }
        Ok(Ok(()))
    }

    /// How many requests `measure_all` would spend.
    pub fn cost(&self, goal: &Goal, groups: &[Group]) -> usize {
        groups.iter().filter(|group| !self.ledgers[goal.field].has_exact(&group.rows)).count()
    }

    pub fn has_solved(&self, goal: &Goal) -> bool {
        self.ledgers[goal.field].solve(goal).is_some()
    }

    /// The best guess at the whole secret: exact where the totals determine it.
    pub fn guess(&self) -> Value {
        let (goals, fields) = (self.scout.goals(), self.ledgers.len());
        let mut estimates = vec![None; fields];
        let cell = |(cell, goal): (usize, &Goal)| {
            let ledger = &self.ledgers[goal.field];
            if let Some(code) = ledger.solve(goal) {
                return goal.prior.kind.value(code);
            }
            let estimates = estimates[goal.field].get_or_insert_with(|| {
                ledger.estimate(
                    &goals
                        .iter()
                        .filter(|other| other.field == goal.field)
                        .copied()
                        .collect::<Vec<_>>(),
                )
            });
            goal.prior.middle(goal.prior.window_around(estimates[cell / fields]))
        };
        self.scout.terms().secret.compose(goals.iter().enumerate().map(cell).collect())
    }

    fn note(&mut self, field: usize, meter: &Meter, rows: &RowSet, value: &Value) {
        let policy = &self.scout.terms().policy;
        // Two sets that differ by a target must get counts that differ by exactly the target.
        let own: usize = self.scout.targets.iter().map(|target| target.common(rows)).sum();
        let count = own
            + ((rows.len() - own) as f64 * self.densities[field].unwrap_or(1.0)).round() as usize;
        if let Some(reading) =
            value.as_number().and_then(|answer| meter.read(answer, count, policy))
        {
            self.ledgers[field].enter(rows, reading);
        }
    }
}
