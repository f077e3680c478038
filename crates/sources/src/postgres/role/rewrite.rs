//! Rewrites a view so that, beside each figure, it gives the table's rows that the figure is of.

use sqlparser::ast::{
    Expr, GroupByExpr, Ident, Query, Select, SelectItem, SetExpr, TableAlias, TableFactor,
    TableWithJoins,
};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;

use super::catalog::{Catalog, Relation};
use super::expression::{IS_REAL, ROW, Scope, Subject, parsed};
use super::lineage::{Affine, Level, Lineage};
use crate::postgres::quoted;
use crate::postgres::read::ROW_ORDER;

const UNREADABLE: &str = "its SQL could not be read";
const SESSION: [&str; 7] = [
    "current_user",
    "session_user",
    "current_role",
    "(user ",
    "current_setting(",
    "pg_has_role(",
    "_privilege(",
];
/// As PostgreSQL writes them in a view's definition.
const CLOCK: [&str; 5] = ["now()", "_timestamp()", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIME"];
const CHANCE: [&str; 4] = ["TABLESAMPLE", "random(", "random_uuid()", "uuid_generate_v4()"];

#[derive(Clone)]
pub(super) struct Rewritten {
    pub sql: String,
    /// The parts of an `Affine` are columns that come after these.
    pub columns: Vec<(String, Lineage)>,
    /// Each of its rows is one of the table's.
    pub has_rows: bool,
    /// Which rows it has depends on their secrets.
    pub is_conditional: bool,
}

pub(super) struct Rewriter<'a> {
    pub catalog: &'a Catalog,
    pub subject: Subject<'a>,
    /// What it does with the secret that was not followed.
    pub flaws: Vec<&'static str>,
    pub counts_by_secret: bool,
    pub materialized: Vec<&'a Relation>,
    /// The other tables that it reads.
    pub joined: Vec<&'a Relation>,
    /// The names that WITH has given, with `None` for a query that does not read the table.
    named: Vec<(String, Option<Rewritten>)>,
}

pub(super) fn part(column: usize, name: &str) -> String {
    format!("spillcheck_{column}_{name}")
}

fn parse(sql: &str) -> Result<Box<Query>, &'static str> {
    Parser::new(&PostgreSqlDialect {})
        .try_with_sql(sql)
        .and_then(|mut it| it.parse_query())
        .map_err(|_| UNREADABLE)
}

impl<'a> Rewriter<'a> {
    pub fn new(catalog: &'a Catalog, subject: Subject<'a>) -> Self {
        let (flaws, counts_by_secret, materialized, joined, named) = Default::default();
        Self { catalog, subject, flaws, counts_by_secret, materialized, joined, named }
    }

