//! Runs scripts of probes through the simulator.

use rayon::prelude::*;
use spillcheck_inference::Key;
use spillcheck_protocol::{Observation, Prior, Simulation, Simulator};
use spillcheck_table::Value;

use super::candidates::Candidates;
use super::rule::Reading;
use super::shadow::ShadowDatasets;
use super::template::fill;
use super::training::TrainingSet;

const REPEAT_TRIES: u64 = 12;
/// Pairs of made-up games that are held at once, and played on all threads.
const CHUNK: usize = 32;

/// Some probes, with each of their queries asked `repeat` times.
#[derive(Clone, PartialEq)]
pub(super) struct Script {
    pub probes: Vec<usize>,
    pub repeat: usize,
}

impl Script {
    pub fn of(probes: &[usize], repeat: usize) -> Self {
        Self { probes: probes.to_vec(), repeat }
    }

    /// The distinct queries, in the order of first use.
    pub fn queries(&self, candidates: &Candidates) -> Vec<usize> {
        let mut queries = Vec::new();
        for (query, _) in self.probes.iter().flat_map(|&probe| &candidates.probes[probe]) {
            queries.extend((!queries.contains(query)).then_some(*query));
        }
        queries
    }

    /// Each probe's weights, on positions among `queries`.
    pub fn weights(&self, candidates: &Candidates) -> Vec<Vec<(usize, f64)>> {
        let queries = self.queries(candidates);
        let local = |&(query, weight): &(usize, f64)| {
            Some((queries.iter().position(|&own| own == query)?, weight))
        };
        self.probes
            .iter()
            .map(|&probe| candidates.probes[probe].iter().filter_map(local).collect())
            .collect()
    }
}

pub(super) struct CandidateEvaluator<'a> {
    shadows: Vec<(&'a ShadowDatasets, Box<dyn Simulation + 'a>)>,
    candidates: &'a Candidates,
    prior: &'a Prior,
}

impl<'a> CandidateEvaluator<'a> {
    pub fn new(
        shadows: &'a [ShadowDatasets],
        candidates: &'a Candidates,
        simulator: &'a dyn Simulator,
        prior: &'a Prior,
    ) -> Self {
        let prepare = |shadow: &'a ShadowDatasets| {
            let queries: Vec<_> = candidates
                .queries
                .iter()
                .map(|query| fill(query, &shadow.pool, shadow.row))
                .collect();
            (shadow, simulator.prepare(&shadow.pool, &queries))
        };
        Self { shadows: shadows.iter().map(prepare).collect(), candidates, prior }
    }

    pub fn cost(&self, script: &Script) -> usize {
        script.queries(self.candidates).len() * script.repeat
    }

    /// `probes`, repeated as often as `budget` allows.
    pub fn filled(&self, probes: &[usize], budget: usize) -> Script {
        Script::of(probes, (budget / self.cost(&Script::of(probes, 1)).max(1)).max(1))
    }

    /// Whether asking again ever gets another answer. If not, repeats teach nothing.
    pub fn repeats_differ(&self, key: Key) -> bool {
        let twice: Vec<_> =
            (0..self.candidates.queries.len()).map(|query| vec![query; 2]).collect();
        let mut rng = key.rng();
        (0..REPEAT_TRIES).zip(self.shadows.iter().cycle()).any(|(game, (shadow, simulation))| {
            let [(table, _), _] = shadow.draw_pair(&mut rng);
            let answers = simulation.play(&table, key.numbered(game), &twice);
            answers.iter().any(|pair| matches!(&pair[..], [Some(a), Some(b)] if a != b))
        })
    }

    /// What a simulated answer to one of the queries says. The simulator gives no reason to refuse.
    fn read(&self, query: usize, answer: &Option<Value>) -> Observation {
        let form = self.candidates.queries[query].question.form();
        answer
            .as_ref()
            .and_then(|it| form.read(it).ok())
            .map_or(Observation::Withheld, |it| it.of(None))
    }

    /// What each script reads in the same made-up games.
    pub fn sample(&self, scripts: &[Script], games: usize, key: Key) -> Vec<TrainingSet<'a>> {
        let rounds = |script: &Script| script.queries(self.candidates).repeat(script.repeat);
        let asked: Vec<_> = scripts.iter().map(rounds).collect();
        let weights: Vec<_> =
            scripts.iter().map(|script| script.weights(self.candidates)).collect();
        let mut samples: Vec<_> =
            weights.iter().map(|probes| TrainingSet::new(self.prior, probes.len())).collect();
        let read = |answers: Vec<Vec<Option<Value>>>| -> Vec<Vec<Reading>> {
            let script = |at: usize| {
                let replies = answers[at].iter().zip(&asked[at]).map(|(it, &q)| self.read(q, it));
                let means = Reading::means(replies, asked[at].len() / scripts[at].repeat);
                weights[at].iter().map(|weights| Reading::of(weights, &means)).collect()
            };
            (0..scripts.len()).map(script).collect()
        };
        // Games are drawn and entered in order, so the threads change nothing.
        let mut rng = key.rng();
        let pairs: Vec<_> =
            (0..games.div_ceil(2) as u64).zip(self.shadows.iter().cycle()).collect();
        for chunk in pairs.chunks(CHUNK) {
            let games: Vec<_> =
                chunk.iter().map(|(_, (shadow, _))| shadow.draw_pair(&mut rng)).collect();
            let readings: Vec<_> = (chunk.par_iter().zip(&games))
                .map(|(&(pair, (shadow, simulation)), games)| {
                    let tables = games.each_ref().map(|(table, _)| table);
                    simulation
                        .play_pair(tables, &shadow.target, key.numbered(pair), &asked)
                        .map(read)
                })
                .collect();
            for ((_, code), readings) in games.iter().flatten().zip(readings.into_iter().flatten())
            {
                for (sample, readings) in samples.iter_mut().zip(readings) {
                    sample.push(*code, readings.into_iter());
                }
            }
        }
        samples
    }
}
