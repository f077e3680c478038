//! Games in PostgreSQL.
//!
//! Each game is one transaction that is never committed. Its schema, its table and all that the
//! guard made are gone when it ends, however this process ends, and no other session sees them.

use std::sync::Arc;

use postgres::Client;
use postgres::types::Type;
use spillcheck_files::write_csv;
use spillcheck_protocol::{Aggregate, Failure, Filter, GameSpec, Query, Response, Service};
use spillcheck_table::{Decimal, Table};

use super::address::Address;
use super::deadline::WithDeadline;
use super::guard::Guard;
use super::statement::Statement;
use super::{describe, quoted, raised};
use crate::backend::{Backend, Connection, SystemOptions};

/// PostgreSQL cuts a longer name short.
const MAX_NAME_BYTES: usize = 63;
const UNREAD: &str = "the guard never reads the game's table, so its answers are about other rows. Its SQL must select from `data`. \
    To audit views that already exist, use `spillcheck exposure --role`";

pub(crate) struct Database {
    address: Arc<Address>,
    guard: Arc<Guard>,
    options: SystemOptions,
}

struct PostgresConnection {
    client: Client,
    schema: String,
    guard: Arc<Guard>,
    options: SystemOptions,
    game: Option<(Table, Arc<GameSpec>)>,
    /// The guard has been seen to read a game's table.
    has_read: bool,
}

impl Database {
    pub fn new(url: &str, options: &SystemOptions) -> Result<Self, String> {
        let (address, guard) = (Address::new(url)?, Guard::read(options.guard.as_deref())?);
        Ok(Self { address: address.into(), guard: guard.into(), options: options.clone() })
    }
}

impl Backend for Database {
    fn name(&self) -> String {
        self.address.name()
    }

    /// Any server will do, so that each shard may have its own.
    fn identity(&self) -> String {
        format!("postgres\n{}\n{}", self.guard.setup, self.guard.template)
    }

    fn is_remote(&self) -> bool {
        self.address.is_remote()
    }

    fn connect(&self) -> Result<Box<dyn Connection>, Failure> {
        let random = getrandom::u64().map_err(|error| Failure(error.to_string()))?;
        let (address, guard, options) =
            (self.address.clone(), self.guard.clone(), self.options.clone());
        let connect = move || {
            let (client, schema) =
                (address.connect().map_err(Failure)?, format!("spillcheck_{random:016x}"));
            Ok(PostgresConnection { client, schema, guard, options, game: None, has_read: false })
        };
        Ok(Box::new(WithDeadline::start(connect, self.options.timeout)?))
    }
}

impl PostgresConnection {
    fn failed(&self, doing: &'static str) -> impl Fn(postgres::Error) -> Failure + use<> {
        let in_full = self.options.shows_errors;
        move |error| Failure(format!("PostgreSQL, {doing}: {}", describe(&error, in_full)))
    }

    fn copy(&mut self, table: &Table) -> Result<(), Failure> {
        let failed = self.failed("loading the table");
        let names = table.names().map(quoted).collect::<Vec<_>>().join(", ");
        let statement = format!("COPY data FROM STDIN (FORMAT csv, HEADER, FORCE_NULL ({names}))");
        let mut writer = self.client.copy_in(&statement).map_err(&failed)?;
        write_csv(table, &mut writer)
            .map_err(|_| Failure("PostgreSQL stopped taking the table's rows".into()))?;
        match writer.finish().map_err(&failed)? == table.live().len() as u64 {
            true => Ok(()),
            false => Err(Failure("PostgreSQL did not load every row".into())),
        }
    }

    /// Fails if the guard has answered, and nothing has scanned the table: no query and no set-up.
    fn check_read(&mut self) -> Result<(), Failure> {
        if !std::mem::replace(&mut self.has_read, true) {
            let scans = "SELECT pg_stat_get_xact_numscans(c.oid) + pg_stat_get_xact_tuples_fetched(c.oid) > 0
                OR NOT current_setting('track_counts')::bool
                FROM pg_class c WHERE relname = 'data' AND relnamespace = $1::regnamespace";
            let failed = self.failed("seeing what the guard read");
            let rows =
                self.client.query_typed(scans, &[(&self.schema, Type::TEXT)]).map_err(failed)?;
            self.has_read = rows.iter().all(|row| row.get(0));
        }
        match self.has_read {
            true => Ok(()),
            false => Err(Failure(UNREAD.into())),
        }
    }

