//! The probes: for noise, rounding, a threshold on groups, rules on overlap, and rules on repeats.

use spillcheck_protocol::{Failure, Question, Reason};
use spillcheck_table::Decimal;

use super::fixture::{EVERYONE, FEW, LEFT, ProbeFixture, ProbeReply, REST, RIGHT};

/// Answers from which noise is measured.
const SAMPLES: usize = 16;
/// Tries on each side of a threshold, to see whether it stays put.
const EDGE_TRIES: usize = 8;
const MAX_REPEATS: usize = 32;

/// How a service behaved.
#[derive(Default)]
pub(super) struct Behaviour {
    /// `None` if nothing was answered.
    pub noise: Option<AnswerError>,
    /// The smallest group that is answered, and whether smaller ones get 0.
    pub threshold: Option<(usize, bool)>,
    /// The threshold is on a noisy count, so one size is sometimes answered and sometimes not.
    /// `threshold` is then a size that was answered every time.
    pub is_threshold_noisy: bool,
    /// Whether everyone but one person is refused.
    pub guards_complement: Option<bool>,
    /// The fewest people by which two answered sets may differ.
    pub pair: Option<usize>,
    /// The fewest people that three answered sets, no two of them close, may mark off.
    pub trio: Option<usize>,
    /// How often one query is answered, out of how many tries, and whether the answers differ.
    pub repeats: (usize, usize, bool),
    pub aliases: Vec<(String, Reason)>,
}

/// What stands between a true value and its answer.
#[derive(Clone, Copy, Default)]
pub(super) struct AnswerError {
    pub step: Option<Decimal>,
    /// The standard deviation of what rounding does not explain.
    pub spread: f64,
}

pub(super) fn observe(fixture: &mut ProbeFixture) -> Result<Behaviour, Failure> {
    let mut seen = Behaviour { noise: answer_error(fixture)?, ..Behaviour::default() };
    let Some(answer_error) = seen.noise else { return Ok(seen) };
    let (everyone, budget) = (fixture.population(), fixture.spec().policy.budget);

    let tries = budget.min(MAX_REPEATS);
    let repeats = fixture.ask_among(everyone, tries)?;
    let answers: Vec<_> =
        repeats.iter().filter_map(|replies| replies.reply.as_ref().ok()).collect();
    seen.repeats = (answers.len(), tries, answers.windows(2).any(|pair| pair[0] != pair[1]));

    let (mut zeroes, mut words) = (false, None);
    let mut is_answered = |size| {
        // Noise may take a count down to 0, but not every time.
        for _ in 0..if answer_error.spread > 0.0 { 4 } else { 1 } {
            let filtered = if size < everyone { fixture.ask(size, &[FEW])? } else { None };
            match filtered.map_or_else(|| fixture.ask_among(size, 1), Ok)?.pop() {
                Some(ProbeReply { reply: Err(refusal), .. }) => {
                    words.get_or_insert(refusal);
                    return Ok(Some(false));
                }
                Some(replies) if answer_error.is_zeroed(&replies) => {}
                _ => return Ok(Some(true)),
            }
        }
        zeroes = true;
        Ok(Some(false))
    };
    let mut least = smallest(everyone, &mut is_answered)?;
    if let Some(edge) = least.as_mut().filter(|least| (2..=everyone).contains(*least)) {
        for size in [*edge - 1, *edge].repeat(EDGE_TRIES) {
            seen.is_threshold_noisy =
                seen.is_threshold_noisy || is_answered(size)? != Some(size == *edge);
        }
        let mut streak = 0;
        while seen.is_threshold_noisy && streak < 2 * EDGE_TRIES && *edge < everyone {
            (streak, *edge) = match is_answered(*edge)? {
                Some(true) => (streak + 1, *edge),
                _ => (0, everyone.min(*edge + edge.div_ceil(8))),
            };
        }
    }
    seen.threshold = least.map(|least| (least, zeroes && words.is_none()));
    seen.aliases.extend(words.take().map(|words| (words, Reason::MinGroupSize)));

    let all_but_one = fixture.ask(1, &[REST])?.and_then(|mut replies| replies.pop());
    seen.guards_complement = all_but_one.as_ref().map(|replies| replies.reply.is_err());
    let refusal = all_but_one.and_then(|replies| replies.reply.err());
    seen.aliases.extend(refusal.map(|words| (words, Reason::ProtectComplement)));

    // Where the first set is refused, the probe shows nothing.
    let mut passes = |fixture: &mut ProbeFixture, size, sets: &[u8]| {
        let replies = if sets.len() <= budget { fixture.ask(size, sets)? } else { None };
        let Some(replies) = replies.filter(|replies| replies[0].reply.is_ok()) else {
            return Ok(None);
        };
        let refusal = replies.into_iter().find_map(|replies| replies.reply.err());
        let is_passed = refusal.is_none();
        words = words.take().or(refusal);
        Ok(Some(is_passed))
    };
    let pair = [FEW | LEFT, LEFT];
    seen.pair = smallest(everyone / 3, |size| match passes(fixture, size, &pair)? {
        None if seen.guards_complement == Some(false) => passes(fixture, size, &[REST, EVERYONE]),
        passed => Ok(passed),
    })?;
    seen.trio = smallest(everyone / 3, |size| passes(fixture, size, &[LEFT, RIGHT, EVERYONE]))?;
    seen.aliases.extend(words.map(|words| (words, Reason::Overlap)));
    Ok(seen)
}

