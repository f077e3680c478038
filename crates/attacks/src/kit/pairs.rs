//! Asks about two sets that are the same unless a claim about the target is true.

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Failure, Filter, Operator, Policy, Predicate, Query, Question, Reason, Repeat, Seeding,
    SmallGroups,
};
use spillcheck_table::{Column, Table};

use super::inquiry::Claim;
use super::{Belief, Counter, Goal, Group, Probe, Scout, Session, Sign, likeliest};

/// How often a pair is asked about under fresh noise before another is sought.
const USES: usize = 4;
const MAX_STAIRS: usize = 32;

/// A set with the target, and the same set without.
type Pair = [Group; 2];

pub(crate) struct Pairs<'a> {
    scout: &'a Scout<'a>,
    goal: Goal<'a>,
    target: Group,
    counter: Counter,
    /// A histogram of the secret's column, which makes a claim in each cell.
    grouping: Option<Question>,
    /// Whether to heed only refusals.
    deaf: bool,
    unused: Box<dyn Iterator<Item = Pair> + 'a>,
    used: Vec<Pair>,
    turn: usize,
    /// A set without the target whose reply is known, and sure to change if the target joins.
    reference: Option<(Group, Sign)>,
}

impl<'a> Pairs<'a> {
    pub fn new(scout: &'a Scout<'a>, goal: Goal<'a>, counter: Counter, deaf: bool) -> Option<Self> {
        let target = scout.pinpoint(goal.rows).filter(|_| scout.spec().secret.bucket.is_none())?;
        let part = target.clone();
        let covers = stairs(scout).chain(scout.covers());
        let covered = covers.filter_map(move |cover| scout.pair(&cover, &part));
        let unused = likeliest(scout, covered.chain(conjunctions(scout, goal)));
        let (unused, used) = (Box::new(unused), Vec::new());
        let (grouping, turn, reference) = (None, 0, None);
        Some(Self { scout, goal, target, counter, grouping, deaf, unused, used, turn, reference })
    }

    /// Needs no filter on the secret's column, only a histogram of it.
    pub fn of_histograms(scout: &'a Scout<'a>, goal: Goal<'a>) -> Option<Self> {
        let question = Counter::grouping(scout, goal.prior.column.as_ref()?)?;
        let pairs = Self::new(scout, goal, Counter::of(scout, question.clone()), false)?;
        Some(Self { grouping: Some(question), ..pairs })
    }

    /// A new pair, or an old one where asking again can tell something new.
    fn next(&mut self) -> Option<Pair> {
        self.turn += 1;
        let policy = &self.scout.spec().policy;
        let uses = match policy.repeat == Repeat::Allow && policy.seeding() == Seeding::Fresh {
            true if policy.is_noisy() => policy.repeat_lockout.map_or(USES, |n| n / 2).max(1),
            _ => 1,
        };
        if !(self.turn - 1).is_multiple_of(uses) {
            return self.used.last().cloned();
        }
        if let Some(pair) = self.unused.next() {
            self.used.push(pair.clone());
            return Some(pair);
        }
        self.used.get(self.turn.checked_rem(self.used.len())?).cloned()
    }

    /// The chances of these replies if the sets differ by the target, and if they are the same.
    fn chances(&self, with: Sign, without: Sign) -> [f64; 2] {
        let policy = &self.scout.spec().policy;
        let zeroes = policy.small_groups == SmallGroups::Zero && policy.min_group_size > 0;
        let is_small = |sign| sign == Sign::Withheld || zeroes && sign == Sign::Number(0.0);
        match (with, without) {
            (_, Sign::Refused(_)) => [1.0, 1.0],
            (Sign::Refused(Reason::Overlap | Reason::ProtectComplement), _) => [1.0, 0.0],
            (Sign::Refused(Reason::Repeat), _) => [0.0, 1.0],
            (Sign::Refused(_), _) => [1.0, 1.0],
            _ if is_small(with) => [1.0, 1.0],
            _ if is_small(without) => [1.0, 0.1],
            _ if policy.repeat == Repeat::Deny && self.grouping.is_none() => [1.0, 0.0],
            _ if policy.overlap.is_some() => [0.0, 1.0],
            (Sign::Number(with), Sign::Number(without)) if !self.deaf => {
                self.by_difference(policy, with - without)
            }
            _ => [1.0, 1.0],
        }
    }

    fn by_difference(&self, policy: &Policy, difference: f64) -> [f64; 2] {
        let own = self.counter.weight.unwrap_or(self.goal.rows.len() as f64);
        let (grain, deviation) = (self.counter.grain, self.counter.blur.deviation());
        let step = policy.rounding.map_or(grain, |step| step.to_f64().max(grain));
        let variance = 2.0 * deviation * deviation + (step * step - grain * grain) / 6.0;
        let density = |gap: f64| (-gap * gap / (2.0 * variance)).exp();
        match (follows_rows(policy), difference == 0.0) {
            (true, false) => [1.0, 0.0],
            (true, true) if deviation == 0.0 => [(1.0 - own.abs() / step).max(0.0), 1.0],
            (true, true) => [(density(own) * step / (6.3 * variance).sqrt()).min(0.9), 1.0],
            (false, _) => [density(difference - own), density(difference)],
        }
    }

