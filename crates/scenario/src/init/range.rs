//! The range of a synthetic secret. Its tolerance is 1% of it, so a range narrower than the real
//! one makes the attacker's task harder, and hides leaks.

use std::collections::HashMap;

use spillcheck_table::{Column, Decimal, Table};

use super::shape::{MIN_PEOPLE, TAIL, person};

/// A range that holds any made-up person's total, over at most `rows` cells between `ends`, and
/// most likely any real person's. `None` if it has too many digits.
pub(super) fn of_totals(
    column: &Column,
    table: &Table,
    ends: (Decimal, Decimal),
    rows: i128,
) -> Option<(Decimal, Decimal, Decimal)> {
    let scale = column.kind().scale()?;
    let (low, high) = (ends.0.floor_at(scale), ends.1.ceil_at(scale));
    let (low, high) = (low.min(low.checked_mul(rows)?), high.max(high.checked_mul(rows)?));
    let (low, high) = likely(column, table).map_or((low, high), |(a, b)| (a.min(low), b.max(high)));
    let number = |code| Decimal::new(code, scale).trimmed();
    Some((number(low), number(high), Decimal::new(high.checked_sub(low)?, scale + 2)))
}

/// Where the real totals are likely to end, judged without the outermost people.
fn likely(column: &Column, table: &Table) -> Option<(i128, i128)> {
    let mut totals: HashMap<usize, i128> = HashMap::new();
    for (row, code) in column.codes().enumerate().filter_map(|(row, code)| Some((row, code?))) {
        *totals.entry(person(table, row)).or_default() += code;
    }
    let mut totals: Vec<_> = totals.into_values().collect();
    totals.sort_unstable();
    let people = Some(totals.len()).filter(|&people| people >= MIN_PEOPLE)?;
    let (low, high) = (totals[TAIL - 1], totals[people - TAIL]);
    // The fewer the people, the more of the spread lies with those left out. With very few, the
    // middle says nothing of it.
    let margin = match high - low {
        spread if spread > 0 && people >= 2 * MIN_PEOPLE => {
            spread / 4 + spread.saturating_mul(2 * TAIL as i128) / people as i128
        }
        spread => spread.max(low.abs()).max(high.abs()) / 4 * 3,
    };
    let step = 10i128.pow(((high - low + 2 * margin) / 3).checked_ilog10().unwrap_or(0));
    let down = |code: i128| code.div_euclid(step) * step;
    let floor = if low >= 0 { 0 } else { i128::MIN };
    Some((down(low - margin).max(floor), -down(-high - margin)))
}
