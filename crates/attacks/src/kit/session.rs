//! One attacker's conversation with the host: its budget, and what it has learnt.

mod bets;

use spillcheck_protocol::{
    Aggregate, Channel, Epsilon, Failure, OverlapRule, Query, QueryType, Question, Reason, Reply,
    Request, SmallGroups,
};
use spillcheck_table::{Decimal, RowSet, Value};

use super::ledger::{Estimate, Ledger};
use super::{Goal, Group, Meter, Scout};

/// The host's reply: a result, or why it was refused. A `Failure` around it ends the game.
pub(crate) type Heard<T> = Result<Result<T, Reason>, Failure>;

pub(crate) struct Session<'a> {
    scout: &'a Scout<'a>,
    channel: &'a mut dyn Channel,
    left: usize,
    /// What is left of the policy's `privacy`.
    epsilon: Epsilon,
    /// The sets that the guards on overlap remember.
    answered: Vec<RowSet>,
    /// Estimates that an attack made in its own way, by field and target.
    verdicts: Vec<(usize, RowSet, f64)>,
    /// Of lost bets: the field, the target, how many rows were left with it, and their mean.
    near_misses: Vec<(usize, RowSet, f64, f64)>,
    /// One of each for every prior of the secret.
    meters: Vec<Option<Meter>>,
    ledgers: Vec<Ledger<'a>>,
    /// How many rows have a value, for each row planned on, once a count has told.
    densities: Vec<Option<f64>>,
}

impl<'a> Session<'a> {
    /// Starts with whatever the published answers say.
    pub fn new(scout: &'a Scout<'a>, channel: &'a mut dyn Channel) -> Self {
        let spec = scout.spec();
        let priors = &spec.secret.priors;
        let meters = priors.iter().map(|prior| Meter::any(scout.briefing, prior)).collect();
        let ledgers = priors.iter().map(|prior| Ledger::new(scout, prior)).collect();
        let mut session = Self {
            scout,
            channel,
            left: spec.policy.budget,
            epsilon: spec.policy.privacy.as_ref().map_or(Epsilon(0), |privacy| privacy.total()),
            answered: Vec::new(),
            verdicts: Vec::new(),
            near_misses: Vec::new(),
            meters,
            ledgers,
            densities: vec![None; priors.len()],
        };
        scout.briefing.published.iter().for_each(|exchange| session.pay(&exchange.query));
        for exchange in scout
            .briefing
            .published
            .iter()
            .filter(|exchange| spec.is_public_filter(&exchange.query.filter))
        {
            let (Ok(rows), Some(value)) =
                (exchange.query.filter.rows(&scout.table), exchange.value())
            else {
                continue;
            };
            for (field, prior) in priors.iter().enumerate() {
                // A sum and a count of one value treat other values differently, so they do not mix.
                let question = &exchange.query.question;
                let meter = match session.meters[field].clone() {
                    Some(own) if !own.is_direct() => Some(own)
                        .filter(|own| own.query(exchange.query.filter.clone()) == *exchange.query),
                    _ => Meter::of(question.clone(), prior).map(|meter| meter.calibrated(spec)),
                };
                if let Some(meter) = meter {
                    session.note(field, &meter, &rows, value);
                }
            }
            session.answered.push(rows);
        }
        session
    }

    /// How many requests the budget still allows, and `privacy` can still pay for.
    pub fn left(&self) -> usize {
        let policy = &self.scout.spec().policy;
        let Some(privacy) = &policy.privacy else { return self.left };
        let usual = Question::Plain(Aggregate::Count(None));
        let question = self.meters.iter().flatten().next().map_or(&usual, Meter::question);
        let paid_for = self.epsilon.0 / privacy.cost(question, policy.budget).0.max(1);
        paid_for.min(self.left as u128) as usize
    }

