//! Tightens one connected part until each end is met by a solution in whole numbers.

use std::collections::HashMap;

use super::relaxation::Relaxation;
use super::repair::repair;
use super::search::{Found, search};
use super::trail::{Contradiction, OPEN, Reason, Side, Trail};
use super::walk::Walk;

/// A search may look at so many terms, and so many more for each unknown.
const SEARCH_EFFORT: (usize, usize) = (200_000, 60);
/// How many moves are made towards one end.
const MOVES: usize = 64;
/// How long a walk goes on with no gain, in terms looked at for each unknown and equation.
const PATIENCE: usize = 5000;
/// What a pivot costs for each unknown and equation, in terms looked at.
const PIVOT: usize = 10;

/// Open unknowns that equations tie together.
pub(super) struct Component {
    pub unknowns: Vec<u32>,
    equations: Vec<u32>,
    /// The least and most of each in the solutions that have been seen.
    pub seen: Vec<[i128; 2]>,
    pub solution: Option<Vec<i128>>,
    walk: Option<Walk>,
    /// An unknown varies once it has been seen with values further apart than this.
    spread: i128,
}

/// How much is to be found out about each unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Whether two of its values lie further apart than this. Above 0, fractions will do.
    Spread(i128),
    /// Its least and most.
    Ends,
}

impl Component {
    /// The smallest first.
    pub fn all(trail: &Trail) -> Vec<Self> {
        let (mut is_placed, mut is_met) =
            (vec![false; trail.uses.len()], vec![false; trail.equations.len()]);
        let mut place = |unknown: u32| {
            !trail.is_fixed(unknown) && !std::mem::replace(&mut is_placed[unknown as usize], true)
        };
        let mut all = Vec::new();
        for first in 0..trail.uses.len() as u32 {
            let (mut unknowns, mut equations, mut at) =
                (Vec::from_iter(place(first).then_some(first)), Vec::new(), 0);
            while let Some(&unknown) = unknowns.get(at) {
                for &equation in &trail.uses[unknown as usize] {
                    if !std::mem::replace(&mut is_met[equation as usize], true) {
                        equations.push(equation);
                        unknowns.extend(
                            trail.equations[equation as usize]
                                .iter()
                                .map(|it| it.0)
                                .filter(|&it| place(it)),
                        );
                    }
                }
                at += 1;
            }
            let seen = vec![[OPEN, -OPEN]; unknowns.len()];
            all.extend((at > 0).then_some(Self {
                unknowns,
                equations,
                seen,
                solution: None,
                walk: None,
                spread: 0,
            }));
        }
        all.sort_by_key(Self::size);
        all
    }

    fn size(&self) -> usize {
        self.unknowns.len() + self.equations.len()
    }

    pub fn start_from(&mut self, trail: &Trail, values: &[i128]) {
        let point = Vec::from_iter(self.unknowns.iter().map(|&it| values[it as usize] as f64));
        self.take_point(trail, &self.unknowns.iter().copied().zip(0..).collect(), &point);
    }

