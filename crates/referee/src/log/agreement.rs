//! Tests of whether some figures agree with the secret's totals more closely than luck would give.

use std::collections::HashSet;

use spillcheck_table::OrderBy;

/// The least share of a figure's variance that the secret must explain.
const LEAST_EXPLAINED: f64 = 0.64;
/// The same for an amount, which grades and bands follow closely as a matter of course.
const LEAST_EXPLAINED_OF_AMOUNT: f64 = 0.99;
/// In fewer groups, those do so even then, and two columns of yes and no agree by luck.
pub(super) const MANY: usize = 20;
/// In fewer still, any small whole numbers may lie on a line.
const FEWEST: usize = 5;
/// A list gives a value away if this share of the people in it have that one.
const NEARLY_ALL: f64 = 0.9;
/// Two ratios this close are one.
const SAME_RATIO: f64 = 1.001;
/// A ratio is no chance if it holds for this many amounts, and for one in so many of them.
const LEAST_AMOUNTS: usize = 8;
const ONE_IN: usize = 5;
/// A rate is given for each one, or for each hundred, and so on.
const PER: [f64; 4] = [1.0, 100.0, 1000.0, 100_000.0];
/// Luck is gauged by pairing figures with the wrong groups, in so many ways.
const ROTATIONS: usize = 4;
/// What is seen must pass that by so many standard deviations.
const LEAST_DEVIATIONS: f64 = 5.0;

/// A figure for each group, beside one total of the secret.
pub(super) struct Pairing<'a> {
    pub figure: &'a [Option<f64>],
    pub totals: &'a [f64],
    pub sizes: &'a [f64],
}

/// Whether `having` of the `listed` are nearly all, where luck would give a `share`. It is bounded as
/// by Chernoff.
pub(super) fn is_nearly_all(having: f64, listed: f64, share: f64, luck: f64) -> bool {
    let own = having / listed;
    let surprise =
        |seen: f64, usual: f64| if seen > 0.0 { seen * libm::log(seen / usual) } else { 0.0 };
    own >= NEARLY_ALL.max((1.0 + share) / 2.0)
        && libm::exp(-listed * (surprise(own, share) + surprise(1.0 - own, 1.0 - share))) < luck
}

/// Whether a count of agreeing groups is far above what it is when one side is rotated.
fn is_beyond_luck(seen: usize, groups: usize, rotated: &dyn Fn(usize) -> usize) -> bool {
    let each = (1..=ROTATIONS).map(|nth| rotated(groups * nth / (ROTATIONS + 1)));
    let usual = each.sum::<usize>() as f64 / ROTATIONS as f64;
    seen as f64 > usual + LEAST_DEVIATIONS * usual.sqrt()
}

/// Whether groups often have their own amount among the numbers that are written of them.
pub(super) fn is_mentioned(amounts: &[f64], numbers: &[Vec<f64>]) -> bool {
    let met = |shift: usize| {
        let pairs = numbers.iter().zip(amounts.iter().cycle().skip(shift));
        let met = pairs.filter(|(own, it)| own.iter().any(|own| (own - it.abs()).abs() < 1e-6));
        Vec::from_iter(met.map(|it| [*it.1; 2]))
    };
    let seen = met(0);
    distinct(&seen, 0) >= LEAST_AMOUNTS
        && is_beyond_luck(seen.len(), amounts.len(), &|shift| met(shift).len())
}