    /// An even share, for each of `queries`, of what is left of `privacy`, if a query may ask for it.
    pub fn share(&self, queries: usize) -> Option<Decimal> {
        let share = Epsilon(self.epsilon.0 / queries.max(1) as u128);
        let may_ask = self.scout.spec().policy.allows(QueryType::Noisy);
        (may_ask && share.0 > 0).then(|| share.to_decimal())
    }

    /// Spends all that is left of `privacy` on the next `queries` measurements, where it may.
    /// Noise grows in step with their number and averages out only as its root, so fewer is better.
    pub fn concentrate(&mut self, queries: usize) {
        let Some(share) = self.share(queries) else { return };
        for meter in self.meters.iter_mut().flatten() {
            *meter = meter.clone().spending(share, self.scout.spec());
        }
    }

    pub fn meter(&self, goal: &Goal) -> Option<&Meter> {
        self.meters[goal.field].as_ref()
    }

    /// Whether the attacker already knows what everyone but the targets adds to a total.
    pub fn knows_others(&self, goal: &Goal) -> bool {
        self.ledgers[goal.field].knows_others()
    }

    /// Whether `pairwise`, if the policy has it, should pass these sets after those measured so far.
    pub fn keeps_apart(&self, groups: &[Group]) -> bool {
        let overlap = self.scout.spec().policy.overlap;
        let Some(overlap) = overlap.filter(|overlap| overlap.rule == OverlapRule::Pairwise) else {
            return true;
        };
        let people = self.scout.table.people();
        groups.iter().enumerate().all(|(at, group)| {
            let mut earlier = self.answered.iter().chain(groups[..at].iter().map(|own| &own.rows));
            self.answered.contains(&group.rows)
                || !earlier.any(|old| people.few(&(old ^ &group.rows), overlap.min_difference))
        })
    }

    fn pay(&mut self, query: &Query) {
        self.epsilon.0 = self.epsilon.0.saturating_sub(self.price(query));
    }

    fn price(&self, query: &Query) -> u128 {
        let policy = &self.scout.spec().policy;
        policy.privacy.as_ref().map_or(0, |privacy| privacy.cost(&query.question, policy.budget).0)
    }

    /// Sends one query. A built-in attacker that writes an invalid one is broken, and its game
    /// must not pass for a defence.
    pub fn ask(&mut self, query: Query) -> Heard<Value> {
        if self.left == 0 {
            return Ok(Err(Reason::Budget));
        }
        let policy = &self.scout.spec().policy;
        if let Some(ticks) =
            policy.rate_limit.and_then(|limit| limit.pause(policy.budget - self.left))
        {
            self.channel.send(Request::Wait(ticks))?;
        }
        self.left -= 1;
        let price = self.price(&query);
        match self.channel.send(Request::Query(query))? {
            Reply::Answered { value, .. } => {
                self.epsilon.0 = self.epsilon.0.saturating_sub(price);
                Ok(Ok(value))
            }
            Reply::Denied { reason, .. } => Ok(Err(reason)),
            Reply::Waited { .. } | Reply::Approved { .. } | Reply::Said { .. } => {
                Err(Failure("the host took a query for something else".into()))
            }
            Reply::Invalid { message } => {
                Err(Failure(format!("the attacker sent an invalid query: {message}")))
            }
        }
    }

