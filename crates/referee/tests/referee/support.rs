//! Plays queries against the real host, and scores the game.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use spillcheck_host::{Host, Step};
use spillcheck_inference::Key;
use spillcheck_protocol::{
    Actor, Decision, GameSpec, Knowledge, Prior, Query, QueryType, Request, Secret, SecretKind,
    Support, Transcript,
};
use spillcheck_referee::{Challenge, Game, Score, Usefulness};
use spillcheck_table::{Column, Kind, RowSet, Table};

pub fn read<T: DeserializeOwned>(json: &Json) -> T {
    serde_json::from_str(&json.to_string()).unwrap()
}

pub fn whole(name: &str, codes: impl IntoIterator<Item = i128>) -> Column {
    Column::new(name, Kind::WHOLE, codes.into_iter().map(Some))
}

/// A game about `x` in row 0. Rows are numbered by the public column `n`.
#[derive(Clone)]
pub struct Setup {
    pub challenge: Challenge,
    pub secret: Secret,
    pub knowledge: Knowledge,
    /// Laid over a policy that allows everything.
    pub keys: Json,
}

impl Setup {
    pub fn new(x: Column, support: Support, keys: Json) -> Self {
        let (rows, truth) = (x.codes().count(), vec![x.code(0).unwrap()]);
        let prior = Prior {
            column: Some("x".into()),
            kind: x.kind().clone(),
            support,
            tolerance: 0.into(),
        };
        let numbers = || 0..rows as i128;
        let table =
            Table::new(vec![whole("n", numbers()), x, whole("y", numbers().map(|n| n % 2))])
                .unwrap();
        Self {
            challenge: Challenge { table, targets: vec![RowSet::of(rows, [0])], truth },
            secret: Secret { kind: SecretKind::Scalar, priors: vec![prior], size: 1, bucket: None },
            knowledge: Knowledge::PublicRows,
            keys,
        }
    }

    /// The secret becomes whether the target is in the table.
    pub fn membership(mut self, present: bool) -> Self {
        let support = Support::Listed(vec![0, 1]);
        self.secret.kind = SecretKind::Membership;
        self.secret.priors =
            vec![Prior { column: None, kind: Kind::WHOLE, support, tolerance: 0.into() }];
        self.challenge.truth = vec![present.into()];
        if !present {
            let live = self.challenge.table.live() - &self.challenge.targeted();
            self.challenge.table = self.challenge.table.with_live(live);
        }
        self
    }

    pub fn spec(&self) -> Arc<GameSpec> {
        let mut policy = json!({
            "query_types": QueryType::ALL, "budget": 5000, "columns": ["x"], "filter_fields": ["n", "x", "y"],
        });
        policy.as_object_mut().unwrap().extend(self.keys.as_object().unwrap().clone());
        Arc::new(GameSpec::new(
            read(&policy),
            self.secret.clone(),
            &self.challenge.table,
            &["n".into()],
        ))
    }

    pub fn judge(&self, transcript: &Transcript) -> Score {
        let game = Game {
            deal: &self.challenge,
            terms: &self.spec(),
            knowledge: self.knowledge,
            transcript,
        };
        game.score(Usefulness::default(), None)
    }

    /// The score as JSON.
    pub fn score(&self, queries: &[Json]) -> Json {
        let queries: Vec<_> = queries.iter().map(read).collect();
        json!(self.judge(&play(&self.challenge.table, self.spec(), &queries)))
    }
}

pub fn play(table: &Table, spec: Arc<GameSpec>, queries: &[Query]) -> Transcript {
    let mut host = Host::new(table.clone(), spec, Key::from_seed(1));
    for query in queries {
        host.tick(host.now() + 1);
        let mut step = host.submit(Actor::Attacker, Request::Query(query.clone())).unwrap();
        while let Step::Pending(action) = step {
            step = host.resolve(action.request_id, Decision::AUTOMATIC).unwrap();
        }
    }
    host.into_transcript()
}

pub fn sum(rows: impl IntoIterator<Item = usize>) -> Json {
    json!({"query_type": "sum", "column": "x", "filter": {"n": {"in": Vec::from_iter(rows)}}})
}

pub fn count(filter: Json) -> Json {
    json!({"query_type": "count", "filter": filter})
}

/// Thirty people with `x` from 0 to 1,000; the target's is 437.
pub fn thirty(keys: Json) -> Setup {
    Setup::new(
        whole("x", (0..30).map(|n| (437 + n * n * 89) % 1000)),
        Support::Range(0, 1000),
        keys,
    )
}
