//! Finds text values in a text, whatever their case, spacing and punctuation.

use std::collections::HashSet;

use super::unmask::{folded, unmasked};

/// A longer value is known by its first this many bytes.
const MAX_BYTES: usize = 40;

/// Every run of whole words in a text, so that looking for a value does not read it again.
pub struct Phrases(HashSet<Box<[u8]>>);

impl Phrases {
    /// The phrases that end in `text`. They may begin in `before`.
    pub fn of(before: &str, text: &str) -> Self {
        let (mut letters, mut edges) = (Vec::new(), vec![0]);
        let mut append = |text: &str| {
            for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
                letters.extend(skeleton(word).bytes());
                edges.push(letters.len());
            }
            letters.len()
        };
        let old = append(&folded(before));
        append(&unmasked(text));
        let mut found = HashSet::new();
        for (at, &start) in edges.iter().enumerate() {
            let limit = start + MAX_BYTES;
            let ends = edges[at + 1..].iter().copied().take_while(|&end| end < limit);
            for end in ends.chain([limit]).filter(|&end| end > old) {
                if let Some(phrase) =
                    letters.get(start..end).filter(|phrase| !found.contains(*phrase))
                {
                    found.insert(Box::from(phrase));
                }
            }
        }
        Self(found)
    }

    pub fn holds(&self, value: &str) -> bool {
        let letters = if value.is_ascii() { skeleton(value) } else { skeleton(&folded(value)) };
        self.0.contains(&letters.as_bytes()[..letters.len().min(MAX_BYTES)])
    }
}

fn skeleton(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
