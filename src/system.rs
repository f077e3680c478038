//! An owner's own query service.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value as Json, json};
use spillcheck_game as game;
use spillcheck_protocol::{self as protocol, Query, Service};

use crate::attacker::rows;
use crate::error::{Error, Failure};
use crate::options::Options;
use crate::scenario::Scenario;

/// Your own query service. It answers in place of the built-in defences, and the policy then says
/// what it claims.
#[derive(Clone)]
#[non_exhaustive]
pub struct System {
    /// For PostgreSQL: the file with the SQL of your guard.
    pub guard: Option<PathBuf>,
    /// The longest wait for one reply from outside this process. Default: 30 seconds.
    pub timeout: Duration,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Named(String),
    InProcess(game::System),
}

/// What a system written in Rust says to a query.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Response {
    /// The value.
    Answer(Json),
    /// The reason. Attackers see it only if it is a policy key, such as `min_group_size`.
    Refusal(String),
}

impl System {
    /// `exec:COMMAND`, an `http(s)://` URL or a `postgres://` URL. Nothing is contacted yet.
    pub fn named(name: impl Into<String>) -> Self {
        Self::of(Source::Named(name.into()))
    }

    /// A system written in Rust. `load` gets each game's rows and a seed for its noise, and
    /// returns what answers that game's queries. An error or a panic leaves the game unfinished.
    pub fn new<L, A>(name: impl Into<String>, load: L) -> Self
    where
        L: Fn(Vec<Json>, u64) -> Result<A, Failure> + Send + Sync + 'static,
        A: FnMut(Json) -> Result<Response, Failure> + Send + 'static,
    {
        Self::of(Source::InProcess(game::System::in_process(name, move |table, seed| {
            Ok(Box::new(JsonService(load(rows(table), seed).map_err(failure)?)))
        })))
    }

    fn of(source: Source) -> Self {
        Self { guard: None, timeout: Duration::from_secs(30), source }
    }
}

pub(crate) fn open(
    system: &Option<System>,
    scenarios: &[Scenario],
    options: &Options,
) -> Result<Option<game::System>, Error> {
    let Some(System { guard, timeout, source }) = system.clone() else { return Ok(None) };
    let shows_errors = shows_errors(scenarios, options);
    let system = match source {
        Source::InProcess(system) => system,
        Source::Named(name) => {
            game::System::named(&name, &game::SystemOptions { guard, timeout, shows_errors })
                .map_err(|cause| Error::Input(cause).without_password(name))?
        }
    };
    options.cancel.on_exit(Box::new(system.abandoner()));
    Ok(Some(system))
}

/// A system's own messages may quote cells.
pub(crate) fn shows_errors(scenarios: &[Scenario], options: &Options) -> bool {
    options.show_private || !scenarios.iter().any(|it| it.0.is_real())
}

struct JsonService<A>(A);

impl<A: FnMut(Json) -> Result<Response, Failure>> Service for JsonService<A> {
    fn ask(&mut self, query: &Query) -> Result<protocol::Response, protocol::Failure> {
        match self.0(json!(query)).map_err(failure)? {
            Response::Refusal(reason) => Ok(protocol::Response::Refusal(reason)),
            // The parser's own message may quote a cell.
            Response::Answer(value) => serde_json::from_value(value)
                .map(protocol::Response::Answer)
                .map_err(|_| failure("the system's answer holds too long a number".into())),
        }
    }
}

fn failure(cause: Failure) -> protocol::Failure {
    protocol::Failure(cause.to_string())
}
