//! Which columns are public, and which say whose row it is.

use spillcheck_protocol::{Name, unknown};
use spillcheck_table::{Column, People, Table};

use crate::error::Flaw;

pub(crate) fn with_unit(table: Table, unit: Option<&Name>) -> Result<Table, Flaw> {
    let Some(unit) = unit else { return Ok(table) };
    let ids =
        table.column(unit).ok_or_else(|| ("data.unit", unknown("column", unit, table.names())))?;
    let people = People::by(ids);
    Ok(table.with_people(people))
}

/// The public columns, in the table's order. By default, all that are not `private`.
pub(crate) fn public(
    stated: Option<&[Name]>,
    private: &[Name],
    table: &Table,
) -> Result<Vec<Name>, Flaw> {
    for name in stated.unwrap_or_default() {
        if table.column(name).is_none() {
            return Err(("data.public", unknown("column", name, table.names())));
        }
        if private.contains(name) {
            return Err(("data.public", format!("`{name}` cannot be both public and secret")));
        }
    }
    let is_public =
        |name: &&Name| stated.map_or(!private.contains(name), |stated| stated.contains(name));
    Ok(table.columns().iter().map(Column::name).filter(is_public).cloned().collect())
}

/// Whether a column looks as if it names people who have several rows each.
pub(crate) fn is_repeating_identifier(column: &Column, table: &Table) -> bool {
    let (rows, distinct) = (table.live().common(&column.present()), column.domain().len());
    let name = column.name();
    let last_word = name.rsplit(['_', ' ', '-', '.']).next().unwrap_or_default().to_lowercase();
    let people = [
        "id",
        "uuid",
        "person",
        "patient",
        "user",
        "customer",
        "employee",
        "subject",
        "household",
        "email",
    ];
    let named_so =
        people.contains(&last_word.as_str()) || name.ends_with("Id") || name.ends_with("ID");
    let many_names = column.kind().scale().is_none() && distinct >= 30 && distinct * 12 >= rows;
    (2..rows).contains(&distinct) && (named_so || many_names)
}
