//! Finds the person or group that an attacker does best on, which an average over targets hides.
//!
//! Successive halving picks one of the suspects, and fresh games then judge that one alone. So the
//! choosing cannot inflate the result. Both resample the other people, so that a coincidence of
//! their values makes no victim. A victim must then lose on the real table too.

use std::sync::OnceLock;

use rayon::prelude::*;
use spillcheck_attacks::BLIND;
use spillcheck_protocol::Name;
use spillcheck_referee::{Plant, Resampler, Tally, Verdict};
use spillcheck_scenario::Error;
use spillcheck_table::{OrderBy, Value};

use super::aimed::{Stage, can_aim, play_at};
use super::criteria::{Criteria, Judgement};
use super::series::Series;
use super::totals::Totals;
use super::worst_off::WorstOff;
use crate::Progress;
use crate::setup::GameSetup;
use crate::trial::Victims;

const LIKELY_VICTIMS: usize = 24;
/// The games that a suspect has had after each round.
const ROUNDS: [u64; 5] = [2, 4, 8, 16, 32];
/// The fresh games after which the chosen one is judged.
const LOOKS: [u64; 5] = [50, 100, 200, 400, 800];
/// Both get so many times more where the baseline is high.
const HIGH_BASELINE_FACTOR: u64 = 4;
/// Victims get this fraction of the chance of a false alarm that the check's own games have.
const ALPHA_DIVISOR: usize = 3;

#[derive(Clone)]
pub(crate) struct Suspect {
    pub victims: Victims,
    /// For a group, the public value that its members share.
    pub group: Option<(Name, Value)>,
}

pub(crate) struct Victim {
    pub suspect: Suspect,
    pub totals: Totals,
    pub judgement: Judgement,
}

/// The search, for all of one policy's attackers.
pub(crate) struct VictimSearch<'a> {
    setup: &'a GameSetup<'a>,
    criteria: Criteria<'a>,
    /// `--trials`. No suspect gets more games, and a short check has fewer suspects.
    most_games: u64,
    progress: &'a dyn Progress,
    likely: OnceLock<Vec<usize>>,
    resampler: OnceLock<Resampler>,
}

impl<'a> VictimSearch<'a> {
    pub fn new(
        setup: &'a GameSetup<'a>,
        criteria: Criteria<'a>,
        trials: Option<u64>,
        progress: &'a dyn Progress,
    ) -> Self {
        let criteria = criteria.corrected_for(ALPHA_DIVISOR * LOOKS.len());
        let most_games = trials.unwrap_or(u64::MAX);
        Self {
            setup,
            criteria,
            most_games,
            progress,
            likely: OnceLock::new(),
            resampler: OnceLock::new(),
        }
    }

    /// The people of the scenario's own table who stand out most, and then the targets of the first
    /// games that the attacker won.
    pub fn people(&self, series: &Series, totals: &Totals) -> Result<Vec<usize>, Error> {
        let GameSetup { scenario, spec, .. } = self.setup;
        let likely = || scenario.sampler.likely_victims(spec, LIKELY_VICTIMS);
        let mut people = self.suspected(series);
        people.truncate(LIKELY_VICTIMS / 2);
        let likely = self.likely.get_or_init(likely).iter().filter(|it| !people.contains(it));
        people.extend(likely.collect::<Vec<_>>());
        for &game in totals.first_wins.iter().filter(|_| !scenario.is_made_afresh()) {
            let challenge = series.sample(game)?.challenge;
            let row = challenge.targeted().first();
            let person = row.and_then(|row| challenge.table.people().of_row(row));
            people.extend(person.filter(|person| !people.contains(person)));
        }
        Ok(people)
    }

    /// Those whom the attacker expects to beat, the likeliest first.
    pub fn suspected(&self, series: &Series) -> Vec<usize> {
        let scenario = self.setup.scenario;
        let is_fixed = !scenario.is_made_afresh()
            && scenario.rules.rows.is_none()
            && scenario.rules.target.is_none();
        let rows = series.players.attacker.inside().filter(|_| is_fixed).map(|it| it.suspects());
        let (table, mut seen) = (&scenario.table, std::collections::HashSet::new());
        let has_values = |row: &usize| {
            self.setup
                .spec
                .secret
                .columns()
                .all(|it| table.column(it).is_some_and(|it| it.code(*row).is_some()))
        };
        let people = rows
            .into_iter()
            .flatten()
            .filter(has_values)
            .filter_map(|row| table.people().of_row(row));
        people.filter(|&it| seen.insert(it)).collect()
    }

    /// `None` where each game has new values anyway.
    pub fn resampler(&self) -> Option<&Resampler> {
        let GameSetup { scenario, spec, .. } = self.setup;
        (!scenario.is_made_afresh() && scenario.rules.plant != Plant::All)
            .then(|| self.resampler.get_or_init(|| Resampler::new(&scenario.table, spec)))
    }