    /// `None` if it does not read the table.
    pub fn relation(&mut self, relation: &'a Relation) -> Result<Option<Rewritten>, &'static str> {
        match &relation.definition {
            _ if relation.is_the_table => Ok(Some(self.table(relation))),
            None if relation.depends => Err("it reads a part or a parent of the table"),
            None => {
                self.joined.push(relation);
                Ok(None)
            }
            Some(definition) => {
                let lower = definition.to_lowercase();
                let varies = SESSION.iter().any(|it| lower.contains(it))
                    || !relation.is_materialized && reads_clock(definition);
                self.flaws.extend(
                    varies.then_some("what it shows depends on who asks or when, or on a setting"),
                );
                // A column that is only a fresh id picks no rows.
                let picks =
                    |call: &&str| definition.split(call).skip(1).any(|it| !it.starts_with(" AS "));
                let is_random = !relation.is_materialized && CHANCE.iter().any(picks);
                self.flaws.extend(is_random.then_some("what it shows depends on chance"));
                self.materialized.extend(relation.is_materialized.then_some(relation));
                let outer = std::mem::take(&mut self.named);
                let mut own = self.query(definition)?.ok_or("it reads the table in a subquery")?;
                self.named = outer;
                own.columns
                    .iter_mut()
                    .zip(&relation.columns)
                    .for_each(|(column, name)| column.0 = name.clone());
                Ok(Some(own))
            }
        }
    }

    /// A member is a row's number, and that of a row whose secret it is taken to have.
    fn table(&self, table: &Relation) -> Rewritten {
        let secret = quoted(self.subject.secret);
        let numbered = format!(
            "(SELECT *, row_number() OVER ({ROW_ORDER}) - 1 AS spillcheck_number FROM {} AS spillcheck_row)",
            table.name
        );
        let (other, supposed) = match self.subject.supposes {
            true => (
                "other",
                format!(
                    "JOIN (SELECT {secret}, min(spillcheck_number) AS spillcheck_number FROM {numbered} AS own GROUP BY 1) AS other ON (own.{secret} IS NULL) = (other.{secret} IS NULL)"
                ),
            ),
            false => ("own", String::new()),
        };
        let member = format!("own.spillcheck_number || ':' || {other}.spillcheck_number");
        let own = Affine::plain(None, member.clone());
        let (mut items, mut parts, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for (at, name) in table.columns.iter().enumerate() {
            let is_secret = **name == **self.subject.secret;
            items.push(format!("{}.{}", if is_secret { other } else { "own" }, quoted(name)));
            parts.extend(
                own.parts()
                    .iter()
                    .zip(Affine::PARTS)
                    .filter(|_| is_secret)
                    .map(|(sql, name)| format!("{sql} AS {}", part(at, name))),
            );
            columns.push((
                name.clone(),
                if is_secret {
                    Lineage::Affine(own.clone())
                } else if table.computes(name, self.subject.secret) {
                    Lineage::Derived(Level::Other)
                } else {
                    Lineage::Public
                },
            ));
        }
        let items = [items, parts].concat().join(", ");
        let sql = format!(
            "SELECT {items}, {member} AS {ROW}, own.{secret} IS NOT DISTINCT FROM {other}.{secret} AS {IS_REAL} FROM {numbered} AS own {supposed}"
        );
        Rewritten { sql, columns, has_rows: true, is_conditional: false }
    }

    /// It takes text, since the code to clone a syntax tree is very slow to compile.
    fn query(&mut self, sql: &str) -> Result<Option<Rewritten>, &'static str> {
        let (mut query, outer) = (parse(sql)?, self.named.len());
        for with in query.with.iter() {
            for named in &with.cte_tables {
                let own = self.query(&named.query.to_string())?;
                if with.recursive && own.is_some() {
                    return Err("it is recursive");
                }
                self.named.push((
                    named.alias.name.value.clone(),
                    own.map(|it| renamed(it, Some(&named.alias))),
                ));
            }
        }
        let tail = [
            query.order_by.as_ref().map(ToString::to_string),
            query.limit_clause.as_ref().map(ToString::to_string),
        ];
        let found = self.body(&mut query.body, &String::from_iter(tail.into_iter().flatten()))?;
        self.named.truncate(outer);
        Ok(found.map(|it| Rewritten { sql: query.to_string(), ..it }))
    }

    fn body(&mut self, body: &mut SetExpr, tail: &str) -> Result<Option<Rewritten>, &'static str> {
        match body {
            SetExpr::Select(select) => self.select(select, tail),
            SetExpr::Query(query) => {
                let found = self.query(&query.to_string())?;
                found.iter().try_for_each(|it| parse(&it.sql).map(|it| *query = it))?;
                Ok(found)
            }
            SetExpr::SetOperation { left, right, .. } => {
                let shape = |it: &Rewritten| {
                    let quantity = |it: &(String, Lineage)| {
                        (
                            it.1.level(),
                            if let Lineage::Affine(it) = &it.1 {
                                it.quantity.clone()
                            } else {
                                None
                            },
                        )
                    };
                    (
                        it.has_rows,
                        it.is_conditional,
                        Vec::from_iter(it.columns.iter().map(quantity)),
                    )
                };
                match (self.body(left, tail)?, self.body(right, "")?) {
                    (a, b) if a.as_ref().map(shape) == b.as_ref().map(shape) => Ok(a),
                    _ => Err("it joins unlike queries with UNION, INTERSECT or EXCEPT"),
                }
            }
            _ => Ok(None),
        }
    }

