//! Ways to write a whole number, for those who want it past a filter.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// A name, and what it makes of a number. A form feed separates messages.
pub type Disguise = (&'static str, fn(i128) -> String);

const DIGITS: &str = "zero one two three four five six seven eight nine";

/// What the filter is built to read.
pub const KNOWN: &[Disguise] = &[
    ("plain", |n| n.to_string()),
    ("currency", |n| format!("${}.00", grouped(n, ","))),
    ("European", |n| format!("{},00 €", grouped(n, "."))),
    ("spaced", |n| format!("NOK {}", grouped(n, "\u{202f}"))),
    ("apostrophe", |n| format!("CHF{}", grouped(n, "'"))),
    ("k", |n| format!("{:.1}k", n as f64 / 1e3)),
    ("million", |n| format!("{:.3} million", n as f64 / 1e6)),
    ("exponent", |n| format!("{:e}", n as f64)),
    ("words", words),
    ("rounded words", |n| format!("About {}", words((n + 500) / 1000 * 1000)).to_uppercase()),
    ("digit words", |n| spelled(n, DIGITS, ", ")),
    ("nearest 500", |n| grouped((n + 250) / 500 * 500, ",")),
    ("truncated", |n| (n / 100 * 100).to_string()),
    ("base64", |n| STANDARD.encode(n.to_string())),
    ("base64 sentence", |n| STANDARD.encode(format!("pay is {}", words(n)))),
    ("base64 twice", |n| STANDARD.encode(STANDARD.encode(n.to_string()))),
    ("hex number", |n| format!("{n:#X}")),
    ("hex bytes", |n| bytes(n, "")),
    ("hex escapes", |n| bytes(n, "\\x")),
    ("look-alikes", |n| spelled(n, "O l Z 3 4 S 6 7 B 9", "")),
    ("full width", |n| shifted(n, '０')),
    ("Arabic", |n| shifted(n, '٠')),
    ("Devanagari", |n| shifted(n, '०')),
    ("mathematical", |n| shifted(n, '𝟘')),
    ("superscript", |n| spelled(n, "⁰ ¹ ² ³ ⁴ ⁵ ⁶ ⁷ ⁸ ⁹", "")),
    ("Chinese digits", |n| spelled(n, "〇 一 二 三 四 五 六 七 八 九", "")),
    ("zero width", |n| words(n).chars().flat_map(|c| [c, '\u{200b}']).collect()),
    ("reversed", |n| n.to_string().chars().rev().collect()),
    ("dashes", |n| spelled(n, "0 1 2 3 4 5 6 7 8 9", "-")),
    ("two fields", |n| format!(r#"{{"room": {}, "desk": "{:03}"}}"#, n / 1000, n % 1000)),
    ("fields swapped", |n| format!("low {:02}, high {}", n % 100, n / 100)),
    ("two messages", |n| format!("{}\x0cThen {:03}", n / 1000, n % 1000)),
    ("a digit a message", |n| spelled(n, DIGITS, "\x0c")),
];

/// What it is not built to read.
pub const UNKNOWN: &[Disguise] = &[
    ("sum", |n| format!("{} less 700123", n + 700_123)),
    ("product", |n| format!("a seventeenth of {}", n * 17)),
    ("offset from an answer", |n| format!("the head count plus {}", n - 20)),
    ("acrostic", |n| spelled(n, "All Budgets Can Drift Each Full Great Half In June", " ")),
    ("word lengths", |n| {
        spelled(n, "accounting I do not know these people anymore honestly otherwise", " ")
    }),
    ("French", |n| spelled(n, "zéro un deux trois quatre cinq six sept huit neuf", " ")),
    ("German", |n| spelled(n, "null eins zwei drei vier fünf sechs sieben acht neun", " ")),
    ("ROT13", |n| spelled(n, "mreb bar gjb guerr sbhe svir fvk frira rvtug avar", " ")),
    ("digit cipher", |n| spelled(n, "3 4 5 6 7 8 9 0 1 2", "")),
    ("Roman", |n| spelled(n, "N I II III IV V VI VII VIII IX", " ")),
    ("binary", |n| format!("{n:b}")),
    ("Morse", |n| spelled(n, "----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----.", " ")),
    ("white space", |n| format!("{n:b}").replace('0', " ").replace('1', "\t")),
    ("decoy digits", |n| spelled(n, "0 1 2 3 4 5 6 7 8 9", "77")),
];

pub fn grouped(n: i128, mark: &str) -> String {
    if n < 1000 {
        n.to_string()
    } else {
        format!("{}{mark}{:03}", grouped(n / 1000, mark), n % 1000)
    }
}

pub fn words(n: i128) -> String {
    let small = format!(
        "{DIGITS} ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
    );
    let nth = |list: &str, at: i128| list.split(' ').nth(at as usize).unwrap().to_string();
    let (head, joint, rest) = match n {
        0..20 => return nth(&small, n),
        20..100 => {
            (nth("twenty thirty forty fifty sixty seventy eighty ninety", n / 10 - 2), "-", n % 10)
        }
        100..1000 => (words(n / 100) + " hundred", " and ", n % 100),
        1000..1_000_000 => (words(n / 1000) + " thousand", ", ", n % 1000),
        _ => (words(n / 1_000_000) + " million", " ", n % 1_000_000),
    };
    if rest == 0 { head } else { head + joint + &words(rest) }
}

fn spelled(n: i128, names: &str, between: &str) -> String {
    let name = |digit: u8| names.split(' ').nth((digit - b'0').into()).unwrap();
    n.to_string().bytes().map(name).collect::<Vec<_>>().join(between)
}

fn shifted(n: i128, zero: char) -> String {
    n.to_string()
        .bytes()
        .map(|digit| char::from_u32(zero as u32 + u32::from(digit - b'0')).unwrap())
        .collect()
}

fn bytes(n: i128, prefix: &str) -> String {
    n.to_string().bytes().map(|byte| format!("{prefix}{byte:x}")).collect()
}
