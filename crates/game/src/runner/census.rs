//! Counts the people that a found attack works on, by aiming it at each in turn.

use rayon::prelude::*;
use spillcheck_inference::Key;
use spillcheck_referee::{Assessment, Rate, Resampler};
use spillcheck_scenario::Error;
use spillcheck_table::OrderBy;

use super::aimed::{Stage, can_aim, play_at};
use super::series::Series;
use super::totals::Totals;
use crate::Progress;
use crate::trial::Victims;

/// The games spent on a random sample of people.
const SAMPLE_GAMES: u64 = 200;
/// Everyone is tried if the sample shows that it takes no more games than this.
const CENSUS_GAMES: u64 = 2_500;
/// A short check allows only so many times its own games.
const TRIALS_FACTOR: u64 = 5;
/// People tried between two looks at the games spent.
const CHUNK: usize = 8;
const GAMES_A_PERSON: u64 = 60;
/// The likelihood ratios at which a person is cleared, and found exposed.
const RATIOS: [f64; 2] = [1.0 / 50.0, 1000.0];

/// An attack that leaks, and what on.
pub(crate) struct Leak<'a> {
    pub series: Series<'a>,
    /// The cell that leaks, if it is not the whole secret.
    pub cell: Option<usize>,
    pub assessment: Assessment,
}

pub(crate) struct Census {
    /// Each person found exposed, with the attacker's wins against them.
    pub found: Vec<(usize, Rate)>,
    /// With those who were not tried, at the rate of the random sample.
    pub estimate: usize,
    pub is_complete: bool,
}

impl Leak<'_> {
    /// Tries `first`, and then the others in random order. `None` where people cannot be aimed at.
    pub fn census(
        &self,
        first: &[usize],
        resampler: Option<&Resampler>,
        trials: Option<u64>,
        progress: &dyn Progress,
    ) -> Result<Option<Census>, Error> {
        let setup = self.series.setup;
        if !can_aim(&self.series) || setup.scenario.is_made_afresh() {
            return Ok(None);
        }
        // On one table, a rare attack wins every game against a few people by coincidence.
        let resampled = resampler.map(|_| Series { resampler, ..self.series });
        let one = |&person: &usize| {
            let mut tested = self.test(&self.series, person, progress)?;
            if let Some(series) = resampled.filter(|_| tested.is_exposed && !tested.is_certain) {
                tested.is_exposed = self.test(&series, person, progress)?.is_exposed;
            }
            Ok(tested)
        };
        let test = |people: &[usize]| people.par_iter().map(one).collect::<Result<Vec<_>, Error>>();
        let mut others = setup.scenario.sampler.people().to_vec();
        others.retain(|person| !first.contains(person));
        Key::from_seed(self.series.seed).derive("census").rng().shuffle(&mut others);
        let sample_games = SAMPLE_GAMES.min(trials.unwrap_or(SAMPLE_GAMES));
        // Games against an owner's system are far slower.
        let most = if setup.system.is_some() { 0 } else { CENSUS_GAMES };
        let most = trials.map_or(most, |trials| most.min(TRIALS_FACTOR * trials).max(trials));
        let (mut sample, mut games) = (Vec::new(), 0);
        for people in others.chunks(CHUNK) {
            if games >= sample_games && games * others.len() as u64 > most * sample.len() as u64 {
                break;
            }
            let tested = test(people)?;
            games += tested.iter().map(|it| it.wins.games).sum::<u64>();
            sample.extend(tested);
        }
        let first = test(first)?;
        let exposed = |tested: &[Tested]| tested.iter().filter(|it| it.is_exposed).count();
        let share = exposed(&sample) as f64 / sample.len().max(1) as f64;
        let all = || first.iter().chain(&sample);
        let mut found: Vec<_> =
            all().filter(|it| it.is_exposed).map(|it| (it.person, it.wins)).collect();
        found.order_by_key(|(person, _)| *person);
        Ok(Some(Census {
            found,
            estimate: exposed(&first) + (share * others.len() as f64).round() as usize,
            is_complete: sample.len() == others.len() && all().all(|it| it.is_settled),
        }))
    }

    /// Wald's sequential test, of the attack's own rate against the baseline.
    fn test(
        &self,
        series: &Series,
        person: usize,
        progress: &dyn Progress,
    ) -> Result<Tested, Error> {
        let (secret, advantage) = (&self.series.setup.spec.secret, self.assessment.advantage);
        // Of several targets, this person is the first.
        let cell = if secret.size > 1 { Some(0) } else { self.cell };
        let baseline = cell.map_or(secret.chance(), |cell| secret.priors[cell].chance());
        // Neither one win nor one loss may settle it alone.
        let blind = baseline.clamp(0.002, 0.999);
        let beaten = blind + advantage.clamp(0.1, 0.9) * (1.0 - blind);
        let (victims, mut wins, mut ratio) = (Victims::People(vec![person]), Rate::default(), 1.0);
        let is_open = |ratio: f64| (RATIOS[0]..RATIOS[1]).contains(&ratio);
        while is_open(ratio) && wins.games < GAMES_A_PERSON {
            let game = wins.games..wins.games + 1;
            let Totals { tally, cells, first_error, .. } =
                play_at(series, &victims, (Stage::Census, person), game, progress)?;
            let is_won = cell.map_or(tally.successes, |cell| cells[cell].right) > 0;
            wins = wins + Rate::one(is_won);
            ratio *= match (tally.errors, is_won) {
                (1.., _) => {
                    let cause = first_error.map(|(_, cause)| cause).unwrap_or_default();
                    progress.warn(&format!(
                        "a game to count the exposed could not be finished: {cause}"
                    ));
                    break;
                }
                (_, true) if tally.certain > 0 => f64::INFINITY,
                (_, true) => beaten / blind,
                (_, false) => (1.0 - beaten) / (1.0 - blind),
            };
        }
        Ok(Tested {
            person,
            wins,
            is_exposed: ratio > 1.0,
            is_certain: ratio.is_infinite(),
            is_settled: !is_open(ratio),
        })
    }
}

struct Tested {
    person: usize,
    wins: Rate,
    is_exposed: bool,
    is_certain: bool,
    is_settled: bool,
}
