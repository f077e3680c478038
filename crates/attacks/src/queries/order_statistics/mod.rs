//! A maximum, a minimum or a median is somebody's value. This puts the target among people who are
//! likely to lie on the right sides of it, or else reads the smallest cells that hold the target.

mod beliefs;

use std::collections::HashMap;

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Aggregate, Attacker, Briefing, Channel, GameSpec, Observation, Prior, Query, Question,
    StartGuards,
};
use spillcheck_table::{OrderBy, RowSet, Value};

use crate::Preparer;
use crate::channel::{BudgetedChannel, Fallible};
use crate::infer::{NoiseModel, RowModel};
use crate::plan::questions::statistics;
use crate::plan::{FilterPlanner, Goal, Group, enclosing};
use crate::view::{self, Frame};
use beliefs::{Beliefs, Factor, TARGET};

pub(crate) const ATTACKER: Preparer = Preparer {
    name: "order-statistics",
    summary: "makes the target the maximum, the minimum or the median of a small group",
    prepare: |briefing, start| view::unprepared(briefing, Frame::Whole, OrderStatistics { start }),
};

/// The most groups that it makes up for one cell of the secret, and the most people it draws them from.
const MAX_GROUPS: usize = 64;
const POOL: usize = 200;
/// The most rows that the cells which it reads may hold between them, after the first.
const MAX_ROWS: usize = 400;
const MAX_CELLS: usize = 16;
const MAX_REFUSALS: usize = 4;

struct OrderStatistics {
    start: StartGuards,
}

fn allowed(spec: &GameSpec, prior: &Prior) -> Vec<Aggregate> {
    let tiles =
        spec.policy.fixed_queries.iter().flatten().map(|it| it.question.aggregate().clone());
    let mut all: Vec<_> = prior.column.iter().flat_map(|name| statistics(spec, name)).collect();
    tiles.for_each(|it| {
        all.extend((it.operand() == prior.column.as_ref() && !all.contains(&it)).then_some(it))
    });
    all.retain(|it| it.order().is_some());
    all
}

/// The positions of the two sorted values that a statistic of so many lies between, and how far along.
fn ranks(aggregate: &Aggregate, size: usize) -> (usize, usize, f64) {
    let place = size.saturating_sub(1) as f64 * aggregate.order().map_or(0.0, |it| it.to_f64());
    ((place + 1e-9) as usize, (place - 1e-9).ceil() as usize, place.fract())
}

impl Attacker for OrderStatistics {
    fn name(&self) -> &str {
        ATTACKER.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        let spec = &briefing.terms;
        let is_closed = spec.secret.priors.iter().all(|it| allowed(spec, it).is_empty());
        is_closed.then(|| {
            "the policy allows no median, percentile, minimum or maximum of the secret".into()
        })
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let (planner, channel) =
            (&FilterPlanner::new(briefing, rng), &mut BudgetedChannel::new(briefing, channel));
        let (goals, mut cells) = (planner.goals(), Vec::new());
        for (done, &goal) in goals.iter().enumerate() {
            let (beliefs, aggregates) = (
                Beliefs::new(RowModel::new(planner, goal.prior), goal.prior, goal.parts()),
                allowed(planner.spec(), goal.prior),
            );
            let requests = channel.requests_left().div_ceil(goals.len() - done);
            let mut round =
                Round { planner, goal, beliefs, aggregates, requests, read: Vec::new() };
            if !round.ask_chosen(channel, rng)? {
                round.ask_cells(channel, self.start)?;
            }
            (0..2).for_each(|_| round.beliefs.sweep());
            cells.push(round.beliefs.target().guess());
        }
        channel.explain("Each answer is one person's value, or lies between two. The guess is the value that best fits the target being in those groups.".into());
        Ok(Some(briefing.terms.secret.compose(cells)))
    }
}

