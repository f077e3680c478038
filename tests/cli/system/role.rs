//! `exposure --role`, against a real server.

use serde_json::{Value as Json, json};

use super::postgres::Database;
use crate::fuzz::assert_survived;
use crate::fuzz::mutation::{cases, mutated};
use crate::support::*;

/// Sales has 6 people in Oslo and one in Lima, who is row 0. The rest are in groups of 10.
const STAFF: &str = "CREATE TABLE staff (id text, dept text, site text, pay int, ill bool);
    INSERT INTO staff SELECT 'P' || 100 + n, CASE WHEN n < 7 THEN 'sales' ELSE 'd' || (n - 7) / 20 END,
        CASE WHEN n = 0 OR n >= 7 AND n % 2 = 0 THEN 'Lima' ELSE 'Oslo' END, 40000 + n * 7919 % 60000, n % 3 = 0
    FROM generate_series(0, 66) AS n;
    CREATE VIEW by_dept AS SELECT dept, count(*) AS n, sum(pay) AS total FROM staff GROUP BY dept HAVING count(*) >= 5";
const BY_SITE: &str = "SELECT dept, site, count(*) AS n, sum(pay) AS total FROM staff GROUP BY dept, site HAVING count(*) >= 5";

/// A role with `by_dept`, and whatever `setup` gives to `$role`.
fn audit(name: &str, setup: &str, flags: &str) -> Option<Ran> {
    let (mut database, role) = (Database::new(name)?, format!("{name}_{}", std::process::id()));
    let setup = format!("CREATE ROLE $role; {STAFF}; GRANT SELECT ON by_dept TO $role; {setup}");
    database.client.batch_execute(&setup.replace("$role", &role)).unwrap();
    let secret = if flags.contains("--secret") { "" } else { "--secret pay" };
    let dir = Workdir::new();
    let ran = dir.run(&format!(
        "exposure {}?table=staff {secret} --role {role} --json --fail-on-leak --out out {flags}",
        database.url
    ));
    assert!(dir.path("out").exists(), "{}", ran.text());
    for file in dir.files("out") {
        let text = dir.read(&file);
        assert!(
            !text.contains(database.password())
                && !text.contains("40000")
                && !text.contains("sales"),
            "{file}"
        );
    }
    Some(ran)
}

fn granted(view: &str) -> String {
    format!("CREATE VIEW v AS {view}; GRANT SELECT ON v TO $role")
}

fn pinned(found: &Json) -> Vec<&Json> {
    list(&found["pinned"]).iter().map(|it| &it["row"]).collect()
}

#[test]
fn one_view_passes_and_a_second_exposes_the_person_left_over() {
    let Some(alone) = audit("alone", "", "") else { return };
    assert_eq!(alone.ok().json()["answers"], 4);
    let found = audit("both", &granted(BY_SITE), "")
        .unwrap()
        .exits(1)
        .says("REVOKE SELECT ON public.v FROM both_")
        .json();
    assert_eq!(
        (pinned(&found), &found["pinned"][0]["interval"]),
        (vec![&json!(0)], &json!([40000, 40000]))
    );
    let line = |it: &Json| {
        (&found["role"]["lines"][number(&it["line"]) as usize - 1]["key"], it["weight"].clone())
    };
    let proof: Vec<_> = list(&found["pinned"][0]["proof"]).iter().map(line).collect();
    assert_eq!(
        proof,
        [
            (&json!({"dept": "sales", "n": "7"}), json!("1")),
            (&json!({"dept": "sales", "site": "Oslo", "n": "6"}), json!("-1"))
        ]
    );
}

