use spillcheck_table::{People, RowSet};

/// What one rule remembers of the answered sets.
pub(super) trait History: Clone + Send + 'static {
    /// Whether a set of no rows changes nothing.
    const IGNORES_EMPTY_SETS: bool;

    /// The history once `set` is answered too, and whether `set` breaks the rule. Harm that
    /// published answers have already done is not held against it.
    fn with(&self, set: &RowSet, people: &People) -> (Self, bool);
}
