//! Runs scripts of probes through the simulator.

use rayon::prelude::*;
use spillcheck_inference::Key;
use spillcheck_protocol::{Prior, Simulation, Simulator};
use spillcheck_table::Table;

use super::probes::Menu;
use super::rule::{Reading, Sample};
use super::stand::Stand;
use super::template::fill;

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
    pub fn queries(&self, menu: &Menu) -> Vec<usize> {
        let mut queries = Vec::new();
        for (query, _) in self.probes.iter().flat_map(|&probe| &menu.probes[probe]) {
            queries.extend((!queries.contains(query)).then_some(*query));
        }
        queries
    }

    /// Each probe's weights, on positions among `queries`.
    pub fn weights(&self, menu: &Menu) -> Vec<Vec<(usize, f64)>> {
        let queries = self.queries(menu);
        let local = |&(query, weight): &(usize, f64)| {
            Some((queries.iter().position(|&own| own == query)?, weight))
        };
        self.probes
            .iter()
            .map(|&probe| menu.probes[probe].iter().filter_map(local).collect())
            .collect()
    }
}

pub(super) struct Bench<'a> {
    stands: Vec<(&'a Stand, Box<dyn Simulation + 'a>)>,
    menu: &'a Menu,
    prior: &'a Prior,
}

impl<'a> Bench<'a> {
    pub fn new(
        stands: &'a [Stand],
        menu: &'a Menu,
        simulator: &'a dyn Simulator,
        prior: &'a Prior,
    ) -> Self {
        let prepare = |stand: &'a Stand| {
            let queries: Vec<_> =
                menu.queries.iter().map(|query| fill(query, &stand.pool, stand.row)).collect();
            (stand, simulator.prepare(&stand.pool, &queries))
        };
        Self { stands: stands.iter().map(prepare).collect(), menu, prior }
    }

    pub fn cost(&self, script: &Script) -> usize {
        script.queries(self.menu).len() * script.repeat
    }

    /// `probes`, repeated as often as `budget` allows.
    pub fn filled(&self, probes: &[usize], budget: usize) -> Script {
        Script::of(probes, (budget / self.cost(&Script::of(probes, 1)).max(1)).max(1))
    }

    /// Whether asking again ever gets another answer. If not, repeats teach nothing.
    pub fn repeats_differ(&self, key: Key) -> bool {
        let twice: Vec<_> = (0..self.menu.queries.len()).map(|query| vec![query; 2]).collect();
        let mut rng = key.rng();
        (0..REPEAT_TRIES).zip(self.stands.iter().cycle()).any(|(game, (stand, rehearsal))| {
            let [(world, _), _] = stand.twins(&mut rng);
            let answers = rehearsal.play(&world, key.numbered(game), &twice);
            answers.iter().any(|pair| matches!(&pair[..], [Some(a), Some(b)] if a != b))
        })
    }

    /// What each script reads in the same made-up games.
    pub fn sample(&self, scripts: &[Script], worlds: usize, key: Key) -> Vec<Sample<'a>> {
        let rounds = |script: &Script| script.queries(self.menu).repeat(script.repeat);
        let asked: Vec<_> = scripts.iter().map(rounds).collect();
        let weights: Vec<_> = scripts.iter().map(|script| script.weights(self.menu)).collect();
        let mut samples: Vec<_> =
            weights.iter().map(|probes| Sample::new(self.prior, probes.len())).collect();
        let read = |world: &Table, pair, rehearsal: &dyn Simulation| -> Vec<Vec<Reading>> {
            let answers = rehearsal.play(world, key.numbered(pair), &asked);
            let each =
                answers.iter().zip(&weights).zip(scripts).map(|((answers, weights), script)| {
                    let means = Reading::means(answers, answers.len() / script.repeat);
                    weights.iter().map(|weights| Reading::of(weights, &means)).collect()
                });
            each.collect()
        };
        // Games are drawn and entered in order, so the threads change nothing.
        let mut rng = key.rng();
        let pairs: Vec<_> =
            (0..worlds.div_ceil(2) as u64).zip(self.stands.iter().cycle()).collect();
        for chunk in pairs.chunks(CHUNK) {
            let games = chunk.iter().flat_map(|&(pair, (stand, rehearsal))| {
                stand.twins(&mut rng).map(|(world, code)| (world, code, pair, &**rehearsal))
            });
            let games: Vec<_> = games.collect();
            let readings: Vec<_> = games
                .par_iter()
                .map(|(world, _, pair, rehearsal)| read(world, *pair, *rehearsal))
                .collect();
            for ((_, code, ..), readings) in games.iter().zip(readings) {
                for (sample, readings) in samples.iter_mut().zip(readings) {
                    sample.push(*code, readings.into_iter());
                }
            }
        }
        samples
    }
}
