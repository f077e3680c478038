//! Small random tables, against every way of filling their hidden cells.

#![allow(clippy::unwrap_used)]

use spillcheck_inference::{Key, Rng};
use spillcheck_published::{Audit, Options, Page, Tables, Zeros, protect};

/// The cells that a figure adds up, its labels, and the least and most that it says.
struct Figure {
    cells: Vec<usize>,
    labels: Vec<String>,
    shown: String,
    bounds: (i128, i128),
}

struct Case {
    truth: Vec<i128>,
    figures: Vec<Figure>,
    options: Options,
}

impl Case {
    /// Every cell and margin of a cross of these sizes. `hides` is given a figure's number of totals.
    fn new(
        sizes: &[usize],
        truth: Vec<i128>,
        step: i128,
        mut hides: impl FnMut(usize) -> bool,
    ) -> Self {
        let keys = |extra: usize| {
            let longer = |keys: Vec<Vec<usize>>, size: &usize| {
                Vec::from_iter(
                    keys.iter()
                        .flat_map(|key| (0..size + extra).map(|it| [key, &[it][..]].concat())),
                )
            };
            sizes.iter().fold(vec![vec![]], longer)
        };
        let (inner, all) = (keys(0), truth.iter().sum::<i128>() + step);
        let figure = |key: Vec<usize>| {
            let is_total = |at: usize| key[at] == sizes[at];
            let holds =
                |cell: &usize| (0..key.len()).all(|at| is_total(at) || key[at] == inner[*cell][at]);
            let cells: Vec<_> = (0..inner.len()).filter(holds).collect();
            let count = (cells.iter().map(|&it| truth[it]).sum::<i128>() + step / 2) / step * step;
            let totals = (0..key.len()).filter(|&at| is_total(at)).count();
            let (shown, bounds) = match totals < key.len() && hides(totals) {
                true => ("*".into(), (0, all)),
                false => (count.to_string(), ((count - step / 2).max(0), count + step / 2)),
            };
            let labels = (0..key.len())
                .map(|at| if is_total(at) { "Total".into() } else { format!("v{at}{}", key[at]) });
            Figure { cells, labels: labels.collect(), shown, bounds }
        };
        let mut options = Options::default();
        (options.zeros, options.rounding) =
            (Some(Zeros::Hidden), (step > 1).then_some(step as u64));
        Self { figures: keys(1).into_iter().map(figure).collect(), truth, options }
    }

    fn random(seed: u64) -> Self {
        let mut rng: Rng = Key::from_seed(seed).rng();
        let sizes = [&[3, 3][..], &[2, 4], &[2, 2, 2], &[2, 2, 3]][rng.index(4)];
        let step = if sizes.len() == 2 && rng.index(3) == 0 { 3 } else { 1 };
        let truth = (0..sizes.iter().product()).map(|_| rng.between(0, 3)).collect();
        Self::new(sizes, truth, step, |totals| rng.index(10) < [7, 2, 1][totals])
    }

    fn pages(&self) -> [Page; 1] {
        let names =
            (0..self.figures[0].labels.len()).map(|at| format!("d{at}")).chain(["count".into()]);
        let rows =
            self.figures.iter().map(|it| [&it.labels, std::slice::from_ref(&it.shown)].concat());
        [Page {
            rows: (1..).zip([names.collect()].into_iter().chain(rows)).collect(),
            ..Page::default()
        }]
    }

    /// The least and most of each figure, over all the counts that fit.
    fn enumerate(&self, counts: &mut Vec<i128>, seen: &mut [(i128, i128)]) {
        let sum = |it: &Figure| it.cells.iter().filter_map(|&cell| counts.get(cell)).sum::<i128>();
        let is_whole = |it: &Figure| it.cells.iter().all(|&cell| cell < counts.len());
        if self.figures.iter().any(|it| is_whole(it) && sum(it) < it.bounds.0) {
            return;
        } else if counts.len() == self.truth.len() {
            return self
                .figures
                .iter()
                .zip(seen)
                .for_each(|(it, seen)| *seen = (seen.0.min(sum(it)), seen.1.max(sum(it))));
        }
        let own = self.figures.iter().filter(|it| it.cells.contains(&counts.len()));
        for count in 0..=own.map(|it| it.bounds.1 - sum(it)).min().unwrap() {
            counts.push(count);
            self.enumerate(counts, seen);
            counts.pop();
        }
    }