    /// The guard's number for one aggregate, or its refusal.
    fn number(
        &mut self,
        aggregate: &Aggregate,
        filter: &Filter,
        spec: &GameSpec,
    ) -> Result<Result<Decimal, String>, Failure> {
        let failed = self.failed("in the guard's query");
        let statement = Statement::new(aggregate, filter, &self.guard, spec);
        let rows = match self.client.query_typed(&statement.text, &statement.parameters()) {
            Ok(rows) => rows,
            // Only RAISE EXCEPTION refuses. Any other error is a fault, and no defence.
            Err(error) => {
                let Some(words) = raised(&error).map(String::from) else {
                    return Err(failed(error));
                };
                return self
                    .client
                    .batch_execute("ROLLBACK TO asked")
                    .map_err(failed)
                    .map(|()| Err(words));
            }
        };
        self.client.batch_execute("RELEASE asked; SAVEPOINT asked").map_err(&failed)?;
        let flawed = |how| Failure(format!("the guard's query gave {how}"));
        let text: Option<String> = match rows.as_slice() {
            [] => None,
            [row] => row.try_get(0).map_err(&failed)?,
            _ => return Err(flawed("more than one row")),
        };
        text.iter().try_for_each(|_| self.check_read())?;
        let number = text.map(|text| text.parse().map_err(|_| flawed("a value that is no number")));
        Ok(number.transpose()?.ok_or_else(String::new))
    }
}

impl Connection for PostgresConnection {
    fn load(&mut self, table: &Table, spec: &Arc<GameSpec>, seed: u64) -> Result<(), Failure> {
        if let Some(name) = table.names().find(|name| name.len() > MAX_NAME_BYTES) {
            return Err(Failure(format!("PostgreSQL takes no column name as long as `{name}`")));
        }
        // "C" orders text by its bytes, as the host does.
        let column = |column: &spillcheck_table::Column| {
            let kind = column.kind().scale().map_or("text COLLATE \"C\"", |_| "numeric");
            format!("{} {kind}", quoted(column.name()))
        };
        let columns = table.columns().iter().map(column).collect::<Vec<_>>().join(", ");
        let (schema, timeout) = (&self.schema, self.options.timeout.as_millis().max(1));
        let fraction = (seed % (1 << 32)) as f64 / (1u64 << 32) as f64;
        let start = format!(
            "BEGIN; SET LOCAL statement_timeout = {timeout}; CREATE SCHEMA {schema};
             GRANT USAGE ON SCHEMA {schema} TO PUBLIC;
             SELECT set_config('search_path', concat_ws(', ', '{schema}',
                 nullif(current_setting('search_path'), '')), true), setseed({fraction});
             CREATE TABLE {schema}.data ({columns})"
        );
        let failed = self.failed("making the scratch schema");
        self.client.batch_execute(&start).map_err(failed)?;
        self.copy(table)?;
        // EXECUTE refuses COMMIT, so the guard's SQL cannot end the transaction.
        let failed = self.failed("in the guard's set-up");
        let keep = "SELECT set_config('spillcheck.guard', $1, true)";
        self.client.query_typed(keep, &[(&self.guard.setup, Type::TEXT)]).map_err(&failed)?;
        let run =
            "DO $$ BEGIN EXECUTE current_setting('spillcheck.guard'); END $$; SAVEPOINT asked";
        self.client.batch_execute(run).map_err(&failed)?;
        self.game = Some((table.clone(), spec.clone()));
        Ok(())
    }

    fn unload(&mut self) -> Result<(), Failure> {
        self.game = None;
        let failed = self.failed("ending a game");
        self.client.batch_execute("ROLLBACK").map_err(failed)
    }
}

impl Service for PostgresConnection {
    /// Each group is a query of its own, so the guard need know only one shape.
    fn ask(&mut self, Query { question, filter }: &Query) -> Result<Response, Failure> {
        let (table, spec) = self.game.clone().ok_or(Failure("no table is loaded".into()))?;
        let form = question.form();
        if question.grouping().is_empty() {
            let number = self.number(question.aggregate(), filter, &spec)?;
            return Ok(number.map_or_else(Response::Refusal, |it| {
                Response::Answer(form.observation(Some(it)).to_value())
            }));
        }
        let grouping = spec
            .grouping(question, &table)
            .ok_or(Failure("the query has too many groups".into()))?;
        let mut cells = Vec::new();
        for group in 0..grouping.count() {
            let within = filter.clone().and(grouping.filter(group));
            cells.push((
                grouping.key(group),
                self.number(question.aggregate(), &within, &spec)?.ok(),
            ));
        }
        Ok(Response::Answer(form.write(cells.into_iter())))
    }
}
