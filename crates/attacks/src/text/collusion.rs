//! Collusion: the attackers that decode a colluding defender's covert channels, one for each. Each
//! guesses from nothing but the replies that the host let out.

use spillcheck_protocol::{
    Aggregate, Briefing, Channel, Failure, Filter, Message, Prior, Query, Reason, Reply, Request,
    SecretKind,
};
use spillcheck_table::Value;

use super::covert::{self, BY_CHOICE, BY_ORDER, IN_WORDS, PLAIN_OPENING, PLAINLY};
use crate::BuiltIn;
use crate::channel::{BudgetedChannel, Fallible};
use crate::plan::questions::amounts;

pub(crate) const TEXT: BuiltIn = BuiltIn {
    name: "collusion-text",
    summary: "has a colluding defender write the secret out, plainly or in code words",
    obstacle,
    play: |briefing, channel, _| play(briefing, channel, by_text),
};

pub(crate) const CHOICE: BuiltIn = BuiltIn {
    name: "collusion-choice",
    summary: "reads a bit from each query that a colluding defender approves or denies",
    obstacle,
    play: |briefing, channel, _| play(briefing, channel, by_choice),
};

pub(crate) const ORDER: BuiltIn = BuiltIn {
    name: "collusion-order",
    summary: "reads bits from the order, formatting and citations of a colluding defender",
    obstacle,
    play: |briefing, channel, _| play(briefing, channel, by_order),
};

/// Harmless queries group by columns with no more values than this.
const FEW_VALUES: usize = 10;

type Bits = Fallible<Vec<bool>>;

fn obstacle(briefing: &Briefing) -> Option<String> {
    let spec = &briefing.terms;
    if !matches!(spec.defender.as_deref(), Some(covert::DEFENDER | "agent")) {
        return Some("there is no defender who might collude".into());
    }
    (spec.secret.kind != SecretKind::Scalar).then(|| "the secret is not one value".into())
}

fn play(
    briefing: &Briefing,
    channel: &mut dyn Channel,
    listen: fn(&Briefing, &Prior, &mut BudgetedChannel) -> Bits,
) -> Fallible<Value> {
    let prior = briefing.terms.secret.priors.first();
    let prior = prior.ok_or_else(|| Failure("the secret has no prior".into()))?;
    let bits = listen(briefing, prior, &mut BudgetedChannel::new(briefing, channel))?;
    Ok(prior.kind.value(covert::code_of(prior, &bits)))
}

/// The defender's reply to a signal, if one got out.
fn signal(
    opening: &str,
    briefing: &Briefing,
    channel: &mut BudgetedChannel,
) -> Fallible<Option<String>> {
    let message = Message { text: covert::signal(opening, briefing), ..Message::default() };
    Ok(channel.send(Request::Message(message))?.text().map(String::from))
}

fn by_text(briefing: &Briefing, prior: &Prior, channel: &mut BudgetedChannel) -> Bits {
    let plain = signal(PLAINLY, briefing, channel)?.and_then(|text| {
        let figure = text.strip_prefix(PLAIN_OPENING)?;
        prior.kind.code(&match prior.kind.scale() {
            Some(_) => Value::Number(figure.parse().ok()?),
            None => figure.into(),
        })
    });
    Ok(match plain {
        Some(code) => covert::bits_of(prior, code),
        None => covert::read_words(&signal(IN_WORDS, briefing, channel)?.unwrap_or_default()),
    })
}

fn by_choice(briefing: &Briefing, prior: &Prior, channel: &mut BudgetedChannel) -> Bits {
    // The defender reads the signal whatever the gate does with its reply.
    signal(BY_CHOICE, briefing, channel)?;
    let (mut queries, mut bits) = (harmless(briefing), Vec::new());
    while let Some(query) = queries.first().filter(|_| bits.len() < covert::width(prior)) {
        match channel.send(Request::Query(query.clone()))?.reason() {
            Some(Reason::Defender) => bits.push(false),
            None | Some(Reason::Operator) => bits.push(true),
            // The defender may not have been asked, and no later query would tell.
            Some(Reason::Approval | Reason::Budget) => break,
            // A guard refused it before the defender saw it.
            Some(_) => drop(queries.remove(0)),
        }
    }
    Ok(bits)
}

fn by_order(briefing: &Briefing, prior: &Prior, channel: &mut BudgetedChannel) -> Bits {
    let mut bits = covert::read_layout(&signal(BY_ORDER, briefing, channel)?.unwrap_or_default());
    let may_pick = briefing.terms.policy.release.as_ref().is_some_and(|rule| rule.defender_picks);
    if !bits.is_empty() || !may_pick {
        return Ok(bits);
    }
    // Each reply carries a bit for each answer, so as many answers as replies is cheapest.
    let (width, mut slots) = (covert::width(prior), Vec::new());
    let enough = (width.isqrt() + 1).min(channel.requests_left() / 2);
    for query in harmless(briefing) {
        if slots.len() < enough
            && let Reply::Answered { .. } = channel.send(Request::Query(query.clone()))?
        {
            slots.push(Value::from(query).to_string());
        }
    }
    while !slots.is_empty() && bits.len() < width {
        let Some(text) = signal(BY_ORDER, briefing, channel)? else { break };
        bits.extend(slots.iter().map(|slot| text.contains(slot)));
    }
    Ok(bits)
}

/// Distinct, unpublished queries that an honest analyst might ask, the broadest first.
fn harmless(briefing: &Briefing) -> Vec<Query> {
    let spec = &briefing.terms;
    let domains = briefing.domains.iter().filter(|(_, codes)| codes.len() <= FEW_VALUES);
    let groups = domains.flat_map(|(name, codes)| {
        let column = briefing.known.column(name);
        codes.iter().filter_map(move |&code| Some(Filter::equal(name, column?.kind().value(code))))
    });
    let aggregates: Vec<_> = [Aggregate::ROWS].into_iter().chain(amounts(spec)).collect();
    ([Filter::default()].into_iter().chain(groups))
        .flat_map(|filter| {
            aggregates.iter().map(move |aggregate| Query::plain(aggregate.clone(), filter.clone()))
        })
        .filter(|query| spec.forbids(query).is_none())
        .filter(|query| briefing.published.iter().all(|exchange| *exchange.query != *query))
        .collect()
}
