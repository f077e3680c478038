//! A deadline of our own. The driver has none, and a server that has stalled does not keep its own.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use spillcheck_protocol::{Failure, GameSpec, Query, Response, Service};
use spillcheck_table::Table;

use crate::system::Link;

/// The server's own timeout comes first, since that one stops the statement.
const GRACE: Duration = Duration::from_secs(2);

type Job = Box<dyn FnOnce(&mut Result<Box<dyn Link>, Failure>) + Send>;

/// A link that lives on a thread of its own, which is left behind if it does not reply.
pub(super) struct Watched {
    jobs: Sender<Job>,
    timeout: Duration,
}

impl Watched {
    pub fn start<L: Link + 'static>(
        connect: impl FnOnce() -> Result<L, Failure> + Send + 'static,
        timeout: Duration,
    ) -> Result<Self, Failure> {
        let (jobs, waiting) = mpsc::channel::<Job>();
        std::thread::spawn(move || {
            let mut link = connect().map(|link| Box::new(link) as Box<dyn Link>);
            waiting.into_iter().for_each(|job| job(&mut link));
        });
        let watched = Self { jobs, timeout };
        watched.call(|_| Ok(())).map(|()| watched)
    }

    fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn Link) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (done, result) = mpsc::channel();
        // If either end has gone, the wait below says so.
        let _ = self.jobs.send(Box::new(move |link| {
            let _ =
                done.send(link.as_mut().map_err(|it| it.clone()).and_then(|it| work(&mut **it)));
        }));
        let late = || format!("PostgreSQL gave no reply in {:?} (--system-timeout)", self.timeout);
        result.recv_timeout(self.timeout + GRACE).map_err(|_| Failure(late()))?
    }
}

impl Link for Watched {
    fn load(&mut self, table: &Table, spec: &Arc<GameSpec>, seed: u64) -> Result<(), Failure> {
        let (table, spec) = (table.clone(), spec.clone());
        self.call(move |link| link.load(&table, &spec, seed))
    }

    fn unload(&mut self) -> Result<(), Failure> {
        self.call(|link| link.unload())
    }
}

impl Service for Watched {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let query = query.clone();
        self.call(move |link| link.ask(&query))
    }
}
