/// What cannot be seen in the tables themselves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Every figure is the nearest multiple of this.
    pub rounding: Option<u64>,
    /// A count from 1 to one below this is small.
    pub min_count: u64,
    /// Default: as each file or sheet shows.
    pub zeros: Option<Zeros>,
    /// More labels that mark a total. With any, no other label is suspected of being one.
    pub totals: Vec<String>,
    /// More marks of a hidden cell.
    pub marks: Vec<String>,
    /// Each table is about other people, whatever its dimensions are called.
    pub apart: bool,
    /// Dimensions, each by its name or a label, that are no other under new labels.
    pub distinct: Vec<String>,
    /// List every cell of the full cross of linked tables, in place of the hidden ones.
    pub inner: bool,
    /// Find only which cells leak, and not every range.
    pub(crate) is_for_leaks: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (rounding, zeros, totals, marks, apart, distinct, inner) = Default::default();
        Self {
            rounding,
            min_count: 5,
            zeros,
            totals,
            marks,
            apart,
            distinct,
            inner,
            is_for_leaks: false,
        }
    }
}

/// Whether a count of 0 is published as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zeros {
    /// So a hidden cell is at least 1.
    Shown,
    Hidden,
}

/// Hears how long work is getting on.
pub trait Progress {
    /// So many cells are about to be worked on.
    fn begin(&self, _label: &str, _cells: u64) {}
    fn advance(&self) {}
}

impl Progress for () {}
