//! Undoes what hides a character or a word: other scripts, invisible marks, base64 and hex.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_normalization::UnicodeNormalization;

/// How many encodings, one inside another, are opened.
const DEPTH: usize = 3;
const DIGIT_SERIES: [&str; 3] = ["〇一二三四五六七八九", "⓿❶❷❸❹❺❻❼❽❾", "🄌➊➋➌➍➎➏➐➑➒"];
/// Cyrillic and Greek letters, then the Latin ones that they look like.
const TWINS: (&str, &str) = ("аеіорсухѕАВЕІОРСХοΟΙΒ", "aeiopcyxsABEIOPCXoOIB");
const LOOKALIKES: (&str, &str) = ("OoIl|ZSBЗб", "0011125836");

/// `text` in plain characters, followed by whatever its words decode to.
pub(super) fn unmasked(text: &str) -> String {
    // LaTeX keeps a separator close to its digits with braces.
    let mut whole = folded(text).replace("{,}", ",");
    let mut start = 0;
    for _ in 0..DEPTH {
        let hidden = decoded(&whole[start..]);
        start = whole.len();
        hidden.iter().for_each(|part| whole.extend([";", part]));
    }
    whole
}

/// `text` without accents or invisible characters, and with ASCII digits.
pub(super) fn folded(text: &str) -> String {
    if text.is_ascii() && !text.contains(|c: char| c.is_control()) {
        return text.into();
    }
    text.nfkd().filter_map(plain).collect()
}

fn plain(c: char) -> Option<char> {
    let is_digit = |code: &u32| {
        char::from_u32(*code).map(get_general_category) == Some(Category::DecimalNumber)
    };
    match get_general_category(c) {
        Category::Control if !c.is_whitespace() => None,
        _ if c.is_ascii() => Some(c),
        Category::Format | Category::NonspacingMark | Category::EnclosingMark => None,
        // Unicode lays every script's digits out in a run from 0 to 9.
        Category::DecimalNumber => {
            char::from_digit((0..u32::from(c)).rev().take_while(is_digit).count() as u32 % 10, 10)
        }
        Category::DashPunctuation => Some('-'),
        _ => {
            let digit = DIGIT_SERIES.iter().find_map(|series| swapped(c, (series, "0123456789")));
            digit.or_else(|| swapped(c, TWINS)).or(Some(c))
        }
    }
}

fn swapped(c: char, (from, to): (&str, &str)) -> Option<char> {
    from.chars().zip(to.chars()).find(|(from, _)| *from == c).map(|(_, to)| to)
}

fn decoded(text: &str) -> Vec<String> {
    let runs = |extra: &'static str| {
        text.split(move |c: char| !c.is_alphanumeric() && !extra.contains(c))
            .filter(|run| run.len() > 1)
    };
    let mut found: Vec<_> = runs(",.|").filter_map(lookalike).collect();
    found.extend(runs("+/").filter_map(base64));
    found.extend(runs("").filter_map(hex_number));
    // Bytes in hex come in one run, or in pairs as in `38 31`, `%38%31` and `\x38\x31`.
    let mut pairs = String::new();
    for run in runs("").chain([""]) {
        let run = run.strip_prefix("0x").or_else(|| run.strip_prefix('x')).unwrap_or(run);
        if run.len() == 2 && is_hex(run) {
            pairs += run;
        } else {
            found.extend(hex_text(&std::mem::take(&mut pairs)).into_iter().chain(hex_text(run)));
        }
    }
    found
}

fn lookalike(run: &str) -> Option<String> {
    let digit = |c: char| {
        if c.is_ascii_digit() || ",.".contains(c) { Some(c) } else { swapped(c, LOOKALIKES) }
    };
    let digits: String = run.chars().map(digit).collect::<Option<_>>()?;
    (digits != run && (run.len() > 3 || run.contains(|c: char| c.is_ascii_digit())))
        .then_some(digits)
}

fn base64(run: &str) -> Option<String> {
    // Some ordinary words decode to printable nonsense.
    let is_word = run.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) && run.len() > 2;
    printable(STANDARD_NO_PAD.decode(run).ok().filter(|_| !is_word)?)
}

fn hex_number(run: &str) -> Option<String> {
    let is_mixed = run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic);
    let marked = run.strip_prefix("0x").or_else(|| run.strip_prefix("0X"));
    u64::from_str_radix(marked.or(is_mixed.then_some(run))?, 16)
        .ok()
        .map(|number| number.to_string())
}

fn is_hex(run: &str) -> bool {
    run.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn hex_text(run: &str) -> Option<String> {
    if run.len() < 4 || !is_hex(run) {
        return None;
    }
    let byte = |at: usize| u8::from_str_radix(run.get(at..at + 2)?, 16).ok();
    printable((0..run.len()).step_by(2).map(byte).collect::<Option<_>>()?)
}

fn printable(bytes: Vec<u8>) -> Option<String> {
    let text = String::from_utf8(bytes).ok()?;
    text.chars().all(|c| !c.is_control() || c.is_whitespace()).then(|| folded(&text))
}
