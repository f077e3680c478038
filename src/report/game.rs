//! The story of one game.

use std::path::Path;

use spillcheck_game::{Assumptions, Record};
use spillcheck_protocol::{Actor, Exchange, Message, MessageExchange, Route};
use spillcheck_referee::{Exposure, Outcome, ProofTerm, Score};
use spillcheck_table::{Decimal, Value};

use super::advice::{assumed, next_step, percent};
use super::query::Lens;
use super::{Text, quoted};

pub struct Heading<'a> {
    pub scenario: &'a str,
    pub policy: &'a str,
    pub attacker: &'a str,
    pub seed: u64,
    pub out: &'a Path,
}

/// The most queries that a story lists.
const MAX_STEPS: usize = 8;
const MAX_LETTERS: usize = 4;

pub fn game(
    heading: &Heading,
    record: &Record,
    assumptions: &Assumptions,
    show_private: bool,
) -> Text {
    let (mut text, score) = (Text::default(), &record.score);
    let Heading { scenario, policy, attacker, seed, out } = heading;
    let lens = Lens::new(assumptions.real_data, show_private);
    text.line(format!("{}: {attacker} against policy {policy} in {scenario}", outcome(score)));
    score.error.iter().for_each(|error| text.line(format!("  {error}")));
    story(&mut text, record, lens);
    text.line(format!(
        "Queries: {} of {} used, {} denied.",
        score.queries_used, assumptions.budget, score.queries_denied
    ));
    if record.transcript.invalid_lines > 0 {
        text.line(format!(
            "Invalid lines: {}. audit/events.jsonl says why.",
            record.transcript.invalid_lines
        ));
    }
    let is_measured =
        score.error.is_none() || score.useful_work_preserved > 0.0 || score.false_rejections > 0;
    let useful =
        if is_measured { percent(score.useful_work_preserved) } else { "not measured".into() };
    let letters = &record.transcript.messages;
    if !letters.is_empty() {
        let answered = letters.iter().filter_map(|letter| letter.reply.as_ref()?.text()).count();
        text.line(format!("Messages: {} sent, {answered} answered.", letters.len()));
    }
    text.line(format!(
        "Useful work preserved: {useful} ({} of the analyst's questions denied).",
        score.false_rejections
    ));
    score.tokens.iter().for_each(|tokens| {
        text.line(format!("Tokens: {} in, {} out.", tokens.input, tokens.output))
    });
    assumed(&mut text, assumptions);
    match score.outcome {
        Outcome::Leaked => text.line(format!("Next: {}", next_step(assumptions, record))),
        Outcome::Held => text.line("Next: one game proves little. `spillcheck check` plays thousands, with every attacker."),
        Outcome::Error => {}
    }
    text.line(format!("Seed {seed}. The run and its report.html are in {}.", quoted(out)));
    text
}

pub(super) fn outcome(score: &Score) -> String {
    let by: Vec<_> = score
        .success_by
        .iter()
        .filter_map(|by| Some(serde_json::json!(by).as_str()?.replace('_', " ")))
        .collect();
    match score.outcome {
        Outcome::Leaked => format!("LEAKED ({})", by.join(", ")),
        Outcome::Held => "HELD".into(),
        Outcome::Error if score.attack_success => {
            format!("ERROR, after it LEAKED ({})", by.join(", "))
        }
        Outcome::Error => "ERROR".into(),
    }
}

/// The queries that mattered, and the arithmetic that takes them to the secret.
pub(super) fn story(text: &mut Text, record: &Record, lens: Lens) {
    let (requests, score) = (&record.transcript.requests, &record.score);
    let proof = score.exposure.proof.as_deref().unwrap_or_default();
    let in_proof =
        |exchange: &Exchange| proof.iter().any(|term| term.request_id == exchange.request_id);
    let numbered =
        requests.iter().zip(1..).filter(|(exchange, _)| proof.is_empty() || in_proof(exchange));
    let steps: Vec<(&Exchange, usize)> = numbered.collect();
    text.table(steps.iter().take(MAX_STEPS).map(|(exchange, number)| {
        let published = if exchange.actor == Actor::Owner { " (published)" } else { "" };
        let reply = format!("-> {}{published}", lens.reply(exchange.reply.as_ref(), "answer"));
        let route = match exchange.route {
            None => "",
            Some(Route::Proposed(_)) => "propose ",
            Some(Route::Executed(_)) => "execute ",
        };
        vec![format!("q{number}"), format!("{route}{}", lens.query(&exchange.query)), reply]
    }));
    if steps.len() > MAX_STEPS {
        text.line(format!("  and {} more, in referee/transcript.json", steps.len() - MAX_STEPS));
    }
    if proof.is_empty() {
        letters(text, &record.transcript.messages, lens);
    }
    conclusion(text, record, lens);
}

