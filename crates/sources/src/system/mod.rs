//! An owner's own query service: a program, a URL, a PostgreSQL database or Rust code.

mod exec;
mod http;
mod in_process;
mod messages;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use spillcheck_protocol::{Failure, GameSpec, Query, Response, Service};
use spillcheck_table::Table;

use crate::postgres::{self, Database};
use exec::Program;
use http::Staging;
use in_process::InProcess;

/// After this many failed games running, the system is not tried again.
const MAX_FAILURES: u32 = 8;

#[derive(Clone, Debug)]
pub struct SystemOptions {
    /// For PostgreSQL: the file with the SQL of the owner's guard.
    pub guard: Option<PathBuf>,
    /// The longest wait for one reply.
    pub timeout: Duration,
    /// Show the system's own error messages, which may quote cells.
    pub shows_errors: bool,
}

/// Clones share the connections.
#[derive(Clone)]
pub struct System(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    pool: Mutex<Pool>,
    freed: Condvar,
    /// How many games running have failed, and why the last one did.
    failures: AtomicU32,
    last_failure: Mutex<String>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Box<dyn Link>>,
    busy: usize,
}

/// One kind of system.
pub(crate) trait Backend: Send + Sync {
    /// For reports. It holds no password.
    fn name(&self) -> String;

    /// All that we know of that decides its answers.
    fn identity(&self) -> String {
        self.name()
    }

    /// Whether what is sent to it leaves this machine.
    fn is_remote(&self) -> bool;

    /// How many games it can play at once.
    fn capacity(&self) -> usize {
        usize::MAX
    }

    fn connect(&self) -> Result<Box<dyn Link>, Failure>;

    /// Removes at once whatever would outlive this process.
    fn abandon(&self) {}
}

/// One job's connection. After a failure it is dropped, since its state is unknown.
pub(crate) trait Link: Service + Send {
    fn load(&mut self, table: &Table, spec: &Arc<GameSpec>, seed: u64) -> Result<(), Failure>;

    fn unload(&mut self) -> Result<(), Failure> {
        Ok(())
    }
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
    Loaded(Box<dyn Link>),
    Failed(Failure),
}

impl System {
    /// Checks how a system is named. Nothing is started or contacted yet.
    pub fn named(given: &str, options: &SystemOptions) -> Result<Self, String> {
        let backend: Box<dyn Backend> = match given.split_once(':') {
            _ if postgres::is_url(given) => Box::new(Database::new(given, options)?),
            _ if options.guard.is_some() => {
                return Err("--guard goes with --system postgres://...".into());
            }
            Some(("exec", command)) if !command.trim().is_empty() => {
                Box::new(Program::new(command, options)?)
            }
            Some(("http" | "https", _)) => Box::new(Staging::new(given, options)?),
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
        Self(Arc::new(Shared {
            backend,
            pool: Mutex::default(),
            freed: Condvar::new(),
            failures: AtomicU32::new(0),
            last_failure: Mutex::default(),
        }))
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
        let (system, table, spec) = (self.clone(), table.clone(), spec.clone());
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
    fn take(&self) -> Result<Box<dyn Link>, Failure> {
        let is_full = |pool: &mut Pool| pool.busy >= self.backend.capacity();
        let mut pool = self
            .freed
            .wait_while(locked(&self.pool), is_full)
            .unwrap_or_else(PoisonError::into_inner);
        if self.failures.load(Ordering::Relaxed) >= MAX_FAILURES {
            self.freed.notify_one();
            let last = locked(&self.last_failure);
            return Err(Failure(format!(
                "not played, after {MAX_FAILURES} failures running: {last}"
            )));
        }
        pool.busy += 1;
        let idle = pool.idle.pop();
        drop(pool);
        idle.map_or_else(|| self.backend.connect(), Ok).inspect_err(|failure| self.fail(failure))
    }

    fn give_back(&self, link: Option<Box<dyn Link>>) {
        let mut pool = locked(&self.pool);
        pool.busy -= 1;
        pool.idle.extend(link);
        self.freed.notify_one();
    }

    fn fail(&self, Failure(cause): &Failure) {
        locked(&self.last_failure).clone_from(cause);
        self.failures.fetch_add(1, Ordering::Relaxed);
        self.give_back(None);
    }
}

impl Service for Session {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let shared = &self.system.0;
        let (mut link, loaded) = match std::mem::replace(&mut self.state, State::Unloaded) {
            State::Loaded(link) => (link, Ok(())),
            State::Failed(failure) => {
                self.state = State::Failed(failure.clone());
                return Err(failure);
            }
            State::Unloaded => {
                let mut link = shared.take()?;
                let loaded = link.load(&self.table, &self.spec, self.seed);
                (link, loaded)
            }
        };
        let response = loaded.and_then(|()| link.ask(query));
        self.state = match &response {
            Ok(_) => State::Loaded(link),
            Err(failure) => {
                drop(link);
                shared.fail(failure);
                State::Failed(failure.clone())
            }
        };
        response
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let State::Loaded(mut link) = std::mem::replace(&mut self.state, State::Unloaded) {
            self.system.0.failures.store(0, Ordering::Relaxed);
            self.system.0.give_back(link.unload().is_ok().then_some(link));
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}
