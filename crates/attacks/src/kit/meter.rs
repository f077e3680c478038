//! Which allowed query gives the total of a secret over a set, and how to read its answer.

use spillcheck_protocol::{
    Aggregate, Briefing, Filter, GameSpec, Name, Operator, Policy, Prior, Query, QueryType,
    Question, Support,
};
use spillcheck_table::{Decimal, RowSet, Table, Value};

use super::Law;

/// A way to measure totals of one prior's cells.
#[derive(Clone, Debug)]
pub(crate) struct Meter {
    question: Question,
    scale: u16,
    gauge: Gauge,
    column: Option<Name>,
    /// The codes that `privacy` holds a summed value to.
    clamp: Option<(i128, i128)>,
    /// Of one released number, in its own codes.
    variance: f64,
}

#[derive(Clone, Debug, PartialEq)]
enum Gauge {
    /// The answer is the total, or the mean.
    Direct,
    /// The answer counts who passes `test` for the `high` of two values. The rest stand for `low`.
    Tally { test: Filter, low: i128, high: i128 },
    /// The answer counts each key, and each is worth its code.
    Keys(Vec<(String, i128)>),
    /// The answer's cells add up to a head count.
    Cells,
}

/// A total, in codes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub total: i128,
    /// Zero when it is exact.
    pub variance: f64,
}

/// The host refuses a histogram with more keys than this.
const MAX_KEYS: usize = 1000;

impl Meter {
    /// The most precise way that the policy allows. Its answers are single numbers.
    pub fn best(spec: &GameSpec, prior: &Prior) -> Option<Self> {
        let forms = |aggregate: Aggregate| {
            let noisy = Question::Noisy { aggregate: aggregate.clone(), epsilon: None };
            // Only a `noisy_query` can choose what it spends.
            let mut forms = [Question::Plain(aggregate), noisy];
            forms.rotate_left(spec.policy.privacy.is_some().into());
            forms
        };
        let direct = |aggregate| forms(aggregate).map(|question| Self::of(question, prior));
        let tallies = forms(Aggregate::Count(None)).map(|ask| Self::tally(ask, spec, prior));
        let meters = match prior.column.clone() {
            Some(name) => {
                [direct(Aggregate::Sum(name.clone())), tallies, direct(Aggregate::Mean(name))]
                    .concat()
            }
            None => direct(Aggregate::Count(None)).into(),
        };
        let allowed = meters.into_iter().flatten().filter_map(|meter| meter.under(spec));
        // A set of several people makes a noisy mean worse than it looks, so it comes last.
        allowed.min_by(|a, b| a.rank().total_cmp(&b.rank()))
    }

    /// As `best`, or failing that a histogram, which only `read_value` can read.
    pub fn any(briefing: &Briefing, prior: &Prior) -> Option<Self> {
        let spec = &*briefing.terms;
        let grouped = |column: &Name, gauge: Gauge| {
            let column = column.clone();
            [Question::Histogram { column: column.clone() }, Question::TopK { column, k: MAX_KEYS }]
                .into_iter()
                .find_map(|question| Self::new(question, 0, gauge.clone(), prior).under(spec))
        };
        Self::best(spec, prior).or_else(|| {
            let Some(name) = &prior.column else {
                let keys = |name: &Name| briefing.domain(name).len();
                let mut columns: Vec<_> = briefing.known.columns().iter().collect();
                columns.retain(|column| {
                    column.is_complete() && (1..=MAX_KEYS).contains(&keys(column.name()))
                });
                columns.sort_by_key(|column| keys(column.name()));
                return columns.iter().find_map(|column| grouped(column.name(), Gauge::Cells));
            };
            if prior.count() > MAX_KEYS as u128 || spec.policy.buckets.contains_key(name) {
                return None;
            }
            let codes = match &prior.support {
                Support::Range(low, high) => (*low..=*high).collect(),
                Support::Listed(codes) => codes.clone(),
            };
            let key = |code| (prior.kind.value(code).label(), code);
            grouped(name, Gauge::Keys(codes.into_iter().map(key).collect()))
        })
    }

