//! Turns columns of text into numbers, dates and text, and says what it respelled.

mod censored;
mod date;
#[cfg(test)]
mod fuzz;
mod infer;
mod missing;
mod number;

use std::collections::{HashMap, HashSet};

use jiff::civil::Time;
use rayon::prelude::*;
use spillcheck_protocol::unknown;
use spillcheck_published::folded;
use spillcheck_table::{Column, Kind, MAX_DIGITS};

use crate::cells::Cells;
use crate::error::Fault;
use crate::names::listed;
use crate::options::{ParsedOptions, flag};
use crate::sheet::Sheet;
use crate::{ReadOptions, find_column};
pub(crate) use date::Order;
use infer::{Cause, Inferred, NumberStats};
pub(crate) use infer::{is_date, is_figure, is_number};
pub(crate) use missing::among_figures as is_missing;
pub(crate) use number::Mark;

const CENSORED: &str = "with each top- or bottom-coded cell as the nearest number that it allows, which \
                        keeps the order but not the true totals";

const NEAR_TWINS: &str = "with values kept apart that differ only in case, spacing, Unicode form or a \
                          closing full stop; if they are one category, correct the file";
/// A column with more values than this holds no categories.
const MAX_CATEGORIES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Typed {
    pub columns: Vec<Column>,
    pub dates: Vec<String>,
    /// The columns left as text because their type is unclear.
    pub doubts: Vec<(String, Fault)>,
    /// Each remark once, with the columns that it is about.
    remarks: Vec<(String, Vec<String>)>,
}

/// Takes the sheet's cells, and adds to its notes.
pub(crate) fn columns(
    sheet: &mut Sheet,
    options: &ReadOptions,
    parsed: ParsedOptions,
) -> Result<Typed, Fault> {
    let (mut typed, mut columns) = (Typed::default(), std::mem::take(&mut sheet.columns));
    let names = sheet.names.iter().map(String::as_str);
    let find = |given: &String| {
        find_column(given, names.clone()).ok_or_else(|| unknown("column", given, names.clone()))
    };
    let as_text = options.text.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let own_marks =
        options.missing_in.iter().map(|(given, marks)| Ok::<_, String>((find(given)?, marks)));
    let own_marks = own_marks.collect::<Result<Vec<_>, _>>()?;
    let infer = |(name, cells): (&String, &mut Cells)| {
        let own =
            own_marks.iter().filter(|(column, _)| column == name).flat_map(|(_, marks)| *marks);
        let blanked = cells.blank_out(&Vec::from_iter(options.missing.iter().chain(own).cloned()));
        let (inferred, censored) =
            match (!as_text.contains(&&**name)).then(|| infer::infer(cells, parsed.order)) {
                Some(Inferred::Unclear(Cause::NotANumber, row)) => {
                    let (bare, own) = censored::strip(cells);
                    let inferred = infer::infer(&bare, parsed.order);
                    (Some(inferred), Some((std::mem::replace(cells, bare), own, row)))
                }
                inferred => (inferred, None),
            };
        (inferred, censored, blanked)
    };
    let found: Vec<_> = sheet.names.par_iter().zip(&mut columns).map(infer).collect();
    for (name, _) in names.clone().zip(&found).filter(|(_, (.., blanked))| *blanked > 0) {
        typed.remark(name, "with the cells that --missing names as missing");
    }
    let shows = |mark| {
        found.iter().any(
            |(inferred, ..)| matches!(inferred, Some(Inferred::Numbers(_, only)) if *only == Some(mark)),
        )
    };
    let shown = (shows(Mark::Point), shows(Mark::Comma));

    let each = sheet.names.par_iter().zip(columns).zip(found);
    let each = each.map(|((name, cells), (inferred, censored, _))| {
        let mut typed = Typed::default();
        let written = censored.as_ref().map_or(&cells, |(written, ..)| written);
        let inferred = inferred.map(|inferred| match inferred {
            Inferred::AmbiguousMark(point, comma, row) => {
                let mark = parsed.mark.or_else(|| likely_mark(&point, shown, sheet.semicolons));
                if let (None, Some(guess)) = (parsed.mark, mark) {
                    typed.remark_on_guess(name, guess);
                }
                match mark {
                    Some(Mark::Point) => Inferred::Numbers(point, None),
                    Some(Mark::Comma) => Inferred::Numbers(comma, None),
                    None => Inferred::Unclear(Cause::DecimalMark, row),
                }
            }
            inferred => inferred,
        });
        let column = match inferred {
            None => cells.as_text(name, |cell| cell.is_empty() || cell == "?"),
            Some(Inferred::Whole(codes)) => codes.finish(name, Kind::WHOLE),
            Some(Inferred::Numbers(stats, _)) => typed.numbers(name, &cells, stats),
            Some(Inferred::Dates(order, mattered)) => typed.dates(name, &cells, order, mattered),
            Some(other) => {
                match other {
                    Inferred::Codes => typed.remark(name, "as text, to keep leading zeros"),
                    Inferred::Measures => {
                        typed.remark(name, "as text; remove the units if it should be summed")
                    }
                    Inferred::Months => typed.remark(
                        name,
                        "as text, which does not sort by time; to compare months, write YYYY-MM",
                    ),
                    Inferred::Unclear(cause, row) => {
                        typed.doubt(name, sheet.fault(sheet.lines[row], explain(name, cause)));
                    }
                    _ => {}
                }
                typed.text(name, written)
            }
        };
        let column = match censored.filter(|_| matches!(column.kind(), Kind::Number { .. })) {
            None => column,
            Some((written, bounds, row)) => match censored::place(&column, &bounds) {
                Some(placed) => {
                    typed.remark(name, CENSORED);
                    placed
                }
                None => {
                    typed
                        .doubt(name, sheet.fault(sheet.lines[row], explain(name, Cause::Censored)));
                    typed.text(name, &written)
                }
            },
        };
        typed.columns.push(column);
        typed
    });
    each.collect::<Vec<_>>().into_iter().for_each(|own| typed.append(own));
    let note = |(remark, names): &(String, Vec<String>)| format!("read {} {remark}", listed(names));
    sheet.notes.extend(typed.remarks.iter().map(note));
    Ok(typed)
}