#[test]
fn it_is_found_however_it_is_written_or_granted() {
    let inner = format!("CREATE VIEW inside AS {BY_SITE};");
    let ways = [
        granted(
            "SELECT dept, site, round(avg(pay), 2) AS mean FROM staff GROUP BY 1, 2 HAVING count(*) >= 5 ORDER BY 3",
        ),
        granted(
            "SELECT dept, sum(pay) FILTER (WHERE site = 'Oslo') / 1000.0 AS k FROM staff s GROUP BY dept",
        ),
        granted(
            "SELECT dept, sum(CASE WHEN site = 'Oslo' THEN pay ELSE 0 END) AS oslo FROM staff GROUP BY dept",
        ),
        granted(
            "SELECT dept, site, CASE WHEN count(*) >= 5 THEN sum(pay) / count(*)::float END AS m FROM staff GROUP BY ROLLUP (1, 2)",
        ),
        granted(
            "WITH o AS (SELECT * FROM staff WHERE site IN ('Oslo', 'x')) SELECT dept, sum(pay) FROM o GROUP BY dept",
        ),
        granted(
            "SELECT sum(pay) FROM staff WHERE site = 'Oslo' AND dept = 'sales' UNION ALL SELECT sum(pay) FROM staff",
        ),
        format!(
            "CREATE TABLE sites AS SELECT 'Oslo' AS site; {}",
            granted("SELECT dept, sum(pay) FROM staff JOIN sites USING (site) GROUP BY dept")
        ),
        inner.clone() + &granted("SELECT dept, total FROM inside WHERE n >= 6"),
        inner.clone() + &granted("SELECT dept, sum(total) FROM inside GROUP BY dept"),
        inner.clone() + "GRANT SELECT ON inside TO PUBLIC",
        inner
            + "CREATE ROLE $role_up; GRANT SELECT (total) ON inside TO $role_up; GRANT $role_up TO $role; ALTER ROLE $role NOINHERIT",
        format!("CREATE MATERIALIZED VIEW m AS {BY_SITE}; GRANT SELECT ON m TO $role"),
    ];
    for (at, setup) in ways.iter().enumerate() {
        let Some(ran) = audit(&format!("way{at}"), setup, "") else { return };
        let found = ran.json();
        assert_eq!((pinned(&found), &found["untested"]), (vec![&json!(0)], &json!([])), "{setup}");
    }
}

#[test]
fn a_maximum_or_a_readable_secret_is_a_leak() {
    let ways = [
        (
            granted("SELECT dept, max(pay) FROM staff GROUP BY dept HAVING count(*) >= 5"),
            "lowest or highest of 7 rows",
        ),
        (
            "GRANT SELECT (pay) ON staff TO PUBLIC".into(),
            "REVOKE SELECT ON public.staff FROM PUBLIC",
        ),
        (
            "ALTER TABLE staff ADD PRIMARY KEY (id);".to_owned()
                + &granted("SELECT id, pay, count(*) FROM staff GROUP BY id"),
            "Column `pay` of `public.v`",
        ),
        ("GRANT pg_read_all_data TO $role".into(), "Column `pay` of `public.staff` can be read"),
        (
            granted("SELECT id, pay / 12 AS monthly FROM staff ORDER BY pay LIMIT 3"),
            "Column `monthly`",
        ),
        (
            granted("SELECT dept, string_agg(pay::text, ',') AS all FROM staff GROUP BY dept"),
            "Column `all`",
        ),
    ];
    for (at, (setup, words)) in ways.iter().enumerate() {
        audit(&format!("plain{at}"), setup, "").map(|ran| ran.exits(1).says(words));
    }
}

#[test]
fn counts_by_the_secret_are_followed() {
    let views = [
        "count(*) FILTER (WHERE ill) FROM staff",
        "sum(ill::int) FROM staff",
        "count(*) FROM staff WHERE ill",
        "ill, count(*) FROM staff",
    ];
    for (at, view) in views.iter().enumerate() {
        let by = |keys: &str| {
            format!("SELECT {keys}, {view} GROUP BY {keys}{}", if at == 3 { ", ill" } else { "" })
        };
        let Some(ran) = audit(
            &format!("ill{at}"),
            &format!("DROP VIEW by_dept; {}", granted(&by("dept"))),
            "--secret ill",
        ) else {
            return;
        };
        assert!(number(&ran.ok().json()["answers"]) >= 4.0, "{view}");
        let ran = audit(&format!("ills{at}"), &granted(&by("dept, site")), "--secret ill").unwrap();
        assert_eq!(pinned(&ran.exits(1).json()), [0], "{view}");
    }
}

