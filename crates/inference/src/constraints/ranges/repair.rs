//! Looks for a first solution by local search, where backtracking gets lost.
//!
//! It takes the step that best mends a broken equation. Where none helps, that equation counts for
//! more from then on, as in Morris's breakout method.

use std::collections::HashMap;

use super::trail::{Side, Trail};
use crate::Key;

/// A unit of effort weighs a step of one unknown that is in up to so many equations.
const USUAL_USES: usize = 4;

/// Whole values near `point` that meet `equations`, if they are found within `effort`.
pub(super) fn repair(
    trail: &Trail,
    unknowns: &[u32],
    equations: &[u32],
    point: &[f64],
    effort: &mut usize,
) -> Option<Vec<i128>> {
    (*effort > 0).then_some(())?;
    let ends: Vec<_> =
        unknowns.iter().map(|&it| Side::BOTH.map(|side| trail.end(it, side))).collect();
    let mut values: Vec<_> = point
        .iter()
        .zip(&ends)
        .map(|(it, &[low, high])| (it.round() as i128).clamp(low, high))
        .collect();
    let (places, mut uses): (HashMap<_, usize>, _) =
        (unknowns.iter().zip(0..).collect(), vec![Vec::new(); unknowns.len()]);
    let (mut terms, mut gaps) = (vec![Vec::new(); equations.len()], vec![0; equations.len()]);
    for (at, &equation) in equations.iter().enumerate() {
        for &(unknown, sign) in &trail.equations[equation as usize] {
            let (place, sign) = (places.get(&unknown).copied(), i128::from(sign));
            gaps[at] += sign * place.map_or(trail.end(unknown, Side::Low), |it| values[it]);
            terms[at].extend(place.map(|it| (it, sign)));
            place.into_iter().for_each(|it| uses[it].push((at, sign)));
        }
    }
    let (mut weights, mut rng) = (vec![1; gaps.len()], Key::from_seed(0).rng());
    let mut broken: Vec<_> = (0..gaps.len()).filter(|&at| gaps[at] != 0).collect();
    let mut is_listed: Vec<_> = gaps.iter().map(|&it| it != 0).collect();
    while !broken.is_empty() {
        let drawn = rng.index(broken.len());
        let at = broken[drawn];
        if gaps[at] == 0 {
            is_listed[broken.swap_remove(drawn)] = false;
            continue;
        }
        let weighed: usize = terms[at].iter().map(|it| uses[it.0].len()).sum();
        *effort = effort.checked_sub(terms[at].len().max(weighed / USUAL_USES))?;
        let (size, first) =
            ((gaps[at].abs() / terms[at].len() as i128).max(1), rng.index(terms[at].len()));
        let step = |&(place, sign): &(usize, i128)| {
            let step = (values[place] - sign * gaps[at].signum() * size)
                .clamp(ends[place][0], ends[place][1])
                - values[place];
            let change = |&(at, sign): &(usize, i128)| {
                weights[at] * ((gaps[at] + sign * step).abs() - gaps[at].abs())
            };
            (step != 0).then(|| (uses[place].iter().map(change).sum::<i128>(), place, step))
        };
        let (change, place, step) = terms[at][first..]
            .iter()
            .chain(&terms[at][..first])
            .filter_map(step)
            .min_by_key(|it| it.0)?;
        weights[at] += i128::from(change >= 0);
        if change <= 0 {
            values[place] += step;
            for &(at, sign) in &uses[place] {
                gaps[at] += sign * step;
                broken.extend((!std::mem::replace(&mut is_listed[at], true)).then_some(at));
            }
        }
    }
    Some(values)
}