struct Round<'a> {
    planner: &'a FilterPlanner<'a>,
    goal: Goal<'a>,
    beliefs: Beliefs<'a>,
    aggregates: Vec<Aggregate>,
    requests: usize,
    /// Each exact answer: its statistic, whose values it is of, and its code.
    read: Vec<(Aggregate, Vec<usize>, f64)>,
}

impl Round<'_> {
    /// Thompson sampling: draws a value for the target, and asks about those who would make that the
    /// answer. Returns false if filters cannot name such groups.
    fn ask_chosen(&mut self, channel: &mut BudgetedChannel, rng: &mut Rng) -> Fallible<bool> {
        let (planner, spec, table) = (self.planner, self.planner.spec(), &self.planner.table);
        let Some(own) = self.goal.rows.iter().last() else { return Ok(false) };
        let time = spec.time.as_ref().and_then(|name| table.column(name));
        let mut pool: Vec<_> = planner
            .others()
            .iter()
            .filter(|&row| time.is_none_or(|it| it.code(row) == it.code(own)))
            .collect();
        let mut pool = rng.sample(&mut pool, POOL.max(2 * spec.policy.smallest_cell())).to_vec();
        let mut names = HashMap::<usize, Group>::new();
        let (least, mut refusals) = (spec.policy.smallest_cell(), 0);
        for turn in 0..self.requests.min(MAX_GROUPS) {
            let posterior = self.beliefs.target();
            if refusals >= MAX_REFUSALS
                || posterior.best().1 > 0.999 && turn >= self.aggregates.len()
            {
                break;
            }
            let code = posterior.quantile(rng.unit()) / self.goal.parts() as i128;
            let sides: Vec<_> = pool
                .iter()
                .map(|&row| (row, self.beliefs.sides(self.member(row), (code, code), None)))
                .collect();
            let designs =
                self.aggregates.iter().map(|it| (it.clone(), design(it, least, &sides, rng)));
            // Each statistic is tried once, and then the likeliest to give the target's value.
            let chosen =
                match turn < self.aggregates.len() && self.requests > 2 * self.aggregates.len() {
                    true => designs.into_iter().nth(turn),
                    false => designs.max_by(|a, b| a.1.1.total_cmp(&b.1.1)),
                };
            let Some((aggregate, (rows, _))) = chosen else { return Ok(true) };
            let rows: Vec<_> = rows.into_iter().chain([own]).collect();
            rows.iter().for_each(|&row| {
                _ = names
                    .entry(row)
                    .or_insert_with(|| planner.narrow(row, &RowSet::of(table.height(), [row])))
            });
            let Some(group) = planner
                .union_of(rows.iter().map(|row| &names[row]))
                .filter(|it| it.rows.len() <= MAX_ROWS)
            else {
                return Ok(turn > 0);
            };
            // People with doubles make a group larger than it was meant to be.
            if pool.len() > 4 * least {
                pool.retain(|row| names.get(row).is_none_or(|it| it.rows.len() == 1));
            }
            let seen = channel.observe(Query::plain(aggregate.clone(), group.filter))?;
            refusals = if seen.number().is_some() { 0 } else { refusals + 1 };
            self.weigh(&aggregate, &group.rows, seen);
            if turn % 3 == 2 {
                self.beliefs.sweep();
            }
        }
        Ok(true)
    }

    fn ask_cells(&mut self, channel: &mut BudgetedChannel, start: StartGuards) -> Fallible<()> {
        let most = (self.requests / self.aggregates.len().max(1)).clamp(1, MAX_CELLS);
        for aggregate in self.aggregates.clone() {
            let (mut spent, mut largest) = (0, 0);
            for (source, rows) in enclosing(self.planner, self.goal, &aggregate, (start, most)) {
                let has_target = rows.common(self.goal.rows) > 0;
                if if has_target {
                    spent > 0 && spent + rows.len() > MAX_ROWS
                } else {
                    rows.len() > largest
                } {
                    continue;
                }
                (spent, largest) = (spent + rows.len(), largest.max(rows.len()));
                let seen = channel.ask(source.query)?.of(source.key.as_ref());
                if rows.len() <= 4 * MAX_ROWS {
                    self.weigh(&aggregate, &rows, seen);
                }
            }
        }
        Ok(())
    }

    /// The row that stands for the value in `row`.
    fn member(&self, row: usize) -> usize {
        let people = self.planner.table.people();
        let first = people
            .of_row(row)
            .filter(|_| people.has_periods())
            .and_then(|it| people.rows_of(it).next());
        if self.goal.rows.contains(row) { TARGET } else { first.unwrap_or(row) }
    }

    fn weigh(&mut self, aggregate: &Aggregate, rows: &RowSet, seen: Observation) {
        let noise = NoiseModel::of(self.planner.spec(), &Question::Plain(aggregate.clone()));
        let Some(answer) = seen.number().map(|it| it.steps(noise.scale)) else { return };
        let mut members: Vec<_> = rows.iter().map(|row| self.member(row)).collect();
        members.sort_unstable();
        let error = (3.0 * noise.variance()).sqrt();
        let width = error.max(self.goal.prior.reach() as f64 / 1000.0);
        let codes = |code: f64| ((code - width).round() as i128, (code + width).round() as i128);
        let (below, above, _) = ranks(aggregate, members.len());
        // One more person moves a statistic from a value to between that and its neighbour.
        let is_near = |other: &[usize]| {
            other.len().abs_diff(members.len()) == 1
                && other.iter().filter(|it| members.binary_search(it).is_ok()).count()
                    == other.len().min(members.len())
        };
        let near = self.read.iter().find(|it| it.0 == *aggregate && is_near(&it.1)).cloned();
        let between = near.map(|(_, other, code)| {
            if below < above { (members.clone(), answer, code) } else { (other, code, answer) }
        });
        if let Some((members, between, value)) = between {
            let (below, above, part) = ranks(aggregate, members.len());
            let (rank, share) = if between > value { (above, part) } else { (below, 1.0 - part) };
            if below < above {
                self.beliefs.add(Factor {
                    members,
                    ranks: (rank, rank),
                    codes: codes(value + (between - value) / share),
                });
            }
        }
        self.read.extend((error == 0.0).then(|| (aggregate.clone(), members.clone(), answer)));

        self.beliefs.add(Factor { members, ranks: (below, above), codes: codes(answer) });
    }
}

