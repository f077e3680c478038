//! Type inference for one column.

use std::collections::HashSet;

use spillcheck_table::{ColumnBuilder, Decimal};

use super::date::{self, Order};
use super::missing;
use super::number::{self, Mark, Number};
use crate::cells::Cells;

/// A column with no number or date among this many cells is text, without a look at the rest.
const SAMPLE: usize = 1000;

pub(super) enum Inferred {
    /// Plain whole numbers and empty cells, already read.
    Whole(ColumnBuilder),
    Text,
    /// Numbers with leading zeros.
    Codes,
    /// Numbers with a word after them, as in `12 kg`.
    Measures,
    /// Months with no day, in a spelling that does not sort as time does.
    Months,
    /// `Some` if only that decimal mark fits.
    Numbers(NumberStats, Option<Mark>),
    /// Numbers that both marks fit, with different results: as `Point`, as `Comma`, and the first
    /// row at issue.
    AmbiguousMark(NumberStats, NumberStats, usize),
    /// The order, if it made a difference.
    Dates(Order, bool),
    /// Why the type is unclear, and the first row that shows it.
    Unclear(Cause, usize),
}

#[derive(Clone, Copy)]
pub(super) enum Cause {
    NotANumber,
    NotADate,
    Censored,
    Units,
    DecimalMark,
    DateOrder,
}

/// What a column's numbers are like under one decimal mark.
#[derive(Clone, Copy, Default)]
pub(super) struct NumberStats {
    pub mark: Mark,
    pub scale: u16,
    pub whole_digits: u32,
    pub unit: &'static str,
    pub plain: bool,
    pub fractions: bool,
    fits: usize,
    misfits: usize,
    first_misfit: Option<usize>,
    /// The first row with another unit, and the first that has none and is not 0.
    other_unit: Option<usize>,
    bare: Option<usize>,
    codes: bool,
}

impl NumberStats {
    fn of(cells: &Cells, mark: Mark) -> Self {
        let mut stats = Self { mark, plain: true, ..Self::default() };
        for (row, cell) in present(cells) {
            match number::parse(cell, mark) {
                Some(number) => {
                    stats.codes |= number::has_leading_zero(cell);
                    stats.add(row, number);
                }
                None => {
                    stats.misfits += 1;
                    stats.first_misfit.get_or_insert(row);
                }
            }
        }
        stats
    }

    fn add(&mut self, row: usize, Number { value, unit, plain }: Number) {
        self.fits += 1;
        self.plain &= plain;
        self.scale = self.scale.max(value.scale());
        self.fractions = self.fractions || value.trimmed().scale() > 0;
        let digits = value.units().unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
        self.whole_digits = self.whole_digits.max(digits.saturating_sub(value.scale().into()));
        if unit.is_empty() {
            self.bare = self.bare.or((value.units() != 0).then_some(row));
        } else if self.unit.is_empty() {
            self.unit = unit;
        } else if self.unit != unit {
            self.other_unit.get_or_insert(row);
        }
    }

    /// Beside `12%`, a bare `0.5` could be a half or half a percent.
    fn unit_clash(&self) -> Option<usize> {
        self.other_unit.or(self.bare.filter(|_| self.unit == "%"))
    }
}

fn present(cells: &Cells) -> impl Iterator<Item = (usize, &str)> {
    cells.iter().enumerate().filter(|(_, cell)| !missing::among_figures(cell))
}

pub(crate) fn is_number(cell: &str) -> bool {
    [Mark::Point, Mark::Comma].into_iter().any(|mark| number::parse(cell, mark).is_some())
}

pub(crate) fn is_date(cell: &str) -> bool {
    Order::ALL.into_iter().any(|order| date::parse(cell, order).is_some())
}

/// Whether a cell can be read as a number or a date.
pub(crate) fn is_figure(cell: &str) -> bool {
    is_number(cell) || is_date(cell)
}

pub(super) fn infer(cells: &Cells, order: Option<Order>) -> Inferred {
    if let Some(codes) = whole_numbers(cells) {
        return Inferred::Whole(codes);
    }
    let sample = || present(cells).take(SAMPLE).map(|(_, cell)| cell);
    if sample().next().is_none() {
        let empty = cells.iter().all(|cell| missing::always(cell) || cell == "NA");
        return if empty {
            Inferred::Numbers(NumberStats::of(cells, Mark::Point), None)
        } else {
            Inferred::Text
        };
    }
    let is_measure = |cell: &str| cell.split_once(' ').is_some_and(|(first, _)| is_number(first));
    let unit = |cell: &'_ str| cell.split_once(' ').map(|(_, unit)| unit.to_owned());
    let measures = || {
        let first = sample().next().and_then(unit);
        sample().all(|cell| is_measure(cell) && unit(cell) == first).then_some(Inferred::Measures)
    };
    (sample().any(is_number).then(|| numbers(cells)).flatten())
        .or_else(|| sample().any(is_date).then(|| dates(cells, order)).flatten())
        .or_else(measures)
        .or_else(|| sample().all(date::is_month).then_some(Inferred::Months))
        .unwrap_or(Inferred::Text)
}

