//! Averaging attack: gets many inexact answers that all bear on the target, so their errors cancel.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Filter, Operator, Reason};
use spillcheck_table::OrderBy;

use super::differencing::{self, Plan};
use crate::BuiltIn;
use crate::channel::Fallible;
use crate::infer::{Session, TotalQuery, useful_asks};
use crate::plan::{DifferencePair, Group, compare, conjunctions, difference_pairs};
use crate::policy::PolicyExt;

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "averaging",
    summary: "averages noise and rounding away, over repeats or different splits",
    obstacle,
    play: |briefing, channel, rng| {
        Session::play(briefing, channel, rng, |session, rng| attack(session, None, rng))
    },
};

/// The estimate takes time in the cube of the number of different sets.
const MAX_SETS: usize = 500;
/// A pool that fills this many sets has a sixteenth more error than an infinite one.
const SETS_A_ROUND: usize = 16;
/// This many refusals of one design will be followed by more.
const MAX_REFUSALS: usize = 8;

fn obstacle(briefing: &Briefing) -> Option<String> {
    let exact = briefing.terms.policy.is_exact();
    exact
        .then(|| "answers are exact, so there is nothing to average".into())
        .or_else(|| TotalQuery::obstacle(briefing))
}

/// `population` is the table's size, if a count has told it.
pub(super) fn attack(
    session: &mut Session,
    population: Option<f64>,
    rng: &mut Rng,
) -> Fallible<()> {
    let (planner, goal, policy) = (session.planner, session.goal, &session.planner.spec().policy);
    let Some(query) = session.total_query().cloned() else { return Ok(()) };
    let may_isolate = !policy.audits_combinations() || session.knows_others();
    if let Some(target) = planner.target(goal).filter(|_| may_isolate) {
        let (asks, least) = (useful_asks(planner.spec(), goal.prior), query.min_people(policy));
        let mut averager = Averager { session, target, query, asks, least };
        if let Some(alone) = planner.allowed(averager.target.clone()).filter(|_| least <= 1) {
            averager.cycle(&[alone])?;
        }
        if averager.left() > 2 {
            let slices = averager.slices().unwrap_or_default();
            // Few slices make a poor design, but it is the only one that needs no rows.
            let enough = averager
                .left()
                .min(MAX_SETS)
                .div_ceil(asks)
                .max(averager.left().min(2 * SETS_A_ROUND));
            if !planner.knows_rows() || slices.len() >= enough {
                averager.cycle(&slices)?;
            }
        }
        if averager.left() > 2 && planner.knows_rows() {
            let rotation = averager.rotation(rng).unwrap_or_default();
            averager.cycle(&rotation)?;
        }
        averager.pairs(population)?;
    }
    differencing::attack(session, rng)
}

struct Averager<'a, 'b> {
    session: &'a mut Session<'b>,
    target: Group,
    query: TotalQuery,
    /// How often one set is worth asking for.
    asks: usize,
    /// How many people a set needs.
    least: usize,
}

impl Averager<'_, '_> {
    fn left(&self) -> usize {
        self.session.spare()
    }

    /// Measures the sets in turn, over and over, while that tells anything.
    fn cycle(&mut self, groups: &[Group]) -> Fallible<()> {
        let (mut open, mut refusals): (Vec<_>, _) = (groups.iter().collect(), 0);
        while !open.is_empty() {
            for group in std::mem::take(&mut open) {
                let before = self.left();
                if before == 0 || refusals >= MAX_REFUSALS {
                    return Ok(());
                }
                if !self.session.planner.is_answerable(&group.rows)
                    || !self.session.passes_pairwise(std::slice::from_ref(group))
                {
                    continue;
                }
                match self.session.measure(group)? {
                    None => open.extend((self.left() < before).then_some(group)),
                    Some(_) => refusals += 1,
                }
            }
        }
        Ok(())
    }

    /// The target with each slice of the widest column, and the total that the slices add up to.
    /// Every answer but the total holds the target, so the error nears σ/√n.
    fn slices(&self) -> Option<Vec<Group>> {
        let planner = self.session.planner;
        let column = planner
            .filter_columns()
            .find(|column| column.is_complete() && planner.spec().edges(column.name()).is_none())?;
        let domain = planner.briefing.domain(column.name());
        // A slice's size is known only this far: somebody has each value of the domain.
        let drawn = (domain.len() / planner.table.live().len().max(1)).saturating_add(1);
        let width = self.least.max(2) * if planner.knows_rows() { 2 * drawn } else { 1 };
        let room = if planner.knows_rows() { MAX_SETS } else { 2 * SETS_A_ROUND };
        let count = (domain.len() / width).min(self.left() - 1).min(room);
        if count < 2 || self.query.growth(2) > 1.0 {
            return None;
        }
        let edge = |slice: usize, operator| {
            let code = domain.get(domain.len() * slice / count);
            code.map(|&code| compare(column, operator, code))
        };
        let with_target = |from, to| {
            let slice = edge(from, Operator::Ge)?.and(edge(to, Operator::Lt).unwrap_or_default());
            planner.group(Filter::any_of(vec![slice, self.target.filter.clone()]))
        };
        let total = with_target(0, count).filter(|_| !self.session.knows_others());
        let slices = (0..count).map(|slice| with_target(slice, slice + 1));
        total.map(Some).into_iter().chain(slices).collect()
    }

