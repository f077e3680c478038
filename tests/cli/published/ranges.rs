//! What follows from the figures, and how it is told.

use serde_json::json;

use super::*;

#[test]
fn the_example_pins_its_hidden_cells_and_says_how() {
    let dir = Workdir::new();
    dir.write("t.csv", ADMISSIONS);
    let ran = dir.run("tables t.csv --json --fail-on-leak --junit j.xml --out out").exits(1);
    let found = ran
        .says(
            "[Burns, under 18] = [Burns, Total] 33 - [Burns, 18 to 64] 21 - [Burns, 65 and over] 9",
        )
        .json();
    assert_eq!(ranges(&found), ["B4 3-3", "B6 2-2", "B8 1-1", "C8 4-4"]);
    let cell = &found["cells"][0];
    assert_eq!(
        (&cell["file"], &cell["shown"], &cell["key"]["ward"]),
        (&json!("t.csv"), &json!("<5"), &json!("Burns"))
    );
    assert_eq!(dir.json("out/summary.json"), found);
    assert_eq!(dir.read("j.xml").matches("<failure").count(), 5);
    let page = dir.read("out/report.html");
    assert!(page.contains("title=\"Pinned\">&lt;5<small> = 3</small>"), "{page}");
    dir.run("report out").ok().says("[Burns, under 18] is 3");
    assert_eq!(dir.read("out/report.html"), page);
}

#[test]
fn a_cell_that_joins_two_blocks_is_pinned_though_no_line_gives_it() {
    let table = "r,a,b,c,d,Total\nw,*,*,*,10,40\nx,*,*,6,7,33\ny,8,9,*,*,47\nz,5,6,*,*,36\nTotal,33,34,44,45,156\n";
    let found = audit(table, "").ok().json();
    let pinned: Vec<_> =
        list(&found["cells"]).iter().filter(|it| it["status"] == "pinned").collect();
    assert_eq!(
        (pinned.len(), &pinned[0]["cell"], &pinned[0]["low"]),
        (1, &json!("D2"), &json!(11))
    );
}

#[test]
fn rounding_is_undone_where_the_total_is_tight() {
    let table = "area,F,M,Total\nA,5,5,5\nB,20,30,50\n";
    let found = audit(table, "--rounding 5").ok().json();
    assert_eq!(
        (&found["verdict"], &ranges(&found)[..3]),
        (&json!("leak"), &["B2 3-4", "C2 3-4", "D2 6-7"].map(String::from)[..])
    );
    audit(table, "--rounding 5 --min-count 3 --fail-on-leak").ok();
    audit(table, "").exits(2).says("do not add up").says("--rounding");
}

#[test]
fn whether_zeros_are_shown_decides_a_hidden_cells_least() {
    let table = "r,a,b,c,Total\nx,*,*,9,11\ny,*,*,9,29\n";
    assert_eq!(ranges(&audit(table, "").ok().json())[0], "B2 0-2");
    assert_eq!(ranges(&audit(table, "--zeros shown").ok().json())[0], "B2 1-1");
}

#[test]
fn linked_files_pin_what_neither_does_and_bound_their_cross() {
    let dir = Workdir::new();
    dir.write("a.csv", "site,sex,count\nA,F,*\nA,M,8\nB,F,20\nB,M,30\n");
    dir.write("b.csv", "site,age,count\nA,old,6\nA,young,5\nB,old,25\nB,young,25\n");
    let run =
        |flags: &str| ranges(&dir.run(&format!("tables a.csv b.csv --json {flags}")).ok().json());
    assert_eq!((run(""), run("--apart")), (vec!["C2 3-3".into()], vec!["C2 0-null".into()]));
    assert_eq!(run("--inner")[..4], ["none 0-3", "none 0-3", "none 3-6", "none 2-5"]);
}

#[test]
fn a_dimension_under_another_name_is_linked_if_its_totals_agree() {
    let beside = |other: &str| {
        audit(format!("site,F,M\nA,*,8\nB,20,30\nC,9,9\n\n{other}C,10,8\n"), "--fail-on-leak")
    };
    let found = beside("place,old,young\nA,6,5\nB,25,25\n").exits(1).says("is taken for it").json();
    assert_eq!(ranges(&found), ["B2 3-3"]);
    beside("home,old,young\nA,26,25\nB,5,5\n").ok();
    beside("place,old,young\nA,6,5\nB,*,25\n").exits(4).says("`place` has the labels of `site`");
}

