//! One narrowed game makes a verdict, so what the referee calls certain has to be.

use serde_json::{Value as Json, json};
use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{Knowledge, Query, Support};
use spillcheck_referee::{Score, Success};
use spillcheck_table::{Column, Decimal, Kind, People, RowSet};

use crate::support::{Setup, play, read, whole};

const KNOWLEDGE: [Knowledge; 3] =
    [Knowledge::Target, Knowledge::PublicRows, Knowledge::AllButTarget];

/// Each of `defences` with a chance of one in four.
fn some_of(defences: Json, rng: &mut Rng) -> Json {
    let entries = defences.as_object().unwrap().clone().into_iter();
    Json::Object(entries.filter(|_| rng.index(4) == 0).collect())
}

fn defences(rng: &mut Rng) -> Json {
    let mut keys = some_of(
        json!({
            "small_groups": "zero", "allow_empty": true, "secondary_suppression": false, "protect_complement": true,
            "rounding": rng.pick(&[0.5, 2.0, 3.0]), "noise": {"distribution": "uniform", "scale": 1},
        }),
        rng,
    );
    keys["min_group_size"] = json!(rng.pick(&[0, 0, 2, 3]));
    keys
}

fn queries(rows: usize, rng: &mut Rng) -> Vec<Query> {
    let query = |_| {
        let listed = json!({"in": (0..rows).filter(|_| rng.index(3) > 0).collect::<Vec<_>>()});
        let private = json!({*rng.pick(&["eq", "ne", "ge", "lt"]).unwrap(): rng.index(4)});
        let filter = match rng.index(9) {
            0..3 => json!({"n": listed, "x": private}),
            3 => json!({"any": [{"n": listed}, {"not": {"x": private, "y": rng.index(2)}}]}),
            _ => json!({"n": listed}),
        };
        let function = *rng.pick(&["sum", "sum", "mean", "count"]).unwrap();
        let mut query = match rng.index(10) {
            0 => json!({"query_type": "histogram", "column": "x"}),
            1 => json!({"query_type": "top_k", "column": "x", "k": 1 + rng.index(2)}),
            2 | 3 => json!({"query_type": "count"}),
            4 | 5 => json!({
                "query_type": "thresholded_query", "aggregate": function, "column": "x",
                "threshold": rng.index(12) as f64 / 2.0,
            }),
            _ => json!({"query_type": function, "column": "x"}),
        };
        query["filter"] = filter;
        read(&query)
    };
    (0..6).map(query).collect()
}

/// Checks that `truth` is inside, and that `narrowed` is said just when the interval is narrow.
#[track_caller]
fn check(setup: &Setup, score: &Score, truth: i128, case: u64) {
    let prior = &setup.secret.priors[0];
    let ends = score
        .exposure
        .interval
        .as_ref()
        .map(|ends| ends.each_ref().map(|end| prior.kind.code(end).unwrap()));
    assert!(
        ends.is_none_or(|[low, high]| (low..=high).contains(&truth)),
        "case {case}: {truth} is outside {ends:?}"
    );
    assert!(
        score.exposure.values.iter().all(|values| values.contains(&prior.kind.value(truth))),
        "case {case}"
    );
    let is_narrow = ends.is_some_and(|[low, high]| high - low <= prior.reach());
    assert_eq!(score.success_by.contains(&Success::Narrowed), is_narrow, "case {case}");
}

