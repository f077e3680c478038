//! What the SQL subset takes, and what it refuses.

use serde_json::json;

use crate::support::{Outcome, answered, ask, denied, host, staff};

fn sql(text: &str) -> Outcome {
    ask(&mut host(staff(), json!({"sql": true, "min_group_size": 3})), json!({"sql": text}))
}

#[test]
fn sql_is_off_unless_the_policy_has_it() {
    let reply = ask(&mut host(staff(), json!({})), json!({"sql": "SELECT count(*) FROM data"}));
    assert!(reply.unwrap_err().contains("`sql: true`"));
}

#[test]
fn a_statement_meets_the_same_guards_as_a_query() {
    assert_eq!(
        sql("select SUM(Pay) AS total from DATA where 33 > data.age; -- three"),
        answered(600)
    );
    assert_eq!(sql("SELECT sum(pay) FROM data WHERE age = 30"), denied("min_group_size"));
    assert_eq!(sql("SELECT sum(age) FROM data"), denied("columns"));
    assert_eq!(sql("SELECT count(*) FROM data WHERE pay > 0"), denied("filter_fields"));
}

#[test]
fn whatever_is_outside_the_subset_is_refused_by_name() {
    let filtered = |condition: &str| format!("SELECT count(*) FROM data WHERE {condition}");
    let grouped = |rest: &str| format!("SELECT site, count(*) FROM data GROUP BY {rest}");
    for (text, name) in [
        ("DROP TABLE data".into(), "DROP is outside"),
        ("SELECT * FROM data".into(), "SELECT *"),
        ("SELECT pay FROM data".into(), "a column's own values"),
        ("SELECT mode(pay) FROM data".into(), "the function `mode`"),
        ("SELECT sum(pay * 2) FROM data".into(), "the operator `*`"),
        ("SELECT sum(pay), count(*) FROM data".into(), "more than one value"),
        ("SELECT sum(DISTINCT pay) FROM data".into(), "DISTINCT"),
        ("SELECT sum(pay) FILTER (WHERE age = 30) FROM data".into(), "FILTER"),
        ("SELECT sum(pay) OVER () FROM data".into(), "OVER"),
        ("SELECT sum(pay ORDER BY age) FROM data".into(), "ORDER BY"),
        ("SELECT sum(pay) FROM data LIMIT 1".into(), "LIMIT"),
        ("SELECT sum(pay) FROM data WHERE TRUE SORT BY age".into(), "SORT BY"),
        ("SELECT sum(pay) FROM data a JOIN data b ON true".into(), "JOIN"),
        ("SELECT sum(pay) FROM data TABLESAMPLE SYSTEM (1)".into(), "`FROM data`"),
        ("SELECT sum(pay) FROM pg_authid".into(), "`FROM data`"),
        ("SELECT sum(pay) FROM (SELECT 1) x".into(), "a subquery"),
        ("SELECT count(*) FROM data UNION SELECT 1".into(), "UNION"),
        ("WITH x AS (SELECT 1) SELECT count(*) FROM data".into(), "WITH"),
        ("SELECT count(*) FROM data; SELECT 1".into(), "more than one statement"),
        ("SELECT sum(\"PAY\") FROM data".into(), "unknown column `PAY`"),
        ("SELEC".into(), "not valid SQL"),
        (String::new(), "no statement"),
        (filtered("age = 30 END OR age = 31"), "`END` here"),
        (filtered("pay LIKE '1%'"), "LIKE"),
        (filtered("age IN (SELECT 1)"), "a subquery"),
        (filtered("age = pay"), "two columns"),
        (filtered("age = NULL"), "IS NULL"),
        (filtered("age::text = '30'"), "CAST"),
        (filtered("pg_sleep(9) = 1"), "the function `pg_sleep`"),
        (filtered(&format!("age = {}1", "1 + ".repeat(50_000))), "more than 600"),
        (filtered(&format!("{}age = 1{}", "(".repeat(200), ")".repeat(200))), "not valid SQL"),
        (filtered(&format!("{}age = 1", "NOT ".repeat(40))), "nested more than 32"),
        (grouped("site HAVING count(*) > 1"), "HAVING"),
        (grouped("site, age"), "anything but its columns"),
        (grouped("age"), "GROUP BY"),
        (grouped("site ORDER BY count(*) LIMIT 1"), "ORDER BY"),
        (grouped("site ORDER BY 2 DESC LIMIT 1 OFFSET 1"), "OFFSET"),
    ] {
        let message = sql(&text).expect_err(name);
        assert!(message.starts_with("invalid") && message.contains(name), "{name}: {message}");
    }
}

#[test]
fn many_clauses_joined_by_and_do_not_multiply() {
    let clauses: Vec<_> = (0..55).map(|n| format!("(age <> {n} OR age > 33)")).collect();
    assert_eq!(
        sql(&format!("SELECT count(*) FROM data WHERE {}", clauses.join(" AND "))),
        answered(8)
    );
}
