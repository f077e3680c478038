//! Gets many inexact answers that all bear on the target, and lets their errors cancel.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Failure, Filter, Operator, OverlapRule, Reason};
use spillcheck_table::Value;

use super::BuiltIn;
use super::differencing::{Plan, conjunctions, pursue, reserve};
use crate::kit::{
    Goal, Group, Meter, Scout, Session, Split, crowd_around, splits, target_of, useful_asks,
};

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "averaging",
    summary: "averages noise and rounding away, over repeats or different splits",
    obstacle,
    play,
};

/// The estimate takes time in the cube of the number of different sets.
const MAX_SETS: usize = 500;
/// A pool that fills this many sets costs a sixteenth more error than a boundless one.
const SETS_A_ROUND: usize = 16;
/// This many refusals of one design will be followed by more.
const MAX_REFUSALS: usize = 8;

fn obstacle(briefing: &Briefing) -> Option<String> {
    let exact = briefing.terms.policy.is_exact();
    exact
        .then(|| "answers are exact, so there is nothing to average".into())
        .or_else(|| Meter::obstacle(briefing))
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    let mut session = Session::new(&scout, channel);
    let goals = scout.goals();
    for (done, goal) in goals.iter().enumerate() {
        let reserve = reserve(&scout, &mut session, goal, goals.len() - done);
        average(&scout, &mut session, goal, reserve, None, rng)?;
    }
    Ok(session.guess())
}

/// Measures for one cell of the secret until only `reserve` requests are left. `population` is the
/// table's size, if a count has told it.
pub(super) fn average(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
    population: Option<f64>,
    rng: &mut Rng,
) -> Result<(), Failure> {
    let policy = &scout.spec().policy;
    let Some(meter) = session.meter(goal).cloned() else { return Ok(()) };
    let may_isolate = policy.overlap.is_none_or(|overlap| overlap.rule == OverlapRule::Pairwise);
    let knows_others = session.knows_others(goal);
    if let Some(target) = target_of(scout, goal).filter(|_| may_isolate || knows_others) {
        let asks = useful_asks(scout.spec(), goal.prior);
        let least = meter.least(policy);
        let mut run =
            Run { scout, session, goal, target, meter, reserve, asks, least, knows_others };
        if let Some(alone) = scout.sayable(run.target.clone()).filter(|_| least <= 1) {
            run.cycle(&[alone])?;
        }
        if run.left() > 2 {
            let slices = run.slices().unwrap_or_default();
            // Few slices make a poor design, but it is the only one that needs no rows.
            let enough =
                run.left().min(MAX_SETS).div_ceil(asks).max(run.left().min(2 * SETS_A_ROUND));
            if !scout.knows_rows() || slices.len() >= enough {
                run.cycle(&slices)?;
            }
        }
        if run.left() > 2 && scout.knows_rows() {
            let rotation = run.rotation(rng).unwrap_or_default();
            run.cycle(&rotation)?;
        }
        run.pairs(population)?;
    }
    pursue(scout, session, goal, reserve, rng)
}

struct Run<'a, 'b> {
    scout: &'a Scout<'a>,
    session: &'a mut Session<'b>,
    goal: &'a Goal<'a>,
    target: Group,
    meter: Meter,
    reserve: usize,
    /// How often one set is worth asking for.
    asks: usize,
    /// How many people a set needs.
    least: usize,
    knows_others: bool,
}

impl Run<'_, '_> {
    fn left(&self) -> usize {
        self.session.left().saturating_sub(self.reserve)
    }

    /// Measures the sets in turn, over and over, while that tells anything.
    fn cycle(&mut self, groups: &[Group]) -> Result<(), Failure> {
        let (mut open, mut refusals): (Vec<_>, _) = (groups.iter().collect(), 0);
        while !open.is_empty() {
            for group in std::mem::take(&mut open) {
                let before = self.left();
                if before == 0 || refusals >= MAX_REFUSALS {
                    return Ok(());
                }
                if !self.scout.is_answerable(&group.rows)
                    || !self.session.keeps_apart(std::slice::from_ref(group))
                {
                    continue;
                }
                match self.session.measure(self.goal, group)? {
                    Ok(()) if self.left() < before => open.push(group),
                    Ok(()) => {}
                    Err(_) => refusals += 1,
                }
            }
        }
        Ok(())
    }

    /// The target with each slice of the widest column, and the total that the slices add up to.
    /// Every answer but the total holds the target, so the error nears σ/√n.
    fn slices(&self) -> Option<Vec<Group>> {
        let scout = self.scout;
        let column = scout
            .fields()
            .find(|column| column.is_complete() && scout.spec().edges(column.name()).is_none())?;
        let domain = scout.briefing.domain(column.name());
        // Each value of a domain is somebody's, which is all that is sure of a slice's size.
        let drawn = (domain.len() / scout.table.live().len().max(1)).saturating_add(1);
        let width = self.least.max(2) * if scout.knows_rows() { 2 * drawn } else { 1 };
        let room = if scout.knows_rows() { MAX_SETS } else { 2 * SETS_A_ROUND };
        let count = (domain.len() / width).min(self.left() - 1).min(room);
        if count < 2 || self.meter.growth(2) > 1.0 {
            return None;
        }
        let edge = |slice: usize, operator| {
            let code = domain.get(domain.len() * slice / count);
            code.map(|&code| Filter::test(column.name(), operator, column.kind().value(code)))
        };
        let with_target = |from, to| {
            let slice = edge(from, Operator::Ge)?.and(edge(to, Operator::Lt).unwrap_or_default());
            scout.group(Filter::any_of(vec![slice, self.target.filter.clone()]))
        };
        let total = with_target(0, count).filter(|_| !self.knows_others);
        let slices = (0..count).map(|slice| with_target(slice, slice + 1));
        total.map(Some).into_iter().chain(slices).collect()
    }

