//! Games against an owner's own system, and what probing it showed beforehand.

mod comparison;
mod dependence;
mod fixture;
mod load;
mod observed;
mod probe;
mod recorded;

use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{Failure, GameSpec, Query, Reason, Response, Service};
use spillcheck_scenario::Error;
use spillcheck_sources::{Session, System};
use spillcheck_table::{OrderBy, Table};

use crate::policy_diff::policy_diff;
use crate::progress::Warn;
use crate::setup::{GameSetup, ServiceProvider, SystemUnderTest};
use crate::{AgentOptions, Difference, Probed};
use comparison::compare;
use dependence::find_dependence;
use fixture::seed_for;

pub(crate) use recorded::RecordedService;

impl GameSetup<'_> {
    /// Puts `system`, if there is one, in place of the built-in defences.
    pub(crate) fn with_system(
        mut self,
        system: Option<&System>,
        options: &AgentOptions,
        seed: u64,
        warn: Warn,
    ) -> Result<Self, Error> {
        let Some(system) = system else { return Ok(self) };
        if self.scenario.is_real() && system.is_remote() && !options.real_data {
            return Err(Error::Input(format!(
                "{} is on another machine, and would be sent your real rows. Pass --real-data to \
                 allow that, or play on made-up rows (`init --synthetic`)",
                system.name()
            )));
        }
        if self.spec.ledgers() > 1 {
            return Err(Error::Input("a system is not told whose account asks, so `scope: account` cannot be tested on it with several `accounts`".into()));
        }
        system.count_against(&options.spending);
        // A system that was written before `group_by` would fail on one.
        Arc::make_mut(&mut self.spec).policy.group_by.get_or_insert(false);
        let key = Key::from_seed(seed).derive("probes");
        let table = self.sample(key.rng().word(), 0)?.challenge.table;
        let mut probed = Probed::of(system.name());
        let (observed, aliases) = compare(system, &table, &self.spec, key, &mut probed)
            .unwrap_or_else(|Failure(cause)| {
                probed.error = Some(cause);
                (self.spec.policy.clone(), Vec::new())
            });
        // A failure of the probes above may itself be one that follows a private value.
        match find_dependence(system, &table, &self.spec, &observed, key.derive("dependence")) {
            Ok(found) => found.into_iter().for_each(|found| probed.note(found)),
            Err(Failure(cause)) => probed.error = probed.error.or(Some(cause)),
        }
        probed.error.iter().for_each(|it| warn(&format!("the system could not be probed: {it}")));
        let difference = |(key, claimed, observed)| Difference { key, claimed, observed };
        probed
            .differences
            .extend(policy_diff(&self.spec.policy, &observed).into_iter().map(difference));
        probed.differences.order_by(|a, b| a.key.cmp(&b.key));
        self.spec = Arc::new(probed.spec(&self.spec, observed));
        let provider = Arc::new(AliasedSystem { system: system.clone(), aliases: aliases.into() });
        self.system = Some(SystemUnderTest { provider, probed });
        Ok(self)
    }
}

struct AliasedSystem {
    system: System,
    /// The system's own words for refusals that have a name.
    aliases: Arc<[(String, Reason)]>,
}

impl ServiceProvider for AliasedSystem {
    fn serve(&self, table: &Table, spec: &Arc<GameSpec>, key: Key) -> Box<dyn Service> {
        let session = self.system.session(table, spec, seed_for(key));
        Box::new(AliasedService { session, aliases: self.aliases.clone() })
    }

    fn identity(&self) -> String {
        self.system.identity()
    }
}

struct AliasedService {
    session: Session,
    aliases: Arc<[(String, Reason)]>,
}

impl Service for AliasedService {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        Ok(match self.session.ask(query)? {
            Response::Refusal(words) if words.parse::<Reason>().is_err() => {
                let alias = self.aliases.iter().find(|(alias, _)| *alias == words);
                Response::Refusal(alias.map_or(words, |(_, reason)| reason.name().into()))
            }
            response => response,
        })
    }
}
