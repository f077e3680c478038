//! Belief propagation over people's values, given order statistics of sets of them.

use std::collections::HashMap;

use spillcheck_protocol::Prior;

use crate::infer::{Posterior, RowModel};
use crate::prior::PriorExt;

/// The share of a belief that is spread over the whole prior, since the background is rough.
const ELSEWHERE: f64 = 0.02;
/// No message rules anything out: a value may be missing, or have changed.
const FLOOR: f64 = 1e-9;

/// The target, whichever of their rows it is.
pub(super) const TARGET: usize = usize::MAX;

/// Of `members`, more than `ranks.0` have a code up to the end of `codes`, and at most `ranks.1` one before its start.
pub(super) struct Factor {
    pub members: Vec<usize>,
    pub ranks: (usize, usize),
    pub codes: (i128, i128),
}

pub(super) struct Beliefs<'a> {
    model: RowModel<'a>,
    prior: &'a Prior,
    /// Over how many rows the target's code is spread.
    parts: i128,
    factors: Vec<Factor>,
    /// For each member and factor: how likely it is if the code is below, within and above its `codes`.
    messages: HashMap<usize, Vec<(usize, [f64; 3])>>,
}

impl<'a> Beliefs<'a> {
    pub fn new(model: RowModel<'a>, prior: &'a Prior, parts: usize) -> Self {
        Self { model, prior, parts: parts as i128, factors: Vec::new(), messages: HashMap::new() }
    }

    /// Before any answer, the chance of a code below `code`.
    fn before(&self, member: usize, code: i128) -> f64 {
        let flat = |code| self.prior.rank(code) as f64 / self.prior.count() as f64;
        if member == TARGET {
            return flat(code * self.parts);
        }
        self.model.known(member).map(|own| f64::from(own < code)).unwrap_or_else(|| {
            let (values, factor) = self.model.values(member);
            let below = values.chance(i128::MIN / 4, (code as f64 / factor).ceil() as i128 - 1);
            (1.0 - ELSEWHERE) * below + ELSEWHERE * flat(code)
        })
    }

    /// The chances of a code below, within and above `codes`, by every factor but `skipped`.
    pub fn sides(
        &self,
        member: usize,
        (low, high): (i128, i128),
        skipped: Option<usize>,
    ) -> [f64; 3] {
        let messages =
            || self.messages.get(&member).into_iter().flatten().filter(|it| Some(it.0) != skipped);
        let ends = messages()
            .flat_map(|(at, _)| [self.factors[*at].codes.0, self.factors[*at].codes.1 + 1]);
        let mut cuts: Vec<_> = ends.chain([low, high + 1]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let (mut sides, mut below) = ([0.0; 3], 0.0);
        for at in 0..=cuts.len() {
            let upto = cuts.get(at).map_or(1.0, |&cut| self.before(member, cut));
            let code = at.checked_sub(1).map_or(cuts[0] - 1, |it| cuts[it]);
            let weight: f64 = messages()
                .map(|(it, message)| message[side(code, self.factors[*it].codes)])
                .product();
            sides[side(code, (low, high))] += (upto - below).max(1e-12) * weight;
            below = upto;
        }
        let total: f64 = sides.iter().sum();
        if total > 0.0 { sides.map(|it| it / total) } else { [0.5, 0.0, 0.5] }
    }

    pub fn add(&mut self, factor: Factor) {
        let at = self.factors.len();
        let mut members = factor.members.clone();
        members.dedup();
        members
            .into_iter()
            .for_each(|it| self.messages.entry(it).or_default().push((at, [1.0; 3])));
        self.factors.push(factor);
        self.update(at);
    }

    /// Passes every factor's messages once more.
    pub fn sweep(&mut self) {
        (0..self.factors.len()).for_each(|at| self.update(at));
    }

    fn update(&mut self, at: usize) {
        let Factor { members, ranks, codes } = &self.factors[at];
        let sides: Vec<_> = members.iter().map(|&it| self.sides(it, *codes, Some(at))).collect();
        let before = at_most(&Vec::from_iter(sides.iter().map(|it| it[0])), ranks.1);
        let upto = at_most(&Vec::from_iter(sides.iter().map(|it| it[0] + it[1])), ranks.0);
        for (member, (before, upto)) in members.iter().zip(before.into_iter().zip(upto)) {
            let message = [before[1] - upto[1], before[0] - upto[1], before[0] - upto[0]];
            let most = message.into_iter().fold(f64::MIN_POSITIVE, f64::max);
            let own = self.messages.get_mut(member).into_iter().flatten().filter(|it| it.0 == at);
            own.for_each(|it| it.1 = message.map(|it| (it / most).max(FLOOR)));
        }
    }

    pub fn target(&self) -> Posterior {
        let mut posterior = Posterior::new(self.prior);
        for (at, message) in self.messages.get(&TARGET).into_iter().flatten() {
            let (low, high) = self.factors[*at].codes;
            let codes = (low * self.parts, high * self.parts + self.parts - 1);
            posterior.update(&[codes.0, codes.1 + 1], |code| message[side(code, codes)]);
        }
        posterior
    }
}

fn side(code: i128, (low, high): (i128, i128)) -> usize {
    usize::from(code >= low) + usize::from(code > high)
}

/// For each of some independent events, the chance that at most `most` of them all happen: if it
/// does not, and if it does.
fn at_most(chances: &[f64], most: usize) -> Vec<[f64; 2]> {
    let step = |counts: &mut Vec<f64>, chance: &f64| {
        let before = counts.clone();
        for count in 0..=most {
            counts[count] = before[count] * (1.0 - chance)
                + count.checked_sub(1).map_or(0.0, |it| before[it] * chance);
        }
        Some(before)
    };
    let mut none = vec![0.0; most + 1];
    none[0] = 1.0;
    // The chance of each count among the earlier events, and of at most that count among the later.
    let earlier = chances.iter().scan(none, step);
    let later: Vec<_> = chances.iter().rev().scan(vec![1.0; most + 1], step).collect();
    let both = |(earlier, later): (Vec<f64>, &Vec<f64>)| {
        [0, 1].map(|own| earlier.iter().zip(later.iter().rev().skip(own)).map(|(a, b)| a * b).sum())
    };
    earlier.zip(later.iter().rev()).map(both).collect()
}