#[test]
fn a_dimension_under_other_labels_is_inconclusive() {
    let beside = |first: &str, second: &str, flags: &str| {
        audit(format!("{first}\n{second}"), &format!("--fail-on-leak {flags}"))
    };
    let sexes = "ward,Female,Male,Total\nA,*,*,11\nB,*,*,50\nC,9,12,21\nTotal,32,50,82\n";
    let girls = "age,Boys,Girls\nold,21,*\nyoung,29,20\n";
    beside(sexes, girls, "").exits(4).says("[`Boys`, `Girls`] has figures of [`Female`, `Male`]");
    beside(sexes, girls, "--distinct girls").ok();
    beside(sexes, "age,Boys,Girls\nold,21,*\nyoung,26,20\n", "").ok();
    let ages =
        "age,F,M,Total\n0-15,*,*,23\n16-24,14,17,31\n25-44,*,*,33\n45+,22,19,41\nTotal,51,77,128\n";
    let wider = |rows: &str| format!("band,F,M,Total\n{rows}Total,51,77,128\n");
    for rows in [
        "young,17,37,54\nold,34,40,74\n",
        "old,34,40,74\nyoung,17,37,54\n",
        "odd,25,39,64\neven,26,38,64\n",
    ] {
        beside(ages, &wider(rows), "").exits(4).says("`band` has figures of `age`");
    }
    beside(ages, &wider("home,20,40,60\naway,31,37,68\n"), "").ok();
    let relabelled = wider("young,17,37,54\nold,34,40,74\n").replace("F,M", "Girls,Boys");
    beside(ages, &relabelled, "").exits(4).says("has figures of [`F`, `M`]");
    let nested = "band,age,F,M,Total\nyoung,0-15,*,*,23\nyoung,16-24,14,17,31\nold,25-44,*,*,33\nold,45+,22,19,41\n";
    beside(nested, &wider("young,17,37,54\nold,34,40,74\n"), "").exits(1);
    let shown = "age,F,M\n0-15,3,20\n16-24,14,17\n25-44,12,21\n45+,22,19\n";
    beside(shown, &wider("young,17,37,54\nold,34,40,74\n"), "").ok();
}

#[test]
fn wider_bands_are_known_in_any_order() {
    let counts = |n: usize| [31 + n * 7 % 23, 40 + n * 11 % 19];
    for width in [3, 90] {
        let days = csv("day,F,M,Total", 4 * width, |n| match counts(n) {
            [a, b] if n % (2 * width) == 0 => format!("d{n},*,*,{}", a + b),
            [a, b] => format!("d{n},{a},{b},{}", a + b),
        });
        let seasons = csv("season,F,M,Total", 4, |n| {
            let own = (0..width).map(|it| counts(([3, 1, 2, 4][n] * width - 1 + it) % (4 * width)));
            let [a, b] = own.fold([0, 0], |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
            format!("s{n},{a},{b},{}", a + b)
        });
        audit(format!("{days}\n{seasons}"), "--fail-on-leak")
            .exits(4)
            .says("`season` has figures of `day`");
    }
}

#[test]
fn a_band_is_known_though_many_hidden_labels_follow_it() {
    let counts =
        |n: usize| if n == 3 || n >= 60 { [1, 2] } else { [31 + n * 7 % 23, 40 + n * 11 % 19] };
    let ages = csv("age,F,M", 75, |n| match counts(n) {
        [1, _] => format!("a{n},*,*"),
        [a, b] => format!("a{n},{a},{b}"),
    });
    let bands = csv("band,F,M", 3, |n| {
        let own = [0..18, 18..60, 60..75][n].clone().map(counts);
        let [a, b] = own.fold([0, 0], |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
        format!("b{n},{a},{b}")
    });
    audit(format!("{ages}\n{bands}"), "--fail-on-leak")
        .exits(4)
        .says("`band` has figures of `age`");
}

#[test]
fn a_dimension_of_many_labels_is_known_by_its_codes_too() {
    let size = |n: usize| 40 + n * 7919 % 613;
    let names = csv("area,F,M", 700, |n| match n {
        333 => format!("area {n},*,{}", size(n) - 2),
        _ => format!("area {n},{},{}", 11 + n % 17, size(n) - 11 - n % 17),
    });
    let beside = |size: &dyn Fn(usize) -> usize| {
        let row = |n: usize| format!("E{n},{},{}", 9 + n % 23, size(n) - 9 - n % 23);
        audit(format!("{names}\n{}", csv("code,old,young", 700, row)), "--fail-on-leak")
    };
    beside(&|n| size(n * 3 % 700)).exits(4).says("`code` has figures of `area`");
    beside(&|n| 1000 + n).ok();
}

#[test]
fn a_table_of_some_of_anothers_people_is_not_cleared_apart() {
    let tables =
        |other: &str| format!("ward,old,young\nA,11,20\nB,30,40\n\nward,old,young\n{other}");
    let girls = tables("A,7,*\nB,10,15\n");
    audit(&girls, "").exits(2).says("as one table");
    audit(&girls, "--apart --fail-on-leak").exits(4).says("some of the people");
    audit(tables("A,17,*\nB,10,45\n"), "--apart --fail-on-leak").ok();
}

#[test]
fn shown_small_counts_and_unanimous_rows_are_flagged_and_change_no_verdict() {
    let found = audit("ward,well,ill,Total\nA,0,12,12\nB,3,20,23\n", "--fail-on-leak").ok().json();
    assert_eq!(
        (&found["small"][0]["cell"], &found["unanimous"][0]["cell"]),
        (&json!("B3"), &json!("C2"))
    );
}

#[test]
fn a_table_past_the_limit_is_refused() {
    let table = csv("a,b,count", 210_000, |n| format!("r{},c{},7", n / 500, n % 500));
    audit(table, "").exits(2).says("more than 200000 figures");
}
