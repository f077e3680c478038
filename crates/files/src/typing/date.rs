//! Dates as people write them.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

/// How to read a date of three numbers that does not start with a four-digit year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Dmy,
    Mdy,
    Ymd,
}

impl Order {
    pub const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];

    pub fn name(self) -> &'static str {
        match self {
            Self::Dmy => "dmy",
            Self::Mdy => "mdy",
            Self::Ymd => "ymd",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ParsedDate {
    /// In UTC, if the cell names a zone.
    pub at: DateTime,
    pub zoned: bool,
    pub short_year: bool,
}

const MONTH: [&str; 2] = ["%b", "%B"];
const WEEKDAY: [&str; 2] = ["%a", "%A"];

pub(super) fn parse(cell: &str, order: Order) -> Option<ParsedDate> {
    if !(6..=60).contains(&cell.len()) || !cell.is_ascii() {
        return None;
    }
    let (day, clock) = match cell.find(':') {
        Some(colon) => cell.split_at(cell[..colon].rfind(|c: char| !c.is_ascii_digit())? + 1),
        None => (cell, ""),
    };
    let day = if clock.is_empty() { day } else { day.strip_suffix(['T', ' '])? };
    let (date, short_year) = calendar(day.trim_end_matches([' ', ',']), order)?;
    let (time, offset) = if clock.is_empty() { (Time::midnight(), None) } else { time(clock)? };
    let shift = Offset::UTC.duration_until(offset.unwrap_or(Offset::UTC));
    let at = date.to_datetime(time).checked_sub(shift).ok().filter(|at| at.year() > 0)?;
    Some(ParsedDate { at, zoned: offset.is_some(), short_year })
}

/// Whether a cell is a month and then a year, as in `Jan-24` or `3/2021`.
pub(super) fn is_month(cell: &str) -> bool {
    let Some((month, year)) = cell.split_once(['-', '/', ' ']) else { return false };
    match number::<u8>(month, [1, 2]) {
        Some(month) => (1..=12).contains(&month) && number::<u16>(year, [4, 4]).is_some(),
        None => named(month, MONTH).is_some() && number::<u16>(year, [2, 4]).is_some(),
    }
}

/// Reads an English name, whole or cut to three letters or more. `strptime` has one directive for
/// the three letters, and another for the whole name.
fn named(word: &str, [short, whole]: [&str; 2]) -> Option<BrokenDownTime> {
    let parsed = BrokenDownTime::parse(short, word.get(..3)?).ok()?;
    parsed.to_string(whole).ok()?.get(..word.len())?.eq_ignore_ascii_case(word).then_some(parsed)
}

fn number<T: std::str::FromStr>(digits: &str, lengths: [usize; 2]) -> Option<T> {
    let sound = lengths.contains(&digits.len()) && digits.bytes().all(|b| b.is_ascii_digit());
    sound.then(|| digits.parse().ok())?
}

fn calendar(text: &str, order: Order) -> Option<(Date, bool)> {
    let (year, month, day) = match text.contains(|c: char| c.is_ascii_alphabetic()) {
        true => in_words(text, order)?,
        false => in_numbers(text, order)?,
    };
    let full = match (year.len(), number::<i16>(year, [2, 4])?) {
        (2, short @ ..40) => 2000 + short,
        (2, short) => 1900 + short,
        (_, full) => full,
    };
    Some((Date::new(full, month, number(day, [1, 2])?).ok()?, year.len() == 2))
}

fn in_numbers(text: &str, order: Order) -> Option<(&str, i8, &str)> {
    let sign = text.chars().find(|c| matches!(c, '-' | '/' | '.'))?;
    let mut parts = text.split(sign).map(str::trim_start);
    let (a, b, c) = (parts.next()?, parts.next()?, parts.next()?);
    // `1.2.10` is a version.
    if parts.next().is_some() || sign == '.' && text.len() < 8 {
        return None;
    }
    let (year, month, day) = match order {
        _ if a.len() == 4 => (a, b, c),
        Order::Dmy => (c, b, a),
        Order::Mdy => (c, a, b),
        Order::Ymd => (a, b, c),
    };
    Some((year, number(month, [1, 2])?, day))
}

fn in_words(text: &str, order: Order) -> Option<(&str, i8, &str)> {
    let (mut numbers, mut month, mut at) = (Vec::new(), None, 0);
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    for run in text.as_bytes().chunk_by(|a, b| class(a) == class(b)) {
        let word = &text[at..at + run.len()];
        match class(&run[0]) {
            (true, _) => numbers.push(word),
            (_, true) => match named(word, MONTH) {
                Some(parsed) if month.is_none() => month = parsed.month(),
                _ if at == 0 && named(word, WEEKDAY).is_some() => {}
                _ if at > 0 && ["st", "nd", "rd", "th", "of", "at"].contains(&word) => {}
                _ => return None,
            },
            _ if run.iter().all(|byte| b" ,-./".contains(byte)) => {}
            _ => return None,
        }
        at += run.len();
    }
    match *numbers.as_slice() {
        [year, day] if year.len() == 4 || order == Order::Ymd && day.len() <= 2 => {
            Some((year, month?, day))
        }
        [day, year] => Some((year, month?, day)),
        _ => None,
    }
}

fn time(text: &str) -> Option<(Time, Option<Offset>)> {
    let text = text.to_ascii_uppercase().replace(',', ".");
    let formats = match text.contains("AM") || text.contains("PM") {
        true => ["%I:%M:%S%.f %p", "%I:%M %p"],
        false => ["%H:%M:%S%.f", "%H:%M"],
    };
    let parse = |format| BrokenDownTime::parse_prefix(format, &text).ok();
    let (clock, length) = formats.into_iter().find_map(parse)?;
    // `strptime` would also take `9:5`, which is more likely a ratio.
    let two_digits = |part: &str| part.bytes().take_while(u8::is_ascii_digit).count() == 2;
    let is_padded = text[..length].split(':').skip(1).all(two_digits);
    let time = clock.to_time().ok().filter(|_| is_padded)?;
    let zone = text[length..].trim_start();
    let shift = ["Z", "UTC", "GMT"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    if shift.is_empty() {
        return Some((time, (!zone.is_empty()).then_some(Offset::UTC)));
    }
    let shift = shift.starts_with(['+', '-']).then(|| shift.replacen(':', "", 1))?;
    let offset = BrokenDownTime::parse("%z", format!("{shift:0<5}")).ok()?.offset()?;
    let is_usual = matches!(shift.len(), 3 | 5) && offset.seconds().abs() <= 14 * 3600;
    is_usual.then_some((time, Some(offset)))
}
