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
        let is_text = 2 * numbers[0].iter().flatten().count() < cells.len();
        for (row, cell) in cells.iter().enumerate().filter(|_| is_text) {
            let parts = cell.split(|it: char| !it.is_ascii_digit() && it != '.');
            for (nth, part) in (1..=MOST_NUMBERS).zip(parts.filter_map(number)) {
                numbers.resize_with(numbers.len().max(nth + 1), || vec![None; cells.len()]);
                numbers[nth][row] = Some(part);
            }
        }
        Self { words, numbers }
    }
}
