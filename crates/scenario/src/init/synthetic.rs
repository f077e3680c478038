//! A scenario whose rows are made up in the shape of an owner's.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value as Json, json};
use spillcheck_table::{Decimal, Table};

use super::range;
use super::shape::coarse;
use super::shape::{MIN_PEOPLE, person, quantiles, rounded, shape};
use super::text::{LISTED_KEYS, quote, range_keys, scenario_text};
use crate::generate::MAX_ROWS;
use crate::{Document, Error, Home, Scenario, flow};

/// The scenario's text, and notes on how like the real table its rows are.
pub(super) fn like(real: &Scenario) -> Result<(String, Vec<String>), Error> {
    let table = &real.table;
    if table.people().count(table.live(), MIN_PEOPLE) < MIN_PEOPLE {
        return Err(Error::Input(format!(
            "--synthetic needs {MIN_PEOPLE} people or more; the shape of a smaller table gives them away"
        )));
    }
    let (counts, mut notes) = (rows_per_person(table), Vec::new());
    let (mut columns, mut prior) = (String::new(), LISTED_KEYS.to_string());
    for column in table.columns() {
        let name = column.name();
        let is_secret = real.rules.secret.prior(name).is_some();
        let is_date = real.dates.iter().any(|date| **date == **name);
        let shape = shape(column, table, is_date, is_secret);
        columns += &format!("      - {{name: {}, {}}}\n", quote(name), entries(&shape.keys));
        if let Some(ends) = shape.ends.filter(|_| is_secret) {
            let rows = counts.as_ref().and_then(|all| all.last().copied()).unwrap_or(1);
            let (low, high, tolerance) = range::of_totals(column, table, ends, rows)
                .ok_or_else(|| Error::Input("the secret's totals have too many digits".into()))?;
            prior = range_keys(low, high, tolerance);
            if real.rules.secret.prior(name).is_some_and(|real| tolerance < real.tolerance) {
                notes.push(format!(
                    "the synthetic game is harder for the attacker than the real one, and can \
                     hide a leak: its `tolerance` is smaller, because the real range of `{name}` \
                     rests on too few people to be shared. Widen `range` and `tolerance` to \
                     figures that you can publish; `init` without --synthetic writes the real ones"
                ));
            }
        }
    }
    let rows = rounded(table.height() as i128, 2).min(MAX_ROWS as i128);
    let mut head = format!(
        "  # Made-up rows in the rough shape of a real table, with its categories renamed.\n  \
         generate:\n    rows: {rows}\n    once: true\n"
    );
    head.extend(counts.map(|counts| format!("    rows_per_person: {}\n", spaced(&json!(counts)))));

    let public = &real.rules.public;
    let copied: Vec<_> = public.iter().filter(|name| table.people().unit() != Some(name)).collect();
    let draft = |twentieths: i128| -> Result<(String, f64), Error> {
        let like = json!({"share": Decimal::new(twentieths * 5, 2), "columns": copied});
        let like = match twentieths {
            0 => String::new(),
            _ => format!("    lookalikes: {{{}}}\n", entries(&like)),
        };
        let text =
            scenario_text(real, &format!("{head}{like}    columns:\n{columns}"), &prior, &[]);
        let document = Document { name: "the synthetic scenario".into(), text: text.clone() };
        let made = Scenario::of_document(document, Home::Nowhere, String::new())?;
        Ok((text, unique_share(&made)))
    };
    // Bisects for the most lookalikes that leave about as many people unique as there really are.
    // To err the other way could hide a leak.
    let wanted = unique_share(real);
    let (mut best, mut low, mut high) = (draft(0)?, 0, 20);
    while high - low > 1 && best.1 > wanted + 0.02 {
        let middle = (low + high) / 2;
        match draft(middle)? {
            tried if tried.1 >= wanted * 0.95 => (best, low) = (tried, middle),
            _ => high = middle,
        }
    }
    let percent = |share: f64| match share * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "under 1%".into(),
        percent => format!("{percent:.0}%"),
    };
    let note = format!(
        "people who are unique on the public columns: {} in the table, {} in the made-up rows. \
         Those have no outliers and no links between columns, so check the real table as well",
        percent(wanted),
        percent(best.1)
    );
    notes.insert(0, note);
    Ok((best.0, notes))
}

fn rows_per_person(table: &Table) -> Option<Vec<i128>> {
    let people = table.column(table.people().unit()?)?.domain().len();
    let count = |person| (table.people().rows_of(person).count() as i128, person);
    let mut counts: Vec<_> = (0..people).map(count).collect();
    counts.sort_unstable();
    quantiles(&counts).map(coarse)
}

/// The share of people who have no row with the same public values as someone else's.
fn unique_share(scenario: &Scenario) -> f64 {
    let table = &scenario.table;
    let public: Vec<_> =
        scenario.rules.public.iter().filter_map(|name| table.column(name)).collect();
    let (mut first, mut unique) = (HashMap::new(), HashMap::new());
    for row in 0..table.height() {
        let (mut hasher, own) = (DefaultHasher::new(), person(table, row));
        public.iter().for_each(|column| column.code(row).hash(&mut hasher));
        let other = *first.entry(hasher.finish()).or_insert(own);
        unique.entry(own).or_insert(true);
        if other != own {
            unique.extend([(own, false), (other, false)]);
        }
    }
    unique.values().filter(|&&is_unique| is_unique).count() as f64 / unique.len() as f64
}

/// A map's entries on one line, as a person would type them.
fn entries(map: &Json) -> String {
    let entry = |(key, value)| format!("{key}: {}", spaced(value));
    map.as_object().into_iter().flatten().map(entry).collect::<Vec<_>>().join(", ")
}

fn spaced(value: &Json) -> String {
    match value.as_array() {
        Some(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        None => flow(value),
    }
}
