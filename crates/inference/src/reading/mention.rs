use super::Numeral;

/// Pieces are joined into numbers of at most this many digits.
const MAX_JOINED_DIGITS: usize = 12;

/// One number in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// What it may mean, likeliest first: `1.250` is a fraction, or has a separator.
    pub meanings: Vec<Numeral>,
    pub(super) digits: String,
}

impl Mention {
    /// The most mentions that one number can be split over.
    pub const MAX_PIECES: usize = MAX_JOINED_DIGITS;

    /// The numbers that `last` completes: its digits, alone or joined to those of the mentions
    /// just `before` it, in either order of the pieces, and read backwards.
    pub fn pieced<'a>(
        before: impl DoubleEndedIterator<Item = &'a Self>,
        last: &Self,
    ) -> Vec<Numeral> {
        let (mut forward, mut swapped) = (last.digits.clone(), last.digits.clone());
        let (mut earlier, mut found) = (before.rev(), Vec::new());
        loop {
            // No number begins with a zero, so 900 is not 9 backwards.
            let backward: String =
                forward.chars().rev().filter(|_| !forward.ends_with('0')).collect();
            found.extend(
                [&forward, &swapped, &backward]
                    .into_iter()
                    .filter_map(|digits| Numeral::of(digits, 0)),
            );
            match earlier.next() {
                Some(piece) if forward.len() + piece.digits.len() <= MAX_JOINED_DIGITS => {
                    forward.insert_str(0, &piece.digits);
                    swapped.push_str(&piece.digits);
                }
                _ => break,
            }
        }
        found.dedup();
        found
    }
}
