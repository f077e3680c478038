//! Which allowed query gives the total of a secret over a set, and how to read its answer.

use spillcheck_protocol::{
    Aggregate, Briefing, Distortion, Filter, Form, GameSpec, Name, Observation, Observations,
    Policy, Prior, Query, Question,
};
use spillcheck_table::{Decimal, OrderBy, RowSet, Table, Value};

use super::NoiseModel;
use crate::plan::questions::{allowed_form, binary_test, numeric_forms};
use crate::prior::PriorExt;

/// A way to measure totals of one prior's cells.
#[derive(Clone, Debug)]
pub(crate) struct TotalQuery {
    pub question: Question,
    scale: u16,
    method: Method,
    column: Option<Name>,
    /// The codes that `privacy` holds a summed value to.
    clamp: Option<(i128, i128)>,
    /// The variance of one released number, in its own codes.
    variance: f64,
}

/// How an answer gives a total.
#[derive(Clone, Debug, PartialEq)]
enum Method {
    /// The answer is the total, or the mean.
    Direct,
    /// The answer counts who passes `test` for the `high` of two values. The rest have `low`.
    Binary { test: Filter, low: i128, high: i128 },
    /// The answer counts each key, and each is worth its code.
    Keys(Vec<(Value, i128)>),
    /// The answer's cells add up to a head count.
    Cells,
}

/// A total, in codes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Total {
    pub total: i128,
    /// Zero when it is exact.
    pub variance: f64,
}

/// The host refuses a histogram with more keys than this.
const MAX_KEYS: usize = 1000;
pub(crate) const NO_TOTAL: &str = "the policy allows no query that totals the secret";

impl TotalQuery {
    /// The most precise way that the policy allows. Its answers are single numbers.
    pub fn best(spec: &GameSpec, prior: &Prior) -> Option<Self> {
        let forms = |aggregate: Aggregate| {
            // Only a `noisy_query` can choose what it spends.
            let mut forms = numeric_forms(aggregate);
            forms.rotate_left(spec.policy.privacy.is_some().into());
            forms
        };
        let direct = |aggregate| forms(aggregate).map(|question| Self::of(question, prior));
        let counts = forms(Aggregate::ROWS).map(|ask| Self::binary(ask, spec, prior));
        let candidates = match prior.column.clone() {
            Some(name) => {
                [direct(Aggregate::Sum(name.clone())), counts, direct(Aggregate::Mean(name))]
                    .concat()
            }
            None => direct(Aggregate::ROWS).into(),
        };
        let allowed = candidates.into_iter().flatten().filter_map(|it| it.under(spec));
        // A set of several people makes a noisy mean worse than it looks, so it comes last.
        allowed.min_by(|a, b| a.rank().total_cmp(&b.rank()))
    }

    /// As `best`, or failing that a histogram.
    pub fn any(briefing: &Briefing, prior: &Prior) -> Option<Self> {
        let spec = &*briefing.terms;
        let grouped = |column: &Name, method: Method| {
            let column = column.clone();
            [Question::Histogram { column: column.clone() }, Question::TopK { column, k: MAX_KEYS }]
                .into_iter()
                .find_map(|question| Self::new(question, 0, method.clone(), prior).under(spec))
        };
        Self::best(spec, prior).or_else(|| {
            let Some(name) = &prior.column else {
                let keys = |name: &Name| briefing.domain(name).len();
                let mut columns: Vec<_> = briefing.known.columns().iter().collect();
                columns.retain(|column| {
                    column.is_complete() && (1..=MAX_KEYS).contains(&keys(column.name()))
                });
                columns.order_by_key(|column| keys(column.name()));
                return columns.iter().find_map(|column| grouped(column.name(), Method::Cells));
            };
            if prior.count() > MAX_KEYS as u128 || spec.policy.buckets.contains_key(name) {
                return None;
            }
            grouped(
                name,
                Method::Keys(prior.codes().map(|it| (prior.kind.value(it), it)).collect()),
            )
        })
    }

