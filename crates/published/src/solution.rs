//! What one group's figures say of each of its unknowns.

use std::collections::HashSet;

use spillcheck_inference::{Bounds, Contradiction, Goal, Ranges};
use spillcheck_table::Decimal;

use crate::lattice::{Lattice, cross, label};
use crate::layout::ONE_TABLE;
use crate::linking::Group;
use crate::percentages::{Ratio, ratios};
use crate::table::{Entry, Figure};
use crate::{Options, Page, Progress, Tables, Zeros};

/// What the solver may spend on one group: about 15 seconds.
const EFFORT: usize = 600_000_000;
const MOST_PLACES: u16 = 4;
/// How often percentages and totals take turns.
const ROUNDS: usize = 12;

/// A figure, as one of the group's unknowns.
#[derive(Clone, Copy)]
pub(crate) struct Published<'a> {
    pub figure: &'a Figure,
    pub page: usize,
    pub member: usize,
    pub unknown: usize,
    /// What it says by itself.
    pub given: Bounds,
}

pub(crate) struct Solution<'a> {
    pub pages: &'a [Page],
    pub group: Group,
    pub lattice: Lattice,
    pub published: Vec<Published<'a>>,
    /// The decimal places of the unit that is counted in.
    pub scale: u16,
    /// What the figures, blanks and percentages say of each unknown.
    pub given: Vec<Bounds>,
    /// The unknowns that are 0 because their labels cannot go together.
    pub impossible: HashSet<usize>,
    pub ratios: Vec<(Ratio, &'a Figure)>,
    /// Whether blank and unlisted cells were taken for 0, where there are any that could be.
    pub blanks_are_zero: Option<bool>,
    pub ranges: Ranges,
}

/// Whether a page's zeros are shown, so that a hidden cell is at least 1.
pub(crate) fn shows_zeros(tables: &Tables, page: usize, options: &Options) -> bool {
    let mut figures = tables.all.iter().filter(|it| it.page == page).flat_map(|it| &it.figures);
    options.zeros.map_or_else(
        || figures.any(|it| it.entry == Entry::Number(0.into())),
        |it| it == Zeros::Shown,
    )
}

