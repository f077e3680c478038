//! Dates as people write them.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};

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

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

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
    let shift = SignedDuration::from_mins(offset.unwrap_or(0));
    let at = date.to_datetime(time).checked_sub(shift).ok().filter(|at| at.year() > 0)?;
    Some(ParsedDate { at, zoned: offset.is_some(), short_year })
}

/// Whether a cell is a month and then a year, as in `Jan-24` or `3/2021`.
pub(super) fn is_month(cell: &str) -> bool {
    let Some((month, year)) = cell.split_once(['-', '/', ' ']) else { return false };
    match number::<u8>(month, [1, 2]) {
        Some(month) => (1..=12).contains(&month) && number::<u16>(year, [4, 4]).is_some(),
        None => named(month, &MONTHS).is_some() && number::<u16>(year, [2, 4]).is_some(),
    }
}

/// The position of the name that `word` is, or shortens to three letters or more.
fn named(word: &str, names: &[&str]) -> Option<usize> {
    let starts = |name: &&str| name.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    names.iter().position(starts).filter(|_| word.len() >= 3)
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
            (_, true) => match named(word, &MONTHS) {
                Some(position) if month.is_none() => month = Some(position as i8 + 1),
                _ if at == 0 && named(word, &WEEKDAYS).is_some() => {}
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

/// The time of day, and its zone's minutes east of UTC.
fn time(text: &str) -> Option<(Time, Option<i64>)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.' | ','));
    let (digits, rest) = text.split_at(end.unwrap_or(text.len()));
    let (hour, minutes) = digits.split_once(':')?;
    let (hour, rest) = (number::<i8>(hour, [1, 2])?, rest.trim_start().to_ascii_uppercase());
    let (hour, zone) = match (rest.strip_prefix("AM"), rest.strip_prefix("PM")) {
        (Some(zone), _) if (1..=12).contains(&hour) => (hour % 12, zone),
        (_, Some(zone)) if (1..=12).contains(&hour) => (hour % 12 + 12, zone),
        _ => (hour, rest.as_str()),
    };
    let time = format!("{hour:02}:{minutes}").parse().ok()?;
    let zone = zone.trim_start();
    if zone.is_empty() {
        return Some((time, None));
    }
    let shift = ["Z", "UTC", "GMT"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let Some(amount) = shift.strip_prefix(['+', '-']) else {
        return shift.is_empty().then_some((time, Some(0)));
    };
    let amount = amount.replacen(':', "", 1);
    let packed = number::<i64>(&amount, [2, 4])? * if amount.len() == 2 { 100 } else { 1 };
    let east = (packed / 100 * 60 + packed % 100) * if shift.starts_with('-') { -1 } else { 1 };
    (packed <= 1400 && packed % 100 < 60).then_some((time, Some(east)))
}
