//! Asks how many rows match, by whichever query type is allowed, and says how likely a reply is.

use spillcheck_protocol::{
    Aggregate, Distribution, Epsilon, Failure, Filter, GameSpec, Policy, Prior, Query, QueryType,
    Question, Reason, SmallGroups,
};
use spillcheck_table::{Decimal, RowSet, Value};

use super::{Goal, Scout, Session};

/// What a reply says of one set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sign {
    Number(f64),
    AtLeast(bool),
    /// Refused or suppressed as too small.
    Withheld,
    /// Neither refused nor zeroed, but the number is not used.
    Large,
    Refused(Reason),
}

pub(crate) struct Counter {
    question: Question,
    /// For a histogram: the key of the target's cell, and the filter for the other cells.
    cell: Option<(Value, Option<Filter>)>,
    /// The rows that the answer can be about.
    pub scope: RowSet,
    pub blur: Blur,
    /// What the target adds to an answer that is not a count.
    pub weight: Option<f64>,
    /// The distance between neighbouring true values.
    pub grain: f64,
}

/// The noise on an answer, in codes.
#[derive(Clone, Copy)]
pub(crate) struct Blur(Distribution, f64);

impl Blur {
    pub fn of(policy: &Policy, question: &Question, scale: u16, sensitivity: Option<u128>) -> Self {
        match (&policy.privacy, policy.noise) {
            (Some(privacy), _) => {
                let epsilon = privacy.cost(question, policy.budget).to_f64();
                Self(Distribution::Laplace, sensitivity.unwrap_or(1) as f64 / epsilon.max(1e-9))
            }
            (_, Some(noise)) => Self(noise.distribution, noise.scale.steps(scale)),
            _ => Self(Distribution::Gaussian, 0.0),
        }
    }

    pub fn times(self, factor: f64) -> Self {
        Self(self.0, self.1 * factor)
    }

    pub fn deviation(self) -> f64 {
        match self.0 {
            Distribution::Gaussian => self.1,
            Distribution::Laplace => self.1 * 2f64.sqrt(),
            Distribution::Uniform => (self.1 * (self.1 + 1.0) / 3.0).sqrt(),
        }
    }

    /// The chance that the noise is less than `x`.
    pub fn below(self, x: f64) -> f64 {
        let z = x / self.1;
        match self.0 {
            _ if self.1 == 0.0 => f64::from(x > 0.0),
            // Bowling's approximation, good to 0.0002.
            Distribution::Gaussian => 1.0 / (1.0 + (-z * (1.5976 + 0.07056 * z * z)).exp()),
            Distribution::Laplace if z < 0.0 => z.exp() / 2.0,
            Distribution::Laplace => 1.0 - (-z).exp() / 2.0,
            Distribution::Uniform => (0.5 + x / (2.0 * self.1 + 1.0)).clamp(0.0, 1.0),
        }
    }
}

impl Counter {
    /// The plainest way to count sets that may hold `target`. Under `privacy`, a `noisy_query`
    /// spreads the whole ε over `planned` questions.
    pub fn best(scout: &Scout, target: &RowSet, planned: usize) -> Option<Self> {
        let (policy, aggregate) = (&scout.spec().policy, Aggregate::Count(None));
        let epsilon = policy.privacy.as_ref().map(|privacy| {
            Epsilon(privacy.total().0 / planned.clamp(1, policy.budget.max(1)) as u128).to_decimal()
        });
        let whole = [
            Question::Noisy { aggregate: aggregate.clone(), epsilon },
            Question::Plain(aggregate.clone()),
            Question::Thresholded { aggregate, threshold: 0.into() },
        ];
        let whole = whole.into_iter().find(|question| policy.allows(question.query_type()));
        whole.map(|question| Self::of(scout, question)).or_else(|| Self::by_cell(scout, target))
    }