/// The mark in a column of `1,234` or `1.234`, if the rest of the file leaves no real doubt.
/// `shown` says whether another column can only have a point, and whether one a comma.
fn likely_mark(point: &NumberStats, shown: (bool, bool), semicolons: bool) -> Option<Mark> {
    match shown {
        (true, false) if !semicolons => Some(Mark::Point),
        (false, true) if semicolons || !point.plain => Some(Mark::Comma),
        (_, false)
            if !semicolons
                && (point.plain || ["$", "£"].contains(&point.unit) && !point.fractions) =>
        {
            Some(Mark::Point)
        }
        _ => None,
    }
}

/// Whether two of these plainly written numbers are spelled apart and have one value.
fn merges_spellings(cells: &Cells, column: &Column) -> bool {
    let numbers =
        || cells.iter().zip(column.codes()).filter_map(|(cell, code)| Some((code?, cell)));
    // Of two such, one is not the usual spelling. Holding only those keeps a long column cheap.
    let is_unusual = |cell: &str| {
        cell.contains(['e', 'E', '+'])
            || cell.ends_with(['0', '.']) && cell.contains('.')
            || cell.trim_start_matches('-').starts_with('.')
            || cell == "-0"
    };
    let unusual: HashMap<_, _> = numbers().filter(|(_, cell)| is_unusual(cell)).collect();
    numbers().any(|(code, cell)| unusual.get(&code).is_some_and(|other| *other != cell))
}

fn has_near_twins(kind: &Kind) -> bool {
    let Kind::Text { words } = kind else { return false };
    let mut seen = HashSet::new();
    words.len() <= MAX_CATEGORIES
        && !words.iter().all(|it| seen.insert(folded(it.trim_end_matches('.'))))
}

fn explain(name: &str, cause: Cause) -> String {
    let or_text = format!("or read the column as text with {}", flag("text"));
    let stray = |what| {
        format!(
            "`{name}` is a column of {what}s, but this cell is not a {what} written like the \
             others. Correct it, name it with --missing if it means no value, {or_text}"
        )
    };
    match cause {
        Cause::NotANumber => stray("number"),
        Cause::NotADate => stray("date"),
        Cause::Censored => format!(
            "`{name}` has top- or bottom-coded cells whose range takes in other cells, so it has no \
             order. Use one code at each end, {or_text}"
        ),
        Cause::Units => format!(
            "`{name}` mixes currencies, or percentages and other numbers. Use one unit, {or_text}"
        ),
        Cause::DecimalMark => format!(
            "in `{name}`, a comma or point before three digits could mark thousands or decimals. \
             Say which sign marks decimals, `point` or `comma`, with {}",
            flag("decimal")
        ),
        Cause::DateOrder => format!(
            "the dates in `{name}` could have the day or the month first. Say which, `dmy`, `mdy` \
             or `ymd`, with {}",
            flag("dates")
        ),
    }
}

impl Typed {
    fn append(&mut self, mut other: Self) {
        self.columns.append(&mut other.columns);
        self.dates.append(&mut other.dates);
        self.doubts.append(&mut other.doubts);
        for (remark, names) in &other.remarks {
            names.iter().for_each(|name| self.remark(name, remark));
        }
    }

    fn remark(&mut self, name: &str, remark: &str) {
        match self.remarks.iter_mut().find(|(known, _)| known == remark) {
            Some((_, names)) => names.push(name.into()),
            None => self.remarks.push((remark.into(), vec![name.into()])),
        }
    }