    /// Those that might have one value come first, in case `effort` runs out.
    pub fn tighten(
        &mut self,
        trail: &mut Trail,
        (wanted, goal): (&[bool], Goal),
        effort: &mut usize,
        done: &dyn Fn(),
    ) -> Result<(), Contradiction> {
        if let ([only], []) = (self.unknowns.as_slice(), self.equations.as_slice()) {
            self.seen[0] = Side::BOTH.map(|side| trail.end(*only, side));
            self.solution = Some(vec![0.clamp(self.seen[0][0], self.seen[0][1])]);
        }
        let places: Vec<_> =
            (0..self.unknowns.len()).filter(|&at| wanted[self.unknowns[at] as usize]).collect();
        if self.equations.is_empty() || *effort == 0 {
            places.iter().for_each(|_| done());
            return Ok(());
        }
        if let Goal::Spread(spread) = goal {
            self.spread = spread;
        }
        self.vary(trail, &places, effort);
        if goal != Goal::Ends && self.solution.is_some() && places.iter().all(|&it| self.varies(it))
        {
            return Ok(());
        }
        let mut relaxation = Relaxation::new(trail, &self.unknowns, &self.equations)?;
        *effort = effort.saturating_sub(relaxation.pivots() * self.size());
        let own = self.unknowns.iter().copied().zip(0..).collect();
        let point = relaxation.point().unwrap_or_else(|| {
            self.unknowns.iter().map(|&it| trail.end(it, Side::Low).max(0) as f64).collect()
        });
        if !self.take_point(trail, &own, &point) && self.solution.is_none() && self.spread == 0 {
            if let Found::None = self.search(trail, &point, effort) {
                return Err(Contradiction(None));
            }
            let mut share = if self.solution.is_none() { *effort / 3 } else { 0 };
            *effort -= share;
            repair(trail, &self.unknowns, &self.equations, &point, &mut share)
                .inspect(|it| self.take(it));
            *effort += share;
        }
        if self.spread == 0 || !relaxation.is_solved() {
            self.vary(trail, &places, effort);
        }
        for is_last in [false, true] {
            for &place in places.iter().filter(|_| goal == Goal::Ends || !is_last) {
                for side in Side::BOTH {
                    let is_wanted = |own: &Self, trail: &Trail| {
                        (is_last || !own.varies(place)) && !own.is_met(trail, place, side)
                    };
                    let mut moves = 0..MOVES;
                    while is_last
                        && *effort > 0
                        && is_wanted(self, trail)
                        && moves.next().is_some()
                        && self.walk(trail, (place, side), true, effort)
                    {}
                    if relaxation.is_solved() && *effort > 0 && is_wanted(self, trail) {
                        let before = relaxation.pivots();
                        self.tighten_end(trail, (&mut relaxation, &own), place, side, effort)?;
                        *effort = effort.saturating_sub(
                            (relaxation.pivots().saturating_sub(before) + 20) * self.size() * PIVOT,
                        );
                    }
                }
                is_last.then(done);
            }
        }
        Ok(())
    }

    fn varies(&self, place: usize) -> bool {
        self.seen[place][0] + self.spread < self.seen[place][1]
    }

    /// Walks until each of `places` varies, or that has stopped paying. One
    /// that is stuck may be freed by a move of its neighbours.
    fn vary(&mut self, trail: &Trail, places: &[usize], effort: &mut usize) {
        let (mut left, mut at_last_gain) = (places.to_vec(), *effort);
        while self.solution.is_some()
            && !left.is_empty()
            && *effort > 0
            && at_last_gain - *effort < PATIENCE * self.size()
        {
            for &place in &left {
                let mut sides = Side::BOTH.into_iter();
                let is_stuck = *effort > 0
                    && !self.varies(place)
                    && !sides.any(|side| self.walk(trail, (place, side), false, effort));
                if let Some(near) =
                    self.walk.as_mut().filter(|_| is_stuck).map(|it| it.neighbour(place))
                {
                    self.walk(trail, near, false, effort);
                }
            }
            let before = left.len();
            left.retain(|&it| !self.varies(it));
            *effort = effort.saturating_sub(before);
            at_last_gain = if left.len() < before { *effort } else { at_last_gain };
        }
    }

    /// Whether a move was found.
    fn walk(
        &mut self,
        trail: &Trail,
        (place, side): (usize, Side),
        is_whole: bool,
        effort: &mut usize,
    ) -> bool {
        let Some(solution) = &self.solution else { return false };
        let walk = self.walk.get_or_insert_with(|| {
            Walk::new(trail, &self.unknowns, &self.equations, solution.clone())
        });
        walk.least_room = 2 * self.spread;
        let moved = walk.push(trail, place, side, is_whole);
        for &at in &moved {
            self.seen[at] =
                [self.seen[at][0].min(walk.values[at]), self.seen[at][1].max(walk.values[at])];
        }
        *effort = effort.saturating_sub(std::mem::take(&mut walk.work));
        !moved.is_empty()
    }

