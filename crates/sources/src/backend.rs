//! What each kind of owner's system implements.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use spillcheck_protocol::{Failure, GameSpec, Service};
use spillcheck_table::Table;

#[derive(Clone, Debug)]
pub struct SystemOptions {
    /// For PostgreSQL: the file with the SQL of the owner's guard.
    pub guard: Option<PathBuf>,
    /// The longest wait for one reply.
    pub timeout: Duration,
    /// Show the system's own error messages, which may quote cells.
    pub shows_errors: bool,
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

    fn connect(&self) -> Result<Box<dyn Connection>, Failure>;

    /// Removes at once whatever would outlive this process.
    fn abandon(&self) {}
}

/// One job's connection. After a failure it is dropped, since its state is unknown.
pub(crate) trait Connection: Service + Send {
    fn load(&mut self, table: &Table, spec: &Arc<GameSpec>, seed: u64) -> Result<(), Failure>;

    fn unload(&mut self) -> Result<(), Failure> {
        Ok(())
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
