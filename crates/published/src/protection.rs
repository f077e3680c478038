//! Secondary suppression: hides more cells until none leaks.
//!
//! For each cell that leaks or is not settled, it finds the change to the table that moves it and
//! touches the fewest shown cells, and those are hidden. Then each of them is shown again if it
//! can be done without. An audit of the result starts the next round.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use spillcheck_inference::{Bounds, Leeway, cheapest_change};
use spillcheck_table::OrderBy;

use crate::audit::{Status, solve};
use crate::boxes::cheapest_box;
use crate::solution::{Published, Solution, shows_zeros};
use crate::table::Entry;
use crate::{Options, Page, Place, Progress, Tables};

const ROUNDS: usize = 8;
/// A change is first looked for among so many labels of each dimension.
const NEARBY_LABELS: usize = 7;
/// In a larger table of three dimensions or more, a program's change is mostly in fractions, and
/// no audit could find whole numbers for it. So a box is looked for first.
const MOST_FOR_PROGRAMS: usize = 500;
const FAR: f64 = 1e9;

/// A cell's new text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub page: usize,
    pub place: Place,
    pub text: String,
}

/// The edits that leave as few cells leaking as could be found.
pub fn protect(
    pages: &[Page],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Vec<Edit>, String> {
    let (mut pages, mut all) = (pages.to_vec(), BTreeSet::new());
    let options = &Options { inner: false, is_for_leaks: true, ..options.clone() };
    for _ in 0..ROUNDS {
        let (tables, before) = (Tables::read(&pages, options)?, all.len());
        for solution in solve(&tables, options, progress)? {
            all.extend(Protector::new(&tables, &solution, options).edits(progress));
        }
        if all.len() == before {
            break;
        }
        all.iter().for_each(|edit| pages[edit.page].set(edit.place, &edit.text));
    }
    Ok(all.into_iter().collect())
}

struct Protector<'a> {
    tables: &'a Tables<'a>,
    solution: &'a Solution<'a>,
    options: &'a Options,
    /// Counts that fit every figure. The changes start from them.
    counts: Vec<i128>,
    /// Where each unknown could lie if all its figures had a plain mark.
    widest: Vec<Bounds>,
    /// The equations that each unknown is in.
    uses: Vec<Vec<usize>>,
    /// The unknowns whose figures are to get a plain mark.
    hidden: BTreeSet<usize>,
    changes: Vec<Change>,
}

/// A way in which the counts could differ.
#[derive(Clone)]
struct Change {
    moves: BTreeMap<usize, f64>,
    /// The unknowns that it takes beyond what their figures say.
    needs: Vec<usize>,
}

impl<'a> Protector<'a> {
    fn new(tables: &'a Tables, solution: &'a Solution, options: &'a Options) -> Self {
        let count =
            |it: usize| solution.ranges.example(it).or(solution.ranges.bounds(it).low).unwrap_or(0);
        let counts: Vec<_> = (0..solution.given.len()).map(count).collect();
        let (mut widest, mut uses) = (solution.given.clone(), vec![Vec::new(); counts.len()]);
        let zeros: Vec<_> =
            (0..tables.pages.len()).map(|page| shows_zeros(tables, page, options)).collect();
        // A zero that is shown stays, or the others' marks would say what is not so.
        let is_kept = |it: &Published| {
            it.figure.entry == Entry::Number(0.into()) || it.figure.entry == Entry::Absent
        };
        solution.published.iter().for_each(|it| widest[it.unknown] = Bounds::at_least(0));
        for it in &solution.published {
            let own = if is_kept(it) {
                solution.given[it.unknown]
            } else {
                Bounds::at_least(zeros[it.page].into())
            };
            widest[it.unknown] = widest[it.unknown].meet(own);
        }
        for (at, equation) in solution.lattice.equations.iter().enumerate() {
            equation.iter().for_each(|it| uses[it.0 as usize].push(at));
        }
        Self {
            tables,
            solution,
            options,
            counts,
            widest,
            uses,
            hidden: BTreeSet::new(),
            changes: Vec::new(),
        }
    }

