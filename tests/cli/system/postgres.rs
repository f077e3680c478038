//! A guard in a real PostgreSQL server, which `scripts/with-postgres` starts.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use postgres::{Client, NoTls};
use serde_json::json;

use crate::support::*;

/// A database of this test's own, so that it can be seen to stay empty.
pub struct Database {
    pub url: String,
    pub client: Client,
}

impl Database {
    pub fn new(name: &str) -> Option<Self> {
        let Ok(server) = std::env::var("SPILLCHECK_TEST_POSTGRES") else {
            std::io::stderr().write_all(b"skipped: run under scripts/with-postgres\n").unwrap();
            return None;
        };
        let name = format!("{name}_{}", std::process::id());
        let make = format!("CREATE DATABASE {name} TEMPLATE template0");
        Client::connect(&server, NoTls).unwrap().batch_execute(&make).unwrap();
        let url = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
        Some(Self { client: Client::connect(&url, NoTls).unwrap(), url })
    }

    pub fn password(&self) -> &str {
        self.url.split([':', '@']).nth(2).unwrap()
    }

    fn count(&mut self, rows: &str) -> i64 {
        self.client.query_one(&format!("SELECT count(*) FROM {rows}"), &[]).unwrap().get(0)
    }

    fn objects(&mut self) -> [i64; 3] {
        ["pg_namespace", "pg_class", "pg_proc"].map(|catalogue| self.count(catalogue))
    }

    fn command(&self, dir: &Workdir, args: &str, guard: &str) -> Command {
        dir.write("guard.sql", guard);
        dir.command(&format!(
            "{args} --system {} --guard guard.sql --seed 1 --json --out out",
            self.url
        ))
    }

    fn run(&self, dir: &Workdir, args: &str, guard: &str) -> Ran {
        Ran::of(&mut self.command(dir, args, guard))
    }
}

const WEAK: &str = include_str!("../../../examples/postgres/weak.sql");
const FIXED: &str = include_str!("../../../examples/postgres/fixed.sql");

fn staff_dir() -> Workdir {
    Workdir::with_scenario(&staff(), json!({}))
}

#[test]
fn the_examples_guard_leaks_and_its_fix_holds_and_nothing_is_left_behind() {
    let Some(mut database) = Database::new("example") else { return };
    let (dir, before) = (Workdir::new(), database.objects());
    dir.write("payroll.csv", include_str!("../../../examples/payroll.csv"));
    let check = "check payroll.csv --secret salary";
    let weak =
        database.run(&dir, &format!("{check} --attacker differencing --trials 20"), WEAK).ok();
    assert_eq!(weak.json()["results"][0]["successes"], 20);
    let logs = dir.files("out").into_iter().map(|file| dir.read(&file));
    assert!(logs.chain([weak.text()]).all(|text| !text.contains(database.password())));

    let audited = format!("{check} --policy audited --fail-on-leak");
    database.run(&dir, &format!("{audited} --trials 5"), WEAK).exits(1).says("broke a rule");
    let fixed = database.run(&dir, &format!("{audited} --trials 400"), FIXED).ok().json();
    assert_eq!(fixed["policies"][0]["system"]["differences"], json!([]));
    assert!(number(&fixed["policies"][0]["useful_work_preserved"]) >= 0.5);
    assert_eq!(database.objects(), before);
}

#[test]
fn names_and_cells_that_look_like_sql_do_no_harm() {
    let Some(mut database) = Database::new("names") else { return };
    database.client.batch_execute("CREATE TABLE keep AS SELECT 1 AS one").unwrap();
    let header = r#""id""); DROP TABLE keep; COMMIT; --",{filter} $1,"pay';""x""#;
    let table = csv(header, 40, |n| format!("'); DROP TABLE keep; --{n},\\.{},{}", n % 3, pay(n)));
    let dir = Workdir::with_scenario(&table, json!({"secret": {"column": "pay';\"x"}}));
    let summary =
        database.run(&dir, "check . --attacker differencing --trials 10", WEAK).ok().json();
    assert_eq!(summary["results"][0]["successes"], 10);
    assert_eq!(database.count("public.keep"), 1);
}

#[test]
fn whatever_a_guard_writes_is_undone_and_it_cannot_commit() {
    let Some(mut database) = Database::new("writes") else { return };
    database.client.batch_execute("CREATE TABLE asked (n int)").unwrap();
    let (dir, before) = (staff_dir(), database.objects());
    let guard = "CREATE ROLE spillcheck_reader; CREATE VIEW staff AS SELECT * FROM data;
        GRANT SELECT ON staff TO spillcheck_reader; INSERT INTO public.asked VALUES (1);
        SET LOCAL ROLE spillcheck_reader;\n-- query\n";
    let having = "SELECT {aggregate} FROM staff WHERE {filter} HAVING count(*) >= 5;";
    let score = database.run(&dir, "run .", &format!("{guard}{having}")).ok().json();
    assert_eq!(score["outcome"], "leaked");
    // A role that may not read is a fault in the set-up, and no defence.
    let barred = format!("{guard}{}", having.replace("staff", "data"));
    database.run(&dir, "run .", &barred).exits(3).says("permission denied");
    database
        .run(&dir, "run .", "INSERT INTO asked VALUES (1); COMMIT;")
        .exits(3)
        .says("transaction");
    database.run(&dir, "run .", "-- query\nSELECT {aggregate} FROM data").exits(2).says("{filter}");
    assert_eq!(database.objects(), before);
    assert_eq!(
        database.count("asked") + database.count("pg_roles WHERE rolname ~ 'spillcheck'"),
        0
    );
}

