//! Looks for whole values that meet the equations, by backtracking with propagation.

use super::trail::{Reason, Side, Trail};

pub(super) enum Found {
    /// A value for each of the unknowns that were asked about.
    Solution(Vec<i128>),
    /// Every choice was tried.
    None,
    /// It ran out of effort.
    Unknown,
}

/// Fixes `unknowns` in the order of `order`, each first at its value in `guide`. The trail is left
/// as it was.
pub(super) fn search(
    trail: &mut Trail,
    unknowns: &[u32],
    order: &[usize],
    guide: &[i128],
    effort: usize,
) -> Found {
    let (start, limit) = (trail.steps.len(), trail.work + effort);
    // The choices that are still to be tried: when, at which place in the order, and what.
    let (mut choices, mut place) = (Vec::<(usize, usize, Side, i128)>::new(), 0);
    let mut holds = trail.propagate().is_ok();
    let found = loop {
        trail.work += 1;
        if trail.work > limit {
            break Found::Unknown;
        } else if !holds {
            let Some((time, at, side, value)) = choices.pop() else { break Found::None };
            trail.undo_to(time);
            place = at;
            holds = trail.tighten(unknowns[order[at]], side, value, Reason::Search)
                && trail.propagate().is_ok();
        } else if let Some(&at) = order.get(place) {
            let unknown = unknowns[at];
            let [low, high] = Side::BOTH.map(|side| trail.end(unknown, side));
            let (value, time) = (guide[at].clamp(low, high), trail.steps.len());
            choices.extend((value < high).then_some((time, place, Side::Low, value + 1)));
            choices.extend((value > low).then_some((time, place, Side::High, value - 1)));
            holds = Side::BOTH
                .into_iter()
                .all(|side| trail.tighten(unknown, side, value, Reason::Search))
                && trail.propagate().is_ok();
            place += 1;
        } else {
            break Found::Solution(unknowns.iter().map(|&it| trail.end(it, Side::Low)).collect());
        }
    };
    trail.undo_to(start);
    found
}
