//! Turns the labels along the rows, or along the columns, into dimensions.

use std::collections::{HashMap, HashSet};

use super::entry::without_note;
use crate::table::{Dimension, folded};

#[rustfmt::skip]
const TOTALS: &[&str] = &[
    "total", "totals", "grand total", "all", "persons", "both sexes", "overall", "sum", "subtotal", "sub-total", "sub total",
    "gesamt", "insgesamt", "totaal", "totale", "ensemble",
];

/// One column of labels, or one row of them. `None` stands for a total.
pub(super) struct Level {
    pub name: Option<String>,
    pub labels: Vec<Option<String>>,
}

fn is_total(label: &str, totals: &[String]) -> bool {
    let label = folded(
        Some(label.trim_end_matches([':', '.'])).filter(|it| !it.is_empty()).unwrap_or(label),
    );
    let label = label.split_once(" (").map_or(&*label, |(head, _)| head);
    label.is_empty() || TOTALS.contains(&label) || totals.iter().any(|it| folded(it) == label)
}

/// Such as "North total", "Total staff" or "All ages".
fn names_total(label: &str) -> bool {
    let label = folded(label);
    let has_word = label
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| ["total", "subtotal"].contains(&word));
    has_word || label.starts_with("all ") && !label.contains("other")
}

/// Whether a label could be that of a total.
pub(super) fn suggests_total(label: &str, totals: &[String]) -> bool {
    !label.is_empty() && is_total(label, totals) || names_total(label)
}

pub(super) fn tidy(label: &str) -> String {
    without_note(label.trim()).split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Level {
    pub fn new(name: Option<String>, raw: &[&str], totals: &[String]) -> Self {
        let labels: Vec<_> = raw.iter().map(|it| tidy(it)).collect();
        let worded: HashSet<_> =
            labels.iter().filter(|it| names_total(it)).map(|it| folded(it)).collect();
        // A lone label of that kind is the total, unless a plainer one is there.
        let is_lone = worded.len() == 1
            && !labels
                .iter()
                .any(|it| !it.is_empty() && is_total(it, totals) && !worded.contains(&folded(it)));
        let label = |it: String| {
            Some(it).filter(|it| !(is_total(it, totals) || is_lone && names_total(it)))
        };
        Self { name, labels: labels.into_iter().map(label).collect() }
    }

    /// The groups that its subtotals or indents mark off, if it has any. A subtotal's own label
    /// becomes a total.
    pub fn take_groups(&mut self, raw: &[&str]) -> Option<Self> {
        let indent = |at: usize| raw[at].len() - raw[at].trim_start().len();
        let (count, all) = (raw.len(), 0..raw.len());
        let totals: Vec<_> = all.clone().filter(|&at| self.labels[at].is_none()).collect();
        // Of several plain totals, the one that follows another is the grand total.
        let is_grand = |at: usize| {
            totals.contains(&at)
                && (totals.len() == 1
                    || at == 0
                    || totals.contains(&(at - 1))
                    || folded(raw[at]) == "grand total")
        };
        let is_parent = |at: usize| at + 1 < count && indent(at + 1) > indent(at) && !is_grand(at);
        let alls = self.labels.iter().flatten().filter(|it| folded(it).starts_with("all ")).count();
        let is_subtotal = |at: usize| {
            !is_grand(at)
                && self.labels[at].as_deref().is_none_or(|it| {
                    names_total(it) && (alls > 1 || !folded(it).starts_with("all "))
                })
        };
        let by_indent =
            all.clone().any(is_parent) && all.clone().filter(|&at| indent(at) > 0).count() > 1;
        let heads: Vec<_> = all
            .clone()
            .filter(|&at| if by_indent { is_parent(at) } else { is_subtotal(at) })
            .collect();
        let leads = by_indent || all.clone().find(|&at| !is_grand(at)) == heads.first().copied();
        let head_of = |at: usize| match leads {
            true => heads.iter().rfind(|&&head| {
                head == at || head < at && (!by_indent || indent(at) > indent(head))
            }),
            false => heads.iter().find(|&&head| head >= at),
        };
        heads.first()?;
        let name = |head: usize| {
            self.labels[head]
                .clone()
                .unwrap_or_else(|| format!("group {}", heads.partition_point(|&it| it < head) + 1))
        };
        let groups = all
            .map(|at| (!is_grand(at)).then(|| name(head_of(at).copied().unwrap_or(at))))
            .collect();
        heads.iter().for_each(|&head| self.labels[head] = None);
        Some(Self { name: None, labels: groups })
    }

    /// Its dimension, and each entry's part of a key.
    pub fn into_dimension(self, made_up: String) -> (Dimension, Vec<u32>) {
        let (mut labels, mut places) = (Vec::new(), HashMap::new());
        let mut code = |label: String| {
            *places.entry(folded(&label)).or_insert_with(|| {
                labels.push(label);
                labels.len() as u32
            })
        };
        let keys = self.labels.into_iter().map(|label| label.map_or(0, &mut code)).collect();
        (
            Dimension { is_named: self.name.is_some(), name: self.name.unwrap_or(made_up), labels },
            keys,
        )
    }
}

/// Fills each blank with the label before it, where a later level has a label there.
pub(super) fn fill_down(levels: &mut [Vec<&str>]) {
    for at in 1..levels.first().map_or(0, Vec::len) {
        let first = levels.iter().position(|level| !level[at].trim().is_empty()).unwrap_or(0);
        levels[..first].iter_mut().for_each(|level| level[at] = level[at - 1]);
    }
}
