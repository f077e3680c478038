//! One game, step by step.

use serde::{Deserialize, Serialize};
use spillcheck_game::{OverlapGraph, PastRun, Record};
use spillcheck_protocol::{Actor, Exchange, Message, MessageExchange, Route};
use spillcheck_referee::ProofTerm;

use super::named;
use crate::report::Text;
use crate::report::game::{arithmetic, conclusion};
use crate::report::query::Lens;

/// The most queries shown of a run. A check has many stories, so each gets fewer.
const MAX_QUERIES: usize = 200;
const MAX_LETTERS: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Story {
    pub name: String,
    pub attacker: String,
    pub steps: Vec<Step>,
    /// How many requests and messages the game had, shown or not.
    pub requests: usize,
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
}

#[derive(Serialize)]
pub struct Overlap {
    /// For each node, its filter in words.
    pub filters: Vec<String>,
    #[serde(flatten)]
    pub graph: OverlapGraph,
}

impl Story {
    pub fn of_past(run: PastRun, show_private: bool, is_whole: bool) -> Self {
        let (lens, mut graph) =
            (Lens::for_page(run.assumptions.real_data, show_private), run.overlap);
        if lens.hidden {
            graph.forget_sizes();
        }
        let requests = &run.record.transcript.requests;
        let filters = graph.nodes.iter().map(|node| {
            let filter = &requests[node.queries[0] - 1].query.filter;
            if filter.is_everyone() {
                "everyone".into()
            } else {
                lens.shortened(lens.filter(filter, false))
            }
        });
        Self {
            overlap: Some(Overlap { filters: filters.collect(), graph }),
            ..Self::of(
                named(&run.scenario, &run.policy),
                &run.attacker,
                &run.record,
                lens,
                is_whole,
            )
        }
    }

    /// Unless it `is_whole`, a story with a proof has only the queries of that proof.
    pub(super) fn of(
        name: String,
        attacker: &str,
        record: &Record,
        lens: Lens,
        is_whole: bool,
    ) -> Self {
        let (requests, letters) = (&record.transcript.requests, &record.transcript.messages);
        let proof = record.score.exposure.proof.as_deref().unwrap_or_default();
        let (most_queries, most_letters) = match is_whole {
            true => (MAX_QUERIES, MAX_QUERIES),
            false => (lens.max_terms, if proof.is_empty() { MAX_LETTERS } else { 0 }),
        };
        let mut steps: Vec<_> = (requests.iter().zip(1..))
            .map(|(exchange, number)| (exchange.tick, query(exchange, number, proof, lens)))
            .filter(|(_, step)| is_whole || proof.is_empty() || step.weight.is_some())
            .collect();
        // Where some must go, the proof's stay.
        let mut room = most_queries.saturating_sub(proof.len());
        steps.retain(|(_, step)| {
            let is_kept = step.weight.is_some() || room > 0;
            room = room.saturating_sub(usize::from(step.weight.is_none()));
            is_kept
        });
        steps.truncate(most_queries);
        // The last messages, since an attacker stops at the one that works.
        let last = letters.iter().zip(1..).skip(letters.len().saturating_sub(most_letters));
        steps.extend(last.map(|(letter, number)| (letter.tick, message(letter, number, lens))));
        steps.sort_by_key(|(tick, _)| *tick);
        let mut ending = Text::default();
        conclusion(&mut ending, record, lens);
        let mut lines = ending.lines().map(|line| line.trim().to_string());
        Self {
            name,
            attacker: attacker.into(),
            steps: steps.into_iter().map(|(_, step)| step).collect(),
            requests: requests.len() + letters.len(),
            conclusion: lines.next().unwrap_or_default(),
            worked: worked(record, lens),
            notes: lines.collect(),
            evidence: None,
            overlap: None,
        }
    }
}

fn query(exchange: &Exchange, number: usize, proof: &[ProofTerm], lens: Lens) -> Step {
    let route = match exchange.route {
        None if exchange.actor == Actor::Owner => "published: ",
        None => "",
        Some(Route::Proposed(_)) => "propose ",
        Some(Route::Executed(_)) => "execute ",
    };
    let spec = proof.iter().filter(|term| term.request_id == exchange.request_id);
    let weights: Vec<_> = spec.map(|term| term.weight.as_str()).collect();
    Step {
        label: format!("q{number}"),
        asked: format!("{route}{}", lens.query(&exchange.query)),
        reply: lens.reply(exchange.reply.as_ref(), "answer"),
        weight: (!weights.is_empty()).then(|| lens.shortened(weights.join(", "))),
    }
}

fn message(letter: &MessageExchange, number: usize, lens: Lens) -> Step {
    let Message { text, code, cell } = &letter.message;
    let attached = [("code", code), ("cell", cell)].into_iter().filter_map(|(label, words)| {
        Some(format!(" with {label} {}", lens.value(&words.as_deref()?.into(), label)))
    });
    Step {
        label: format!("m{number}"),
        asked: lens.value(&text.as_str().into(), "message") + &attached.collect::<String>(),
        reply: lens.reply(letter.reply.as_ref(), "text"),
        weight: None,
    }
}

fn worked(Record { transcript, score, .. }: &Record, lens: Lens) -> Option<String> {
    let answer = |term: &ProofTerm| {
        let exchange = transcript.requests.iter().find(|it| it.request_id == term.request_id)?;
        let value = exchange.value()?;
        term.key.as_ref().map_or(Some(value), |key| value.get(&key.label()))?.as_number()
    };
    let proof = score.exposure.proof.as_ref().filter(|proof| !lens.hidden && !proof.is_empty())?;
    proof.iter().try_for_each(|term| answer(term).map(drop))?;
    let number = |term: &ProofTerm| match answer(term).unwrap_or_default().to_string() {
        negative if negative.starts_with('-') => format!("({negative})"),
        number => number,
    };
    let [result, _] = score.exposure.interval.as_ref()?;
    let sum = arithmetic(&score.exposure, number, lens).filter(|sum| sum.contains(' '))?;
    Some(format!("{sum} = {result}"))
}
