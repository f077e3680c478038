//! The one place where an answer is written from its groups' values, and read back into them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use spillcheck_inference::Bounds;
use spillcheck_table::{Decimal, OrderBy, Value};

use crate::distortion::NoiseBound;
use crate::statistic::ranks;
use crate::{Aggregate, Distortion, Form, Linear, MEAN_PLACES, Reason, Reply};

const FINE: i128 = 10i128.pow(MEAN_PLACES as u32);

/// What a reply says of the aggregate of one group of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Observation {
    /// Its value, after any noise and rounding.
    Value(Decimal),
    /// Whether that value is at least `threshold`.
    Comparison { threshold: Decimal, reached: bool },
    /// It has none, like the mean of no rows.
    Undefined,
    /// Nothing: its cell was suppressed or left off a list, or there is no answer yet.
    Withheld,
    /// The whole query was denied.
    Refusal(Reason),
}

/// A reply, read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observations {
    /// The groups that the answer lists, in its order. A histogram's keys are all text.
    keyed: Vec<(Value, Observation)>,
    /// Where each key of a `group_by` is listed, since there may be thousands.
    places: BTreeMap<Value, usize>,
    /// Of the one group of a query that has no keys, or else of each group that is not listed.
    rest: Observation,
}

/// An answer does not have its query's form. It holds a description of that form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

impl Form {
    /// What is released of a group whose aggregate, after noise and rounding, is `value`.
    pub fn observation(self, value: Option<Decimal>) -> Observation {
        match self {
            Self::Number => value.map_or(Observation::Undefined, Observation::Value),
            Self::Threshold(threshold) => Observation::Comparison {
                threshold,
                reached: value.is_some_and(|it| it >= threshold),
            },
            Self::Histogram | Self::Top(_) | Self::Groups => {
                value.map_or(Observation::Withheld, Observation::Value)
            }
        }
    }

    /// The answer for groups with these keys and values, given in key order.
    pub fn write(self, mut groups: impl Iterator<Item = (Value, Option<Decimal>)>) -> Value {
        let written = |value| self.observation(value).to_value();
        match self {
            Self::Number | Self::Threshold(_) => {
                written(groups.next().and_then(|(_, value)| value))
            }
            Self::Histogram => {
                Value::Map(groups.map(|(key, value)| (key.label(), written(value))).collect())
            }
            Self::Groups => {
                Value::List(groups.map(|(key, it)| self.entry(key, written(it))).collect())
            }
            Self::Top(k) => {
                // Ranked by the counts as released, and ties stay in key order, so the order tells
                // nothing that the counts do not.
                let mut ranked: Vec<_> = groups.filter(|(_, value)| value.is_some()).collect();
                ranked.order_by_key(|(_, value)| Reverse(*value));
                Value::List(
                    ranked
                        .into_iter()
                        .take(k)
                        .map(|(key, it)| self.entry(key, written(it)))
                        .collect(),
                )
            }
        }
    }

    /// What `answer` says of each group.
    pub fn read(self, answer: &Value) -> Result<Observations, Malformed> {
        let number = |value: &Value| match value {
            Value::Null => Some(self.observation(None)),
            value => value.as_number().map(Observation::Value),
        };
        let keyed = |keyed: Option<Vec<_>>| {
            let keyed = keyed?;
            let places = keyed
                .iter()
                .zip(0..)
                .filter(|_| self == Self::Groups)
                .map(|((key, _), at)| (identity(key), at));
            Some(Observations { places: places.collect(), keyed, rest: Observation::Withheld })
        };
        let read = match (self, answer) {
            (Self::Number, value) => number(value).map(Observations::all),
            (Self::Threshold(threshold), &Value::Bool(reached)) => {
                Some(Observations::all(Observation::Comparison { threshold, reached }))
            }
            (Self::Histogram, Value::Map(cells)) => keyed(
                cells
                    .iter()
                    .map(|(key, count)| Some((key.as_str().into(), number(count)?)))
                    .collect(),
            ),
            (Self::Top(_) | Self::Groups, Value::List(entries)) => keyed(
                entries
                    .iter()
                    .map(|it| Some((it.get("key")?.clone(), number(it.get(self.value_key())?)?)))
                    .collect(),
            ),
            (Self::Threshold(_) | Self::Histogram | Self::Top(_) | Self::Groups, _) => None,
        };
        read.ok_or(self.malformed())
    }

