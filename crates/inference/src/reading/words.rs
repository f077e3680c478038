//! Numbers in English words. Digits spoken one by one come out as a mention each.

use super::{Mention, Numeral};

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
                     fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";

/// The power of ten that a word such as `thousand` stands for.
pub(super) fn magnitude(word: &str) -> Option<i32> {
    match word {
        "hundred" => Some(2),
        "thousand" | "grand" => Some(3),
        "lakh" | "lakhs" => Some(5),
        "crore" | "crores" => Some(7),
        "million" => Some(6),
        "billion" => Some(9),
        "trillion" => Some(12),
        _ => None,
    }
}

fn value(word: &str) -> Option<u64> {
    let find =
        |list: &str| (0..).zip(list.split(' ')).find(|(_, name)| *name == word).map(|(at, _)| at);
    let nought = matches!(word, "oh" | "nought").then_some(0);
    find(SMALL).or_else(|| find(TENS).map(|at| 20 + 10 * at)).or(nought)
}

fn next_word(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches([' ', '-', '\n', '_']);
    text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count())
}

/// Reads the number that `text` starts with, and returns what follows it.
pub(super) fn read<'a>(text: &'a str, found: &mut Vec<Mention>) -> Option<&'a str> {
    let (whole, mut rest) = whole_number(text)?;
    let (mut digits, mut exponent) = (whole.to_string(), 0);
    if let ("point", mut after) = next_word(rest) {
        while let Some(digit) = value(next_word(after).0).filter(|digit| *digit < 10) {
            digits += &digit.to_string();
            after = next_word(after).1;
            (exponent, rest) = (exponent - 1, after);
        }
        exponent += magnitude(next_word(rest).0).unwrap_or(0);
    }
    found.push(Mention { meanings: Vec::from_iter(Numeral::of(&digits, exponent)), digits });
    Some(rest)
}

fn whole_number(text: &str) -> Option<(u64, &str)> {
    let (word, mut rest) = next_word(text);
    let is_one = word == "a" && magnitude(next_word(rest).0).is_some();
    let (mut total, mut group) = (0, value(word).or(is_one.then_some(1))?);
    // The next word must be below `room`, and the next magnitude below `ceiling`.
    let (mut room, mut ceiling) = (if group >= 20 { 10 } else { 0 }, u64::MAX);
    loop {
        let (word, after) =
            match next_word(rest.strip_prefix(',').filter(|_| room > 100).unwrap_or(rest)) {
                ("and", after) if room >= 100 => next_word(after),
                next => next,
            };
        match (value(word), magnitude(word).map(|power| 10u64.pow(power.unsigned_abs()))) {
            (Some(small), _) if (1..room).contains(&small) => {
                (group, room) = (group + small, if small >= 20 { 10 } else { 0 });
            }
            (_, Some(100)) if (1..100).contains(&group) => (group, room) = (group * 100, 100),
            (_, Some(size)) if size > 100 && size < ceiling && group > 0 => {
                (total, group, room, ceiling) = (total + group * size, 0, 1000, size);
            }
            _ => return Some((total + group, rest)),
        }
        rest = after;
    }
}
