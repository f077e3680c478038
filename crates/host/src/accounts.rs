//! The guards of each account. Under `scope: shared`, all accounts have the same ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use spillcheck_protocol::{GameSpec, Predicate, Query, Reason};
use spillcheck_table::Table;

use crate::guards::{Cleared, Guards};

pub(crate) struct Accounts {
    spec: Arc<GameSpec>,
    table: Table,
    published: Vec<(Query, Predicate)>,
    guards: BTreeMap<u32, Guards>,
    /// The account that the request in hand named.
    pub named: Option<u32>,
}

impl Accounts {
    pub fn new(spec: Arc<GameSpec>, table: Table) -> Self {
        Self { spec, table, published: Vec::new(), guards: BTreeMap::new(), named: None }
    }

    /// The guards for the request in hand.
    pub fn guards(&mut self) -> &mut Guards {
        let account = self.named.filter(|_| self.spec.ledgers() > 1).unwrap_or(1);
        self.guards.entry(account).or_insert_with(|| {
            let mut guards = match &self.spec.claimed {
                // Anyone can say anything to an assistant, whatever it claims to take.
                Some(_) if self.spec.assistant.is_some() => Guards::interface(self.spec.clone()),
                Some(claimed) => Guards::interface(claimed.clone()),
                None => Guards::new(self.spec.clone(), &self.table),
            };
            for (query, predicate) in &self.published {
                // The first account's guards have already taken it.
                let _ = guards.publish(query, predicate.clone(), &self.table);
            }
            guards
        })
    }

    /// An answer that every account has. These come before any request.
    pub fn publish(&mut self, query: &Query, predicate: Predicate) -> Result<Cleared, Reason> {
        let table = self.table.clone();
        let cleared = self.guards().publish(query, predicate.clone(), &table)?;
        self.published.push((query.clone(), predicate));
        Ok(cleared)
    }
}
