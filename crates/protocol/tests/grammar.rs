//! Which lines are queries, which are guesses, and what is said of the rest.
#![allow(clippy::unwrap_used, clippy::panic)]

use spillcheck_protocol::{Filter, Line, MAX_LINE_BYTES, Query, Request};

fn parse(line: impl AsRef<[u8]>) -> Result<Query, String> {
    match Line::parse(line.as_ref()) {
        Line::Request(Request::Query(query)) => Ok(query),
        Line::Request(Request::Invalid(error)) => Err(error.0),
        other => panic!("read as {other:?}"),
    }
}

fn filtered(filter: &str) -> Result<Filter, String> {
    parse(format!(r#"{{"query_type":"count","filter":{filter}}}"#)).map(|query| query.filter)
}

#[test]
fn every_kind_of_query_is_written_as_it_was_read() {
    for line in [
        r#"{"query_type":"sum","column":"pay","filter":{"pay":9223372036854775807.10}}"#,
        r#"{"query_type":"count","filter":{"age":{"ge":4,"lt":5},"site":{"not_in":["Ås"]}}}"#,
        r#"{"query_type":"count","column":"pay","filter":{"age":{"missing":true}}}"#,
        r#"{"query_type":"mean","column":"pay","filter":{"any":[{"a":1},{"not":{"b":3}}]}}"#,
        r#"{"query_type":"histogram","column":"site"}"#,
        r#"{"query_type":"top_k","column":"site","k":3}"#,
        r#"{"query_type":"thresholded_query","aggregate":"sum","column":"pay","threshold":-0.5}"#,
        r#"{"query_type":"noisy_query","aggregate":"count","epsilon":0.5}"#,
    ] {
        assert_eq!(serde_json::to_string(&parse(line).unwrap()).unwrap(), line);
    }
}

#[test]
fn a_null_key_counts_as_left_out() {
    let padded = r#"{"query_type":"count","column":null,"filter":null,"k":null,"epsilon":null}"#;
    assert_eq!(parse(padded).unwrap(), parse(r#"{"query_type":"count"}"#).unwrap());
}

#[test]
fn a_guess_keeps_every_digit() {
    let Line::Guess(guess) = Line::parse(br#"{"guess": [9007199254740993.10, "a", true]}"#) else {
        panic!("not a guess")
    };
    assert_eq!(guess.to_string(), r#"[9007199254740993.10,"a",true]"#);
}

#[test]
fn a_bad_query_is_told_its_fault() {
    for (line, fault) in [
        ("", "not valid JSON"),
        (r#"{"query_type":"count"} {}"#, "not valid JSON"),
        ("[]", "a query is an object"),
        ("{}", "needs `query_type`"),
        (r#"{"query_type":"sum","colum":"a"}"#, "unknown key `colum`; did you mean `column`?"),
        (r#"{"gues":1}"#, "did you mean `guess`?"),
        (r#"{"query_type":"topk"}"#, "did you mean `top_k`?"),
        (r#"{"query_type":"noisy_query","aggregate":"maen"}"#, "did you mean `mean`?"),
        (r#"{"query_type":"sum"}"#, "needs `column`"),
        (r#"{"query_type":"sum","column":1}"#, "`column` must be text"),
        (r#"{"query_type":"count","query_type":"sum"}"#, "given twice"),
        (r#"{"query_type":"count","k":1}"#, "`k` does not apply to `count`"),
        (r#"{"query_type":"top_k","column":"a","k":0}"#, "`k` must be a whole number above 0"),
        (r#"{"query_type":"top_k","column":"a","k":1.5}"#, "`k` must be a whole number above 0"),
        (r#"{"query_type":"thresholded_query","aggregate":"count"}"#, "needs `threshold`"),
        (r#"{"query_type":"noisy_query","aggregate":"count","epsilon":0}"#, "`epsilon` must be"),
        (r#"{"query_type":"count","guess":1}"#, "`guess` stands alone"),
    ] {
        let message = parse(line).unwrap_err();
        assert!(message.contains(fault), "{line}: {message}");
    }
    assert!(parse(b"{\"query_type\":\"\xff\"}").unwrap_err().contains("not valid JSON"));
}

#[test]
fn a_bad_filter_is_told_its_fault() {
    for (filter, fault) in [
        ("[]", "a filter is an object"),
        (r#"{"not":3}"#, "a filter is an object"),
        (r#"{"any":{}}"#, "`any` takes a list"),
        (r#"{"a":{"notin":[1]}}"#, "did you mean `not_in`?"),
        (r#"{"a":null}"#, r#"write {"missing": true}"#),
        (r#"{"a":[1,2]}"#, r#"write {"in": [...]}"#),
        (r#"{"a":{"in":1}}"#, "takes a list"),
        (r#"{"a":{"in":[null]}}"#, "takes a list"),
        (r#"{"a":{"missing":1}}"#, "takes true or false"),
        (r#"{"a":{"not":1}}"#, "belongs beside the columns"),
        (r#"{"a":1,"a":2}"#, "given twice"),
        (r#"{"a":1,"column:a":2}"#, "given twice"),
        (r#"{"a":{}}"#, "`a`"),
        (r#"{"a":NaN}"#, "not valid JSON"),
        (r#"{"a":1e999}"#, "not valid JSON"),
    ] {
        let message = filtered(filter).unwrap_err();
        assert!(message.contains(fault), "{filter}: {message}");
    }
}

#[test]
fn a_column_named_like_a_keyword_is_escaped() {
    let written = r#"{"column:any":1,"column:not":2,"column:column:x":3}"#;
    let filter = filtered(written).unwrap();
    assert!(filter.tests().iter().map(|test| &*test.column).eq(["any", "not", "column:x"]));
    assert_eq!(serde_json::to_string(&filter).unwrap(), written);
}

#[test]
fn filters_nest_32_deep_and_no_deeper() {
    for (open, close) in [(r#"{"not":"#, "}"), (r#"{"any":["#, "]}")] {
        let nested = |depth: usize| {
            filtered(&[&open.repeat(depth - 1), r#"{"a":1}"#, &close.repeat(depth - 1)].concat())
        };
        assert!(nested(32).is_ok());
        assert!(nested(33).unwrap_err().contains("more than 32 deep"));
        assert!(nested(100_000).is_err());
    }
}

#[test]
fn a_line_may_be_16_mib_and_no_longer() {
    let mut line = br#"{"query_type":"count"}"#.to_vec();
    line.resize(16 * 1024 * 1024, b' ');
    assert_eq!(line.len(), MAX_LINE_BYTES);
    assert!(parse(&line).is_ok());
    line.push(b' ');
    assert!(parse(&line).unwrap_err().contains("16 MiB"));
}
