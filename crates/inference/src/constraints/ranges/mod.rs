//! The range of every unknown in a large sparse system, in whole numbers.
//!
//! Propagation comes first. Each end that a walk among the solutions does not meet then gets a linear
//! program, and if whole numbers may not reach that, a search. An end is the tightest once a solution meets it.

mod change;
mod component;
mod relaxation;
mod repair;
mod search;
mod trail;
mod walk;

use component::Component;
use trail::{Reason, Trail};

use crate::Bounds;
pub use change::{Leeway, cheapest_change};
pub use component::Goal;
pub use trail::{Contradiction, Side};

/// Whole unknowns under equations that each add some, take others away, and come to 0.
///
/// ```
/// use spillcheck_inference::{Bounds, Goal, Ranges};
///
/// // Three unknowns, any two of which add up to 1. A half each would do, but no whole numbers will.
/// let mut given = vec![Bounds::at_least(0); 3];
/// given.push(Bounds::exactly(1));
/// let pairs = [(0, 1), (1, 2), (0, 2)].map(|(a, b)| vec![(a, 1), (b, 1), (3, -1)]);
/// let mut ranges = Ranges::new(&given, pairs.into()).unwrap();
/// assert_eq!(ranges.bounds(0), Bounds::between(0, 1));
/// assert!(ranges.tighten(&[true; 4], Goal::Ends, 100_000, &|| {}).is_err());
/// ```
pub struct Ranges {
    trail: Trail,
    /// For each unknown that was open: whether both ends are met, how far apart the values that it was
    /// seen to have lie, and its value in one solution.
    found: Vec<Option<(bool, i128, Option<i128>)>>,
    start: Option<Vec<i128>>,
}

/// How one end of a range follows from other ends.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Derivation {
    pub unknown: usize,
    pub side: Side,
    pub end: i128,
    /// They add up to the unknown. Empty where every other value was tried, and did not fit.
    pub terms: Vec<Term>,
    pub denominator: i128,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Term {
    pub unknown: usize,
    pub coefficient: i128,
    /// The end of it that was used.
    pub side: Side,
    pub end: i128,
    /// Whether it had only that value left by then.
    pub is_fixed: bool,
    /// The step that derived that end, unless it was given.
    pub step: Option<usize>,
}

impl Ranges {
    /// With what propagation alone shows. No bound may be larger than 2^60.
    pub fn new(given: &[Bounds], equations: Vec<Vec<(u32, i8)>>) -> Result<Self, Contradiction> {
        let mut trail = Trail::new(given, equations);
        trail.propagate()?;
        Ok(Self { trail, found: vec![None; given.len()], start: None })
    }

    /// Walks may start from these values, one for each unknown, wherever they are a solution.
    pub fn start_from(&mut self, values: Vec<i128>) {
        self.start = Some(values);
    }

    /// Tightens the `wanted` unknowns, and calls `done` for each that was open. `effort` is
    /// roughly the number of terms that may be looked at.
    pub fn tighten(
        &mut self,
        wanted: &[bool],
        goal: Goal,
        mut effort: usize,
        done: &dyn Fn(),
    ) -> Result<(), Contradiction> {
        for mut part in Component::all(&self.trail) {
            self.start.iter().for_each(|values| part.start_from(&self.trail, values));
            part.tighten(&mut self.trail, (wanted, goal), &mut effort, done)?;
            for (place, &unknown) in part.unknowns.iter().enumerate() {
                let is_met = Side::BOTH.iter().all(|&side| part.is_met(&self.trail, place, side));
                let [least, most] = part.seen[place];
                self.found[unknown as usize] = Some((
                    is_met,
                    most.saturating_sub(least).max(0),
                    part.solution.as_ref().map(|it| it[place]),
                ));
            }
        }
        Ok(())
    }

    /// Where the unknown certainly lies.
    pub fn bounds(&self, unknown: usize) -> Bounds {
        self.trail.bounds(unknown as u32)
    }

    /// Whether no narrower range would hold.
    pub fn is_tightest(&self, unknown: usize) -> bool {
        self.trail.is_fixed(unknown as u32) || self.found[unknown].is_some_and(|it| it.0)
    }

    /// How far apart its values lie in the solutions that were found.
    pub fn spread(&self, unknown: usize) -> i128 {
        self.found[unknown].map_or(0, |it| it.1)
    }

    /// Its value in one solution, if any was found for its part.
    pub fn example(&self, unknown: usize) -> Option<i128> {
        self.bounds(unknown).point().or(self.found[unknown]?.2)
    }

    /// The step that set an end, unless it is as it was given.
    pub fn last_step(&self, unknown: usize, side: Side) -> Option<usize> {
        self.trail.end_before(unknown as u32, side, usize::MAX).1.map(|step| step as usize)
    }

    pub fn derivation(&self, step: usize) -> Derivation {
        let (trail, trail::Step { unknown, side, reason, .. }) =
            (&self.trail, &self.trail.steps[step]);
        let (terms, denominator) = match reason {
            Reason::Equation(at) => {
                let (own, others): (Vec<_>, Vec<_>) =
                    trail.equations[*at as usize].iter().partition(|(it, _)| it == unknown);
                let term = |&(it, sign): &(u32, i8)| {
                    (it, -i128::from(sign * own.first().map_or(1, |own: &(u32, i8)| own.1)))
                };
                (others.iter().map(term).collect(), 1)
            }
            Reason::Combination(terms, denominator) => (terms.to_vec(), *denominator),
            Reason::Search => (Vec::new(), 1),
        };
        let term = |(unknown, coefficient): (u32, i128)| {
            let side = side.times(coefficient);
            let [low, high] = Side::BOTH.map(|side| trail.end_before(unknown, side, step).0);
            let (end, step) = trail.end_before(unknown, side, step);
            Term {
                is_fixed: low == high,
                unknown: unknown as usize,
                coefficient,
                side,
                end,
                step: step.map(|it| it as usize),
            }
        };
        let end = trail.end_before(*unknown, *side, step + 1).0;
        Derivation {
            unknown: *unknown as usize,
            side: *side,
            end,
            terms: terms.into_iter().map(term).collect(),
            denominator,
        }
    }
}