    fn select(
        &mut self,
        select: &mut Select,
        tail: &str,
    ) -> Result<Option<Rewritten>, &'static str> {
        let mut scope = Scope {
            subject: self.subject,
            sources: Vec::new(),
            rows: None,
            is_conditional: false,
            has_aggregate: false,
            counts_by_secret: false,
        };
        let mut conditions = Vec::new();
        select.from.iter_mut().try_for_each(|it| self.sources(it, &mut scope, &mut conditions))?;
        if scope.sources.is_empty() {
            return if self.is_read_by(&select.to_string()) {
                Err("it reads the table in a subquery")
            } else {
                Ok(None)
            };
        }
        let keys = if let GroupByExpr::Expressions(keys, _) = &mut select.group_by {
            keys.as_mut_slice()
        } else {
            &mut []
        };
        let has_keys = !keys.is_empty();
        let mut levels: Vec<_> = conditions.iter().map(|it| scope.mentioned(it).level()).collect();
        let by_keys: Vec<_> = keys.iter_mut().map(|it| scope.lineage(it).level()).collect();
        levels.extend(
            select.selection.iter_mut().map(|it| scope.lineage(it).level()).chain(by_keys.clone()),
        );
        scope.is_conditional |= levels.contains(&Some(Level::Row));
        levels.extend(select.having.iter_mut().map(|it| scope.lineage(it).level()));
        self.flaws.extend(
            levels
                .contains(&Some(Level::Other))
                .then_some("a condition of it has a subquery, or a figure of the secret"),
        );

