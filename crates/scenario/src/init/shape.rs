//! A column's coarse shape, as keys of `generate`. Everything that passes from an owner's cells
//! into a synthetic scenario is rounded here.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde_json::{Value as Json, json};
use spillcheck_table::{Column, Decimal, Kind, OrderBy, Table};

/// A category of fewer people is rare. No figure rests on fewer.
pub(super) const MIN_PEOPLE: usize = 10;
/// A bound lies no further out than the value of this many people.
pub(super) const TAIL: usize = 5;
/// Public numbers with no more values than this are categories.
const FEW_VALUES: usize = 20;

/// A cell's code, and whose it is.
type Cell = (i128, usize);

pub(super) struct ColumnShape {
    pub keys: Json,
    /// The lowest and highest number that it can draw, if it draws from quantiles.
    pub ends: Option<(Decimal, Decimal)>,
}

/// Rows with a blank id are taken for one person's, so that they never count as many people.
pub(super) fn person(table: &Table, row: usize) -> usize {
    table.people().of_row(row).unwrap_or(usize::MAX)
}

fn people(cells: &[Cell]) -> usize {
    cells.iter().map(|(_, person)| person).collect::<HashSet<_>>().len()
}

/// To the nearest number of `digits` significant digits.
pub(super) fn rounded(number: i128, digits: u32) -> i128 {
    let length = number.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
    let step = 10i128.pow(length.saturating_sub(digits));
    (number.abs() + step / 2) / step * step * number.signum()
}

pub(super) fn shape(column: &Column, table: &Table, is_date: bool, is_secret: bool) -> ColumnShape {
    let is_unit = table.people().unit() == Some(column.name());
    let first_rows = first_rows(column, table);
    let per_person = first_rows.is_some();
    let rows = first_rows.unwrap_or_else(|| (0..table.height()).collect());
    let mut cells: Vec<Cell> =
        rows.iter().filter_map(|&row| Some((column.code(row)?, person(table, row)))).collect();
    cells.sort_unstable();
    let groups: Vec<_> = cells.chunk_by(|a, b| a.0 == b.0).collect();
    let unique = !is_secret && groups.len() == cells.len() && cells.len() >= MIN_PEOPLE;
    let common: usize = groups.iter().filter(|g| people(g) >= MIN_PEOPLE).map(|g| g.len()).sum();
    let few = groups.len() <= FEW_VALUES && common * 2 > cells.len();
    let one = Decimal::from(1).floor_at(column.kind().scale().unwrap_or(0));
    let binary = !groups.is_empty() && column.domain().iter().all(|&code| code == 0 || code == one);

    let mut ends = None;
    let mut keys = match column.kind().scale() {
        None if is_unit || unique && !is_date => json!({"sequence": 1, "prefix": prefix(column)}),
        None if is_date => json!({"dates": dates(column.kind(), &cells)}),
        None => {
            let mut groups = groups;
            groups.order_by_key(|group| Reverse(group.len()));
            let mut keys = labels(&groups, is_secret);
            keys["prefix"] = prefix(column).into();
            keys
        }
        Some(scale) if is_unit || unique && scale == 0 => json!({"sequence": 1}),
        Some(_) if binary => {
            let ones = cells.iter().filter(|(code, _)| *code != 0).count();
            let ones = percent(ones, cells.len()).min(95);
            json!({"values": [0, 1], "weights": [100 - ones.max(5), ones.max(5)]})
        }
        Some(_) if few && !is_secret => labels(&groups, false),
        Some(scale) => {
            let mut codes = coarse(quantiles(&cells).unwrap_or_else(|| vec![0, 100]));
            // A secret needs room to be guessed in.
            if let [low, .., high] = codes.as_mut_slice()
                && is_secret
                && low == high
            {
                *high += (low.abs() / 10).max(10);
            }
            let numbers: Vec<_> = codes.iter().map(|&c| Decimal::new(c, scale).trimmed()).collect();
            ends = numbers.first().copied().zip(numbers.last().copied());
            let mut keys = json!({"quantiles": numbers});
            if scale > 0 {
                keys["decimals"] = scale.into();
            }
            keys
        }
    };
    if cells.len() < rows.len() && !is_unit {
        keys["missing"] = share(percent(rows.len() - cells.len(), rows.len()).min(95));
    }
    if per_person || is_unit {
        keys["per_person"] = true.into();
    }
    ColumnShape { keys, ends }
}

/// Each person's first row, if nearly everyone with several rows has one value in them all.
fn first_rows(column: &Column, table: &Table) -> Option<Vec<usize>> {
    let count = table.column(table.people().unit()?)?.domain().len();
    let (mut first_rows, mut several, mut varying) = (Vec::new(), 0, 0);
    for person in 0..count {
        let rows: Vec<_> = table.people().rows_of(person).collect();
        let first_row = *rows.first()?;
        several += usize::from(rows.len() > 1);
        varying += usize::from(rows.iter().any(|&row| column.code(row) != column.code(first_row)));
        first_rows.push(first_row);
    }
    (varying * 20 <= several).then_some(first_rows)
}

