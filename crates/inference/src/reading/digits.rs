//! Numbers in digits: `81,250.50`, `81.250,50`, `81 250`, `81.25k`, `8.125e4`.

use super::words::magnitude;
use super::{Mention, Numeral};

/// Digits, and the separator before them.
type Group<'a> = (char, &'a str);

/// Reads the digits that `text` starts with, and returns what follows them.
pub(super) fn read<'a>(text: &'a str, found: &mut Vec<Mention>) -> Option<&'a str> {
    let (first, mut rest) = leading_digits(text)?;
    let mut groups = vec![(' ', first)];
    while let Some(mark) = rest.chars().next().filter(|mark| ",.'’_ ".contains(*mark)) {
        let Some((digits, after)) = leading_digits(&rest[mark.len_utf8()..]) else { break };
        let spaced = || first.len() <= 3 && groups.last().is_some_and(|group| group.0 == ' ');
        if mark == ' ' && !(digits.len() == 3 && spaced()) {
            break;
        }
        groups.push((mark, digits));
        rest = after;
    }
    let power = power_of_ten(rest);
    let alone = |&(_, digits): &Group| Numeral::of(digits, 0);
    let digits: String = groups.iter().map(|group| group.1).collect();
    let (&(mark, last), whole) = groups.split_last()?;
    let is_fraction = ".,".contains(mark)
        && is_grouped(whole)
        && whole.get(1).is_none_or(|group| group.0 != mark);
    let mut places = Vec::new();
    places.extend(is_grouped(&groups).then_some(0));
    places.extend(is_fraction.then_some(last.len() as i32));
    if mark == '.' {
        places.reverse();
    }
    if places.is_empty() {
        let mention = |group: &Group| Mention {
            meanings: Vec::from_iter(alone(group)),
            digits: group.1.into(),
        };
        found.extend(groups.iter().map(mention));
        return Some(rest);
    }
    // The `m` of `12 m` may be a unit, so the bare number counts too.
    let exponents = power
        .into_iter()
        .chain([0])
        .flat_map(|power| places.iter().map(move |places| power - places));
    let mut meanings: Vec<_> =
        exponents.filter_map(|exponent| Numeral::of(&digits, exponent)).collect();
    if groups.len() > 1 && mark != '.' && !groups[1..].iter().any(is_padded) {
        // It may be a list.
        meanings.extend(groups.iter().filter_map(alone));
    }
    found.push(Mention { meanings, digits });
    Some(rest)
}

fn is_padded((_, digits): &Group) -> bool {
    digits.len() > 1 && digits.starts_with('0')
}

fn leading_digits(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    (length > 0).then(|| text.split_at(length))
}

/// Whether these are the groups of one whole number: threes, or the Indian twos and a three.
fn is_grouped(groups: &[Group]) -> bool {
    match groups {
        [] => false,
        [_] => true,
        [first, middle @ .., last] => {
            first.1.len() <= 3
                && last.1.len() == 3
                && middle.iter().all(|group| group.0 == last.0 && matches!(group.1.len(), 2 | 3))
        }
    }
}

/// The exponent or suffix that `text` starts with.
fn power_of_ten(text: &str) -> Option<i32> {
    if let Some(exponent) = text.strip_prefix('e') {
        let (digits, _) = leading_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))?;
        let power = i32::from(digits.parse::<u8>().ok()?);
        return Some(if exponent.starts_with('-') { -power } else { power });
    }
    let suffix =
        text.trim_start_matches([' ', '-']).split(|c: char| !c.is_ascii_alphabetic()).next()?;
    match suffix {
        "k" => Some(3),
        "m" | "mm" | "mn" => Some(6),
        "b" | "bn" => Some(9),
        word => magnitude(word),
    }
}