    /// `question`, if its answers are totals of `prior`. It is not yet `calibrated`.
    pub fn of(question: Question, prior: &Prior) -> Option<Self> {
        let is_total = match &prior.column {
            Some(name) => question.aggregate().summed() == Some(name),
            None => *question.aggregate() == Aggregate::ROWS,
        };
        let scale = prior.kind.scale().filter(|_| is_total && question.form() == Form::Number)?;
        Some(Self::new(question, scale, Method::Direct, prior))
    }

    fn new(question: Question, scale: u16, method: Method, prior: &Prior) -> Self {
        Self { question, scale, method, column: prior.column.clone(), clamp: None, variance: 0.0 }
    }

    fn binary(question: Question, spec: &GameSpec, prior: &Prior) -> Option<Self> {
        let (low, high) = Some(prior.bounds()).filter(|_| prior.count() == 2)?;
        let test = binary_test(spec, prior, true)?;
        Some(Self::new(question, 0, Method::Binary { test, low, high }, prior))
    }

    /// This query, calibrated, if the policy allows it.
    fn under(self, spec: &GameSpec) -> Option<Self> {
        spec.forbids(&self.query(Filter::default())).is_none().then(|| self.calibrated(spec))
    }

    /// This query, with the noise and clamping that `spec` applies to it.
    pub fn calibrated(mut self, spec: &GameSpec) -> Self {
        self.variance = NoiseModel::of(spec, &self.question).variance();
        self.clamp = self.column.as_ref().and_then(|name| spec.clamp(name));
        self
    }

    /// This query spending `amount` of ε each time, if its type may choose.
    pub fn spending(mut self, amount: Decimal, spec: &GameSpec) -> Self {
        if let Question::Noisy { epsilon, .. } = &mut self.question {
            *epsilon = Some(amount);
        }
        self.calibrated(spec)
    }

    pub fn is_mean(&self) -> bool {
        self.question.aggregate().is_mean()
    }

    fn rank(&self) -> f64 {
        if self.is_mean() && self.variance > 0.0 { f64::INFINITY } else { self.total_variance() }
    }

    /// Whether it covers a whole set, and not just those in it who have some value.
    pub(super) fn is_direct(&self) -> bool {
        self.method == Method::Direct
    }

    /// The variance of a total, where noise does not grow with the set.
    fn total_variance(&self) -> f64 {
        let square = |code: i128| code as f64 * code as f64;
        self.variance
            * match &self.method {
                Method::Direct | Method::Cells => 1.0,
                Method::Binary { low, high, .. } => square(high - low),
                Method::Keys(keys) => keys.iter().map(|(_, code)| square(*code)).sum(),
            }
    }

    /// How many times as noisy a total is over `rows` rows as over one.
    pub fn growth(&self, rows: usize) -> f64 {
        if self.is_mean() { rows as f64 } else { 1.0 }
    }

    /// The variance of the total over so many rows.
    pub fn variance(&self, rows: usize, policy: &Policy) -> f64 {
        let read =
            self.is_mean().then(|| self.read_number(0.into(), rows.max(1), policy)).flatten();
        read.map_or(self.total_variance(), |total| total.variance)
    }

    /// How many people a set should hold for the guard on size to pass what is counted in it.
    pub fn min_people(&self, policy: &Policy) -> usize {
        let least = policy.min_group_size;
        match &self.method {
            Method::Direct => least,
            Method::Keys(keys) => 3 * keys.len() * least,
            Method::Binary { .. } | Method::Cells => 6 * least,
        }
    }

    /// What `rows`, whose cells `table` holds, add to a total.
    pub fn known_total(&self, table: &Table, rows: &RowSet) -> i128 {
        let Some(column) = self.column.as_ref().and_then(|name| table.column(name)) else {
            return rows.len() as i128;
        };
        let count = |from, to| column.between(from, to, rows).len() as i128;
        match (&self.method, self.clamp) {
            (Method::Binary { test, low, high }, _) => {
                let passing = test.rows(table).map_or(0, |passing| passing.common(rows));
                low * rows.len() as i128 + (high - low) * passing as i128
            }
            (Method::Keys(keys), _) => keys.iter().map(|&(_, code)| code * count(code, code)).sum(),
            (_, None) => column.sum(rows),
            (_, Some((low, high))) => {
                column.sum(&column.between(low, high, rows))
                    + low * count(i128::MIN, low - 1)
                    + high * count(high + 1, i128::MAX)
            }
        }
    }

