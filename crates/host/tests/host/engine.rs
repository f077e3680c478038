//! Answers and group-size guards against the model.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value as Json;
use spillcheck_protocol::Filter;

use crate::generate::{Tally, check, close_filter, filter, limits, query, sample};
use crate::model::{Limits, Set, Truth, Verdict, truth};
use crate::support::{ask, host, read};

/// As text, since JSON objects compare equal in any order and key order is part of an answer.
fn text(outcome: &Result<Json, String>) -> Result<String, &String> {
    outcome.as_ref().map(Json::to_string)
}

#[test]
fn every_operation_gives_the_models_answer_to_the_digit() {
    let tally = Tally::default();
    check(400, (sample(), vec(query(filter()), 1..12)), |(sample, queries)| {
        let (model, limits) = (sample.model(), Limits::default());
        let mut host = host(sample.table(), limits.policy());
        for query in &queries {
            let (given, wanted) = (ask(&mut host, query), model.reply(query, limits));
            prop_assert_eq!(text(&given), text(&wanted), "{}", query);
            tally.note(query["query_type"].as_str().unwrap());
            tally.note(match wanted.unwrap() {
                Json::Number(number) if number.to_string().len() > 20 => "huge".into(),
                other => other.to_string(),
            });
            tally.note(format!("{} words", model.rows.len().div_ceil(64)));
        }
        Ok(())
    });
    tally.expect_often(&["sum", "count", "mean", "histogram", "top_k"]);
    tally.expect_often(&["thresholded_query", "noisy_query", "true", "false", "null", "huge"]);
    tally.expect_often(&["1 words", "2 words", "3 words"]);
}

#[test]
fn group_size_guards_decide_as_the_model_does() {
    let tally = Tally::default();
    let queries = vec(query(close_filter()), 1..12);
    check(400, (sample(), limits(), queries), |(sample, limits, queries)| {
        let model = sample.model();
        let mut host = host(sample.table(), limits.policy());
        for query in &queries {
            let (given, wanted) = (ask(&mut host, query), model.reply(query, limits));
            prop_assert_eq!(text(&given), text(&wanted), "{}", query);
            for (_, rows, verdict) in model.judged(query, limits) {
                tally.note(match verdict {
                    Verdict::Answer => "answer",
                    Verdict::Zero => "zero",
                    Verdict::Refuse(reason) => reason,
                });
                if rows.len() >= limits.least && model.people(&rows) < limits.least {
                    tally.note("many rows of few people");
                }
            }
        }
        Ok(())
    });
    tally.expect_often(&["answer", "zero", "min_group_size", "protect_complement"]);
    tally.expect_often(&["many rows of few people", "cover"]);
}

#[test]
fn combined_filters_keep_their_meaning_through_json() {
    let tally = Tally::default();
    check(400, (sample(), [filter(), filter(), filter()]), |(sample, parts)| {
        let (model, table) = (sample.model(), sample.table());
        let [a, b, c] = parts.each_ref().map(read::<Filter>);
        type Meaning = fn([Truth; 3]) -> Truth;
        let combined: [(Filter, Meaning); 7] = [
            (a.clone().and(b.clone()).and(c.clone()), |[a, b, c]| a.min(b).min(c)),
            (a.clone().and(b.clone()).negated(), |[a, b, _]| a.min(b).negated()),
            (a.clone().negated().and(b.clone().negated()), |[a, b, _]| a.max(b).negated()),
            (Filter::any_of(vec![]), |_| Truth::False),
            (Filter::any_of(vec![a.clone()]), |[a, ..]| a),
            (Filter::any_of(vec![a.clone(), b.clone()]).negated(), |[a, b, _]| a.max(b).negated()),
            (
                Filter::any_of(vec![a, b.clone()]).and(Filter::any_of(vec![b.negated(), c])),
                |[a, b, c]| a.max(b).min(b.negated().max(c)),
            ),
        ];
        for (filter, meaning) in combined {
            let line = serde_json::to_string(&filter).unwrap();
            let written: Json = serde_json::from_str(&line).unwrap();
            let again: Filter = serde_json::from_str(&line).unwrap();
            prop_assert_eq!(&serde_json::to_string(&again).unwrap(), &line);
            for row in &model.rows {
                let wanted = meaning(parts.each_ref().map(|part| truth(part, row)));
                prop_assert_eq!(truth(&written, row), wanted, "{}", line);
                tally.note(format!("{wanted:?}"));
            }
            for filter in [filter, again] {
                let rows: Set = filter.rows(&table).unwrap().iter().collect();
                prop_assert_eq!(rows, model.matching(&written), "{}", line);
            }
        }
        Ok(())
    });
    tally.expect_often(&["True", "False", "Unknown"]);
}
