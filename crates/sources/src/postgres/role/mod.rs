//! All that a database role can read of one table's secret, found in a read-only transaction.

mod catalog;
mod copies;
mod expression;
mod instability;
mod lineage;
mod rewrite;

use postgres::{Client, Row};
use spillcheck_protocol::Aggregate;
use spillcheck_table::{Column, Decimal};

use super::read::begin;
use super::{describe, quoted};
use catalog::{Catalog, Relation};
use expression::Subject;
use lineage::{Affine, Level, Lineage};
use rewrite::{Rewriter, Rewritten, part};

/// Counts by the secret are followed if it has no more values, and rows times values, than this.
const MOST_VALUES: usize = 64;
const MOST_SUPPOSED: usize = 2_000_000;
const MOST_FIGURES: usize = 50_000;
const UTC: &str = "TIME ZONE 0";

/// What a role can read.
#[derive(Default)]
#[non_exhaustive]
pub struct Readable {
    pub figures: Vec<Figure>,
    /// Each relation that gives secret values as they are: how, and what takes it away.
    pub outright: Vec<(String, String)>,
    /// What could not be analysed, and why.
    pub untested: Vec<String>,
    /// What it can read, a sentence each.
    pub read: Vec<String>,
    /// The other tables that it can read, which show no sign of holding the secret.
    pub unrelated: Vec<String>,
}

/// One number in one row of a view.
#[non_exhaustive]
pub struct Figure {
    pub view: String,
    /// What takes the view away from the role.
    pub revocation: String,
    pub column: String,
    /// The row's other columns, with their values.
    pub key: Vec<(String, String)>,
    pub shown: String,
    pub aggregate: Aggregate,
    /// The aggregate lies within half of `width` of this.
    pub middle: Decimal,
    pub width: Decimal,
    /// Each row that takes part, with a row whose secret it must have to do so.
    pub members: Vec<[usize; 2]>,
    /// Whether other values than a row's own were tried.
    pub is_supposed: bool,
}

/// Which column of another table, given by names and cells, tells of the secret.
type Restates<'a> = &'a dyn Fn(&[String], &[Vec<String>]) -> Option<usize>;

struct Audit<'a> {
    client: Client,
    catalog: &'a Catalog,
    secret: &'a Column,
    restates: Restates<'a>,
    found: Readable,
}

/// `url` names the table, which had `height` rows and this `secret` column when it was read.
pub fn read_role(
    url: &str,
    role: &str,
    secret: &Column,
    height: usize,
    restates: Restates,
) -> Result<Readable, String> {
    let (mut client, _, table) = begin(url)?;
    let role = if role.eq_ignore_ascii_case("public") { "public" } else { role };
    let catalog = Catalog::read(&mut client, role, &table)?;
    let table = catalog.relations.iter().find(|it| it.is_the_table && it.definition.is_none());
    let table = table
        .ok_or("with --role, `table=` names the table that holds the secret, and not a view")?;
    let mut audit =
        Audit { client, catalog: &catalog, secret, restates, found: Readable::default() };
    if audit.rows(&format!("SELECT count(*) FROM {}", table.name))?[0].get::<_, i64>(0)
        != height as i64
    {
        return Err("the table changed while it was read".into());
    }
    for relation in catalog.relations.iter().filter(|it| !it.readable.is_empty()) {
        audit.relation(relation, height);
    }
    let Readable { untested, figures, .. } = &mut audit.found;
    let written =
        catalog.relations.iter().filter(|it| it.is_writable && it.depends && !figures.is_empty());
    untested.extend(written.map(|it| {
        format!("`{}`: the role may change its rows, and so make groups of its own", it.name)
    }));
    untested.extend(
        catalog
            .functions
            .iter()
            .map(|it| format!("function `{it}`: it runs with its owner's rights")),
    );
    untested.extend(
        catalog
            .powers
            .iter()
            .map(|it| format!("role `{it}`: it can reach the server's files, or take other roles")),
    );
    Ok(audit.found)
}

impl<'a> Audit<'a> {
    /// An error leaves the transaction fit for use.
    fn rows(&mut self, sql: &str) -> Result<Vec<Row>, String> {
        self.rows_under(sql, UTC)
    }

