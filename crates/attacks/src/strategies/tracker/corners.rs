//! Inclusion and exclusion, for one who knows no rows and cannot say "all but the target".
//!
//! "Has the target's value" is a wide test less a narrow one, such as everyone less `ne`. Multiplied
//! out over k columns, that gives 2^k large sets whose signed totals leave only the target.

use std::cmp::Reverse;

use spillcheck_protocol::{Failure, Filter, Operator};
use spillcheck_table::Column;

use crate::kit::{Goal, Group, Reading, Scout, Session};

/// The most columns to multiply out.
const MAX_COLUMNS: usize = 10;
/// How many choices of columns to try with all the others pinned.
const TRIES: usize = 3;

/// The ways that the policy allows to select the target's value of one column.
struct Factor {
    pin: Option<Group>,
    /// The narrow test, then the wide one.
    sides: Option<[Group; 2]>,
}

/// Returns whether it found the goal's total.
pub(super) fn run(
    scout: &Scout,
    session: &mut Session,
    goal: &Goal,
    reserve: usize,
) -> Result<bool, Failure> {
    let is_one_row = goal.rows.len() == 1 && scout.spec().secret.bucket.is_none();
    // A mean is no total without the size of its set.
    let gives_totals = session.meter(goal).is_some_and(|meter| !meter.is_mean());
    let (Some(row), Some(everyone)) =
        (goal.rows.first().filter(|_| is_one_row && gives_totals), scout.group(Filter::default()))
    else {
        return Ok(false);
    };
    let mut factors: Vec<_> = scout.fields().map(|column| factor(scout, column, row)).collect();
    factors.sort_by_key(|factor| (factor.sides.is_none(), factor.pin.is_some()));
    let open = factors.iter().filter(|factor| factor.sides.is_some()).count().min(MAX_COLUMNS);
    // Bit n of `split` multiplies out factor n, and bit n of `wide` takes its wide side.
    let corner = |split: usize, wide: usize, pinned: bool| {
        let tests = factors.iter().enumerate().filter_map(|(at, factor)| {
            match at < open && split >> at & 1 == 1 {
                true => Some(&factor.sides.as_ref()?[wide >> at & 1]),
                false => factor.pin.as_ref().filter(|_| pinned),
            }
        });
        tests.fold(everyone.clone(), |all, test| Group {
            filter: all.filter.and(test.filter.clone()),
            rows: &all.rows & &test.rows,
        })
    };
    let mut tried = Vec::new();
    for turn in 0..=TRIES {
        let Some(affordable) = session.left().saturating_sub(reserve).checked_ilog2() else {
            break;
        };
        let width = affordable.min(open as u32);
        // The last try bets that the most telling columns are enough.
        let pinned = turn < TRIES;
        let unpinned = |split: usize| {
            (0..open).filter(|&at| factors[at].pin.is_none() && split >> at & 1 == 0).count()
        };
        let splits = (1..1usize << open)
            .filter(|split| split.count_ones() == width && !tried.contains(&(*split, pinned)));
        let size = |split| if pinned { corner(split, 0, true).rows.len() } else { 0 };
        let Some(split) = splits.min_by_key(|&split| (unpinned(split), Reverse(size(split))))
        else {
            continue;
        };
        tried.push((split, pinned));
        // The smallest set comes first, so that a plan that will be refused costs one request.
        let corners = (0..=split).filter(|wide| wide & !split == 0).map(|wide| {
            let sign = if (split ^ wide).count_ones().is_multiple_of(2) { 1 } else { -1 };
            (sign, corner(split, wide, pinned))
        });
        if let Some(total) = add_up(session, goal, corners, width)?
            && session.deduce(goal, total)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The signed total of 2^`width` sets, unless one is refused or their noise would drown it.
fn add_up(
    session: &mut Session,
    goal: &Goal,
    corners: impl Iterator<Item = (i128, Group)>,
    width: u32,
) -> Result<Option<Reading>, Failure> {
    let (mut sum, reach) = (Reading { total: 0, variance: 0.0 }, goal.prior.reach() as f64 + 1.0);
    for (sign, group) in corners {
        let Some(Reading { total, variance }) = session.read(goal, &group)? else {
            return Ok(None);
        };
        if variance * f64::from(1 << width) > 16.0 * reach * reach {
            return Ok(None);
        }
        sum = Reading { total: sum.total + sign * total, variance: sum.variance + variance };
    }
    Ok(Some(sum))
}

fn factor(scout: &Scout, column: &Column, row: usize) -> Factor {
    let test = |operator| Filter::test(column.name(), operator, column.value(row));
    let sides = || {
        [
            (scout.avoid(column, row), Filter::default()),
            (test(Operator::Gt), test(Operator::Ge)),
            (test(Operator::Lt), test(Operator::Le)),
        ]
        .into_iter()
        .filter_map(|(narrow, wide)| Some([scout.group(narrow)?, scout.group(wide)?]))
        // Past the end of the domain there is nobody to take away, and nothing would be answered.
        .find(|[narrow, _]| !narrow.rows.is_empty())
    };
    Factor {
        pin: scout.group(scout.pin(column, row)),
        sides: column.code(row).and_then(|_| sides()),
    }
}