    /// Whether some solution has that end.
    pub fn is_met(&self, trail: &Trail, place: usize, side: Side) -> bool {
        self.seen[place][side as usize] == trail.end(self.unknowns[place], side)
    }

    fn tighten_end(
        &mut self,
        trail: &mut Trail,
        (relaxation, own): (&mut Relaxation, &HashMap<u32, usize>),
        place: usize,
        side: Side,
        effort: &mut usize,
    ) -> Result<(), Contradiction> {
        let (unknown, apply) =
            (self.unknowns[place], |trail: &mut Trail, unknown, (end, reason)| {
                if trail.tighten(unknown, side, end, reason) {
                    trail.propagate()
                } else {
                    Err(Contradiction(None))
                }
            });
        relaxation.push(place, side);
        let Some(point) = relaxation.point() else { return Ok(()) };
        if point[place].abs() > relaxation.far {
            self.seen[place][side as usize] = trail.end(unknown, side);
            return Ok(());
        }
        let falls_short = (trail.end(unknown, side) as f64 - point[place]).abs() > 1e-4;
        if let Some(proof) = falls_short.then(|| relaxation.proved(trail, unknown, side)).flatten()
        {
            apply(trail, unknown, proof)?;
        }
        if self.spread > 0 {
            self.see(point.iter().map(|it| it.round() as i128));
            return Ok(());
        }
        self.take_point(trail, own, &point);
        while !self.is_met(trail, place, side) && trail.end(unknown, side).abs() < OPEN / 2 {
            let (end, time) = (trail.end(unknown, side), trail.steps.len());
            trail.tighten(unknown, side.times(-1), end, Reason::Search);
            let found = self.search(trail, &point, effort);
            trail.undo_to(time);
            match found {
                Found::None => apply(trail, unknown, (end - side.sign(), Reason::Search))?,
                Found::Solution(_) | Found::Unknown => break,
            }
        }
        Ok(())
    }

    /// Takes `point`, rounded, for a solution if it is one.
    fn take_point(&mut self, trail: &Trail, own: &HashMap<u32, usize>, point: &[f64]) -> bool {
        let whole: Vec<_> = point.iter().map(|it| i128::from(it.round() as i64)).collect();
        let value =
            |it: u32| if trail.is_fixed(it) { trail.end(it, Side::Low) } else { whole[own[&it]] };
        let holds = |at: &u32| {
            trail.equations[*at as usize]
                .iter()
                .map(|&(it, sign)| i128::from(sign) * value(it))
                .sum::<i128>()
                == 0
        };
        let is_solution =
            self.unknowns.iter().zip(&whole).all(|(&it, &value)| trail.bounds(it).contains(value))
                && self.equations.iter().all(holds);
        is_solution.then(|| self.take(&whole)).is_some()
    }

    fn see(&mut self, values: impl Iterator<Item = i128>) {
        for (seen, value) in self.seen.iter_mut().zip(values) {
            *seen = [seen[0].min(value), seen[1].max(value)];
        }
    }

    fn take(&mut self, solution: &[i128]) {
        self.see(solution.iter().copied());
        self.solution.get_or_insert_with(|| solution.into());
    }

    /// Near `point`, with its fractions settled first.
    fn search(&mut self, trail: &mut Trail, point: &[f64], effort: &mut usize) -> Found {
        let guide: Vec<_> = point.iter().map(|it| i128::from(it.round() as i64)).collect();
        let mut order: Vec<_> = (0..point.len()).collect();
        order.sort_by_key(|&at| (point[at] - guide[at] as f64).abs() < 1e-6);
        let before = trail.work;
        let found = search(
            trail,
            &self.unknowns,
            &order,
            &guide,
            SEARCH_EFFORT.0 + SEARCH_EFFORT.1 * order.len(),
        );
        *effort = effort.saturating_sub(trail.work - before);
        if let Found::Solution(solution) = &found {
            self.take(solution);
        }
        found
    }
}
