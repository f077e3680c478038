/// The text of one file, or of one sheet of a workbook.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub file: String,
    pub sheet: Option<String>,
    /// Each row that has a cell, with its number from 1.
    pub rows: Vec<(u64, Vec<String>)>,
    /// The first and last cell of each merged range.
    pub merged: Vec<[Place; 2]>,
    /// The cells that a formula fills.
    pub formulas: Vec<Place>,
}

/// A position in a page's `rows`, and one in that row.
pub type Place = (usize, usize);

impl Page {
    pub fn name(&self) -> String {
        self.sheet.iter().fold(self.file.clone(), |file, sheet| format!("{file}, sheet `{sheet}`"))
    }

    pub fn text(&self, (row, column): Place) -> &str {
        self.rows[row].1.get(column).map_or("", String::as_str)
    }

    /// As a spreadsheet writes it, such as `B4`.
    pub fn address(&self, (row, column): Place) -> String {
        format!("{}{}", Self::letters(column), self.rows[row].0)
    }

    /// A column's name in a spreadsheet.
    pub fn letters(column: usize) -> String {
        let places = std::iter::successors(Some(column), |it| (it / 26).checked_sub(1));
        let letters: Vec<_> = places.map(|it| char::from(b'A' + (it % 26) as u8)).collect();
        letters.iter().rev().collect()
    }

    /// Names a cell for an error.
    pub fn at(&self, place: Place) -> String {
        format!("{}, cell {}", self.name(), self.address(place))
    }

    pub fn set(&mut self, (row, column): Place, text: &str) {
        let cells = &mut self.rows[row].1;
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text.into();
    }
}
