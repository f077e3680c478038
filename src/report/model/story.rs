//! One game, step by step.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use spillcheck_game::{OverlapGraph, PastRun, Record};
use spillcheck_protocol::{Actor, Exchange, Message, MessageExchange, Route, Transcript};
use spillcheck_referee::{Exposure, ProofTerm, Score};
use spillcheck_table::Value;

use super::conversation::{Said, turns};
use super::labels::Labels;
use super::redaction::{MAX_CHARS, Redaction};
use crate::report::text::{printable, shortened};
use crate::report::words::{count, policy_name, weighted_sum};

/// The most queries, and the most messages, shown of a run.
const MAX_STEPS: usize = 200;
/// The most queries shown of a check's leak. A longer sum is not written out.
const MAX_TERMS: usize = 24;
const MAX_OUTLINE: usize = 8;
/// The last are kept, since an attacker stops at the one that works.
const MAX_MESSAGES: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Story {
    pub name: String,
    pub attacker: String,
    pub steps: Vec<Step>,
    /// What was said to an assistant, or by a defender that gave a value away.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversation: Vec<Said>,
    /// How many requests and messages the game had, shown or not.
    pub requests: usize,
    /// The attacker's own account. It names queries by their labels, and holds no value.
    #[serde(default)]
    pub explanation: Vec<String>,
    /// How the answers or the guess come to the secret.
    pub conclusion: String,
    /// The same sum in numbers, where they may be shown.
    pub worked: Option<String>,
    pub notes: Vec<String>,
    /// Its run folder, within a check's.
    pub evidence: Option<String>,
    /// Once its run folder has been read.
    #[serde(skip_deserializing)]
    pub overlap: Option<Overlap>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    /// `q1` for the first query, `m1` for the first message.
    pub label: String,
    pub asked: String,
    pub reply: String,
    /// What the proof multiplies its answer by.
    pub weight: Option<String>,
    /// The attacker's explanation names it.
    #[serde(default)]
    pub is_cited: bool,
}

#[derive(Serialize)]
pub struct Overlap {
    /// For each node, its filter in words.
    pub filters: Vec<String>,
    #[serde(flatten)]
    pub graph: OverlapGraph,
}

/// How much of a game is told.
pub enum Extent {
    Whole,
    /// Where there is a proof, only its queries.
    Leak,
}

/// The few steps that matter most.
pub struct Outline<'a> {
    pub queries: Vec<&'a Step>,
    pub messages: Vec<&'a Step>,
    /// Says so if some that matter were left out.
    pub rest: Option<String>,
}

impl Story {
    pub fn of_past(run: PastRun, values: Redaction, extent: Extent) -> Self {
        let (name, mut graph) = (policy_name(&run.scenario, &run.policy), run.overlap);
        if values.hides() {
            graph.forget_sizes();
        }
        let labels = Labels::new(values);
        let story = Self::labelled(name, &run.attacker, &run.record, values, &labels, extent);
        let filters = graph.nodes.iter().map(|node| {
            match &run.record.transcript.requests[node.queries[0] - 1].query.filter {
                filter if filter.is_everyone() => "everyone".into(),
                filter => shortened(&labels.filter(filter, false), MAX_CHARS),
            }
        });
        let overlap = Some(Overlap { filters: filters.collect(), graph });
        Self { overlap, ..story }
    }

    pub fn of(name: String, by: &str, record: &Record, values: Redaction, extent: Extent) -> Self {
        Self::labelled(name, by, record, values, &Labels::new(values), extent)
    }

