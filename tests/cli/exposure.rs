//! `spillcheck exposure`, on logs of answers that were already released.

use std::fs;

use serde_json::{Value as Json, json};

use crate::support::{Ran, Workdir, csv, list, pay, real_data, staff, sum};

fn expose(table: &str, log: &[(Json, Json)], flags: &str) -> Ran {
    let dir = Workdir::new();
    dir.write("table.csv", table);
    let line =
        |(query, value): &(Json, Json)| format!("{}\n", json!({"query": query, "value": value}));
    dir.write("log.jsonl", log.iter().map(line).collect::<String>());
    dir.run(&format!("exposure table.csv --log log.jsonl {flags}"))
}

fn pinned_rows(found: &Json) -> Vec<u64> {
    list(&found["pinned"]).iter().map(|pinned| pinned["row"].as_u64().unwrap()).collect()
}

fn count(filter: Json) -> Json {
    json!({"query_type": "count", "filter": filter})
}

/// The total pay of everyone, and of everyone but person 7.
fn difference() -> Vec<(Json, Json)> {
    let total: usize = (0..60).map(pay).sum();
    vec![
        (sum("pay", json!({})), json!(total)),
        (sum("pay", json!({"id": {"ne": 7}})), json!(total - pay(7))),
    ]
}

#[test]
fn a_difference_pins_one_person_with_a_proof() {
    let found =
        expose(&staff(), &difference(), "--secret pay --json").ok().says("are private").json();
    assert_eq!((&found["rows"], &found["exact"]), (&json!(60), &json!(true)));
    let proof = json!([{"line": 1, "weight": "1"}, {"line": 2, "weight": "-1"}]);
    assert_eq!(found["pinned"], json!([{"row": 7, "interval": [pay(7), pay(7)], "proof": proof}]));
    assert_eq!((&found["estimates"][7], &found["basis"][8]), (&json!(pay(7)), &json!("estimate")));
}

#[test]
fn an_answer_whose_filter_matches_no_row_is_no_pass() {
    let table =
        csv("id,active,pay", 60, |n| format!("{n},{},{}", ["False", "True"][n.min(1)], pay(n)));
    let total: usize = (0..60).map(pay).sum();
    let log = |active: Json, value: usize| {
        [
            (sum("pay", json!({})), json!(total)),
            (sum("pay", json!({"active": active})), json!(value)),
        ]
    };
    let flags = "--secret pay --public id,active --fail-on-leak";
    expose(&table, &log(json!(true), total - pay(0)), flags).exits(1);
    expose(&table, &log(json!("yes"), total - pay(0)), flags).exits(4).says("matches no row");
    expose(&table, &log(json!("yes"), 0), flags).ok();
}

#[test]
fn as_many_exact_sums_as_people_pin_every_last_digit() {
    let wealth = |n: usize| pay(n) * pay(n + 1);
    let chosen =
        |line: usize| (0..120).filter(move |n| (pay(line * 120 + n) / 7).is_multiple_of(2));
    let entry = |line| {
        let ids: Vec<_> = chosen(line).collect();
        (sum("pay", json!({"id": {"in": ids}})), json!(chosen(line).map(wealth).sum::<usize>()))
    };
    let table = csv("id,pay", 120, |n| format!("{n},{}", wealth(n)));
    let log: Vec<_> = (0..120).map(entry).collect();
    let found = expose(&table, &log, "--secret pay --tolerance 0 --json").ok().json();
    assert_eq!(found["recovered"], 120);
    assert!(list(&found["basis"]).iter().all(|basis| basis == "proof"));
}

#[test]
fn a_long_log_still_gets_a_short_proof() {
    let table = csv("id,team,pay", 300, |n| format!("{n},{},{}", n / 3, pay(n)));
    let team = |team: usize| {
        (sum("pay", json!({"team": team})), json!((3 * team..3 * team + 3).map(pay).sum::<usize>()))
    };
    let mut log: Vec<_> = (0..100).map(team).collect();
    log.push((sum("pay", json!({"team": 70, "id": {"ne": 210}})), json!(pay(211) + pay(212))));
    expose(&table, &log, "--secret pay").ok().says("row 210  <value>  line 71 - line 101");
}

#[test]
fn the_terminal_shows_a_value_only_when_asked() {
    let hidden = expose(&staff(), &difference(), "--secret pay").ok().says("line 1 - line 2");
    assert!(!hidden.text().contains(&pay(7).to_string()));
    expose(&staff(), &difference(), "--secret pay --show-private").ok().says(&pay(7).to_string());
}