#[test]
fn what_cannot_be_analysed_is_named_and_inconclusive() {
    let ways = [
        (granted("SELECT id, rank() OVER (ORDER BY pay) FROM staff"), "view `public.v`"),
        (granted("SELECT id FROM staff ORDER BY pay"), "the order of its rows"),
        (granted("SELECT id FROM staff WHERE pay > 90000"), "which rows it lists"),
        (granted("SELECT dept, sum(pay * pay::numeric) AS squares FROM staff GROUP BY dept"), "too many values"),
        (granted("SELECT dept, sum(pay) + random() * 999 AS noisy FROM staff GROUP BY dept"), "column `noisy`"),
        (granted("SELECT (SELECT max(pay) FROM staff)"), "in a subquery"),
        (granted("SELECT to_jsonb(staff) AS whole FROM staff"), "column `whole`"),
        (granted("SELECT dept FROM staff GROUP BY dept HAVING max(pay) > 90000"), "a condition of it"),
        ("CREATE MATERIALIZED VIEW m AS TABLE by_dept; GRANT SELECT ON m TO $role; DELETE FROM staff WHERE id = 'P109'".into(), "older data"),
        ("CREATE FUNCTION f() RETURNS int SECURITY DEFINER RETURN (SELECT max(pay) FROM staff)".into(), "function `public.f()`"),
        ("GRANT SELECT ON staff TO $role; ALTER TABLE staff ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON staff USING (id = current_user)".into(), "row policy `own`"),
        ("CREATE TABLE copy AS TABLE staff; GRANT SELECT ON copy TO $role".into(), "may be a copy"),
        ("CREATE TABLE copy AS SELECT pay AS wage FROM staff; GRANT SELECT ON copy TO $role".into(), "column `wage`"),
        ("ALTER TABLE staff ADD monthly int GENERATED ALWAYS AS (pay / 12) STORED; GRANT SELECT (monthly) ON staff TO $role".into(), "is generated from"),
        (granted("SELECT sum(pay) FROM staff WHERE id <> current_setting('app.who', true)"), "depends on who asks"),
        (granted("WITH t AS (TABLE staff), u AS (SELECT (SELECT max(pay) FROM t)) SELECT id, u.max FROM staff, u"), "in a subquery"),
        (granted("SELECT id, dept FROM staff") + "; GRANT UPDATE ON v TO $role", "may change its rows"),
        ("CREATE TABLE teams (id text); GRANT INSERT ON teams TO $role;".to_owned() + &granted("SELECT sum(pay) FROM staff JOIN teams USING (id)"), "may change `public.teams`"),
        ("GRANT UPDATE (dept) ON staff TO $role".into(), "may change its rows"),
    ];
    for (at, (setup, words)) in ways.iter().enumerate() {
        audit(&format!("open{at}"), setup, "").map(|ran| ran.exits(4).says(words));
    }
}

#[test]
fn what_the_role_cannot_reach_or_learn_from_passes() {
    let ways = [
        format!("CREATE VIEW v AS {BY_SITE}; GRANT SELECT (dept, site, n) ON v TO $role"),
        format!(
            "CREATE SCHEMA closed; CREATE VIEW closed.v AS {BY_SITE}; GRANT SELECT ON closed.v TO $role"
        ),
        granted("SELECT id, dept, pay IS NULL AS unpaid FROM staff")
            + "; GRANT SELECT (id, site) ON staff TO $role",
        granted(
            "SELECT dept, site, round(avg(pay) / 5000) * 5000 AS mean FROM staff GROUP BY 1, 2 HAVING count(*) >= 5",
        ),
    ];
    for (at, setup) in ways.iter().enumerate() {
        audit(&format!("safe{at}"), setup, "").map(Ran::ok);
    }
}

#[test]
fn a_view_that_would_write_is_not_run_to_its_end() {
    let setup = "CREATE SEQUENCE s; CREATE VIEW v AS SELECT nextval('s'), sum(pay) FROM staff; GRANT SELECT ON v TO $role";
    audit("writing_view", setup, "").map(|ran| ran.exits(4).says("read-only transaction"));
}

#[test]
fn any_view_that_the_server_takes_is_read_without_a_crash() {
    let Some(mut database) = Database::new("fuzz") else { return };
    let role = format!("fuzz_{}", std::process::id());
    database.client.batch_execute(&format!("CREATE ROLE {role}; {STAFF}")).unwrap();
    let view = "WITH s AS (SELECT dept, site, pay, ill FROM staff WHERE id <> 'P101') \
        SELECT dept, round(avg(pay) * 12 / 1000, 1) AS a, count(*) FILTER (WHERE ill) AS b, \
        CASE WHEN count(*) > 4 THEN max(pay) END AS c FROM s GROUP BY dept HAVING sum(pay) > 0 \
        UNION ALL SELECT site, sum(pay) - 1, count(DISTINCT id), min(pay) FROM staff GROUP BY site";
    let audit = format!("exposure {}?table=staff --secret pay --role {role}", database.url);
    for mut rng in cases() {
        let mut is_taken = |view: &String| {
            let make = format!("DROP VIEW IF EXISTS v; {}", granted(view).replace("$role", &role));
            database.client.batch_execute(&make).is_ok()
        };
        let view = std::iter::repeat_with(|| mutated(view, &mut rng)).take(500).find(&mut is_taken);
        assert_survived(&Workdir::new().run(&audit), &view.unwrap());
    }
}