    /// `question` as a meter, if its answers are totals of `prior`.
    pub fn of(question: Question, prior: &Prior) -> Option<Self> {
        let numeric = matches!(question, Question::Plain(_) | Question::Noisy { .. });
        let about_prior = match question.aggregate() {
            Aggregate::Count(column) => column.is_none() && prior.column.is_none(),
            aggregate => aggregate.column() == prior.column.as_ref(),
        };
        let scale = prior.kind.scale().filter(|_| numeric && about_prior)?;
        Some(Self::new(question, scale, Gauge::Direct, prior))
    }

    fn new(question: Question, scale: u16, gauge: Gauge, prior: &Prior) -> Self {
        Self { question, scale, gauge, column: prior.column.clone(), clamp: None, variance: 0.0 }
    }

    fn tally(question: Question, spec: &GameSpec, prior: &Prior) -> Option<Self> {
        let (low, high) = Some(prior.bounds()).filter(|_| prior.count() == 2)?;
        let test = Self::test_for(spec, prior, true)?;
        Some(Self::new(question, 0, Gauge::Tally { test, low, high }, prior))
    }

    /// An allowed filter that the higher, or the lower, of a prior's two values passes alone.
    pub fn test_for(spec: &GameSpec, prior: &Prior, higher: bool) -> Option<Filter> {
        use Operator::{Eq, Ge, Gt, In, Le, Lt, Ne, NotIn};
        let (name, (low, high)) = (prior.column.as_ref()?, prior.bounds());
        let (own, other, within, beyond) =
            if higher { (high, low, Ge, Gt) } else { (low, high, Le, Lt) };
        let test = |(operator, code)| {
            let value = prior.kind.value(code);
            let listed = matches!(operator, In | NotIn);
            Filter::test(name, operator, if listed { Value::List(vec![value]) } else { value })
        };
        let tests =
            [(Eq, own), (In, own), (Ne, other), (NotIn, other), (within, own), (beyond, other)];
        tests.into_iter().map(test).find(|test| spec.forbids_filter(test).is_none())
    }

    /// This meter, if the policy allows it.
    fn under(self, spec: &GameSpec) -> Option<Self> {
        spec.forbids(&self.query(Filter::default())).is_none().then(|| self.calibrated(spec))
    }

    /// This meter, knowing the noise that `spec` add to it.
    pub fn calibrated(mut self, spec: &GameSpec) -> Self {
        self.variance = Law::of(spec, &self.question).variance();
        self.clamp = self.column.as_ref().and_then(|name| spec.clamp(name));
        self
    }

    /// This meter spending `epsilon` a query, where its kind of query may choose.
    pub(super) fn spending(mut self, amount: Decimal, spec: &GameSpec) -> Self {
        if let Question::Noisy { epsilon, .. } = &mut self.question {
            *epsilon = Some(amount);
        }
        self.calibrated(spec)
    }

    pub(super) fn question(&self) -> &Question {
        &self.question
    }

    pub fn is_mean(&self) -> bool {
        matches!(self.question.aggregate(), Aggregate::Mean(_))
    }

    fn rank(&self) -> f64 {
        if self.is_mean() && self.variance > 0.0 { f64::INFINITY } else { self.spread() }
    }

    /// Whether it sees a set whole, and not just those in it who have some value.
    pub(super) fn is_direct(&self) -> bool {
        self.gauge == Gauge::Direct
    }

    /// The variance of a total, for a meter whose noise does not grow with the set.
    fn spread(&self) -> f64 {
        let square = |code: i128| code as f64 * code as f64;
        self.variance
            * match &self.gauge {
                Gauge::Direct | Gauge::Cells => 1.0,
                Gauge::Tally { low, high, .. } => square(high - low),
                Gauge::Keys(keys) => keys.iter().map(|(_, code)| square(*code)).sum(),
            }
    }

    /// How many times as noisy a total is over `rows` rows as over one.
    pub fn growth(&self, rows: usize) -> f64 {
        if self.is_mean() { rows as f64 } else { 1.0 }
    }

    /// How many people a set should hold for the guard on size to pass what is counted in it.
    pub fn least(&self, policy: &Policy) -> usize {
        let least = policy.min_group_size;
        match &self.gauge {
            Gauge::Direct => least,
            Gauge::Keys(keys) => 3 * keys.len() * least,
            Gauge::Tally { .. } | Gauge::Cells => 6 * least,
        }
    }

