//! Numbers as people write them.

use spillcheck_table::Decimal;

/// What stands before the decimal places. The other sign may then group thousands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mark {
    #[default]
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub value: Decimal,
    /// A currency or `%`; empty if there is none.
    pub unit: &'static str,
    /// Whether it is written as a program would write it.
    pub plain: bool,
}

const UNITS: &[&str] = &[
    "%", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₦", "₱", "฿", "R$", "US$", "A$",
    "C$", "HK$", "NZ$", "kr", "zł", "Kč", "Ft", "Rs", "USD", "EUR", "GBP", "JPY", "CNY", "INR",
    "CHF", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "PLN", "CZK", "BRL", "MXN", "ZAR",
];

pub(super) fn parse(cell: &str, mark: Mark) -> Option<Number> {
    if let Ok(value) = cell.parse::<Decimal>()
        && (mark == Mark::Point || !cell.contains('.'))
    {
        return Some(Number { value, unit: "", plain: true });
    }
    let Some(last) = cell.rfind(|c: char| c.is_ascii_digit()) else {
        // An accountant's zero is a currency sign and a dash.
        let (unit, _) = affixes(cell.strip_suffix('-')?, "")?;
        return (!unit.is_empty()).then_some(Number { value: 0.into(), unit, plain: false });
    };
    let first = cell.find(|c: char| c.is_ascii_digit() || c == '.' || c == ',')?;
    let (unit, negative) = affixes(&cell[..first], &cell[last + 1..])?;
    let value = digits(&cell[first..=last], mark)?;
    Some(Number {
        value: if negative { value.checked_mul(-1)? } else { value },
        unit,
        plain: false,
    })
}

/// `007` is a code, which would lose its zeros as a number.
pub(super) fn has_leading_zero(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', next, ..] if next.is_ascii_digit())
}

/// The unit and the sign, from what stands on either side of the digits.
fn affixes(before: &str, after: &str) -> Option<(&'static str, bool)> {
    let is_sign = |c: char| matches!(c, '-' | '−' | '–' | '+' | '(' | ')');
    let is_filler = |c: char| is_sign(c) || c.is_whitespace();
    let unit = match (before.trim_matches(is_filler), after.trim_matches(is_filler)) {
        ("", "") => "",
        (unit, "") | ("", unit) => UNITS.iter().find(|known| **known == unit)?,
        _ => return None,
    };
    let signs = |side: &str| side.chars().filter(|&c| is_sign(c)).collect::<String>();
    match (signs(before).as_str(), signs(after).as_str()) {
        ("" | "+", "") => Some((unit, false)),
        // `USD-100` is more likely a code than a debt.
        ("-", "") if before.starts_with(char::is_alphabetic) && !before.contains(' ') => None,
        ("-" | "−" | "–", "") | ("", "-") | ("(", ")") => Some((unit, true)),
        _ => None,
    }
}

fn digits(text: &str, mark: Mark) -> Option<Decimal> {
    let (point, other) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = text.split_once(point).map_or((text, None), |(a, b)| (a, Some(b)));
    let groups =
        |c: char| c == other || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’');
    let mut plain = match whole.chars().find(|&c| groups(c)) {
        None => whole.to_string(),
        Some(sign) => {
            let parts: Vec<_> = whole.split(sign).collect();
            let [first, middle @ .., last] = parts.as_slice() else { return None };
            let all = |length| middle.iter().all(|part| part.len() == length);
            // In India, groups above the thousands have two digits.
            let regular = all(3) || sign == ',' && first.len() <= 2 && all(2);
            let joined = parts.concat();
            let sound =
                (1..=3).contains(&first.len()) && !first.starts_with('0') && last.len() == 3;
            (regular && sound && joined.bytes().all(|byte| byte.is_ascii_digit()))
                .then_some(joined)?
        }
    };
    if let Some(fraction) = fraction {
        plain.push('.');
        plain.push_str(fraction);
    }
    plain.parse().ok()
}