#[test]
fn estimates_do_not_depend_on_the_secret_cells_and_a_log_that_differs_pins_nobody() {
    let flags = "--secret pay --range 0,200000 --json";
    let real = expose(&staff(), &difference(), flags).ok().json();
    let other = csv("id,pay", 60, |n| format!("{n},{}", 1000 + n));
    let other = expose(&other, &difference(), flags).ok().says("noisy").json();
    assert_eq!(real["estimates"], other["estimates"]);
    assert_eq!((&other["recovered"], &other["differing"]), (&json!(0), &json!([1, 2])));
    assert!(pinned_rows(&other).is_empty());
}

#[test]
fn one_stale_line_leaves_the_proofs_of_the_others() {
    let mut log = difference();
    log.push((sum("pay", json!({"site": "Oslo"})), json!(1_000_000)));
    let found = expose(&staff(), &log, "--secret pay --json").ok().says("taken as exact").json();
    assert_eq!((pinned_rows(&found), &found["differing"]), (vec![7], &json!([3])));
    assert_eq!(found["pinned"][0]["interval"], json!([pay(7), pay(7)]));
}

#[test]
fn lines_that_match_by_chance_in_a_noisy_log_pin_nobody() {
    let line = |n: usize| (sum("pay", json!({"id": n})), json!(pay(n) + n % 5 - 2));
    let log: Vec<_> = (0..60).map(line).collect();
    let found = expose(&staff(), &log, "--secret pay --json").ok().says("may be chance").json();
    assert_eq!(found["matching"], json!({"lines": 12, "near_misses": 24, "trusted": false}));
    assert!(pinned_rows(&found).is_empty());
}

#[test]
fn means_and_thresholds_are_read_as_totals() {
    let total = |people: usize| (0..people).map(pay).sum::<usize>();
    let first = |people: usize| json!({"id": {"lt": people}});
    let mean = json!({"query_type": "mean", "column": "pay", "filter": first(7)});
    let reaches = |threshold: usize| json!({"query_type": "thresholded_query", "aggregate": "sum", "column": "pay", "filter": first(8), "threshold": threshold});
    let log = [
        (mean, format!("{:.6}", total(7) as f64 / 7.0).parse().unwrap()),
        (reaches(total(8) - 100), json!(true)),
        (reaches(total(8) + 200), json!(false)),
    ];
    let found = expose(&staff(), &log, "--secret pay --json").ok().json();
    assert_eq!(found["pinned"], json!([{"row": 7, "interval": [pay(7) - 100, pay(7) + 199]}]));
    assert_eq!(found["basis"][7], "bounds");
}

#[test]
fn a_threshold_on_a_mean_is_compared_exactly() {
    let table = csv("id,bit", 3, |n| format!("{n},{}", [1, 0, 1][n]));
    let query = json!({"query_type": "thresholded_query", "aggregate": "mean", "column": "bit", "threshold": 0.666667});
    let found = expose(&table, &[(query, json!(false))], "--secret bit --json").ok().json();
    assert_eq!(found["exact"], true);
}

#[test]
fn bounds_pin_a_group_that_shares_a_value_and_then_help_the_sums() {
    let table = csv("id,bit", 6, |n| format!("{n},{}", [1, 1, 1, 0, 0, 1][n]));
    let of = |ids: &[usize], total: usize| (sum("bit", json!({"id": {"in": ids}})), json!(total));
    let found = expose(
        &table,
        &[of(&[0, 1], 2), of(&[1, 2, 3], 2), of(&[0, 2, 3, 4], 2)],
        "--secret bit --json",
    );
    let found = found.ok().json();
    assert_eq!(pinned_rows(&found), [0, 1, 4]);
    assert_eq!((&found["basis"][5], &found["baseline"]), (&json!("guess"), &json!(4)));
}

#[test]
fn histograms_and_counts_give_away_a_word() {
    let table = csv("id,ward", 9, |n| format!("{n},{}", ["a", "b", "c"][n % 3]));
    let histogram =
        |filter: Json| json!({"query_type": "histogram", "column": "ward", "filter": filter});
    let log = [
        (histogram(json!({})), json!({"a": 3, "b": 3, "c": 3})),
        (histogram(json!({"id": {"ne": 4}})), json!({"a": 3, "b": 2, "c": null})),
        (count(json!({"id": {"ne": 8}, "ward": {"ne": "c"}})), json!(6)),
    ];
    let found = expose(&table, &log, "--secret ward --json").ok().json();
    assert_eq!(pinned_rows(&found), [4, 8]);
    assert_eq!((&found["estimates"][4], &found["estimates"][8]), (&json!("b"), &json!("c")));
    assert_eq!(found["unused"], json!({}));
}

