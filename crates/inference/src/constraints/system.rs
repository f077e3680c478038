use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::constraint::{self, Constraint, Sum};
use super::elimination::Equations;
use super::propagation::propagate;
use super::ranges::Ranges;
use super::simplex;
use crate::{Bounds, Rational, combination};

/// The most operations that one question may spend on linear programs. Past it, only elimination
/// and propagation are used.
const MAX_EFFORT: usize = 20_000_000;
/// The most terms that sparse linear programs are set up for.
const MAX_SPARSE_TERMS: usize = 300_000;
/// How often elimination is tried again with the unknowns that propagation has fixed.
const ROUNDS: usize = 8;

/// Whole unknowns, with bounds on each and on signed sums of them. Every conclusion is certain.
///
/// A *goal* is a sum to be bounded, given as a coefficient for every unknown.
///
/// ```
/// use spillcheck_inference::{Bounds, Constraint, ConstraintSystem};
///
/// let all = Constraint::new(&[1, 1, 1], Bounds::exactly(120));
/// let others = Constraint::new(&[0, 1, 1], Bounds::exactly(70));
/// let system = ConstraintSystem::new(vec![Bounds::between(20, 60); 3], vec![all, others]);
/// assert_eq!(system.value(&[1, 0, 0]), Some(50));
/// assert_eq!(system.range(&[0, 1, 0]), Bounds::between(20, 50));
/// ```
#[derive(Clone)]
pub struct ConstraintSystem {
    given: Vec<Bounds>,
    constraints: Vec<Constraint>,
    /// Each distinct sum: the position of the constraint that last narrowed it, and where all its
    /// constraints together put it.
    distinct: Vec<(usize, Bounds)>,
    equations: Equations,
    narrowed: OnceCell<Option<Narrowed>>,
}

/// What propagation and elimination give together.
#[derive(Clone)]
struct Narrowed {
    unknowns: Vec<Bounds>,
    /// The equations over the unknowns that are still open, if propagation fixed any others.
    reduced: Option<Equations>,
}

impl ConstraintSystem {
    pub fn new(unknowns: Vec<Bounds>, constraints: Vec<Constraint>) -> Self {
        let (mut distinct, mut places) = (Vec::<(usize, Bounds)>::new(), BTreeMap::new());
        for (at, constraint) in constraints.iter().enumerate() {
            let place = *places.entry(&constraint.terms).or_insert(distinct.len());
            distinct.extend((place == distinct.len()).then_some((at, Bounds::ANY)));
            let (last, bounds) = distinct[place];
            distinct[place] =
                (if bounds.point().is_some() { last } else { at }, bounds.meet(constraint.bounds));
        }
        let exact = distinct.iter().filter(|(_, bounds)| bounds.point().is_some());
        let exact =
            exact.map(|&(at, bounds)| Constraint { terms: constraints[at].terms.clone(), bounds });
        let equations = Equations::new(unknowns.len(), exact.collect());
        Self { given: unknowns, constraints, distinct, equations, narrowed: OnceCell::new() }
    }

    /// The same constraints on unknowns with other bounds. Elimination is not done again.
    pub fn within(&self, unknowns: Vec<Bounds>) -> Self {
        Self { given: unknowns, narrowed: OnceCell::new(), ..self.clone() }
    }

    /// The number of unknowns.
    pub fn width(&self) -> usize {
        self.given.len()
    }

    /// As they were given.
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    /// The goal that is one unknown.
    pub fn unit(&self, at: usize) -> Vec<i8> {
        constraint::vector(&[(at as u32, 1)], self.width())
    }

    /// The value of `goal`, if the equations alone determine it.
    pub fn value(&self, goal: &[i8]) -> Option<i128> {
        self.equations.value(goal)
    }