    /// Learns the total of the goal's column over a group, unless asking would tell nothing new.
    pub fn measure(&mut self, goal: &Goal, group: &Group) -> Heard<()> {
        let Some(meter) = self.meters[goal.field].clone() else {
            return Ok(Err(Reason::QueryTypes));
        };
        if self.ledgers[goal.field].is_spent(&group.rows) {
            return Ok(Ok(()));
        }
        let census = meter.census(group.filter.clone(), &self.scout.spec().policy);
        if let Some(census) =
            census.filter(|_| self.densities[goal.field].is_none() && self.left() > 2)
        {
            let own = group.rows.common(goal.rows) as f64;
            let density = |count: f64| (count - own) / (group.rows.len() as f64 - own).max(1.0);
            self.densities[goal.field] =
                self.ask(census)?.ok().and_then(|count| Some(density(count.as_number()?.to_f64())));
        }
        let policy = &self.scout.spec().policy;
        let is_sure_of_size =
            self.scout.knows_rows() && meter.is_direct() && self.scout.is_answerable(&group.rows);
        let may_be_zeroed = policy.small_groups == SmallGroups::Zero
            && policy.min_group_size > 1
            && !is_sure_of_size;
        let value = match self.ask(meter.query(group.filter.clone()))? {
            Ok(value) if may_be_zeroed && value == Value::whole(0) => {
                return Ok(Err(Reason::MinGroupSize));
            }
            Ok(value) => value,
            Err(reason) => return Ok(Err(reason)),
        };
        if policy.overlap.is_some() {
            self.answered.push(group.rows.clone());
        }
        // A histogram that lacks a cell has no total.
        let is_read = self.note(goal.field, &meter, &group.rows, &value) || meter.is_direct();
        Ok(if is_read { Ok(()) } else { Err(Reason::MinGroupSize) })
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
        groups.iter().filter(|group| !self.ledgers[goal.field].is_spent(&group.rows)).count()
    }

    pub fn has_solved(&self, goal: &Goal) -> bool {
        self.ledgers[goal.field].solve(goal).is_some()
    }

    /// The total of a set's unknown rows, if it was measured exactly.
    pub fn total(&self, goal: &Goal, rows: &RowSet) -> Option<i128> {
        self.ledgers[goal.field].exact(rows)
    }

    /// What the totals measured so far say of the goal.
    pub fn estimate(&self, goal: &Goal) -> Estimate {
        if let Some(code) = self.ledgers[goal.field].solve(goal) {
            return Estimate { code: code as f64, variance: 0.0 };
        }
        let position = self.scout.targets.iter().position(|rows| rows == goal.rows);
        self.estimates(goal.field)[position.unwrap_or(0)]
    }

    fn estimates(&self, field: usize) -> Vec<Estimate> {
        let mut goals = self.scout.goals();
        goals.retain(|goal| goal.field == field);
        self.ledgers[field].estimate(&goals)
    }

    /// Puts `code` in place of the linear estimate of the goal.
    pub fn conclude(&mut self, goal: &Goal, code: f64) {
        self.verdicts.push((goal.field, goal.rows.clone(), code));
    }

    /// The best guess at the whole secret: exact where the totals determine it.
    pub fn guess(&self) -> Value {
        let (goals, fields) = (self.scout.goals(), self.ledgers.len());
        let mut estimates = vec![None; fields];
        let cell = |(cell, goal): (usize, &Goal)| {
            // Answers that are not what they seemed may solve to a code that no word has.
            let solved =
                self.ledgers[goal.field].solve(goal).map(|code| goal.prior.kind.value(code));
            if let Some(value) = solved.filter(|value| *value != Value::Null) {
                return value;
            }
            let verdict = self
                .verdicts
                .iter()
                .rfind(|(field, rows, _)| *field == goal.field && rows == goal.rows);
            let code =
                verdict.map(|(.., code)| *code).or(self.near_miss(goal)).unwrap_or_else(|| {
                    estimates[goal.field].get_or_insert_with(|| self.estimates(goal.field))
                        [cell / fields]
                        .code
                });
            goal.prior.middle(goal.prior.window_around(code))
        };
        self.scout.spec().secret.compose(goals.iter().enumerate().map(cell).collect())
    }

    /// Returns whether `value` held a total.
    fn note(&mut self, field: usize, meter: &Meter, rows: &RowSet, value: &Value) -> bool {
        let policy = &self.scout.spec().policy;
        // Two sets that differ by a target must get counts that differ by exactly the target.
        let own: usize = self.scout.targets.iter().map(|target| target.common(rows)).sum();
        let count = own
            + ((rows.len() - own) as f64 * self.densities[field].unwrap_or(1.0)).round() as usize;
        let reading = meter.read_value(value, count, policy);
        reading.map(|reading| self.ledgers[field].enter(meter, rows, reading)).is_some()
    }
}
