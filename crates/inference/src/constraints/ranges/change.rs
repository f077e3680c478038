//! The cheapest way to move one unknown while the equations still hold.

use std::collections::BTreeMap;

use microlp::{ComparisonOp, OptimizationDirection, Problem};

/// What a free step costs, so that no more unknowns move than must.
const SLIGHT: f64 = 0.01;

/// How far an unknown may go down and up: first for nothing, and then further at a price.
#[derive(Clone, Copy, Debug)]
pub struct Leeway {
    pub free: [f64; 2],
    pub paid: [f64; 2],
    /// Of each paid step.
    pub price: f64,
}

/// The unknowns that move, and how far, when `target` moves by `amount`. Those with no `leeway`
/// stay. `equations` must hold every one that an unknown with leeway is in.
pub fn cheapest_change<'a>(
    leeway: &BTreeMap<u32, Leeway>,
    equations: impl Iterator<Item = &'a [(u32, i8)]>,
    (target, amount): (u32, f64),
) -> Option<Vec<(u32, f64)>> {
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let mut steps = |it: &Leeway| {
        let kinds = [(it.free, SLIGHT), (it.paid, it.price)].into_iter();
        let each = kinds.flat_map(|([down, up], cost)| [(down, cost, -1.0), (up, cost, 1.0)]);
        Vec::from_iter(
            each.filter(|it| it.0 > 0.0)
                .map(|(most, cost, sign)| (problem.add_var(cost, (0.0, most)), sign)),
        )
    };
    let steps: BTreeMap<_, _> = leeway.iter().map(|(&unknown, it)| (unknown, steps(it))).collect();
    problem.add_constraint(
        steps.get(&target).filter(|it| !it.is_empty())?,
        ComparisonOp::Eq,
        amount,
    );
    for equation in equations {
        let terms = equation
            .iter()
            .filter_map(|(unknown, sign)| Some((steps.get(unknown)?, f64::from(*sign))));
        let terms: Vec<_> = terms
            .flat_map(|(own, sign)| own.iter().map(move |&(it, by)| (it, by * sign)))
            .collect();
        if !terms.is_empty() {
            problem.add_constraint(terms, ComparisonOp::Eq, 0.0);
        }
    }
    let solution = problem.solve().ok()?.into_solution().ok()?;
    let moved = steps.iter().map(|(&unknown, own)| {
        (unknown, own.iter().map(|&(it, by)| by * solution.var_value(it)).sum::<f64>())
    });
    Some(moved.filter(|(_, change)| change.abs() > 1e-6).collect())
}
