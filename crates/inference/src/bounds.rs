/// The whole numbers from `low` to `high`; `None` leaves that side open.
///
/// Arithmetic that would overflow opens the side, so a result always holds the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: Option<i128>,
    pub high: Option<i128>,
}

impl Bounds {
    pub const ANY: Self = Self { low: None, high: None };

    pub fn between(low: i128, high: i128) -> Self {
        Self { low: Some(low), high: Some(high) }
    }

    pub fn exactly(number: i128) -> Self {
        Self::between(number, number)
    }

    pub fn at_least(low: i128) -> Self {
        Self { low: Some(low), high: None }
    }

    /// The one number inside, if there is just one.
    pub fn point(self) -> Option<i128> {
        self.low.filter(|_| self.low == self.high)
    }

    pub fn ends(self) -> Option<(i128, i128)> {
        self.low.zip(self.high)
    }

    /// The ends, with an open side infinite.
    pub fn to_f64(self) -> (f64, f64) {
        (
            self.low.map_or(f64::NEG_INFINITY, |low| low as f64),
            self.high.map_or(f64::INFINITY, |high| high as f64),
        )
    }

    pub fn is_empty(self) -> bool {
        self.ends().is_some_and(|(low, high)| low > high)
    }

    /// Whether it holds something, and its ends are at most `width` apart.
    pub fn is_within(self, width: i128) -> bool {
        self.ends().is_some_and(|(low, high)| (0..=width).contains(&high.saturating_sub(low)))
    }

    pub fn contains(self, number: i128) -> bool {
        self.low.is_none_or(|low| low <= number) && self.high.is_none_or(|high| number <= high)
    }

    /// What lies in both.
    pub fn meet(self, other: Self) -> Self {
        let high = self.high.into_iter().chain(other.high).min();
        Self { low: self.low.max(other.low), high }
    }

    /// The least bounds that hold both.
    pub fn hull(self, other: Self) -> Self {
        let high = self.high.zip(other.high).map(|(a, b)| a.max(b));
        Self { low: self.low.min(other.low), high }
    }

    pub fn plus(self, other: Self) -> Self {
        let add = |a: Option<i128>, b: Option<i128>| a?.checked_add(b?);
        Self { low: add(self.low, other.low), high: add(self.high, other.high) }
    }

    /// With `by` more on each side.
    pub fn widened(self, by: i128) -> Self {
        self.plus(Self::between(-by, by))
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other.times(-1))
    }

    pub fn times(self, factor: i128) -> Self {
        let scaled = |end: Option<i128>| end?.checked_mul(factor);
        match factor {
            0 => Self::exactly(0),
            1.. => Self { low: scaled(self.low), high: scaled(self.high) },
            _ => Self { low: scaled(self.high), high: scaled(self.low) },
        }
    }

    /// The whole numbers whose multiple by the positive `divisor` lies inside.
    pub fn divided(self, divisor: i128) -> Self {
        let up = |low: i128| low.div_euclid(divisor) + i128::from(low.rem_euclid(divisor) != 0);
        Self { low: self.low.map(up), high: self.high.map(|high| high.div_euclid(divisor)) }
    }
}
