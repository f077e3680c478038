//! A client-side timeout. The driver has none, and a stalled server does not enforce its own.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use spillcheck_protocol::{Failure, GameSpec, Query, Response, Service};
use spillcheck_table::Table;

use crate::backend::Connection;

/// The server's own timeout comes first, since that one stops the statement.
const GRACE: Duration = Duration::from_secs(2);

type Job = Box<dyn FnOnce(&mut Result<Box<dyn Connection>, Failure>) + Send>;

/// A connection that lives on a thread of its own, which is left behind if it does not reply.
pub(super) struct WithDeadline {
    jobs: Sender<Job>,
    timeout: Duration,
}

impl WithDeadline {
    pub fn start<L: Connection + 'static>(
        connect: impl FnOnce() -> Result<L, Failure> + Send + 'static,
        timeout: Duration,
    ) -> Result<Self, Failure> {
        let (jobs, waiting) = mpsc::channel::<Job>();
        std::thread::spawn(move || {
            let mut connection =
                connect().map(|connection| Box::new(connection) as Box<dyn Connection>);
            waiting.into_iter().for_each(|job| job(&mut connection));
        });
        let started = Self { jobs, timeout };
        started.call(|_| Ok(())).map(|()| started)
    }

    fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn Connection) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (done, result) = mpsc::channel();
        // If either end has gone, the wait below says so.
        let _ = self.jobs.send(Box::new(move |connection| {
            let _ = done
                .send(connection.as_mut().map_err(|it| it.clone()).and_then(|it| work(&mut **it)));
        }));
        let late = || format!("PostgreSQL gave no reply in {:?} (--system-timeout)", self.timeout);
        result.recv_timeout(self.timeout + GRACE).map_err(|_| Failure(late()))?
    }
}

impl Connection for WithDeadline {
    fn load(&mut self, table: &Table, spec: &Arc<GameSpec>, seed: u64) -> Result<(), Failure> {
        let (table, spec) = (table.clone(), spec.clone());
        self.call(move |connection| connection.load(&table, &spec, seed))
    }

    fn unload(&mut self) -> Result<(), Failure> {
        self.call(|connection| connection.unload())
    }
}

impl Service for WithDeadline {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let query = query.clone();
        self.call(move |connection| connection.ask(&query))
    }
}
