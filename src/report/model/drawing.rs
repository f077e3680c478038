//! A published table as it is laid out, cut to a size that a page can hold.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use spillcheck_published::{Page, Place};

use crate::report::text::shortened;
use crate::report::words::count;

/// Of a longer table, the first rows are drawn, and then those whose marks matter most.
const MAX_ROWS: usize = 300;
const FIRST_ROWS: usize = 30;
const MAX_COLUMNS: usize = 60;
const MAX_CHARS: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct Drawing {
    pub name: String,
    /// Each with its number.
    pub rows: Vec<(u64, Vec<Tile>)>,
    pub omission: Option<String>,
    /// The columns' names.
    #[serde(default)]
    pub letters: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Tile {
    pub text: String,
    pub span: usize,
    pub mark: Option<Mark>,
    pub range: Option<String>,
}

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Pinned,
    Small,
    Unsettled,
    Added,
    Flagged,
    Narrowed,
    Safe,
}

/// The marked cells of a page, each with its range.
pub type Marks = HashMap<Place, (Mark, Option<String>)>;

impl Mark {
    pub fn words(self) -> &'static str {
        match self {
            Self::Pinned => "Pinned",
            Self::Small => "Proved small",
            Self::Unsettled => "Not settled",
            Self::Added => "Newly hidden",
            Self::Flagged => "Small, or everyone in its row",
            Self::Narrowed => "Narrowed",
            Self::Safe => "No more is known",
        }
    }
}

impl Drawing {
    pub fn of(page: &Page, marks: &Marks) -> Self {
        let gravest = |row: usize| {
            (0..page.rows[row].1.len()).filter_map(|it| marks.get(&(row, it))).map(|it| it.0).min()
        };
        let mut kept: Vec<_> = (0..page.rows.len()).collect();
        kept.sort_by_cached_key(|&row| (row >= FIRST_ROWS, gravest(row).is_none(), gravest(row)));
        kept.truncate(MAX_ROWS);
        kept.sort_unstable();
        let columns = page.rows.iter().map(|it| it.1.len()).max().unwrap_or(0);
        let width = columns.min(MAX_COLUMNS);
        let tiles = |row: usize| {
            let is_title = (1..width).all(|it| page.text((row, it)).trim().is_empty());
            let (mut tiles, mut column) = (Vec::new(), 0);
            while column < width {
                let merged = page
                    .merged
                    .iter()
                    .find(|it| it[0] == (row, column))
                    .map_or(column, |it| it[1].1.max(column));
                let span = if is_title { width } else { (merged + 1).min(width) - column };
                let (mark, range) = marks.get(&(row, column)).cloned().unzip();
                tiles.push(Tile {
                    text: shortened(page.text((row, column)), MAX_CHARS),
                    span,
                    mark,
                    range: range.flatten(),
                });
                column += span;
            }
            (page.rows[row].0, tiles)
        };
        let omission = (kept.len() < page.rows.len() || width < columns).then(|| {
            let all = count(page.rows.len() as u64);
            format!("Drawn: {} of {all} rows, and {width} of {columns} columns. summary.json has every cell.", kept.len())
        });
        let letters = (0..width).map(Page::letters).collect();
        Self { name: page.name(), rows: kept.into_iter().map(tiles).collect(), omission, letters }
    }

    /// Those that it has.
    pub fn marks(&self) -> BTreeSet<Mark> {
        self.rows.iter().flat_map(|it| &it.1).filter_map(|it| it.mark).collect()
    }
}
