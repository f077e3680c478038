//! One secret with one draw of other people's values, and how well it explains the replies.

use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{
    Aggregate, Forecast, GameSpec, GroupForecast, Observation, Question, SimulatedGuards,
    StartGuards,
};
use spillcheck_table::{RowSet, Table};

use super::imputation::Statistic;
use crate::adaptive::model::{AtomSet, Draw, Frame, Neighbourhood, atoms_in, bit};
use crate::adaptive::probe::{Band, Probe, reads_secret};
use crate::channel::ZERO;
use crate::infer::NoiseModel;
use crate::policy::PolicyExt;

/// The likelihood of a reply that the simulation rules out, since the attacker's model may be wrong.
const MISFIT: f64 = 1e-3;
/// Of a refusal, or an answer, that a noisy threshold gave against the stated one.
const BY_CHANCE: f64 = 0.3;
/// Of a refusal for another reason than was foreseen.
const OTHER_REASON: f64 = 0.02;

/// Other people are drawn this many times before a reference is taken not to fit.
const REDRAWS: u64 = 24;

/// A query, and what its reply says of each group.
#[derive(Clone)]
pub(super) struct Evidence {
    pub probe: Probe,
    pub seen: Vec<Observation>,
}

impl Evidence {
    pub fn is_answered(&self) -> bool {
        !matches!(self.seen[..], [Observation::Refusal(_)])
    }
}

pub(super) struct Simulation<'a> {
    pub spec: &'a Arc<GameSpec>,
    pub near: &'a Neighbourhood,
    pub frame: Frame<'a>,
    pub draws: Vec<Draw>,
    pub bands: Vec<Band>,
    pub start: StartGuards,
    /// Answered queries that are already in the posterior, and that the guards remember.
    pub history: Vec<Evidence>,
    /// The atoms whose values in `draws` are fitted to a reference.
    pub fitted: AtomSet,
    /// Of the last reference histogram: its atoms, and the bands that it showed. Their other rows
    /// are not yet fitted.
    pub shown: (AtomSet, Vec<(i128, i128)>),
    /// Disjoint sets without the target, and their totals.
    pub measured: Vec<(AtomSet, f64)>,
    /// The latest replies, which are weighed together because they share other people.
    pub round: Vec<Evidence>,
}

pub(super) struct Hypothesis {
    pub table: Table,
    pub guards: Box<dyn SimulatedGuards>,
    /// The likelihood of the round.
    pub weight: f64,
    /// How many of the round's replies it does not fit.
    pub misfits: usize,
    /// Under noise that sticks to rows, what each set was answered.
    pub stuck: Vec<(Aggregate, RowSet, Observation)>,
    /// How much higher the secret would have to be to fit the last total, and that total's deviation.
    pub shortfall: Option<(f64, f64)>,
}

