//! Learns a rule from probes' readings in games whose secret is known, and ranks the probes.

use spillcheck_protocol::Prior;
use spillcheck_table::OrderBy;

use super::rule::{Fit, Reading, RuleTerm, conclude};
use super::{estimate, vote};

/// For a number, a further probe must cut the loss by this much.
const MIN_GAIN: f64 = 0.005;

/// Some probes' readings over made-up games, and each game's secret.
pub(super) struct TrainingSet<'a> {
    prior: &'a Prior,
    truths: Vec<i128>,
    readings: Vec<Vec<Reading>>,
}

impl<'a> TrainingSet<'a> {
    pub fn new(prior: &'a Prior, probes: usize) -> Self {
        Self { prior, truths: Vec::new(), readings: vec![Vec::new(); probes] }
    }

    pub fn push(&mut self, truth: i128, readings: impl Iterator<Item = Reading>) {
        self.truths.push(truth);
        self.readings.iter_mut().zip(readings).for_each(|(column, reading)| column.push(reading));
    }

    /// The probes of training sets from the same games, as one. `None` if there are none.
    pub fn joined(samples: Vec<Self>) -> Option<Self> {
        samples.into_iter().reduce(|mut all, next| {
            all.readings.extend(next.readings);
            all
        })
    }

    fn is_binary(&self) -> bool {
        self.prior.count() == 2
    }

    /// The probes, least loss first. Equals keep their order, in which simple ones come first.
    pub fn ranked(&self) -> Vec<usize> {
        let losses: Vec<_> = (0..self.readings.len())
            .map(|probe| (self.loss(&[probe], &self.fit(&[probe])) * 1e6).round())
            .collect();
        let mut probes: Vec<_> = (0..losses.len()).collect();
        probes.order_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        probes
    }

    /// How far a probe's reading moves with the secret, over the spread that is left.
    fn signal_to_noise(&self, probe: usize) -> f64 {
        let pairs =
            self.readings[probe].as_chunks::<2>().0.iter().zip(self.truths.as_chunks::<2>().0);
        let answered: Vec<_> = pairs
            .filter_map(|([a, b], [x, y])| Some([(a.value?, *x as f64), (b.value?, *y as f64)]))
            .collect();
        let (rise, run) = answered.iter().fold((0.0, 0.0), |(rise, run), [(a, x), (b, y)]| {
            (rise + (b - a) * (y - x), run + (y - x) * (y - x))
        });
        if rise == 0.0 {
            return 0.0;
        }
        let (slope, count) = (rise / run, 2.0 * answered.len() as f64);
        let left = || answered.iter().flatten().map(|(value, truth)| value - slope * truth);
        let mean = left().sum::<f64>() / count;
        let variance = left().map(|left| (left - mean) * (left - mean)).sum::<f64>() / count;
        count * slope.abs() / (variance + 1e-9).sqrt()
    }

    /// The probes whose reading the secret ever moved.
    pub fn moved(&self) -> Vec<usize> {
        (0..self.readings.len()).filter(|&probe| self.signal_to_noise(probe) > 0.0).collect()
    }

    /// The probes, by falling signal-to-noise ratio. Those about as good as the best keep their own
    /// order, since that puts the surest first.
    pub fn least_noisy(&self, about_as_good: f64) -> Vec<usize> {
        let ratios: Vec<_> =
            (0..self.readings.len()).map(|probe| self.signal_to_noise(probe)).collect();
        let enough = about_as_good * ratios.iter().copied().fold(0.0, f64::max);
        let mut probes: Vec<_> = (0..ratios.len()).collect();
        probes.order_by(|&a, &b| ratios[b].min(enough).total_cmp(&ratios[a].min(enough)));
        probes
    }

    /// Takes the probe that adds most, again and again, while that helps and `fits` allows.
    pub fn select(&self, fits: &dyn Fn(&[usize]) -> bool) -> Vec<usize> {
        if self.is_binary() {
            return vote::select(&self.readings, self.labels(), fits);
        }
        let (mut chosen, mut terms, mut least) = (Vec::new(), Vec::new(), f64::INFINITY);
        for probe in self.ranked() {
            chosen.push(probe);
            terms.extend(self.fit(&[probe]));
            match fits(&chosen).then(|| self.loss(&chosen, &terms)) {
                Some(loss) if loss < least - MIN_GAIN => least = loss,
                _ => drop((chosen.pop(), terms.pop())),
            }
        }
        chosen
    }

    pub fn fit(&self, probes: &[usize]) -> Fit {
        let readings = probes.iter().map(|&probe| &*self.readings[probe]);
        match self.is_binary() {
            true => vote::fit(readings, self.labels()),
            false => readings.map(|readings| estimate::fit(readings, &self.truths)).collect(),
        }
    }

    /// For each game, 1 if its secret is the higher of two values, and 0 if not.
    fn labels(&self) -> Vec<f64> {
        self.truths.iter().map(|&truth| f64::from(truth == self.prior.bounds().1)).collect()
    }

    /// Five-fold cross-validation. Fewer folds would leave a rule with many probes too few games
    /// to learn from.
    pub fn held_out_loss(&self) -> f64 {
        const FOLDS: usize = 5;
        let probes: Vec<_> = (0..self.readings.len()).collect();
        let part = |fold: usize, is_held: bool| {
            // The two games of a pair stay together.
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