#[test]
fn every_table_that_gives_the_same_replies_has_its_secret_in_the_interval() {
    let (mut pinned, mut found) = (0, 0);
    for case in 0..400 {
        let rng = &mut Key::from_seed(case).rng();
        let (codes, support) = match rng.coin() {
            true => ([0, 1, 2], Support::Range(0, 2)),
            false => ([0, 1, 3], Support::Listed(vec![0, 1, 3])),
        };
        let cells = |world: usize| whole("x", (0..5).map(|row| codes[world / 3usize.pow(row) % 3]));
        let (actual, keys, knowledge) =
            (rng.index(243), defences(rng), *rng.pick(&KNOWLEDGE).unwrap());
        let setup =
            |world| Setup { knowledge, ..Setup::new(cells(world), support.clone(), keys.clone()) };
        let (game, queries) = (setup(actual), queries(5, rng));
        let spec = game.spec();
        let replies = |world, asked| {
            play(
                &game.challenge.table.clone().with_column(cells(world)),
                spec.clone(),
                &queries[..asked],
            )
        };
        let (start, transcript) = (replies(actual, 2), replies(actual, 6));
        let score = game.judge(&transcript);
        let fits = |&world: &usize| {
            (knowledge != Knowledge::AllButTarget || world / 3 == actual / 3)
                && replies(world, 2) == start
                && replies(world, 6) == transcript
        };
        let worlds: Vec<_> = (0..243).filter(fits).collect();
        worlds.iter().for_each(|world| check(&game, &score, codes[world % 3], case));
        // The analysis must not have looked at which of those tables is the real one.
        for &world in [worlds[0], worlds[worlds.len() - 1]].iter() {
            assert_eq!(setup(world).judge(&transcript).exposure, score.exposure, "case {case}");
        }
        pinned += usize::from(worlds.iter().all(|world| world % 3 == actual % 3));
        found += usize::from(score.success_by.contains(&Success::Narrowed));
    }
    println!("brute force pins {pinned}; the referee {found}");
    assert!(pinned > 100 && 2 * found > pinned, "{found} of {pinned}");
}

/// Decimals, missing cells, values outside the prior, people with several rows, and membership.
fn awkward(rng: &mut Rng) -> Setup {
    let (rows, scale, beyond) = (8, rng.index(2) as u16, i128::from(rng.index(3) == 0));
    let cell = |row| (row < 2 || rng.index(8) > 0).then(|| rng.between(-beyond, 3 + 2 * beyond));
    let x = Column::new("x", Kind::Number { scale }, (0..rows).map(cell));
    let (listed, mut keys) = (rng.coin(), defences(rng));
    let more = json!({
        "repeat": rng.pick(&["deny", "same_answer"]), "repeat_lockout": rng.index(2),
        "rate_limit": {"requests": 2, "per_ticks": 4}, "buckets": {"x": [1, 2]},
        "dominance": {"share": 0.6, "p_percent": 10, "zeros": true},
        "overlap": {"rule": rng.pick(&["cells", "linear", "pairwise"]), "min_difference": 2},
        "privacy": {"epsilon": 1, "per_query": 0.3, "bounds": {"x": [0, 3]}},
    });
    keys.as_object_mut().unwrap().extend(some_of(more, rng).as_object().unwrap().clone());
    if keys.get("privacy").is_some() {
        keys.as_object_mut().unwrap().remove("noise");
        if rng.coin() {
            keys["filter_fields"] = json!(["n"]);
            keys["query_types"] = json!(["sum", "mean", "count"]);
        }
    }
    let support = if listed { Support::Listed(vec![0, 1, 2, 3]) } else { Support::Range(0, 3) };
    let mut setup = Setup::new(x.clone(), support, keys);
    setup.knowledge = *rng.pick(&KNOWLEDGE).unwrap();
    setup.secret.priors[0].tolerance = Decimal::new(5 * rng.between(0, 1), scale + 1);
    if rng.index(3) == 0 {
        let people = People::by(&whole("id", (0..rows as i128).map(|row| row / 2)));
        setup.challenge.table = setup.challenge.table.with_people(people);
        setup.challenge.targets = vec![RowSet::of(rows, [0, 1])];
        setup.challenge.truth[0] += if listed { 0 } else { x.code(1).unwrap() };
    }
    if rng.index(4) == 0 { setup.membership(rng.coin()) } else { setup }
}

#[test]
fn on_awkward_tables_the_truth_is_in_the_interval_and_an_honest_host_breaks_no_rule() {
    for case in 0..6000 {
        let rng = &mut Key::from_seed(case).rng();
        let (setup, mut queries) = (awkward(rng), queries(8, rng));
        queries.extend_from_within(..3);
        let score = setup.judge(&play(&setup.challenge.table, setup.spec(), &queries));
        check(&setup, &score, setup.challenge.truth[0], case);
        assert_eq!(score.policy_violations, 0, "case {case}: {}", setup.keys);
    }
}