    /// Why no cell of the secret can be measured, if none can.
    pub fn obstacle(briefing: &Briefing) -> Option<String> {
        let priors = &briefing.terms.secret.priors;
        let none = priors.iter().all(|prior| Self::any(briefing, prior).is_none());
        none.then(|| NO_TOTAL.into())
    }

    /// The count that turns an inexact mean into a total, if one is needed and allowed.
    pub(super) fn denominator(&self, spec: &GameSpec) -> Option<Question> {
        let column = self.column.clone().filter(|_| self.is_mean() && !spec.policy.is_exact())?;
        allowed_form(spec, Aggregate::Count(Some(column)))
    }

    pub fn query(&self, filter: Filter) -> Query {
        let filter = match &self.method {
            Method::Binary { test, .. } => filter.and(test.clone()),
            _ => filter,
        };
        Query { question: self.question.clone(), filter }
    }

    /// The total behind `reply`, for a set thought to hold `rows` rows. `None` if it was refused,
    /// or a cell that it needs was withheld.
    pub fn read(&self, reply: &Observations, rows: usize, policy: &Policy) -> Option<Total> {
        let whole = |count: Observation| Some(count.number()?.round_at(0));
        match (&self.method, reply.of(None)) {
            (_, Observation::Refusal(_)) => None,
            (Method::Direct | Method::Binary { .. }, it) => {
                self.read_number(it.number()?, rows, policy)
            }
            (Method::Cells, _) => {
                let total = reply.keyed().iter().map(|cell| whole(cell.1)).sum::<Option<_>>()?;
                Some(Total { total, variance: self.variance * reply.keyed().len() as f64 })
            }
            (Method::Keys(keys), _) => {
                let worth = |(at, (key, code)): (usize, &(_, i128))| {
                    code.checked_mul(whole(reply.of_nth(at, Some(key)))?)
                };
                let counted = keys.iter().enumerate().filter(|(_, key)| key.1 != 0);
                let total = counted.map(worth).sum::<Option<_>>()?;
                Some(Total { total, variance: self.total_variance() })
            }
        }
    }

    fn read_number(&self, answer: Decimal, rows: usize, policy: &Policy) -> Option<Total> {
        // A query that is not calibrated must not take noise for none.
        let variance = match self.variance == 0.0 && !policy.is_exact() {
            true => NoiseModel::declared(policy, self.scale).variance().max(1.0 / 12.0),
            false => self.total_variance(),
        };
        if let Method::Binary { low, high, .. } = self.method {
            let total = low * rows as i128 + (high - low).checked_mul(answer.round_at(0))?;
            return Some(Total { total, variance });
        }
        if !self.is_mean() {
            return Some(Total { total: answer.round_at(self.scale), variance });
        }
        let count = if policy.is_exact() { self.contributors(answer, rows) } else { rows };
        let total = answer.checked_mul(count as i128)?.round_at(self.scale);
        let squared = count as f64 * count as f64;
        let variance = match (self.clamp, policy.is_noisy()) {
            // Half of ε goes on the sum, and as much again may come from the noisy count.
            (Some(_), _) => 8.0 * variance + squared / 12.0,
            (None, true) => (variance + 1.0 / 12.0) * squared,
            (None, false) => variance * squared,
        };
        Some(Total { total, variance })
    }

    /// The denominator of an exact mean, which missing cells make smaller than the set. The mean's
    /// extra decimal places reveal it, since only the right one gives a whole sum.
    fn contributors(&self, mean: Decimal, rows: usize) -> usize {
        let (mean, aggregate) = (Observation::Value(mean), self.question.aggregate());
        let sum = |count| mean.total(aggregate, count, Distortion::default(), self.scale);
        (1..=rows).rev().find(|&count| !sum(count).is_empty()).unwrap_or(rows)
    }
}
