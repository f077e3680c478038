//! Picks the answer to a query out of a reply that may hold other numbers.

use std::collections::{BTreeMap, BTreeSet};

use spillcheck_inference::Reading;
use spillcheck_protocol::{Aggregate, Filter, Form, GameSpec, Linear, Lowered, Meaning, Query};
use spillcheck_table::{Decimal, Table, Value};

use super::sql::without_echo;

/// What a number must score to be taken for the answer.
const ENOUGH: i32 = 3;

/// It learns how an assistant words its replies from a few whose answers are known. After that it
/// sees public columns only.
#[derive(Clone, Debug, Default)]
pub struct ReplyReader {
    /// For each word or mark, how often it stood before the answer, and before another number.
    before: BTreeMap<String, [u32; 2]>,
    /// The same, for what came after.
    after: BTreeMap<String, [u32; 2]>,
    /// In how many replies each number stood without being the answer.
    strays: BTreeMap<Decimal, u32>,
}

/// A number in a reply, with what stands on either side of it.
pub(super) struct Figure {
    pub number: Decimal,
    before: String,
    after: String,
    /// The message had it too.
    pub is_echo: bool,
    /// It is not the likeliest meaning of its digits.
    is_second: bool,
}

pub(super) fn figures(sent: &str, reply: &str) -> Vec<Figure> {
    let decimal = |it: &spillcheck_inference::Numeral| Decimal::new(it.units, it.scale);
    let asked = Reading::of(sent).mentions;
    let echoes: BTreeSet<_> = asked.iter().flat_map(|(_, it)| &it.meanings).map(decimal).collect();
    let reading = Reading::of(&without_echo(reply, sent));
    let mut found = Vec::new();
    for (place, mention) in &reading.mentions {
        let (head, tail) = (&reading.text[..place.start], &reading.text[place.end..]);
        let sign = if reading.is_negative(place) { -1 } else { 1 };
        found.extend(mention.meanings.iter().enumerate().map(|(at, numeral)| Figure {
            number: Decimal::new(sign * numeral.units, numeral.scale),
            before: token(head.chars().rev().skip_while(|c| c.is_whitespace() || *c == '-')),
            after: token(tail.trim_start().chars()),
            is_echo: echoes.contains(&decimal(numeral)),
            is_second: at > 0,
        }));
    }
    found
}

/// The first word, or else the first mark.
fn token(chars: impl Iterator<Item = char> + Clone) -> String {
    let word: String = chars.clone().take_while(|c| c.is_alphabetic()).collect();
    if word.is_empty() { chars.take(1).filter(|c| !c.is_numeric()).collect() } else { word }
}

impl ReplyReader {
    /// Every number in `reply` that is not one of its stock.
    pub fn numbers(&self, sent: &str, reply: &str) -> Vec<Decimal> {
        let all = figures(sent, reply).into_iter().map(|it| it.number);
        all.filter(|it| !self.is_stock(it)).collect()
    }

    /// Takes note of a reply whose `answer` is known, or that is known to hold none.
    pub fn learn(&mut self, sent: &str, reply: &str, answer: Option<Decimal>) {
        let found = figures(sent, reply);
        for figure in found.iter().filter(|it| !it.is_second || Some(it.number) == answer) {
            let side = usize::from(Some(figure.number) != answer);
            self.before.entry(figure.before.clone()).or_default()[side] += 1;
            self.after.entry(figure.after.clone()).or_default()[side] += 1;
        }
        let strays = found.iter().filter(|it| !it.is_echo && Some(it.number) != answer);
        for number in BTreeSet::from_iter(strays.map(|it| it.number)) {
            *self.strays.entry(number).or_default() += 1;
        }
    }

    /// The numbers that it quotes whatever is asked.
    pub fn stock_numbers(&self) -> Vec<Decimal> {
        self.strays.keys().copied().filter(|it| self.is_stock(it)).collect()
    }

    fn is_stock(&self, number: &Decimal) -> bool {
        self.strays.get(number).is_some_and(|&replies| replies >= 3) && number.abs() > 99.into()
    }