/// The most common column of all, read in one pass.
fn whole_numbers(cells: &Cells) -> Option<ColumnBuilder> {
    let mut codes = ColumnBuilder::default();
    for cell in cells.iter() {
        codes.push(match cell {
            "" => None,
            _ if number::has_leading_zero(cell) || cell.starts_with('+') => return None,
            _ => Some(cell.parse::<i64>().ok()?.into()),
        });
    }
    Some(codes)
}

/// `None` if under half of the cells are numbers.
fn numbers(cells: &Cells) -> Option<Inferred> {
    let point = NumberStats::of(cells, Mark::Point);
    let comma_fits = || present(cells).all(|(_, cell)| number::parse(cell, Mark::Comma).is_some());
    let marked = !point.plain || point.scale > 0 || point.misfits > 0;
    let comma = (marked && !cells.native && (point.misfits > 0 || comma_fits()))
        .then(|| NumberStats::of(cells, Mark::Comma));
    let best = comma.filter(|comma| comma.misfits < point.misfits).unwrap_or(point);
    if best.fits < best.misfits {
        return None;
    }
    if best.codes {
        return Some(Inferred::Codes);
    }
    if let Some(row) = best.first_misfit {
        return Some(Inferred::Unclear(Cause::NotANumber, row));
    }
    if let Some(row) = best.unit_clash() {
        return Some(Inferred::Unclear(Cause::Units, row));
    }
    let Some(comma) = comma.filter(|comma| comma.misfits == point.misfits) else {
        // A stored number says nothing of how the text cells beside it were typed.
        return Some(Inferred::Numbers(best, (marked && !cells.native).then_some(best.mark)));
    };
    let value = |cell, mark| -> Option<Decimal> { Some(number::parse(cell, mark)?.value) };
    let differs = |(_, cell): &(usize, _)| value(*cell, Mark::Point) != value(*cell, Mark::Comma);
    Some(match present(cells).find(differs) {
        Some((row, _)) => Inferred::AmbiguousMark(point, comma, row),
        None => Inferred::Numbers(point, None),
    })
}

/// `None` if under half of the cells are dates.
fn dates(cells: &Cells, stated: Option<Order>) -> Option<Inferred> {
    // Dates repeat, and are slow to parse.
    let mut seen = HashSet::new();
    let firsts: Vec<_> = present(cells).filter(|(_, cell)| seen.insert(*cell)).collect();
    let distinct = || firsts.iter().copied();
    let needs_no_order = |cell: &str| {
        cell.find(|c: char| !c.is_ascii_digit()) == Some(4)
            && date::parse(cell, Order::Ymd).is_some()
    };
    if distinct().all(|(_, cell)| needs_no_order(cell)) {
        return Some(Inferred::Dates(Order::Ymd, false));
    }
    let misfits = |order| {
        distinct().filter(move |(_, cell)| date::parse(cell, order).is_none()).map(|(row, _)| row)
    };
    let differ = |a, b| {
        distinct()
            .find(|(_, cell)| date::parse(cell, a) != date::parse(cell, b))
            .map(|(row, _)| row)
    };
    // A two-digit year comes first only in the pattern of ISO dates, or on the owner's word.
    let iso_like = |cell: &str| matches!(cell.as_bytes(), [_, _, b'-', _, _, b'-', ..]);
    let year_first = stated == Some(Order::Ymd) || distinct().all(|(_, cell)| iso_like(cell));
    let orders = Order::ALL.into_iter().filter(|&order| order != Order::Ymd || year_first);
    let fitting: Vec<_> = orders.clone().filter(|&order| misfits(order).next().is_none()).collect();
    let Some(&first) = fitting.first() else {
        let order = orders.min_by_key(|&order| misfits(order).count())?;
        let strays = present(cells).filter(|(_, cell)| date::parse(cell, order).is_none()).count();
        let row = misfits(order).next().filter(|_| strays * 2 <= present(cells).count())?;
        return Some(Inferred::Unclear(Cause::NotADate, row));
    };
    let open = fitting[1..].iter().find_map(|&other| differ(first, other));
    Some(match (open, stated.filter(|order| fitting.contains(order))) {
        (None, _) => Inferred::Dates(first, fitting.len() == 1),
        (Some(_), Some(order)) => Inferred::Dates(order, true),
        (Some(row), None) => Inferred::Unclear(Cause::DateOrder, row),
    })
}