#[test]
fn a_view_whose_groups_the_role_can_move_is_inconclusive() {
    let dated = "ALTER TABLE staff ADD paid timestamptz;
        UPDATE staff SET paid = timestamptz '2024-01-01 00:00Z' + substr(id, 2)::int % 50 * interval '44 hours';";
    let by = |key: &str, test: &str| {
        format!(
            "{dated} {}",
            granted(&format!("SELECT {key} AS k, sum(pay) FROM staff WHERE {test} GROUP BY 1"))
        )
    };
    let cases = [
        (by("date_trunc('month', paid)", "true"), "time zone"),
        (by("to_char(paid, 'YYYY-MM')", "true"), "time zone"),
        (
            by("extract(dow FROM date_trunc('month', paid, 'UTC') + interval '12 hours')", "true"),
            "time zone",
        ),
        (by("1 + 0", "paid::date < '2024-02-01'"), "time zone"),
        (
            by("date_trunc('day', date_trunc('month', paid, 'UTC') + interval '12 hours')", "true"),
            "time zone",
        ),
        (
            by(
                "extract(month FROM (CASE WHEN site = 'Oslo' THEN '01/02/2024' ELSE '02/02/2024' END)::date)",
                "true",
            ),
            "DateStyle",
        ),
        (by("1 + 0", "age(least(paid, paid)) < interval '900 years'"), "who asks or when"),
        (by("1 + 0", "paid > now() - interval '900 years'"), "who asks or when"),
        (
            by("gen_random_uuid() AS tag, date_trunc('month', paid)", "true")
                .replace("BY 1", "BY 2"),
            "time zone",
        ),
        (by("1 + 0", "random() < 0.7"), "from one reading to the next"),
        (by("1 + 0", "random() < 0.99999"), "depends on chance"),
        (
            by("1 + 0", "true")
                .replace("staff WHERE", "staff TABLESAMPLE BERNOULLI (99.999) WHERE"),
            "depends on chance",
        ),
        (by("1 + 0", "paid::date <> '2023-12-30' OR id <> 'P100'"), "time zone"),
    ];
    for (at, (setup, cause)) in cases.iter().enumerate() {
        let Some(ran) = audit(&format!("zone{at}"), setup, "") else { return };
        ran.exits(4).says(cause);
    }
    let fixed =
        by("gen_random_uuid() AS tag, date_trunc('month', paid AT TIME ZONE 'UTC')", "true");
    audit("utc", &fixed.replace("BY 1", "BY 2"), "").unwrap().ok();
}

