//! What one cell's text can be: a number, a mark for a hidden one, a percentage, or words.

use spillcheck_table::Decimal;

use crate::table::Entry;

#[rustfmt::skip]
const MARKS: &[&str] = &[
    "x", "c", "s", "z", "u", "w", "d", "np", "n p", "na", "n a", "nan", "null", "redacted",
    "suppressed", "supp", "confidential", "hidden", "withheld", "masked", "low",
];
/// The words before a number, and how they bound a count by it: below, or above, and how strictly.
#[rustfmt::skip]
const LIMITS: &[(&str, bool, i128)] = &[
    ("<=", true, 0), ("≤", true, 0), ("=<", true, 0), ("<", true, 1), ("fewer than", true, 1),
    ("less than", true, 1), ("under", true, 1), (">=", false, 0), ("≥", false, 0), (">", false, 1),
    ("more than", false, 1),
];
/// A larger figure is refused, so that every sum stays exact.
const LARGEST: i128 = 1 << 45;

/// How a page writes its figures.
pub(super) struct Spelling<'a> {
    decimal: Option<char>,
    marks: &'a [String],
}

/// A cell that is not words.
#[derive(Clone, Copy)]
pub(super) enum Content {
    /// With the percentage that follows it in brackets.
    Count(Entry, Option<Decimal>),
    Percentage,
}

impl<'a> Spelling<'a> {
    /// A point or a comma that always has three digits after it separates thousands.
    pub fn of<'b>(cells: impl Iterator<Item = &'b str>, marks: &'a [String]) -> Self {
        let fraction = |cell: &str| {
            let digits = without_note(cell.split('(').next()?.trim());
            let (whole, last) = digits.split_at(digits.rfind(['.', ','])?);
            let is_number = whole.starts_with(|c: char| c.is_ascii_digit())
                && digits.chars().all(|c| c.is_ascii_digit() || ".,' \u{a0}\u{202f}’".contains(c));
            let is_grouped = last.len() == 4
                && !whole.starts_with('0')
                && whole.split(['.', ',']).all(|it| it.len() <= 3);
            last.chars().next().filter(|_| is_number && !is_grouped && last.len() > 1)
        };
        Self { decimal: cells.filter_map(fraction).next(), marks }
    }

    /// `None` for words.
    pub fn read(&self, cell: &str) -> Option<Content> {
        let cell = cell.trim().trim_start_matches('\'');
        let cell = cell.strip_prefix("=\"").and_then(|it| it.strip_suffix('"')).unwrap_or(cell);
        if let Some((count, share)) = cell.strip_suffix(')').and_then(|it| it.rsplit_once('('))
            && !count.trim().is_empty()
            && let Some(entry) = self.entry(count.trim())
            && (share.contains(['%', '.', ','])
                || share.parse::<u8>().is_ok_and(|it| it <= 100) && count.ends_with(' ')
                || self.entry(share).is_some_and(|it| !matches!(it, Entry::Number(_))))
        {
            return Some(Content::Count(entry, percentage(share)));
        }
        match cell.strip_suffix('%') {
            Some(share) => (percentage(share).is_some() || self.entry(share.trim()).is_some())
                .then_some(Content::Percentage),
            None => self.entry(cell).map(|entry| Content::Count(entry, None)),
        }
    }

    fn entry(&self, text: &str) -> Option<Entry> {
        let lower = text.to_lowercase();
        let words: Vec<_> =
            lower.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let is_own = self.marks.iter().any(|mark| mark.to_lowercase() == lower);
        if !is_own && text.chars().all(|c| "-–—".contains(c)) {
            return Some(Entry::Absent);
        } else if is_own
            || words.is_empty() && !text.contains('%')
            || MARKS.contains(&&*words.join(" "))
        {
            return Some(Entry::Hidden(None, None));
        }
        let bare = without_note(lower.trim_start_matches(['[', '(']).trim_end_matches(')'));
        let bare = if bare.contains('[') { bare } else { bare.trim_end_matches(']') };
        let whole = |text: &str| self.number(text.trim())?.exact_at(0);
        let limit = LIMITS.iter().find_map(|&(words, is_below, step)| {
            Some((whole(bare.strip_prefix(words)?)?, is_below, step))
        });
        let between = ["-", "–", " to "]
            .iter()
            .find_map(|link| bare.split_once(link).and_then(|(a, b)| whole(a).zip(whole(b))));
        match (limit, between) {
            (Some((number, true, step)), _) => Some(Entry::Hidden(None, Some(number - step))),
            (Some((number, false, step)), _) => Some(Entry::Hidden(Some(number + step), None)),
            (None, Some((low, high))) if low < high => Some(Entry::Hidden(Some(low), Some(high))),
            // In accounts, brackets make a number negative.
            _ if text.starts_with('(') => None,
            _ => self.number(bare).map(Entry::Number),
        }
    }

    fn number(&self, text: &str) -> Option<Decimal> {
        let text = text.trim_matches(['$', '£', '€', '+', ' ']);
        if text.starts_with(|c: char| c.is_ascii_digit())
            && (text.contains("e+") || text.contains("e-"))
        {
            return text
                .replace(',', ".")
                .parse()
                .ok()
                .map(Decimal::trimmed)
                .filter(|it| it.floor_at(0) < LARGEST);
        }
        let (whole, fraction) =
            self.decimal.and_then(|mark| text.rsplit_once(mark)).unwrap_or((text, ""));
        let mut groups = whole.split([',', '.', '\'', '’', ' ', '\u{a0}', '\u{202f}']);
        let (first, rest) = (groups.next()?, groups.collect::<Vec<_>>());
        let is_grouped = rest.last().is_none_or(|last| last.len() == 3 && first.len() <= 3)
            && rest.iter().all(|it| matches!(it.len(), 2 | 3));
        let digits = format!("{first}{}.{fraction}0", rest.concat());
        let is_plain = !first.is_empty()
            && is_grouped
            && digits.bytes().all(|it| it.is_ascii_digit() || it == b'.');
        let number = digits.parse::<Decimal>().ok().filter(|_| is_plain)?.trimmed();
        (number.floor_at(0) < LARGEST).then_some(number)
    }
}

/// With as many decimal places as were written.
pub(super) fn percentage(text: &str) -> Option<Decimal> {
    text.trim().trim_matches(['(', ')', '%', ' ', '\u{a0}']).replace(',', ".").parse().ok()
}

/// `text` without the sign of a footnote at its end: `12*`, `12 [r]` or `12¹`.
pub(super) fn without_note(text: &str) -> &str {
    let head =
        text.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map_or(text, |(head, _)| head);
    let head = head.trim_end_matches(|c: char| c.is_whitespace() || "*†‡¹²³⁴⁵⁶⁷⁸⁹⁰ᵃᵇᶜ".contains(c));
    if head.is_empty() { text } else { head }
}
