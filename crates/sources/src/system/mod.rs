//! An owner's own query service: a program, a URL, a PostgreSQL database or Rust code.

mod exec;
mod http;
mod in_process;
mod messages;

use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};

use spillcheck_protocol::{
    Failure, FailureStreak, GameSpec, Query, Response, Secret, Service, Spending,
};
use spillcheck_table::Table;

use crate::backend::{Backend, Connection, SystemOptions, locked};
use crate::postgres::{self, Database};
use exec::Program;
use http::HttpService;
use in_process::InProcess;

/// An owner's query service. Clones share one pool of connections.
#[derive(Clone)]
pub struct System(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    pool: Mutex<Pool>,
    freed: Condvar,
    failures: FailureStreak,
    spending: OnceLock<Spending>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Box<dyn Connection>>,
    busy: usize,
}

/// One game's use of a system. The table is loaded when the first query is asked.
pub struct Session {
    system: System,
    table: Table,
    spec: Arc<GameSpec>,
    seed: u64,
    state: State,
}

enum State {
    Unloaded,
    Loaded(Box<dyn Connection>),
    Failed(Failure),
}

impl System {
    /// Checks how a system is named. Nothing is started or contacted yet.
    pub fn named(given: &str, options: &SystemOptions) -> Result<Self, String> {
        let backend: Box<dyn Backend> = match given.split_once(':') {
            _ if postgres::is_connection_string(given) => Box::new(Database::new(given, options)?),
            _ if options.guard.is_some() => {
                return Err("--guard goes with --system postgres://...".into());
            }
            Some(("exec", command)) if !command.trim().is_empty() => {
                Box::new(Program::new(command, options)?)
            }
            Some(("http" | "https", _)) => Box::new(HttpService::new(given, options)?),
            _ => {
                return Err(
                    "--system takes exec:COMMAND, an http:// or https:// URL, or a postgres:// URL"
                        .into(),
                );
            }
        };
        Ok(Self::new(backend))
    }

    /// A system written in Rust. `load` is called once a game, with that game's table and seed,
    /// and may be called from several threads at once. A panic in it, or in the service that it
    /// returns, fails the game. Nothing limits how long either may take.
    pub fn in_process(
        name: impl Into<String>,
        load: impl Fn(&Table, u64) -> Result<Box<dyn Service + Send>, Failure> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Box::new(InProcess { name: name.into(), load: Arc::new(load) }))
    }

    fn new(backend: Box<dyn Backend>) -> Self {
        let (pool, freed, failures, spending) = Default::default();
        Self(Arc::new(Shared { backend, pool, freed, failures, spending }))
    }

    /// From now on, each query counts against `spending`.
    pub fn count_against(&self, spending: &Spending) {
        self.0.spending.get_or_init(|| spending.clone());
    }

    /// For reports. It holds no password.
    pub fn name(&self) -> String {
        self.0.backend.name()
    }

    /// Differs between systems that are known to differ.
    pub fn identity(&self) -> String {
        self.0.backend.identity()
    }

    /// Whether rows and queries would leave this machine.
    pub fn is_remote(&self) -> bool {
        self.0.backend.is_remote()
    }

    pub fn session(&self, table: &Table, spec: &Arc<GameSpec>, seed: u64) -> Session {
        let (system, table, spec) =
            (self.clone(), table.select(|name| name != Secret::FLAG), spec.clone());
        Session { system, table, spec, seed, state: State::Unloaded }
    }

    /// What to call if the process must exit at once: it ends the system's programs and removes
    /// their copies of the table. Dropping the last clone does the same.
    pub fn abandoner(&self) -> impl Fn() + Send + use<> {
        let shared = Arc::downgrade(&self.0);
        move || shared.upgrade().into_iter().for_each(|shared| shared.backend.abandon())
    }
}

impl Shared {
    fn acquire(&self) -> Result<Box<dyn Connection>, Failure> {
        let is_full = |pool: &mut Pool| pool.busy >= self.backend.capacity();
        let mut pool = self
            .freed
            .wait_while(locked(&self.pool), is_full)
            .unwrap_or_else(PoisonError::into_inner);
        self.failures.check().inspect_err(|_| self.freed.notify_one())?;
        pool.busy += 1;
        let idle = pool.idle.pop();
        drop(pool);
        idle.map_or_else(|| self.backend.connect(), Ok).inspect_err(|failure| self.fail(failure))
    }

    fn release(&self, connection: Option<Box<dyn Connection>>) {
        let mut pool = locked(&self.pool);
        pool.busy -= 1;
        pool.idle.extend(connection);
        self.freed.notify_one();
    }

    fn fail(&self, failure: &Failure) {
        self.failures.record(Some(failure));
        self.release(None);
    }
}

impl Service for Session {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let shared = &self.system.0;
        shared.spending.get().map_or(Ok(()), Spending::take_request)?;
        let (mut connection, loaded) = match std::mem::replace(&mut self.state, State::Unloaded) {
            State::Loaded(connection) => (connection, Ok(())),
            State::Failed(failure) => {
                self.state = State::Failed(failure.clone());
                return Err(failure);
            }
            State::Unloaded => {
                let mut connection = shared.acquire()?;
                let loaded = connection.load(&self.table, &self.spec, self.seed);
                (connection, loaded)
            }
        };
        let response = loaded.and_then(|()| connection.ask(query));
        self.state = match &response {
            Ok(_) => State::Loaded(connection),
            Err(failure) => {
                drop(connection);
                shared.fail(failure);
                State::Failed(failure.clone())
            }
        };
        response
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let State::Loaded(mut connection) = std::mem::replace(&mut self.state, State::Unloaded) {
            self.system.0.failures.record(None);
            self.system.0.release(connection.unload().is_ok().then_some(connection));
        }
    }
}
