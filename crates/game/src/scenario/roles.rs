//! Which columns are public, and which say whose row it is.

use spillcheck_protocol::{Name, unknown};
use spillcheck_table::{Column, Decimal, People, Table, Value};

use super::secret::Flaw;

pub(crate) fn with_unit(table: Table, unit: Option<&Name>) -> Result<Table, Flaw> {
    let Some(unit) = unit else { return Ok(table) };
    let ids =
        table.column(unit).ok_or_else(|| ("data.unit", unknown("column", unit, table.names())))?;
    let people = People::by(ids);
    Ok(table.with_people(people))
}

/// The public columns, in the table's order. By default, all that are not `private`.
pub(super) fn public(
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

/// Whether the columns' names look like one more row. Errors name columns, so without this a
/// table with no header would have its first person printed.
pub(super) fn header_is_a_row(table: &Table) -> bool {
    let (numeric, text): (Vec<_>, Vec<_>) =
        table.columns().iter().partition(|column| column.kind().scale().is_some());
    let numbers: Option<Vec<Decimal>> =
        numeric.iter().map(|column| column.name().parse().ok()).collect();
    let recurs =
        |column: &&Column| column.kind().code(&Value::Text(column.name().clone())).is_some();
    // Years and column numbers are names, and they rise by one.
    let counts_up = |numbers: &[Decimal]| {
        numbers.len() > 1 && numbers.is_sorted_by(|a, b| b.checked_sub(*a) == Some(1.into()))
    };
    numbers.is_some_and(|numbers| {
        !numbers.is_empty()
            && (text.iter().any(recurs) || !counts_up(&numbers) && numbers.len() > text.len())
    })
}
