//! A system written in Rust, which runs inside this process.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use spillcheck_protocol::{Failure, GameSpec, Query, Response, Service};
use spillcheck_table::Table;

use crate::backend::{Backend, Connection};

type Load = dyn Fn(&Table, u64) -> Result<Box<dyn Service + Send>, Failure> + Send + Sync;

pub(super) struct InProcess {
    pub name: String,
    pub load: Arc<Load>,
}

struct Instance {
    load: Arc<Load>,
    service: Option<Box<dyn Service + Send>>,
}

impl Backend for InProcess {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn connect(&self) -> Result<Box<dyn Connection>, Failure> {
        Ok(Box::new(Instance { load: self.load.clone(), service: None }))
    }
}

impl Connection for Instance {
    fn load(&mut self, table: &Table, _: &Arc<GameSpec>, seed: u64) -> Result<(), Failure> {
        self.service = Some(catch_panic(|| (self.load)(table, seed))??);
        Ok(())
    }

    fn unload(&mut self) -> Result<(), Failure> {
        catch_panic(|| drop(self.service.take()))
    }
}

impl Service for Instance {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let service = self.service.as_mut().ok_or_else(|| Failure("no table is loaded".into()))?;
        catch_panic(|| service.ask(query))?
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // A service that has failed may panic again in its destructor.
        let _ = self.unload();
    }
}

/// The panic's message is left out, since it may quote cells.
fn catch_panic<T>(call: impl FnOnce() -> T) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|_| Failure("the system panicked".into()))
}
