//! Top- and bottom-coded numbers, such as `>89`, `90+` and `<18`.

use spillcheck_table::Column;

use super::infer::is_number;
use crate::cells::Cells;

#[derive(Clone, Copy)]
pub(super) struct Bound {
    /// 1 for a top code, and -1 for a bottom code.
    side: i128,
    is_strict: bool,
}

const fn bound(side: i128, is_strict: bool) -> Bound {
    Bound { side, is_strict }
}

/// What stands before and after the number.
const SPELLINGS: [(&str, &str, Bound); 14] = [
    (">=", "", bound(1, false)),
    ("≥", "", bound(1, false)),
    (">", "", bound(1, true)),
    ("over ", "", bound(1, true)),
    ("", "+", bound(1, false)),
    ("", " or more", bound(1, false)),
    ("", " or over", bound(1, false)),
    ("", " and over", bound(1, false)),
    ("<=", "", bound(-1, false)),
    ("≤", "", bound(-1, false)),
    ("<", "", bound(-1, true)),
    ("under ", "", bound(-1, true)),
    ("", " or less", bound(-1, false)),
    ("", " or under", bound(-1, false)),
];

fn split(cell: &str) -> Option<(&str, Bound)> {
    SPELLINGS.iter().find_map(|&(before, after, bound)| {
        let (head, rest) = cell.split_at_checked(before.len())?;
        let (number, tail) = rest.split_at_checked(rest.len().checked_sub(after.len())?)?;
        let fits = head.eq_ignore_ascii_case(before) && tail.eq_ignore_ascii_case(after);
        (fits && is_number(number.trim())).then(|| (number.trim(), bound))
    })
}

/// The cells with each code cut down to its number, and the bound in each row.
pub(super) fn strip(cells: &Cells) -> (Cells, Vec<Option<Bound>>) {
    let mut bare = Cells::default();
    bare.native = cells.native;
    let push = |cell| {
        let coded = split(cell);
        bare.push(coded.map_or(cell, |(number, _)| number));
        coded.map(|(_, bound)| bound)
    };
    let bounds = cells.iter().map(push).collect();
    (bare, bounds)
}

/// Puts each coded cell at the nearest number that it allows. `None` if that would not keep the
/// order: a code must lie beyond every other number, and there can be one on each side.
pub(super) fn place(bare: &Column, bounds: &[Option<Bound>]) -> Option<Column> {
    let moved = |(code, bound): (Option<i128>, &Option<Bound>)| {
        Some(code? + bound.filter(|it| it.is_strict).map_or(0, |it| it.side))
    };
    let codes: Vec<_> = bare.codes().zip(bounds).map(moved).collect();
    let keeps_order = |side: i128| {
        let cells = codes.iter().zip(bounds).filter_map(|(code, bound)| {
            Some((side * (*code)?, bound.is_some_and(|it| it.side == side)))
        });
        let edge = cells.clone().find(|(_, is_coded)| *is_coded);
        edge.is_none_or(|(edge, _)| {
            cells.clone().all(|(code, is_coded)| if is_coded { code == edge } else { code < edge })
        })
    };
    (keeps_order(1) && keeps_order(-1))
        .then(|| Column::new(bare.name(), bare.kind().clone(), codes.iter().copied()))
}
