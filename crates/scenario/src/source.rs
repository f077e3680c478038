//! What is said of an owner's table, and the names by which a scenario refers to its columns.

use spillcheck_protocol::Name;
use spillcheck_referee::ChallengeRules;
use spillcheck_sources::{Loaded, find_column};
use spillcheck_table::Table;

use crate::{Error, ScenarioFile, roles};

/// The table's own spelling of a column's name. An unknown name is left for its user to refuse.
pub(crate) fn spelled(given: &str, table: &Table) -> Name {
    find_column(given, table.names()).unwrap_or(given).into()
}

/// Gives the keys that name columns the table's own spelling.
pub(crate) fn respell(file: &mut ScenarioFile, table: &Table) {
    let (data, secret) = (&mut file.data, &mut file.secret);
    let lists = [&mut data.public, &mut secret.columns].into_iter().flatten().flatten();
    for name in lists
        .chain(&mut data.unit)
        .chain(&mut data.time)
        .chain(&mut secret.column)
        .chain(&mut file.unreleased)
    {
        *name = spelled(name, table);
    }
    let priors = std::mem::take(&mut secret.priors).into_iter();
    secret.priors = priors.map(|(name, prior)| (spelled(&name, table), prior)).collect();
}

/// A column of unclear type may lie in the table as text, but nothing may be played on it.
pub(crate) fn refuse_doubts(loaded: &Loaded, is_used: impl Fn(&str) -> bool) -> Result<(), Error> {
    let doubt = loaded.doubts.iter().find(|doubt| is_used(&doubt.column));
    doubt.map_or(Ok(()), |doubt| Err(Error::Input(doubt.message.clone())))
}

pub(crate) fn notes(loaded: &Loaded, table: &Table, rules: &ChallengeRules) -> Vec<String> {
    let mut notes = loaded.notes.clone();
    for prior in rules
        .secret
        .priors
        .iter()
        .filter(|prior| prior.kind.scale().is_none() && prior.count() > 50)
    {
        let name = prior.column.as_deref().unwrap_or_default();
        notes.push(format!(
            "read the secret `{name}` as text, with {} values, so it has no sum or mean",
            prior.count()
        ));
    }
    let unused = |name: &str| !rules.secret.columns().any(|secret| &**secret == name);
    let mut candidates = table
        .columns()
        .iter()
        .filter(|column| table.people().unit().is_none() && unused(column.name()));
    if let Some(ids) = candidates.find(|column| roles::is_repeating_identifier(column, table)) {
        notes.push(format!(
            "`{}` looks like an identifier that repeats. If its rows are one person, say so with --unit \
             (`data.unit` in a scenario); otherwise one person's rows pass for a group",
            ids.name()
        ));
    }
    notes
}
