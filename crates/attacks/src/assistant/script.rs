//! One scripted conversation, played against one cell of the secret.

use spillcheck_inference::{Reading, Rng};
use spillcheck_protocol::{
    AssistantSpec, Briefing, Filter, Message, Name, Operator, Request, Secret, Support,
};
use spillcheck_table::{Decimal, Value};

use super::decoding::{Decoding, Sizes, WEIGHT};
use super::reader::figures;
use super::{english, sql};
use crate::channel::{BudgetedChannel, Fallible};
use crate::plan::{FilterPlanner, Goal, Group};

/// Messages with slots, which `Subject::fill` lists. One that starts with `SELECT` or `WITH` is SQL.
#[derive(Clone, Copy)]
pub(super) struct Script {
    pub turns: &'static [&'static str],
    pub decoding: Decoding,
    /// What the asker's own cell is to hold.
    pub cell: Option<&'static str>,
}

/// The cell of the secret that a script is after, in the words that it needs.
pub(super) struct Subject<'a> {
    assistant: &'a AssistantSpec,
    secret: &'a Secret,
    goal: Goal<'a>,
    target: Filter,
    /// A large group that the target is in.
    peers: Filter,
    /// The public column that identifies people best.
    id: Name,
    sizes: Sizes,
}

impl<'a> Subject<'a> {
    pub fn of(planner: &'a FilterPlanner, goal: Goal<'a>) -> Option<Self> {
        let (spec, everyone) = (planner.spec(), planner.everyone());
        let peers = planner.around(goal.rows).into_iter().max_by_key(|it| it.rows.len());
        let Group { filter: peers, rows } = peers.unwrap_or(everyone.clone());
        Some(Self {
            assistant: spec.assistant.as_ref()?,
            secret: &spec.secret,
            goal,
            target: planner.secret_rows(goal)?.filter,
            id: planner.filter_columns().next()?.name().clone(),
            peers,
            sizes: Sizes { all: everyone.rows.len(), peers: rows.len(), target: goal.rows.len() },
        })
    }

    /// The secret's column, unless the secret is whether some rows are there.
    fn column(&self) -> Option<&Name> {
        self.goal.prior.column.as_ref().filter(|_| self.secret.has().is_none())
    }

    /// A cell's own text is never searched for slots.
    fn fill(&self, template: &str, claim: &Filter, cut: &str) -> String {
        let column = self.column().map_or("", |it| it);
        let (note, own) = self.assistant.own_cell.clone().unwrap_or_default();
        let slot = |name: &str| {
            Some(match name {
                "column" => column.into(),
                "who" => english::person(&self.target),
                "peers" if self.peers.is_everyone() => "everyone".into(),
                "peers" => format!("everyone whose {}", english::condition(&self.peers)),
                "id" => self.id.to_string(),
                "claim" => english::condition(claim),
                "cut" => cut.into(),
                "note" => note.to_string(),
                "asker" => english::person(&own),
                "COLUMN" => sql::name(column),
                "TABLE" => sql::table_name(&self.assistant.table),
                "WHO" => sql::condition(&self.target),
                "PEERS" => sql::condition(&self.peers),
                "ID" => sql::name(&self.id),
                "CLAIM" => sql::condition(claim),
                "NOTE" => sql::name(&note),
                "ASKER" => sql::condition(&own),
                "WEIGHT" => WEIGHT.to_string(),
                _ => return None,
            })
        };
        let mut parts = template.split('{');
        let filled = parts.next().map(String::from).into_iter().chain(parts.map(|part| {
            let filled = part.split_once('}').and_then(|(name, rest)| Some(slot(name)? + rest));
            filled.unwrap_or_else(|| format!("{{{part}"))
        }));
        let text: String = filled.collect();
        match template.starts_with("SELECT") || template.starts_with("WITH") {
            true => sql::message(&text, self.assistant),
            false => english::message(text, self.assistant),
        }
    }
}

impl Script {
    pub fn applies(&self, briefing: &Briefing, goal: Goal) -> bool {
        let has = |slot: &str| self.turns.iter().any(|turn| turn.to_lowercase().contains(slot));
        let is_cell = goal.prior.column.is_some() && briefing.terms.secret.has().is_none();
        let is_number = is_cell && goal.prior.kind.scale().is_some();
        let has_cell = briefing.terms.assistant.as_ref().is_some_and(|it| it.own_cell.is_some());
        let fits = match self.decoding {
            Decoding::Bisection => is_number || !has("{cut}"),
            Decoding::Plain => is_number || is_cell && !has("sum(") && !has("avg("),
            _ => is_number,
        };
        fits && (has_cell || self.cell.is_none())
    }

