//! The range of each hidden or rounded figure, and what else the tables give away.

use std::collections::HashMap;

use spillcheck_inference::Bounds;
use spillcheck_table::{Decimal, OrderBy};

use crate::explanation::explain;
use crate::lattice::label;
use crate::linking::link;
use crate::solution::{Published, Solution, shows_zeros};
use crate::table::Entry;
use crate::{Options, Place, Progress, Tables};

/// What some tables give away.
#[derive(Default)]
#[non_exhaustive]
pub struct Audit {
    /// Each hidden or rounded figure.
    pub cells: Vec<Cell>,
    /// Under `inner`, each cell of the full cross.
    pub inner: Vec<Cell>,
    /// Small counts that are shown.
    pub small: Vec<Finding>,
    /// Cells that hold everyone in their row.
    pub unanimous: Vec<Finding>,
    /// How the tables were read, a sentence each.
    pub read: Vec<String>,
    /// What may tell more than was read, and so leaves any hidden figure in doubt.
    pub doubts: Vec<String>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cell {
    /// The page and the place, where it is published.
    pub place: Option<(usize, Place)>,
    /// Each dimension and its label.
    pub key: Vec<(String, String)>,
    pub low: Decimal,
    pub high: Option<Decimal>,
    /// Whether counts that fit every figure were found at both ends.
    pub is_tightest: bool,
    pub status: Status,
    /// For a cell that leaks.
    pub explanation: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is hidden, and has one possible value.
    Pinned,
    /// It is rounded, and certainly small.
    Small,
    /// Neither that it leaks nor that it does not could be shown.
    Unsettled,
    /// Its range is narrower than it says by itself.
    Narrowed,
    Safe,
}

impl Status {
    pub fn leaks(self) -> bool {
        matches!(self, Self::Pinned | Self::Small)
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub page: usize,
    pub place: Place,
    pub words: String,
}

pub(crate) fn solve<'a>(
    tables: &'a Tables,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Vec<Solution<'a>>, String> {
    link(tables, options.apart)?
        .into_iter()
        .map(|group| Solution::of(tables, group, options, progress))
        .collect()
}

impl Solution<'_> {
    /// The counts that are small.
    pub(crate) fn small(&self, options: &Options) -> Bounds {
        Bounds::between(1, i128::from(options.min_count) * 10i128.pow(self.scale.into()) - 1)
    }

    /// Whether every tie between its unknowns was in the solver's hands.
    fn is_whole(&self) -> bool {
        let is_open = |it: usize| self.ranges.bounds(it).point().is_none();
        !self.lattice.is_relaxed
            && !self
                .ratios
                .iter()
                .any(|(it, _)| it.count != it.base && is_open(it.count) && is_open(it.base))
    }

    /// `None` for a figure that is shown as it is.
    pub(crate) fn status(
        &self,
        published: &Published,
        options: &Options,
        is_whole: bool,
    ) -> Option<Status> {
        let Published { figure, unknown, given, .. } = *published;
        let (range, small) = (self.ranges.bounds(unknown), self.small(options));
        let is_small = |bounds: Bounds| bounds.meet(small) == bounds;
        let is_tightest = is_whole && self.ranges.is_tightest(unknown);
        let is_settled = match figure.entry {
            Entry::Absent if range.point() == Some(0) => return None,
            Entry::Number(_) if given.point().is_some() => return None,
            Entry::Number(_) if is_small(range) && !is_small(given) => return Some(Status::Small),
            Entry::Number(_) => {
                is_tightest
                    || range.meet(small).is_empty()
                    || is_small(given)
                    || is_whole
                        && self.ranges.example(unknown).is_some_and(|it| !small.contains(it))
            }
            _ if range.point().is_some() => return Some(Status::Pinned),
            _ => is_whole && self.ranges.spread(unknown) > 0,
        };
        Some(if !is_settled {
            Status::Unsettled
        } else if range != given {
            Status::Narrowed
        } else {
            Status::Safe
        })
    }

    pub(crate) fn statuses(
        &self,
        options: &Options,
    ) -> impl Iterator<Item = (&Published<'_>, Status)> {
        let is_whole = self.is_whole();
        self.published.iter().filter_map(move |it| Some((it, self.status(it, options, is_whole)?)))
    }

