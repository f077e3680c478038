//! The linear program of one connected part. The solver only proposes: its points are checked, and
//! its duals are turned into bounds in exact arithmetic.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use microlp::{
    ComparisonOp, Constraint, Error, OptimizationDirection, Problem, Solution, Variable,
};

use super::trail::{Contradiction, OPEN, Reason, Side, Trail};

/// Duals are multiples of one over this, which makes the usual fractions exact.
const DENOMINATOR: i128 = 720_720 << 4;
/// A part with more equations is not solved, since its first solution alone could take minutes.
const MAX_EQUATIONS: usize = 3000;
/// The simplex method can stall, and has no limit on its steps. A range is then only left wider.
const LONGEST: Duration = Duration::from_secs(4);

pub(super) struct Relaxation {
    variables: Vec<Variable>,
    /// Each equation, by its position among all.
    rows: Vec<(u32, Constraint)>,
    /// The last solution, and the variable of its objective.
    warm: Option<(Solution, Option<Variable>)>,
    /// An unknown that can pass this is taken to have no end.
    pub far: f64,
}

impl Relaxation {
    pub fn new(trail: &Trail, unknowns: &[u32], equations: &[u32]) -> Result<Self, Contradiction> {
        let terms = |at: &u32| &trail.equations[*at as usize];
        let ends = equations
            .iter()
            .flat_map(terms)
            .flat_map(|&(it, _)| Side::BOTH.map(|side| trail.end(it, side).abs()));
        let far = ends.filter(|&end| end < OPEN / 2).sum::<i128>() as f64 + 2.0;
        let mut problem = Problem::new(OptimizationDirection::Maximize);
        problem.set_time_limit(LONGEST);
        let limits = |&it: &u32| {
            Side::BOTH.map(|side| (trail.end(it, side) as f64).clamp(-4.0 * far, 4.0 * far)).into()
        };
        let variables: Vec<_> =
            unknowns.iter().map(|it| problem.add_var(0.0, limits(it))).collect();
        let places: HashMap<_, _> = unknowns.iter().zip(&variables).collect();
        let mut row = |at: &u32| {
            let open = terms(at)
                .iter()
                .filter_map(|(it, sign)| Some((**places.get(it)?, f64::from(*sign))));
            let fixed = terms(at).iter().filter(|(it, _)| !places.contains_key(it));
            let rest: i128 =
                fixed.map(|&(it, sign)| i128::from(sign) * trail.end(it, Side::Low)).sum();
            (*at, problem.add_constraint(open, ComparisonOp::Eq, -rest as f64))
        };
        let rows = equations.iter().map(&mut row).collect();
        let warm = match (equations.len() <= MAX_EQUATIONS).then(|| problem.solve()) {
            Some(Err(Error::Infeasible)) => return Err(Contradiction(None)),
            outcome => {
                outcome.and_then(Result::ok).and_then(|it| Some((it.into_solution().ok()?, None)))
            }
        };
        Ok(Self { variables, rows, warm, far })
    }

    pub fn is_solved(&self) -> bool {
        self.warm.is_some()
    }

    /// The pivots that led to the last solution.
    pub fn pivots(&self) -> usize {
        self.warm.as_ref().map_or(0, |(solution, _)| solution.stats().lp_iterations as usize)
    }

    /// The last solution.
    pub fn point(&self) -> Option<Vec<f64>> {
        let (solution, _) = self.warm.as_ref()?;
        Some(self.variables.iter().map(|&it| solution.var_value(it)).collect())
    }

    /// Takes the unknown at `place` as far as it goes. After a failure, there is no solution.
    pub fn push(&mut self, place: usize, side: Side) {
        let variable = self.variables[place];
        self.warm = self.warm.take().and_then(|(solution, last)| {
            let set = |solution: Solution, it, by| {
                solution.set_obj_coeff(it, by).ok()?.into_solution().ok()
            };
            let solution = last
                .filter(|&it| it != variable)
                .into_iter()
                .try_fold(solution, |solution, it| set(solution, it, 0.0))?;
            Some((set(solution, variable, side.sign() as f64)?, Some(variable)))
        });
    }

    /// The end of `unknown` that the duals of the last `push` prove, with the proof.
    pub fn proved(&self, trail: &Trail, unknown: u32, side: Side) -> Option<(i128, Reason)> {
        let (solution, _) = self.warm.as_ref()?;
        // Any multiples of the equations may be taken from the unknown, and leave its value as it is.
        let mut terms = BTreeMap::from([(unknown, DENOMINATOR)]);
        for &(at, row) in &self.rows {
            let weight =
                side.sign() * i128::from((solution.dual(row)? * DENOMINATOR as f64).round() as i64);
            for &(it, sign) in trail.equations[at as usize].iter().filter(|_| weight != 0) {
                *terms.entry(it).or_default() -= weight * i128::from(sign);
            }
        }
        terms.retain(|_, by| *by != 0);
        let term = |(&it, &by): (&u32, &i128)| {
            Some(trail.end(it, side.times(by))).filter(|end| end.abs() < OPEN / 2)?.checked_mul(by)
        };
        let total = terms.iter().try_fold(0i128, |sum, it| sum.checked_add(term(it)?))?;
        let end = side.sign() * (side.sign() * total).div_euclid(DENOMINATOR);
        Some((end, Reason::Combination(terms.into_iter().collect(), DENOMINATOR)))
    }
}