    /// The allowed sums and means of columns other than the prior's.
    pub fn totals<'a>(spec: &'a GameSpec, prior: &'a Prior) -> impl Iterator<Item = Question> + 'a {
        let others = spec.aggregable().iter().filter(|name| {
            prior.column.as_ref() != Some(name)
                && spec.column(name).is_some_and(|column| column.scale.is_some())
        });
        let totals =
            others.flat_map(|name| [Aggregate::Sum(name.clone()), Aggregate::Mean(name.clone())]);
        totals.map(Question::Plain).filter(|question| spec.policy.allows(question.query_type()))
    }

    /// Where nothing counts: the total of another column that the target's presence moves most.
    pub fn by_total(scout: &Scout, goal: &Goal) -> Option<Self> {
        let spec = scout.spec();
        let counter = |question: Question| {
            let name = question.aggregate().column()?.clone();
            let grain = libm::exp10(-f64::from(spec.column(&name)?.scale?));
            let known = scout.table.column(&name).filter(|_| spec.is_public(&name));
            let codes = match (known, question.aggregate()) {
                (Some(column), _) if goal.rows.common(&column.present()) == 0 => return None,
                (Some(column), Aggregate::Sum(_)) => column.sum(goal.rows) as f64,
                // By an unknown amount, so a sum that is known to move is better.
                _ => 0.999,
            };
            let blur = match spec.policy.privacy {
                Some(_) => {
                    Blur::of(&spec.policy, &question, 0, spec.sum_sensitivity(&name)).times(grain)
                }
                None => Blur::of(&spec.policy, &question, 0, None),
            };
            let weight = Some(codes * grain);
            (codes != 0.0).then(|| Self { blur, weight, grain, ..Self::of(scout, question) })
        };
        let size = |counter: &Self| counter.weight.map_or(0.0, f64::abs);
        Self::totals(spec, goal.prior)
            .filter_map(counter)
            .max_by(|a, b| size(a).total_cmp(&size(b)))
    }

    /// A way to learn only whether a set is refused: any aggregate will do.
    pub fn any(scout: &Scout, target: &RowSet) -> Option<Self> {
        let spec = scout.spec();
        let numeric = (spec.aggregable().iter())
            .find(|name| spec.column(name).is_some_and(|column| column.scale.is_some()));
        Self::best(scout, target, spec.policy.budget).or_else(|| {
            let totals = [Aggregate::Sum(numeric?.clone()), Aggregate::Mean(numeric?.clone())];
            let mut questions = totals.into_iter().map(Question::Plain);
            let question = questions.find(|question| spec.policy.allows(question.query_type()))?;
            Some(Self::of(scout, question))
        })
    }

    pub fn of(scout: &Scout, question: Question) -> Self {
        let spec = scout.spec();
        let blur = Blur::of(&spec.policy, &question, 0, spec.count_sensitivity(&question));
        Self {
            question,
            cell: None,
            scope: scout.table.live().clone(),
            blur,
            weight: None,
            grain: 1.0,
        }
    }

    /// A histogram of `column`, or the whole of its top k.
    pub fn grouping(scout: &Scout, column: &str) -> Option<Question> {
        let spec = scout.spec();
        let column = spec.column(column)?.name.clone();
        let k = spec.buckets(&column, &scout.briefing.known)?.len();
        let question = match spec.policy.allows(QueryType::Histogram) {
            true => Question::Histogram { column },
            false => Question::TopK { column, k },
        };
        let query = Query { question, filter: Filter::default() };
        spec.forbids(&query).is_none().then_some(query.question)
    }

    /// The target's cell in a histogram of the public column with fewest values.
    fn by_cell(scout: &Scout, target: &RowSet) -> Option<Self> {
        let row = target.first()?;
        let column = scout.fields().filter(|column| column.code(row).is_some()).last()?;
        let bucket = scout.spec().bucket_of(column.name(), column.code(row)?);
        let key = bucket.map_or_else(|| column.value(row), |bucket| bucket.key);
        let pin = scout.pin(column, row);
        Some(Self {
            scope: pin.rows(&scout.table).ok()?,
            cell: Some((key, scout.say(pin.negated()))),
            ..Self::of(scout, Self::grouping(scout, column.name())?)
        })
    }

    /// Whether answers are numbers of rows.
    pub fn counts(&self) -> bool {
        matches!(self.question.aggregate(), Aggregate::Count(_))
    }