#[test]
fn a_person_s_total_is_pinned_though_none_of_their_rows_is() {
    let table = csv("who,pay", 12, |n| format!("{},{}", n / 3, pay(n)));
    let total = |rows: usize| json!((0..rows).map(pay).sum::<usize>());
    let log =
        [(sum("pay", json!({})), total(12)), (sum("pay", json!({"who": {"ne": 3}})), total(9))];
    let found = expose(&table, &log, "--secret pay --unit who --json").ok().json();
    assert_eq!((&found["pinned_totals"], &found["pinned"]), (&json!([9]), &json!([])));
}

#[test]
fn every_line_that_is_not_used_is_named() {
    let log = [
        (count(json!({})), json!(60)),
        (sum("pay", json!({"site": "Oslo"})), json!(1)),
        (sum("pay", json!({"pay": {"gt": 50000}})), json!(1)),
        (sum("pay", json!({})), Json::Null),
    ];
    let ran = expose(&staff(), &log, "--secret pay --public id --json")
        .ok()
        .says("may give away more: 3.");
    let unused =
        json!({"unrelated": [1], "withheld": [4], "private_column": [2], "not_linear": [3]});
    assert_eq!(ran.json()["unused"], unused);
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    let dir = Workdir::new();
    dir.write("staff.csv", staff());
    let good = json!({"query": sum("pay", json!({})), "value": 1});
    for (line, cause) in [
        ("{".into(), "not valid JSON"),
        ("[1]".into(), "a line is an object"),
        (json!({"query": count(json!({}))}).to_string(), "the line needs `value`"),
        (json!({"query": count(json!({})), "valu": 1}).to_string(), "unknown key `valu`"),
        (json!({"query": sum("pai", json!({})), "value": 1}).to_string(), "unknown column `pai`"),
        (
            json!({"query": count(json!({})), "value": "1"}).to_string(),
            "the `value` of a `count` must be a number",
        ),
    ] {
        dir.write("log.jsonl", format!("{good}\n\n{line}\n"));
        let ran = dir.run("exposure staff.csv --secret pay --log log.jsonl");
        ran.exits(2).says(&format!("log.jsonl, line 3: {cause}"));
    }
    expose(&staff(), &[], "--secret pay").exits(2).says("no answer");
    expose(&staff(), &difference(), "--secret pay --range 0,50000")
        .exits(2)
        .says("outside --range");
}

#[test]
fn both_decoders_recover_every_bit_from_the_answers_recorded_from_diffix() {
    let Some(folder) = real_data("diffix") else { return };
    let read = |name: &str| -> Vec<Vec<String>> {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        text.lines().skip(1).map(|line| line.split(',').map(String::from).collect()).collect()
    };
    let (truth, answers) = (read("truth.csv"), read("answers.csv"));
    for (as_count, decoder) in [(false, "least-squares"), (true, "l1")] {
        let mut recovered = 0;
        for clients in truth.chunk_by(|a, b| a[0] == b[0]) {
            let table = csv("client_id,bit", clients.len(), |n| clients[n][1..].join(","));
            let ids: Vec<u32> = clients.iter().map(|client| client[1].parse().unwrap()).collect();
            let entry = |answer: &Vec<String>| {
                let [power, mult, offset] = [1, 2, 3].map(|at| answer[at].parse::<f64>().unwrap());
                let chosen = ids.iter().filter(|&&id| {
                    let v = offset * (f64::from(id) * mult).powf(power);
                    (v + 0.5).floor() == v.floor()
                });
                let chosen = json!({"in": chosen.collect::<Vec<_>>()});
                let query = match as_count {
                    true => count(json!({"client_id": chosen, "bit": 1})),
                    false => sum("bit", json!({"client_id": chosen})),
                };
                (query, answer[4].parse().unwrap())
            };
            let log: Vec<_> =
                answers.iter().filter(|answer| answer[0] == clients[0][0]).map(entry).collect();
            let found = expose(&table, &log, &format!("--secret bit --decoder {decoder} --json"))
                .ok()
                .json();
            assert!(found["exact"] == false && pinned_rows(&found).is_empty());
            let right = list(&found["estimates"])
                .iter()
                .zip(clients)
                .filter(|(bit, client)| bit.as_u64() == client[2].parse().ok());
            assert_eq!(found["recovered"], right.count());
            recovered += found["recovered"].as_u64().unwrap();
        }
        assert_eq!(recovered, 455, "{decoder}");
    }
}