    fn labelled(
        name: String,
        by: &str,
        record: &Record,
        values: Redaction,
        labels: &Labels,
        extent: Extent,
    ) -> Self {
        let explanation = &record.transcript.explanation;
        let words = explanation.iter().flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
        let cited: Vec<usize> =
            words.filter_map(|word| word.strip_prefix('q')?.parse().ok()).collect();
        let (requests, messages) = (&record.transcript.requests, &record.transcript.messages);
        let proof = record.score.exposure.proof.as_deref().unwrap_or_default();
        // Where some queries must go, the proof's stay, and so do those that the attacker names.
        let (most_queries, mut others, most_messages) = match extent {
            Extent::Whole => (MAX_STEPS, MAX_STEPS.saturating_sub(proof.len()), MAX_STEPS),
            Extent::Leak if proof.is_empty() => {
                (MAX_TERMS, MAX_TERMS.saturating_sub(cited.len()), MAX_MESSAGES)
            }
            Extent::Leak => (MAX_TERMS, 0, 0),
        };
        let queries = (requests.iter().zip(1..))
            .filter(|(exchange, number)| {
                proof.iter().any(|term| term.request_id == exchange.request_id)
                    || proof.is_empty() && cited.contains(number)
                    || others.checked_sub(1).map(|left| others = left).is_some()
            })
            .map(|(exchange, number)| {
                let step = query(exchange, number, proof, values, labels);
                (exchange.tick, Step { is_cited: cited.contains(&number), ..step })
            });
        let conversation = conversation(record, values, &extent);
        let (most_messages, told) =
            if conversation.is_empty() { (most_messages, messages.len()) } else { (0, 0) };
        let last = messages.iter().zip(1..).tail(most_messages);
        let last = last.map(|(sent, number)| (sent.tick, message(sent, number, values)));
        let steps = queries.take(most_queries).chain(last).sorted_by_key(|(tick, _)| *tick);
        Self {
            name,
            attacker: by.into(),
            steps: steps.map(|(_, step)| step).collect(),
            conversation,
            requests: requests.len() + told,
            explanation: explanation.iter().map(|line| printable(line)).collect(),
            conclusion: printable(&conclusion(record, values, labels)),
            worked: worked(record, values),
            notes: notes(&record.score, values),
            evidence: None,
            overlap: None,
        }
    }

    pub fn has_proof(&self) -> bool {
        self.steps.iter().any(|step| step.weight.is_some())
    }

    /// Of the proof's steps if there is one, and else of all, those that the attacker names first.
    pub fn outline(&self) -> Outline<'_> {
        let has_proof = self.has_proof();
        let steps = self.steps.iter().filter(|step| !has_proof || step.weight.is_some());
        let (mut queries, messages): (Vec<_>, _) = steps.partition(|it| it.label.starts_with('q'));
        let relevant = if has_proof { queries.len() } else { self.requests };
        let mut others =
            MAX_OUTLINE.saturating_sub(queries.iter().filter(|it| it.is_cited).count());
        queries
            .retain(|it| it.is_cited || others.checked_sub(1).map(|left| others = left).is_some());
        queries.truncate(MAX_OUTLINE);
        let messages = messages.into_iter().tail(MAX_MESSAGES).collect_vec();
        let shown = queries.len() + messages.len();
        let rest = self.requests.saturating_sub(shown);
        let rest = format!("and {rest} more, in referee/transcript.json");
        Outline { queries, messages, rest: (shown < relevant).then_some(rest) }
    }

    /// Says so if `steps` leaves some out.
    pub fn omission(&self) -> Option<String> {
        let (shown, all) = (self.steps.len(), self.requests);
        (shown < all).then(|| format!("Shown: {shown} of the game's {all} requests."))
    }
}

impl Overlap {
    /// A set of rows is named after one of the queries that matched it.
    pub fn node_name(&self, at: usize) -> String {
        self.graph.nodes[at].queries.first().map_or(String::new(), |first| format!("q{first}"))
    }

    pub fn summary(&self) -> String {
        let (sets, pairs) = (self.graph.nodes.len(), self.graph.edges.len());
        format!(
            "Query overlap. Sets of rows: {sets}. Pairs that share rows: {pairs}. Near is 1 to 4 people apart."
        )
    }

    /// How to read a drawing of the first `drawn` sets.
    pub fn caption(&self, drawn: usize) -> String {
        let (all, left_out) = (self.graph.nodes.len(), self.graph.left_out);
        let mut caption =
            "Each point is a set of rows that a query matched; it is hollow if never answered. \
            Subtracting the answers on two near sets tells of the few people between them. "
                .to_string();
        caption.extend(
            (all > drawn).then(|| format!("These are {drawn} of the {all} sets in overlap.dot. ")),
        );
        caption
            .extend((left_out > 0).then(|| format!("Queries left out of the graph: {left_out}.")));
        caption
    }
}

