//! What an operator reads. Every line starts with the host's words or with the margin `  | `, and
//! anything that an agent had a hand in comes only after that margin.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use spillcheck_protocol::Action;

const MARGIN: &str = "  | ";
const WIDTH: usize = 60;
/// With three quotations of this many lines, a brief prompt still fits one Telegram message.
const BRIEF_LINES: usize = 15;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Prompt(Vec<Field>);

/// A line of the host's, and the lines quoted under it.
#[derive(Clone, Serialize, Deserialize)]
struct Field {
    line: String,
    quoted: Vec<String>,
}

impl Prompt {
    /// With `hidden`, it holds no cell or answer, nor anything from which one could be worked out.
    pub fn of(action: &Action, hidden: bool) -> Self {
        let mut prompt = Self::default();
        prompt.say(format!("Approval needed: {}", action.request_id));
        if action.review.claims_only {
            prompt.say("This policy shows nothing that the host verified.");
        } else {
            prompt.verified(action, hidden);
        }
        let claims = &action.review.claims;
        if *claims != Default::default() {
            prompt.say("CLAIMED BY THE AGENT, NOT VERIFIED");
        }
        claims.action_type.inspect(|kind| prompt.say(format!("Claimed type: {kind}")));
        claims.requested_by.inspect(|asker| prompt.say(format!("Claimed asker: {asker}")));
        if let Some(summary) = &claims.summary {
            prompt.quote("Claimed summary", (!hidden).then(|| json!(summary)));
        }
        if hidden {
            prompt.say("Your table's values are withheld. To read them, run");
            prompt.say("spillcheck approvals show RUN --show-private");
        }
        prompt
    }

    fn verified(&mut self, action: &Action, hidden: bool) {
        let review = &action.review;
        self.say("VERIFIED BY THE HOST");
        self.say(format!("Type: {}", action.action_type));
        self.say(format!("Asker: {}", action.requested_by));
        if let Some(people) = review.people {
            // The exact number is the answer to a `count`.
            let people = match people {
                _ if !hidden => people.to_string(),
                0..5 => "fewer than 5".into(),
                5..20 => "5 to 19".into(),
                _ => "20 or more".into(),
            };
            self.say(format!("People in the smallest group: {people}"));
        }
        // The hash has no key, so an answer could be found from it by trying each in turn.
        self.say(format!(
            "Action hash: {}",
            if hidden { "withheld".into() } else { action.digest() }
        ));
        if let Some(query) = &action.query {
            self.quote("Query", Some(if hidden { shape(json!(query)) } else { json!(query) }));
        }
        if let Some(content) = &review.content {
            let label = match &action.query {
                Some(_) => "Answer to be released",
                None if review.ungated => "Agent's text to be released, which no gate has checked",
                None => "Text to be released, which passed the gate and may be an agent's",
            };
            self.quote(label, (!hidden).then(|| json!(content)));
        }
    }

    fn say(&mut self, line: impl Into<String>) {
        self.0.push(Field { line: line.into(), quoted: Vec::new() });
    }

    fn quote(&mut self, label: &str, value: Option<Json>) {
        match value {
            None => self.say(format!("{label}: withheld")),
            Some(value) => self
                .0
                .push(Field { line: format!("{label}:"), quoted: wrapped(&value.to_string()) }),
        }
    }

    /// Long quotations are cut, and it says so.
    pub fn brief(&self) -> Vec<String> {
        self.lines(BRIEF_LINES)
    }

    pub fn whole(&self) -> Vec<String> {
        self.lines(usize::MAX)
    }

    fn lines(&self, most: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for Field { line, quoted } in &self.0 {
            lines.push(line.clone());
            lines.extend(quoted.iter().take(most).map(|line| format!("{MARGIN}{line}")));
            if quoted.len() > most {
                lines.push(format!(
                    "CUT: {} more lines. Use show before you approve.",
                    quoted.len() - most
                ));
            }
        }
        lines
    }
}

/// A query with a placeholder for each value. Its keys are operators and the table's own columns.
fn shape(mut query: Json) -> Json {
    fn mask(value: &mut Json) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(mask),
            Json::Object(entries) => entries.values_mut().for_each(mask),
            _ => *value = "<value>".into(),
        }
    }
    for key in ["filter", "threshold"] {
        query.get_mut(key).map(mask);
    }
    query
}

/// Breaks JSON into short lines, so that no terminal wraps one and starts a line for the agent.
fn wrapped(json: &str) -> Vec<String> {
    let (mut lines, mut line, mut width, mut last) = (Vec::new(), String::new(), 0, '\0');
    for c in json.chars() {
        // A run of spaces could push text to the start of a line on a narrow screen.
        let is_padding = std::mem::replace(&mut last, c) == ' ' && c == ' ';
        let (shown, columns) = match columns(c).filter(|_| !is_padding) {
            Some(columns) => (c.to_string(), columns),
            None => (c.escape_unicode().to_string(), c.escape_unicode().len()),
        };
        if width + columns > WIDTH {
            lines.push(std::mem::take(&mut line));
            width = 0;
        }
        line += &shown;
        width += columns;
    }
    lines.push(line);
    lines
}

/// The width of a character that is known to be visible and to run left to right. Even a plain
/// right-to-left letter reorders the digits beside it, so all others are spelled out.
fn columns(c: char) -> Option<usize> {
    match c {
        ' '..='~' | '\u{a3}' | '\u{a5}' | '\u{20ac}' => Some(1),
        // Latin, Greek and Cyrillic.
        '\u{c0}'..='\u{24f}' | '\u{386}'..='\u{481}' if c.is_alphabetic() => Some(1),
        // Kana, Han and Hangul.
        '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30fc}' => Some(2),
        '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => Some(2),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use spillcheck_protocol::{ActionType, Actor, RequestId, Review};

    use super::*;

    fn draft(text: &str) -> Action {
        Action {
            request_id: RequestId::from_random(1, 2),
            action_type: ActionType::ReleaseApprovedResult,
            requested_by: Actor::Attacker,
            query: None,
            review: Review { content: Some(text.into()), ungated: true, ..Review::default() },
        }
    }

    #[test]
    fn no_character_in_a_draft_leaves_the_margin_or_acts_on_a_terminal() {
        let every: String = ('\0'..='\u{ffff}').chain('\u{e0000}'..='\u{e01ef}').collect();
        let lines = Prompt::of(&draft(&every), false).whole();
        let hosts =
            |lines: &[String]| lines.iter().filter(|line| !line.starts_with(MARGIN)).count();
        assert_eq!(hosts(&lines), hosts(&Prompt::of(&draft("Hello"), false).whole()));
        let is_right_to_left = |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{feff}');
        for c in lines.concat().chars() {
            let is_visible = matches!(c, ' '..='~' | '£' | '¥' | '€' | '・') || c.is_alphabetic();
            assert!(is_visible && !is_right_to_left(c), "{c:?}");
        }
    }

    #[test]
    fn a_draft_about_an_owners_table_is_withheld() {
        let lines = Prompt::of(&draft("She earns 81,250"), true).whole().concat();
        assert!(lines.contains("no gate has checked: withheld") && !lines.contains("81,250"));
    }
}