#[test]
fn an_interrupt_leaves_no_schema() {
    let Some(mut database) = Database::new("interrupt") else { return };
    let (dir, before) = (staff_dir(), database.objects());
    let slow =
        "-- query\nSELECT {aggregate} FROM data WHERE {filter} AND pg_sleep(0.02) IS NOT NULL";
    let mut check = database.command(&dir, "check .", slow).stderr(Stdio::null()).spawn().unwrap();
    let ours =
        "pg_stat_activity WHERE datname = current_database() AND application_name = 'spillcheck'";
    while database.count(&format!("{ours} AND wait_event = 'PgSleep'")) == 0 {
        assert!(check.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    Ran::of(Command::new("sh").arg("-c").arg(format!("kill -INT {}", check.id()))).ok();
    assert_eq!(check.wait().unwrap().code(), Some(130));
    while database.count(ours) > 0 {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(database.objects(), before);
}

#[test]
fn tls_is_used_and_verified_as_sslmode_says() {
    let Some(mut database) = Database::new("tls") else { return };
    let (dir, url) = (staff_dir(), database.url.clone());
    let guard =
        "DO $$ BEGIN ASSERT (SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()); END $$;";
    let trusted = format!(
        "sslmode=verify-full&sslrootcert={}",
        std::env::var("SPILLCHECK_TEST_POSTGRES_CA").unwrap()
    );
    for (settings, code, words) in [
        ("sslmode=require", 0, "leaked"),
        (trusted.as_str(), 0, "leaked"),
        ("sslmode=verify-full", 3, "certificate"),
        ("sslmode=disable", 3, "SQLSTATE P0004"),
    ] {
        database.url = format!("{url}?{settings}");
        database.run(&dir, "run .", guard).exits(code).says(words);
    }
}

#[test]
fn a_password_may_come_from_the_environment_and_a_wrong_one_is_not_shown() {
    let Some(mut database) = Database::new("password") else { return };
    let (dir, password) = (staff_dir(), database.password().to_string());
    database.url = database.url.replace(&password, "hunter2");
    let refused = database.run(&dir, "run .", WEAK).exits(3).says("authentication failed");
    assert!(!refused.text().contains("hunter2"));
    database.url = database.url.replace(":hunter2", "");
    Ran::of(database.command(&dir, "run .", WEAK).env("PGPASSWORD", password)).ok();
}

#[test]
fn a_table_is_read_from_the_database_and_its_password_is_written_nowhere() {
    let Some(mut database) = Database::new("source") else { return };
    let make = "CREATE SCHEMA hr; CREATE TABLE hr.\"Staff; x\" AS SELECT n AS id,
        date '2020-01-01' + n AS hired, nullif(n % 3, 0) AS grade, (n * n * 7.25)::numeric(9, 2) AS pay
        FROM generate_series(1, 50) n";
    database.client.batch_execute(make).unwrap();
    let (dir, place) = (Workdir::new(), format!("{}?table=hr.Staff%3B%20x", database.url));
    let flags = "--attacker differencing --trials 20 --seed 1 --json";
    let direct = dir.run(&format!("check {place} --secret pay {flags}")).ok();
    let direct = direct.says("read 50 rows and 4 columns").says("date: `hired`");
    assert_eq!(direct.json()["results"][0]["successes"], 20);
    let init = dir.run(&format!("init {place} --secret pay --out staff")).ok();
    let mut stored = dir.command(&format!("check staff --out again {flags}"));
    let stored = Ran::of(stored.env("PGPASSWORD", database.password())).ok();
    assert_eq!(stored.json()["results"][0]["successes"], 20);
    let mistakes = [
        dir.run(&format!("check {place}")).exits(2),
        dir.run(&format!("check {place} --secret wage")).exits(2),
        dir.run(&format!("check {} --secret pay", database.url)).exits(2).says("?table=NAME"),
        dir.run(&format!("check {place}x --secret pay")).exits(2).says("does not exist"),
    ];
    let shown = mistakes.iter().chain([&direct, &init]).map(Ran::text);
    let written = dir.files("").into_iter().map(|file| dir.read(&file) + &file);
    assert!(shown.chain(written).all(|text| !text.contains(database.password())));
}

#[test]
fn an_exception_of_any_code_is_a_refusal_and_its_words_are_not_shown() {
    let Some(database) = Database::new("raise") else { return };
    let guard = "CREATE FUNCTION g(n bigint, v numeric) RETURNS numeric LANGUAGE plpgsql AS $$ BEGIN
        IF n < 5 THEN RAISE EXCEPTION 'whisper' USING ERRCODE = 'insufficient_privilege'; END IF;
        RETURN v; END $$;\n-- query\nSELECT g(count(*), {aggregate}) FROM data WHERE {filter}; -- done";
    assert!(
        !database.run(&staff_dir(), "run .", guard).ok().says("leaked").text().contains("whisper")
    );
}

#[test]
fn a_server_that_never_replies_is_an_error() {
    let (dir, silent) = (staff_dir(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    dir.write("guard.sql", WEAK);
    let system =
        format!("--system postgres://me@{}/db --guard guard.sql", silent.local_addr().unwrap());
    dir.run(&format!("run . {system} --system-timeout 0.1")).exits(3).says("no reply in");
}

#[test]
fn a_guard_that_never_reads_the_games_table_is_refused() {
    let Some(mut database) = Database::new("unread") else { return };
    database
        .client
        .batch_execute(
            "CREATE TABLE own AS SELECT n AS id, 50000 + n AS pay FROM generate_series(1, 60) AS n",
        )
        .unwrap();
    let guard = "-- query\nSELECT {aggregate} FROM own WHERE {filter}";
    database
        .run(&staff_dir(), "check . --trials 20", guard)
        .exits(3)
        .says("never reads the game's table");
}