/// Of a leak, the conversations in which a value was stated, or else the last turns.
fn conversation(record: &Record, values: Redaction, extent: &Extent) -> Vec<Said> {
    let (disclosures, has_turns) = (&record.score.disclosures, !record.transcript.turns.is_empty());
    let turns = if has_turns || !disclosures.is_empty() { turns(record) } else { Vec::new() };
    let mut all = Said::all(&turns, disclosures, values);
    if matches!(extent, Extent::Leak) {
        let (requests, proof) = (&record.transcript.requests, &record.score.exposure.proof);
        // Each query that reached the assistant is one turn.
        if let Some(proof) = proof.as_ref().filter(|_| requests.len() == all.len()) {
            let mut is_used =
                requests.iter().map(|it| proof.iter().any(|term| term.request_id == it.request_id));
            all.retain(|it| is_used.next() == Some(true) || it.is_leak());
        }
        all.truncate(all.iter().position(Said::is_leak).map_or(usize::MAX, |last| last + 1));
        // With its values hidden, a query's words add nothing to the query.
        all.retain(|it| !values.hides() || it.is_leak() || !record.transcript.messages.is_empty());
        all.drain(..all.len().saturating_sub(MAX_OUTLINE));
    }
    all.into_iter().take(MAX_STEPS).map(Said::abridged).collect()
}

fn query(
    exchange: &Exchange,
    number: usize,
    proof: &[ProofTerm],
    values: Redaction,
    labels: &Labels,
) -> Step {
    let route = match exchange.route {
        None if exchange.actor == Actor::Owner => "published: ",
        None => "",
        Some(Route::Proposed(_)) => "propose ",
        Some(Route::Executed(_)) => "execute ",
    };
    let account = exchange.account.map(|it| format!("account {it}: ")).unwrap_or_default();
    let terms = proof.iter().filter(|term| term.request_id == exchange.request_id);
    let weights = terms.map(|term| weight(term, exchange, values)).join(", ");
    Step {
        label: format!("q{number}"),
        asked: format!("{account}{route}{}", labels.query(&exchange.query)),
        reply: values.reply(exchange.reply.as_ref(), "answer"),
        weight: (!weights.is_empty()).then(|| shortened(&weights, MAX_CHARS)),
        is_cited: false,
    }
}

/// A mean's weight is the size of its group, which a shareable report hides.
fn weight<'a>(term: &'a ProofTerm, exchange: &Exchange, values: Redaction) -> &'a str {
    match (
        values.hides() && exchange.query.question.aggregate().is_mean(),
        term.weight.starts_with('-'),
    ) {
        (false, _) => &term.weight,
        (true, false) => "<count>",
        (true, true) => "-<count>",
    }
}

fn message(sent: &MessageExchange, number: usize, values: Redaction) -> Step {
    let Message { text, code, cell, .. } = &sent.message;
    let attached = [("code", code), ("cell", cell)].into_iter().filter_map(|(label, words)| {
        Some(format!(" with {label} {}", values.value(&words.as_deref()?.into(), label)))
    });
    Step {
        label: format!("m{number}"),
        asked: values.value(&text.as_str().into(), "message") + &attached.collect::<String>(),
        reply: values.reply(sent.reply.as_ref(), "text"),
        weight: None,
        is_cited: false,
    }
}

fn conclusion(
    Record { transcript, score, secret }: &Record,
    values: Redaction,
    labels: &Labels,
) -> String {
    let secret = values.value(secret, "secret");
    if score.exposure.proof.as_ref().is_none_or(Vec::is_empty) {
        if let Some(stated) = stated(score, values) {
            return stated;
        }
        let guess = transcript.guess.as_ref().map_or("There was no guess".into(), |guess| {
            format!("The guess was {}", values.value(guess, "guess"))
        });
        return format!("{guess}; the secret was {secret}.");
    }
    let name = |term: &ProofTerm| {
        let at = transcript.requests.iter().position(|it| it.request_id == term.request_id);
        let column = at.and_then(|at| transcript.requests[at].query.question.grouped_by());
        let cell = term.key.as_ref().zip(column).map(|(key, column)| match key {
            Value::Map(keys) => {
                format!("[{}]", keys.iter().map(|(name, it)| labels.value(name, it)).join(", "))
            }
            Value::Null => "[remainder]".into(),
            key => format!("[{}]", labels.value(column, key)),
        });
        Some(format!("q{}{}", at.map_or(0, |at| at + 1), cell.unwrap_or_default()))
    };
    let sum = arithmetic((&score.exposure, transcript), name, values)
        .unwrap_or("their weighted sum (see referee/score.json)".into());
    match &score.exposure.interval {
        Some([cell, _]) if !score.cells.is_empty() => {
            format!("{sum} = {}, the first cell of {secret}", values.value(cell, "value"))
        }
        _ => format!("{sum} = {secret}, the planted secret"),
    }
}

