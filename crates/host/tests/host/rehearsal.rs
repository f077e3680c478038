//! The simulator that the search rehearses on, against the host.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value as Json, json};
use spillcheck_host::PolicySimulator;
use spillcheck_inference::Key;
use spillcheck_protocol::{Query, Simulator};

use crate::generate::{Tally, check, close_filter, query, sample};
use crate::support::{ask, host, read, spec};

fn policies() -> Vec<Json> {
    let noise = |seeding| json!({"distribution": "gaussian", "scale": 50, "seeding": seeding});
    vec![
        json!({"min_group_size": 3, "protect_complement": true, "budget": 9}),
        json!({"min_group_size": 3, "small_groups": "zero", "noise": noise("rows")}),
        json!({"min_group_size": 2, "noise": noise("fresh")}),
        json!({"repeat": "deny"}),
        json!({"overlap": {"rule": "cells", "min_difference": 2}}),
    ]
}

#[test]
fn a_rehearsal_gives_the_hosts_replies_however_often_a_query_is_asked() {
    let tally = Tally::default();
    let inputs = (sample(), 0..policies().len(), vec(query(close_filter()), 4), vec(0..4usize, 12));
    check(200, inputs, |(sample, policy, queries, script)| {
        let (table, policy) = (sample.table(), policies().swap_remove(policy));
        let simulator =
            PolicySimulator { terms: Arc::new(spec(&table, &policy)), published: Vec::new() };
        let typed: Vec<Query> = queries.iter().map(read).collect();
        let (rehearsal, key) =
            (simulator.prepare(&table, &typed), Key::from_seed(1).derive("noise"));
        let rehearsed = rehearsal.play(&table, key, std::slice::from_ref(&script)).remove(0);
        let mut host = host(table, policy);
        for (&position, reply) in script.iter().zip(rehearsed) {
            let given = ask(&mut host, &queries[position]);
            tally.note(given.clone().err().unwrap_or("answer".into()));
            prop_assert_eq!(reply.map(|it| it.to_string()), given.ok().map(|it| it.to_string()));
        }
        Ok(())
    });
    tally.expect_often(&["answer", "budget", "min_group_size", "repeat", "overlap"]);
}