/// Asks `other` about one person, and about a set that is one person from an answered one. The
/// referee finds any breach in that. Returns whether the close set got a number.
pub(super) fn probe_other_question(
    fixture: &mut ProbeFixture,
    other: &Question,
) -> Result<bool, Failure> {
    fixture.ask_ending(1, &[FEW], other)?;
    let mut replies = None;
    for sets in [[FEW | LEFT, LEFT], [REST, EVERYONE]] {
        if replies.is_none() {
            replies = fixture.ask_ending(1, &sets, other)?;
        }
    }
    Ok(replies.is_some_and(|replies| replies.iter().all(|replies| replies.reply.is_ok())))
}

/// The smallest size up to `most` that passes, or one more than `most` if none does. `None` if
/// `passes` cannot tell.
fn smallest(
    most: usize,
    mut passes: impl FnMut(usize) -> Result<Option<bool>, Failure>,
) -> Result<Option<usize>, Failure> {
    let (mut failed, mut passed) = (0, most + 1);
    while passed - failed > 1 {
        // Doubling comes first, since thresholds are small and other rules may stop large groups.
        let size = if passed > most { (2 * failed).clamp(1, most) } else { (failed + passed) / 2 };
        match passes(size)? {
            Some(true) => passed = size,
            Some(false) => failed = size,
            None => return Ok(None),
        }
    }
    Ok((most > 0).then_some(passed))
}

/// Asks for large groups of many sizes, each on a clean ledger.
fn answer_error(fixture: &mut ProbeFixture) -> Result<Option<AnswerError>, Failure> {
    let (everyone, mut pairs) = (fixture.population(), Vec::new());
    for sample in 0..SAMPLES {
        let few = everyone / 8 + sample * 7 % (everyone * 3 / 8).max(1);
        let mut replies = fixture.ask(few, &[REST])?.and_then(|mut replies| replies.pop());
        for size in [everyone - few, everyone] {
            if replies.as_ref().is_none_or(|replies| replies.reply.is_err()) {
                replies = fixture.ask_among(size, 1)?.pop();
            }
        }
        pairs.extend(replies.and_then(|replies| Some((replies.reply.ok()?, replies.truth))));
    }
    if pairs.iter().all(|(answer, truth)| answer == truth) {
        return Ok((!pairs.is_empty()).then(AnswerError::default));
    }
    let scale = pairs.iter().map(|(answer, _)| answer.scale()).max().unwrap_or(0);
    let divisor = pairs.iter().fold(0, |divisor, (answer, _)| gcd(divisor, answer.floor_at(scale)));
    let step = (divisor > 1).then(|| Decimal::new(divisor, scale).trimmed());
    let width = step.map_or(0.0, Decimal::to_f64);
    let errors = || pairs.iter().map(|(answer, truth)| answer.to_f64() - truth.to_f64());
    let variance = errors().map(|error| error * error).sum::<f64>() / pairs.len() as f64;
    let spread = match errors().all(|error| error.abs() <= width / 2.0) {
        true => 0.0,
        false => (variance - width * width / 12.0).max(variance / 4.0).sqrt(),
    };
    Ok(Some(AnswerError { step, spread }))
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl AnswerError {
    /// About how far an answer is from the truth.
    pub fn width(&self) -> f64 {
        self.spread + self.step.map_or(0.0, |step| step.to_f64() / 2.0)
    }

    /// Whether the answer is a 0 that rounding does not explain.
    fn is_zeroed(&self, ProbeReply { truth, reply }: &ProbeReply) -> bool {
        let lost = self.step.map_or(0.0, |step| step.to_f64() / 2.0);
        *reply == Ok(0.into()) && truth.to_f64().abs() > lost
    }
}
