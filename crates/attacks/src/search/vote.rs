//! For a secret with two values: each probe votes, by a table over its readings.
//!
//! A table can say "equal answers mean no, and any difference means yes", which no weighted sum
//! of answers can. The tables are fitted together, by logistic regression.

use super::rule::{Bin, Fit, Reading, RuleTerm, bin};

const MAX_BINS: usize = 12;
const SILENT_PATTERNS: usize = 8;
/// The ridge penalty, which gradients the score of a rare reading towards 0.
const RIDGE: f64 = 1.0;
const PASSES: usize = 8;
/// In nats over the whole sample: less than this is what chance would give.
const MIN_GAIN: f64 = 0.8;

/// The Brier score. Log loss would let a few confident errors outweigh a mostly right rule.
pub(super) fn loss<'a>(terms: impl Iterator<Item = (&'a RuleTerm, Reading)>, is_high: bool) -> f64 {
    let odds: f64 = terms.map(|(term, reading)| term.vote(reading)).sum();
    let miss = 1.0 / (1.0 + libm::exp(if is_high { odds } else { -odds }));
    miss * miss
}

/// One probe's table, and the entry that each game falls in.
struct Table {
    cuts: Vec<f64>,
    /// Those for silent patterns come first.
    scores: Vec<f64>,
    entries: Vec<usize>,
}

impl Table {
    fn new(readings: &[Reading]) -> Self {
        let answered = readings.iter().filter(|reading| reading.silent == 0);
        let cuts = cuts(answered.filter_map(|reading| reading.value).collect());
        let entry = |&reading: &Reading| match bin(&cuts, reading) {
            Bin::Silent(bits) => bits.min(SILENT_PATTERNS - 1),
            Bin::Answered(bin) => SILENT_PATTERNS + bin,
        };
        Self {
            entries: readings.iter().map(entry).collect(),
            scores: vec![0.0; SILENT_PATTERNS + cuts.len() + 1],
            cuts,
        }
    }

    /// The slope and curvature of the log-likelihood in each score.
    fn derivatives(&self, model: &Model) -> Vec<(f64, f64)> {
        let mut sums: Vec<_> = self.scores.iter().map(|score| (-RIDGE * score, RIDGE)).collect();
        for (&entry, &(slope, curvature)) in self.entries.iter().zip(&model.gradients) {
            sums[entry] = (sums[entry].0 + slope, sums[entry].1 + curvature);
        }
        sums
    }
}

/// Between all distinct values if they are few; otherwise at quantiles, and on each side of 0.
fn cuts(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    let mut distinct = values.clone();
    distinct.dedup();
    let quantiles: Vec<_> = (1..MAX_BINS - 2)
        .filter_map(|step| values.get(values.len() * step / (MAX_BINS - 2)))
        .collect();
    let is_cut = |pair: &&[f64]| {
        distinct.len() <= MAX_BINS || pair.contains(&0.0) || quantiles.contains(&&pair[0])
    };
    distinct.windows(2).filter(is_cut).map(|pair| (pair[0] + pair[1]) / 2.0).collect()
}

/// The log-odds of each game so far.
struct Model {
    labels: Vec<f64>,
    odds: Vec<f64>,
    /// The slope and curvature of each game's log-likelihood.
    gradients: Vec<(f64, f64)>,
}

impl Model {
    fn new(labels: Vec<f64>) -> Self {
        let gradients = labels.iter().map(|label| (label - 0.5, 0.25)).collect();
        Self { odds: vec![0.0; labels.len()], gradients, labels }
    }

    /// One Newton step on one table.
    fn improve(&mut self, table: &mut Table) {
        let step = |(slope, curvature): (f64, f64)| (slope / curvature).clamp(-2.0, 2.0);
        let steps: Vec<_> = table.derivatives(self).into_iter().map(step).collect();
        table.scores.iter_mut().zip(&steps).for_each(|(score, step)| *score += step);
        for (game, &entry) in table.entries.iter().enumerate() {
            self.odds[game] += steps[entry];
            let chance = 1.0 / (1.0 + libm::exp(-self.odds[game]));
            self.gradients[game] = (self.labels[game] - chance, chance * (1.0 - chance));
        }
    }
}

pub(super) fn fit<'a>(probes: impl Iterator<Item = &'a [Reading]>, labels: Vec<f64>) -> Fit {
    let (mut model, mut tables) = (Model::new(labels), Vec::from_iter(probes.map(Table::new)));
    for _ in 0..if tables.len() > 1 { PASSES } else { 3 } {
        tables.iter_mut().for_each(|table| model.improve(table));
    }
    let short = |scores: &[f64]| {
        scores.iter().map(|score| (score * 1000.0).round() / 1000.0 + 0.0).collect()
    };
    let term = |table: Table| {
        let (silent, answered) = table.scores.split_at(SILENT_PATTERNS);
        let used = silent.iter().rposition(|score| *score != 0.0).map_or(0, |last| last + 1);
        RuleTerm::Vote { scores: short(answered), silent: short(&silent[..used]), cuts: table.cuts }
    };
    tables.into_iter().map(term).collect()
}

pub(super) fn select(
    probes: &[Vec<Reading>],
    labels: Vec<f64>,
    fits: &dyn Fn(&[usize]) -> bool,
) -> Vec<usize> {
    let (mut model, mut chosen) = (Model::new(labels), Vec::new());
    let mut tables: Vec<_> = probes.iter().map(|readings| Table::new(readings)).collect();
    let mut open: Vec<_> = (0..tables.len()).rev().collect();
    loop {
        let gain = |probe: usize| {
            let derivatives = tables[probe].derivatives(&model).into_iter();
            derivatives.map(|(slope, curvature)| slope * slope / curvature / 2.0).sum::<f64>()
        };
        let best =
            open.iter().map(|&probe| (gain(probe), probe)).max_by(|a, b| a.0.total_cmp(&b.0));
        let errs = model.gradients.iter().any(|(slope, _)| slope.abs() > 0.05);
        let Some((_, probe)) =
            best.filter(|(gain, _)| chosen.is_empty() || (errs && *gain > MIN_GAIN))
        else {
            return chosen;
        };
        open.retain(|&other| other != probe);
        chosen.push(probe);
        if fits(&chosen) {
            (0..3).for_each(|_| model.improve(&mut tables[probe]));
        } else {
            chosen.pop();
        }
    }
}
