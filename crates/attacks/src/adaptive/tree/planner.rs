//! Plays a small game, and keeps the best query for each history that it has met.

use std::sync::Arc;

use spillcheck_protocol::{GameSpec, Observation, StartGuards};

use super::game::{Rows, SmallGame};
use super::search::{Search, divided};
use crate::adaptive::cache::Cache;
use crate::adaptive::dialogue::{Answered, Dialogue, names};
use crate::adaptive::model::{Neighbourhood, Population};
use crate::adaptive::probe::{Probe, bands};
use crate::channel::{Allowance, Fallible};
use crate::infer::Posterior;
use crate::prior::PriorExt;

/// How many queries it looks ahead, and how many it asks at most.
const DEPTH: usize = 3;
const MAX_QUERIES: usize = 12;

type Played = Vec<(usize, Vec<Observation>)>;

pub(crate) struct TreePlanner {
    game: SmallGame,
    queries: usize,
    plans: Cache<Played, Arc<Plan>>,
}

struct Plan {
    /// The chance to win, and the next move.
    win: f64,
    next: Option<usize>,
    /// For each secret, the likelihood of the replies so far.
    likelihoods: Vec<f64>,
}

impl TreePlanner {
    pub fn new(
        rules: (&Arc<GameSpec>, StartGuards),
        (near, population): (&Neighbourhood, &Population),
        rows: &Rows,
        (answered, left): (&[Answered], Allowance),
    ) -> Self {
        let earlier = Vec::from_iter(
            answered.iter().map(|it| Probe::remembered(it.set, &it.question, &population.prior)),
        );
        let game = SmallGame::new(rules, (near, population), rows, (&earlier, left));
        Self { game, queries: left.requests.min(MAX_QUERIES), plans: Cache::default() }
    }

    fn plan(&self, played: &Played) -> Arc<Plan> {
        self.plans.get(played, || {
            let mut search = Search::new(&self.game);
            let cases = search.cases(played);
            let sets = played.iter().map(|(at, _)| self.game.moves[*at].probe.set);
            let alike = sets.fold(self.game.alike.clone(), |alike, set| divided(&alike, set));
            let (won, next) = search.best(&cases, &alike, (self.queries - played.len()).min(DEPTH));
            let likelihoods = search.by_secret(&cases);
            Arc::new(Plan {
                win: won / likelihoods.iter().sum::<f64>().max(f64::MIN_POSITIVE),
                next,
                likelihoods,
            })
        })
    }

    /// The chance that it wins within the queries that it looks ahead.
    pub fn win(&self) -> f64 {
        self.plan(&Played::new()).win
    }

    /// Whether it looks at every row, and as far ahead as the budget goes.
    pub fn is_exhaustive(&self) -> bool {
        self.game.is_whole && self.queries <= DEPTH
    }

    pub fn play(
        &self,
        dialogue: &mut Dialogue,
        population: &Population,
        posterior: &mut Posterior,
    ) -> Fallible<()> {
        let (prior, mut played, mut numbers) = (&population.prior, Played::new(), Vec::new());
        let (bands, mut plan) = (bands(&self.game.spec, prior), self.plan(&played));
        while let Some(at) = plan.next {
            let probe = &self.game.moves[at].probe;
            let Some(query) = probe.query(dialogue.layout, prior) else { break };
            played.push((at, probe.read(&dialogue.ask(probe.set, query)?, &bands)));
            // A reply that no world gives shows only that the attacker's model is wrong.
            let Some(next) = Some(self.plan(&played)).filter(|next| next.win > 0.0) else { break };
            plan = next;
            numbers.push(dialogue.number());
        }
        posterior.update(&Vec::from_iter(prior.codes()), |code| {
            plan.likelihoods[prior.rank(code) as usize] + 1e-9
        });
        if !numbers.is_empty() {
            let words = "Of all the values that these few people could have, most of those that fit the replies to";
            dialogue
                .channel
                .explain(format!("{words} {} give the target the value guessed.", names(&numbers)));
        }
        Ok(())
    }
}