#[test]
fn a_stored_summary_is_inconclusive_and_another_table_is_named() {
    let stored = |select: &str| format!("CREATE TABLE t AS {select}; GRANT SELECT ON t TO $role");
    let summaries = [
        "SELECT dept, site, sum(pay) AS total FROM staff GROUP BY 1, 2 HAVING count(*) > 1",
        "SELECT dept, round(avg(pay), 1) AS total FROM staff GROUP BY 1",
        "SELECT row_number() OVER () AS id, dept, sum(pay) / count(*) AS total FROM staff GROUP BY dept",
        "SELECT site AS place, sum(pay) AS total FROM staff GROUP BY 1",
    ];
    for (at, select) in summaries.into_iter().enumerate() {
        let Some(ran) = audit(&format!("stored{at}"), &stored(select), "") else { return };
        ran.exits(4).says("column `total` holds totals or means");
    }
    let columns = [
        "pay::numeric(9, 2)",
        "pay::money",
        "round(pay / 12.0)",
        "round(pay / 12.0, 2) + CASE WHEN id = 'P107' THEN 9000 ELSE 0 END",
        "round(pay * (3 + abs(hashtext(id)) % 3) / 100.0, 2)",
        "'GBP ' || pay",
        "staff::text",
        "jsonb_build_object('yearly', pay)",
        "jsonb_build_object('ref', md5(id)::uuid, 'yearly', pay)",
        "md5(id) || ' set to ' || to_char(pay, 'FM99,999.00') || '.'",
        "unnest(ARRAY['floor 3', 'GBP ' || pay, 'from 10.0.0.1'])",
    ];
    for (at, column) in columns.iter().enumerate() {
        let copy = stored(&format!("SELECT id, {column} AS gross FROM staff"));
        audit(&format!("gross{at}"), &copy, "").unwrap().exits(4).says("column `gross`");
    }
    let bonuses = stored("SELECT id, round(pay / 12.0, 2) AS it FROM staff LIMIT 8");
    audit("bonuses", &bonuses, "").unwrap().exits(4).says("column `it`");
    let numbered =
        "ALTER TABLE staff ADD number int; UPDATE staff SET number = substr(id, 2)::int;";
    let log = stored("SELECT jsonb_build_object('who', number, 'to', pay) AS line FROM staff");
    audit("numbered", &format!("{numbered} {log}"), "").unwrap().exits(4).says("column `line`");
    let log = stored("SELECT 'Paid ' || id || ' GBP ' || pay AS line FROM staff");
    audit("log", &log, "").unwrap().exits(4).says("column `line`");
    let own = "ALTER TABLE staff ADD monthly int; UPDATE staff SET monthly = pay / 12;";
    for (at, grant) in [
        granted("SELECT id, monthly FROM staff"),
        "GRANT SELECT (id, monthly) ON staff TO $role".into(),
    ]
    .iter()
    .enumerate()
    {
        audit(&format!("own{at}"), &format!("{own} {grant}"), "")
            .unwrap()
            .exits(4)
            .says("`monthly` follows `pay`");
    }
    let sizes = stored("SELECT dept, count(*) AS n FROM staff GROUP BY 1");
    audit("sizes", &sizes, "").unwrap().ok().says("Nothing in `public.t`");
}

#[test]
fn a_stored_copy_or_summary_of_a_secret_with_few_values_is_inconclusive() {
    let stored = |select: &str| {
        format!(
            "UPDATE staff SET ill = (substr(id, 2)::int - 100) ^ 2 > pay % 4000;
            CREATE TABLE t AS {select}; GRANT SELECT ON t TO $role"
        )
    };
    let ways = [
        "SELECT dept, site, sum(ill::int) AS it FROM staff GROUP BY 1, 2",
        "SELECT site AS place, count(*) AS n, count(*) FILTER (WHERE NOT ill) AS it FROM staff GROUP BY 1",
        "SELECT dept, site, round(100 * avg(ill::int)) || '%' AS it FROM staff GROUP BY 1, 2",
        "SELECT dept, ill AS status, count(*) AS it FROM staff GROUP BY 1, 2",
        "SELECT id AS it FROM staff WHERE ill",
        "SELECT dept, ill AS status, round(100.0 * count(*) / sum(count(*)) OVER (PARTITION BY dept)) AS it FROM staff GROUP BY 1, 2",
        "SELECT id, 1 AS year, pay % 2 AS it FROM staff UNION ALL SELECT id, 2, ill::int FROM staff",
        "SELECT id, field, it FROM staff, LATERAL (VALUES ('a', pay % 7), ('b', ill::int), ('c', pay % 11)) AS v (field, it) ORDER BY pay % 13, field",
        "SELECT id, unnest(ARRAY['staff', CASE WHEN ill THEN 'clinic' ELSE 'b' || pay % 9 END, 'x' || pay % 2]) AS it FROM staff",
        "SELECT id, CASE WHEN id < 'P103' THEN (pay % 9)::text WHEN ill THEN 'Y' ELSE 'N' END AS it FROM staff",
        "SELECT id, CASE WHEN ill THEN 50 ELSE 1 + pay % 2 * 98 END AS it FROM staff",
        "SELECT id, CASE WHEN ill THEN 'E' ELSE 'Z' END || pay % 9 AS it FROM staff",
        "SELECT lower(id) AS it FROM staff WHERE ill",
        "SELECT id::char(9) AS it FROM staff WHERE ill",
        "SELECT site, 100 * sum(ill::int) / count(*) AS it FROM staff GROUP BY 1",
        "SELECT site, round(1000 * avg(ill::int), 1) AS it FROM staff GROUP BY 1",
        "SELECT staff::text AS it FROM staff",
        "SELECT 'P100 set ' || id || ' to ' || ill AS it FROM staff",
        "SELECT id, unnest(ARRAY['came ' || md5(id), 'is ' || ill || ' ' || md5(id), 'left ' || md5(id)]) AS it FROM staff",
        "SELECT dept, year, sum(CASE WHEN year = 105 THEN ill::int ELSE pay % 5 END) AS it FROM staff, generate_series(101, 116) AS year GROUP BY 1, 2",
        "SELECT jsonb_build_object('who', id, 'ref', md5(id), 'set_to', ill::int) AS it FROM staff",
        "SELECT id, to_jsonb(staff) AS it FROM staff",
        "SELECT id AS person, CASE WHEN ill THEN 'Y' ELSE 'N' END AS it FROM staff",
    ];
    for (at, select) in ways.into_iter().enumerate() {
        let Some(ran) = audit(&format!("few{at}"), &stored(select), "--secret ill") else { return };
        ran.exits(4).says("column `it` follows `ill`");
    }
    let harmless = [
        "SELECT dept, site, count(*) AS n, min(id) AS head, row_number() OVER () AS room FROM staff GROUP BY 1, 2",
        "SELECT id, site = 'Oslo' AS remote, pay % 5 AS floor FROM staff",
        "SELECT id, dept, site, md5(id) AS token FROM staff",
        "SELECT dept, site, 'floor ' || abs(hashtext(id)) % 3 AS floor, count(*) AS n FROM staff GROUP BY 1, 2, 3",
        "SELECT id, 0.1 + pay % 3 / 10.0 AS discount, 100 AS done FROM staff WHERE NOT ill AND pay % 7 = 0",
        "SELECT 'Badge of ' || id || ' seen in ' || site || ', ' || md5(id) AS line FROM staff",
        "SELECT site, week, abs(hashtext(site || week)) % 30 AS calls, abs(hashtext(week || site)) % 30 AS visits
            FROM (SELECT DISTINCT site FROM staff) AS it, generate_series(101, 160) AS week",
        "SELECT id, week, abs(hashtext(id || week)) % 5 AS shifts FROM staff, generate_series(101, 152) AS week",
        "SELECT dept, week, abs(hashtext(dept || week)) % 9 AS calls FROM by_dept, generate_series(101, 152) AS week",
    ];
    for (at, select) in harmless.into_iter().enumerate() {
        audit(&format!("apart{at}"), &stored(select), "--secret ill").unwrap().ok();
    }
}

