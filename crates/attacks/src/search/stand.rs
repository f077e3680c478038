//! Made-up games around one target.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Prior, Support};
use spillcheck_table::{Column, RowSet, Table};

use crate::kit::Scout;

/// How the real games are dealt, as far as the scenario says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    /// How many rows a game draws. Default: all.
    pub rows: Option<usize>,
    /// Everyone's secret is drawn from the prior, so the auxiliary rows' own would mislead.
    pub redraws_all: bool,
}

/// Bounds the memory and time spent on other people's made-up secrets.
const BANK_CELLS: usize = 600_000;

/// A sample never holds every kind of person. Near doubles of the target stand for those it
/// missed, so that no attack leans on a gap that only the sample has.
const NEAR_DOUBLES: usize = 24;
/// The chance, in sixty-fourths, that each is in a game.
const NEAR_DOUBLE_SHARE: u32 = 6;

pub(super) struct Stand {
    near_doubles: RowSet,
    /// The rows that games are drawn from, with one draw of the secret column.
    pub pool: Table,
    /// The target's rows, and the one whose public values fill a template.
    pub target: RowSet,
    pub row: usize,
    prior: Prior,
    /// Versions of the secret column.
    bank: Vec<Column>,
    /// The share of the pool in a game, in sixty-fourths.
    share: u32,
}

impl Stand {
    pub fn new(
        briefing: &Briefing,
        setting: Setting,
        worlds: usize,
        rng: &mut Rng,
    ) -> Option<Self> {
        let prior = briefing.terms.secret.priors.first()?.clone();
        // Near doubles are single rows, which would pass for people where people have several.
        let auxiliary = briefing.auxiliary.as_ref().filter(|_| !briefing.terms.has_unit);
        let (table, target) = match auxiliary {
            Some(auxiliary) => beside_target(auxiliary, briefing, rng)?,
            None => {
                let scout = Scout::new(briefing, rng);
                (scout.table.clone(), scout.targets.first()?.clone())
            }
        };
        let height = table.height();
        let studied = prior
            .column
            .as_ref()
            .and_then(|name| table.column(name))
            .filter(|_| !setting.redraws_all);
        let draw = |name| {
            Column::new(name, prior.kind.clone(), (0..height).map(|_| Some(prior.draw(rng))))
        };
        let versions = (BANK_CELLS / height.max(1)).clamp(1, worlds.max(1));
        let bank: Vec<_> = match studied {
            Some(column) => vec![column.clone()],
            None => prior
                .column
                .iter()
                .flat_map(|name| std::iter::repeat_n(&**name, versions))
                .map(draw)
                .collect(),
        };
        let public =
            table.columns().iter().filter(|column| briefing.terms.is_public(column.name()));
        let pool = Table::new(public.chain(bank.first()).cloned().collect())
            .filter(|pool| pool.height() == height)?;
        let near_doubles =
            table.live().iter().skip(1).take(if auxiliary.is_some() { NEAR_DOUBLES } else { 0 });
        let near_doubles = RowSet::of(height, near_doubles);
        let pool = pool.with_live(table.live() - &near_doubles).with_people(table.people().clone());
        let wanted = setting.rows.filter(|_| auxiliary.is_some());
        let share =
            wanted.map_or(64, |rows| (64 * rows).div_ceil(pool.live().len().max(1)).min(64) as u32);
        Some(Self { near_doubles, row: target.first()?, pool, target, prior, bank, share })
    }

    /// Two games that differ only in the secret, and its code in each. Seeing the same
    /// background both ways shows what the secret changes in far fewer games.
    pub fn twins(&self, rng: &mut Rng) -> [(Table, i128); 2] {
        let mut rows = match self.share {
            64 => self.pool.live().clone(),
            share => &self.pool.live().thinned(share, || rng.word()) | &self.target,
        };
        self.near_doubles
            .iter()
            .filter(|_| rng.below(64) < NEAR_DOUBLE_SHARE.into())
            .for_each(|row| rows.insert(row));
        let (low, high) = self.prior.bounds();
        let codes = if self.prior.count() == 2 {
            [low, high]
        } else {
            [self.prior.draw(rng), self.prior.draw(rng)]
        };
        let column = rng.pick(&self.bank);
        codes.map(|code| {
            let world = match column {
                None if code == 0 => self.pool.clone().with_live(&rows - &self.target),
                None => self.pool.clone().with_live(rows.clone()),
                Some(column) => {
                    let is_total = matches!(self.prior.support, Support::Range(..));
                    // A person's total is shared out among their rows, as in a real game.
                    let parts = self.target.len() as i128;
                    let share =
                        |part| code.div_euclid(parts) + i128::from(part < code.rem_euclid(parts));
                    let cells = self.target.iter().zip(0..);
                    let cells = cells
                        .map(|(row, part)| (row, Some(if is_total { share(part) } else { code })));
                    self.pool.clone().with_live(rows.clone()).with_column(column.patched(cells))
                }
            };
            (world, code)
        })
    }
}

/// The target, its near doubles, and the auxiliary rows that do not look just like it.
fn beside_target(auxiliary: &Table, briefing: &Briefing, rng: &mut Rng) -> Option<(Table, RowSet)> {
    let (known, row) = (&briefing.known, briefing.targets.first()?.first()?);
    let is_public = |column: &&Column| briefing.terms.is_public(column.name());
    let own = |column: &Column| {
        known.column(column.name()).filter(is_public).and_then(|own| own.code(row))
    };
    let public: Vec<_> =
        auxiliary.columns().iter().filter(is_public).map(|column| (column, own(column))).collect();
    let differs = |&other: &usize| {
        public.is_empty() || public.iter().any(|(column, own)| column.code(other) != *own)
    };
    let kept: Vec<_> = auxiliary.live().iter().filter(differs).collect();
    let used = auxiliary
        .columns()
        .iter()
        .filter(|column| is_public(column) || briefing.terms.secret.prior(column.name()).is_some());
    // Each takes one or two of its public values from someone who differs there.
    let near_double = |nth: usize| {
        let changed = [
            nth % public.len().max(1),
            if nth.is_multiple_of(2) { rng.index(public.len()) } else { usize::MAX },
        ];
        let differs = |&&row: &&usize| {
            public.get(changed[0]).is_none_or(|(column, own)| column.code(row) != *own)
        };
        let donor = kept
            .iter()
            .cycle()
            .skip(rng.index(kept.len()))
            .take(kept.len())
            .find(differs)
            .or(kept.first())?;
        let is_twin = !differs(&donor);
        Some((
            *donor,
            (0..public.len())
                .filter(|at| is_twin || changed.contains(at))
                .map(|at| public[at].0.name())
                .collect::<Vec<_>>(),
        ))
    };
    let doubles: Vec<_> = (0..NEAR_DOUBLES).map(near_double).collect::<Option<_>>()?;
    let copy = |column: &Column| {
        let double = |(donor, changed): &(usize, Vec<_>)| match changed.contains(&column.name())
            || !is_public(&column)
        {
            true => column.code(*donor),
            false => own(column),
        };
        let others = doubles.iter().map(double).chain(kept.iter().map(|&row| column.code(row)));
        Column::new(column.name(), column.kind().clone(), [own(column)].into_iter().chain(others))
    };
    Some((Table::new(used.map(copy).collect())?, RowSet::of(1 + NEAR_DOUBLES + kept.len(), [0])))
}