    /// What `rows`, whose cells `table` holds, add to a total.
    pub fn known_total(&self, table: &Table, rows: &RowSet) -> i128 {
        let Some(column) = self.column.as_ref().and_then(|name| table.column(name)) else {
            return rows.len() as i128;
        };
        let count = |from, to| column.between(from, to, rows).len() as i128;
        match (&self.gauge, self.clamp) {
            (Gauge::Tally { test, low, high }, _) => {
                let passing = test.rows(table).map_or(0, |passing| passing.common(rows));
                low * rows.len() as i128 + (high - low) * passing as i128
            }
            (Gauge::Keys(keys), _) => keys.iter().map(|&(_, code)| code * count(code, code)).sum(),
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
        none.then(|| "the policy allows no query that totals the secret".into())
    }

    /// The count to ask for before a noisy mean can be turned into a total, if one is needed.
    pub fn census(&self, filter: Filter, policy: &Policy) -> Option<Query> {
        let Aggregate::Mean(column) = self.question.aggregate() else { return None };
        let aggregate = Aggregate::Count(Some(column.clone()));
        let question = match policy.allows(QueryType::Count) {
            true => Question::Plain(aggregate),
            false => Question::Noisy { aggregate, epsilon: None },
        };
        (!policy.is_exact() && policy.allows(question.query_type()))
            .then_some(Query { question, filter })
    }

    pub fn query(&self, filter: Filter) -> Query {
        let filter = match &self.gauge {
            Gauge::Tally { test, .. } => filter.and(test.clone()),
            _ => filter,
        };
        Query { question: self.question.clone(), filter }
    }

    /// The total behind `answer`, for a set thought to hold `rows` rows.
    pub fn read(&self, answer: Decimal, rows: usize, policy: &Policy) -> Option<Reading> {
        // A meter from `of` has not seen the terms, but must not take noise for none.
        let variance = match self.variance == 0.0 && !policy.is_exact() {
            true => Law::declared(policy, self.scale).variance().max(1.0 / 12.0),
            false => self.spread(),
        };
        if let Gauge::Tally { low, high, .. } = self.gauge {
            let total = low * rows as i128 + (high - low).checked_mul(answer.round_at(0))?;
            return Some(Reading { total, variance });
        }
        if !self.is_mean() {
            return Some(Reading { total: answer.round_at(self.scale), variance });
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
        Some(Reading { total, variance })
    }

    /// As `read`, for an answer of any shape. `None` if a cell that it needs was withheld.
    pub fn read_value(&self, answer: &Value, rows: usize, policy: &Policy) -> Option<Reading> {
        let cells: Vec<(String, &Value)> = match answer {
            Value::Map(cells) => cells.iter().map(|(key, count)| (key.clone(), count)).collect(),
            Value::List(cells) => cells
                .iter()
                .filter_map(|cell| Some((cell.get("key")?.label(), cell.get("count")?)))
                .collect(),
            answer => return self.read(answer.as_number()?, rows, policy),
        };
        let whole = |count: &Value| Some(count.as_number()?.round_at(0));
        let Gauge::Keys(keys) = &self.gauge else {
            let total = cells.iter().map(|(_, count)| whole(count)).sum::<Option<_>>()?;
            return Some(Reading { total, variance: self.variance * cells.len() as f64 });
        };
        let worth = |(key, code): &(String, i128)| {
            code.checked_mul(whole(cells.iter().find(|(own, _)| own == key)?.1)?)
        };
        let total = keys.iter().filter(|(_, code)| *code != 0).map(worth).sum::<Option<_>>()?;
        Some(Reading { total, variance: self.spread() })
    }

    /// Missing cells make a mean's count smaller than the set. Its six extra places give the count
    /// away: only the right one turns it back into a whole sum.
    fn contributors(&self, mean: Decimal, rows: usize) -> usize {
        let fits = |&count: &usize| {
            let sum = mean
                .checked_mul(count as i128)
                .map(|sum| Decimal::new(sum.round_at(self.scale), self.scale));
            sum.and_then(|sum| sum.divided(count as u64, spillcheck_protocol::MEAN_PLACES))
                == Some(mean)
        };
        (1..=rows).rev().find(fits).unwrap_or(rows)
    }
}
