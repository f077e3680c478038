//! Goes from one solution to another, by moving one unknown and mending each equation that breaks.
//!
//! It proves nothing, but shows most values to be possible far sooner than a linear program does.

use std::collections::HashMap;

use super::trail::{Side, Trail};
use crate::{Key, Rng};

/// The steps that a try may take.
const STEPS: usize = 300;

pub(super) struct Walk {
    pub values: Vec<i128>,
    /// The terms that have been looked at.
    pub work: usize,
    /// An unknown with no more room than this mends no equation, since it would keep a move short.
    pub least_room: i128,
    unknowns: Vec<u32>,
    /// By places in the part: each equation's terms, and each unknown's equations.
    terms: Vec<Vec<(usize, i8)>>,
    uses: Vec<Vec<(usize, i8)>>,
    most_uses: usize,
    /// The move in hand: each unknown's step, those that have one, and how far each equation is out.
    steps: Vec<i8>,
    moved: Vec<usize>,
    gaps: Vec<i32>,
    broken: Vec<usize>,
    rng: Rng,
}

impl Walk {
    pub fn new(trail: &Trail, unknowns: &[u32], equations: &[u32], values: Vec<i128>) -> Self {
        let places: HashMap<_, _> = unknowns.iter().zip(0..).collect();
        let own = |&at: &u32| {
            Vec::from_iter(
                trail.equations[at as usize]
                    .iter()
                    .filter_map(|(it, sign)| Some((*places.get(it)?, *sign))),
            )
        };
        let (terms, mut uses): (Vec<Vec<(usize, i8)>>, _) =
            (equations.iter().map(own).collect(), vec![Vec::new(); unknowns.len()]);
        for (at, terms) in terms.iter().enumerate() {
            terms.iter().for_each(|&(place, sign)| uses[place].push((at, sign)));
        }
        let (steps, gaps, rng) =
            (vec![0; values.len()], vec![0; terms.len()], Key::from_seed(0).rng());
        let most_uses = uses.iter().map(Vec::len).max().unwrap_or(0).max(1);
        Self {
            values,
            most_uses,
            work: 0,
            least_room: 0,
            unknowns: unknowns.into(),
            terms,
            uses,
            steps,
            moved: Vec::new(),
            gaps,
            broken: Vec::new(),
            rng,
        }
    }

    /// Moves the unknown at `place` towards `side`, all or else half as far as one move goes. Gives the places that
    /// moved, or nothing if no move was found.
    pub fn push(&mut self, trail: &Trail, place: usize, side: Side, is_whole: bool) -> Vec<usize> {
        let step = side.sign() as i8;
        if self.room(trail, place, step) == 0 {
            return Vec::new();
        }
        self.take(place, step);
        // The shortest moves in a table are the corners of a box, and are looked for first.
        let corners = 1 << self.most_uses.min(8);
        let is_found = [corners, 2 * corners + 16]
            .into_iter()
            .any(|longest| self.mend(trail, longest, &mut { STEPS }));
        let moved = if is_found { self.moved.clone() } else { Vec::new() };
        let times = moved.iter().map(|&it| self.room(trail, it, self.steps[it])).min().unwrap_or(0);
        let times = if is_whole { times } else { (times + 1) / 2 };
        moved.iter().for_each(|&it| self.values[it] += times * i128::from(self.steps[it]));
        while !self.moved.is_empty() {
            self.take_back();
        }
        moved
    }

    /// A random unknown that a few equations tie to `place`, and a random side.
    pub fn neighbour(&mut self, mut place: usize) -> (usize, Side) {
        for _ in 0..=self.rng.index(self.most_uses) {
            let terms = &self.terms[self.uses[place][self.rng.index(self.uses[place].len())].0];
            place = terms[self.rng.index(terms.len())].0;
        }
        (place, Side::BOTH[self.rng.index(2)])
    }

    /// An unknown with no end is taken no further than keeps every sum exact.
    fn room(&self, trail: &Trail, place: usize, step: i8) -> i128 {
        let side = if step > 0 { Side::High } else { Side::Low };
        ((trail.end(self.unknowns[place], side) - self.values[place]) * side.sign())
            .clamp(0, 1 << 40)
    }

    fn mend(&mut self, trail: &Trail, longest: usize, left: &mut usize) -> bool {
        // No step mends more equations than its unknown is in.
        if self.moved.len() + self.broken.len().div_ceil(self.most_uses) > longest {
            return false;
        }
        let Some(&at) = self.broken.iter().min_by_key(|&&at| self.choices(trail, at).count())
        else {
            return true;
        };
        let mut choices: Vec<_> = self.choices(trail, at).collect();
        self.work += self.broken.iter().map(|&at| self.terms[at].len()).sum::<usize>();
        let (uses, gaps, rng) = (&self.uses, &self.gaps, &mut self.rng);
        choices.sort_by_cached_key(|&(place, step)| {
            let change = |&(at, sign): &(usize, i8)| {
                (gaps[at] + i32::from(sign * step)).abs() - gaps[at].abs()
            };
            (uses[place].iter().map(change).sum::<i32>(), rng.index(1 << 16))
        });
        for (place, step) in choices {
            let Some(rest) = left.checked_sub(1) else { break };
            *left = rest;
            self.take(place, step);
            if self.mend(trail, longest, left) {
                return true;
            }
            self.take_back();
        }
        false
    }

    /// The steps that would bring an equation closer.
    fn choices(&self, trail: &Trail, at: usize) -> impl Iterator<Item = (usize, i8)> {
        let steps = self.terms[at]
            .iter()
            .map(move |&(place, sign)| (place, -sign * self.gaps[at].signum() as i8));
        steps.filter(|&(place, step)| {
            self.steps[place] == 0 && self.room(trail, place, step) > self.least_room
        })
    }

    fn take(&mut self, place: usize, step: i8) {
        self.steps[place] = step;
        self.moved.push(place);
        self.shift(place, step);
    }

    fn take_back(&mut self) {
        if let Some(place) = self.moved.pop() {
            let step = std::mem::take(&mut self.steps[place]);
            self.shift(place, -step);
        }
    }

    fn shift(&mut self, place: usize, step: i8) {
        for &(at, sign) in &self.uses[place] {
            self.broken.extend((self.gaps[at] == 0).then_some(at));
            self.gaps[at] += i32::from(sign * step);
        }
        self.broken.retain(|&at| self.gaps[at] != 0);
    }
}
