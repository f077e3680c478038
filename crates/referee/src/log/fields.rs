//! A column of another table, which comes as text: its words, and the numbers in them.

use std::collections::HashMap;

/// So many of the numbers within a text are followed.
const MOST_NUMBERS: usize = 12;

pub(super) struct Field {
    /// For each row, a number that stands for its text.
    pub words: Vec<u32>,
    /// Each row's number, with none for a mark such as `<5`. Where most rows are not numbers, also
    /// the first within each text, the second and so on.
    pub numbers: Vec<Vec<Option<f64>>>,
}

impl Field {
    pub fn of(cells: &[String]) -> Self {
        let mut known = HashMap::new();
        let word = |cell| {
            let next = known.len() as u32;
            *known.entry(cell).or_insert(next)
        };
        let words = cells.iter().map(word).collect();
        let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.is_finite());
        let whole = |cell: &String| number(&cell.replace(['%', '$', '£', '€', ','], ""));
        let mut numbers = vec![Vec::from_iter(cells.iter().map(whole))];
        let within = |cell: &String| {
            let parts = cell.split(|it: char| !it.is_ascii_digit() && it != '.');
            Vec::from_iter(parts.filter_map(number).take(MOST_NUMBERS))
        };
        let is_text = 2 * numbers[0].iter().flatten().count() < cells.len();
        let within = Vec::from_iter(cells.iter().filter(|_| is_text).map(within));
        let having = |count: usize| within.iter().filter(|it| it.len() == count).count();
        // Hashes and the like have no usual count of numbers.
        let usual = (1..=MOST_NUMBERS).find(|&it| 2 * having(it) > within.len() - having(0));
        let nth = |nth: usize| within.iter().map(|it| it.get(nth).copied()).collect();
        numbers.extend((0..usual.unwrap_or(0)).map(nth));
        Self { words, numbers }
    }
}
