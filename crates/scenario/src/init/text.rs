//! The text of the files that `init` writes.

use std::fmt::Display;
use std::path::PathBuf;

use serde_json::json;
use spillcheck_protocol::{Name, Support};
use spillcheck_sources::{ReadOptions, database_url};
use spillcheck_table::Decimal;

use super::proposal::ProposedColumn;
use crate::{Scenario, flow};

pub(super) fn quote(text: &str) -> String {
    flow(&json!(text))
}

/// The keys under `data` that say where the table is and how to read it.
pub(super) fn source_keys(tables: &[PathBuf], options: &ReadOptions) -> String {
    let remark = tables
        .first()
        .and_then(|it| database_url(it))
        .map_or("Relative to this file", |_| "The password is read from PGPASSWORD");
    let mut text =
        match Vec::from_iter(tables.iter().map(|it| quote(&it.to_string_lossy()))).as_slice() {
            [path] => format!("  # {remark}.\n  path: {path}\n"),
            paths => {
                format!("  # {remark}, the earliest first.\n  snapshots: [{}]\n", paths.join(", "))
            }
        };
    let mut keys = json!(ReadOptions { missing_in: Default::default(), ..options.clone() });
    if !options.missing_in.is_empty() {
        keys["missing"] = json!(options.missing_in);
        if !options.missing.is_empty() {
            keys["missing"][crate::missing::EVERY_COLUMN] = json!(options.missing);
        }
    }
    for (key, value) in keys.as_object().into_iter().flatten() {
        if ![json!(null), json!([]), json!(false)].contains(value) {
            text += &format!("  {key}: {}\n", flow(value));
        }
    }
    text
}

pub(super) fn prior_keys(scenario: &Scenario) -> String {
    let prior = &scenario.rules.secret.priors[0];
    match &prior.support {
        Support::Range(low, high) => {
            range_keys(prior.kind.value(*low), prior.kind.value(*high), prior.tolerance)
        }
        Support::Listed(_) => LISTED_KEYS.into(),
    }
}

pub(super) const LISTED_KEYS: &str =
    "  # The secret is drawn from the column's own values. To list others:\n  # values: [a, b]\n";

pub(super) fn range_keys(low: impl Display, high: impl Display, tolerance: Decimal) -> String {
    format!(
        "  # The secret is drawn from this range, and the attacker is told it.\n  range: [{low}, {high}]\n  \
         # A guess this close wins.\n  tolerance: {}\n",
        tolerance.trimmed()
    )
}

/// `described` are the columns whose shape a comment may give.
pub(super) fn scenario_text(
    scenario: &Scenario,
    source: &str,
    prior: &str,
    described: &[ProposedColumn],
) -> String {
    let entry = |name: &Name| {
        let column = described.iter().find(|column| column.name == *name);
        let comment = column.map(|column| format!("  # {}", column.shape)).unwrap_or_default();
        format!("\n    - {}{comment}", quote(name))
    };
    let public: String = scenario.rules.public.iter().map(entry).collect();
    let key = |key: &str, stated: Option<&Name>| {
        let perhaps =
            described.iter().find(|column| column.role.ends_with(&format!("perhaps the {key}")));
        let perhaps = perhaps.map_or("COLUMN".into(), |column| quote(&column.name));
        stated.map_or(format!("# {key}: {perhaps}"), |name| format!("{key}: {}", quote(name)))
    };
    let data = &scenario.file.data;
    format!(
        include_str!("templates/scenario.txt"),
        name = quote(&scenario.name),
        source = source,
        unit = key("unit", data.unit.as_ref()),
        time = key("time", data.time.as_ref()),
        public = if public.is_empty() { " []".into() } else { public },
        column = quote(scenario.rules.secret.priors[0].column.as_deref().unwrap_or_default()),
        prior = prior,
    )
}

pub(super) fn policy_text(scenario: &Scenario) -> String {
    let (rules, prior) = (&scenario.rules, &scenario.rules.secret.priors[0]);
    let fields = match prior.kind.scale() {
        Some(_) => "# filter_fields: []  # default: the public columns".into(),
        None => {
            let fields: Vec<_> = rules.public.iter().chain(&prior.column).collect();
            format!(
                "# A text column has no sum, so analysts count by it.\nfilter_fields: {}",
                flow(&json!(fields))
            )
        }
    };
    format!(include_str!("templates/policy.txt"), fields = fields)
}
