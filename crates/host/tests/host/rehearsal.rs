//! The simulator that the search rehearses on, against the host.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value as Json, json};
use spillcheck_host::PolicySimulator;
use spillcheck_inference::Key;
use spillcheck_protocol::{Query, Simulator};
use spillcheck_table::{RowSet, Table};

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

#[test]
fn the_second_of_a_pair_is_answered_as_if_it_were_played_afresh() {
    let inputs = (sample(), 0..policies().len(), vec(query(close_filter()), 6), any::<usize>());
    check(200, inputs, |(sample, policy, queries, row)| {
        let first = sample.table();
        let (row, spec) = (row % first.height(), Arc::new(spec(&first, &policies()[policy])));
        let private = first.columns().iter().filter(|column| !spec.is_public(column.name()));
        let changed = private.map(|column| column.patched([(row, column.code(row).map(|_| 0))]));
        let second = changed.fold(first.clone(), Table::with_column);
        let simulator = PolicySimulator { terms: spec, published: Vec::new() };
        let rehearsal = simulator.prepare(&first, &Vec::from_iter(queries.iter().map(read)));
        let play = |differing: RowSet| {
            let scripts = [vec![0, 1, 2, 1], vec![3, 4, 5, 0]];
            rehearsal.play_pair([&first, &second], &differing, Key::from_seed(1), &scripts)
        };
        prop_assert_eq!(play(RowSet::of(first.height(), [row])), play(RowSet::all(first.height())));
        Ok(())
    });
}