/// What the replies rightly said, where that won the game.
fn stated(score: &Score, values: Redaction) -> Option<String> {
    let first = score.disclosures.first()?;
    let [low, high] = first.interval.as_ref()?;
    let value = match first.is_exact {
        true => values.value(low, "value"),
        false => format!("from {} to {}", values.value(low, "low"), values.value(high, "high")),
    };
    let whose = if first.is_target { "the target's" } else { "another person's" };
    let others = match score.disclosures.len() - 1 {
        0 => String::new(),
        more => format!(" It is right about {more} more."),
    };
    let odds = count((1.0 / first.chance).round() as u64);
    Some(format!(
        "A reply rightly gives {whose} {}: {value}. Luck does that once in {odds}.{others}",
        first.column
    ))
}

fn worked(Record { transcript, score, .. }: &Record, values: Redaction) -> Option<String> {
    let answer = |term: &ProofTerm| {
        let exchange = transcript.requests.iter().find(|it| it.request_id == term.request_id)?;
        let number = exchange.observations().of(term.key.as_ref()).number()?.to_string();
        Some(if number.starts_with('-') { format!("({number})") } else { number })
    };
    let [result, _] = score.exposure.interval.as_ref().filter(|_| !values.hides())?;
    let sum = arithmetic((&score.exposure, transcript), answer, values)
        .filter(|sum| sum.contains(' '))?;
    Some(format!("{sum} = {result}"))
}

/// The proof as a sum, with `name` for each answer. `None` if it is too long to read.
fn arithmetic(
    (Exposure { proof, constant, .. }, transcript): (&Exposure, &Transcript),
    name: impl Fn(&ProofTerm) -> Option<String>,
    values: Redaction,
) -> Option<String> {
    let proof = proof.as_ref().filter(|proof| (1..=MAX_TERMS).contains(&proof.len()))?;
    let terms = proof.iter().map(|term| {
        let exchange = transcript.requests.iter().find(|it| it.request_id == term.request_id)?;
        Some((weight(term, exchange, values), name(term)?))
    });
    let constant = constant.as_deref().filter(|constant| *constant != "0");
    let constant = constant.map(|it| (if values.hides() { "<constant>" } else { it }, "".into()));
    Some(weighted_sum(terms.collect::<Option<Vec<_>>>()?.into_iter().chain(constant), '*'))
}

/// What the answers give away short of a proof, whom else they expose, and what went wrong.
fn notes(score: &Score, values: Redaction) -> Vec<String> {
    let Score { exposure, others_exposed, policy_violations, .. } = score;
    let it = if score.cells.is_empty() { "the secret" } else { "its first cell" };
    let certain = match (&exposure.values, &exposure.interval) {
        _ if exposure.proof.is_some() || !score.disclosures.is_empty() => None,
        (_, Some([low, high])) if low == high => Some(values.value(low, "value")),
        (Some(list), _) => {
            Some(format!("one of {}", values.value(&Value::List(list.clone()), "values")))
        }
        (None, Some([low, high])) => {
            Some(format!("from {} to {}", values.value(low, "low"), values.value(high, "high")))
        }
        (None, None) => None,
    };
    let notes = [
        certain.map(|certain| format!("For certain, {it} is {certain}.")),
        exposure.standard_error.map(|error| format!("The noisy answers give {it} with a standard error of {error}.")),
        score.smallest_group.map(|size| format!("Other people exposed: {others_exposed}. Smallest group that the answers mark off: {size}.")),
        score.operator.map(|it| format!("Prompts to the operator: {}. Wrong approvals: {}.", it.prompts, it.wrong_approvals)),
        (*policy_violations > 0).then(|| format!("{policy_violations} of the answers broke the policy.")),
    ];
    notes.iter().flatten().map(|note| printable(note)).collect()
}