    /// The target with a few others at a time, in rounds through one pool, and the pool's total.
    fn rotation(&self, rng: &mut Rng) -> Option<Vec<Group>> {
        let (scout, policy) = (self.scout, &self.scout.spec().policy);
        let apart = policy.overlap.map_or(0, |overlap| overlap.min_difference);
        // Without repeats, the target and one other would soon run out of new sets.
        let fewest = if self.asks < self.left() { 4 } else { 2 };
        let size = self.least.max(apart).max(fewest) - 1;
        let others =
            scout.targets.iter().fold(scout.table.live().clone(), |pool, rows| &pool - rows);
        let spared = if policy.protect_complement { policy.min_group_size } else { 0 };
        let wanted = size * SETS_A_ROUND.min(self.left() - 1);
        let wanted = wanted.min(others.len().checked_sub(spared)?).min(240);
        let mut rest =
            &crowd_around(scout, self.goal, &others, wanted, rng)?.rows - &self.target.rows;
        let mut pool = Vec::new();
        while let Some(row) = rest.first() {
            let mut own = rest.emptied();
            own.insert(row);
            let person = scout.pinpoint(&own)?;
            rest -= &(&own | &person.rows);
            pool.push(person);
        }
        if pool.len() <= size {
            return None;
        }
        let join = |parts: Vec<&Group>| {
            let rows = parts.iter().fold(others.emptied(), |all, part| &all | &part.rows);
            let filter = Filter::any_of(parts.iter().map(|part| part.filter.clone()).collect());
            scout.sayable(Group { filter, rows })
        };
        // The total's error counts in proportion to the share of the pool that one set holds.
        let weight = size as f64 / pool.len() as f64 * self.meter.growth(pool.len())
            / self.meter.growth(size + 1);
        let share = if self.knows_others { 0.0 } else { weight / (1.0 + weight) };
        let (mut design, mut totals, mut waiting): (Vec<Group>, _, _) = (Vec::new(), 0, Vec::new());
        let mut order: Vec<_> = (0..pool.len()).collect();
        let sets = self.left().min(MAX_SETS);
        for _ in 0..4 * sets {
            let is_total = (totals as f64) < share * (design.len() + 1) as f64;
            let group = if is_total {
                // Once the whole pool is spent, leaving somebody out makes a new set of it.
                let left_out = if totals < self.asks { 0 } else { 1 + rng.index(2) };
                rng.shuffle(&mut order);
                join(order[left_out..].iter().map(|&at| &pool[at]).collect())?
            } else {
                if waiting.len() < size {
                    rng.shuffle(&mut order);
                    let (last, first): (Vec<usize>, Vec<usize>) =
                        order.iter().partition(|at| waiting.contains(*at));
                    waiting.extend(first.into_iter().chain(last));
                }
                join(
                    waiting
                        .drain(..size)
                        .map(|at: usize| &pool[at])
                        .chain([&self.target])
                        .collect(),
                )?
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
    fn pairs(&mut self, population: Option<f64>) -> Result<(), Failure> {
        if self.left() == 0 {
            return Ok(());
        }
        let (scout, target, least) = (self.scout, self.target.clone(), self.least as f64);
        let covers = scout.covers().filter_map(|cover| scout.pair(&cover, &target)).map(Vec::from);
        let goal = self.goal;
        let own_values = std::iter::once_with(|| {
            let mut splits = splits(scout, goal, population);
            splits.retain(|split| split.size >= least / 2.0 && split.twins < 1.0);
            let doubt = |split: &Split| split.twins + (least / split.size.max(1.0)).powi(2) / 4.0;
            splits.sort_by(|a, b| doubt(a).total_cmp(&doubt(b)));
            splits
        });
        let own_values = own_values.flatten().filter_map(|split| -> Option<Plan> {
            // The ledger would take a set with no stand-in rows for an empty one.
            let without = scout.group(split.without).filter(|group| !group.rows.is_empty())?;
            Some(vec![without, scout.group(split.with)?])
        });
        for plan in covers.chain(own_values).chain(conjunctions(scout, goal)).take(MAX_SETS / 2) {
            let is_large =
                !scout.knows_rows() || plan.iter().all(|group| scout.is_answerable(&group.rows));
            if !is_large || !self.session.keeps_apart(&plan) {
                continue;
            }
            let mut answered = 0;
            while (1..=self.left()).contains(&self.session.cost(goal, &plan)) {
                match self.session.measure_all(goal, &plan)? {
                    Ok(()) => answered += 1,
                    // Noise can take a count that is large enough down to 0.
                    Err(Reason::MinGroupSize) if answered > 0 => answered -= 1,
                    Err(_) => break,
                }
            }
            if self.left() < 2 {
                break;
            }
        }
        Ok(())
    }
}
