use spillcheck_game::Replay;
use spillcheck_protocol::Authority;

use super::Text;
use super::advice::percent;
use super::game::outcome;
use super::query::Lens;

pub fn replay(replay: &Replay, policy: Option<&str>, show_private: bool) -> Text {
    let mut text = Text::default();
    let (events, real_data, recorded, again, differences) = match replay {
        Replay::Broken(cause) => {
            text.line(format!("FAILED: {cause}."));
            return text;
        }
        Replay::Played { events, real_data, recorded, again, differences } => {
            (events, real_data, recorded, again, differences)
        }
    };
    text.line(format!(
        "The audit log's {events} events, and the files they vouch for, are intact."
    ));
    let (old, new) = (&recorded.transcript.requests, &again.transcript.requests);
    match policy {
        None if differences.is_empty() => text.line(format!(
            "All {} requests came out the same: {}.",
            old.len(),
            outcome(&again.score)
        )),
        None => {
            text.line(format!("FAILED: these came out differently: {}.", differences.join(", ")))
        }
        Some(policy) => {
            let lens = Lens::new(*real_data, show_private);
            let header =
                vec![String::new(), "query".into(), "recorded".into(), format!("under {policy}")];
            let rows = old.iter().zip(new).zip(1..).map(|((old, new), number)| {
                let replies =
                    [old, new].map(|exchange| lens.reply(exchange.reply.as_ref(), "answer"));
                [format!("q{number}"), lens.query(&old.query)].into_iter().chain(replies).collect()
            });
            let letters = recorded
                .transcript
                .messages
                .iter()
                .zip(&again.transcript.messages)
                .zip(1..)
                .map(|((old, new), number)| {
                    let replies =
                        [old, new].map(|letter| lens.reply(letter.reply.as_ref(), "text"));
                    [format!("m{number}"), lens.value(&old.message.text.as_str().into(), "message")]
                        .into_iter()
                        .chain(replies)
                        .collect()
                });
            text.table([header].into_iter().chain(rows).chain(letters));
            let mut rulings = new.iter().flat_map(|exchange| &exchange.decisions);
            if rulings
                .any(|ruling| ruling.prompted && ruling.decision.approver == Authority::Policy)
            {
                text.line("This policy asks an operator where none decided before. Those requests were taken as approved.");
            }
            for (label, score) in
                [("Recorded".into(), &recorded.score), (format!("Under {policy}"), &again.score)]
            {
                text.line(format!(
                    "{label}: {}, with {} of useful work.",
                    outcome(score),
                    percent(score.useful_work_preserved)
                ));
            }
            text.line(
                "A real attacker would have changed its questions; `spillcheck check` tests that.",
            );
        }
    }
    text
}
