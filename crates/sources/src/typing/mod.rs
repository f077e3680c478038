//! Turns columns of text into numbers, dates and text, and says what it respelled.

mod date;
#[cfg(test)]
mod fuzz;
mod missing;
mod number;
mod survey;

use std::collections::HashMap;

use jiff::civil::Time;
use spillcheck_protocol::unknown;
use spillcheck_table::{Column, Kind, MAX_DIGITS};

use crate::cells::Cells;
use crate::error::Fault;
use crate::names::listed;
use crate::options::{Choices, flag};
use crate::sheet::Sheet;
use crate::{ReadOptions, find_column};
pub(crate) use date::Order;
pub(crate) use missing::among_figures as is_missing;
pub(crate) use number::Mark;
use survey::{Cause, Holds, Tally};
pub(crate) use survey::{is_date, is_figure, is_number};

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
    choices: Choices,
) -> Result<Typed, Fault> {
    let (mut typed, mut columns) = (Typed::default(), std::mem::take(&mut sheet.columns));
    let names = sheet.names.iter().map(String::as_str);
    let find = |given: &String| {
        find_column(given, names.clone()).ok_or_else(|| unknown("column", given, names.clone()))
    };
    let as_text = options.text.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let survey = |(name, cells): (&str, &mut Cells)| {
        if cells.blank_out(&options.missing) > 0 {
            typed.remark(name, "with the cells that --missing names as missing");
        }
        (!as_text.contains(&name)).then(|| survey::survey(cells, choices.order))
    };
    let found: Vec<_> = names.clone().zip(&mut columns).map(survey).collect();
    let shows = |mark| {
        found
            .iter()
            .any(|holds| matches!(holds, Some(Holds::Numbers(_, only)) if *only == Some(mark)))
    };
    let shown = (shows(Mark::Point), shows(Mark::Comma));

    for ((name, cells), holds) in names.zip(columns).zip(found) {
        let holds = holds.map(|holds| match holds {
            Holds::Twofold(point, comma, row) => {
                let mark = choices.mark.or_else(|| likely_mark(&point, shown, sheet.semicolons));
                if let (None, Some(guess)) = (choices.mark, mark) {
                    typed.remark_on_guess(name, guess);
                }
                match mark {
                    Some(Mark::Point) => Holds::Numbers(point, None),
                    Some(Mark::Comma) => Holds::Numbers(comma, None),
                    None => Holds::Unclear(Cause::DecimalMark, row),
                }
            }
            holds => holds,
        });
        let column = match holds {
            None => cells.as_text(name, |cell| cell.is_empty() || cell == "?"),
            Some(Holds::Whole(codes)) => codes.finish(name, Kind::WHOLE),
            Some(Holds::Numbers(tally, _)) => typed.numbers(name, &cells, tally),
            Some(Holds::Dates(order, mattered)) => typed.dates(name, &cells, order, mattered),
            Some(other) => {
                match other {
                    Holds::Codes => typed.remark(name, "as text, to keep leading zeros"),
                    Holds::Measures => {
                        typed.remark(name, "as text; remove the units if it should be summed")
                    }
                    Holds::Months => typed.remark(
                        name,
                        "as text, which does not sort by time; to compare months, write YYYY-MM",
                    ),
                    Holds::Unclear(cause, row) => {
                        let fault = sheet.fault(sheet.lines[row], explain(name, cause));
                        typed.doubts.push((name.into(), fault));
                        typed.remark(name, "as text, because the type is unclear");
                    }
                    _ => {}
                }
                typed.text(name, &cells)
            }
        };
        typed.columns.push(column);
    }
    let note = |(remark, names): &(String, Vec<String>)| format!("read {} {remark}", listed(names));
    sheet.notes.extend(typed.remarks.iter().map(note));
    Ok(typed)
}

/// The mark in a column of `1,234` or `1.234`, if the rest of the file leaves no real doubt.
/// `shown` says whether another column can only have a point, and whether one a comma.
fn likely_mark(point: &Tally, shown: (bool, bool), semicolons: bool) -> Option<Mark> {
    match shown {
        (true, false) if !semicolons => Some(Mark::Point),
        (false, true) if semicolons || !point.plain => Some(Mark::Comma),
        (_, false) if !semicolons && (point.plain || point.unit == "$" && !point.fractions) => {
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
    fn remark(&mut self, name: &str, remark: &str) {
        match self.remarks.iter_mut().find(|(known, _)| known == remark) {
            Some((_, names)) => names.push(name.into()),
            None => self.remarks.push((remark.into(), vec![name.into()])),
        }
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
        if kept {
            self.remark(name, "with `NA` as a code like the rest; --missing NA makes it missing");
        }
        column
    }

    fn numbers(&mut self, name: &str, cells: &Cells, tally: Tally) -> Column {
        let Some(room) = MAX_DIGITS.checked_sub(tally.whole_digits) else {
            self.remark(name, &format!("as text: the numbers have over {MAX_DIGITS} digits"));
            return self.text(name, cells);
        };
        // Whether whole numbers are saved as `5` or `5.00` depends only on the program.
        let written = if tally.fractions { tally.scale } else { 0 };
        let scale = written.min(room as u16);
        if scale < written {
            self.remark(name, &format!("rounded, to fit {MAX_DIGITS} digits"));
        }
        match (tally.unit, tally.mark) {
            _ if tally.plain => {}
            ("%", _) => self.remark(name, "as numbers of percent, so that 100% is 100"),
            (_, Mark::Comma) => self.remark(name, "as formatted numbers with a decimal comma"),
            (_, Mark::Point) => self.remark(name, "as formatted numbers with a decimal point"),
        }
        let mut spelled_out = false;
        let code = |cell: &str| {
            let number = number::parse(cell, tally.mark);
            spelled_out |= number.is_none() && !cell.is_empty();
            Some(number?.value.round_at(scale))
        };
        let column = Column::new(name, Kind::Number { scale }, cells.iter().map(code));
        if tally.plain && merges_spellings(cells, &column) {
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
        let moments: Vec<_> = written.domain().iter().map(read).collect();
        let any = |test: fn(&date::Moment) -> bool| moments.iter().flatten().any(test);
        let timed = any(|moment| moment.at.time() != Time::midnight());
        let spell = |moment: &Option<date::Moment>| {
            moment.map(|m| if timed { m.at.to_string() } else { m.at.date().to_string() })
        };
        let words: Vec<_> = moments.iter().map(spell).collect();
        let kind = Kind::text(words.iter().flatten().map(|word| word.as_str().into()).collect());
        let recode = |word: &Option<String>| kind.code(&word.as_deref()?.into());
        let codes: Vec<_> = words.iter().map(recode).collect();

        if mattered {
            self.remark(name, &format!("as dates in the order `{}`", order.name()));
        }
        if any(|moment| moment.short_year) {
            self.remark(name, "with two-digit years as 1940 to 2039");
        }
        if any(|moment| moment.zoned) {
            self.remark(name, "with times moved to UTC");
        }
        self.remark_on_missing(name, moments.contains(&None));
        self.dates.push(name.into());
        Column::new(name, kind, written.codes().map(|code| codes[code? as usize]))
    }
}