/// Rows to put beside the target, and the chance that the statistic is then the target's value.
/// `sides` has each row's chances to be below, at and above that.
fn design(
    aggregate: &Aggregate,
    least: usize,
    sides: &[(usize, [f64; 3])],
    rng: &mut Rng,
) -> (Vec<usize>, f64) {
    let size = (least..least + 10)
        .find(|&it| ranks(aggregate, it).0 == ranks(aggregate, it).1)
        .unwrap_or(least);
    let below = ranks(aggregate, size).0;
    let mut places = [(0, below), (2, size - 1 - below)];
    let expected = |side: usize| sides.iter().map(|it| it.1[side]).sum::<f64>();
    places.rotate_left((expected(2) < expected(0)).into());
    let (mut left, mut rows, mut chance) = (sides.to_vec(), Vec::new(), 1.0);
    for (nth, (side, count)) in places.into_iter().enumerate() {
        // Where people for one side are scarce, the other side's places also try out who might be.
        let worth = |own: &[f64; 3]| {
            if nth == 0 || places[0].1 == 0 {
                own[side]
            } else {
                own[side].min(0.7) + 0.5 * own[2 - side]
            }
        };
        left.order_by_key(|(_, own)| ((worth(own) * (0.85 + 0.3 * rng.unit())) * 1e9) as u64);
        for (row, own) in left.drain(left.len().saturating_sub(count)..) {
            chance *= own[side];
            rows.push(row);
        }
    }
    (rows, chance)
}
