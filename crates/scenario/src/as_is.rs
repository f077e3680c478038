//! An owner's table as it is, for work that plays no game on it.

use std::path::Path;

use spillcheck_protocol::{Name, Prior, Secret};
use spillcheck_sources::read_table;
use spillcheck_table::{Column, Decimal, Table, Value};

use crate::error::Flaw;
use crate::secret::SecretFile;
use crate::source::{refuse_doubts, spelled};
use crate::{Error, TableOptions, roles};

pub struct AsIs {
    pub table: Table,
    pub public: Vec<Name>,
    pub secret: Column,
    /// Of one row's value, even where a person has several rows.
    pub prior: Prior,
    pub notes: Vec<String>,
}

/// `values` are read as the secret column's type.
pub fn load_as_is(
    path: &Path,
    options: &TableOptions,
    (range, tolerance): (Option<Vec<Decimal>>, Option<Decimal>),
    values: Option<&[String]>,
) -> Result<AsIs, Error> {
    let [name] = options.secrets.as_slice() else {
        return Err(Error::Input(
            "give --secret once: the column that the answers are about".into(),
        ));
    };
    let flawed = |(_, cause): Flaw| Error::Input(format!("{}: {cause}", path.display()));
    let source = read_table(path, &options.read)?;
    let table = source.table.clone();
    let private = [spelled(name, &table)];
    let name = &*private[0];
    let public: Option<Vec<_>> = options
        .public
        .as_ref()
        .map(|names| names.iter().map(|name| spelled(name, &table)).collect());
    let public = roles::public(public.as_deref(), &private, &table).map_err(flawed)?;
    refuse_doubts(&source, |used| used == name || public.iter().any(|own| &**own == used))?;

    let is_number = table.column(name).is_some_and(|column| column.kind().scale().is_some());
    let value = |text: &String| match text.parse::<Decimal>() {
        Ok(number) if is_number => Value::Number(number),
        _ => text.as_str().into(),
    };
    let (column, values) =
        (Some(private[0].clone()), values.map(|values| values.iter().map(value).collect()));
    let stated = SecretFile { column, range, values, tolerance, ..SecretFile::default() };
    let (secret, table) = stated.bind(table, |_| None).map_err(flawed)?;
    let unit = options.unit.as_deref().map(|unit| spelled(unit, &table));
    let table = roles::with_unit(table, unit.as_ref()).map_err(flawed)?;
    let (prior, secret) = (secret.priors.into_iter().next().zip(table.column(name).cloned()))
        .ok_or_else(|| Error::Input(format!("{}: no column `{name}`", path.display())))?;
    let outside = secret.codes().flatten().filter(|&code| !prior.contains(code)).count();
    if outside > 0 {
        return Err(Error::Input(format!(
            "{}: {outside} cells of `{name}` lie outside --range or --values, so conclusions drawn from them would be false",
            path.display()
        )));
    }
    Ok(AsIs { table, public, secret, prior, notes: source.notes })
}

/// A stored game's table and secret, from its `unit` and from what `Secret::describe` wrote.
pub fn restore_secret(
    table: Table,
    unit: Option<&Name>,
    described: &Value,
) -> Result<(Secret, Table), String> {
    let table = roles::with_unit(table, unit).map_err(|(_, cause)| cause)?;
    let stated: SecretFile =
        serde_json::from_str(&described.to_string()).map_err(|error| error.to_string())?;
    stated.bind(table, |_| None).map_err(|(_, cause)| cause)
}
