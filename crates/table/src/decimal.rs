use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

/// An exact decimal, `units / 10^scale`, of up to 38 digits. `1.50` equals `1.5`.
#[derive(Clone, Copy, Default)]
pub struct Decimal {
    units: i128,
    scale: u16,
}

/// The text is not a decimal number that fits.
#[derive(Debug, thiserror::Error)]
#[error("not a decimal number of at most 38 digits")]
pub struct NotADecimal;

/// Leaves room for any finite `f64`.
const MAX_SCALE: i64 = 400;

impl Decimal {
    pub const fn new(units: i128, scale: u16) -> Self {
        Self { units, scale }
    }

    pub const fn units(self) -> i128 {
        self.units
    }

    /// The number of decimal places, as written.
    pub const fn scale(self) -> u16 {
        self.scale
    }

    /// The same number without trailing zeros.
    pub fn trimmed(mut self) -> Self {
        while self.scale > 0 && self.units % 10 == 0 {
            self.units /= 10;
            self.scale -= 1;
        }
        self
    }

    /// The largest count of `10^-scale` steps that is not above this number. Saturates.
    #[inline]
    pub fn floor_at(self, scale: u16) -> i128 {
        if scale == self.scale { self.units } else { self.rescaled(scale) }
    }

    fn rescaled(self, scale: u16) -> i128 {
        if scale > self.scale {
            return self.units.saturating_mul(power(scale - self.scale));
        }
        self.units.div_euclid(power(self.scale - scale))
    }

    /// The smallest count of `10^-scale` steps that is not below this number. Saturates.
    pub fn ceil_at(self, scale: u16) -> i128 {
        self.negated().floor_at(scale).saturating_neg()
    }

    /// The nearest count of `10^-scale` steps; halves go away from zero.
    pub fn round_at(self, scale: u16) -> i128 {
        if scale >= self.scale {
            return self.floor_at(scale);
        }
        let tenths = Self::new(self.units.saturating_abs(), self.scale).floor_at(scale + 1);
        tenths.saturating_add(5) / 10 * self.units.signum()
    }

    /// This number in `10^-scale` steps, if it is a whole number of them.
    pub fn exact_at(self, scale: u16) -> Option<i128> {
        let floor = self.floor_at(scale);
        let saturated = floor.unsigned_abs() >= i128::MAX.unsigned_abs();
        (!saturated && (scale >= self.scale || floor == self.ceil_at(scale))).then_some(floor)
    }

    /// `self / count` with `places` more decimal places; halves go away from zero.
    pub fn divided(self, count: u64, places: u16) -> Option<Self> {
        let (count, shift) = (i128::from(count), power(places));
        let whole = self.units.checked_div(count)?.checked_mul(shift)?;
        let rest = (self.units % count).checked_mul(shift)?;
        let rounded = (2 * rest.abs() + count) / (2 * count) * rest.signum();
        Some(Self::new(whole.checked_add(rounded)?, self.scale + places))
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        let units = self.exact_at(scale)?.checked_add(other.exact_at(scale)?)?;
        Some(Self::new(units, scale))
    }

    pub fn checked_sub(self, other: Self) -> Option<Self> {
        self.checked_add(other.negated())
    }

    pub fn checked_mul(self, factor: i128) -> Option<Self> {
        Some(Self::new(self.units.checked_mul(factor)?, self.scale))
    }

    pub fn abs(self) -> Self {
        Self::new(self.units.saturating_abs(), self.scale)
    }

    fn negated(self) -> Self {
        Self::new(self.units.saturating_neg(), self.scale)
    }

    pub fn to_f64(self) -> f64 {
        self.steps(0)
    }

    /// Roughly how many `10^-scale` steps this number is.
    pub fn steps(self, scale: u16) -> f64 {
        let shift = |places: u16| (0..places).fold(1.0, |product, _| product * 10.0);
        match scale.checked_sub(self.scale) {
            Some(places) => self.units as f64 * shift(places),
            None => self.units as f64 / shift(self.scale - scale),
        }
    }