impl Simulation<'_> {
    /// Whether the reply can depend on something of other people's that the attacker was not told.
    pub fn depends_on_others(&self, probe: &Probe) -> bool {
        let population = self.frame.population;
        let has_others = |set| atoms_in(set).any(|atom| self.near.others(atom).next().is_some());
        let has_unknown =
            |set| atoms_in(set).any(|atom| self.near.unknown(atom, population).next().is_some());
        let needs_values = reads_secret(&probe.question, &population.prior)
            || probe.question.aggregate().column().is_some();
        match population.rows_known {
            true => has_unknown(if needs_values {
                probe.set
            } else {
                probe.test.map_or(0, |it| it.atoms & probe.set)
            }),
            false => has_others(probe.set),
        }
    }

    /// The atoms whose totals are nearly the same in every draw, with those totals.
    pub fn predictable(&self) -> Vec<(AtomSet, f64)> {
        let reach = self.frame.population.prior.reach() as f64;
        let total = |atom: usize| {
            let rows = self.frame.rows(bit(atom));
            let of_draw = |draw: &Draw| {
                (&rows & &draw.live).iter().filter_map(|row| draw.values[row]).sum::<i128>() as f64
            };
            let mut totals: Vec<_> = self.draws.iter().map(of_draw).collect();
            totals.sort_by(f64::total_cmp);
            (totals[totals.len() - 1] - totals[0] <= reach / 2.0)
                .then(|| (bit(atom), totals[totals.len() / 2]))
        };
        let atoms = atoms_in(
            self.near.all() & !bit(self.near.target) & !self.near.remainder & !self.frame.truncated,
        );
        atoms.filter_map(total).collect()
    }

    /// How many draws it takes to weigh the round.
    pub fn draws_needed(&self) -> usize {
        let varies = self.round.iter().any(|it| self.depends_on_others(&it.probe));
        // Where the likelihood is gradual, more of the effort goes on secrets.
        if varies { self.draws.len().div_ceil(if self.is_gradual() { 3 } else { 1 }) } else { 1 }
    }

    /// Whether the round's likelihood can change anywhere but at the ends of its tests and bands.
    pub fn is_gradual(&self) -> bool {
        self.round.iter().any(|it| !it.probe.question.aggregate().is_count())
    }

    /// Whether the made-up table holds all of the probe's rows, so that its values mean something.
    pub fn is_whole(&self, probe: &Probe) -> bool {
        probe.set & self.frame.truncated == 0
    }

    pub fn noise_sticks(&self) -> bool {
        self.spec.policy.is_noisy() && self.spec.policy.is_fixed_by_rows()
    }

    pub fn hypothesis(&self, secret: i128, nth: usize) -> Hypothesis {
        let mut draw = self.draws[nth].clone();
        self.frame.plant(&mut draw, secret);
        self.replay(&mut draw, nth as u64)
    }

    /// Conditions each draw on a reply about other people alone, by imputation and then rejection.
    /// The round must be empty. Returns whether any draw fits.
    pub fn condition(&mut self, reference: Evidence) -> bool {
        let probe = reference.probe.clone();
        let (rows, varies) = (self.frame.unknown(probe.set), self.depends_on_others(&probe));
        self.fitted &= !probe.set;
        self.shown = Default::default();
        self.measured.retain(|(set, _)| set & probe.set == 0);
        self.round.push(reference);
        // Earlier answers about other people do not bear on it.
        let history = std::mem::take(&mut self.history);
        self.history.extend(history.iter().filter(|it| it.probe.set & probe.set != 0).cloned());
        let fits = self.refit(&rows, varies);
        self.history = history;
        for reference in self.round.drain(..).filter(Evidence::is_answered) {
            let aggregate = probe.question.aggregate();
            if let Some(number) = reference.seen.iter().find_map(|it| it.number()) {
                self.fitted |= if varies { probe.set } else { 0 };
                if probe.question.grouped_by().is_some() {
                    let shown = self
                        .bands
                        .iter()
                        .zip(&reference.seen)
                        .filter(|(_, seen)| seen.number().is_some());
                    self.shown = (probe.set, shown.map(|(band, _)| band.1).collect());
                }
                let size = if aggregate.is_mean() { self.near.rows(probe.set) as f64 } else { 1.0 };
                self.measured.extend(
                    (!aggregate.is_count() && probe.test.is_none())
                        .then_some((probe.set, number.to_f64() * size)),
                );
            }
            self.history.push(reference);
        }
        fits
    }

    /// Draws `rows` again until each draw fits the round. One that never does takes the rows of
    /// another, since it would otherwise pass for a real possibility. Returns whether any fits.
    fn refit(&mut self, rows: &RowSet, varies: bool) -> bool {
        let (draws, attempts) = if varies { (self.draws.len(), REDRAWS) } else { (1, 1) };
        let fit = |nth: &usize| {
            let mut draw = self.draws[*nth].clone();
            let is_fit = (0..attempts).any(|attempt| {
                let seed = attempt * 1000 + *nth as u64;
                if attempt > 0 {
                    self.frame.redraw(&mut draw, rows, Key::from_seed(seed));
                }
                self.replay(&mut draw, seed).misfits == 0
            });
            self.draws[*nth] = draw;
            is_fit
        };
        let (fit, unfit): (Vec<_>, Vec<_>) = (0..draws).partition(fit);
        for (&nth, &donor) in unfit.iter().zip(fit.iter().cycle()) {
            let donor = self.draws[donor].clone();
            self.draws[nth].copy(&donor, rows);
        }
        !fit.is_empty()
    }

    fn replay(&self, draw: &mut Draw, seed: u64) -> Hypothesis {
        let densities = self.impute(draw, seed);
        let table = self.frame.table(draw);
        let guards = (self.start)(self.spec, &table);
        let mut it = Hypothesis {
            table,
            guards,
            weight: 1.0,
            misfits: 0,
            stuck: Vec::new(),
            shortfall: None,
        };
        let mut remembered = Vec::new();
        for evidence in self
            .history
            .iter()
            .filter(|_| it.guards.keeps_history() || self.noise_sticks())
            .collect::<Vec<_>>()
        {
            let own = (&evidence.probe.question, evidence.probe.rows(&self.frame, &it.table));
            if !remembered.contains(&own) {
                self.remember(&mut it, evidence, &own.1);
                remembered.push(own);
            }
        }
        for (evidence, densities) in self.round.iter().zip(densities) {
            let rows = evidence.probe.rows(&self.frame, &it.table);
            let forecast = it.guards.forecast(&it.table, &evidence.probe.question, &rows);
            self.weigh(&mut it, evidence, &forecast, &densities);
            if evidence.is_answered() {
                self.remember(&mut it, evidence, &rows);
            }
        }
        it
    }

    fn remember(&self, it: &mut Hypothesis, Evidence { probe, seen }: &Evidence, rows: &RowSet) {
        if self.noise_sticks() {
            let groups = it.guards.forecast_alone(&it.table, &probe.question, rows);
            for (group, &seen) in groups.into_iter().flatten().zip(seen) {
                if let (GroupForecast::Answered(_, rows), Observation::Value(_)) = (group, seen) {
                    it.stuck.push((probe.question.aggregate().clone(), rows, seen));
                }
            }
        }
        if probe.question.grouped_by().is_none() || seen.is_empty() {
            return it.guards.record(&it.table, &probe.question, rows);
        }
        // The guards remember only the cells that they let out.
        let shown = self.bands.iter().zip(seen).filter(|(_, seen)| self.is_shown(**seen));
        for ((_, (low, high)), _) in shown {
            let cell = it.table.columns()[0].between(*low, *high, rows);
            it.guards.record(&it.table, &Question::Plain(Aggregate::ROWS), &cell);
        }
    }

    /// Whether it is a number that was computed, and not a 0 that stands for a small group.
    fn is_shown(&self, seen: Observation) -> bool {
        seen.number().is_some() && !(self.spec.policy.zeroes() && seen == ZERO)
    }

    /// Fits each person to the first number that holds them. Returns the density of each group's
    /// number that was fitted.
    fn impute(&self, draw: &mut Draw, seed: u64) -> Vec<Vec<Option<f64>>> {
        let frame = &self.frame;
        let (mut free, mut rng) = (frame.unknown(self.near.all() & !self.fitted), None);
        let fit = |Evidence { probe, seen }: &Evidence| {
            let mut densities = vec![None; seen.len()];
            if !self.is_whole(probe) || !self.depends_on_others(probe) {
                return densities;
            }
            let rng = rng.get_or_insert_with(|| Key::from_seed(seed).rng());
            let (aggregate, noise) =
                (probe.question.aggregate(), NoiseModel::of(self.spec, &probe.question));
            let (rows, tested) =
                (frame.rows(probe.set), probe.test.map(|it| (frame.rows(it.atoms), it.codes)));
            let (mut settled, mut hidden) = (Vec::new(), rows.emptied());
            if probe.question.grouped_by().is_some()
                && self.shown.0 != 0
                && self.shown.0 & !probe.set == 0
            {
                settled.clone_from(&self.shown.1);
                let is_shown =
                    |code: i128| settled.iter().any(|band| (band.0..=band.1).contains(&code));
                let unknown = frame.unknown(self.shown.0);
                hidden = RowSet::of(
                    draw.values.len(),
                    unknown.iter().filter(|&row| !draw.values[row].is_some_and(is_shown)),
                );
            }
            for (at, &seen) in seen.iter().enumerate() {
                let Some(number) = seen.number().filter(|_| self.is_shown(seen)) else {
                    continue;
                };
                let band = probe.question.grouped_by().map(|_| self.bands[at].1);
                let any = aggregate.column().map(|_| (i128::MIN, i128::MAX));
                let codes = |row| {
                    band.or(tested.as_ref().filter(|it| it.0.contains(row)).map(|it| it.1)).or(any)
                };
                let statistic = Statistic {
                    frame,
                    rows: &rows,
                    codes: &codes,
                    is_count: aggregate.is_count(),
                    settled: &settled,
                };
                let parts = |draw: &Draw| {
                    RowSet::of(
                        draw.values.len(),
                        rows.iter().filter(|&row| statistic.takes_part(draw, row)),
                    )
                };
                let size = if aggregate.is_mean() { parts(draw).len() as f64 } else { 1.0 };
                let total = (number.steps(noise.scale) * size, noise.variance() * size * size);
                let open = if band.is_some_and(|band| settled.contains(&band)) {
                    &free
                } else {
                    &(&free | &hidden)
                };
                densities[at] =
                    statistic.impute(draw, open, total, rng).map(|density| density * size);
                free -= &parts(draw);
                hidden -= &parts(draw);
                settled.extend(band);
            }
            if seen.iter().any(|it| it.number().is_some()) {
                free -= &rows;
            }
            densities
        };
        self.round.iter().map(fit).collect()
    }

    fn weigh(
        &self,
        it: &mut Hypothesis,
        Evidence { probe, seen }: &Evidence,
        forecast: &Forecast,
        densities: &[Option<f64>],
    ) {
        let (policy, aggregate) = (&self.spec.policy, probe.question.aggregate());
        let (noise, expected) =
            (NoiseModel::of(self.spec, &probe.question), probe.expected(forecast, policy));
        let each = if aggregate.is_count() { 1.0 } else { self.frame.population.prior.moments().1 };
        // The density of a number that nothing foretold.
        let vague = 1.0
            / (1.0 + 10.0 * (noise.variance() + each * self.near.rows(probe.set) as f64).sqrt());
        let mut fits = true;
        for (at, (&seen, &density)) in seen.iter().zip(densities).enumerate() {
            let group = forecast
                .as_ref()
                .ok()
                .filter(|_| !matches!(seen, Observation::Refusal(_)))
                .and_then(|it| it.get(at));
            let unforeseen = density.unwrap_or(if seen.number().is_some() { vague } else { 1.0 });
            let likelihood = match (group, seen) {
                (None, _) if expected == [seen] => 1.0,
                (None, Observation::Refusal(_)) if forecast.is_err() => OTHER_REASON,
                // Near a noisy threshold, a set may be refused or not by chance.
                (None, _)
                    if self.spec.is_threshold_noisy
                        && self.near.people(probe.set) <= 2 * policy.min_group_size =>
                {
                    BY_CHANCE * unforeseen
                }
                (None, _) => 0.0,
                (Some(GroupForecast::Answered(Some(value), rows)), _) if seen.is_released() => {
                    let truth = value.steps(noise.scale);
                    let stuck = it.stuck.iter().find(|own| {
                        own.0 == *aggregate && own.1 == *rows && seen.number().is_some()
                    });
                    let holds_secret =
                        probe.set & bit(self.near.target) != 0 && !aggregate.is_count();
                    if let Some(number) = seen
                        .number()
                        .filter(|_| holds_secret && density.is_none() && self.is_whole(probe))
                    {
                        let size = if aggregate.is_mean() { rows.len() as f64 } else { 1.0 }
                            / self.near.copies as f64;
                        it.shortfall = Some((
                            (number.steps(noise.scale) - truth) * size,
                            noise.variance().sqrt() * size,
                        ));
                    }
                    match stuck {
                        Some(own) => f64::from(own.2 == seen),
                        None if density.is_some() || !self.is_whole(probe) => unforeseen,
                        None if policy.is_noisy() => noise.likelihood(seen, truth).unwrap_or(0.0),
                        None => f64::from(expected[at] == seen),
                    }
                }
                (Some(_), _) => f64::from(expected[at] == seen),
            };
            // One wrong refusal is one misfit, however many groups the reply has.
            let floor = unforeseen * if fits { MISFIT } else { 1.0 };
            it.weight *= if likelihood > MISFIT * unforeseen { likelihood } else { floor };
            fits &= likelihood > MISFIT * unforeseen;
        }
        it.misfits += usize::from(!fits);
    }
}
