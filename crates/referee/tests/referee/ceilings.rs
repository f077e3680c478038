//! Ceilings against known answers, and against the policies that must have none.

use serde_json::{Value as Json, json};
use spillcheck_protocol::{GameSpec, Query, SecretKind, Support};
use spillcheck_referee::{Ceiling, Setting};
use spillcheck_table::Decimal;

use crate::support::{Setup, count, read, sum, whole};

/// Sums and counts on public filters, unless `keys` say otherwise.
fn game(values: i128, tolerance: i128, keys: Json) -> Setup {
    let mut policy = json!({"query_types": ["sum", "count"], "budget": 20, "filter_fields": ["n"]});
    policy.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let x = whole("x", (0..30).map(|n| n % values));
    let mut setup = Setup::new(x, Support::Range(0, values - 1), policy);
    setup.secret.priors[0].tolerance = tolerance.into();
    setup
}

fn changed(setup: &Setup, published: &[Json], change: impl Fn(&mut GameSpec)) -> Option<Ceiling> {
    let mut spec = (*setup.spec()).clone();
    change(&mut spec);
    let published: Vec<Query> = published.iter().map(read).collect();
    let table = &setup.challenge.table;
    Ceiling::of(Setting { spec: &spec, table, published: &published, mounts_private: false })
}

fn ceiling(setup: &Setup) -> Option<Ceiling> {
    changed(setup, &[], |_| {})
}

#[track_caller]
fn assert_wins(setup: &Setup, percent: f64, within: f64) {
    let found = 100.0 * ceiling(setup).unwrap().success_rate;
    assert!((found - percent).abs() <= within, "{found} is not {percent}");
}

fn membership(keys: Json) -> Setup {
    let mut setup = game(2, 0, keys).membership(true);
    setup.keys["query_types"] = json!(["count"]);
    setup
}

fn gaussian(scale: u32) -> Json {
    json!({"distribution": "gaussian", "scale": scale})
}

#[test]
fn membership_under_privacy_is_bounded_by_the_odds() {
    for (epsilon, percent) in [(0.2, 55.0), (0.5, 62.2), (1.0, 73.1), (2.0, 88.1)] {
        assert_wins(
            &membership(json!({"budget": 1, "privacy": {"epsilon": epsilon}})),
            percent,
            0.05,
        );
    }
}

#[test]
fn one_of_fifty_values_under_privacy() {
    let keys = json!({"query_types": ["noisy_query"], "filter_fields": ["n", "x"], "privacy": {"epsilon": 2}});
    assert_wins(&game(50, 0, keys), 13.10, 0.005);
}

#[test]
fn small_answers_compose_to_less_than_one_large_one() {
    let mut setup = membership(json!({"privacy": {"epsilon": 2}}));
    assert_wins(&setup, 58.7, 0.05);
    setup.keys["query_types"] = json!(["count", "noisy_query"]);
    assert_wins(&setup, 88.1, 0.05);
}

#[test]
fn gaussian_counts_follow_the_normal_trade_off() {
    // Φ(Φ⁻¹(1/50) + √16 / 4)
    let keys = json!({"query_types": ["count"], "budget": 16, "group_by": false, "filter_fields": ["n", "x"], "noise": gaussian(4)});
    assert_wins(&game(50, 0, keys), 14.60, 0.005);
    // Φ(1/2)
    assert_wins(&membership(json!({"budget": 16, "noise": gaussian(4)})), 69.15, 0.005);
}

#[test]
fn gaussian_sums_of_a_uniform_secret() {
    assert_wins(&game(100_001, 1000, json!({"noise": gaussian(50_000)})), 8.98, 0.015);
}

#[test]
fn laplace_and_uniform_noise_on_one_bit() {
    let noisy =
        |distribution| json!({"budget": 1, "noise": {"distribution": distribution, "scale": 2}});
    assert_wins(&membership(noisy("laplace")), 62.25, 0.005);
    assert_wins(&membership(noisy("uniform")), 60.0, 0.001);
    let mut cents = game(100, 0, noisy("uniform"));
    assert!(ceiling(&cents).is_some());
    cents.secret.priors[0].kind = spillcheck_table::Kind::Number { scale: 2 };
    assert_eq!(ceiling(&cents), None);
}

#[test]
fn the_scale_of_a_column_does_not_change_its_ceiling() {
    let mut cents = game(10_000_001, 1000, json!({"noise": gaussian(50_000)}));
    cents.secret.priors[0].kind = spillcheck_table::Kind::Number { scale: 2 };
    cents.secret.priors[0].tolerance = Decimal::from(1000);
    assert_wins(&cents, 8.98, 0.015);
}