    fn rows_under(&mut self, sql: &str, setting: &str) -> Result<Vec<Row>, String> {
        let failed = |error| describe(&error, false);
        let start = format!("SAVEPOINT asked; SET LOCAL {setting}");
        self.client.batch_execute(&start).map_err(failed)?;
        let rows = self.client.query_typed(sql, &[]).map_err(failed);
        self.client.batch_execute("ROLLBACK TO asked; RELEASE asked").map_err(failed)?;
        rows
    }

    fn relation(&mut self, relation: &'a Relation, height: usize) {
        let (name, secret) = (&relation.name, self.secret.name());
        let has_secret = relation.readable.iter().any(|it| **it == **secret);
        let untested = match (&relation.definition, &relation.policies) {
            _ if !relation.depends && has_secret => {
                Some(format!("`{name}`: it has a column `{secret}`, which may be a copy"))
            }
            _ if !relation.depends => {
                self.other_table(relation).err().map(|why| format!("`{name}`: {why}"))
            }
            (Some(_), _) if relation.is_invoker => {
                self.found.read.push(format!("View `{name}` has only the role's own rights."));
                None
            }
            (Some(_), _) => {
                self.view(relation, height).err().map(|why| format!("view `{name}`: {why}"))
            }
            (None, Some(policies)) if policies.is_empty() => None,
            _ if !has_secret
                && let Some(column) =
                    relation.readable.iter().find(|it| relation.computes(it, secret)) =>
            {
                Some(format!("`{name}`: column `{column}` is generated from `{secret}`"))
            }
            _ if !has_secret => {
                self.found.read.push(format!(
                    "Table `{name}`: {} columns, and not `{secret}`.",
                    relation.readable.len()
                ));
                self.restatement(relation, &relation.readable)
                    .err()
                    .map(|why| format!("`{name}`: {why}"))
            }
            (None, Some(policies)) if policies.iter().any(|it| !it.is_empty()) => {
                let names = policies.iter().filter(|it| !it.is_empty()).map(|it| format!("`{it}`"));
                Some(format!(
                    "row policy {} on `{name}`: `{secret}` can be read in the rows that it allows",
                    names.collect::<Vec<_>>().join(", ")
                ))
            }
            (None, _) => {
                self.found.outright.push((
                    format!("Column `{secret}` of `{name}` can be read."),
                    relation.revocation(),
                ));
                None
            }
        };
        self.found.untested.extend(untested);
    }

    /// Fails if any of it was not analysed. What was is kept all the same.
    fn view(&mut self, view: &'a Relation, height: usize) -> Result<(), String> {
        let (secret, catalog, values) = (self.secret, self.catalog, self.secret.domain().len());
        let subject = Subject {
            secret: secret.name(),
            is_numeric: secret.kind().scale().is_some(),
            supposes: false,
            aggregates: &catalog.aggregates,
        };
        let mut rewriter = Rewriter::new(catalog, subject);
        let Some(mut own) = rewriter.relation(view)? else { return Ok(()) };
        let readable = || own.columns.iter().filter(|it| view.readable.contains(&it.0));
        let is_value = |it: &Lineage| {
            matches!(it, Lineage::Listed)
                || matches!(it, Lineage::Affine(Affine { quantity: None, .. }))
        };
        let outright = match readable().find(|it| is_value(&it.1)) {
            Some((column, _)) => Some(format!(
                "Column `{column}` of `{}` gives each row's `{}`.",
                view.name,
                secret.name()
            )),
            None => (values == 2
                && (own.is_conditional || readable().any(|it| it.1.level() == Some(Level::Row))))
            .then(|| {
                format!("View `{}` tells rows apart by their `{}`.", view.name, secret.name())
            }),
        };
        if let Some(how) = outright {
            self.found.outright.push((how, view.revocation()));
            return Ok(());
        }
        let mut flaws: Vec<String> = rewriter.flaws.iter().map(|it| it.to_string()).collect();
        flaws
            .extend(own.is_conditional.then(|| "which rows it lists depends on the secret".into()));
        let derived = readable().filter(|it| matches!(it.1, Lineage::Derived(_)));
        flaws.extend(derived.map(|it| {
            format!("column `{}` is no count, total, mean, spread or rank of the secret", it.0)
        }));
        let has_figure = readable().any(|it| it.1.level().is_some());
        let written = rewriter.joined.iter().filter(|it| it.is_writable && has_figure);
        flaws.extend(
            written.map(|it| {
                format!("the role may change `{}`, and so make groups of its own", it.name)
            }),
        );
        if has_figure {
            let mut read = catalog
                .relations
                .iter()
                .filter(|it| it.is_the_table)
                .chain(rewriter.joined.iter().copied());
            flaws.extend(
                self.instability(view, &own, read.any(|it| it.has_zoned_times))?.map(String::from),
            );
        } else {
            flaws.extend(self.restatement(view, &view.readable).err());
        }
        for stored in &rewriter.materialized {
            let now = stored.definition.as_deref().unwrap_or_default().trim_end_matches(';');
            let stale = format!(
                "SELECT it::text FROM {} AS it EXCEPT SELECT it::text FROM ({now}) AS it LIMIT 1",
                stored.name
            );
            flaws.extend((!self.rows(&stale)?.is_empty()).then(|| {
                format!(
                    "`{}` holds older data than the table, and the two can be compared",
                    stored.name
                )
            }));
        }
        if rewriter.counts_by_secret {
            if values > MOST_VALUES || values * height > MOST_SUPPOSED {
                return Err(
                    "it picks rows by the secret, or adds up a function of it, and it has too many values to follow that".into(),
                );
            }
            own = Rewriter::new(catalog, Subject { supposes: true, ..subject })
                .relation(view)?
                .unwrap_or(own);
        }
        let before = self.found.figures.len();
        self.figures(view, &own, rewriter.counts_by_secret)?;
        self.found.read.push(format!(
            "View `{}`: {} figures of `{}`.",
            view.name,
            self.found.figures.len() - before,
            secret.name()
        ));
        flaws.dedup();
        if flaws.is_empty() { Ok(()) } else { Err(flaws.join("; ")) }
    }