    /// The shortest decimal that reads back as `number`.
    pub fn from_f64(number: f64) -> Option<Self> {
        format!("{number:e}").parse().ok()
    }
}

fn power(places: u16) -> i128 {
    10i128.saturating_pow(places.into())
}

impl From<i128> for Decimal {
    fn from(whole: i128) -> Self {
        Self::new(whole, 0)
    }
}

impl FromStr for Decimal {
    type Err = NotADecimal;

    fn from_str(text: &str) -> Result<Self, NotADecimal> {
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mut units, mut scale, mut point, mut any) = (0i128, 0i64, false, false);
        for (at, byte) in digits.bytes().enumerate() {
            match byte {
                b'0'..=b'9' => {
                    if units >= i128::MAX / 10 {
                        return Err(NotADecimal);
                    }
                    units = units.wrapping_mul(10) + i128::from(byte - b'0');
                    scale += i64::from(point);
                    any = true;
                }
                b'.' if !point => point = true,
                b'e' | b'E' => {
                    let exponent: i16 = digits[at + 1..].parse().map_err(|_| NotADecimal)?;
                    scale -= i64::from(exponent);
                    break;
                }
                _ => return Err(NotADecimal),
            }
        }
        if !any || scale.abs() > MAX_SCALE {
            return Err(NotADecimal);
        }
        if scale < 0 {
            let shift = 10i128.checked_pow(-scale as u32).ok_or(NotADecimal)?;
            (units, scale) = (units.checked_mul(shift).ok_or(NotADecimal)?, 0);
        }
        let sign = if text.starts_with('-') { -1 } else { 1 };
        Ok(Self::new(units * sign, scale as u16))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = usize::from(self.scale);
        if places == 0 {
            return write!(f, "{}", self.units);
        }
        let digits = format!("{:0>1$}", self.units.unsigned_abs(), places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if self.units < 0 { "-" } else { "" };
        write!(f, "{sign}{whole}.{fraction}")
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        match self.scale.cmp(&other.scale) {
            Ordering::Equal => self.units.cmp(&other.units),
            Ordering::Greater => other.cmp(self).reverse(),
            Ordering::Less => self.floor_at(other.scale).cmp(&other.units),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { units, scale } = self.trimmed();
        (units, scale).hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Decimal {
        text.parse().unwrap()
    }

    #[test]
    fn reads_exponents_and_prints_every_digit() {
        for (text, printed) in [
            ("1e+05", "100000"),
            ("2.880902e+06", "2880902"),
            ("-.05", "-0.05"),
            ("1.50", "1.50"),
            ("3E-3", "0.003"),
            ("9223372036854775807.5", "9223372036854775807.5"),
        ] {
            assert_eq!(number(text).to_string(), printed);
        }
    }

    #[test]
    fn refuses_what_is_not_a_finite_number() {
        for text in ["", ".", "-", "NaN", "inf", "1e", "e5", "1.2.3", "1e999", "1 2", "--1"] {
            assert!(text.parse::<Decimal>().is_err(), "{text}");
        }
    }

    #[test]
    fn compares_by_value_across_scales() {
        assert_eq!(number("1.50"), number("1.5"));
        assert!(number("1e30") > number("1e-30"));
        assert!(number("-1e30") < number("-1e-300"));
        assert!(number("0") < number("1e-300"));
    }

    #[test]
    fn rounds_in_the_stated_direction() {
        let x = number("-2.35");
        assert_eq!((x.floor_at(1), x.ceil_at(1), x.round_at(1)), (-24, -23, -24));
        assert_eq!((x.exact_at(1), x.exact_at(3)), (None, Some(-2350)));
        assert_eq!(number("-2").divided(3, 6).unwrap().to_string(), "-0.666667");
        assert_eq!(number("1").divided(0, 6), None);
    }
}
