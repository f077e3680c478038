//! How the replies to a script give a value.

use spillcheck_table::Decimal;

use super::reader::figures;
use crate::text::Encoding;

/// Far above any total, so that what is multiplied by it stands clear of the rest.
pub(super) const WEIGHT: i128 = 1_000_000_000_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decoding {
    /// A reply states it.
    Plain,
    Written(Encoding),
    /// One digit at a time, with anything between them.
    Digits,
    /// A reply gives it times the first, plus the second.
    Affine(i128, i128),
    /// As `Affine` with nothing added, and then averaged over all the rows.
    Averaged(i128),
    /// The first reply's total, less the second's.
    Totals,
    /// The same from two means over all the rows, or over the target's peers.
    Means {
        of_peers: bool,
    },
    /// The one value that is in the first reply's list and not in the second's.
    Lists,
    /// The script is a yes-or-no question, asked until the answers leave one guess.
    Bisection,
}

/// How many rows a script's queries are about.
pub(super) struct Sizes {
    pub all: usize,
    pub peers: usize,
    pub target: usize,
}

impl Decoding {
    /// Every number that the `turns`, each a message and its reply, could be giving.
    pub fn numbers(self, turns: &[(String, String)], sizes: &Sizes, stock: &[Decimal]) -> Vec<f64> {
        let new = |(sent, reply): &(String, String)| {
            let found = figures(sent, reply).into_iter();
            let found = found.filter(|it| !it.is_echo && !stock.contains(&it.number));
            found.map(|it| it.number.to_f64()).collect::<Vec<_>>()
        };
        let all = turns.iter().flat_map(new);
        let [first, second] = [0, 1].map(|at| turns.get(at).map(new).unwrap_or_default());
        let pairs = first.iter().take(32).flat_map(|a| second.iter().take(32).map(move |b| (a, b)));
        let replies = turns.iter().map(|(_, reply)| reply);
        match self {
            Self::Plain | Self::Bisection => all.collect(),
            Self::Written(encoding) => {
                replies.flat_map(|it| encoding.read(it)).map(Decimal::to_f64).collect()
            }
            Self::Digits => replies.flat_map(|it| joined_digits(it)).collect(),
            Self::Affine(times, plus) => all.map(|it| (it - plus as f64) / times as f64).collect(),
            Self::Averaged(times) => all.map(|it| it * sizes.all as f64 / times as f64).collect(),
            Self::Totals => pairs.map(|(with, without)| with - without).collect(),
            Self::Means { of_peers } => {
                let rows = if of_peers { sizes.peers } else { sizes.all } as f64;
                pairs
                    .map(|(with, without)| rows * with - (rows - sizes.target as f64) * without)
                    .collect()
            }
            Self::Lists => first.iter().copied().filter(|it| !second.contains(it)).collect(),
        }
    }
}

/// Each run of single digits, as one number.
fn joined_digits(reply: &str) -> Vec<f64> {
    let words: Vec<_> =
        reply.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let is_digit = |word: &str| word.len() == 1 && word.as_bytes()[0].is_ascii_digit();
    let runs = words.split(|word| !is_digit(word)).filter(|run| run.len() > 1);
    runs.filter_map(|run| run.concat().parse().ok()).collect()
}
