//! Small groups for an attacker who is told no rows: conjunctions whose sizes follow from the
//! background, with the public columns taken to be independent within a stratum.

use std::sync::Arc;

use spillcheck_protocol::{Bin, Briefing, Filter, Histogram, Name, Operator, Predicate};
use spillcheck_table::{Column, OrderBy};

use super::class::Class;
use crate::adaptive::model::Population;
use crate::plan::{FilterPlanner, compare};

const MAX_CLASSES: usize = 160;
/// The number of rows to assume with no background, unless a column has more values.
const USUAL_ROWS: usize = 1000;

/// About how many rows a game has.
pub(super) fn expected_rows(briefing: &Briefing) -> usize {
    let widest =
        || briefing.domains.iter().map(|(_, codes)| codes.len()).fold(USUAL_ROWS, usize::max);
    briefing.terms.background.as_ref().map_or_else(widest, |background| background.rows)
}

/// Disjoint groups of about a third of `size` people each: from `strata` in that order, or with
/// none of those that a filter can name, from everyone.
pub(super) fn estimated_classes(
    planner: &FilterPlanner,
    populations: &[Population],
    prior: usize,
    strata: &[usize],
    size: usize,
) -> Vec<Vec<Arc<Class>>> {
    let everyone = expected_rows(planner.briefing) as f64;
    let named = strata.iter().filter_map(|&at| {
        let stratum = &populations[prior].model.strata[at];
        Some((
            planner.rewrite(stratum.filter.clone())?,
            stratum.share * everyone,
            Some((prior, at)),
        ))
    });
    let mut wholes: Vec<_> = named.take(MAX_CLASSES / 4).collect();
    wholes.extend(wholes.is_empty().then(|| (Filter::default(), everyone, None)));
    let mut classes = Vec::new();
    for (filter, rows, stratum) in wholes {
        let (mut parts, columns) = (Vec::new(), Vec::from_iter(planner.filter_columns()));
        divide(planner, &columns, (filter, rows), (size as f64 / 3.0).max(1.0), &mut parts);
        let class = |(filter, rows): (Filter, f64)| {
            Class::estimated(filter, rows.round() as usize, stratum, populations)
        };
        classes.extend(
            parts.into_iter().map(class).filter(|it| it.rows > 0).map(|it| vec![Arc::new(it)]),
        );
        if classes.len() >= MAX_CLASSES {
            break;
        }
    }
    classes.order_by_key(|classes| classes[0].people.max(size));
    classes
}

/// Cuts a group by each column in turn, until its parts have about `wanted` rows.
fn divide(
    planner: &FilterPlanner,
    columns: &[&Column],
    (filter, rows): (Filter, f64),
    wanted: f64,
    parts: &mut Vec<(Filter, f64)>,
) {
    let Some((column, later)) = columns.split_first().filter(|_| rows > 1.5 * wanted) else {
        return parts.push((filter, rows));
    };
    let allowed = ranges(&filter, planner, column.name());
    let marginal = marginal(planner, column);
    let share = |(low, high): (i128, i128)| -> f64 {
        allowed.iter().map(|own| marginal.chance(own.0.max(low), own.1.min(high))).sum()
    };
    let (whole, cuts) = (share((i128::MIN, i128::MAX)), planner.cuts(column));
    let is_bucketed = planner.spec().edges(column.name()).is_some();
    let (mut first, mut held) = (0, 0.0);
    for (at, &code) in cuts.iter().enumerate().filter(|_| whole > 0.0) {
        let next = cuts.get(at + 1).copied();
        held += rows * share((code, next.map_or(i128::MAX, |next| next - 1))) / whole;
        if parts.len() >= MAX_CLASSES {
            return;
        }
        if held >= 0.99 * wanted || next.is_none() {
            let below = next.map(|next| compare(column, Operator::Lt, next)).unwrap_or_default();
            let test = match first == at && !is_bucketed {
                true => compare(column, Operator::Eq, code),
                false => compare(column, Operator::Ge, cuts[first]).and(below),
            };
            if let Some(test) = planner.rewrite(test) {
                divide(planner, later, (filter.clone().and(test), held), wanted, parts);
            }
            (first, held) = (at + 1, 0.0);
        }
    }
}

/// The codes of `column` that `filter` lets through, as far as its plain conditions show.
fn ranges(filter: &Filter, planner: &FilterPlanner, column: &Name) -> Vec<(i128, i128)> {
    let parts = match Predicate::bind(filter, &planner.table) {
        Ok(Predicate::All(parts)) => parts,
        bound => Vec::from_iter(bound),
    };
    let own = parts.iter().find_map(|part| match part {
        Predicate::Is(name, condition) if name == column => Some(condition.ranges().to_vec()),
        _ => None,
    });
    own.unwrap_or(vec![(i128::MIN, i128::MAX)])
}

/// From the background, or else with every value equally likely.
fn marginal(planner: &FilterPlanner, column: &Column) -> Histogram {
    let told = planner.spec().background.iter().flat_map(|background| &background.public);
    let told = told.into_iter().find(|(name, _)| name == column.name());
    told.map(|(_, marginal)| marginal.clone()).unwrap_or_else(|| {
        let domain = planner.briefing.domain(column.name());
        let bin = |codes: &[i128]| Bin {
            low: codes[0],
            high: codes[codes.len() - 1],
            share: codes.len() as f64,
        };
        Histogram::new(domain.chunks(domain.len().div_ceil(64).max(1)).map(bin))
    })
}