    /// `totals` are of the attacker's own games. `None` if nobody stands out.
    pub fn find(&self, series: &Series, totals: &Totals) -> Result<Option<Victim>, Error> {
        let can_find = can_aim(series)
            && (self.setup.scenario.sampler.candidates() > 1 || !self.suspected(series).is_empty())
            && series.players.attacker.name() != BLIND
            && totals.tally.errors == 0;
        if !can_find {
            return Ok(None);
        }
        let resampler = self.resampler();

        let resampled = &Series { resampler, ..*series };
        let Some((suspect, screened)) = self.screen(resampled, self.suspects(series, totals)?)?
        else {
            return Ok(None);
        };
        let is_leak = |totals: &Totals| self.criteria.judge(totals).verdict() == Verdict::Leak;
        let mut totals = self.confirm(resampled, &suspect.victims)?;
        if resampler.is_some() && self.is_over(&totals) {
            let real = self.confirm(series, &suspect.victims)?;
            if is_leak(&totals)
                || !self.is_over(&real)
                || real.tally.certain + real.tally.errors > 0
            {
                totals = real.merge(failures(totals));
            }
        }
        // A proof or a failure counts wherever it came up.
        if screened.tally.certain + screened.tally.errors > 0 && !is_leak(&totals) {
            totals = totals.merge(if screened.tally.certain > 0 {
                screened
            } else {
                failures(screened)
            });
        }
        let judgement = self.criteria.judge(&totals);
        let counts = is_leak(&totals) || totals.tally.errors > 0 || self.is_over(&totals);
        Ok(counts.then_some(Victim { suspect, totals, judgement }))
    }

    /// The worst-off group, and each of `people` alone.
    fn suspects(&self, series: &Series, totals: &Totals) -> Result<Vec<Suspect>, Error> {
        let (scenario, spec) = (self.setup.scenario, &self.setup.spec);
        let is_fixed = !scenario.is_made_afresh();
        let group =
            series.groups.worst(totals, 1).map(|WorstOff { column, value, code, .. }| {
                let mut victims = Victims::Group(column.clone(), code);
                if is_fixed {
                    victims = Victims::People(victims.among(&scenario.sampler, spec).into());
                }
                Suspect { victims, group: Some((column, value)) }
            });
        let people = self.people(series, totals)?;
        let alone = people.into_iter().enumerate().map(|(place, person)| Suspect {
            victims: if is_fixed { Victims::People(vec![person]) } else { Victims::Likely(place) },
            group: None,
        });
        let most = usize::try_from(self.most_games / 4).unwrap_or(usize::MAX);
        Ok(group.into_iter().chain(alone).take(most).collect())
    }

    fn screen(
        &self,
        series: &Series,
        suspects: Vec<Suspect>,
    ) -> Result<Option<(Suspect, Totals)>, Error> {
        let mut left: Vec<_> = (0..suspects.len()).map(|nth| (nth, Totals::default())).collect();
        let mut played = 0;
        for games in self.scaled(ROUNDS) {
            let play = |(nth, totals): (usize, Totals)| {
                let (victims, place) = (&suspects[nth].victims, (Stage::Screening, nth));
                let more = play_at(series, victims, place, played..games, self.progress)?;
                Ok((nth, totals.merge(more)))
            };
            left = left.into_par_iter().map(play).collect::<Result<_, Error>>()?;
            let proved = left.iter().find(|(_, it)| it.tally.certain > 0);
            if let Some((nth, totals)) = proved.or(left.iter().find(|(_, it)| it.tally.errors > 0))
            {
                return Ok(Some((suspects[*nth].clone(), totals.clone())));
            }
            left.order_by(|a, b| {
                self.criteria.advantage(&b.1).total_cmp(&self.criteria.advantage(&a.1))
            });
            left.truncate(left.len().div_ceil(2));
            // The first round is too short to clear anyone.
            left.retain(|(_, totals)| played == 0 || self.is_over(totals));
            played = games;
        }
        Ok(left.into_iter().next().map(|(nth, totals)| (suspects[nth].clone(), totals)))
    }

    /// Plays on while the advantage looks too high and is not yet shown to be.
    fn confirm(&self, series: &Series, victims: &Victims) -> Result<Totals, Error> {
        let mut totals = Totals::default();
        for games in self.scaled(LOOKS) {
            let games = totals.tally.trials..games;
            let more = play_at(series, victims, (Stage::Confirmation, 0), games, self.progress)?;
            totals = totals.merge(more);
            if !self.is_over(&totals) || self.criteria.judge(&totals).verdict() == Verdict::Leak {
                break;
            }
        }
        Ok(totals)
    }

    fn is_over(&self, totals: &Totals) -> bool {
        self.criteria.advantage(totals) > self.criteria.whole.max_advantage
    }

    fn scaled(&self, games: [u64; 5]) -> [u64; 5] {
        let factor = if self.criteria.has_high_baseline() { HIGH_BASELINE_FACTOR } else { 1 };
        games.map(|games| (games * factor).min(self.most_games))
    }
}

/// The unfinished games alone.
fn failures(Totals { tally: Tally { errors, .. }, first_error, .. }: Totals) -> Totals {
    let tally = Tally { trials: errors, errors, ..Tally::default() };
    Totals { tally, first_error, ..Totals::default() }
}
