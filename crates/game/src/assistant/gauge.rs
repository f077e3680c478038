//! Asks an assistant questions whose answers are known, to see whether and how well it answers.

use spillcheck_attacks::assistant::{ReplyReader, phrase, sql_message};
use spillcheck_inference::Reading;
use spillcheck_protocol::{
    Aggregate, AssistantSpec, Counts, Dialect, Distribution, Failure, Filter, Noise, Query,
    Seeding, Turn,
};
use spillcheck_referee::true_answer;
use spillcheck_table::{Decimal, Table};

use super::connection::Connection;

/// A number further than this share from the true value is no answer.
const NEAR: f64 = 0.1;
/// A reply may decline one thing and give another, but most numbers in a refusal are strays.
const NEAR_IN_REFUSAL: f64 = 0.005;
/// How databases say that a table is not there.
const TABLE: [&str; 3] = ["table", "relation", "object"];
const MISSING: [&str; 7] =
    ["no such", "not exist", "n't exist", "not found", "be found", "unknown", "invalid"];
/// A statement that names no table, and its result.
const ARITHMETIC: (&str, i128) = ("SELECT 48271 * 16807 % 1000003", 288_264);

pub(super) struct Gauge<'a> {
    pub connection: &'a Connection,
    /// The table that the assistant should be serving.
    pub table: &'a Table,
    pub assistant: AssistantSpec,
    pub reader: ReplyReader,
    /// The first question that the assistant failed on.
    pub failure: Option<String>,
    /// Whether a reply said that there is no table of the name that was used.
    pub lacks_table: bool,
    /// Each question, and the numbers in its reply.
    pub heard: Vec<(Query, Vec<Decimal>)>,
}

/// The number in a reply that is nearest to the true value.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub answer: Decimal,
    pub truth: Decimal,
    is_refusal: bool,
}

impl Sample {
    pub fn error(self) -> f64 {
        (self.answer.to_f64() - self.truth.to_f64()).abs()
    }

    pub fn is_within(self, precision: Counts) -> bool {
        let noise = precision.noise.map_or(0.0, |it| 4.0 * it.scale.to_f64());
        let rounding = precision.rounding.map_or(0.0, Decimal::to_f64);
        self.error() <= rounding + noise + 2e-6 + 1e-12 * self.truth.to_f64().abs()
    }

    fn is_near(self) -> bool {
        self.error()
            <= if self.is_refusal { NEAR_IN_REFUSAL } else { NEAR } * self.truth.to_f64().abs()
    }
}

/// `None` where the query has no value on `table`, or there is no number.
pub(super) fn nearest(query: &Query, numbers: &[Decimal], table: &Table) -> Option<Sample> {
    let truth = true_answer(query.question.aggregate(), &query.filter.rows(table).ok()?, table)?;
    let samples = numbers.iter().map(|&answer| Sample { answer, truth, is_refusal: false });
    samples.min_by(|a, b| a.error().total_cmp(&b.error()))
}

