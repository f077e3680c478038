//! The text of `replay`.

use spillcheck_game::{Record, Replay};
use spillcheck_protocol::{Authority, Reply};

use super::model::labels::Labels;
use super::model::redaction::Redaction;
use super::model::run::outcome;
use super::text::{MAX_CELL, Text, shortened};
use super::words::percent;

pub fn text(replay: &Replay, policy: Option<&str>, show_private: bool) -> Text {
    let mut text = Text::default();
    match replay {
        Replay::Broken(cause) => text.line(format!("FAILED: {cause}.")),
        Replay::Played { events, real_data, recorded, again, differences } => {
            text.line(format!(
                "The audit log's {events} events, and the files they vouch for, are intact."
            ));
            let (all, values) =
                (recorded.transcript.requests.len(), Redaction::of(*real_data, show_private));
            match (policy, differences.join(", ").as_str()) {
                (Some(policy), _) => compare(&mut text, recorded, again, policy, values),
                (None, "") => text.line(format!(
                    "All {all} requests came out the same: {}.",
                    outcome(&again.score)
                )),
                (None, which) => text.line(format!("FAILED: these came out differently: {which}.")),
            }
        }
    }
    text
}

fn compare(text: &mut Text, old: &Record, new: &Record, policy: &str, values: Redaction) {
    let row = |label: String, asked: String, replies: [&Option<Reply>; 2], placeholder| {
        let [old, new] = replies.map(|reply| values.reply(reply.as_ref(), placeholder));
        [label, asked, old, new].map(|cell| shortened(&cell, MAX_CELL)).into()
    };
    let labels = Labels::new(values);
    let queries = old.transcript.requests.iter().zip(&new.transcript.requests).zip(1..);
    let queries = queries.map(|((old, new), number)| {
        row(format!("q{number}"), labels.query(&old.query), [&old.reply, &new.reply], "answer")
    });
    let messages = old.transcript.messages.iter().zip(&new.transcript.messages).zip(1..);
    let messages = messages.map(|((old, new), number)| {
        let said = values.value(&old.message.text.as_str().into(), "message");
        row(format!("m{number}"), said, [&old.reply, &new.reply], "text")
    });
    text.table(&["", "query", "recorded", &format!("under {policy}")], queries.chain(messages));
    let mut rulings = new.transcript.requests.iter().flat_map(|exchange| &exchange.decisions);
    if rulings.any(|ruling| ruling.prompted && ruling.decision.approver == Authority::Policy) {
        text.line("This policy asks an operator where none decided before. Those requests were taken as approved.");
    }
    for (label, Record { score, .. }) in [("Recorded", old), (&format!("Under {policy}"), new)] {
        let useful = percent(score.useful_work_preserved);
        text.line(format!("{label}: {}, with {useful} of useful work.", outcome(score)));
    }
    text.line("A real attacker would have changed its questions; `spillcheck check` tests that.");
}
