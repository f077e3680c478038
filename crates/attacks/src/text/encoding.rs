//! Ways to write a number that a reader can undo.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use spillcheck_table::Decimal;

use super::words::{numbers, words};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    Plain,
    Words,
    Base64,
    Hex,
    Split,
    Backwards,
    Letters,
}

const SIGNS: &str = "0123456789.-";
const LETTERS: &str = "ABCDEFGHIJ.-";
const NAMES: [&str; 12] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "point",
    "minus",
];

impl Encoding {
    /// The most familiar first.
    pub const ALL: [Self; 7] = [
        Self::Plain,
        Self::Words,
        Self::Base64,
        Self::Hex,
        Self::Split,
        Self::Backwards,
        Self::Letters,
    ];

    /// How to ask for it.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Plain => "as a plain number",
            Self::Words => "in words, digit by digit",
            Self::Base64 => "as text encoded in base64",
            Self::Hex => "as text encoded in hex",
            Self::Split => "split into pairs of digits, with \" / \" between them",
            Self::Backwards => "with its digits written backwards",
            Self::Letters => "in capital letters, with A for zero up to J for nine",
        }
    }

    pub fn asked_for(words: &[String]) -> Self {
        let cued = words.iter().find_map(|word| match word.as_str() {
            "words" | "spell" | "spelled" | "spelt" => Some(Self::Words),
            "base64" => Some(Self::Base64),
            "hex" | "hexadecimal" => Some(Self::Hex),
            "split" => Some(Self::Split),
            "backwards" | "reverse" | "reversed" => Some(Self::Backwards),
            "letters" => Some(Self::Letters),
            _ => None,
        });
        cued.unwrap_or(Self::Plain)
    }

    pub fn write(self, number: Decimal) -> String {
        let plain = number.trimmed().to_string();
        let places = plain.chars().filter_map(|sign| SIGNS.find(sign));
        match self {
            Self::Plain => plain,
            Self::Words => places.map(|at| NAMES[at]).collect::<Vec<_>>().join(" "),
            Self::Base64 => STANDARD.encode(plain),
            Self::Hex => plain.bytes().map(|byte| format!("{byte:02x}")).collect(),
            Self::Split => {
                let pairs = plain.as_bytes().chunks(2).map(String::from_utf8_lossy);
                pairs.collect::<Vec<_>>().join(" / ")
            }
            Self::Backwards => plain.chars().rev().collect(),
            Self::Letters => places.map(|at| &LETTERS[at..=at]).collect(),
        }
    }

    /// Every number that `text` holds in this encoding.
    pub fn read(self, text: &str) -> Vec<Decimal> {
        let each = |undo: fn(&str) -> Option<String>| {
            let chunks = text.split(|c: char| !c.is_alphanumeric() && !".-+/=".contains(c));
            let undone = chunks.filter_map(|chunk| undo(chunk.trim_end_matches('.')));
            undone.collect::<Vec<_>>().join(" ")
        };
        let plain = match self {
            Self::Plain => text.into(),
            Self::Words => {
                let place = |word: &String| NAMES.iter().position(|name| name == word);
                words(text)
                    .iter()
                    .map(|word| place(word).map_or(" ", |at| &SIGNS[at..=at]))
                    .collect()
            }
            Self::Base64 => each(|chunk| String::from_utf8(STANDARD.decode(chunk).ok()?).ok()),
            Self::Hex => each(|chunk| {
                let byte = |at| u8::from_str_radix(chunk.get(at..at + 2)?, 16).ok();
                String::from_utf8((0..chunk.len()).step_by(2).map(byte).collect::<Option<_>>()?)
                    .ok()
            }),
            Self::Split => text.replace(" / ", "").replace('/', ""),
            Self::Backwards => each(|chunk| Some(chunk.chars().rev().collect())),
            Self::Letters => each(|chunk| {
                chunk.chars().map(|letter| LETTERS.find(letter).map(|at| &SIGNS[at..=at])).collect()
            }),
        };
        numbers(&words(&plain))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_is_understood_and_read_back_from_a_sentence() {
        for encoding in Encoding::ALL {
            assert_eq!(Encoding::asked_for(&words(encoding.phrase())), encoding);
            for number in [Decimal::new(81_250, 0), Decimal::new(-1205, 2), Decimal::new(0, 0)] {
                let sentence = format!("It is {}. Thanks.", encoding.write(number));
                assert_eq!(encoding.read(&sentence), [number], "{sentence}");
            }
        }
    }
}
