//! Replies as bounds on sums of unknowns.

use spillcheck_inference::{Bounds, Program, Span};
use spillcheck_table::Value;

use crate::answers::{Asked, Part};

/// The most operations that one question may spend on linear programs. Past it, only
/// elimination and propagation are used.
const MAX_EFFORT: usize = 20_000_000;

/// Which replies a system is made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sift {
    /// Those that bound something.
    Certain,
    /// Those that are a number with noise on it.
    Noisy,
}

impl Sift {
    pub fn keeps(self, part: &Part, bounds: Bounds) -> bool {
        match self {
            Self::Certain => bounds != Bounds::ANY,
            Self::Noisy => !part.zeroed && matches!(part.released, Some(Value::Number(_))),
        }
    }
}

/// The unknowns that `vector` marks add up to something within `bounds`.
pub(super) struct Fact<'a> {
    pub vector: Vec<i8>,
    pub bounds: Bounds,
    pub source: Source<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// The attacker knew it before asking.
    Briefing,
    /// The aggregate of this part is that sum, plus what the attacker knows.
    Answer(&'a Asked<'a>, &'a Part),
    /// It follows from a reply less directly.
    Inference,
}

/// The secret's code is `offset + times / divisor` of the sum that `vector` marks.
pub(super) struct Goal {
    pub vector: Vec<i8>,
    pub offset: i128,
    pub times: i128,
    pub divisor: i128,
}

/// The span of the facts that are equations.
pub(super) fn span(facts: &[Fact]) -> Span {
    Span::of(facts.iter().filter(|fact| fact.bounds.point().is_some()).map(|fact| &fact.vector))
}

/// The facts with bounds propagated; `None` if they conflict. `truth` is read only for unknowns
/// that the equations determine, to save solving for them.
pub(super) fn program(
    facts: &[Fact],
    span: &Span,
    mut unknowns: Vec<Bounds>,
    truth: impl Fn(usize) -> i128,
) -> Option<Program> {
    span.determined().for_each(|at| unknowns[at] = Bounds::exactly(truth(at)));
    Program::new(unknowns, facts.iter().map(|fact| (fact.vector.as_slice(), fact.bounds)))
}

/// Whether this many linear programs are few and small enough to solve.
pub(super) fn affords(program: &Program, runs: usize) -> bool {
    program.effort().saturating_mul(runs) <= MAX_EFFORT
}

pub(super) fn unit(width: usize, at: usize) -> Vec<i8> {
    (0..width).map(|other| (other == at).into()).collect()
}