    fn figures(
        &mut self,
        view: &Relation,
        own: &Rewritten,
        is_supposed: bool,
    ) -> Result<(), String> {
        let readable =
            || own.columns.iter().enumerate().filter(|(_, it)| view.readable.contains(&it.0));
        let keys: Vec<_> =
            readable().filter(|(_, it)| it.1.level().is_none()).map(|(_, it)| &it.0).collect();
        let key = keys
            .iter()
            .map(|it| format!("coalesce({}::text, '')", quoted(it)))
            .collect::<Vec<_>>()
            .join(", ");
        let names = own.columns.iter().map(|it| quoted(&it.0)).collect::<Vec<_>>().join(", ");
        for (at, (column, lineage)) in readable() {
            let Lineage::Affine(Affine { quantity: Some(aggregate), .. }) = lineage else {
                continue;
            };
            let ([members, scale, shift, slack], value) =
                (Affine::PARTS.map(|it| part(at, it)), quoted(column));
            let sql = format!(
                "SELECT ARRAY[{key}]::text[], {value}::text, round(({value}::numeric - {shift}) / {scale}, 9)::text,
                    round(2 * {slack} / abs({scale}) + 0.000002, 9)::text, {members}
                FROM ({}) AS it ({names}) WHERE ({value}, {scale}, {members}) IS NOT NULL ORDER BY 1, 2 LIMIT {MOST_FIGURES}",
                own.sql
            );
            for row in self.rows(&sql)? {
                let number = |at: usize| {
                    row.get::<_, Option<&str>>(at)
                        .and_then(|it| it.parse::<Decimal>().ok())
                        .ok_or("a figure of it is no number")
                };
                let pair = |text: &str| {
                    text.split_once(':').and_then(|(a, b)| Some([a.parse().ok()?, b.parse().ok()?]))
                };
                self.found.figures.push(Figure {
                    view: view.name.clone(),
                    revocation: view.revocation(),
                    column: column.clone(),
                    key: keys
                        .iter()
                        .map(|it| it.to_string())
                        .zip(row.get::<_, Vec<String>>(0))
                        .collect(),
                    shown: row.get(1),
                    aggregate: aggregate.clone(),
                    middle: number(2)?.trimmed(),
                    width: number(3)?.trimmed(),
                    members: row.get::<_, &str>(4).split(' ').filter_map(pair).collect(),
                    is_supposed,
                });
            }
            if self.found.figures.len() >= MOST_FIGURES {
                return Err(format!(
                    "the views have more than {MOST_FIGURES} figures, which is the limit"
                ));
            }
        }
        Ok(())
    }
}
