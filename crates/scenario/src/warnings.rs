//! Weaknesses that show in a policy before any game is played.

use spillcheck_protocol::{GameSpec, Name, OverlapRule, QueryType, Repeat};
use spillcheck_table::{Column, Table};

use crate::{NamedPolicy, Scenario};

impl Scenario {
    /// What the owner should know of a policy, a sentence each. They name columns, and no cell.
    /// A policy that does not fit the scenario has none, since it cannot be played.
    pub fn policy_warnings(&self, named: &NamedPolicy) -> Vec<String> {
        let (table, rules) = (&self.table, &self.rules);
        let Ok(spec) = named.spec(&rules.secret, table, &rules.public, |spec| spec) else {
            return Vec::new();
        };
        // Under `privacy`, a denial that depends on private data is an error when the policy loads.
        if spec.policy.privacy.is_some() {
            return Vec::new();
        }
        let selectors = selectors(&spec, table);
        let warnings =
            [by_rows(&spec, &selectors), by_values(&spec), split_people(&spec, &selectors, table)];
        warnings.into_iter().flatten().map(|it| format!("policy `{}`: {it}", named.name)).collect()
    }
}

/// The columns by which a filter or a histogram can select rows.
fn selectors<'a>(spec: &'a GameSpec, table: &Table) -> Vec<&'a Name> {
    let groups = [QueryType::Histogram, QueryType::TopK].iter().any(|it| spec.policy.allows(*it));
    let grouped = spec.aggregable().iter().filter(|name| {
        groups && !spec.filter_fields().contains(name) && spec.buckets(name, table).is_some()
    });
    spec.filter_fields().iter().chain(grouped).collect()
}

/// Guards that decide from which rows match, where that depends on the secret.
fn by_rows(spec: &GameSpec, selectors: &[&Name]) -> Option<String> {
    let policy = &spec.policy;
    let secret = selectors
        .iter()
        .filter(|name| spec.secret.prior(name).is_some() || spec.secret.carriers().contains(name));
    let cause = match listed(secret.map(|name| &***name)) {
        _ if spec.secret.is_head_count() => "the secret is which rows are in the table".into(),
        columns => format!("queries can select rows by {}", columns?),
    };
    let guards = [
        ("min_group_size", policy.min_group_size > 0),
        ("protect_complement", policy.protect_complement),
        ("overlap", policy.overlap.is_some()),
        ("repeat", policy.repeat == Repeat::Deny),
        ("repeat_lockout", policy.repeat_lockout.is_some()),
        ("below_group_size", policy.approval.iter().any(|it| it.below_group_size.is_some())),
    ];
    let guards = listed(guards.into_iter().filter_map(|(key, is_on)| is_on.then_some(key)))?;
    Some(format!(
        "a denial or a withheld cell under {guards} can depend on the secret, since {cause}"
    ))
}

/// Guards that read the values that are totalled.
fn by_values(spec: &GameSpec) -> Option<String> {
    spec.policy.dominance?;
    let is_amount = |it: &QueryType| {
        it.function()
            .map_or(matches!(it, QueryType::Thresholded | QueryType::Noisy), |it| !it.counts())
    };
    let is_totalled = |name: &&Name| {
        spec.column(name).is_some_and(|column| column.scale.is_some())
            && (spec.secret.is_head_count() || spec.secret.prior(name).is_some())
            && spec.policy.query_types.iter().any(is_amount)
    };
    let columns = listed(spec.aggregable().iter().filter(is_totalled).map(|name| &**name))?;
    Some(format!("a denial under `dominance` can depend on the secret, since it reads {columns}"))
}

/// `cells` counts the people in each cell, and does not ask whether they are in another too.
fn split_people(spec: &GameSpec, selectors: &[&Name], table: &Table) -> Option<String> {
    spec.policy.overlap.filter(|overlap| spec.has_unit && overlap.rule == OverlapRule::Cells)?;
    let varying = selectors.iter().filter(|name| {
        table.column(name).is_some_and(|column| varies_within_a_person(column, table))
    });
    let columns = listed(varying.map(|name| &***name))?;
    Some(format!(
        "`cells` lets {columns} split one person's rows between cells. Where a person's rows have \
         like values, subtracting such cells cancels the others in them"
    ))
}

fn varies_within_a_person(column: &Column, table: &Table) -> bool {
    let people = table.people();
    table.live().iter().any(|row| {
        let first = people.of_row(row).and_then(|person| people.rows_of(person).next());
        first.is_some_and(|first| column.code(first) != column.code(row))
    })
}

/// `None` for no names.
fn listed<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    (!names.is_empty()).then(|| names.join(", "))
}
