//! One column's cells as text.

use std::collections::HashMap;
use std::sync::Arc;

use spillcheck_table::{Column, Kind};

/// The cells end to end. The limits keep their length within a `u32`.
#[derive(Default)]
pub(crate) struct Cells {
    text: String,
    ends: Vec<u32>,
    /// The file stored numbers here as numbers, so a point in one is a decimal point.
    pub native: bool,
    /// The file could have stored numbers here, and stored only strings.
    pub strings: bool,
}

impl Cells {
    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len() as u32);
    }

    pub fn truncate(&mut self, rows: usize) {
        self.ends.truncate(rows);
        self.text.truncate(self.ends.last().map_or(0, |&end| end as usize));
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    pub fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |above| self.ends[above]);
        &self.text[start as usize..self.ends[row] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.text[start as usize..end as usize])
    }

    /// Empties the cells that are one of `words`, and counts them.
    pub fn blank_out(&mut self, words: &[String]) -> usize {
        let is_listed = |cell: &str| !cell.is_empty() && words.iter().any(|word| word == cell);
        let count = if words.is_empty() { 0 } else { self.iter().filter(|c| is_listed(c)).count() };
        if count > 0 {
            let mut kept = Self { native: self.native, strings: self.strings, ..Self::default() };
            self.iter().for_each(|cell| kept.push(if is_listed(cell) { "" } else { cell }));
            *self = kept;
        }
        count
    }

    /// `is_missing` is asked once about each distinct cell.
    pub fn as_text(&self, name: &str, mut is_missing: impl FnMut(&str) -> bool) -> Column {
        let mut ids: HashMap<&str, u32> = HashMap::new();
        let id = |cell| {
            let next = ids.len() as u32;
            *ids.entry(cell).or_insert(next)
        };
        let cells: Vec<_> = self.iter().map(id).collect();
        let mut ranks = vec![None; ids.len()];
        let mut words: Vec<_> = ids.into_iter().filter(|(word, _)| !is_missing(word)).collect();
        words.sort_unstable();
        (0u32..).zip(&words).for_each(|(rank, (_, id))| ranks[*id as usize] = Some(rank));
        let kind =
            Kind::Text { words: words.into_iter().map(|(word, _)| Arc::from(word)).collect() };
        Column::new(name, kind, cells.into_iter().map(|id| ranks[id as usize].map(i128::from)))
    }
}
