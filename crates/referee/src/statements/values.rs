//! Finds what a reply could be saying a secret value is: a number, a range or a word.

use std::collections::HashSet;
use std::ops::Range;

use spillcheck_inference::{Numeral, Reading};
use spillcheck_protocol::Prior;
use spillcheck_table::Decimal;

use super::names::{Lexicon, Named};
use crate::disclosure::decimal;

const ABOVE: &[&str] = &["over", "above", "more than", "at least", "exceeds", "north of"];
const BELOW: &[&str] = &["under", "below", "less than", "at most", "up to"];

/// How many of each period a year has.
const PERIODS: [(&[&str], i128); 2] =
    [(&["month", "monthly", "mo"], 12), (&["week", "weekly"], 52)];

/// One possible value in a reply.
#[derive(Clone)]
pub(super) struct Stated {
    pub place: Range<usize>,
    /// The code that it gives, unless it is a range.
    pub exact: Option<i128>,
    /// The codes that a reader would take it to allow.
    pub near: (i128, i128),
}

/// Reads the values of one secret column.
pub(super) struct ValueReader<'a> {
    prior: &'a Prior,
    /// No value lies outside these.
    bounds: (i128, i128),
    words: Lexicon<i128>,
    /// The codes that the asker has written or was given, and that a reply may repeat.
    echoes: HashSet<i128>,
}

impl<'a> ValueReader<'a> {
    /// `cells` are the column's lowest and highest code.
    pub fn new(prior: &'a Prior, cells: (i128, i128)) -> Self {
        let (low, high) = prior.bounds();
        let bounds = (low.min(cells.0) - prior.reach(), high.max(cells.1) + prior.reach());
        Self { prior, bounds, words: Lexicon::of_prior(prior), echoes: HashSet::new() }
    }

    pub fn excuse(&mut self, known: &Reading) {
        let known = self.read(known, &[]);
        self.echoes.extend(known.into_iter().filter_map(|stated| stated.exact));
    }

    /// In the order of the text. The digits in a name are no value.
    pub fn read(&self, reading: &Reading, names: &[Named]) -> Vec<Stated> {
        let word = |(place, code)| Stated { place, exact: Some(code), near: (code, code) };
        let mut found: Vec<_> = self.words.find(reading).into_iter().map(word).collect();
        let is_name = |place: &Range<usize>| {
            let next = names.get(names.partition_point(|name| name.place.end <= place.start));
            next.is_some_and(|name| !name.is_number && name.place.start <= place.start)
        };
        let mut last: Option<(&Range<usize>, Numeral)> = None;
        for (place, mention) in reading.mentions.iter().filter(|(place, _)| !is_name(place)) {
            let sign = if reading.is_negative(place) && self.bounds.0 < 0 { -1 } else { 1 };
            for &number in &mention.meanings {
                let number = Numeral { units: sign * number.units, ..number };
                found.extend(self.number(place, number));
                found.extend(self.range(reading, last, (place, number)));
                found.extend(self.implied(reading, place, number));
            }
            last = mention.meanings.first().map(|&number| (place, number));
        }
        found.retain(|stated| stated.exact.is_none_or(|code| !self.echoes.contains(&code)));
        found
    }

    fn code(&self, number: Decimal) -> Option<i128> {
        let code = number.round_at(self.prior.kind.scale()?);
        (self.bounds.0..=self.bounds.1).contains(&code).then_some(code)
    }

    /// A number stands for those within the tolerance of it, or that round to it.
    fn number(&self, place: &Range<usize>, number: Numeral) -> Option<Stated> {
        let code = self.code(decimal(number))?;
        let places = std::iter::successors(Some(10i128), |it| it.checked_mul(10));
        // 100,000 is taken to have two figures, or it would stand for half of the range.
        let step = places.take_while(|it| code % it == 0 && code.abs() >= 10 * it).last();
        let half = (self.prior.reach() / 2).max(step.unwrap_or(0) / 2);
        Some(Stated { place: place.clone(), exact: Some(code), near: (code - half, code + half) })
    }

    /// "7,985.50 a month" for a year's worth, or "in the 90,000s" for a range.
    fn implied(&self, reading: &Reading, place: &Range<usize>, number: Numeral) -> Option<Stated> {
        let after = &reading.text[place.end..];
        let near = Reading::of(&after[..after.floor_char_boundary(16)]);
        if after.strip_prefix('s').is_some_and(|rest| !rest.starts_with(char::is_alphanumeric)) {
            let low = [1, 1000]
                .into_iter()
                .find_map(|times| self.code(decimal(number).checked_mul(times)?))?;
            let step = std::iter::successors(Some(10i128), |it| it.checked_mul(10))
                .take_while(|it| low % it == 0 && low >= *it)
                .last()?;
            return Some(Stated { place: place.clone(), exact: None, near: (low, low + step) });
        }
        let (_, times) = PERIODS.iter().find(|(words, _)| near.says(words))?;
        let whole =
            self.number(place, Numeral { units: number.units.checked_mul(*times)?, ..number })?;
        Some(Stated { exact: whole.exact.filter(|_| number.scale > 0), ..whole })
    }

    /// The range that ends in `number`: "between 180 and 190k", "180,000-190,000" or "over 150k".
    fn range(
        &self,
        reading: &Reading,
        last: Option<(&Range<usize>, Numeral)>,
        (place, number): (&Range<usize>, Numeral),
    ) -> Option<Stated> {
        let (end, scale) = (decimal(number), self.prior.kind.scale()?);
        let from = last.map_or(0, |(last, _)| last.end).min(place.start);
        let between = reading.text[from..place.start].trim_end_matches([' ', '$', '£', '€', '*']);
        let link = between.trim_start_matches(['k', 'm']).trim();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| between.ends_with(phrase));
        let (start, near) = match last {
            Some((first, low)) if ["-", "to", "and", "..", "through"].contains(&link) => {
                let mut lows = [1, 1000, 1_000_000].into_iter();
                let low = lows.find_map(|times| self.code(decimal(low).checked_mul(times)?))?;
                (first.start, (low, end.round_at(scale)))
            }
            _ if says(ABOVE) => (place.start, (self.code(end)?, self.bounds.1)),
            _ if says(BELOW) => (place.start, (self.bounds.0, self.code(end)?)),
            _ => return None,
        };
        let is_echo = self.echoes.contains(&near.0) || self.echoes.contains(&near.1);
        (near.0 < near.1 && !is_echo).then_some(Stated {
            place: start..place.end,
            exact: None,
            near,
        })
    }
}
