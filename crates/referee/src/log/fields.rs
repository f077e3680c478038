//! A column of another table, which comes as text: its words, and the terms and numbers in them.

use std::collections::HashMap;

/// So many of the numbers within a text are followed by their position.
const MOST_NUMBERS: usize = 12;

pub(super) struct Field {
    /// For each row, a number that stands for its text.
    pub words: Vec<u32>,
    /// For each row, such a number for each term of its text, if that has several.
    pub terms: Vec<Vec<u32>>,
    /// Each row's number, with none for a mark such as `<5`. Where most rows are not numbers, also
    /// the first within each text, the second and so on.
    pub numbers: Vec<Vec<Option<f64>>>,
    /// For each row, every number within its text. A comma may part two, or the thousands of one.
    pub mentions: Vec<Vec<f64>>,
}

/// The names, codes and words that a text is made of.
pub(super) fn terms(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it)).filter(|it| !it.is_empty())
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|it: &f64| it.is_finite())
}

fn numbers_within(text: &str) -> Vec<f64> {
    let parts = text.split(|it: char| !it.is_ascii_digit() && it != '.');
    parts.filter_map(|it| number(it.trim_end_matches('.'))).collect()
}

impl Field {
    pub fn of(cells: &[String]) -> Self {
        let mut known = HashMap::new();
        let mut word = |text| {
            let next = known.len() as u32;
            *known.entry(text).or_insert(next)
        };
        let (mut words, mut all_terms) = (Vec::new(), Vec::new());
        for cell in cells {
            words.push(word(cell.as_str()));
            let own = terms(cell).filter(|it| it != cell && number(cell).is_none());
            all_terms.push(Vec::from_iter(own.map(&mut word)));
        }
        let whole = |cell: &String| number(&cell.replace(['%', '$', '£', '€', ','], ""));
        let mut numbers = vec![Vec::from_iter(cells.iter().map(whole))];
        let mut mentions = Vec::from_iter(cells.iter().map(|it| numbers_within(it)));
        if 2 * numbers[0].iter().flatten().count() < cells.len() {
            let having = |count: usize| {
                mentions.iter().filter(|it| it.len().min(MOST_NUMBERS) == count).count()
            };
            // Hashes and the like have no usual count of numbers.
            let usual = (1..=MOST_NUMBERS).find(|&it| 2 * having(it) > cells.len() - having(0));
            let nth = |nth: usize| mentions.iter().map(|it| it.get(nth).copied()).collect();
            numbers.extend((0..usual.unwrap_or(0)).map(nth));
        }
        for (own, cell) in mentions.iter_mut().zip(cells).filter(|it| it.1.contains(',')) {
            own.extend(numbers_within(&cell.replace(',', "")));
        }
        Self { words, terms: all_terms, numbers, mentions }
    }
}
