//! Inclusion and exclusion, for when no rows are known and no filter leaves out just the target.
//!
//! "Has the target's value" is a wide test less a narrow one, such as everyone less `ne`. Multiplied
//! out over k columns, that gives 2^k large sets whose signed totals leave only the target.

use std::cmp::Reverse;

use spillcheck_protocol::{Filter, Operator};
use spillcheck_table::{Column, OrderBy};

use crate::channel::Fallible;
use crate::infer::{Session, Total};
use crate::plan::{FilterPlanner, Group};

/// The most columns to multiply out.
const MAX_COLUMNS: usize = 10;
/// How many choices of columns to try with all the others fixed.
const TRIES: usize = 3;

/// The ways that the policy allows to select the target's value of one column.
struct Factor {
    direct: Option<Group>,
    /// The narrow test, then the wide one.
    sides: Option<[Group; 2]>,
}

/// Returns whether it found the goal's total.
pub(super) fn attack(session: &mut Session) -> Fallible<bool> {
    let (planner, goal) = (session.planner, session.goal);
    let is_one_row = goal.rows.len() == 1 && planner.spec().secret.counted().is_none();
    // A mean is no total without the size of its set.
    let gives_totals = session.total_query().is_some_and(|query| !query.is_mean());
    let Some(row) = goal.rows.first().filter(|_| is_one_row && gives_totals) else {
        return Ok(false);
    };
    let mut factors: Vec<_> =
        planner.filter_columns().map(|column| factor(planner, column, row)).collect();
    factors.order_by_key(|factor| (factor.sides.is_none(), factor.direct.is_some()));
    let open = factors.iter().filter(|factor| factor.sides.is_some()).count().min(MAX_COLUMNS);
    // Bit n of `split` multiplies out factor n, and bit n of `wide` takes its wide side.
    let term = |split: usize, wide: usize, fixed: bool| {
        let tests = factors.iter().enumerate().filter_map(|(at, factor)| {
            match at < open && split >> at & 1 == 1 {
                true => Some(&factor.sides.as_ref()?[wide >> at & 1]),
                false => factor.direct.as_ref().filter(|_| fixed),
            }
        });
        tests.fold(planner.everyone(), |all, test| all.and(test))
    };
    let mut tried = Vec::new();
    for turn in 0..=TRIES {
        let Some(affordable) = session.spare().checked_ilog2() else { break };
        let width = affordable.min(open as u32);
        // The last try assumes that the most identifying columns are enough.
        let fixed = turn < TRIES;
        let unfixed = |split: usize| {
            (0..open).filter(|&at| factors[at].direct.is_none() && split >> at & 1 == 0).count()
        };
        let splits = (1..1usize << open)
            .filter(|split| split.count_ones() == width && !tried.contains(&(*split, fixed)));
        let size = |split| if fixed { term(split, 0, true).rows.len() } else { 0 };
        let Some(split) = splits.min_by_key(|&split| (unfixed(split), Reverse(size(split)))) else {
            continue;
        };
        tried.push((split, fixed));
        // The smallest set comes first, so that a plan that will be refused costs one request.
        let terms = (0..=split).filter(|wide| wide & !split == 0).map(|wide| {
            let sign = if (split ^ wide).count_ones().is_multiple_of(2) { 1 } else { -1 };
            (sign, term(split, wide, fixed))
        });
        if let Some(total) = add_up(session, terms, width)?
            && session.record_goal(total)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The signed total of 2^`width` sets, unless one is refused or their noise would be too large.
fn add_up(
    session: &mut Session,
    terms: impl Iterator<Item = (i128, Group)>,
    width: u32,
) -> Fallible<Option<Total>> {
    let mut sum = Total { total: 0, variance: 0.0 };
    let reach = session.goal.prior.reach() as f64 + 1.0;
    for (sign, group) in terms {
        let Some(Total { total, variance }) = session.peek(&group)? else {
            return Ok(None);
        };
        if variance * f64::from(1 << width) > 16.0 * reach * reach {
            return Ok(None);
        }
        sum = Total { total: sum.total + sign * total, variance: sum.variance + variance };
    }
    Ok(Some(sum))
}

fn factor(planner: &FilterPlanner, column: &Column, row: usize) -> Factor {
    let test = |operator| Filter::test(column.name(), operator, column.value(row));
    let sides = || {
        [
            (planner.excluding(column, row), Filter::default()),
            (test(Operator::Gt), test(Operator::Ge)),
            (test(Operator::Lt), test(Operator::Le)),
        ]
        .into_iter()
        .filter_map(|(narrow, wide)| Some([planner.group(narrow)?, planner.group(wide)?]))
        // Past the end of the domain there is nobody to take away, and nothing would be answered.
        .find(|[narrow, _]| !narrow.rows.is_empty())
    };
    Factor {
        direct: planner.group(planner.matching(column, row)),
        sides: column.code(row).and_then(|_| sides()),
    }
}