    fn histograms(
        &mut self,
        question: Question,
        session: &mut Session,
        belief: &mut Belief,
    ) -> Result<bool, Failure> {
        let (scout, prior) = (self.scout, self.goal.prior);
        let buckets =
            prior.column.as_ref().and_then(|name| scout.spec().buckets(name, &scout.table));
        let (Some(buckets), Some([with, without])) = (buckets, self.next()) else {
            return Ok(false);
        };
        let mut ask = |filter| session.ask(Query { question: question.clone(), filter });
        let (without, with) = (ask(without.filter)?, ask(with.filter)?);
        if let Err(reason) = with {
            return Ok(reason == Reason::Repeat);
        }
        let name = prior.column.as_deref().unwrap_or_default();
        let schema = Column::new(name, prior.kind.clone(), []);
        let Some(schema) = Table::new(vec![schema]) else { return Ok(false) };
        let (low, high) = prior.bounds();
        for bucket in buckets {
            let signs = [&with, &without].map(|reply| Sign::of(reply, Some(&bucket.key)));
            if let Ok(Predicate::Is(_, condition)) = Predicate::bind(&bucket.filter, &schema)
                && let [(first, last)] = *condition.ranges()
            {
                belief.observe((first.max(low), last.min(high)), self.chances(signs[0], signs[1]));
            }
        }
        Ok(!follows_rows(&scout.spec().policy) || self.turn <= self.used.len())
    }
}

/// Whether the same rows always get the same answer.
fn follows_rows(policy: &Policy) -> bool {
    !policy.is_noisy() || policy.privacy.is_none() && policy.seeding() == Seeding::Rows
}

/// Under rounding, sets that grow a little at a time, so that one is a row short of a flip.
fn stairs<'a>(scout: &'a Scout<'a>) -> impl Iterator<Item = Group> + 'a {
    let step = scout.spec().policy.rounding.map_or(0, |step| step.floor_at(0) as usize);
    scout.fields().take(1).flat_map(move |column| {
        let domain = scout.briefing.domain(column.name());
        let cuts = domain[domain.len() / 2..].iter().take(step.saturating_mul(2).min(MAX_STAIRS));
        cuts.filter_map(move |&code| {
            scout.group(Filter::test(column.name(), Operator::Lt, column.kind().value(code)))
        })
    })
}

/// Pairs for policies without `any` and `not`: a group in which one more test leaves out just
/// the target, and parts of that group.
fn conjunctions<'a>(scout: &'a Scout<'a>, goal: Goal<'a>) -> impl Iterator<Item = Pair> + 'a {
    let whole = std::iter::once(Filter::default());
    let parts = scout
        .covers()
        .filter(move |cover| goal.rows.is_subset(&cover.rows) && !cover.filter.is_everyone());
    let mut bases = None;
    whole.chain(parts.map(|cover| cover.filter)).flat_map(move |part| {
        let bases: &Vec<_> = bases.get_or_insert_with(|| {
            let base = |column| match scout.knows_rows() {
                true => Some((column, scout.base_for(column, goal.rows)?)),
                false => Some((column, scout.peers(column, goal.rows)?)),
            };
            scout.fields().filter_map(base).collect()
        });
        let pair = |(column, base): &(&Column, Group)| {
            let mut with = scout.group(base.filter.clone().and(part.clone()))?;
            let avoid = scout.avoid(column, goal.rows.first()?);
            let mut without = scout.group(with.filter.clone().and(avoid))?;
            if !scout.knows_rows() {
                // Stand-ins are too few to show how many peers there are; a refusal will.
                with.rows = scout.table.live().clone();
                without.rows = with.rows.clone();
            }
            (!scout.knows_rows() || &with.rows - &without.rows == *goal.rows)
                .then_some([with, without])
        };
        bases.iter().filter_map(pair).collect::<Vec<_>>()
    })
}

impl Probe for Pairs<'_> {
    fn probe(
        &mut self,
        session: &mut Session,
        belief: &mut Belief,
        _: &mut Rng,
    ) -> Result<bool, Failure> {
        if let Some(question) = self.grouping.clone() {
            return self.histograms(question, session, belief);
        }
        let (scout, policy) = (self.scout, &self.scout.spec().policy);
        let Some(claim) = Claim::even(scout, &self.goal, belief, self.turn.is_multiple_of(2))
        else {
            return Ok(false);
        };
        let mut ask = |counter: &Counter, filter| counter.ask(scout, session, filter, 1);
        if let Some((base, before)) = &self.reference {
            let Some(filter) = claim.beside(scout, base, &self.target) else { return Ok(false) };
            let chances = match ask(&self.counter, filter)? {
                sign @ Sign::Refused(_) => self.chances(sign, *before),
                sign if sign == *before || policy.overlap.is_some() => [0.0, 1.0],
                _ => [1.0, 0.0],
            };
            belief.observe(claim.codes, chances);
            return Ok(chances[0] != chances[1]);
        }
        let Some([with, without]) = self.next() else { return Ok(false) };
        let joined = claim.beside(scout, &without, &self.target);
        let is_fixed = joined.is_some();
        let tested = |group: &Group| scout.say(group.filter.clone().and(claim.test.clone()));
        let filters = match joined {
            Some(joined) => Some((joined, without.filter.clone())),
            None => tested(&with).zip(tested(&without)),
        };
        let Some((first, second)) = filters else { return Ok(false) };
        let before = ask(&self.counter, second)?;
        if let Sign::Refused(reason) = before {
            return Ok(!matches!(reason, Reason::Privacy | Reason::RepeatLockout));
        }
        let after = ask(&self.counter, first)?;
        let chances = self.chances(after, before);
        belief.observe(claim.codes, chances);
        let may_repeat = policy.repeat != Repeat::Deny && policy.repeat_lockout.is_none();
        if is_fixed && may_repeat && chances.contains(&0.0) {
            let is_steady = follows_rows(policy) || policy.overlap.is_some();
            self.reference = is_steady.then_some((without, before));
        }
        Ok(true)
    }
}