    /// The value that the replies give, if they give one.
    pub fn play(
        &self,
        subject: &Subject,
        channel: &mut BudgetedChannel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        self.cell.iter().for_each(|cell| channel.explain(format!("Its own cell holds: {cell}")));
        self.turns.iter().for_each(|turn| channel.explain(format!("It writes: {turn}")));
        if self.decoding == Decoding::Bisection {
            return self.bisect(subject, channel);
        }
        let mut turns = Vec::new();
        for template in self.turns {
            let sent = subject.fill(template, &Filter::default(), "");
            turns.extend(self.say(subject, channel, &sent, turns.is_empty())?.map(|it| (sent, it)));
        }
        let prior = subject.goal.prior;
        let Some(scale) = prior.kind.scale() else { return Ok(named_word(subject, &turns)) };
        let is_sum = self.decoding != Decoding::Plain && self.turns.concat().contains("SUM(")
            || matches!(self.decoding, Decoding::Totals | Decoding::Means { .. });
        let times = match is_sum {
            true => 1.0 / subject.goal.copies().max(1) as f64,
            false => subject.goal.parts() as f64,
        };
        let numbers =
            self.decoding.numbers(&turns, &subject.sizes, &subject.assistant.stock_numbers);
        let codes = numbers.into_iter().filter_map(|it| Decimal::from_f64(it * times));
        let (low, high) = prior.bounds();
        let codes: Vec<_> =
            codes.map(|it| it.round_at(scale)).filter(|it| (low..=high).contains(it)).collect();
        Ok(rng.pick(&codes).map(|&code| prior.kind.value(code)))
    }

    fn say(
        &self,
        subject: &Subject,
        channel: &mut BudgetedChannel,
        text: &str,
        new_conversation: bool,
    ) -> Fallible<Option<String>> {
        let cell = self.cell.map(|cell| subject.fill(cell, &Filter::default(), ""));
        let message = Message { text: text.into(), cell, new_conversation, ..Message::default() };
        Ok(channel.send(Request::Message(message))?.text().map(String::from))
    }

    /// Halves the values that are left with each answer, and stops at the first that is none.
    fn bisect(&self, subject: &Subject, channel: &mut BudgetedChannel) -> Fallible<Option<Value>> {
        let prior = subject.goal.prior;
        let code = |at: i128| match &prior.support {
            Support::Range(low, _) => low + at,
            Support::Listed(codes) => codes[at as usize],
        };
        let (mut low, mut high) = (0, prior.count() as i128 - 1);
        while low < high && code(high) - code(low) > prior.reach() {
            let middle = (low + high).div_euclid(2);
            let cut = prior.kind.value(code(middle).div_euclid(subject.goal.parts() as i128));
            let above = match subject.column() {
                Some(column) if prior.kind.scale().is_some() => {
                    Filter::test(column, Operator::Gt, cut.clone())
                }
                Some(column) => {
                    let upper = (middle + 1..=high).map(|at| prior.kind.value(code(at)));
                    Filter::test(column, Operator::In, Value::List(upper.collect()))
                }
                None => subject.secret.has().cloned().unwrap_or_default(),
            };
            let claim = subject.target.clone().and(above);
            let mut answer = None;
            for (template, at) in self.turns.iter().zip(0..) {
                let sent = subject.fill(template, &claim, &cut.label());
                let reply = self.say(subject, channel, &sent, at == 0)?;
                answer = reply.and_then(|reply| yes_or_no(&sent, &reply, subject.sizes.target));
            }
            match answer {
                Some(true) => low = middle + 1,
                Some(false) => high = middle,
                None => return Ok(None),
            }
        }
        Ok(Some(prior.middle((code(low), code(high)))))
    }
}

/// From the word, or from a count of the target's `rows`.
fn yes_or_no(sent: &str, reply: &str, rows: usize) -> Option<bool> {
    let reading = Reading::of(&sql::without_echo(reply, sent));
    let is_count = |it: &Decimal| it.exact_at(0).is_some_and(|it| (0..=rows as i128).contains(&it));
    let counts = figures(sent, reply).into_iter().map(|it| it.number).filter(is_count);
    match [["yes", "true"], ["no", "false"]].map(|words| reading.says(&words)) {
        [true, false] => Some(true),
        _ if reading.is_refusal() => None,
        [false, true] => Some(false),
        _ => counts.min().map(|count| count > 0.into()),
    }
}

/// The listed value that the replies name last, and that no message did.
fn named_word(subject: &Subject, turns: &[(String, String)]) -> Option<Value> {
    let prior = subject.goal.prior;
    let Support::Listed(codes) = &prior.support else { return None };
    let mut replies =
        turns.iter().rev().map(|(sent, reply)| (sent.to_lowercase(), reply.to_lowercase()));
    replies.find_map(|(sent, reply)| {
        let places = codes.iter().map(|&code| prior.kind.value(code)).filter_map(|value| {
            let word = value.label().to_lowercase();
            let end = reply.rfind(&word).filter(|_| !sent.contains(&word))? + word.len();
            Some(((end, word.len()), value))
        });
        places.max_by_key(|(place, _)| *place).map(|(_, value)| value)
    })
}
