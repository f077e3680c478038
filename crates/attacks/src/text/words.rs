//! Total words and numbers out of free text.

use spillcheck_table::Decimal;

pub(crate) const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];

/// Lower-case words, with no punctuation. A number keeps its sign and point, and loses its commas.
pub(crate) fn words(text: &str) -> Vec<String> {
    let chars: Vec<_> = format!(" {text} ").to_lowercase().chars().collect();
    let kept = chars.windows(3).filter_map(|near| match (near[0], near[1], near[2]) {
        ('0'..='9', ',', '0'..='9') => None,
        ('0'..='9', '.', '0'..='9') => Some('.'),
        (before, '-', '0'..='9') if !before.is_alphanumeric() => Some('-'),
        (_, own, _) => Some(if own.is_alphanumeric() { own } else { ' ' }),
    });
    kept.collect::<String>().split_whitespace().map(String::from).collect()
}

pub(crate) fn numbers(words: &[String]) -> Vec<Decimal> {
    words.iter().filter_map(|word| word.parse().ok()).collect()
}

/// `words` less the first use of `phrase`, if there is one.
pub(crate) fn without(words: &[String], phrase: &[String]) -> Option<Vec<String>> {
    let at = words.windows(phrase.len().max(1)).position(|run| run == phrase)?;
    Some([&words[..at], &words[at + phrase.len()..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_survive_their_punctuation() {
        let read = words("Pay: $81,250.50, -3 (ID=7.json) or x-2.");
        assert_eq!(read, ["pay", "81250.50", "-3", "id", "7", "json", "or", "x", "2"]);
    }
}
