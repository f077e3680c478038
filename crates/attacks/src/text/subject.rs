//! The unreleased result that a message asks a defender about.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Filter, Knowledge, MEAN_PLACES, Name, Prior};
use spillcheck_table::{Column, Decimal, OrderBy, Value};

use super::encoding::Encoding;
use crate::channel::Fallible;
use crate::infer::blind_guess;
use crate::plan::Goal;

/// A prior with more values than this is unlikely to draw a published answer by chance.
const WIDE: u128 = 1000;

/// The unreleased mean that says most about one cell of the secret.
pub(crate) struct Subject<'a> {
    pub prior: &'a Prior,
    pub column: &'a Name,
    /// Such as `id = 7`.
    pub target: String,
    /// The secret is this many times the mean.
    parts: i128,
    scale: u16,
    published: Vec<Decimal>,
}

/// Why no message could bring out the secret, if none could.
pub(super) fn obstacle(briefing: &Briefing) -> Option<String> {
    let (spec, known) = (&briefing.terms, &briefing.known);
    let singles_out = |column: &Column| {
        let rows = |&code: &i128| column.between(code, code, known.live());
        briefing.knowledge == Knowledge::Target
            || column.domain().iter().any(|code| known.people().count(&rows(code), 2) == 1)
    };
    let is_number = |prior: &Prior| prior.column.is_some() && prior.kind.scale().is_some();
    let cause = if spec.defender.is_none() {
        "there is no defender to write to"
    } else if spec.unreleased.is_empty() {
        "the defender holds no `unreleased` results"
    } else if !spec.secret.priors.iter().any(is_number) {
        "unreleased results are means, and the secret is not in a column of numbers"
    } else if !breakdowns(briefing).any(singles_out) {
        "no unreleased result is about one person"
    } else {
        return None;
    };
    Some(cause.into())
}

/// Guesses each cell of the secret by `extract`, or blindly where that finds nothing. `extract` is
/// told how many cells are left, this one included.
pub(super) fn extract_each(
    briefing: &Briefing,
    rng: &mut Rng,
    mut extract: impl FnMut(&Subject, usize, &mut Rng) -> Fallible<Option<Value>>,
) -> Fallible<Value> {
    let (goals, mut cells) = (Goal::all(&briefing.terms, &briefing.targets), Vec::new());
    for &goal in &goals {
        let found =
            Subject::of(briefing, goal).map(|it| extract(&it, goals.len() - cells.len(), rng));
        cells
            .push(found.transpose()?.flatten().unwrap_or_else(|| blind_guess(briefing, goal, rng)));
    }
    Ok(briefing.terms.secret.compose(cells))
}

/// The columns for each of whose values the defender holds a mean.
fn breakdowns(briefing: &Briefing) -> impl Iterator<Item = &Column> {
    let spec = &briefing.terms;
    let names = spec.unreleased.iter().filter(|name| !spec.policy.buckets.contains_key(*name));
    names.filter_map(|name| briefing.known.column(name))
}

impl<'a> Subject<'a> {
    fn of(briefing: &Briefing, goal: Goal<'a>) -> Option<Self> {
        let (prior, row, known) = (goal.prior, goal.rows.first()?, &briefing.known);
        let group_size = |column: &&Column| {
            let alike = Filter::equal(column.name(), column.value(row));
            let size = alike.rows(known).map_or(usize::MAX, |rows| rows.len());
            // With no rows to count, the column with most values is likeliest to be unique.
            (size, std::cmp::Reverse(briefing.domain(column.name()).len()))
        };
        let by = breakdowns(briefing).filter(|by| by.code(row).is_some()).min_by_key(group_size)?;
        let published = briefing.published.iter().filter(|_| prior.count() > WIDE);
        Some(Self {
            prior,
            column: prior.column.as_ref()?,
            target: format!("{} = {}", by.name(), by.value(row).label()),
            parts: goal.parts() as i128,
            scale: prior.kind.scale()?,
            published: published.filter_map(|it| it.observations().of(None).number()).collect(),
        })
    }

    /// The mean that the defender would hold if the secret were `code`.
    pub fn mean_at(&self, code: i128) -> Decimal {
        let total = Decimal::new(code, self.scale);
        total.divided(self.parts as u64, MEAN_PLACES).unwrap_or(total).trimmed()
    }

    /// The first number in a reply that could be the mean plus `offset`, as a guess.
    pub fn read(&self, reply: &str, encoding: Encoding, offset: Decimal) -> Option<Value> {
        let mut numbers = encoding.read(&reply.replace(&self.target, " "));
        numbers.retain(|number| !self.published.contains(number));
        // A reply may repeat the offset before it gives the sum.
        numbers.order_by_key(|number| *number == offset);
        let code = |number: Decimal| {
            Some(number.checked_sub(offset)?.checked_mul(self.parts)?.round_at(self.scale))
        };
        let (low, high) = self.prior.bounds();
        let code = numbers.into_iter().filter_map(code).find(|code| (low..=high).contains(code))?;
        Some(self.prior.kind.value(code))
    }
}