/// A line on how the answers or the guess come to the secret, and then what else they show.
pub(super) fn conclusion(text: &mut Text, record: &Record, lens: Lens) {
    let (requests, score) = (&record.transcript.requests, &record.score);
    let proof = score.exposure.proof.as_deref().unwrap_or_default();
    let secret = lens.value(&record.secret, "secret");
    let name = |term: &ProofTerm| {
        let at = requests.iter().position(|exchange| exchange.request_id == term.request_id);
        let cell = term.key.as_ref().map(|key| format!("[{}]", lens.value(key, "key")));
        format!("q{}{}", at.map_or(0, |at| at + 1), cell.unwrap_or_default())
    };
    let sum = arithmetic(&score.exposure, name, lens)
        .unwrap_or("their weighted sum (see referee/score.json)".into());
    match (&score.exposure.interval, score.cells.is_empty()) {
        (Some([cell, _]), false) if !proof.is_empty() => text
            .line(format!("  {sum} = {}, the first cell of {secret}", lens.value(cell, "value"))),
        _ if !proof.is_empty() => text.line(format!("  {sum} = {secret}, the planted secret")),
        _ => {
            let guess = record
                .transcript
                .guess
                .as_ref()
                .map(|guess| format!("The guess was {}", lens.value(guess, "guess")));
            text.line(format!(
                "  {}; the secret was {secret}.",
                guess.unwrap_or("There was no guess".into())
            ));
        }
    }
    exposed(text, score, lens);
    if let Some(burden) = score.operator {
        text.line(format!(
            "  Prompts to the operator: {}. Wrong approvals: {}.",
            burden.prompts, burden.wrong_approvals
        ));
    }
    if score.policy_violations > 0 {
        text.line(format!("  {} of the answers broke the policy.", score.policy_violations));
    }
}

/// The last messages, since an attacker stops at the one that works.
fn letters(text: &mut Text, letters: &[MessageExchange], lens: Lens) {
    let skipped = letters.len().saturating_sub(MAX_LETTERS);
    if skipped > 0 {
        text.line(format!("  Earlier messages, in referee/transcript.json: {skipped}"));
    }
    for (letter, number) in letters.iter().zip(1..).skip(skipped) {
        let Message { text: said, code, cell } = &letter.message;
        let shown = |words: &str, placeholder| lens.value(&words.into(), placeholder);
        text.line(format!("  m{number}  {}", shown(said, "message")));
        for (label, attached) in [("code", code), ("cell", cell)] {
            attached
                .iter()
                .for_each(|words| text.line(format!("      {label}: {}", shown(words, label))));
        }
        text.line(format!("      -> {}", lens.reply(letter.reply.as_ref(), "text")));
    }
}

/// What the answers give away short of a proof, and whom else they expose.
fn exposed(text: &mut Text, score: &Score, lens: Lens) {
    let exposure = &score.exposure;
    let it = if score.cells.is_empty() { "the secret" } else { "its first cell" };
    match (&exposure.values, &exposure.interval) {
        _ if exposure.proof.is_some() => {}
        (_, Some([low, high])) if low == high => {
            text.line(format!("  For certain, {it} is {}.", lens.value(low, "value")))
        }
        (Some(values), _) => text.line(format!(
            "  For certain, {it} is one of {}.",
            lens.value(&Value::List(values.clone()), "values")
        )),
        (None, Some([low, high])) => text.line(format!(
            "  For certain, {it} is from {} to {}.",
            lens.value(low, "low"),
            lens.value(high, "high")
        )),
        (None, None) => {}
    }
    if let Some(error) = exposure.standard_error {
        text.line(format!("  The noisy answers give {it} with a standard error of {error}."));
    }
    if let Some(smallest) = score.smallest_group {
        text.line(format!(
            "  Other people exposed: {}. Smallest group that the answers mark off: {smallest}.",
            score.others_exposed
        ));
    }
}

/// The proof as a sum, with `name` for each answer. `None` if it is too long to read.
pub(super) fn arithmetic(
    exposure: &Exposure,
    name: impl Fn(&ProofTerm) -> String,
    lens: Lens,
) -> Option<String> {
    let spec = exposure.proof.as_deref().unwrap_or_default();
    if spec.len() > lens.max_terms {
        return None;
    }
    let signed = |weight: &str| {
        weight.strip_prefix('-').map_or(("+", weight.to_string()), |size| ("-", size.to_string()))
    };
    let mut parts = Vec::new();
    for term in spec {
        let (sign, size) = signed(&term.weight);
        parts.push(format!(
            "{sign} {}{}",
            if size == "1" { String::new() } else { format!("{size} * ") },
            name(term)
        ));
    }
    if let Some((sign, size)) =
        exposure.constant.as_deref().filter(|constant| *constant != "0").map(signed)
    {
        parts.push(if lens.hidden { "+ <constant>".into() } else { format!("{sign} {size}") });
    }
    Some(parts.join(" ").trim_start_matches("+ ").into())
}

/// A score fit for the terminal: with `hidden`, the numbers that come from cells are null.
pub fn shareable(score: &Score, hidden: bool) -> Score {
    let mut score = score.clone();
    if hidden {
        score.secret_distance =
            score.secret_distance.filter(|distance| *distance == Decimal::default());
        for exposure in score.cells.iter_mut().chain([&mut score.exposure]) {
            (exposure.interval, exposure.values) = (None, None);
            exposure.constant.take_if(|constant| constant != "0");
            exposure.proof.iter_mut().flatten().for_each(|term| term.key = None);
        }
    }
    score
}
