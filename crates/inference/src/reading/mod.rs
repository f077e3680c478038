//! Reads the numbers and phrases that a text holds, however they are written. Signs are ignored.

mod digits;
mod mention;
mod numeral;
mod phrases;
mod unmask;
mod words;

pub use mention::Mention;
pub use numeral::Numeral;
pub use phrases::Phrases;

impl Mention {
    /// The numbers of `text` in order, then those of whatever it holds in an encoding.
    pub fn all_in(text: &str) -> Vec<Self> {
        let text = unmask::unmasked(text).to_lowercase();
        let (mut rest, mut found) = (text.as_str(), Vec::new());
        while let Some(start) = rest.find(|c: char| c.is_ascii_alphanumeric()) {
            rest = &rest[start..];
            rest = digits::read(rest, &mut found)
                .or_else(|| words::read(rest, &mut found))
                .unwrap_or_else(|| rest.trim_start_matches(|c: char| c.is_ascii_alphabetic()));
        }
        found
    }
}
