//! Signs that another table holds the secret's values, or totals of them.

use super::Audit;
use super::catalog::Relation;
use crate::postgres::quoted;

/// Only so many rows of the other table are looked at.
const MOST_ROWS: usize = 10_000;

impl Audit<'_> {
    /// Fails, with the reason, if a table that does not read the secret's may hold some of it.
    pub(super) fn other_table(&mut self, other: &Relation) -> Result<(), String> {
        if let Some(table) = self.catalog.relations.iter().find(|it| it.is_the_table) {
            let secret = self.secret.name();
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
        self.found.unrelated.push(other.name.clone());
        Ok(())
    }

    /// Whether the secret's values are few of the numbers in their range, so that a match is no chance.
    fn is_sparse(&self) -> bool {
        let values = self.secret.domain();
        values.len() > 20 && values[values.len() - 1] - values[0] > 10 * values.len() as i128
    }

    /// A column whose values are mostly the secret's.
    fn copy(&mut self, table: &Relation, other: &Relation) -> Result<Option<String>, String> {
        if !self.is_sparse() {
            return Ok(None);
        }
        let secrets =
            format!("secrets AS (SELECT {}::text FROM {})", quoted(self.secret.name()), table.name);
        self.first_passing(other, &secrets, "", |column| {
            let distinct = format!("count(DISTINCT {column}::text)");
            format!(
                "{distinct} > 2 AND 2 * {distinct} FILTER (WHERE {column}::text IN (TABLE secrets)) > {distinct}"
            )
        })
    }

    /// A column that adds up to the secret's total, or that mostly holds its sums or means over
    /// the columns that the two tables share.
    fn summary(&mut self, table: &Relation, other: &Relation) -> Result<Option<String>, String> {
        if self.secret.kind().scale().is_none() {
            return Ok(None);
        }
        let shared = other.readable.iter().filter(|it| table.columns.contains(it));
        let key = format!("ROW({})::text", Vec::from_iter(shared.map(|it| quoted(it))).join(", "));
        let secret = format!("{}::text::numeric", quoted(self.secret.name()));
        let groups = format!(
            "groups AS (SELECT {key} AS spillcheck_key, sum({secret}) AS spillcheck_sum, avg({secret}) AS spillcheck_mean FROM {} GROUP BY 1)",
            table.name
        );
        let is_sparse = self.is_sparse();
        self.first_passing(other, &groups, &format!("LEFT JOIN groups ON spillcheck_key = {key}"), |column| {
            let number = format!("CASE WHEN {column}::text ~ '^-?[0-9]+([.][0-9]+)?$' THEN {column}::text::numeric END");
            let is_mean = format!("{is_sparse} AND {number} = round(spillcheck_mean, least(scale({number}), 6))");
            let matches = format!("count(DISTINCT {number}) FILTER (WHERE {number} = spillcheck_sum OR {is_mean})");
            let least = if is_sparse { 0 } else { 2 };
            format!(
                "{matches} > {least} AND 2 * {matches} > count(DISTINCT {number})
                    OR {is_sparse} AND sum({number}) = (SELECT sum(spillcheck_sum) FROM groups)"
            )
        })
    }

    /// The first readable column for which the aggregate `test` is true, beside the query `with`.
    fn first_passing(
        &mut self,
        other: &Relation,
        with: &str,
        join: &str,
        test: impl Fn(&str) -> String,
    ) -> Result<Option<String>, String> {
        let tests = other.readable.iter().map(|it| format!("({}) IS TRUE", test(&quoted(it))));
        let sql = format!(
            "WITH {with} SELECT ARRAY[{}] FROM (TABLE {} LIMIT {MOST_ROWS}) AS it {join}",
            Vec::from_iter(tests).join(", "),
            other.name
        );
        let passes: Vec<bool> = self.rows(&sql)?[0].get(0);
        Ok(other.readable.iter().zip(passes).find(|it| it.1).map(|it| it.0.clone()))
    }
}