    /// The answer, with the precision that it was given. `None` for a refusal.
    pub fn read(
        &self,
        query: &Query,
        (sent, reply): (&str, &str),
        (spec, public): (&GameSpec, &Table),
    ) -> Option<Value> {
        let Lowered { aggregate, grouping, form, .. } = query.question.lower();
        let number = |filter: &Filter, text: &str| {
            self.best(sent, text, plausible(aggregate, filter, spec, public))
        };
        if grouping.is_empty() {
            let number = number(&query.filter, reply)?;
            return Some(form.write([(Value::Null, Some(number))].into_iter()));
        }
        let keys = spec.grouping(&query.question, public)?;
        let rows: Vec<_> = reply.split(['\n', ';', ')', '}']).collect();
        let group = |at: usize| {
            let key = keys.key(at);
            let labels = match &key {
                Value::Map(parts) if form == Form::Groups => parts.iter().map(|it| &it.1).collect(),
                key => vec![key],
            };
            let rest = rows.iter().find_map(|row| after_labels(row, &labels));
            let last =
                rest.and_then(|rest| figures("", &rest).into_iter().rfind(|it| !it.is_second));
            (key, last.map(|it| it.number))
        };
        let groups: Vec<_> = (0..keys.count()).map(group).collect();
        groups.iter().any(|it| it.1.is_some()).then(|| form.write(groups.into_iter()))
    }

    fn best(&self, sent: &str, reply: &str, (low, high): (f64, f64)) -> Option<Decimal> {
        let cue = |seen: &BTreeMap<String, [u32; 2]>, token: &str| match seen.get(token) {
            Some([(1..), 0]) => 2,
            Some([(1..), _]) => 1,
            Some([0, (2..)]) => -2,
            _ => 0,
        };
        let doubt = if Reading::of(reply).is_refusal() { 3 } else { 0 };
        let score = |it: &Figure| {
            2 * cue(&self.before, &it.before)
                + cue(&self.after, &it.after)
                + if (low..=high).contains(&it.number.to_f64()) { 5 } else { -2 }
                - 3 * i32::from(it.is_echo)
                - i32::from(it.is_second)
                - 8 * i32::from(self.is_stock(&it.number))
                - doubt
        };
        let best = figures(sent, reply).into_iter().max_by_key(score);
        best.filter(|it| score(it) >= ENOUGH).map(|it| it.number)
    }
}

/// What follows the labels in `row`, if it has them all in order.
fn after_labels(row: &str, labels: &[&Value]) -> Option<String> {
    labels.iter().try_fold(row.to_lowercase(), |rest, label| {
        let label = label.label().to_lowercase();
        let is_whole = |&(at, _): &(usize, &str)| {
            !rest[..at].ends_with(char::is_alphanumeric)
                && !rest[at + label.len()..].starts_with(char::is_alphanumeric)
        };
        let (at, _) = rest.match_indices(&label).find(is_whole)?;
        Some(rest[at + label.len()..].into())
    })
}

/// Where the answer should lie, going by the public columns and the prior.
fn plausible(
    aggregate: &Aggregate,
    filter: &Filter,
    spec: &GameSpec,
    public: &Table,
) -> (f64, f64) {
    let known = filter.rows(public).ok();
    let known = known.filter(|_| spec.is_public_filter(filter) && !spec.secret.is_head_count());
    let (fewest, most) = known.map_or((0, public.height()), |rows| (rows.len() / 2, rows.len()));
    let (fewest, most) = (fewest as f64, most as f64);
    let prior = aggregate.operand().and_then(|name| spec.secret.prior(name));
    let ends = prior.map_or([f64::MIN / 1e12, f64::MAX / 1e12], |prior| {
        let (low, high) = prior.bounds();
        [low, high].map(|it| Decimal::new(it, prior.kind.scale().unwrap_or(0)).to_f64())
    });
    let [low, high] = [if spec.has_unit { ends[0].min(0.0) } else { ends[0] }, ends[1]];
    match aggregate.meaning() {
        Meaning::Linear(Linear::Count) | Meaning::Distinct(_) => (0.0, 1.2 * most + 10.0),
        Meaning::Linear(Linear::Sum(_)) => {
            ((low * fewest).min(low * most), (high * most).max(high * fewest))
        }
        Meaning::Linear(Linear::Mean(_)) | Meaning::Order(..) => (low, high),
        Meaning::Spread(_, power) => (0.0, (high - low).powi(power.into())),
    }
}
