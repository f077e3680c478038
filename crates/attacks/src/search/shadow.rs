//! Shadow datasets: tables with made-up secrets around one target, drawn as the real games are.

use std::iter::repeat_n;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Filter, Prior, Support};
use spillcheck_table::{Column, RowSet, Table};

use super::template::fill_filter;
use crate::plan::FilterPlanner;

/// How the real games are drawn, as far as the scenario says.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShadowSettings {
    /// How many rows a game draws. Default: all.
    pub rows: Option<usize>,
    /// Everyone's secret is drawn from the prior, so the auxiliary rows' own would mislead.
    pub redraws_all: bool,
}

/// Bounds the memory and time spent on other people's made-up secrets.
const MAX_SECRET_CELLS: usize = 600_000;

/// Near duplicates of the target stand for the people that an auxiliary sample missed. Without
/// them, an attack could rely on a gap that only the sample has.
const NEAR_DUPLICATES: usize = 24;
/// The chance, in sixty-fourths, that each is in a game.
const NEAR_DUPLICATE_SHARE: u32 = 6;

pub(super) struct ShadowDatasets {
    near_duplicates: RowSet,
    /// The rows that games are drawn from, with one draw of the secret column.
    pub pool: Table,
    /// The target's rows, and the one whose public values fill a template.
    pub target: RowSet,
    pub row: usize,
    prior: Prior,
    /// Versions of the secret column.
    secrets: Vec<Column>,
    /// The share of the pool in a game, in sixty-fourths.
    share: u32,
}

impl ShadowDatasets {
    pub fn new(
        briefing: &Briefing,
        settings: ShadowSettings,
        games: usize,
        rng: &mut Rng,
    ) -> Option<Self> {
        let prior = briefing.terms.secret.priors.first()?.clone();
        // Near duplicates are single rows, which would pass for people where people have several.
        let auxiliary = briefing.auxiliary.as_ref().filter(|_| !briefing.terms.has_unit);
        let (table, target) = match auxiliary {
            Some(auxiliary) => beside_target(auxiliary, briefing, rng)?,
            None => {
                let planner = FilterPlanner::new(briefing, rng);
                (planner.table.clone(), planner.targets.first()?.clone())
            }
        };
        let height = table.height();
        let real = prior.column.as_ref().filter(|_| !settings.redraws_all);
        let draw = |name| {
            Column::new(name, prior.kind.clone(), (0..height).map(|_| Some(prior.draw(rng))))
        };
        let versions = (MAX_SECRET_CELLS / height.max(1)).clamp(1, games.max(1));
        let secrets: Vec<_> = match real.and_then(|name| table.column(name)) {
            Some(column) => vec![column.clone()],
            None => {
                prior.column.iter().flat_map(|it| repeat_n(&**it, versions)).map(draw).collect()
            }
        };
        let public =
            table.columns().iter().filter(|column| briefing.terms.is_public(column.name()));
        let pool = Table::new(public.chain(secrets.first()).cloned().collect())
            .filter(|pool| pool.height() == height)?;
        let near_duplicates =
            table.live().iter().skip(1).take(if auxiliary.is_some() { NEAR_DUPLICATES } else { 0 });
        let near_duplicates = RowSet::of(height, near_duplicates);
        let pool =
            pool.with_live(table.live() - &near_duplicates).with_people(table.people().clone());
        let wanted = settings.rows.filter(|_| auxiliary.is_some());
        let share =
            wanted.map_or(64, |rows| (64 * rows).div_ceil(pool.live().len().max(1)).min(64) as u32);
        Some(Self { near_duplicates, row: target.first()?, pool, target, prior, secrets, share })
    }

    /// The rows of the pool that a template matches.
    pub fn rows_of(&self, template: &Filter) -> Option<RowSet> {
        fill_filter(template, &self.pool, self.row).rows(&self.pool).ok()
    }

    /// Two games that differ only in the secret, and its code in each. Seeing the same
    /// background both ways shows what the secret changes in far fewer games.
    pub fn draw_pair(&self, rng: &mut Rng) -> [(Table, i128); 2] {
        let mut rows = match self.share {
            64 => self.pool.live().clone(),
            share => &self.pool.live().thinned(share, || rng.word()) | &self.target,
        };
        self.near_duplicates
            .iter()
            .filter(|_| rng.below(64) < NEAR_DUPLICATE_SHARE.into())
            .for_each(|row| rows.insert(row));
        let (low, high) = self.prior.bounds();
        let codes = if self.prior.count() == 2 {
            [low, high]
        } else {
            [self.prior.draw(rng), self.prior.draw(rng)]
        };
        let column = rng.pick(&self.secrets);
        codes.map(|code| {
            let table = match column {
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
            (table, code)
        })
    }
}

/// The target, its near duplicates, and the auxiliary rows that do not look just like it.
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
    let near_duplicate = |nth: usize| {
        let changed = [
            nth % public.len().max(1),
            if nth.is_multiple_of(2) { rng.index(public.len()) } else { usize::MAX },
        ];
        let differs = |&&row: &&usize| {
            public.get(changed[0]).is_none_or(|(column, own)| column.code(row) != *own)
        };
        let mut donors = kept.iter().cycle().skip(rng.index(kept.len())).take(kept.len());
        let donor = donors.find(differs).or(kept.first())?;
        let taken = (0..public.len()).filter(|at| !differs(&donor) || changed.contains(at));
        Some((*donor, taken.map(|at| public[at].0.name()).collect::<Vec<_>>()))
    };
    let duplicates: Vec<_> = (0..NEAR_DUPLICATES).map(near_duplicate).collect::<Option<_>>()?;
    let copy = |column: &Column| {
        let duplicate = |(donor, changed): &(usize, Vec<_>)| match changed.contains(&column.name())
            || !is_public(&column)
        {
            true => column.code(*donor),
            false => own(column),
        };
        let others =
            duplicates.iter().map(duplicate).chain(kept.iter().map(|&row| column.code(row)));
        Column::new(column.name(), column.kind().clone(), [own(column)].into_iter().chain(others))
    };
    Some((Table::new(used.map(copy).collect())?, RowSet::of(1 + NEAR_DUPLICATES + kept.len(), [0])))
}