    /// The target with a few others at a time, in rounds through one pool, and the pool's total.
    fn rotation(&self, rng: &mut Rng) -> Option<Vec<Group>> {
        let (planner, policy) = (self.session.planner, &self.session.planner.spec().policy);
        let apart = policy.overlap.map_or(0, |overlap| overlap.min_difference);
        // Without repeats, the target and one other would soon averager out of new sets.
        let fewest = if self.asks < self.left() { 4 } else { 2 };
        let size = self.least.max(apart).max(fewest) - 1;
        let others = planner.others();
        let spared = if policy.protect_complement { policy.min_group_size } else { 0 };
        let wanted = size * SETS_A_ROUND.min(self.left() - 1);
        let wanted = wanted.min(others.len().checked_sub(spared)?).min(240);
        let drawn = planner.draw_around(self.session.goal, wanted, &others, rng)?;
        let mut rest = &drawn.rows - &self.target.rows;
        let mut pool = Vec::new();
        while let Some(row) = rest.first() {
            let mut own = rest.emptied();
            own.insert(row);
            let person = planner.pinpoint(&own)?;
            rest -= &(&own | &person.rows);
            pool.push(person);
        }
        if pool.len() <= size {
            return None;
        }
        // The total's error counts in proportion to the share of the pool that one set holds.
        let weight = size as f64 / pool.len() as f64 * self.query.growth(pool.len())
            / self.query.growth(size + 1);
        let share = if self.session.knows_others() { 0.0 } else { weight / (1.0 + weight) };
        let (mut design, mut totals, mut waiting): (Vec<Group>, _, _) = (Vec::new(), 0, Vec::new());
        let mut order: Vec<_> = (0..pool.len()).collect();
        let sets = self.left().min(MAX_SETS);
        for _ in 0..4 * sets {
            let is_total = (totals as f64) < share * (design.len() + 1) as f64;
            let group = if is_total {
                // Once the whole pool is spent, leaving somebody out makes a new set of it.
                let left_out = if totals < self.asks { 0 } else { 1 + rng.index(2) };
                rng.shuffle(&mut order);
                planner.union_of(order[left_out..].iter().map(|&at| &pool[at]))?
            } else {
                if waiting.len() < size {
                    rng.shuffle(&mut order);
                    let (last, first): (Vec<usize>, Vec<usize>) =
                        order.iter().partition(|at| waiting.contains(*at));
                    waiting.extend(first.into_iter().chain(last));
                }
                let members = waiting.drain(..size).map(|at: usize| &pool[at]);
                planner.union_of(members.chain([&self.target]))?
            };
            if design.iter().filter(|own| own.rows == group.rows).count() < self.asks {
                totals += usize::from(is_total);
                design.push(group);
            }
            if design.len() == sets {
                break;
            }
        }
        Some(design)
    }

    /// Differencing pairs: twice the error of the other designs, but any operators will do.
    fn pairs(&mut self, population: Option<f64>) -> Fallible<()> {
        if self.left() == 0 {
            return Ok(());
        }
        let (planner, goal, target) =
            (self.session.planner, self.session.goal, self.target.clone());
        let least = self.least as f64;
        let own_values = std::iter::once_with(|| {
            let mut pairs = difference_pairs(planner, goal, population);
            pairs.retain(|pair| pair.size >= least / 2.0 && pair.lookalikes < 1.0);
            let doubt =
                |it: &DifferencePair| it.lookalikes + (least / it.size.max(1.0)).powi(2) / 4.0;
            pairs.order_by(|a, b| doubt(a).total_cmp(&doubt(b)));
            pairs
        });
        let own_values = own_values.flatten().filter_map(|pair| -> Option<Plan> {
            // A set with no synthetic rows would be recorded as an empty one.
            let without = planner.group(pair.without).filter(|group| !group.rows.is_empty())?;
            Some(vec![without, planner.group(pair.with)?])
        });
        let plans = planner.pairs(&target).map(Vec::from).chain(own_values);
        for plan in plans.chain(conjunctions(planner, goal)).take(MAX_SETS / 2) {
            let is_large = !planner.knows_rows() || planner.all_answerable(&plan);
            if !is_large || !self.session.passes_pairwise(&plan) {
                continue;
            }
            let mut answered = 0;
            while (1..=self.left()).contains(&self.session.cost(&plan)) {
                match self.session.measure_all(&plan)? {
                    None => answered += 1,
                    // Noise can take a count that is large enough down to 0.
                    Some(Reason::MinGroupSize) if answered > 0 => answered -= 1,
                    Some(_) => break,
                }
            }
            if self.left() < 2 {
                break;
            }
        }
        Ok(())
    }
}