    fn doubt(&mut self, name: &str, fault: Fault) {
        self.doubts.push((name.into(), fault));
        self.remark(name, "as text, because the type is unclear");
    }

    fn remark_on_missing(&mut self, name: &str, spelled_out: bool) {
        if spelled_out {
            self.remark(name, "with marks such as `?`, `NA` or `null` as missing");
        }
    }

    fn remark_on_guess(&mut self, name: &str, mark: Mark) {
        let (own, other) =
            if mark == Mark::Point { ("point", "comma") } else { ("comma", "point") };
        let remark = format!(
            "on the guess that a {own} marks decimals and a {other} thousands; if it is the other \
             way, give --decimal {other}"
        );
        self.remark(name, &remark);
    }

    fn text(&mut self, name: &str, cells: &Cells) -> Column {
        let (mut spelled_out, mut kept) = (false, false);
        let column = cells.as_text(name, |cell| {
            let is_code = cell == "NA" && cells.iter().any(missing::is_short_code);
            let is_missing = missing::always(cell) || cell == "NA" && !is_code;
            kept |= is_code;
            spelled_out |= is_missing && !cell.is_empty();
            is_missing
        });
        self.remark_on_missing(name, spelled_out);
        if has_near_twins(column.kind()) {
            self.remark(name, NEAR_TWINS);
        }
        if kept {
            self.remark(name, "with `NA` as a code like the rest; --missing NA makes it missing");
        }
        column
    }

    fn numbers(&mut self, name: &str, cells: &Cells, stats: NumberStats) -> Column {
        let Some(spare_digits) = MAX_DIGITS.checked_sub(stats.whole_digits) else {
            self.remark(name, &format!("as text: the numbers have over {MAX_DIGITS} digits"));
            return self.text(name, cells);
        };
        // Whether whole numbers are saved as `5` or `5.00` depends only on the program.
        let written = if stats.fractions { stats.scale } else { 0 };
        let scale = written.min(spare_digits as u16);
        if scale < written {
            self.remark(name, &format!("rounded, to fit {MAX_DIGITS} digits"));
        }
        match (stats.unit, stats.mark) {
            _ if stats.plain => {}
            ("%", _) => self.remark(name, "as numbers of percent, so that 100% is 100"),
            (_, Mark::Comma) => self.remark(name, "as formatted numbers with a decimal comma"),
            (_, Mark::Point) => self.remark(name, "as formatted numbers with a decimal point"),
        }
        let mut spelled_out = false;
        let code = |cell: &str| {
            let number = number::parse(cell, stats.mark);
            spelled_out |= number.is_none() && !cell.is_empty();
            Some(number?.value.round_at(scale))
        };
        let column = Column::new(name, Kind::Number { scale }, cells.iter().map(code));
        if stats.plain && merges_spellings(cells, &column) {
            if cells.strings {
                self.remark(
                    name,
                    "as text: the file stores strings, and as numbers some would merge",
                );
                return self.text(name, cells);
            }
            self.remark(
                name,
                "as numbers, which merges spellings that differ, as by a trailing zero; if they \
                 are codes, give --text",
            );
        }
        self.remark_on_missing(name, spelled_out);
        column
    }

    /// ISO 8601 text sorts as time does, so filters need no type of their own for dates.
    fn dates(&mut self, name: &str, cells: &Cells, order: Order, mattered: bool) -> Column {
        let written = cells.as_text(name, str::is_empty);
        let read = |&code: &i128| date::parse(written.kind().value(code).as_text()?, order);
        // Every word is in use, so the domain counts from 0 and a code is a position in it.
        let dates: Vec<_> = written.domain().iter().map(read).collect();
        let any = |test: fn(&date::ParsedDate) -> bool| dates.iter().flatten().any(test);
        let timed = any(|it| it.at.time() != Time::midnight());
        let spell = |date: &Option<date::ParsedDate>| {
            date.map(|m| if timed { m.at.to_string() } else { m.at.date().to_string() })
        };
        let words: Vec<_> = dates.iter().map(spell).collect();
        let kind = Kind::text(words.iter().flatten().map(|word| word.as_str().into()).collect());
        let recode = |word: &Option<String>| kind.code(&word.as_deref()?.into());
        let codes: Vec<_> = words.iter().map(recode).collect();

        if mattered {
            self.remark(name, &format!("as dates in the order `{}`", order.name()));
        }
        if any(|it| it.short_year) {
            self.remark(name, "with two-digit years as 1940 to 2039");
        }
        if any(|it| it.zoned) {
            self.remark(name, "with times moved to UTC");
        }
        self.remark_on_missing(name, dates.contains(&None));
        self.dates.push(name.into());
        Column::new(name, kind, written.codes().map(|code| codes[code? as usize]))
    }
}