impl<'a> Solution<'a> {
    pub fn of(
        tables: &'a Tables,
        group: Group,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Self, String> {
        let lattice = Lattice::of(&group, &tables.all, options.inner)?;
        let figures = group.members.iter().flat_map(|it| &tables.all[it.table].figures);
        let places = figures.filter_map(|it| {
            if let Entry::Number(number) = it.entry { Some(number.scale()) } else { None }
        });
        let (scale, given) = (
            places.max().unwrap_or(0).min(MOST_PLACES),
            vec![Bounds::at_least(0); lattice.keys.len()],
        );
        let ranges = Ranges::new(&[], Vec::new()).map_err(|_| String::new())?;
        let (published, impossible, ratios, blanks_are_zero) = Default::default();
        let mut solution = Self {
            pages: tables.pages,
            group,
            lattice,
            published,
            scale,
            given,
            impossible,
            ratios,
            blanks_are_zero,
            ranges,
        };
        let blanks = solution.enter(tables, options)?;
        let given = solution.given.clone();
        blanks.iter().for_each(|&it| solution.given[it] = Bounds::exactly(0));
        solution.blanks_are_zero = (!blanks.is_empty()).then_some(true);
        if !blanks.is_empty()
            && blanks.iter().all(|&it| given[it].contains(0))
            && solution.solve(options, progress).is_ok()
        {
            return Ok(solution);
        }
        (solution.given, solution.blanks_are_zero) =
            (given, solution.blanks_are_zero.map(|_| false));
        solution.solve(options, progress).map(|()| solution)
    }

    /// Takes in every figure. Returns the cells that are blank or unlisted, and may be 0.
    fn enter(&mut self, tables: &'a Tables, options: &Options) -> Result<Vec<usize>, String> {
        let (width, mut blanks) = (self.group.dimensions.len(), Vec::new());
        for (at, member) in self.group.members.iter().enumerate() {
            let table = &tables.all[member.table];
            let (page, shows_zeros) =
                (&self.pages[table.page], shows_zeros(tables, table.page, options));
            let mut listed = HashSet::new();
            for figure in &table.figures {
                let unknown =
                    self.lattice.find(&member.key(&figure.key, width)).unwrap_or_default() as usize;
                let given = bounds(figure.entry, shows_zeros, self.scale, options)
                    .map_err(|cause| format!("{}: {cause}", page.at(figure.place)))?;
                self.given[unknown] = self.given[unknown].meet(given);
                if self.given[unknown].is_empty() {
                    let other = self
                        .published
                        .iter()
                        .find(|it| it.unknown == unknown)
                        .map(|it| self.pages[it.page].at(it.figure.place));
                    return Err(match other {
                        Some(other) => format!(
                            "{}: it counts the same people as {other}, and differs from it. If the tables are about different people, pass --apart. If one is about some of the other's, {ONE_TABLE}",
                            page.at(figure.place)
                        ),
                        None => format!(
                            "{}: its mark allows no count that a hidden cell can have; see --zeros",
                            page.at(figure.place)
                        ),
                    });
                }
                listed.extend((figure.entry != Entry::Absent).then_some(unknown));
                self.published.push(Published {
                    figure,
                    page: table.page,
                    member: at,
                    unknown,
                    given,
                });
            }
            let pairs = table.nested.iter().map(|(pair, seen)| {
                let [outer, inner] = pair.map(|it| &member.dimensions[it]);
                (
                    [outer.0, inner.0],
                    HashSet::<_>::from_iter(
                        seen.iter().map(|&[a, b]| [outer.1[a as usize], inner.1[b as usize]]),
                    ),
                )
            });
            let pairs: Vec<_> = pairs.collect();
            for key in cross(
                &self.group,
                &Vec::from_iter(member.dimensions.iter().map(|it| (it.0, false))),
            ) {
                let unknown = self.lattice.find(&key).unwrap_or_default() as usize;
                // A group whose parts are not listed has people all the same.
                let is_impossible = |(pair, seen): &([usize; 2], HashSet<[u32; 2]>)| {
                    !seen.contains(&pair.map(|at| key[at]))
                        && seen.iter().any(|it| it[0] == key[pair[0]])
                };
                if !listed.contains(&unknown) && pairs.iter().any(is_impossible) {
                    self.given[unknown] = Bounds::exactly(0);
                    self.impossible.insert(unknown);
                } else if !listed.contains(&unknown) && !shows_zeros {
                    blanks.push(unknown);
                }
            }
        }
        Ok(blanks)
    }

    fn solve(&mut self, options: &Options, progress: &dyn Progress) -> Result<(), String> {
        self.propagate(options)?;
        self.ratios.clear();
        for member in 0..self.group.members.len() {
            let own = self.published.iter().filter(|it| it.member == member);
            let (page, figures) = (
                own.clone().next().map_or(0, |it| it.page),
                Vec::from_iter(own.map(|it| (it.figure, it.unknown))),
            );
            self.ratios.extend(ratios(&figures, &self.lattice, &self.ranges).map_err(|figure| {
                let cell = self.pages[page].at(figure.share.map_or(figure.place, |it| it.1));
                format!("{cell}: the percentages of this column are not those of its counts in any total, so it is unclear what they tell")
            })?);
        }
        for _ in 0..ROUNDS {
            let mut has_moved = false;
            for (ratio, _) in &self.ratios {
                let before = [ratio.count, ratio.base].map(|it| self.ranges.bounds(it));
                for ((unknown, before), after) in [ratio.count, ratio.base]
                    .into_iter()
                    .zip(before)
                    .zip(ratio.narrow(before[0], before[1]))
                {
                    if after != before && !after.is_empty() {
                        (self.given[unknown], has_moved) = (self.given[unknown].meet(after), true);
                    }
                }
            }
            if !has_moved {
                break;
            }
            self.propagate(options)?;
        }
        let mut wanted: Vec<_> =
            self.lattice.keys.iter().map(|key| options.inner && !key.contains(&0)).collect();
        self.published.iter().for_each(|it| wanted[it.unknown] = true);
        let open =
            (0..wanted.len()).filter(|&it| wanted[it] && self.ranges.bounds(it).point().is_none());
        // A rounded figure leaks by its range, and a hidden one only by having one value.
        let goal = if options.is_for_leaks && options.rounding.is_none() {
            Goal::Spread(0)
        } else {
            Goal::Ends
        };
        progress.begin("finding ranges", open.count() as u64);
        self.ranges
            .tighten(&wanted, goal, EFFORT, &|| progress.advance())
            .map_err(|it| self.contradiction(it, options))
    }

    fn propagate(&mut self, options: &Options) -> Result<(), String> {
        self.ranges = Ranges::new(&self.given, self.lattice.equations.clone())
            .map_err(|it| self.contradiction(it, options))?;
        Ok(())
    }

    fn contradiction(&self, Contradiction(found): Contradiction, options: &Options) -> String {
        // A line that is wrong by itself says more than one that propagation ended at.
        let sum = |equation: &Vec<(u32, i8)>| {
            equation[1..]
                .iter()
                .fold(Bounds::exactly(0), |sum, it| sum.plus(self.given[it.0 as usize]))
        };
        let plain = self
            .lattice
            .equations
            .iter()
            .position(|it| sum(it).meet(self.given[it[0].0 as usize]).is_empty());
        let fixes = [
            (options.rounding.is_none(), "figures that are rounded need --rounding"),
            (true, "a hidden cell that may be 0 needs --zeros hidden"),
            (self.group.members.len() > 1, "tables about different people need --apart"),
        ];
        let fixes: Vec<_> = fixes.iter().filter(|it| it.0).map(|it| it.1).collect();
        let (first, fixes) = (self.pages[self.published[0].page].name(), fixes.join("; "));
        let Some(at) = plain.or(found) else {
            return format!(
                "{first}: the totals do not add up: no counts fit them all. Check them; {fixes}"
            );
        };
        let (equation, axis) = (&self.lattice.equations[at], self.lattice.axes[at]);
        let has_axis = |it: &&Published| {
            self.group.members[it.member].dimensions.iter().any(|own| own.0 == axis)
        };
        let place = equation.iter().find_map(|term| {
            self.published.iter().filter(has_axis).find(|it| it.unknown == term.0 as usize)
        });
        let axis = self.group.dimensions[axis].described();
        let place = place.map_or(first, |it| self.pages[it.page].at(it.figure.place));
        let total = equation[0].0 as usize;
        let how = plain.map_or("cannot be met beside the other totals".into(), |_| {
            format!(
                "is {}, and its parts come to {}",
                self.words(self.given[total]),
                self.words(sum(equation))
            )
        });
        format!(
            "{place}: the totals do not add up: over {axis}, {} {how}. Check them; {fixes}",
            self.name(total)
        )
    }

    pub fn number(&self, units: i128) -> Decimal {
        Decimal::new(units, self.scale).trimmed()
    }

    pub fn words(&self, bounds: Bounds) -> String {
        match (self.number(bounds.low.unwrap_or(0)), bounds.high.map(|it| self.number(it))) {
            (low, None) => format!("at least {low}"),
            (low, Some(high)) if low == high => low.to_string(),
            (low, Some(high)) => format!("from {low} to {high}"),
        }
    }

    /// An unknown's labels, such as `[Leeds, Total]`, in the smallest table that has them.
    pub fn name(&self, unknown: usize) -> String {
        let key = &self.lattice.keys[unknown];
        let frames =
            self.group.members.iter().map(|it| Vec::from_iter(it.dimensions.iter().map(|it| it.0)));
        let frame = frames
            .filter(|own| (0..key.len()).all(|at| key[at] == 0 || own.contains(&at)))
            .min_by_key(Vec::len);
        let labels: Vec<_> = frame
            .unwrap_or((0..key.len()).collect())
            .into_iter()
            .map(|at| label(&self.group, at, key[at]))
            .collect();
        format!("[{}]", labels.join(", "))
    }
}

/// In units of the last decimal place. A half may have been rounded either way.
fn bounds(
    entry: Entry,
    shows_zeros: bool,
    scale: u16,
    options: &Options,
) -> Result<Bounds, String> {
    let unit = 10i128.pow(scale.into());
    match (entry, options.rounding.map(|step| i128::from(step) * unit)) {
        (Entry::Absent, _) => Ok(Bounds::at_least(0)),
        (Entry::Hidden(low, high), _) if scale == 0 => {
            Ok(Bounds { low: low.or(Some(shows_zeros.into())), high })
        }
        (Entry::Hidden(low, high), _) => Ok(Bounds {
            low: Some(low.map_or(shows_zeros.into(), |it| (it - 1).max(0) * unit)),
            high: high.map(|it| (it + 1) * unit),
        }),
        (Entry::Number(number), _) if number.scale() > scale => Err(format!(
            "it has more than {MOST_PLACES} decimal places, and so is no count or amount"
        )),
        (Entry::Number(number), None) => Ok(Bounds::exactly(number.round_at(scale))),
        (Entry::Number(number), Some(step)) if number.round_at(scale) % step == 0 => {
            Ok(Bounds::exactly(number.round_at(scale)).widened(step / 2).meet(Bounds::at_least(0)))
        }
        (Entry::Number(number), Some(_)) => Err(format!("{number} is no multiple of --rounding")),
    }
}