impl Pairing<'_> {
    /// Each figure that is there, with its total and size.
    fn rows(&self) -> impl Iterator<Item = [f64; 3]> + Clone {
        let all = self.figure.iter().zip(self.totals).zip(self.sizes);
        all.filter_map(|((figure, &total), &size)| Some([(*figure)?, total, size]))
    }

    /// Whether the figure is the total, the rate or the mean itself, rounded or cut to its last digit.
    /// Agreeing on nobody, one person or everybody shows nothing, so `least` groups must be others.
    /// Luck meets each about once in the size of the largest, and all of them must beat `odds`.
    pub fn is_equal(&self, least: usize, odds: f64) -> bool {
        let agree = |per: Option<f64>, [below, above]: [f64; 2]| {
            let unit = per.unwrap_or(1.0);
            let pairs = self
                .rows()
                .map(|[figure, total, size]| (figure, per.map_or(total, |per| per * total / size)));
            let telling = pairs.clone().map(|it| it.0).filter(|it| ![0.0, 1.0, unit].contains(it));
            let scale = if per == Some(1.0) { 100.0 } else { 1.0 };
            let choices = || telling.clone().fold(0.0, |most, it| it.abs().max(most)) * scale + 1.0;
            pairs.clone().all(|(own, truth)| (-below - 1e-6..above + 1e-6).contains(&(truth - own)))
                && telling.clone().count() >= least
                && libm::pow(choices(), pairs.count() as f64) >= odds
        };
        let is_step = |step: &f64| {
            self.rows().all(|[own, ..]| (own / step - (own / step).round()).abs() < 1e-6)
        };
        let is_rate = |per: f64| {
            let step = [1.0, 0.1, 0.01].into_iter().find(is_step).unwrap_or(0.001);
            // Large groups have much the same rate, and the more so a whole mean.
            distinct(&Vec::from_iter(self.rates(false)), 0) >= if step < per { 2 } else { FEWEST }
                && (agree(Some(per), [step / 2.0; 2]) || agree(Some(per), [0.0, step - 2e-6]))
        };
        agree(None, [0.0; 2])
            || PER.into_iter().any(|it| agree(Some(it), [0.5, 1.0]) && is_rate(it))
    }

    /// The figure beside the secret's rate: as it is, or as a total.
    fn rates(&self, is_total: bool) -> impl Iterator<Item = [f64; 2]> + Clone {
        self.rows()
            .map(move |[own, total, size]| [if is_total { own / size } else { own }, total / size])
    }

    /// Scaling, rounding and slight noise leave a correlation as it is.
    pub fn is_correlated(&self, is_amount: bool, luck: f64) -> bool {
        let least = if is_amount { LEAST_EXPLAINED_OF_AMOUNT } else { LEAST_EXPLAINED };
        let is_close = |(count, explained): (usize, f64)| {
            count >= if is_amount { MANY } else { FEWEST }
                && explained > least
                && libm::pow((1.0 - explained).max(0.0), count as f64 / 2.0 - 1.0) < luck
        };
        [false, true].into_iter().filter(|&it| is_close(explained(self.rates(it)))).any(
            |is_total| {
                let mut pairs = Vec::from_iter(self.rates(is_total));
                let [own, theirs] = [0, 1].map(|side| distinct(&pairs, side));
                let is_varied = own.min(theirs) > if pairs.len() < MANY { 2 } else { 1 };
                // Dividing both by the size makes a correlation by itself.
                let raw = || explained(self.rows().map(|[own, total, _]| [own, total])).1;
                let is_varied = is_varied && (!is_total || raw() > LEAST_EXPLAINED);
                // So does one outlier in each, unless the figure is a flag.
                let mean = pairs.iter().map(|it| it[0]).sum::<f64>() / pairs.len() as f64;
                pairs.order_by(|a, b| (a[0] - mean).abs().total_cmp(&(b[0] - mean).abs()));
                pairs.pop();
                is_varied && (own == 2 || explained(pairs.iter().copied()).1 > LEAST_EXPLAINED)
            },
        )
    }

    /// Whether many of the figures are one multiple of an amount, whatever the others are.
    pub fn is_proportional(&self) -> bool {
        let is_grouped = self.sizes.iter().any(|&it| it > 1.0);
        [false, true].into_iter().take(1 + usize::from(is_grouped)).any(|is_total| {
            let pairs = Vec::from_iter(self.rates(is_total).filter(|it| it[0] * it[1] != 0.0));
            let run = commonest_ratio(&pairs, 0);
            let amounts = distinct(&run, 1);
            amounts >= LEAST_AMOUNTS
                && amounts * ONE_IN >= distinct(&pairs, 1)
                && is_beyond_luck(run.len(), pairs.len(), &|it| commonest_ratio(&pairs, it).len())
        })
    }
}

/// The most pairs that have one ratio, each as that and its amount, with the amounts rotated.
fn commonest_ratio(pairs: &[[f64; 2]], shift: usize) -> Vec<[f64; 2]> {
    let pairs = pairs.iter().zip(pairs.iter().cycle().skip(shift));
    let mut pairs = Vec::from_iter(pairs.map(|([own, _], [_, it])| [(own / it).abs(), it.abs()]));
    pairs.order_by(|a, b| a[0].total_cmp(&b[0]));
    let (mut end, mut most) = (0, 0..0);
    for (start, first) in pairs.iter().enumerate() {
        end += pairs[end..].iter().take_while(|it| it[0] <= first[0] * SAME_RATIO).count();
        most = if end - start > most.len() { start..end } else { most };
    }
    pairs[most].to_vec()
}

fn distinct(pairs: &[[f64; 2]], side: usize) -> usize {
    HashSet::<_>::from_iter(pairs.iter().map(|it| it[side].to_bits())).len()
}

/// How many pairs there are, and the square of their correlation.
fn explained(pairs: impl Iterator<Item = [f64; 2]> + Clone) -> (usize, f64) {
    let (mut count, mut sums, mut spreads) = (0, [0.0; 2], [0.0; 3]);
    for [a, b] in pairs.clone() {
        (count, sums) = (count + 1, [sums[0] + a, sums[1] + b]);
    }
    let means = sums.map(|it| it / count as f64);
    for [a, b] in pairs.map(|it| [it[0] - means[0], it[1] - means[1]]) {
        spreads = [spreads[0] + a * a, spreads[1] + b * b, spreads[2] + a * b];
    }
    (count, spreads[2].powi(2) / (spreads[0] * spreads[1]))
}