/// To the nearest 5, or to the nearest 1 below that, and never 0.
fn percent(part: usize, whole: usize) -> usize {
    let exact = part as f64 * 100.0 / whole as f64;
    if exact < 5.0 { (exact.round() as usize).max(1) } else { (exact / 5.0).round() as usize * 5 }
}

fn share(percent: usize) -> Json {
    json!(Decimal::new(percent as i128, 2))
}

/// Numbered categories. The common ones keep a rounded share and their order; the rest are alike,
/// and only their rough number is kept.
fn labels(groups: &[&[Cell]], is_secret: bool) -> Json {
    let total: usize = groups.iter().map(|group| group.len()).sum();
    let (common, rest): (Vec<&[Cell]>, Vec<_>) =
        groups.iter().partition(|group| group.len() * 100 >= total && people(group) >= MIN_PEOPLE);
    let mut percents: Vec<_> = common.iter().map(|group| percent(group.len(), total)).collect();
    let pooled = rest.concat();
    let others =
        if people(&pooled) >= MIN_PEOPLE { rounded(rest.len() as i128, 1) as usize } else { 0 };
    let count = (percents.len() + others).max(1 + usize::from(is_secret));
    // Rounded shares need not add up, so the largest make room for the rest.
    let room =
        if count > percents.len() { 100 - percent(pooled.len(), total).min(95) } else { 100 };
    while percents.iter().sum::<usize>() > room {
        let Some(largest) = percents.iter_mut().filter(|percent| **percent > 1).max() else {
            percents.pop();
            continue;
        };
        *largest -= 1;
    }
    let mut keys = json!({"labels": count});
    if count > 1 && !percents.is_empty() {
        keys["shares"] = percents.into_iter().map(share).collect();
    }
    keys
}

/// The start of the column's name, changed until no real cell starts with it.
fn prefix(column: &Column) -> String {
    let letters = column.name().chars().filter(|c| c.is_alphanumeric()).take(10);
    let stem: String = letters.collect();
    let Kind::Text { words } = column.kind() else { return stem };
    let is_free = |prefix: &String| !words.iter().any(|word| word.starts_with(prefix.as_str()));
    let numbered = (1..=words.len()).map(|number| format!("{stem}{number}_"));
    [format!("{stem}_")].into_iter().chain(numbered).find(is_free).unwrap_or(stem)
}

/// Evenly spaced quantiles of sorted cells, with the extremes pulled in. They are not yet rounded.
pub(super) fn quantiles(cells: &[Cell]) -> Option<Vec<i128>> {
    let inner = |from_end: &mut dyn Iterator<Item = &Cell>| {
        let mut seen = HashSet::new();
        let mut past = from_end.enumerate().filter(|(position, (_, person))| {
            seen.insert(*person);
            seen.len() >= TAIL && position * 100 >= cells.len()
        });
        past.next().map(|(_, (code, _))| *code)
    };
    let people_count = Some(people(cells)).filter(|&people_count| people_count >= MIN_PEOPLE)?;
    let (a, b) = (inner(&mut cells.iter())?, inner(&mut cells.iter().rev())?);
    let gaps = (people_count / (2 * MIN_PEOPLE)).clamp(2, 20);
    let at = |gap: usize| cells[(cells.len() - 1) * gap / gaps].0.clamp(a.min(b), a.max(b));
    Some((0..=gaps).map(at).collect())
}

/// Two significant digits. Where that would flatten a narrow spread far from 0, as of years, the
/// spread is moved to start at a round number.
pub(super) fn coarse(codes: Vec<i128>) -> Vec<i128> {
    let (Some(&low), Some(&high)) = (codes.first(), codes.last()) else { return codes };
    let narrow = (high - low) * 4 < low.abs();
    let round =
        |code| if narrow { rounded(low, 2) + rounded(code - low, 2) } else { rounded(code, 2) };
    codes.into_iter().map(round).collect()
}

/// Quantiles, each moved to the start of its month, or of its year if they span ten or more.
fn dates(kind: &Kind, cells: &[Cell]) -> Vec<String> {
    let day = |code| kind.value(code).as_text()?.get(..10)?.parse::<jiff::civil::Date>().ok();
    let days = quantiles(cells).and_then(|codes| codes.into_iter().map(day).collect());
    let days: Vec<_> = days.unwrap_or_default();
    let (Some(first), Some(last)) = (days.first(), days.last()) else {
        return vec!["2000-01-01".into(), "2000-12-31".into()];
    };
    let yearly = last.year() - first.year() >= 10;
    let mut starts: Vec<_> = days
        .iter()
        .map(|day| if yearly { day.first_of_year() } else { day.first_of_month() })
        .collect();
    starts.pop();
    starts.push(if yearly { last.last_of_year() } else { last.last_of_month() });
    starts.iter().map(ToString::to_string).collect()
}