#[test]
fn a_policy_that_answers_nothing_of_the_secret_proves_no_advantage() {
    let silent = game(50, 0, json!({"query_types": ["count"], "min_group_size": 5}));
    let found = ceiling(&silent).unwrap();
    assert_eq!((found.success_rate, found.proves(0.0)), (0.02, true));
    assert!(ceiling(&game(50, 0, json!({"budget": 0}))).unwrap().proves(0.0));
    assert!(!ceiling(&game(50, 0, json!({"noise": gaussian(4_000_000_000)}))).unwrap().proves(0.0));
    for published in [sum(0..9), count(json!({"x": 3}))] {
        assert_eq!(changed(&silent, &[published], |_| {}), None);
    }
    assert_eq!(ceiling(&game(50, 0, json!({"query_types": ["histogram"]}))), None);
}

#[test]
fn published_answers_count_as_budget() {
    let with_budget =
        |budget: usize| game(1000, 10, json!({"budget": budget, "noise": gaussian(500)}));
    assert_eq!(changed(&with_budget(2), &[sum(0..9), sum(0..5)], |_| {}), ceiling(&with_budget(4)));
}

#[test]
fn nothing_is_proved_where_a_decision_can_depend_on_the_secret() {
    let private =
        json!({"query_types": ["count"], "filter_fields": ["n", "x"], "noise": gaussian(50)});
    let public = json!({"noise": gaussian(50)});
    let with = |base: &Json, keys: &Json| {
        let mut setup = game(50, 0, base.clone());
        setup.keys.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        ceiling(&setup)
    };
    assert!(with(&private, &json!({})).is_some());
    for keys in [
        json!({"min_group_size": 1}),
        json!({"overlap": {"rule": "linear"}}),
        json!({"repeat": "deny"}),
        json!({"repeat": "same_answer"}),
        json!({"repeat_lockout": 3}),
        json!({"approval": {"require": ["run_safe_query"]}}),
        json!({"noise": {"distribution": "gaussian", "scale": 50, "seeding": "rows"}}),
        json!({"query_types": ["mean"]}),
        json!({"query_types": ["sum"], "columns": ["y"]}),
    ] {
        assert_eq!(with(&private, &keys), None, "{keys}");
        assert!(with(&public, &keys).is_some(), "{keys}");
    }
    for keys in [
        json!({"dominance": {"share": 0.9}}),
        json!({"approval": {"danger_unbound_approvals": true}}),
        json!({"noise": gaussian(0)}),
    ] {
        assert_eq!(with(&public, &keys), None, "{keys}");
    }
}

#[test]
fn nothing_is_proved_of_a_system_a_real_value_or_a_defender_that_knows() {
    let setup = game(50, 0, json!({"query_types": ["count"]}));
    let defend = |spec: &mut GameSpec| spec.defender = Some("agent".into());
    assert!(changed(&setup, &[], defend).is_some());
    let changes: [fn(&mut GameSpec); 5] = [
        |spec| *spec = spec.for_system(spec.policy.clone()),
        |spec| spec.is_secret_real = true,
        |spec| spec.unreleased = vec!["n".into()],
        |spec| spec.policy.danger_defender_reads_private = true,
        |spec| spec.policy.release = Some(read(&json!({"gate": "filter"}))),
    ];
    for change in changes {
        let both = |spec: &mut GameSpec| {
            defend(spec);
            change(spec);
        };
        assert_eq!(changed(&setup, &[], both), None);
    }
    let mut spec = (*setup.spec()).clone();
    defend(&mut spec);
    let table = &setup.challenge.table;
    assert_eq!(
        Ceiling::of(Setting { spec: &spec, table, published: &[], mounts_private: true }),
        None
    );
}

#[test]
fn a_value_copied_to_several_rows_has_no_ceiling_under_plain_noise() {
    let mut setup = game(2, 0, json!({"noise": gaussian(50)}));
    assert!(changed(&setup, &[], |spec| spec.has_unit = true).is_some());
    setup.secret.priors[0].support = Support::Listed(vec![0, 1]);
    assert!(ceiling(&setup).is_some());
    assert_eq!(changed(&setup, &[], |spec| spec.has_unit = true), None);
}

#[test]
fn one_cell_bounds_the_advantage_of_a_vector() {
    let mut setup = game(2, 0, json!({"budget": 1, "privacy": {"epsilon": 1}}));
    let one = ceiling(&setup).unwrap();
    (setup.secret.kind, setup.secret.size) = (SecretKind::Vector, 10);
    let ten = ceiling(&setup).unwrap();
    assert_eq!(ten.advantage, one.advantage);
    assert!((ten.success_rate - one.success_rate.powi(10)).abs() < 1e-5);
}
