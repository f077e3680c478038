//! Figures and lists, as every view writes them.

use std::fmt::Display;

use itertools::Itertools;
use serde::Serialize;
use spillcheck_referee::Assessment;

/// Never rounds to 0% or 100% what is neither.
pub fn percent(share: f64) -> String {
    let tenths = (share * 1000.0).round();
    let tenths = if share > 0.0 && share < 1.0 { tenths.clamp(1.0, 999.0) } else { tenths };
    format!("{}%", tenths / 10.0)
}

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// A number with its noun, which takes an `s`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub fn people(number: usize) -> String {
    format!("{} {}", count(number as u64), if number == 1 { "person" } else { "people" })
}

/// Where a blind guess always wins, there is no advantage to measure.
pub fn has_advantage(assessment: &Assessment) -> bool {
    assessment.baseline < 1.0
}

pub fn advantage_of(assessment: &Assessment) -> String {
    match has_advantage(assessment) {
        true => advantage(assessment.advantage, assessment.advantage_ci),
        false => "undefined".into(),
    }
}

pub fn advantage(advantage: f64, interval: [f64; 2]) -> String {
    // Adding zero turns -0 into 0.
    let short = |number: f64| (number * 1000.0).round() / 1000.0 + 0.0;
    let [low, high] = interval.map(short);
    format!("{:.3} ({low:.3} to {high:.3})", short(advantage))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// How a policy is called throughout a report.
pub fn policy_name(scenario: &str, policy: &str) -> String {
    format!("{policy} on {scenario}")
}

/// The first `most` items and how many are left, or `none`.
pub fn listed(items: &[impl Display], most: usize) -> String {
    match items.split_at(items.len().min(most)) {
        ([], _) => "none".into(),
        (shown, []) => shown.iter().join(", "),
        (shown, rest) => format!("{} and {} more", shown.iter().join(", "), rest.len()),
    }
}

/// Variants of an enum, as its JSON names them.
pub fn variants(variants: &[impl Serialize]) -> String {
    let name = |variant| Some(serde_json::json!(variant).as_str()?.replace('_', " "));
    listed(&variants.iter().filter_map(name).collect_vec(), usize::MAX)
}

/// Such as `q1 - 2 * q2`, from each term's weight and name. A term with no name is a constant.
pub fn weighted_sum<'a>(terms: impl Iterator<Item = (&'a str, String)>, times: char) -> String {
    let mut parts = terms.map(|(weight, name)| {
        let (sign, size) = weight.strip_prefix('-').map_or(('+', weight), |size| ('-', size));
        match (size, name.as_str()) {
            (alone, "") | ("1", alone) => format!("{sign} {alone}"),
            _ => format!("{sign} {size} {times} {name}"),
        }
    });
    parts.join(" ").trim_start_matches("+ ").into()
}

/// Each key with its values, in the order in which the keys first appear.
pub fn grouped<K: PartialEq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
