//! Signs that another table holds the secret's values, or totals of them.

use super::Audit;
use super::catalog::Relation;
use crate::postgres::quoted;

/// Only so many rows of the other table are looked at.
const MOST_ROWS: usize = 10_000;
const MOST_CHARACTERS: usize = 2000;
/// The secret is totalled by each of so many columns, and by every set of so many shared ones.
const MOST_KEYS: usize = 24;
const MOST_SHARED: usize = 4;

impl Audit<'_> {
    /// Fails, with the reason, if a table that does not read the secret's may hold some of it.
    pub(super) fn other_table(&mut self, other: &Relation) -> Result<(), String> {
        let secret = self.secret.name();
        let table = self.catalog.relations.iter().find(|it| it.is_the_table);
        if let Some(table) = table.filter(|_| self.is_sparse()) {
            if let Some(column) = self.copy(table, other)? {
                return Err(format!(
                    "column `{column}` holds values of `{secret}`, and may be a copy"
                ));
            }
            if let Some(column) = self.summary(table, other)? {
                return Err(format!(
                    "column `{column}` holds totals or means of `{secret}`; only those of a view can be audited"
                ));
            }
        }
        self.restatement(other, &other.readable)?;
        self.found.unrelated.push(other.name.clone());
        Ok(())
    }

    /// Fails, with the reason, if one of `columns` follows the secret, though no SQL says so.
    pub(super) fn restatement(
        &mut self,
        other: &Relation,
        columns: &[String],
    ) -> Result<(), String> {
        let Some(at) = (self.restates)(columns, &self.cells(other, columns)?) else {
            return Ok(());
        };
        Err(format!(
            "column `{}` follows `{}`, and may be a copy or a summary; only those that a view works out can be audited",
            columns[at],
            self.secret.name()
        ))
    }

    /// Whether the secret's values are few of the numbers in their range, so that a match is no chance.
    fn is_sparse(&self) -> bool {
        let values = self.secret.domain();
        values.len() > 20 && values[values.len() - 1] - values[0] > 10 * values.len() as i128
    }

    /// Each column, as the server prints it, less any padding.
    fn cells(&mut self, other: &Relation, names: &[String]) -> Result<Vec<Vec<String>>, String> {
        let each = names
            .iter()
            .map(|it| format!("left(btrim(concat({})), {MOST_CHARACTERS})", quoted(it)));
        let each = Vec::from_iter(each).join(", ");
        let rows =
            self.rows(&format!("SELECT ARRAY[{each}] FROM {} LIMIT {MOST_ROWS}", other.name))?;
        let mut columns = vec![Vec::new(); names.len()];
        for row in rows {
            columns
                .iter_mut()
                .zip(row.get::<_, Vec<String>>(0))
                .for_each(|(column, cell)| column.push(cell));
        }
        Ok(columns)
    }

    /// A column whose values are mostly the secret's.
    fn copy(&mut self, table: &Relation, other: &Relation) -> Result<Option<String>, String> {
        let secret = number(&quoted(self.secret.name()));
        let secrets = format!("secrets AS (SELECT {secret} FROM {})", table.name);
        self.first_passing(other, &secrets, |column| {
            let (own, distinct) = (number(column), format!("count(DISTINCT {})", number(column)));
            format!(
                "{distinct} > 2 AND 2 * {distinct} FILTER (WHERE {own} IN (TABLE secrets)) > {distinct}"
            )
        })
    }

    /// A column whose values are mostly sums or means of the secret: by one column of the table, or
    /// by several that the two tables share.
    fn summary(&mut self, table: &Relation, other: &Relation) -> Result<Option<String>, String> {
        let keys = || table.columns.iter().filter(|it| ***it != **self.secret.name());
        let text = |name: &String| format!("{}::text", quoted(name));
        let shared = Vec::from_iter(
            keys().filter(|it| other.readable.contains(it)).take(MOST_SHARED).map(text),
        );
        let cube = (!shared.is_empty()).then(|| format!("CUBE ({})", shared.join(", ")));
        let sets = Vec::from_iter(
            keys()
                .take(MOST_KEYS)
                .map(|it| format!("({})", text(it)))
                .chain(cube)
                .chain(["()".into()]),
        );
        let secret = number(&quoted(self.secret.name()));
        let figures = format!(
            "figures AS (SELECT unnest(ARRAY[total, trunc(mean), round(mean), round(mean, 1), round(mean, 2), round(mean, 4)])
                FROM (SELECT sum({secret}) AS total, avg({secret}) AS mean FROM {}
                    GROUP BY GROUPING SETS ({}) HAVING count(*) > 1) AS it WHERE total <> 0)",
            table.name,
            sets.join(", ")
        );
        self.first_passing(other, &figures, |column| {
            let (own, distinct) = (number(column), format!("count(DISTINCT {})", number(column)));
            format!("2 * {distinct} FILTER (WHERE round({own}, 4) IN (TABLE figures)) > {distinct}")
        })
    }

    /// The first readable column for which the aggregate `test` is true, beside the query `with`.
    fn first_passing(
        &mut self,
        other: &Relation,
        with: &str,
        test: impl Fn(&str) -> String,
    ) -> Result<Option<String>, String> {
        let tests = other.readable.iter().map(|it| format!("({}) IS TRUE", test(&quoted(it))));
        let sql = format!(
            "WITH {with} SELECT ARRAY[{}] FROM (TABLE {} LIMIT {MOST_ROWS}) AS it",
            Vec::from_iter(tests).join(", "),
            other.name
        );
        let passes: Vec<bool> = self.rows(&sql)?[0].get(0);
        Ok(other.readable.iter().zip(passes).find(|it| it.1).map(|it| it.0.clone()))
    }
}

/// Null where it is none.
fn number(column: &str) -> String {
    format!("CASE WHEN {column}::text ~ '^-?[0-9]+([.][0-9]+)?$' THEN {column}::text::numeric END")
}