    /// The unknowns that the equations alone determine.
    pub fn determined(&self) -> impl Iterator<Item = usize> + '_ {
        self.equations.determined().map(|(at, _)| at)
    }

    /// Weights on the constraints at these positions that add up to `goal`, if there are any. It
    /// uses the shortest run of leading ones that suffices.
    pub fn proof(&self, goal: &[i8], among: &[usize]) -> Option<Vec<(usize, Rational)>> {
        let vectors = among.iter().map(|&at| self.constraints[at].vector(self.width()));
        let weights = combination(&vectors.collect::<Vec<_>>(), goal)?;
        Some(weights.into_iter().map(|(nth, weight)| (among[nth], weight)).collect())
    }

    /// A proof of one unknown from at most `most` equations: from all the independent ones if they
    /// are few, or else from those that hold the unknown and those that lie within them.
    pub fn short_proof(&self, unknown: usize, most: usize) -> Option<Vec<(usize, Rational)>> {
        let exact = self.distinct.iter().filter(|(_, bounds)| bounds.point().is_some());
        let exact: Vec<_> = exact.map(|(at, _)| *at).collect();
        let mut among: Vec<_> = self.equations.basis().map(|nth| exact[nth]).collect();
        if among.len() > most {
            let terms = |at: usize| &self.constraints[at].terms;
            let holds = |at: &usize| {
                terms(*at).binary_search_by_key(&(unknown as u32), |term| term.0).is_ok()
            };
            among = exact.iter().copied().filter(holds).take(most + 1).collect();
            let spare = most.checked_sub(among.len())?;
            let mut is_near = vec![false; self.width()];
            among.iter().flat_map(|&at| terms(at)).for_each(|&(at, _)| is_near[at as usize] = true);
            let is_within =
                |at: &usize| !holds(at) && terms(*at).iter().all(|&(at, _)| is_near[at as usize]);
            among.extend(exact.iter().copied().filter(is_within).take(spare));
        }
        self.proof(&self.unit(unknown), &among)
    }

    /// Whether elimination and propagation find no contradiction.
    pub fn is_consistent(&self) -> bool {
        self.narrowed().is_some()
    }

    /// What elimination and propagation say of each unknown. Constraints that contradict each
    /// other say nothing, here and in every bound below.
    pub fn unknowns(&self) -> &[Bounds] {
        self.narrowed().map_or(&self.given, |narrowed| &narrowed.unknowns)
    }

    /// As `unknowns`, tightened by linear programs if those are few and small enough.
    pub fn tightest_unknowns(&self) -> Vec<Bounds> {
        match self.affords(2 * self.width()) {
            true => (0..self.width()).map(|at| self.range(&self.unit(at))).collect(),
            false => self.unknowns().to_vec(),
        }
    }

    /// The same unknowns in the solver for sparse systems, unless they do not suit it.
    pub fn sparse(&self) -> Option<Ranges> {
        let (sums, unknowns) = (self.sums(), self.unknowns());
        let terms = || sums.iter().flat_map(|it| it.0);
        (terms().count() <= MAX_SPARSE_TERMS && terms().all(|it| it.1.abs() == 1)).then_some(())?;
        let total = |&(terms, bounds): &Sum| {
            let parts = terms.iter().map(|&(at, sign)| unknowns[at as usize].times(sign.into()));
            parts.fold(Bounds::exactly(0), Bounds::plus).meet(bounds)
        };
        let given: Vec<_> = unknowns.iter().copied().chain(sums.iter().map(total)).collect();
        let fits =
            |it: &Bounds| it.ends().is_some_and(|(low, high)| low.abs().max(high.abs()) < 1 << 50);
        let equations =
            sums.iter().zip(self.width() as u32..).map(|(sum, own)| [sum.0, &[(own, -1)]].concat());
        given.iter().all(fits).then(|| Ranges::new(&given, equations.collect()).ok())?
    }

    /// Whether this many linear programs are few and small enough to solve.
    pub fn affords(&self, programs: usize) -> bool {
        let (sums, width) = (self.distinct.len(), self.width());
        [sums, width, sums.min(width)].into_iter().fold(programs, usize::saturating_mul)
            <= MAX_EFFORT
    }

    /// Where `goal` certainly lies, by every means that is affordable.
    pub fn range(&self, goal: &[i8]) -> Bounds {
        match self.value(goal).map_or_else(|| self.rough(goal), Bounds::exactly) {
            rough if rough.point().is_some() || !self.affords(2) => rough,
            _ => {
                let negated: Vec<_> = goal.iter().map(|entry| -entry).collect();
                self.maximum(goal).meet(self.maximum(&negated).times(-1))
            }
        }
    }

    /// Where `goal` certainly lies, with no linear program.
    pub fn rough(&self, goal: &[i8]) -> Bounds {
        let unknowns = self.unknowns();
        let part = |keep: fn(&Bounds) -> bool| {
            let terms = unknowns.iter().zip(goal).filter(|(bounds, _)| keep(bounds));
            terms.fold(Bounds::exactly(0), |sum, (bounds, &by)| sum.plus(bounds.times(by.into())))
        };
        let solved = self.narrowed().and_then(|narrowed| {
            let open = unknowns
                .iter()
                .zip(goal)
                .map(|(it, &by)| if it.point().is_none() { by } else { 0 });
            narrowed.reduced.as_ref()?.value(&open.collect::<Vec<_>>())
        });
        let open = solved.map_or_else(|| part(|it| it.point().is_none()), Bounds::exactly);
        part(|it| it.point().is_some()).plus(open)
    }

    /// As `range`, by one linear program, which works out only the upper end in full.
    pub fn maximum(&self, goal: &[i8]) -> Bounds {
        let sums = if self.is_consistent() { self.sums() } else { Vec::new() };
        simplex::maximum(self.unknowns(), &sums, goal).meet(self.rough(goal))
    }

    /// Each distinct sum, and where its constraints put it.
    pub fn sums(&self) -> Vec<Sum<'_>> {
        self.distinct.iter().map(|&(at, bounds)| (&*self.constraints[at].terms, bounds)).collect()
    }

    /// The sums that inequalities have closed in on, and that no constraint states outright.
    pub(super) fn closed_sums(&self) -> impl Iterator<Item = Sum<'_>> {
        let is_closed = |(at, bounds): &&(usize, Bounds)| {
            bounds.point().is_some() && self.constraints[*at].bounds != *bounds
        };
        self.distinct
            .iter()
            .filter(is_closed)
            .map(|&(at, bounds)| (&*self.constraints[at].terms, bounds))
    }

    fn narrowed(&self) -> Option<&Narrowed> {
        self.narrowed.get_or_init(|| self.narrow()).as_ref()
    }

    fn narrow(&self) -> Option<Narrowed> {
        let (mut unknowns, sums, mut reduced) = (self.given.clone(), self.sums(), None);
        let is_fixed = |unknowns: &[Bounds], at: u32| unknowns[at as usize].point().is_some();
        let exact = || sums.iter().filter(|(_, bounds)| bounds.point().is_some());
        let mut is_eliminated = vec![false; self.width()];
        for _ in 0..ROUNDS {
            let equations =
                Some(reduced.as_ref().unwrap_or(&self.equations)).filter(|it| it.agree())?;
            for (at, value) in equations.determined() {
                unknowns[at] = Bounds::exactly(value.filter(|&it| unknowns[at].contains(it))?);
                is_eliminated[at] = true;
            }
            propagate(&mut unknowns, &sums)?;
            let mut terms = exact().flat_map(|(terms, _)| *terms);
            if !terms.any(|&(at, _)| is_fixed(&unknowns, at) && !is_eliminated[at as usize]) {
                break;
            }
            let substituted = exact().filter_map(|&(terms, total)| {
                let (fixed, terms): (Vec<_>, _) =
                    terms.iter().partition(|(at, _)| is_fixed(&unknowns, *at));
                let known =
                    fixed.iter().map(|&(at, sign)| unknowns[at as usize].times(sign.into()));
                let bounds = known.fold(total, Bounds::minus);
                bounds.point().map(|_| Constraint { terms, bounds })
            });
            reduced = Some(Equations::new(self.width(), substituted.collect()));
            is_eliminated = unknowns.iter().map(|it| it.point().is_some()).collect();
        }
        Some(Narrowed { unknowns, reduced })
    }
}
