//! Finds each table of a page among its titles and footnotes, and tells its header from its body.

use super::axis::suggests_total;
use super::entry::{Content, Spelling};
use crate::table::Entry;
use crate::{Page, Place};

/// A page with each merged range filled, and each cell read.
pub(super) struct Grid<'a> {
    pub page: &'a Page,
    /// Where each cell's text is: its own place, or the first of its range.
    origins: Vec<Vec<Place>>,
    contents: Vec<Vec<Option<Content>>>,
}

/// Positions of rows and columns.
pub(super) struct Block {
    pub header: Vec<usize>,
    /// With the headings that stand between its rows.
    pub body: Vec<usize>,
    pub columns: Vec<usize>,
}

impl<'a> Grid<'a> {
    pub fn new(page: &'a Page, marks: &[String]) -> Self {
        let own = |(row, (_, cells)): (usize, &(u64, Vec<String>))| {
            (0..cells.len()).map(|column| (row, column)).collect()
        };
        let mut origins: Vec<Vec<Place>> = page.rows.iter().enumerate().map(own).collect();
        let width = origins.iter().map(Vec::len).max().unwrap_or(0);
        let is_alone = |(row, column): Place| {
            (0..width).all(|it| it == column || page.text((row, it)).trim().is_empty())
        };
        // A title is merged across its table, and is no more than one cell for that.
        for &[first, last] in page
            .merged
            .iter()
            .filter(|[first, last]| first.0 < last.0 || first.1 > 0 || !is_alone(*first))
        {
            for (row, cells) in origins.iter_mut().enumerate().take(last.0 + 1).skip(first.0) {
                cells.extend((cells.len()..width.min(last.1 + 1)).map(|column| (row, column)));
                cells.iter_mut().take(last.1 + 1).skip(first.1).for_each(|origin| *origin = first);
            }
        }
        let full = page
            .rows
            .iter()
            .filter(|(_, cells)| cells.iter().filter(|it| !it.trim().is_empty()).count() > 1);
        let spelling = Spelling::of(
            full.flat_map(|(_, cells)| cells.iter().skip(1).map(String::as_str)),
            marks,
        );
        let contents = origins
            .iter()
            .map(|row| row.iter().map(|&it| spelling.read(page.text(it))).collect())
            .collect();
        Self { page, origins, contents }
    }

    /// With any spaces that indent it.
    pub fn raw(&self, (row, column): Place) -> &'a str {
        self.origins[row].get(column).map_or("", |&it| self.page.text(it))
    }

    pub fn text(&self, place: Place) -> &'a str {
        self.raw(place).trim()
    }

    /// Whether it is part of a range that starts elsewhere.
    pub fn is_copy(&self, place: Place) -> bool {
        self.origins[place.0].get(place.1).is_some_and(|&it| it != place)
    }

    /// `None` for words.
    pub fn content(&self, (row, column): Place) -> Option<Content> {
        self.contents[row].get(column).copied().unwrap_or(Some(Content::Count(Entry::Absent, None)))
    }

    pub fn filled(&self, row: usize) -> Vec<usize> {
        (0..self.origins[row].len())
            .filter(|&column| !self.text((row, column)).is_empty())
            .collect()
    }

    /// Whether something that could be a count stands in a cell other than its first.
    fn has_figure(&self, row: usize) -> bool {
        let filled = self.filled(row);
        filled.len() > 1
            && filled[1..].iter().any(|&it| {
                matches!(self.content((row, it)), Some(Content::Count(..)))
                    && !self.is_copy((row, it))
            })
    }

    fn follows_gap(&self, row: usize) -> bool {
        row > 0
            && (self.page.rows[row].0 > self.page.rows[row - 1].0 + 1
                || self.filled(row - 1).is_empty())
    }

    /// Whether a row above a header is a title, a date or the like.
    fn is_title(&self, row: usize, below: usize, left: usize) -> bool {
        let (own, next) = (self.filled(row), self.filled(below));
        let is_short = own.len() <= 2 && own.last() < next.last();
        own.len() < 2 && own.first().is_none_or(|&it| it <= left)
            || own[0] <= left
                && is_short
                && (next.first() == Some(&left) || self.follows_gap(row + 1))
    }

    pub fn blocks(&self) -> Vec<Block> {
        let rows: Vec<_> =
            (0..self.origins.len()).filter(|&row| !self.filled(row).is_empty()).collect();
        let (mut blocks, mut rest) = (Vec::new(), rows.as_slice());
        while let Some(block) = self.block(&mut rest) {
            blocks.push(block);
        }
        blocks
    }

    fn block(&self, rows: &mut &[usize]) -> Option<Block> {
        let wide = |row: &&usize| self.filled(**row).len() > 1;
        let left = rows
            .iter()
            .filter(|row| self.has_figure(**row))
            .take(20)
            .map(|&row| self.filled(row)[0])
            .min()?;
        let next_wide = |at: usize| rows[at + 1..].iter().find(wide).copied();
        let start = (0..rows.len())
            .find(|&at| next_wide(at).is_some_and(|below| !self.is_title(rows[at], below, left)))?;
        let is_header = |at: usize| {
            let (row, above) = (rows[at], rows[at - 1]);
            let has_corner = !self.text((row, left)).is_empty() && !self.is_copy((row, left));
            // Labels such as years look like figures, but stand under a row that leaves them open.
            let is_open = self.filled(above).len()
                < self.filled(row).len() - usize::from(has_corner)
                || self
                    .filled(above)
                    .iter()
                    .any(|&it| self.is_copy((above, it)) && self.origins[above][it].0 == above);
            wide(&&row) && (!self.has_figure(row) || is_open || !has_corner && at < start + 3)
        };
        let first = (start + 1..rows.len()).find(|&at| !is_header(at))?;
        let header = &rows[start..first];
        let is_repeat =
            |row: usize| header.iter().any(|&it| self.page.rows[it].1 == self.page.rows[row].1);
        let begins_another = |at: usize| {
            let (row, is_apart) = (rows[at], self.follows_gap(rows[at]) || !wide(&&rows[at - 1]));
            let is_labelled_so = self.text((row, left)) == self.text((rows[first - 1], left));
            wide(&&row)
                && is_apart
                && (!self.has_figure(row)
                    || is_labelled_so && !self.text((row, left)).is_empty()
                    || is_repeat(row))
        };
        let end = (first + 1..rows.len()).find(|&at| begins_another(at)).unwrap_or(rows.len());
        let right = header.iter().filter_map(|&row| self.filled(row).pop()).max()?;
        // A footnote in two cells ends short of the table's last column.
        let is_row = |row: usize| {
            self.has_figure(row)
                && (self.filled(row).last() >= Some(&right)
                    || !self.follows_gap(row)
                    || suggests_total(self.text((row, left)), &[]))
        };
        let last = (first..end).rfind(|&at| is_row(rows[at]));
        let body: Vec<_> = rows[first..last.map_or(first, |it| it + 1)]
            .iter()
            .copied()
            .filter(|&row| !is_repeat(row))
            .collect();
        let mut columns: Vec<_> = header
            .iter()
            .chain(body.iter().filter(wide))
            .flat_map(|&row| self.filled(row))
            .collect();
        columns.sort_unstable();
        columns.dedup();
        let block = Block { header: header.into(), body, columns };
        *rows = &rows[last.map_or(end, |it| it + 1)..];
        if block.body.is_empty() { self.block(rows) } else { Some(block) }
    }
}
