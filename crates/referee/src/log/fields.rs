//! A column of another table, which comes as text: its words, and the terms and numbers in them.

use std::cmp::Reverse;
use std::collections::HashMap;

use spillcheck_table::OrderBy;

/// So many of the numbers within a text are followed by their position.
const MOST_NUMBERS: usize = 12;
/// Of the terms that not every row has, so many of the commonest are kept.
const MOST_TERMS: usize = 256;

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

fn keep_commonest(rows: &mut [Vec<u32>], count: usize) {
    let (mut uses, mut is_kept) = (vec![0; count], vec![false; count]);
    rows.iter().flatten().for_each(|&it| uses[it as usize] += 1);
    let mut varied = Vec::from_iter((0..count).filter(|&it| uses[it] < rows.len()));
    varied.order_by_key(|&it| Reverse(uses[it]));
    varied.into_iter().take(MOST_TERMS).for_each(|it| is_kept[it] = true);
    rows.iter_mut().for_each(|own| own.retain(|&it| is_kept[it as usize]));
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
            let is_text = number(cell).is_none();
            let own = terms(cell).filter(|it| is_text && it != cell);
            let mut own = Vec::from_iter(own.map(&mut word));
            own.order_by_key(|it| *it);
            own.dedup();
            all_terms.push(own);
        }
        keep_commonest(&mut all_terms, known.len());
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