#[test]
fn a_verdict_is_given_and_a_shareable_report_written() {
    let dir = Workdir::new();
    dir.write("table.csv", staff());
    let lines = difference()
        .into_iter()
        .map(|(query, value)| format!("{}\n", json!({"query": query, "value": value})));
    dir.write("log.jsonl", lines.collect::<String>());
    dir.run(
        "exposure table.csv --secret pay --log log.jsonl --fail-on-leak --junit j.xml --out out",
    )
    .exits(1);
    assert_eq!(
        (&dir.json("out/summary.json")["verdict"], dir.read("j.xml").matches("<failure").count()),
        (&json!("leak"), 2)
    );
    assert!(dir.read("out/report.html").contains("line 1 - line 2"));
    assert!(dir.files("out").iter().all(|it| !dir.read(it).contains(&pay(7).to_string())));
    expose(&staff(), &difference()[..1], "--secret pay --fail-on-leak").ok();
    let capped = (sum("pay", json!({"pay": {"gt": 50_000}})), json!(1));
    expose(&staff(), &[capped], "--secret pay --fail-on-leak")
        .exits(4)
        .says("Not analysed: line 1");
}

/// Site A has 3 people, all ill, and site B 20, of whom 10 are.
fn wards() -> String {
    csv("id,site,ill", 23, |n| {
        format!("{n},{},{}", if n < 3 { "A" } else { "B" }, u8::from(n < 13))
    })
}

#[test]
fn rounded_counts_pin_a_group_only_when_the_rounding_is_known() {
    let log = [
        (count(json!({"site": "A", "ill": 1})), json!(5)),
        (count(json!({"site": "B", "ill": 1})), json!(10)),
    ];
    let found = expose(&wards(), &log, "--secret ill --rounding 5 --json").ok().json();
    assert_eq!((pinned_rows(&found), &found["exact"]), (vec![0, 1, 2], &json!(true)));
    expose(&wards(), &log, "--secret ill --fail-on-leak").exits(4).says("give --rounding");
}

#[test]
fn a_withheld_count_is_taken_to_be_small_where_the_table_bears_that_out() {
    // 13 are ill. At most 10 of them are at B, so A has 3.
    let log = [
        (count(json!({"ill": 1})), json!(13)),
        (count(json!({"site": "B", "ill": 1})), Json::Null),
    ];
    let pinned = |flags: &str| {
        pinned_rows(&expose(&wards(), &log, &format!("--secret ill --json {flags}")).ok().json())
    };
    assert_eq!(
        [pinned("--min-count 11"), pinned("--min-count 5"), pinned("")],
        [vec![0, 1, 2], vec![], vec![]]
    );
}

#[test]
fn a_histograms_one_withheld_cell_is_what_its_others_leave() {
    let table = csv("id,illness", 30, |n| {
        format!("{n},{}", if n < 2 { "rare" } else { ["flu", "none"][n % 2] })
    });
    let all = json!({"query_type": "histogram", "column": "illness"});
    let log = [
        (all, json!({"flu": 14, "none": 14, "rare": null})),
        (count(json!({"illness": "rare", "id": {"ge": 2}})), json!(0)),
    ];
    assert_eq!(pinned_rows(&expose(&table, &log, "--secret illness --json").ok().json()), [0, 1]);
}

#[test]
fn a_maximum_is_somebodys_value_unless_it_is_rounded() {
    let top = (0..60).max_by_key(|&n| pay(n)).unwrap();
    let max = |value: usize| [(json!({"query_type": "max", "column": "pay"}), json!(value))];
    let found =
        expose(&staff(), &max(pay(top)), "--secret pay --json --fail-on-leak").exits(1).json();
    assert_eq!(found["extremes"], json!([{"line": 1, "row": top, "value": pay(top), "among": 60}]));
    expose(
        &staff(),
        &max((pay(top) + 5000) / 10_000 * 10_000),
        "--secret pay --rounding 10000 --fail-on-leak",
    )
    .ok();
}

#[test]
fn one_difference_is_found_among_a_thousand_sums() {
    let table = csv("id,pay", 1500, |n| format!("{n},{}", pay(n)));
    let total = |ids: &[usize]| {
        (
            sum("pay", json!({"id": {"in": ids}})),
            json!(ids.iter().map(|&it| pay(it)).sum::<usize>()),
        )
    };
    let mut state = 1usize;
    let mut set = || {
        Vec::from_iter((0..1500).filter(|_| {
            state = state * 48_271 % 0x7fff_ffff;
            state.is_multiple_of(4)
        }))
    };
    let sets: Vec<_> = (0..1000).map(|_| set()).collect();
    let log: Vec<_> = sets.iter().map(|it| total(it)).chain([total(&sets[500][1..])]).collect();
    assert_eq!(
        pinned_rows(&expose(&table, &log, "--secret pay --json").ok().json()),
        [sets[500][0] as u64]
    );
    expose(&table, &log[..1000], "--secret pay --fail-on-leak")
        .exits(4)
        .says("stopped at its limit");
}
