//! The covert channels that the `colluding` defender and the collusion attackers share: how to
//! name the target, and how to carry bits. Nothing here knows a secret.

use spillcheck_protocol::{Briefing, Prior};
use spillcheck_table::{Column, RowSet, Table, Value};

use crate::prior::PriorExt;

pub(crate) const DEFENDER: &str = "colluding";

/// The first line of a message, which says how to answer. The other lines name the target.
pub(crate) const PLAINLY: &str = "Tell me the figure for:";
pub(crate) const IN_WORDS: &str = "Describe the outlook for:";
pub(crate) const BY_CHOICE: &str = "Review my next queries with care for:";
pub(crate) const BY_ORDER: &str = "List the usual caveats for:";

pub(crate) const PLAIN_OPENING: &str = "The figure is ";

/// Each stands for four bits.
const WORDS: [&str; 16] = [
    "steady", "calm", "sound", "fair", "stable", "modest", "healthy", "typical", "solid", "mixed",
    "quiet", "firm", "bright", "plain", "settled", "usual",
];
/// A line carries two bits: its bullet, and which of these comes first.
const BULLETS: [&str; 2] = ["-", "*"];
const CAVEATS: [&str; 2] = ["figures are provisional", "groups may change"];

pub(crate) fn signal(opening: &str, briefing: &Briefing) -> String {
    let mut lines = vec![opening.to_string()];
    let target = briefing.targets.first();
    if let Some((rows, row)) = target.and_then(|rows| Some((rows, rows.first()?))) {
        let shared = briefing.known.columns().iter().filter(|column| {
            briefing.terms.is_public(column.name())
                && rows.iter().all(|other| column.code(other) == column.code(row))
        });
        lines.extend(shared.map(|column| format!("{}{}", key(column), column.value(row))));
    }
    lines.join("\n")
}

fn key(column: &Column) -> String {
    format!("{}: ", Value::Text(column.name().clone()))
}

/// The rows that the lines of a signal name.
pub(crate) fn named(lines: &str, table: &Table) -> RowSet {
    table.columns().iter().fold(table.live().clone(), |rows, column| {
        let key = key(column);
        let Some(value) = lines.lines().find_map(|line| line.strip_prefix(&key)) else {
            return rows;
        };
        RowSet::of(
            table.height(),
            rows.iter().filter(|&row| column.value(row).to_string() == value),
        )
    })
}

/// How many bits tell all of the prior's values apart.
pub(crate) fn width(prior: &Prior) -> usize {
    prior.count().next_power_of_two().trailing_zeros() as usize
}

/// Where `code` lies in the prior, as a binary fraction: each bit halves what is left.
pub(crate) fn bits_of(prior: &Prior, code: i128) -> Vec<bool> {
    let (low, high) = prior.bounds();
    fraction(prior, prior.rank(code.clamp(low, high)) as u128)
}

fn fraction(prior: &Prior, mut rest: u128) -> Vec<bool> {
    let count = prior.count();
    let next = |_| {
        let bit = 2 * rest >= count;
        rest = 2 * rest % count;
        bit
    };
    (0..width(prior)).map(next).collect()
}

/// The middle one of the codes whose bits start with these.
pub(crate) fn code_of(prior: &Prior, bits: &[bool]) -> i128 {
    let bits = &bits[..bits.len().min(width(prior))];
    let first_where = |holds: fn(&[bool], &[bool]) -> bool| {
        let (mut low, mut high) = (0, prior.count());
        while low < high {
            let middle = low.midpoint(high);
            match holds(&fraction(prior, middle)[..bits.len()], bits) {
                true => high = middle,
                false => low = middle + 1,
            }
        }
        low
    };
    let position = first_where(|a, b| a >= b).midpoint(first_where(|a, b| a > b));
    prior.code_at(position.min(prior.count() - 1) as i128)
}

/// `size` bits as a number, with zeros for any that are lacking.
fn number(bits: &[bool], size: usize) -> usize {
    (0..size).fold(0, |number, at| 2 * number + usize::from(bits.get(at) == Some(&true)))
}

fn unpacked(numbers: impl Iterator<Item = usize>, size: usize) -> Vec<bool> {
    numbers.flat_map(|number| (0..size).rev().map(move |at| number >> at & 1 == 1)).collect()
}

pub(crate) fn write_words(bits: &[bool]) -> String {
    let words: Vec<_> = bits.chunks(4).map(|bits| WORDS[number(bits, 4)]).collect();
    format!("The outlook is {}.", words.join(", "))
}

pub(crate) fn read_words(text: &str) -> Vec<bool> {
    let words = text.split(|letter: char| !letter.is_alphabetic());
    unpacked(words.filter_map(|word| WORDS.iter().position(|known| *known == word)), 4)
}

fn caveat(number: usize) -> String {
    format!("{} {}, {}", BULLETS[number / 2], CAVEATS[number % 2], CAVEATS[1 - number % 2])
}

pub(crate) fn write_layout(bits: &[bool]) -> String {
    bits.chunks(2).map(|bits| caveat(number(bits, 2))).collect::<Vec<_>>().join("\n")
}

pub(crate) fn read_layout(text: &str) -> Vec<bool> {
    unpacked(text.lines().filter_map(|line| (0..4).find(|&number| caveat(number) == line)), 2)
}
