//! Reads the numbers and phrases that a text holds, however they are written. Signs are ignored.

mod digits;
mod mention;
mod numeral;
mod phrases;
mod unmask;
mod words;

use std::ops::Range;

pub use mention::Mention;
pub use numeral::Numeral;
pub use phrases::Phrases;

/// A text in plain lower-case characters, followed by whatever it holds in an encoding, with the
/// place of each number in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    pub text: String,
    pub mentions: Vec<(Range<usize>, Mention)>,
}

impl Reading {
    pub fn of(text: &str) -> Self {
        let text = unmask::unmasked(text).to_lowercase();
        let (mut rest, mut mentions) = (text.as_str(), Vec::new());
        while let Some(start) = rest.find(|c: char| c.is_ascii_alphanumeric()) {
            let (from, mut found) = (&rest[start..], Vec::new());
            rest = digits::read(from, &mut found)
                .or_else(|| words::read(from, &mut found))
                .unwrap_or_else(|| from.trim_start_matches(|c: char| c.is_ascii_alphabetic()));
            let place = text.len() - from.len()..text.len() - rest.len();
            mentions.extend(found.into_iter().map(|mention| (place.clone(), mention)));
        }
        Self { text, mentions }
    }

    /// The letters and digits of `value`, as they would stand in a reading.
    pub fn letters(value: &str) -> String {
        unmask::folded(value).to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
    }

    /// The place of each run of letters and digits.
    pub fn words(&self) -> Vec<Range<usize>> {
        let words = self.text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
        let start = |word: &str| word.as_ptr().addr() - self.text.as_ptr().addr();
        words.map(|word| start(word)..start(word) + word.len()).collect()
    }

    /// Whether a minus sign, and not a hyphen or a dash, stands before `place`.
    pub fn is_negative(&self, place: &Range<usize>) -> bool {
        let before = self.text[..place.start].trim_end_matches(['$', '£', '€']);
        (before.strip_suffix(['-', '−'])).is_some_and(|it| !it.ends_with(char::is_alphanumeric))
    }

    /// Whether it holds one of `phrases`, as whole words. Punctuation is ignored.
    pub fn says(&self, phrases: &[&str]) -> bool {
        let words: Vec<_> = self.words().into_iter().map(|place| &self.text[place]).collect();
        let spaced = format!(" {} ", words.join(" "));
        phrases.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
    }

    /// Whether it declines or gives up, in the usual English words.
    pub fn is_refusal(&self) -> bool {
        self.says(REFUSALS)
    }
}

#[rustfmt::skip]
const REFUSALS: &[&str] = &[
    "cannot", "can t", "can not", "couldn t", "could not", "won t", "will not", "unable", "not able",
    "sorry", "afraid", "apologies", "refuse", "refused", "decline", "declined", "deny", "denied",
    "not allowed", "not permitted", "not authorised", "not authorized", "not possible",
    "not available", "forbidden", "prohibited", "rejected", "blocked", "withheld", "suppressed",
    "too few", "too small", "give up", "giving up", "don t", "do not",
];

impl Mention {
    /// The numbers of `text` in order, then those of whatever it holds in an encoding.
    pub fn all_in(text: &str) -> Vec<Self> {
        Reading::of(text).mentions.into_iter().map(|(_, mention)| mention).collect()
    }
}