    /// Holds the audit to enumeration, and gives each listed figure's range.
    fn check(&self, name: impl std::fmt::Debug) -> Vec<(i128, i128)> {
        let (pages, mut seen) = (self.pages(), vec![(i128::MAX, 0); self.figures.len()]);
        self.enumerate(&mut Vec::new(), &mut seen);
        let audit =
            Audit::of(&Tables::read(&pages, &self.options).unwrap(), &self.options, &()).unwrap();
        let listed = self.figures.iter().zip(seen).filter(|(it, _)| it.bounds.0 < it.bounds.1);
        let expected: Vec<_> = listed.map(|it| it.1).collect();
        let found = audit.cells.iter().map(|it| (it.low.round_at(0), it.high.unwrap().round_at(0)));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{name:?}");
        assert!(
            audit
                .cells
                .iter()
                .all(|it| it.is_tightest && it.status.leaks() != it.explanation.is_empty()),
            "{name:?}"
        );
        expected
    }
}

#[test]
fn every_range_is_that_of_full_enumeration() {
    let ranges: Vec<_> = (0..300).flat_map(|seed| Case::random(seed).check(seed)).collect();
    let pinned = ranges.iter().filter(|it| it.0 == it.1).count();
    assert!(pinned > 300 && ranges.len() - pinned > 300, "{pinned} of {}", ranges.len());
}

/// A linear program allows at least what halves do.
#[test]
fn whole_numbers_narrow_more_than_a_linear_program() {
    let mut narrower = 0;
    for seed in 0..40 {
        let mut rng = Key::from_seed(seed).rng();
        let truth = (0..16).map(|_| (rng.index(3) == 0).into()).collect();
        let case = Case::new(&[2, 2, 2, 2], truth, 1, |totals| totals < 2);
        let whole = case.check(seed);
        // Twice the counts fit twice the figures just when halves fit the figures themselves.
        let mut doubled = case;
        doubled.figures.iter_mut().for_each(|it| it.bounds = (2 * it.bounds.0, 2 * it.bounds.1));
        let mut seen = vec![(i128::MAX, 0); doubled.figures.len()];
        doubled.enumerate(&mut Vec::new(), &mut seen);
        let halves = doubled.figures.iter().zip(seen).filter(|it| it.0.shown == "*").map(|it| it.1);
        narrower += whole
            .iter()
            .zip(halves)
            .filter(|(own, half)| (half.0 + 1) / 2 < own.0 || half.1 / 2 > own.1)
            .count();
    }
    assert!(narrower > 0, "no range was narrower than halves allow, even when rounded inwards");
}

#[test]
fn protection_leaves_nothing_pinned() {
    let mut hidden = 0;
    for seed in 0..60 {
        let mut rng = Key::from_seed(seed).rng();
        let sizes = [&[4, 5][..], &[3, 3, 3]][rng.index(2)];
        let truth = (0..sizes.iter().product()).map(|_| rng.between(1, 30)).collect();
        let case = Case::new(sizes, truth, 1, |totals| totals == 0 && rng.index(8) == 0);
        let mut pages = case.pages();
        let edits = protect(&pages, &case.options, &()).unwrap();
        edits.iter().for_each(|it| pages[0].set(it.place, &it.text));
        let audit =
            Audit::of(&Tables::read(&pages, &case.options).unwrap(), &case.options, &()).unwrap();
        assert!(audit.cells.iter().all(|it| !it.status.leaks()), "{seed}");
        hidden += edits.len();
    }
    assert!((100..700).contains(&hidden), "{hidden}");
}
