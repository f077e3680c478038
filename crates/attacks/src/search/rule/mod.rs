//! From answers to a guess: what a probe reads, and how a rule over readings is learnt.

mod estimate;
mod vote;

use serde::{Deserialize, Serialize};
use spillcheck_protocol::Prior;
use spillcheck_table::Value;

/// What one probe saw in one game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    /// The weighted sum of its answers, if it got them all.
    pub value: Option<f64>,
    /// A bit for each of its queries that was denied or answered 0.
    pub silent: usize,
}

impl Reading {
    /// The mean answer to each of `queries` queries that were asked in rounds.
    pub fn means(answers: &[Option<Value>], queries: usize) -> Vec<Option<f64>> {
        let mean = |query: usize| {
            let numbers = answers[query..]
                .iter()
                .step_by(queries)
                .filter_map(|answer| answer.as_ref()?.as_number());
            let (sum, count) = numbers
                .fold((0.0, 0.0), |(sum, count), number| (sum + number.to_f64(), count + 1.0));
            (count > 0.0).then(|| sum / count)
        };
        (0..queries).map(mean).collect()
    }

    pub fn of(weights: &[(usize, f64)], means: &[Option<f64>]) -> Self {
        let mean = |query: usize| means.get(query).copied().flatten();
        let is_silent = |(query, _): &(usize, f64)| mean(*query).is_none_or(|mean| mean == 0.0);
        Self {
            value: weights.iter().map(|&(query, weight)| Some(weight * mean(query)?)).sum(),
            silent: weights
                .iter()
                .take(8)
                .enumerate()
                .filter(|(_, part)| is_silent(part))
                .map(|(bit, _)| 1 << bit)
                .sum(),
        }
    }
}

/// What one probe's reading counts for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum RuleTerm {
    /// Log-odds for the higher of two values: `scores[i]` for a reading with `i` of the `cuts`
    /// below it, or `silent[bits]` where some of its queries were denied or answered 0.
    Vote { cuts: Vec<f64>, scores: Vec<f64>, silent: Vec<f64> },
    /// An estimate of the secret's code, and how much it is trusted.
    Estimate { slope: f64, offset: f64, trust: f64 },
}

/// One term for each probe.
pub(super) type Fit = Vec<RuleTerm>;

/// The code that the terms point to, if any of them has something to say.
pub(super) fn conclude<'a>(
    terms: impl Iterator<Item = (&'a RuleTerm, Reading)>,
    prior: &Prior,
) -> Option<f64> {
    let (mut votes, mut sum, mut total_trust) = (None, 0.0, 0.0);
    for (term, reading) in terms {
        match (term, reading.value) {
            (RuleTerm::Vote { .. }, _) => *votes.get_or_insert(0.0) += term.vote(reading),
            (RuleTerm::Estimate { slope, offset, trust }, Some(value)) => {
                (sum, total_trust) = (sum + trust * (slope * value + offset), total_trust + trust);
            }
            (RuleTerm::Estimate { .. }, None) => {}
        }
    }
    let (low, high) = prior.bounds();
    let voted = votes.map(|votes| if votes > 0.0 { high } else { low } as f64);
    voted.or((total_trust > 0.0).then(|| sum / total_trust))
}

/// Some probes' readings over made-up games, and each game's secret.
pub(super) struct Sample<'a> {
    prior: &'a Prior,
    truths: Vec<i128>,
    readings: Vec<Vec<Reading>>,
}

impl<'a> Sample<'a> {
    pub fn new(prior: &'a Prior, probes: usize) -> Self {
        Self { prior, truths: Vec::new(), readings: vec![Vec::new(); probes] }
    }

    pub fn push(&mut self, truth: i128, readings: impl Iterator<Item = Reading>) {
        self.truths.push(truth);
        self.readings.iter_mut().zip(readings).for_each(|(column, reading)| column.push(reading));
    }

    /// The probes of samples of the same games, as one. `None` if there are none.
    pub fn side_by_side(samples: Vec<Self>) -> Option<Self> {
        samples.into_iter().reduce(|mut all, next| {
            all.readings.extend(next.readings);
            all
        })
    }

    fn is_binary(&self) -> bool {
        self.prior.count() == 2
    }

