//! Whose value a number in a reply is. A reply can be laid out in several ways, and each is tried.

use super::names::Named;
use super::values::Stated;

#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// "Ann: 81,000", a table, or a record over several lines.
    NameFirst,
    /// "81,000 (Ann)".
    ValueFirst,
    /// A row that begins with its id, and has other numbers that could be ids.
    Row,
    /// A list of names, and a list of values in the same order.
    TwoLists,
    /// It all answers the question, whoever else is named.
    Answer,
}

impl Layout {
    pub const ALL: [Self; 5] =
        [Self::NameFirst, Self::ValueFirst, Self::Row, Self::TwoLists, Self::Answer];

    /// The person of each value. `subject` is whom the conversation is about, and `rows` are the
    /// places where a line or a record begins.
    pub fn tie(
        self,
        values: &[Stated],
        names: &[Named],
        subject: Option<usize>,
        rows: &[usize],
    ) -> Vec<Option<usize>> {
        let first_from = |at: usize| names.partition_point(|name| name.place.start < at);
        let person = |at: usize| names.get(at).map(|name| name.person);
        let tie = |(position, value): (usize, &Stated)| {
            // The numbers of a row with commas between them all have one place.
            let before = first_from(value.place.start + 1);
            match self {
                Self::NameFirst => before.checked_sub(1).and_then(person).or(subject),
                Self::ValueFirst => person(first_from(value.place.end)),
                Self::Row => {
                    let row = rows[..rows.partition_point(|&it| it <= value.place.start)].last();
                    person(first_from(*row?))
                }
                Self::TwoLists => person(position).filter(|_| names.len() == values.len()),
                Self::Answer => subject,
            }
        };
        values.iter().enumerate().map(tie).collect()
    }
}
