//! A filter as the attacker sees it: its public parts resolved to rows, its private ones open.

use spillcheck_protocol::{Condition, GameSpec, Name, Predicate};
use spillcheck_table::{RowSet, Table};

pub(crate) enum Shape {
    Rows(RowSet),
    Private(Name, Condition),
    All(Vec<Shape>),
    Any(Vec<Shape>),
}

impl Shape {
    /// The shape of `predicate` among `rows`.
    pub fn of(predicate: Predicate, rows: &RowSet, table: &Table, spec: &GameSpec) -> Self {
        let split = |parts: Vec<Predicate>, join: fn(Vec<Predicate>) -> Predicate| {
            let (public, private) =
                parts.into_iter().partition(|part| spec.is_public_predicate(part));
            let private = Vec::into_iter(private).map(|part| Self::of(part, rows, table, spec));
            private.chain([Self::Rows(join(public).within(table, rows))]).collect()
        };
        match predicate {
            Predicate::Is(name, condition) if !spec.is_public(&name) => {
                Self::Private(name, condition)
            }
            Predicate::Is(..) => Self::Rows(predicate.within(table, rows)),
            Predicate::All(parts) => Self::All(split(parts, Predicate::All)),
            Predicate::Any(parts) => Self::Any(split(parts, Predicate::Any)),
        }
    }

    /// Whether `row` matches, if its private conditions come out as `private` says.
    pub fn holds(&self, row: usize, private: &impl Fn(&Name, &Condition) -> bool) -> bool {
        match self {
            Self::Rows(rows) => rows.contains(row),
            Self::Private(name, condition) => private(name, condition),
            Self::All(parts) => parts.iter().all(|part| part.holds(row, private)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(row, private)),
        }
    }

    /// Those of `rows` that would match if their private cells allowed.
    pub fn could_match(&self, rows: &RowSet) -> RowSet {
        match self {
            Self::Rows(own) => own & rows,
            Self::Private(..) => rows.clone(),
            Self::All(parts) => {
                parts.iter().fold(rows.clone(), |kept, part| part.could_match(&kept))
            }
            Self::Any(parts) => {
                parts.iter().fold(rows.emptied(), |found, part| &found | &part.could_match(rows))
            }
        }
    }

    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }
}
