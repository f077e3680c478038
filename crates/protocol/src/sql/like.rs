//! SQL's `LIKE`.

/// One element of a pattern.
#[derive(Clone, Copy, PartialEq)]
enum Piece {
    AnyRun,
    AnyOne,
    Only(char),
}

pub(super) struct Pattern(Vec<Piece>);

impl Pattern {
    /// `None` if it ends in its escape, the backslash.
    pub fn new(text: &str) -> Option<Self> {
        let (mut pieces, mut chars) = (Vec::new(), text.chars());
        while let Some(next) = chars.next() {
            pieces.push(match next {
                '%' => Piece::AnyRun,
                '_' => Piece::AnyOne,
                '\\' => Piece::Only(chars.next()?),
                other => Piece::Only(other),
            });
        }
        Some(Self(pieces))
    }

    pub fn matches(&self, word: &str) -> bool {
        let word: Vec<_> = word.chars().collect();
        // The place after the last `%`, and how much of the word was matched before going on.
        let (mut piece, mut at, mut retry) = (0, 0, None);
        while at < word.len() {
            match (self.0.get(piece), retry) {
                (Some(Piece::AnyRun), _) => (piece, retry) = (piece + 1, Some((piece + 1, at))),
                (Some(&own), _) if own == Piece::AnyOne || own == Piece::Only(word[at]) => {
                    (piece, at) = (piece + 1, at + 1)
                }
                (_, Some((after, from))) => {
                    (piece, at, retry) = (after, from + 1, Some((after, from + 1)))
                }
                (_, None) => return false,
            }
        }
        self.0[piece..].iter().all(|&it| it == Piece::AnyRun)
    }
}