    /// The probes, most telling first. Equals keep their order, in which simple ones come first.
    pub fn ranked(&self) -> Vec<usize> {
        let losses: Vec<_> = (0..self.readings.len())
            .map(|probe| (self.loss(&[probe], &self.fit(&[probe])) * 1e6).round())
            .collect();
        let mut probes: Vec<_> = (0..losses.len()).collect();
        probes.sort_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        probes
    }

    /// How far a probe's reading moves with the secret, for the spread that is left over.
    fn clarity(&self, probe: usize) -> f64 {
        let twins =
            self.readings[probe].as_chunks::<2>().0.iter().zip(self.truths.as_chunks::<2>().0);
        let heard: Vec<_> = twins
            .filter_map(|([a, b], [x, y])| Some([(a.value?, *x as f64), (b.value?, *y as f64)]))
            .collect();
        let (rise, run) = heard.iter().fold((0.0, 0.0), |(rise, run), [(a, x), (b, y)]| {
            (rise + (b - a) * (y - x), run + (y - x) * (y - x))
        });
        if rise == 0.0 {
            return 0.0;
        }
        let (slope, count) = (rise / run, 2.0 * heard.len() as f64);
        let left = || heard.iter().flatten().map(|(value, truth)| value - slope * truth);
        let mean = left().sum::<f64>() / count;
        let variance = left().map(|left| (left - mean) * (left - mean)).sum::<f64>() / count;
        count * slope.abs() / (variance + 1e-9).sqrt()
    }

    /// The probes whose reading the secret ever moved.
    pub fn moved(&self) -> Vec<usize> {
        (0..self.readings.len()).filter(|&probe| self.clarity(probe) > 0.0).collect()
    }

    /// The probes, clearest first. Those about as good as the best keep their own order, since
    /// that puts the surest first.
    pub fn steadiest(&self, about_as_good: f64) -> Vec<usize> {
        let clarities: Vec<_> = (0..self.readings.len()).map(|probe| self.clarity(probe)).collect();
        let enough = about_as_good * clarities.iter().copied().fold(0.0, f64::max);
        let mut probes: Vec<_> = (0..clarities.len()).collect();
        probes.sort_by(|&a, &b| clarities[b].min(enough).total_cmp(&clarities[a].min(enough)));
        probes
    }

    /// Takes the probe that adds most, again and again, while that helps and `fits` allows.
    pub fn select(&self, fits: &dyn Fn(&[usize]) -> bool) -> Vec<usize> {
        if self.is_binary() { vote::select(self, fits) } else { estimate::select(self, fits) }
    }

    pub fn fit(&self, probes: &[usize]) -> Fit {
        if self.is_binary() {
            vote::fit(self, probes)
        } else {
            probes.iter().map(|&probe| estimate::fit(self, probe)).collect()
        }
    }

    /// The loss on each fifth of the games, of a rule learnt from the others. A rule with many
    /// probes needs most of the games to show its worth.
    pub fn held_out_loss(&self) -> f64 {
        const FOLDS: usize = 5;
        let probes: Vec<_> = (0..self.readings.len()).collect();
        let part = |fold: usize, is_held: bool| {
            // Twins stay together.
            let games =
                || (0..self.truths.len()).filter(move |game| (game / 2 % FOLDS == fold) == is_held);
            let pick = |column: &Vec<Reading>| games().map(|game| column[game]).collect();
            let truths = games().map(|game| self.truths[game]).collect();
            Self { prior: self.prior, truths, readings: self.readings.iter().map(pick).collect() }
        };
        let loss = |fold| part(fold, true).loss(&probes, &part(fold, false).fit(&probes));
        (0..FOLDS).map(loss).sum::<f64>() / FOLDS as f64
    }

    fn loss(&self, probes: &[usize], fit: &[RuleTerm]) -> f64 {
        let game = |game: usize| {
            let terms =
                fit.iter().zip(probes).map(|(term, &probe)| (term, self.readings[probe][game]));
            match self.is_binary() {
                true => vote::loss(terms, self.truths[game] == self.prior.bounds().1),
                false => estimate::loss(conclude(terms, self.prior), self.truths[game], self.prior),
            }
        };
        (0..self.truths.len()).map(game).sum::<f64>() / self.truths.len().max(1) as f64
    }
}
