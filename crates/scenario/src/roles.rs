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

/// What `data.time` says to make clear that a table does not change.
pub(crate) const NO_TIME: &str = "none";

pub(crate) fn with_time(table: Table, time: Option<&Name>) -> Result<Table, Flaw> {
    let Some(time) = time.filter(|it| &***it != NO_TIME || table.column(it).is_some()) else {
        return Ok(table);
    };
    let column =
        table.column(time).ok_or_else(|| ("data.time", unknown("column", time, table.names())))?;
    if let Some(row) = column.codes().position(|it| it.is_none()) {
        return Err((
            "data.time",
            format!("row {} has no `{time}`, so its period is not known", row + 1),
        ));
    }
    if table.people().unit() == Some(time) {
        return Err(("data.time", format!("`{time}` cannot be both the unit and the time")));
    }
    let people = table.people().clone().over_time(Some(time.clone()));
    Ok(table.with_people(people))
}

fn last_word(name: &str) -> String {
    name.rsplit(['_', ' ', '-', '.']).next().unwrap_or_default().to_lowercase()
}

/// A column that looks like the periods of stacked snapshots: it reads as a time, nobody has two
/// rows with one value of it, and most people have a row for most.
pub(crate) fn likely_time<'a>(
    table: &'a Table,
    ids: &Column,
    dates: &[String],
) -> Option<&'a Name> {
    let times = [
        "date", "day", "week", "month", "quarter", "year", "period", "time", "wave", "snapshot",
        "of",
    ];
    let people = People::by(ids);
    let is_time = |column: &&Column| {
        let (name, periods) = (column.name(), column.domain().len());
        let has_year = column
            .value(0)
            .label()
            .split(|c: char| !c.is_ascii_digit())
            .any(|it| it.len() == 4 && it.starts_with(['1', '2']));
        let reads_so = times.contains(&last_word(name).as_str())
            || dates.iter().any(|it| **it == **name)
            || has_year && column.kind().scale().is_none();
        reads_so
            && name != ids.name()
            && column.is_complete()
            && periods > 1
            && 2 * table.height() > periods * ids.domain().len()
            && people.first_rows(table.live(), Some(column)) == *table.live()
    };
    table.columns().iter().find(is_time).map(Column::name)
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
    let groups = [
        "team",
        "dept",
        "department",
        "manager",
        "site",
        "office",
        "branch",
        "store",
        "ward",
        "clinic",
        "school",
        "class",
        "group",
        "region",
        "city",
        "country",
        "title",
        "job",
        "role",
        "code",
    ];
    let lower = name.to_lowercase();
    let words = lower.split(['_', ' ', '-', '.']).map(|it| it.strip_suffix("id").unwrap_or(it));
    let is_group = words.into_iter().any(|it| groups.contains(&it)) && !lower.contains("employee");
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
        people.contains(&last_word(name).as_str()) || name.ends_with("Id") || name.ends_with("ID");
    let many_names = column.kind().scale().is_none() && distinct >= 30 && distinct * 12 >= rows;
    (2..rows).contains(&distinct) && !is_group && (named_so || many_names)
}
