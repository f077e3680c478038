//! The hypercube method: a cell can move if all the corners of some box around it can.
//!
//! A box has two labels in each dimension. Two plain labels move against each other, and a label
//! moves with its total, so every sum still holds.

use spillcheck_inference::Leeway;
use spillcheck_table::OrderBy;

use crate::solution::Solution;

const MOST_DIMENSIONS: usize = 7;
/// Past this many boxes, each dimension offers only some of its labels.
const MOST_BOXES: f64 = 6000.0;

/// The price and the moves of the cheapest box that moves `unknown` by `amount`.
pub(crate) fn cheapest_box(
    Solution { lattice, group, .. }: &Solution,
    (unknown, amount): (usize, f64),
    leeway: impl Fn(usize) -> Option<Leeway>,
) -> Option<(f64, Vec<(u32, f64)>)> {
    let key = Some(&lattice.keys[unknown]).filter(|it| it.len() <= MOST_DIMENSIONS)?;
    let corner = |key: &[u32], by: f64| {
        let Some(at) = lattice.find(key) else { return Some((0.0, None)) };
        let (room, side) = (leeway(at as usize)?, usize::from(by > 0.0));
        let price = if by.abs() <= room.free[side] { 0.0 } else { room.price };
        (by.abs() <= room.free[side] + room.paid[side]).then_some((price, Some((at, by))))
    };
    let turn = |at: usize, other: u32| if key[at] == 0 || other == 0 { 1.0 } else { -1.0 };
    let others = |at: usize| {
        let priced = (0..=group.dimensions[at].labels.len() as u32)
            .filter(|&it| it != key[at])
            .filter_map(|other| {
                Some((
                    corner(
                        &[&key[..at], &[other], &key[at + 1..]].concat(),
                        amount * turn(at, other),
                    )?
                    .0,
                    other,
                ))
            });
        let mut priced: Vec<_> = priced.collect();
        priced.order_by(|a, b| a.0.total_cmp(&b.0));
        Vec::from_iter(priced.into_iter().map(|it| it.1))
    };
    let mut others: Vec<_> = (0..key.len()).map(others).collect();
    while others.iter().map(|it| it.len() as f64).product::<f64>() > MOST_BOXES {
        others.iter_mut().max_by_key(|it| it.len())?.pop();
    }
    let (mut best, mut place) = (None::<(f64, Vec<_>)>, key.clone());
    for number in 0..others.iter().map(Vec::len).product() {
        let (mut price, mut moves) = (0.0, Vec::new());
        let is_cheaper = (0..1u32 << key.len()).all(|choice| {
            let (mut by, mut rest) = (amount, number);
            for (at, all) in others.iter().enumerate() {
                let other = Some(all[rest % all.len()]).filter(|_| choice >> at & 1 == 1);
                (place[at], rest) = (other.unwrap_or(key[at]), rest / all.len());
                by *= other.map_or(1.0, |other| turn(at, other));
            }
            corner(&place, by).is_some_and(|(own, moved)| {
                price += own;
                moves.extend(moved);
                best.as_ref().is_none_or(|it| price < it.0)
            })
        });
        if is_cheaper {
            best = Some((price, moves));
        }
    }
    best
}