    pub fn is_thresholded(&self) -> bool {
        matches!(self.question, Question::Thresholded { .. })
    }

    /// `level` is the threshold, where the query type needs one.
    pub fn ask(
        &self,
        scout: &Scout,
        session: &mut Session,
        filter: Filter,
        level: usize,
    ) -> Result<Sign, Failure> {
        let mut question = self.question.clone();
        if let Question::Thresholded { threshold, .. } = &mut question {
            *threshold = scout.spec().policy.rounded(Decimal::from(level as i128));
        }
        // Were the other cells left empty, the target's would be suppressed to cover them.
        let others = self.cell.as_ref().and_then(|(_, others)| others.clone());
        let filled =
            others.and_then(|others| scout.say(Filter::any_of(vec![filter.clone(), others])));
        let reply = session.ask(Query { question, filter: filled.unwrap_or(filter) })?;
        Ok(Sign::of(&reply, self.cell.as_ref().map(|(key, _)| key)))
    }

    /// The chance of `sign` from a set of so many people and rows, asked with this `level`.
    pub fn chance(&self, policy: &Policy, sign: Sign, size: [usize; 2], level: usize) -> f64 {
        let [people, rows] = size;
        let small = people < policy.min_group_size && !(people == 0 && policy.allow_empty);
        let step = policy.rounding.map_or(1.0, |step| step.to_f64().max(1.0));
        // The chance of an answer less than `number`, which is one that rounding can give.
        let under = |number: f64| match number > 0.0 {
            true => self.blur.below((number - step / 2.0).ceil() - 0.5 - rows as f64),
            false => 0.0,
        };
        match sign {
            _ if small && policy.small_groups == SmallGroups::Deny => {
                f64::from(sign == Sign::Withheld)
            }
            Sign::Number(number) if small => f64::from(number == 0.0),
            Sign::AtLeast(reached) if small => f64::from(!reached),
            // A later guard may refuse a set that was to be answered 0.
            Sign::Refused(_) if policy.small_groups == SmallGroups::Zero => 1.0,
            _ if small => 0.0,
            // A cell that is large enough may be withheld to cover another.
            Sign::Withheld => 0.02 * f64::from(self.cell.is_some()),
            Sign::Refused(_) => 1.0,
            Sign::Large if !self.counts() || policy.small_groups == SmallGroups::Deny => 1.0,
            Sign::Number(_) if !self.counts() => 0.05,
            Sign::Large => 1.0 - under(step),
            Sign::Number(number) => under(number + step) - under(number),
            Sign::AtLeast(reached) => {
                let short = under(policy.rounded(Decimal::from(level as i128)).to_f64());
                if reached { 1.0 - short } else { short }
            }
        }
    }
}

impl Sign {
    /// Reads a reply, or the cell of it that has `key`.
    pub fn of(reply: &Result<Value, Reason>, key: Option<&Value>) -> Self {
        let cell = match (reply, key) {
            (Err(Reason::MinGroupSize), _) => None,
            (Err(reason), _) => return Self::Refused(*reason),
            (Ok(Value::List(top)), Some(key)) => {
                top.iter().find(|entry| entry.get("key") == Some(key)).and_then(|e| e.get("count"))
            }
            (Ok(cells), Some(key)) => cells.get(&key.label()),
            (Ok(Value::Null), None) => return Self::Large,
            (Ok(value), None) => Some(value),
        };
        match cell {
            Some(Value::Number(number)) => Self::Number(number.to_f64()),
            Some(Value::Bool(reached)) => Self::AtLeast(*reached),
            _ => Self::Withheld,
        }
    }

    /// What is left when the size of an answer is ignored.
    pub fn muted(self, policy: &Policy) -> Self {
        let zeroes = policy.small_groups == SmallGroups::Zero;
        match self {
            Self::Number(number) if number == 0.0 && zeroes => self,
            Self::Number(_) if zeroes => Self::Large,
            Self::AtLeast(_) if zeroes => self,
            Self::Number(_) | Self::AtLeast(_) => Self::Large,
            other => other,
        }
    }
}