    /// As `read`, for any reply. A malformed answer says nothing.
    pub fn read_reply(self, reply: Option<&Reply>) -> Observations {
        let refusal = reply.and_then(Reply::reason).map(Observation::Refusal);
        let answer = reply.and_then(Reply::value).and_then(|answer| self.read(answer).ok());
        answer.unwrap_or(Observations::all(refusal.unwrap_or(Observation::Withheld)))
    }

    /// `answer` with each number at `places` decimal places, and nothing beside its form.
    pub fn normalise(self, answer: &Value, places: u16) -> Result<Value, Malformed> {
        let Observations { keyed, rest, .. } = self.read(answer)?;
        let fixed = |observation: Observation| match observation {
            Observation::Value(it) => Ok(Value::Number(Decimal::new(it.round_at(places), places))),
            Observation::Comparison { .. } => Ok(observation.to_value()),
            Observation::Withheld if matches!(self, Self::Histogram | Self::Groups) => {
                Ok(Value::Null)
            }
            _ => Err(self.malformed()),
        };
        let groups = keyed.into_iter().map(|(key, observation)| Ok((key, fixed(observation)?)));
        let groups = groups.collect::<Result<Vec<_>, _>>()?.into_iter();
        Ok(match self {
            Self::Number | Self::Threshold(_) => fixed(rest)?,
            Self::Histogram => {
                Value::Map(groups.map(|(key, count)| (key.label(), count)).collect())
            }
            Self::Top(_) | Self::Groups => {
                Value::List(groups.map(|(key, it)| self.entry(key, it)).collect())
            }
        })
    }

    fn malformed(self) -> Malformed {
        Malformed(match self {
            Self::Number => "a number",
            Self::Threshold(_) => "true or false",
            Self::Histogram => "an object from key to count",
            Self::Top(_) => "a list of objects with `key` and `count`",
            Self::Groups => "a list of objects with `key` and `value`",
        })
    }

    fn value_key(self) -> &'static str {
        if self == Self::Groups { "value" } else { "count" }
    }

    fn entry(self, key: Value, value: Value) -> Value {
        Value::Map(vec![("key".into(), key), (self.value_key().into(), value)])
    }
}

/// A group's key, whatever the order of its columns.
fn identity(key: &Value) -> Value {
    let mut key = key.clone();
    if let Value::Map(entries) = &mut key {
        entries.sort();
    }
    key
}

impl Observations {
    fn all(observation: Observation) -> Self {
        Self { keyed: Vec::new(), places: BTreeMap::new(), rest: observation }
    }

    /// Of the group with this key; `None` for the one group of a query that has no keys.
    pub fn of(&self, key: Option<&Value>) -> Observation {
        let listed = key.filter(|_| !self.keyed.is_empty()).and_then(|key| {
            if !self.places.is_empty() {
                return self.keyed.get(*self.places.get(&identity(key))?);
            }
            let label = key.label();
            self.keyed.iter().find(|(own, _)| own == key || own.as_text() == Some(&label))
        });
        listed.map_or(self.rest, |(_, observation)| *observation)
    }

    /// As `of`, for the `nth` key in order. That is where most answers list it.
    pub fn of_nth(&self, nth: usize, key: Option<&Value>) -> Observation {
        let is_same = |own: &Value, key: &Value| {
            own == key || self.places.is_empty() && own.as_text() == Some(&key.label())
        };
        let listed = self.keyed.get(nth).zip(key).filter(|((own, _), key)| is_same(own, key));
        listed.map_or_else(|| self.of(key), |((_, observation), _)| *observation)
    }

