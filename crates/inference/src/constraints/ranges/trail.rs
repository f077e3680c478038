//! Bounds propagation that keeps its steps, to explain them or to take them back.

use std::collections::VecDeque;

use crate::Bounds;

/// Stands for an open end. No sum of real bounds comes near it.
pub(super) const OPEN: i128 = 1 << 100;
/// Two equations can pass a single unit back and forth for a long time.
const VISITS_AN_EQUATION: usize = 200;

/// One end of a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Low,
    High,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Low, Self::High];

    pub(super) fn sign(self) -> i128 {
        if self == Self::High { 1 } else { -1 }
    }

    /// The end of a term that gives this end of a sum, where it has the coefficient `by`.
    pub(super) fn times(self, by: i128) -> Self {
        if (self == Self::High) == (by > 0) { Self::High } else { Self::Low }
    }
}

#[derive(Clone)]
pub(super) enum Reason {
    Equation(u32),
    /// The unknown is this sum of others, divided by the second.
    Combination(Box<[(u32, i128)]>, i128),
    /// No whole numbers fit with the next value.
    Search,
}

#[derive(Clone)]
pub(super) struct Step {
    pub unknown: u32,
    pub side: Side,
    /// The end as it was, and the step that had set it.
    pub before: (i128, Option<u32>),
    pub reason: Reason,
}

/// The equation that no values can meet, where one is to blame.
#[derive(Clone, Copy, Debug)]
pub struct Contradiction(pub Option<usize>);

pub(super) struct Trail {
    pub equations: Vec<Vec<(u32, i8)>>,
    /// The equations that each unknown is in.
    pub uses: Vec<Vec<u32>>,
    /// Each end, and the step that set it.
    ends: Vec<[(i128, Option<u32>); 2]>,
    pub steps: Vec<Step>,
    queue: VecDeque<u32>,
    is_queued: Vec<bool>,
    /// How many terms have been looked at.
    pub work: usize,
}

impl Trail {
    pub fn new(given: &[Bounds], equations: Vec<Vec<(u32, i8)>>) -> Self {
        let mut uses = vec![Vec::new(); given.len()];
        for (equation, at) in equations.iter().zip(0..) {
            equation.iter().for_each(|&(unknown, _)| uses[unknown as usize].push(at));
        }
        let ends = |it: &Bounds| [(it.low.unwrap_or(-OPEN), None), (it.high.unwrap_or(OPEN), None)];
        let (queue, is_queued) =
            ((0..equations.len() as u32).collect(), vec![true; equations.len()]);
        Self {
            equations,
            uses,
            ends: given.iter().map(ends).collect(),
            steps: Vec::new(),
            queue,
            is_queued,
            work: 0,
        }
    }

    pub fn end(&self, unknown: u32, side: Side) -> i128 {
        self.ends[unknown as usize][side as usize].0
    }

    /// The end as it was before step `time`, and the step that had set it.
    pub fn end_before(&self, unknown: u32, side: Side, time: usize) -> (i128, Option<u32>) {
        let mut end = self.ends[unknown as usize][side as usize];
        while let Some(step) = end.1.filter(|&step| step as usize >= time) {
            end = self.steps[step as usize].before;
        }
        end
    }

    pub fn bounds(&self, unknown: u32) -> Bounds {
        let [low, high] =
            Side::BOTH.map(|side| Some(self.end(unknown, side)).filter(|it| it.abs() < OPEN / 2));
        Bounds { low, high }
    }

    pub fn is_fixed(&self, unknown: u32) -> bool {
        self.end(unknown, Side::Low) == self.end(unknown, Side::High)
    }

    /// Moves one end inwards to `value`. False if that leaves nothing.
    pub fn tighten(&mut self, unknown: u32, side: Side, value: i128, reason: Reason) -> bool {
        let end = &mut self.ends[unknown as usize][side as usize];
        if side.sign() * value < side.sign() * end.0 {
            let before = std::mem::replace(end, (value, Some(self.steps.len() as u32)));
            self.steps.push(Step { unknown, side, before, reason });
            for &equation in &self.uses[unknown as usize] {
                if !std::mem::replace(&mut self.is_queued[equation as usize], true) {
                    self.queue.push_back(equation);
                }
            }
        }
        self.end(unknown, Side::Low) <= self.end(unknown, Side::High)
    }

    pub fn undo_to(&mut self, time: usize) {
        for Step { unknown, side, before, .. } in self.steps.drain(time..).rev() {
            self.ends[unknown as usize][side as usize] = before;
        }
        self.queue.drain(..).for_each(|equation| self.is_queued[equation as usize] = false);
    }

    pub fn propagate(&mut self) -> Result<(), Contradiction> {
        for _ in 0..VISITS_AN_EQUATION * (self.equations.len() + 50) {
            let Some(at) = self.queue.pop_front() else { break };
            let equation = std::mem::take(&mut self.equations[at as usize]);
            let holds = Side::BOTH.into_iter().all(|side| self.revise(at, &equation, side));
            (self.equations[at as usize], self.is_queued[at as usize]) = (equation, false);
            if !holds {
                return Err(Contradiction(Some(at as usize)));
            }
        }
        Ok(())
    }

    /// Bounds each term by the others, with all of those at the `side` of their sum.
    fn revise(&mut self, at: u32, equation: &[(u32, i8)], side: Side) -> bool {
        let extreme = |trail: &Self, (unknown, sign): (u32, i8)| {
            i128::from(sign) * trail.end(unknown, side.times(sign.into()))
        };
        let total: i128 = equation.iter().map(|&term| extreme(self, term)).sum();
        self.work += equation.len();
        side.sign() * total >= 0
            && equation.iter().all(|&(unknown, sign)| {
                let rest = total - extreme(self, (unknown, sign));
                let (own, value) = (side.times(-i128::from(sign)), -rest * i128::from(sign));
                rest.abs() >= OPEN / 2 || self.tighten(unknown, own, value, Reason::Equation(at))
            })
    }
}
