use std::sync::Arc;

use crate::{Decimal, Value};

/// The most digits a number's code may have. The sum of 10^8 such codes still fits an `i128`.
pub const MAX_DIGITS: u32 = 30;

/// How a column's codes stand for values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The code is the value times `10^scale`.
    Number { scale: u16 },
    /// The code is a position in `words`, which is sorted.
    Text { words: Arc<[Arc<str>]> },
}

impl Kind {
    pub const WHOLE: Self = Self::Number { scale: 0 };

    /// The kind that holds all of `values`, if they are all numbers or all text.
    pub fn holding<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        let (mut words, mut scale) = (Vec::new(), None);
        for value in values {
            match value {
                Value::Null => {}
                Value::Number(number) => scale = scale.max(Some(number.scale())),
                Value::Text(word) => words.push(word.clone()),
                _ => return None,
            }
        }
        match scale {
            Some(scale) => words.is_empty().then_some(Self::Number { scale }),
            None => Some(Self::text(words)),
        }
    }

    pub fn text(mut words: Vec<Arc<str>>) -> Self {
        words.sort_unstable();
        words.dedup();
        Self::Text { words: words.into() }
    }

    /// The number of decimal places, for a numeric column.
    pub fn scale(&self) -> Option<u16> {
        match self {
            Self::Number { scale } => Some(*scale),
            Self::Text { .. } => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Number { .. } => "number",
            Self::Text { .. } => "text",
        }
    }

    pub fn value(&self, code: i128) -> Value {
        match self {
            Self::Number { scale } => Value::Number(Decimal::new(code, *scale)),
            Self::Text { words } => usize::try_from(code)
                .ok()
                .and_then(|position| words.get(position))
                .map_or(Value::Null, |word| Value::Text(word.clone())),
        }
    }

    /// The code of `value`, if this kind can hold it.
    pub fn code(&self, value: &Value) -> Option<i128> {
        let (floor, ceiling) = self.around(value)?;
        (floor == ceiling && floor.unsigned_abs() < 10u128.pow(MAX_DIGITS)).then_some(floor)
    }

    /// The last code not above `value` and the first not below it; `None` for another type.
    pub fn around(&self, value: &Value) -> Option<(i128, i128)> {
        match (self, value) {
            (Self::Number { scale }, Value::Number(number)) => {
                Some((number.floor_at(*scale), number.ceil_at(*scale)))
            }
            (Self::Text { words }, Value::Text(word)) => Some(match words.binary_search(word) {
                Ok(position) => (position as i128, position as i128),
                Err(next) => (next as i128 - 1, next as i128),
            }),
            _ => None,
        }
    }
}