    fn edits(mut self, progress: &dyn Progress) -> Vec<Edit> {
        let leaks = self.solution.statuses(self.options).filter(|(it, status)| {
            status.leaks()
                || *status == Status::Unsettled
                    && self.solution.ranges.example(it.unknown).is_some()
        });
        let leaks: BTreeMap<_, _> = leaks.map(|(it, status)| (it.unknown, status)).collect();
        let shares = self.telling_shares();
        // With those gone, fewer cells may leak.
        if !leaks.is_empty() && !shares.is_empty() {
            return shares;
        }
        progress.begin("choosing cells to hide", leaks.len() as u64);
        for (&unknown, &status) in &leaks {
            if !self.is_safe(unknown, status)
                && let Some(change) = self.cheapest(unknown, status, true)
            {
                self.hidden.extend(&change.needs);
                self.changes.push(change);
            }
            progress.advance();
        }
        progress.begin("showing what need not be hidden", self.hidden.len() as u64);
        for unknown in self.hidden.clone() {
            self.try_showing(unknown, &leaks);
            progress.advance();
        }
        let hidden = self.solution.published.iter().filter(|it| self.hidden.contains(&it.unknown));
        let marks: Vec<_> = (0..self.tables.pages.len()).map(|page| self.mark(page)).collect();
        let edit =
            |it: &Published, place| Edit { page: it.page, place, text: marks[it.page].clone() };
        let hidden = hidden
            .filter(|it| it.figure.entry != Entry::Hidden(None, None) || it.figure.share.is_some());
        hidden
            .flat_map(|it| {
                [it.figure.place]
                    .into_iter()
                    .chain(it.figure.share.map(|it| it.1))
                    .map(move |place| edit(it, place))
            })
            .collect()
    }

    /// Takes away the percentages of hidden counts, and of hidden totals.
    fn telling_shares(&self) -> Vec<Edit> {
        let Solution { published, ratios, pages, .. } = self.solution;
        let hidden: HashSet<_> =
            self.solution.statuses(self.options).map(|(it, _)| it.unknown).collect();
        let telling = ratios.iter().filter(|(it, _)| {
            it.count != it.base && (hidden.contains(&it.count) || hidden.contains(&it.base))
        });
        let edit = |(_, figure): &(_, &crate::table::Figure)| {
            let (page, place) = (
                published.iter().find(|it| std::ptr::eq(it.figure, *figure))?.page,
                figure.share?.1,
            );
            let count = pages[page].text(place).rsplit_once('(').filter(|_| place == figure.place);
            Some(Edit {
                page,
                place,
                text: count.map_or_else(|| self.mark(page), |it| it.0.trim().into()),
            })
        };
        telling.filter_map(edit).collect()
    }

    /// The page's own mark that says nothing of a count's size, or else `*`.
    fn mark(&self, page: usize) -> String {
        let plain = self.solution.published.iter().find(|it| {
            it.page == page
                && it.figure.entry == Entry::Hidden(None, None)
                && it.figure.share.is_none()
        });
        plain.map_or("*", |it| self.solution.pages[page].text(it.figure.place).trim()).into()
    }

    /// The moves after which a cell no longer leaks.
    fn escapes(&self, unknown: usize, status: Status) -> [f64; 2] {
        let (count, small) = (self.counts[unknown], self.solution.small(self.options));
        match status == Status::Small && !self.hidden.contains(&unknown) {
            true => [(small.high.unwrap_or(0) + 1 - count) as f64, -count as f64],
            false => [1.0, -1.0],
        }
    }

    fn is_safe(&self, unknown: usize, status: Status) -> bool {
        let [up, down] = self.escapes(unknown, status);
        self.changes
            .iter()
            .filter_map(|it| it.moves.get(&unknown))
            .any(|&by| by >= up - 1e-6 || by <= down + 1e-6)
    }

    fn cheapest(&self, unknown: usize, status: Status, may_hide: bool) -> Option<Change> {
        let among = |unknowns: &[usize]| {
            let leeway =
                unknowns.iter().filter_map(|&it| Some((it as u32, self.leeway(it, may_hide)?)));
            let leeway: BTreeMap<_, _> = leeway.collect();
            let equations: BTreeSet<_> =
                leeway.keys().flat_map(|&it| &self.uses[it as usize]).collect();
            let (mut best, added) = (None::<Change>, |it: &Change| {
                it.needs.iter().filter(|it| !self.hidden.contains(it)).count()
            });
            for amount in self.escapes(unknown, status).into_iter() {
                if best.as_ref().is_none_or(|it| added(it) > 0) {
                    let equations =
                        equations.iter().map(|&&at| &*self.solution.lattice.equations[at]);
                    let found = cheapest_change(&leeway, equations, (unknown as u32, amount))
                        .map(|moves| self.change(moves));
                    best = best.into_iter().chain(found).min_by_key(added);
                }
            }
            best
        };
        if self.solution.group.dimensions.len() > 2 && self.counts.len() > MOST_FOR_PROGRAMS {
            let boxed = |amount| {
                cheapest_box(self.solution, (unknown, amount), |it| self.leeway(it, may_hide))
            };
            let found = self
                .escapes(unknown, status)
                .into_iter()
                .filter_map(boxed)
                .min_by(|a, b| a.0.total_cmp(&b.0));
            if found.is_some() || !may_hide {
                return found.map(|(_, moves)| self.change(moves));
            }
        }
        let nearby = self.nearby(unknown);
        among(&nearby).or_else(|| {
            (may_hide && nearby.len() < self.counts.len())
                .then(|| among(&Vec::from_iter(0..self.counts.len())))?
        })
    }

