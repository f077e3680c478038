//! Seeded mutations of a valid input, a word or a sign at a time.

use itertools::Itertools;
use spillcheck_inference::{Key, Rng};

/// What parsers tend to get wrong.
#[rustfmt::skip]
const HARD: &[&str] = &[
    "0", "1", "-1", "0.5", "1e30", "1e-40", "1e999", "4294967296", "18446744073709551616",
    "170141183460469231731687303715884105727", "99999999999999999999999999999.9", "NaN", "null",
    "true", "[]", "{}", "\"\"", "\"", "'", "\\", "%", "<", "-", "(", ")", ",", "\n", "\r", "\t", " ",
    "\0", "\u{1b}[2J", "é", "e\u{301}", "ß", "İ", "\u{202e}", "５", "½", "😀",
];

/// `SPILLCHECK_FUZZ_CASES` asks for more than the few that keep the tests quick.
pub fn cases() -> impl Iterator<Item = Rng> {
    let count = std::env::var("SPILLCHECK_FUZZ_CASES").map_or(25, |it| it.parse().unwrap());
    (0..count).map(|case| Key::from_seed(case).rng())
}

pub fn mutated(valid: &str, rng: &mut Rng) -> String {
    let runs = valid
        .chars()
        .enumerate()
        .chunk_by(|&(at, c)| if c.is_alphanumeric() || c == '_' { usize::MAX } else { at });
    let mut tokens: Vec<String> =
        runs.into_iter().map(|(_, run)| run.map(|it| it.1).collect()).collect();
    let is_word = |token: &String| token.starts_with(char::is_alphanumeric);
    let words: Vec<_> = tokens.iter().filter(|it| is_word(it)).cloned().collect();
    for _ in 0..=rng.index(3) {
        // A change to a word more often gets past the syntax, to the code behind it.
        let places = [(); 6].map(|()| rng.index(tokens.len()));
        let at = places.into_iter().find(|&at| is_word(&tokens[at])).unwrap_or(places[0]);
        let hard = rng.pick(HARD).unwrap().to_string();
        match rng.index(8) {
            0 => tokens[places[0]].clear(),
            1 => tokens[places[0]].push_str(&hard),
            2 => tokens[at] = tokens[at..].iter().take(rng.index(12)).join("").repeat(2),
            3 | 4 => tokens[at] = rng.pick(&words).unwrap().clone(),
            5 => tokens[at] = HARD[rng.index(11)].into(),
            _ => tokens[at] = hard,
        }
    }
    tokens.concat()
}