#[test]
fn many_people_with_round_amounts_are_not_in_proportion_to_anything() {
    let stored = |column: &str| {
        format!(
            "INSERT INTO staff SELECT 'Q' || n, 'd0', 'Oslo', 0 FROM generate_series(1, 3000) AS n;
            UPDATE staff SET pay = 1000 * (41 + abs(hashtext(id)) % 30);
            CREATE TABLE t AS SELECT id, {column} AS it FROM staff; GRANT SELECT ON t TO $role"
        )
    };
    let Some(ran) = audit("round0", &stored("abs(hashtext(id || 'a')) % 101"), "") else { return };
    ran.ok();
    let pension = stored("pay * (3 + abs(hashtext(id || 'a')) % 4) / 100");
    audit("round1", &pension, "").unwrap().exits(4).says("column `it` follows");
}

#[test]
fn ordinary_views_that_cross_each_other_are_settled() {
    let by = |name: &str, keys: &str| {
        format!(
            "CREATE VIEW {name} AS SELECT {keys}, count(*) AS n, round(avg(pay), 2) AS mean FROM staff
                GROUP BY {keys} HAVING count(*) >= 5; GRANT SELECT ON {name} TO $role;"
        )
    };
    let people = "DELETE FROM staff; ALTER TABLE staff ADD grade int, ADD hired int;
        INSERT INTO staff SELECT 'P' || n, 'd' || abs(hashtext('d' || n)) % 12, 's' || abs(hashtext('s' || n)) % 6,
            40001 + n * 7919 % 60000, false, abs(hashtext('g' || n)) % 8, abs(hashtext('h' || n)) % 20
        FROM generate_series(1, 2000) AS n;";
    let views = [by("a", "dept, site"), by("b", "grade, site"), by("c", "hired")].concat();
    let Some(ran) = audit("ordinary", &format!("{people} {views}"), "") else { return };
    let found = ran.ok().json();
    assert_eq!((&found["answers"], &found["unsettled"]), (&json!(152), &json!(0)));
}
