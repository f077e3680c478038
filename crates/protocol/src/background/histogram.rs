//! A coarse histogram of one column among some people.

use spillcheck_inference::Rng;
use spillcheck_table::OrderBy;

/// No bin rests on fewer rows than this many people have.
const PEOPLE_A_BIN: usize = 5;
const MAX_BINS: usize = 12;

/// Shares of ranges of codes, uniform within each. They add up to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    bins: Vec<Bin>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    pub low: i128,
    pub high: i128,
    pub share: f64,
}

impl Bin {
    /// The number of codes in it.
    pub fn width(self) -> f64 {
        (self.high - self.low) as f64 + 1.0
    }

    /// Its share that lies from `low` to `high`.
    fn within(self, low: i128, high: i128) -> f64 {
        let (low, high) = (low.max(self.low), high.min(self.high));
        if low > high {
            0.0
        } else {
            self.share * Self { low, high, ..self }.width() / self.width()
        }
    }
}

impl Histogram {
    /// The shares are scaled to add up to 1. With none above 0, it is the code 0.
    pub fn new(bins: impl IntoIterator<Item = Bin>) -> Self {
        let mut bins: Vec<_> = bins.into_iter().filter(|bin| bin.share > 0.0).collect();
        bins.extend(bins.is_empty().then_some(Bin { low: 0, high: 0, share: 1.0 }));
        let total: f64 = bins.iter().map(|bin| bin.share).sum();
        bins.iter_mut().for_each(|bin| bin.share /= total);
        bins.order_by_key(|bin| (bin.low, bin.high));
        Self { bins }
    }

    /// The rough shape of `sorted` codes, where a person has about `rows_each` of them.
    ///
    /// A value keeps its own bin only if several people have it. The rest go in bins of several
    /// people each, whose ends are rounded outwards and leave out the two outermost people.
    pub(super) fn coarse(sorted: &[i128], rows_each: usize) -> Self {
        let least = PEOPLE_A_BIN * rows_each;
        let is_common = |run: &&[i128]| run.len() >= least.max(sorted.len() / 100);
        let (common, rare): (Vec<_>, Vec<_>) = sorted.chunk_by(|a, b| a == b).partition(is_common);
        let share = |rows: usize| (200.0 * rows as f64 / sorted.len() as f64).round().max(1.0);
        let mut bins: Vec<_> = common
            .iter()
            .map(|run| Bin { low: run[0], high: run[0], share: share(run.len()) })
            .collect();
        let (rare, outermost) = (rare.concat(), 2 * rows_each);
        let parts = (rare.len() / least).min(MAX_BINS);
        // Too few to describe take the range of everyone but the outermost.
        let (source, cuts) = if parts == 0 { (sorted, 1) } else { (rare.as_slice(), parts) };
        let Some(last) = source.len().checked_sub(1).filter(|_| !rare.is_empty()) else {
            return Self::new(bins);
        };
        let inner = outermost.min(last / 2);
        let at = |cut: usize| source[(last * cut / cuts).clamp(inner, last - inner)];
        for cut in 0..cuts {
            let (low, high) = (at(cut), at(cut + 1));
            let spread = (high - low).max((at(cuts) - at(0)) / 50);
            let step = 10i128.pow((spread / 2).checked_ilog10().unwrap_or(0));
            let down = |code: i128| code.div_euclid(step) * step;
            bins.push(Bin {
                low: down(low),
                high: -down(-high),
                share: share(rare.len()) / cuts as f64,
            });
        }
        Self::new(bins)
    }

    /// By their first code. A single value may lie within a wider bin.
    pub fn bins(&self) -> &[Bin] {
        &self.bins
    }

    pub fn draw(&self, rng: &mut Rng) -> i128 {
        let (mut left, mut drawn) = (rng.unit(), self.bins[0]);
        for &bin in &self.bins {
            (left, drawn) = (left - bin.share, bin);
            if left < 0.0 {
                break;
            }
        }
        rng.between(drawn.low, drawn.high)
    }

    /// The chance of a code from `low` to `high`.
    pub fn chance(&self, low: i128, high: i128) -> f64 {
        self.bins.iter().map(|bin| bin.within(low, high)).sum()
    }

    /// The mean and variance of the codes.
    pub fn moments(&self) -> (f64, f64) {
        let middle = |bin: &Bin| (bin.low as f64 + bin.high as f64) / 2.0;
        let mean: f64 = self.bins.iter().map(|bin| bin.share * middle(bin)).sum();
        let square = |number: f64| number * number;
        let spread = |bin: &Bin| square(middle(bin) - mean) + (square(bin.width()) - 1.0) / 12.0;
        (mean, self.bins.iter().map(|bin| bin.share * spread(bin)).sum())
    }

    /// The first code of the likeliest run of codes that are at most `reach` apart, and its chance.
    pub fn likeliest(&self, reach: i128) -> (i128, f64) {
        let starts = self.bins.iter().flat_map(|bin| [bin.low, bin.high - reach]);
        let chances = starts.map(|low| (low, self.chance(low, low + reach)));
        chances.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }
}
