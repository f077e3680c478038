/// A number that was read: `units / 10^scale`, with as many decimal places as were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Numeral {
    pub units: i128,
    pub scale: u16,
}

/// Leaves room in an `i128` for `rounded_from`.
const LIMIT: i128 = 10i128.pow(36);

impl Numeral {
    /// `digits` times `10^exponent`, if that fits.
    pub(super) fn of(digits: &str, exponent: i32) -> Option<Self> {
        // Padding a number with decimal places must not make it too long to read.
        let excess = digits.trim_start_matches('0').len().saturating_sub(36);
        let units: i128 = digits[..digits.len() - excess].parse().ok()?;
        let exponent = exponent.checked_add(excess.try_into().ok()?)?;
        let units = units.checked_mul(10i128.checked_pow(exponent.max(0).unsigned_abs())?)?;
        let scale = u8::try_from(exponent.min(0).unsigned_abs()).ok()?.into();
        (units < LIMIT).then_some(Self { units, scale })
    }

    /// What this could be a rounding or truncation of: from the first, up to but not including
    /// the second. 81,000 stands for 80,500 to 82,000, and 81,500 may be to the nearest 500.
    pub fn rounded_from(self) -> (Self, Self) {
        let (mut lead, mut place) = (self.units, 10);
        // 100,000 is taken to have two figures, or it would stand for half as much.
        while lead % 10 == 0 && lead > 10 {
            (lead, place) = (lead / 10, place * 10);
        }
        let half = if lead % 10 == 5 && place > 10 { place * 5 / 2 } else { place / 2 };
        let at = |offset: i128| Self { units: self.units * 10 + offset, scale: self.scale + 1 };
        (at(-half), at(place.max(half + 1)))
    }
}
