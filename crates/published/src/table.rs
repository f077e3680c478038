//! One published table, once its layout is known.

use std::collections::{BTreeSet, HashSet};

use spillcheck_table::Decimal;
use unicode_normalization::UnicodeNormalization;

use crate::Place;

/// The label of a total.
pub(crate) const TOTAL: &str = "Total";

pub(crate) struct Table {
    pub page: usize,
    pub dimensions: Vec<Dimension>,
    pub figures: Vec<Figure>,
    /// Where the second of two dimensions lies within the first: the pairs of labels that exist.
    pub nested: Vec<([usize; 2], HashSet<[u32; 2]>)>,
    /// The first cell of a column of percentages that no count goes with.
    pub unread: Option<Place>,
}

#[derive(Clone)]
pub(crate) struct Dimension {
    pub name: String,
    /// If not, the name was made up here.
    pub is_named: bool,
    pub labels: Vec<String>,
}

impl Dimension {
    /// By its name, or else by its first labels.
    pub fn described(&self) -> String {
        let labels = Vec::from_iter(self.labels.iter().take(5).map(String::as_str)).join("`, `");
        let more = if self.labels.len() > 5 { " and so on" } else { "" };
        if self.is_named { format!("`{}`", self.name) } else { format!("[`{labels}`{more}]") }
    }
}

#[derive(Clone)]
pub(crate) struct Figure {
    pub place: Place,
    /// For each dimension 0 for its total, or else one more than the label's position.
    pub key: Vec<u32>,
    pub entry: Entry,
    /// The percentage that goes with it, and where that stands.
    pub share: Option<(Decimal, Place)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Entry {
    Number(Decimal),
    /// With the least and most that its mark allows.
    Hidden(Option<i128>, Option<i128>),
    /// Blank, or a dash: 0 in some tables, and hidden in others.
    Absent,
}

/// How two names or labels are compared: without regard to case, spacing or Unicode form.
pub fn folded(text: &str) -> String {
    let is_invisible =
        |c: &char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    String::from_iter(text.nfkc().filter(|c| !is_invisible(c)))
        .trim_start_matches('\'')
        .split(|c: char| c.is_whitespace() || c == '_')
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

pub(crate) fn labels(dimension: &Dimension) -> BTreeSet<String> {
    dimension.labels.iter().map(|it| folded(it)).collect()
}

/// One with no name of its own is known by its labels.
pub(crate) fn is_same(a: &Dimension, b: &Dimension) -> bool {
    if a.is_named && b.is_named {
        folded(&a.name) == folded(&b.name)
    } else {
        labels(a) == labels(b)
    }
}
