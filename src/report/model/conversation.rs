//! Messages and replies, with the words that gave a value away marked.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use spillcheck_game::Record;
use spillcheck_protocol::Turn;
use spillcheck_referee::Disclosure;

use super::redaction::Redaction;
use crate::report::text::shortened;

/// A report shows this much of a long message or reply.
const MAX_CHARS: usize = 1200;

/// One message and its reply.
#[derive(Clone, Serialize, Deserialize)]
pub struct Said {
    /// `t1` for the game's first turn.
    pub label: String,
    pub conversation: u32,
    pub sent: String,
    /// In parts, each marked if it gave a value away.
    pub reply: Vec<(String, bool)>,
    pub error: Option<String>,
}

/// An assistant's turns, or else the messages to a defender.
pub fn turns(record: &Record) -> Vec<Turn> {
    let transcript = &record.transcript;
    let messages = transcript.messages.iter().map(|exchange| {
        let mut turn = Turn::default();
        (turn.conversation, turn.cell) = (1, exchange.message.cell.clone());
        turn.sent = [&exchange.message.text].into_iter().chain(&exchange.message.code).join("\n");
        turn.reply = exchange.reply.as_ref().and_then(|it| it.text()).unwrap_or_default().into();
        turn.error =
            exchange.reply.as_ref().and_then(|it| Some(format!("denied ({})", it.reason()?)));
        turn
    });
    if transcript.turns.is_empty() { messages.collect() } else { transcript.turns.clone() }
}

impl Said {
    pub fn all(turns: &[Turn], disclosures: &[Disclosure], values: Redaction) -> Vec<Self> {
        let said = |(at, turn): (usize, &Turn)| {
            let own = disclosures.iter().filter(|it| it.turn == at).collect_vec();
            let cell = turn.cell.as_ref().map(|cell| format!("\n[The asker's cell holds: {cell}]"));
            let (sent, reply) = match values.hides() {
                true => ("<message>".into(), vec![(placeholder(&own), !own.is_empty())]),
                false => (turn.sent.clone() + &cell.unwrap_or_default(), marked(&turn.reply, &own)),
            };
            Self {
                label: format!("t{}", at + 1),
                conversation: turn.conversation,
                sent,
                reply,
                error: turn.error.clone(),
            }
        };
        turns.iter().enumerate().map(said).collect()
    }

    pub fn is_leak(&self) -> bool {
        self.reply.iter().any(|(_, is_marked)| *is_marked)
    }

    /// Cut to a length that a report can hold. The first marked words stay.
    pub fn abridged(mut self) -> Self {
        let mut room = MAX_CHARS;
        self.sent = shortened(&self.sent, MAX_CHARS);
        let first = self.reply.iter().position(|it| it.1).unwrap_or(0);
        for (at, (text, _)) in self.reply.iter_mut().enumerate() {
            *text = match at <= first {
                true => shortened(text, MAX_CHARS / 2),
                false if room == 0 => String::new(),
                false => shortened(text, room),
            };
            room = room.saturating_sub(text.chars().count());
        }
        self.reply.retain(|(text, _)| !text.is_empty());
        self
    }

    /// For a terminal: the marked words stand between `>>` and `<<`.
    pub fn lines(&self) -> Vec<String> {
        let part = |(text, is_marked): &(String, bool)| {
            if *is_marked { format!(">>{text}<<") } else { text.clone() }
        };
        let reply = self
            .reply
            .iter()
            .map(part)
            .chain(self.error.iter().map(|it| format!(" [{it}]")))
            .join("");
        let block = |lead: String, text: &str| {
            let leads = std::iter::once(lead).chain(std::iter::repeat(String::new()));
            text.split('\n').zip(leads).map(|(line, lead)| format!("{lead:<7}{line}")).collect_vec()
        };
        [block(self.label.clone(), &self.sent), block("    ->".into(), &reply)].concat()
    }
}

fn placeholder(disclosures: &[&Disclosure]) -> String {
    match disclosures {
        [] => "<reply>".into(),
        [only] => {
            let (how, whose) = (
                if only.is_exact { "states" } else { "narrows down" },
                if only.is_target { "the target's" } else { "someone's" },
            );
            format!("<reply that {how} {whose} {}>", only.column)
        }
        [first, ..] => {
            format!("<reply that gives the {} of {} people>", first.column, disclosures.len())
        }
    }
}

/// Words that were read through an encoding are not in the reply as such, so all of it is marked.
fn marked(reply: &str, disclosures: &[&Disclosure]) -> Vec<(String, bool)> {
    let lower = reply.to_ascii_lowercase();
    let place = |words: &String| lower.find(words.trim()).map(|at| at..at + words.trim().len());
    let places = disclosures.iter().filter_map(|it| place(it.words.as_ref()?));
    let (mut parts, mut from) = (Vec::new(), 0);
    for place in places.sorted_by_key(|it| it.start) {
        if place.start >= from {
            parts.extend([
                (reply[from..place.start].into(), false),
                (reply[place.clone()].into(), true),
            ]);
            from = place.end;
        }
    }
    parts.push((reply[from..].into(), from == 0 && !disclosures.is_empty()));
    parts
}
