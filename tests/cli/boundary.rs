//! The trust boundary is the crate graph: an attacker's code cannot name the secret.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use crate::support::{Ran, list};

/// Each crate of the workspace with its direct dependencies, optional and per-target ones
/// included. A crate's own tests may use more, so dev-dependencies are left out.
fn graph() -> BTreeMap<String, Vec<String>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version", "1"]);
    let metadata = Ran::of(cargo.current_dir(env!("CARGO_MANIFEST_DIR"))).ok().json();
    let name = |of: &serde_json::Value| of["name"].as_str().unwrap().replace("spillcheck-", "");
    let entry = |package: &serde_json::Value| {
        let used = list(&package["dependencies"]).iter().filter(|used| used["kind"] != "dev");
        (name(package), used.map(name).collect())
    };
    list(&metadata["packages"]).iter().map(entry).collect()
}

fn reach<'a>(graph: &'a BTreeMap<String, Vec<String>>, from: &str) -> BTreeSet<&'a str> {
    let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(&graph[from]));
    while let Some(next) = waiting.pop() {
        if reached.insert(next.as_str()) {
            waiting.extend(graph.get(next).into_iter().flatten());
        }
    }
    reached
}

#[test]
fn attackers_depend_on_nothing_that_holds_private_rows() {
    let graph = graph();
    let agents = graph.contains_key("agents").then_some("agents");
    for private in ["host", "referee", "files", "sources"] {
        // The binary has `host` only by way of `game`, so this shows that the walk goes deep.
        assert!(reach(&graph, "spillcheck").contains(private));
        for untrusted in ["attacks"].into_iter().chain(agents) {
            assert!(!reach(&graph, untrusted).contains(private), "{untrusted} uses {private}");
        }
    }
}

#[test]
fn the_referee_does_not_depend_on_the_host_that_it_checks() {
    assert!(!reach(&graph(), "referee").contains("host"));
}