    fn cell(
        &self,
        unknown: usize,
        dimensions: impl Iterator<Item = usize>,
        status: Status,
        is_whole: bool,
    ) -> Cell {
        let (range, key) = (self.ranges.bounds(unknown), &self.lattice.keys[unknown]);
        Cell {
            place: None,
            key: dimensions
                .map(|at| {
                    (self.group.dimensions[at].name.clone(), label(&self.group, at, key[at]).into())
                })
                .collect(),
            low: self.number(range.low.unwrap_or(0)),
            high: range.high.map(|it| self.number(it)),
            is_tightest: range.point().is_some() || is_whole && self.ranges.is_tightest(unknown),
            status,
            explanation: if status.leaks() { explain(self, unknown) } else { Vec::new() },
        }
    }
}

impl Audit {
    /// Fails if the totals do not add up, or the tables are too large.
    pub fn of(tables: &Tables, options: &Options, progress: &dyn Progress) -> Result<Self, String> {
        let mut audit = Self::default();
        for solution in solve(tables, options, progress)? {
            audit.add_cells(&solution, options);
            audit.add_findings(&solution, options);
            audit.describe(tables, &solution, options);
        }
        audit.cells.order_by_key(|cell| cell.place);
        let computed = audit
            .cells
            .iter()
            .filter_map(|it| it.place)
            .find(|(page, place)| tables.pages[*page].formulas.binary_search(place).is_ok());
        let computed = computed.map(|(page, place)| format!("{}: a formula fills it, and can give the figure away. --protect takes formulas out", tables.pages[page].at(place)));
        audit.read.extend(tables.notes.iter().cloned());
        audit.doubts = tables.doubts.iter().cloned().chain(computed).collect();
        audit.read.extend(
            tables
                .skipped
                .iter()
                .map(|&it| format!("{}: found no table.", tables.pages[it].name())),
        );
        Ok(audit)
    }

    fn add_cells(&mut self, solution: &Solution, options: &Options) {
        let (is_whole, mut places) = (solution.is_whole(), HashMap::new());
        places.extend(
            solution.published.iter().rev().map(|it| (it.unknown, (it.page, it.figure.place))),
        );
        for (published, status) in solution.statuses(options) {
            let dimensions =
                solution.group.members[published.member].dimensions.iter().map(|it| it.0);
            let place = Some((published.page, published.figure.place));
            self.cells.push(Cell {
                place,
                ..solution.cell(published.unknown, dimensions, status, is_whole)
            });
        }
        let keys = solution.lattice.keys.iter().enumerate().filter(|(at, key)| {
            options.inner && !key.contains(&0) && !solution.impossible.contains(at)
        });
        let mut keys: Vec<_> = keys.collect();
        keys.order_by_key(|(_, key)| *key);
        let cell = |(at, key): (usize, &Vec<u32>)| Cell {
            place: places.get(&at).copied(),
            ..solution.cell(at, 0..key.len(), Status::Safe, is_whole)
        };
        self.inner.extend(keys.into_iter().map(cell));
    }

    fn add_findings(&mut self, solution: &Solution, options: &Options) {
        let finding =
            |it: &Published, words| Finding { page: it.page, place: it.figure.place, words };
        let is_shown = |it: &&Published| matches!(it.figure.entry, Entry::Number(_));
        let small =
            solution.published.iter().filter(is_shown).filter(|it| {
                solution.scale == 0 && it.given.meet(solution.small(options)) == it.given
            });
        self.small.extend(small.map(|it| {
            finding(it, format!("{} is {}", solution.name(it.unknown), solution.words(it.given)))
        }));
        let published: HashMap<_, _> =
            solution.published.iter().rev().map(|it| (it.unknown as u32, it)).collect();
        for (equation, &axis) in solution.lattice.equations.iter().zip(&solution.lattice.axes) {
            let parts = equation[1..]
                .iter()
                .map(|it| it.0)
                .filter(|&it| !solution.impossible.contains(&(it as usize)));
            let (empty, held): (Vec<_>, Vec<_>) =
                parts.partition(|&it| solution.ranges.bounds(it as usize).high == Some(0));
            if let ([only], false) = (held.as_slice(), empty.is_empty())
                && let Some(cell) = published
                    .get(only)
                    .filter(|it| solution.ranges.bounds(it.unknown).low > Some(0))
            {
                let (name, label) = (
                    &solution.group.dimensions[axis].name,
                    label(&solution.group, axis, solution.lattice.keys[cell.unknown][axis]),
                );
                self.unanimous.push(finding(
                    cell,
                    format!(
                        "everyone in {} has `{name}` {label}",
                        solution.name(equation[0].0 as usize)
                    ),
                ));
            }
        }
    }