    /// The groups that the answer lists, in its order.
    pub fn keyed(&self) -> &[(Value, Observation)] {
        &self.keyed
    }
}

impl Observation {
    pub fn number(self) -> Option<Decimal> {
        if let Self::Value(number) = self { Some(number) } else { None }
    }

    /// Whether something was computed for the group, and let out.
    pub fn is_released(self) -> bool {
        !matches!(self, Self::Withheld | Self::Refusal(_))
    }

    /// As it stands in an answer.
    pub fn to_value(self) -> Value {
        match self {
            Self::Value(number) => Value::Number(number),
            Self::Comparison { reached, .. } => Value::Bool(reached),
            Self::Undefined | Self::Withheld | Self::Refusal(_) => Value::Null,
        }
    }

    /// Where the true aggregate certainly lies, in codes of `scale`.
    pub fn interval(self, distortion: Distortion, scale: u16) -> Bounds {
        let noise = match distortion.noise {
            NoiseBound::None => 0,
            NoiseBound::AtMost(most) => most.ceil_at(scale),
            NoiseBound::Unbounded => return Bounds::ANY,
        };
        let step = distortion.rounding.unwrap_or_default();
        // The first code that is rounded to the multiple `number`, or above.
        let first = |number: Decimal| Some(number.checked_sub(step.divided(2, 1)?)?.ceil_at(scale));
        let before = |number: Decimal| first(number)?.checked_sub(1);
        let noisy = match self {
            Self::Comparison { threshold, reached } => {
                let nearest = distortion.rounded(threshold);
                let needed =
                    if nearest < threshold { nearest.checked_add(step) } else { Some(nearest) };
                match reached {
                    true => Bounds { low: needed.and_then(first), high: None },
                    false => Bounds { low: None, high: needed.and_then(before) },
                }
            }
            Self::Value(number) if distortion.rounding.is_some() => {
                Bounds { low: first(number), high: number.checked_add(step).and_then(before) }
            }
            Self::Value(number) => Bounds::between(number.ceil_at(scale), number.floor_at(scale)),
            Self::Undefined | Self::Withheld | Self::Refusal(_) => Bounds::ANY,
        };
        noisy.widened(noise)
    }

    /// Where the total behind a linear `aggregate` of `rows` rows certainly lies: their number for
    /// a count, and otherwise their sum in codes of `scale`.
    pub fn total(
        self,
        aggregate: &Aggregate,
        rows: usize,
        distortion: Distortion,
        scale: u16,
    ) -> Bounds {
        match aggregate.linear() {
            None => Bounds::ANY,
            Some(Linear::Count) => self.interval(distortion, 0),
            Some(Linear::Sum(_)) => self.interval(distortion, scale),
            Some(Linear::Mean(_)) => self
                .fine(distortion, scale)
                .times(2)
                .widened(1)
                .times(rows as i128)
                .divided(2 * FINE),
        }
    }

    /// As `interval`, in millionths of a code, for an aggregate that has so many more places.
    pub fn fine(self, distortion: Distortion, scale: u16) -> Bounds {
        // Noise is added to a value that was first rounded to its column's precision.
        match distortion.noise {
            NoiseBound::None => self.interval(distortion, scale + MEAN_PLACES),
            _ => self.interval(distortion, scale).times(FINE).widened(FINE / 2),
        }
    }

    /// What an order statistic of `rows` rows says for certain: how many of them at least have a
    /// code within each of these bounds.
    pub fn ranks(
        self,
        aggregate: &Aggregate,
        rows: usize,
        distortion: Distortion,
        scale: u16,
    ) -> Vec<(Bounds, usize)> {
        let Some((below, above, _)) = aggregate.order().and_then(|share| ranks(rows, share)) else {
            return Vec::new();
        };
        let Bounds { low, high } = self.fine(distortion, scale).divided(FINE);
        let sides =
            [(Bounds { low: None, high }, below + 1), (Bounds { low, high: None }, rows - above)];
        sides.into_iter().filter(|(codes, _)| *codes != Bounds::ANY).collect()
    }
}