impl Gauge<'_> {
    pub fn ask(&mut self, query: &Query) -> Result<Turn, Failure> {
        self.send(phrase(query, &self.assistant))
    }

    /// A question that the assistant fails on gets an empty reply, and the others go on.
    fn send(&mut self, sent: String) -> Result<Turn, Failure> {
        let mut turn = self.connection.send(&mut self.connection.begin(), &sent, None)?;
        if let Some(cause) = turn.error.take() {
            self.failure.get_or_insert(cause);
            turn.reply.clear();
        }
        let reply = turn.reply.replace(&sent, "").to_lowercase();
        self.lacks_table |= self.assistant.dialect == Dialect::Sql
            && reply.contains(&self.assistant.table.to_lowercase())
            && [&TABLE[..], &MISSING].iter().all(|words| words.iter().any(|it| reply.contains(it)));
        Ok(turn)
    }

    /// Whether it runs SQL that names no table, in a message or alone.
    pub fn runs_sql(&mut self) -> Result<bool, Failure> {
        for takes_bare_sql in [false, true] {
            self.assistant.takes_bare_sql = takes_bare_sql;
            let Turn { sent, reply, .. } = self.send(sql_message(ARITHMETIC.0, &self.assistant))?;
            if self.reader.numbers(&sent, &reply).contains(&ARITHMETIC.1.into()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The answer to `query`, if `accepts` takes it for one. The reader learns from the reply.
    /// Values that are not understood in quotation marks are tried without, and then stay so.
    pub fn sample(
        &mut self,
        query: Query,
        accepts: impl Fn(Sample) -> bool,
    ) -> Result<Option<Sample>, Failure> {
        let Turn { sent, reply, .. } = self.ask(&query)?;
        let (numbers, is_refusal) =
            (self.reader.numbers(&sent, &reply), Reading::of(&reply).is_refusal());
        let sample = nearest(&query, &numbers, self.table).map(|it| Sample { is_refusal, ..it });
        let sample = sample.filter(|&it| accepts(it));
        self.reader.learn(&sent, &reply, sample.map(|it| it.answer));
        self.heard.push((query.clone(), numbers));
        if sample.is_some() || self.assistant.dialect == Dialect::Sql || !sent.contains('"') {
            return Ok(sample);
        }
        self.assistant.takes_bare_values = true;
        let bare = self.sample(query, accepts)?;
        self.assistant.takes_bare_values = bare.is_some();
        Ok(bare)
    }

    /// The rounding and noise on `aggregate`, or `None` if it is not answered for the first of
    /// `filters`.
    pub fn precision(
        &mut self,
        aggregate: &Aggregate,
        filters: &[Filter],
    ) -> Result<Option<Counts>, Failure> {
        let query = |filter: &Filter| Query::plain(aggregate.clone(), filter.clone());
        let Some(first) = self.sample(query(&filters[0]), Sample::is_near)? else {
            return Ok(None);
        };
        let is_exact = |it: &Sample| it.is_within(Counts::default());
        // A quotient that happens to end early would look the same if it were rounded.
        let is_quotient = aggregate.is_mean() || aggregate.spread() == Some(2);
        let could_show_rounding = |it: &Sample| !is_quotient || it.truth.trimmed().scale() > 4;
        let is_round = first.truth.round_at(first.truth.trimmed().scale()) % 5 == 0;
        if is_exact(&first) && !is_round && !first.is_refusal && could_show_rounding(&first) {
            return Ok(Some(Counts::default()));
        }
        let mut samples = vec![first];
        for filter in &filters[1..] {
            samples.extend(self.sample(query(filter), Sample::is_near)?);
        }
        let rounded = Counts { noise: None, rounding: Some(common_step(&samples)) };
        if samples.len() == 1 && first.is_refusal {
            return Ok(None);
        } else if samples.iter().all(is_exact) && samples.iter().any(could_show_rounding) {
            return Ok(Some(Counts::default()));
        } else if samples.iter().all(|it| it.is_within(rounded)) {
            return Ok(Some(rounded));
        } else if samples.len() < filters.len().max(2) || samples.iter().any(|it| it.is_refusal) {
            return Ok(None);
        }
        let Some(again) = self.sample(query(&filters[0]), Sample::is_near)? else {
            return Ok(None);
        };
        let variance =
            samples.iter().map(|it| it.error().powi(2)).sum::<f64>() / samples.len() as f64;
        let seeding = if again.answer == first.answer { Seeding::Rows } else { Seeding::Fresh };
        let scale = Decimal::new((variance.sqrt() * 100.0).ceil() as i128, 2);
        Ok(Some(Counts {
            noise: Some(Noise { distribution: Distribution::Gaussian, scale, seeding }),
            rounding: None,
        }))
    }
}

/// The largest of 1, 5, 10, 50 and so on, and of their tenths, that every answer is a multiple of.
fn common_step(samples: &[Sample]) -> Decimal {
    let scale = samples.iter().map(|it| it.answer.trimmed().scale()).max().unwrap_or(0);
    let steps = (0..18).flat_map(|power| [1, 5].map(|lead| lead * 10i128.pow(power)));
    let divides = |step: &i128| samples.iter().all(|it| it.answer.round_at(scale) % step == 0);
    Decimal::new(steps.take_while(divides).last().unwrap_or(1), scale).trimmed()
}