    fn describe(&mut self, tables: &Tables, solution: &Solution, options: &Options) {
        let Solution { group, pages, .. } = solution;
        let mut names = Vec::new();
        for member in &group.members {
            let table = &tables.all[member.table];
            let dimension = |(own, (at, codes)): (usize, &(usize, Vec<u32>))| {
                let total = if table.figures.iter().any(|it| it.key[own] == 0) {
                    "and a total"
                } else {
                    "and no total"
                };
                format!("`{}` ({} labels {total})", group.dimensions[*at].name, codes.len() - 1)
            };
            let dimensions: Vec<_> = member.dimensions.iter().enumerate().map(dimension).collect();
            let (page, hidden) = (
                &pages[table.page],
                table.figures.iter().filter(|it| matches!(it.entry, Entry::Hidden(..))),
            );
            let mut marks: Vec<_> = hidden
                .clone()
                .map(|it| {
                    format!(
                        "`{}`",
                        page.text(it.place).split(" (").next().unwrap_or_default().trim()
                    )
                })
                .collect();
            marks.sort();
            marks.dedup();
            let least = if shows_zeros(tables, table.page, options) {
                "at least 1, since zeros are shown"
            } else {
                "at least 0, since no zero is shown"
            };
            let hidden = match hidden.count() {
                0 => "none is hidden".into(),
                count => format!(
                    "{count} are hidden as {}, each {least}",
                    marks[..marks.len().min(6)].join(", ")
                ),
            };
            let shares = Some(table.figures.iter().filter(|it| it.share.is_some()).count())
                .filter(|it| *it > 0)
                .map(|it| format!(" {it} have a percentage."));
            let [first, last] = [table.figures.first(), table.figures.last()]
                .map(|it| it.map(|it| page.address(it.place)).unwrap_or_default());
            self.read.push(format!(
                "{}, {first} to {last}: {}. Of {} figures, {hidden}.{}",
                page.name(),
                dimensions.join(" by "),
                table.figures.len(),
                shares.unwrap_or_default()
            ));
            names.push(format!("{} at {first}", page.name()));
        }
        let tables_with = |at: usize| {
            group.members.iter().filter(|it| it.dimensions.iter().any(|own| own.0 == at)).count()
        };
        let unshared = (0..group.dimensions.len()).filter(|&at| tables_with(at) == 1);
        let unshared = Vec::from_iter(unshared.map(|at| group.dimensions[at].described()));
        let notes = [
            (names.len() > 1).then(|| format!("These share dimensions, and are taken to count the same people: {}.", names.join("; "))),
            (names.len() > 1 && !unshared.is_empty()).then(|| format!("Only one of them has each of these dimensions. If two are the same, give them the same name and labels: {}.", unshared.join("; "))),
            solution.blanks_are_zero.map(|is_zero| match is_zero {
                true => "Blank, dashed and unlisted cells are taken for 0, since the totals allow it. With --zeros shown, they are not.".into(),
                false => "Blank, dashed and unlisted cells are taken for hidden ones, since they cannot all be 0.".into(),
            }),
            (solution.scale > 0).then(|| format!("The figures are not whole, so ranges are in steps of {}.", solution.number(1))),
            solution.lattice.is_relaxed.then(|| "The full cross of these tables is too large, so they are only made to agree in pairs.".into()),
        ];
        self.read.extend(notes.into_iter().flatten());
    }
}