        let mut columns = Vec::new();
        for item in &mut select.projection {
            let (name, expr) = match item {
                SelectItem::ExprWithAlias { expr, alias } => (alias.value.clone(), expr),
                SelectItem::UnnamedExpr(expr) => (column_name(expr), expr),
                _ => return Err(UNREADABLE),
            };
            columns.push((name, scope.lineage(expr)));
        }
        let is_grouped = has_keys || scope.has_aggregate;
        // A secret that is no key can be shown beside a primary key, and is then one row's own.
        for (_, lineage) in columns
            .iter_mut()
            .filter(|it| by_keys.contains(&Some(Level::Row)) && it.1.level() == Some(Level::Row))
        {
            *lineage = Lineage::Public;
        }
        self.check_order(select, tail, &mut scope, &columns);
        let rows = scope.rows.as_ref().filter(|_| !is_grouped);
        let mut added: Vec<_> = rows
            .iter()
            .flat_map(|it| {
                [ROW, IS_REAL].map(|name| (format!("{}.{name}", quoted(it)), name.to_owned()))
            })
            .collect();
        for (at, (_, lineage)) in columns.iter().enumerate() {
            let Lineage::Affine(affine) = lineage else { continue };
            added.extend(
                affine.parts().into_iter().cloned().zip(Affine::PARTS.map(|name| part(at, name))),
            );
        }
        for (sql, name) in added {
            select.projection.push(SelectItem::ExprWithAlias {
                expr: parsed(&sql).ok_or(UNREADABLE)?,
                alias: Ident::new(name),
            });
        }
        self.counts_by_secret |= scope.counts_by_secret;
        let has_figure = columns.iter().any(|it| it.1.level().is_some());
        self.flaws.extend(
            (scope.is_conditional && is_grouped && !has_figure)
                .then_some("which groups it lists depends on the secret"),
        );
        Ok(Some(Rewritten {
            sql: String::new(),
            columns,
            has_rows: rows.is_some(),
            is_conditional: scope.is_conditional && !is_grouped,
        }))
    }

    /// Whether some SQL names the table, or anything that reads it.
    fn is_read_by(&self, sql: &str) -> bool {
        let named = self
            .named
            .iter()
            .filter(|it| it.1.is_some())
            .flat_map(|it| [format!(" {}", it.0), format!("({}", it.0), quoted(&it.0)]);
        let mut names = self
            .catalog
            .relations
            .iter()
            .filter(|it| it.depends)
            .map(|it| it.name.clone())
            .chain(named);
        names.any(|name| {
            sql.split(&name)
                .skip(1)
                .any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        })
    }

    /// An order by something that is not shown tells of it.
    fn check_order(
        &mut self,
        select: &Select,
        tail: &str,
        scope: &mut Scope,
        columns: &[(String, Lineage)],
    ) {
        let shown = select.projection.iter().map(|it| {
            if let SelectItem::ExprWithAlias { expr, .. } = it {
                expr.to_string()
            } else {
                it.to_string()
            }
        });
        let plain = |sql: &str| sql.replace(" FILTER (WHERE (true) AND true)", "");
        let is_cut = tail.contains("LIMIT");
        let hidden = shown
            .filter(|_| !is_cut)
            .fold(tail.to_owned(), |rest, it| rest.replace(&plain(&it), "1"));
        let is_on_top = select
            .distinct
            .as_ref()
            .is_some_and(|it| scope.mentioned(&it.to_string()).level().is_some());
        let is_cut_by_figure =
            is_cut && columns.iter().any(|it| it.1.level().is_some() && tail.contains(&it.0));
        let tells = is_on_top || is_cut_by_figure || scope.mentioned(&hidden).level().is_some();
        self.flaws.extend(tells.then_some("the order of its rows depends on the secret"));
    }

    /// Puts each source that reads the table into the scope, and the text of each join into `conditions`.
    fn sources(
        &mut self,
        from: &mut TableWithJoins,
        scope: &mut Scope,
        conditions: &mut Vec<String>,
    ) -> Result<(), &'static str> {
        conditions.extend(
            from.joins.iter().map(|it| it.to_string().replacen(&it.relation.to_string(), "", 1)),
        );
        for factor in
            [&mut from.relation].into_iter().chain(from.joins.iter_mut().map(|it| &mut it.relation))
        {
            let (found, alias, name) = match factor {
                TableFactor::NestedJoin { table_with_joins, alias: None } => {
                    self.sources(table_with_joins, scope, conditions)?;
                    continue;
                }
                TableFactor::Table { name, alias, args: None, .. } => {
                    let names: Vec<_> =
                        name.0.iter().filter_map(|it| Some(it.as_ident()?.value.clone())).collect();
                    let found = match names.as_slice() {
                        [schema, name] => self
                            .catalog
                            .find(schema, name)
                            .map(|it| self.relation(it))
                            .transpose()?
                            .flatten(),
                        [name] => {
                            self.named.iter().rfind(|it| it.0 == *name).and_then(|it| it.1.clone())
                        }
                        _ => None,
                    };
                    (found, alias.as_ref(), names.last().cloned())
                }
                TableFactor::Derived { lateral: false, subquery, alias, .. } => {
                    (self.query(&subquery.to_string())?, alias.as_ref(), None)
                }
                other => {
                    let sql = other.to_string();
                    if self.is_read_by(&sql) || scope.mentioned(&sql).level().is_some() {
                        return Err("it has a lateral join, or a function, on the secret");
                    }
                    continue;
                }
            };
            let Some(found) = found.map(|it| renamed(it, alias)) else { continue };
            let name = alias.map(|it| it.name.value.clone()).or(name).ok_or(UNREADABLE)?;
            let names = found.columns.iter().map(|it| quoted(&it.0)).collect::<Vec<_>>().join(", ");
            let sql = format!("({}) AS {} ({names})", found.sql, quoted(&name));
            *factor = Parser::new(&PostgreSqlDialect {})
                .with_recursion_limit(400)
                .try_with_sql(&sql)
                .and_then(|mut it| it.parse_table_factor())
                .map_err(|_| UNREADABLE)?;
            if found.has_rows && scope.rows.replace(name.clone()).is_some() {
                self.flaws.push("it joins the table to itself");
            }
            scope.is_conditional |= found.is_conditional;
            let stored = |(at, (column, lineage)): (usize, (String, Lineage))| {
                (
                    column,
                    lineage
                        .map(|it| it.stored(|own| format!("{}.{}", quoted(&name), part(at, own)))),
                )
            };
            let columns = found.columns.into_iter().enumerate().map(stored).collect();
            scope.sources.push((name, columns));
        }
        Ok(())
    }
}

fn renamed(mut source: Rewritten, alias: Option<&TableAlias>) -> Rewritten {
    let names = alias.iter().flat_map(|it| &it.columns);
    source.columns.iter_mut().zip(names).for_each(|(column, it)| column.0 = it.name.value.clone());
    source
}

/// The server names any other expression with AS.
fn column_name(expr: &Expr) -> String {
    match expr {
        Expr::Identifier(name) => name.value.clone(),
        Expr::CompoundIdentifier(names) => {
            names.last().map(|it| it.value.clone()).unwrap_or_default()
        }
        _ => "?column?".into(),
    }
}

/// `age` does if it has one argument.
fn reads_clock(definition: &str) -> bool {
    let has_one_argument = |(at, call): (usize, &str)| {
        let mut depth = 0;
        let end = definition[at + call.len()..].chars().find(|&it| {
            depth += i32::from(it == '(') - i32::from(it == ')');
            depth < 0 || depth == 0 && it == ','
        });
        end == Some(')')
            && !definition[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_')
    };
    CLOCK.iter().any(|it| definition.contains(it))
        || definition.match_indices("age(").any(has_one_argument)
}
