use std::ops::Range;

use crate::row_set::rows_in;
use crate::{People, RowSet};

/// The cells of a Venn diagram: the groups of rows that a family of sets cannot tell apart.
///
/// Rows that are in none of the sets are in no cell. Cells are stored sparsely, so the whole
/// partition never takes more than an entry a row.
#[derive(Clone, Debug)]
pub struct Partition {
    cells: Vec<Range<usize>>,
    /// A word's position in the row set, and this cell's rows within it.
    entries: Vec<(u32, u64)>,
    covered: RowSet,
}

/// Where a cell of a refined partition came from.
#[derive(Clone, Copy, Debug)]
pub struct CellOrigin {
    /// The cell it was part of; `None` for rows that no earlier set held.
    pub parent: Option<usize>,
    /// Whether it lies in the new set.
    pub inside: bool,
}

impl Partition {
    /// The partition by no set, for a table of `rows` rows.
    pub fn new(rows: usize) -> Self {
        Self { cells: Vec::new(), entries: Vec::new(), covered: RowSet::none(rows) }
    }

    pub fn of<'a>(rows: usize, sets: impl IntoIterator<Item = &'a RowSet>) -> Self {
        sets.into_iter().fold(Self::new(rows), |cells, set| cells.refined(set).0)
    }

    /// The partition once `set` joins the family, and the origin of each of its cells.
    pub fn refined(&self, set: &RowSet) -> (Self, Vec<CellOrigin>) {
        let mut next = Self {
            cells: Vec::with_capacity(2 * self.cells.len() + 1),
            entries: Vec::with_capacity(self.entries.len() + set.width()),
            covered: &self.covered | set,
        };
        let mut origins = Vec::with_capacity(next.cells.capacity());
        let is_apart = set.common(&self.covered) == 0;
        let words = if is_apart { &[] } else { set.words() };
        for (parent, cell) in self.cells.iter().enumerate() {
            let entries = &self.entries[cell.clone()];
            let sides = |(inside, outside): (u64, u64), &(at, rows): &(u32, u64)| {
                (inside | rows & words[at as usize], outside | rows & !words[at as usize])
            };
            // Most cells lie wholly on one side.
            match if is_apart { (0, 1) } else { entries.iter().fold((0, 0), sides) } {
                (inside, outside) if inside == 0 || outside == 0 => {
                    next.cells.push(next.entries.len()..next.entries.len() + entries.len());
                    next.entries.extend_from_slice(entries);
                    origins.push(CellOrigin { parent: Some(parent), inside: inside != 0 });
                }
                _ => {
                    for (inside, flip) in [(true, 0), (false, u64::MAX)] {
                        let part =
                            |&(at, rows): &(u32, u64)| (at, rows & (words[at as usize] ^ flip));
                        next.push(entries.iter().map(part));
                        origins.push(CellOrigin { parent: Some(parent), inside });
                    }
                }
            }
        }
        if next.push((set - &self.covered).entries()) {
            origins.push(CellOrigin { parent: None, inside: true });
        }
        (next, origins)
    }

    fn push(&mut self, entries: impl Iterator<Item = (u32, u64)>) -> bool {
        let start = self.entries.len();
        self.entries.extend(entries.filter(|(_, rows)| *rows != 0));
        let cell = start..self.entries.len();
        let any = !cell.is_empty();
        if any {
            self.cells.push(cell);
        }
        any
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// The rows that are in some cell.
    pub fn covered(&self) -> &RowSet {
        &self.covered
    }

    pub fn rows(&self, cell: usize) -> impl Iterator<Item = usize> + '_ {
        let entries = &self.entries[self.cells[cell].clone()];
        entries.iter().flat_map(|&(at, rows)| rows_in(at as usize, rows))
    }

    pub fn first_row(&self, cell: usize) -> usize {
        let (at, rows) = self.entries[self.cells[cell].start];
        at as usize * 64 + rows.trailing_zeros() as usize
    }

    /// The number of rows in a cell.
    pub fn size(&self, cell: usize) -> usize {
        let entries = &self.entries[self.cells[cell].clone()];
        entries.iter().map(|(_, rows)| rows.count_ones() as usize).sum()
    }

    /// The number of people in a cell, counted no further than `cap`.
    pub fn people(&self, cell: usize, people: &People, cap: usize) -> usize {
        match people.unit() {
            None => self.rows(cell).take(cap).count(),
            Some(_) => people.count_rows(self.rows(cell), cap),
        }
    }

    /// The cells that lie in `set`, each with the coefficient 1. `set` must be a union of cells.
    pub fn terms(&self, set: &RowSet) -> Vec<(u32, i8)> {
        let inside = (0..self.len()).filter(|&cell| set.contains(self.first_row(cell)));
        inside.map(|cell| (cell as u32, 1)).collect()
    }

    /// For each cell, 1 if it lies in `set` and 0 if not. `set` must be a union of cells.
    pub fn indicator(&self, set: &RowSet) -> Vec<i8> {
        (0..self.len()).map(|cell| set.contains(self.first_row(cell)).into()).collect()
    }
}