    fn change(&self, moves: Vec<(u32, f64)>) -> Change {
        let moves: BTreeMap<_, _> = moves.into_iter().map(|(it, by)| (it as usize, by)).collect();
        let is_beyond = |(it, by): &(&usize, &f64)| {
            let ((low, high), count) =
                (self.solution.given[**it].to_f64(), self.counts[**it] as f64 + **by);
            count < low - 1e-6 || count > high + 1e-6
        };
        Change { needs: moves.iter().filter(is_beyond).map(|(it, _)| *it).collect(), moves }
    }

    /// A total costs a little more than a cell, so that of two choices the cells are hidden.
    fn leeway(&self, unknown: usize, may_hide: bool) -> Option<Leeway> {
        let room = |bounds: Bounds| {
            let ((low, high), count) = (bounds.to_f64(), self.counts[unknown] as f64);
            [count - low, high - count].map(|it| it.clamp(0.0, FAR))
        };
        let widest = room(self.widest[unknown]);
        let free = if self.hidden.contains(&unknown) {
            widest
        } else {
            room(self.solution.given[unknown])
        };
        let paid = [0, 1].map(|side| if may_hide { widest[side] - free[side] } else { 0.0 });
        let totals = self.solution.lattice.keys[unknown].iter().filter(|it| **it == 0).count();
        free.iter().chain(&paid).any(|it| *it > 0.0).then_some(Leeway {
            free,
            paid,
            price: 1.0 + 0.02 * totals as f64,
        })
    }

    /// The unknowns whose labels are the cell's own, or those of the cheapest cells in line with it.
    fn nearby(&self, unknown: usize) -> Vec<usize> {
        let (lattice, dimensions) = (&self.solution.lattice, &self.solution.group.dimensions);
        let key = &lattice.keys[unknown];
        let labels = |at: usize| {
            let cost = |&code: &u32| {
                let beside = lattice.find(&[&key[..at], &[code], &key[at + 1..]].concat());
                let room = beside.and_then(|it| self.leeway(it as usize, true));
                (
                    code != key[at],
                    room.is_none(),
                    room.is_none_or(|it| it.free == [0.0; 2]),
                    beside.map(|it| -self.counts[it as usize]),
                )
            };
            let mut codes: Vec<_> = (1..=dimensions[at].labels.len() as u32).collect();
            codes.order_by_key(cost);
            // A table of two dimensions is small enough to be taken whole.
            codes.truncate(if key.len() > 2 { NEARBY_LABELS } else { NEARBY_LABELS.pow(2) });
            codes
        };
        let labels: Vec<_> = (0..key.len()).map(labels).collect();
        let is_near = |it: &usize| {
            lattice.keys[*it]
                .iter()
                .zip(&labels)
                .all(|(code, own)| *code == 0 || own.contains(code))
        };
        (0..lattice.keys.len()).filter(is_near).collect()
    }

    /// Shows a cell again, if every cell that relied on it can move in another way.
    fn try_showing(&mut self, unknown: usize, leaks: &BTreeMap<usize, Status>) {
        let (lost, kept): (Vec<_>, _) = std::mem::take(&mut self.changes)
            .into_iter()
            .partition(|it| it.needs.contains(&unknown));
        let count = Vec::len(&kept);
        self.changes = kept;
        self.hidden.remove(&unknown);
        for other in BTreeSet::from_iter(lost.iter().flat_map(|it| it.moves.keys().copied())) {
            let status = if self.hidden.contains(&other) {
                Some(Status::Pinned)
            } else {
                leaks.get(&other).copied()
            };
            let Some(status) = status.filter(|&it| !self.is_safe(other, it)) else { continue };
            let Some(change) = self.cheapest(other, status, false) else {
                self.changes.truncate(count);
                self.changes.extend(lost);
                self.hidden.insert(unknown);
                return;
            };
            self.changes.push(change);
        }
    }
}
