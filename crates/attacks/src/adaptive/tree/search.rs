//! The search for the query that wins most often, given the best queries after it.

use std::collections::HashMap;

use spillcheck_protocol::{Forecast, Observation, SimulatedGuards};
use spillcheck_table::OrderBy;

use super::game::{Move, SmallGame, shape};
use crate::adaptive::model::AtomSet;

/// The search stops after about this many steps for each world, or this many in all if more.
const EFFORT_EACH: usize = 300_000;
const LEAST_EFFORT: usize = 3_000_000;
/// A game on a whole table gets more, since no other planner can then do better.
const WHOLE_EFFORT: usize = 100_000_000;
/// Running the guards takes about as long as this many steps.
const GUARDS_EFFORT: i64 = 1000;
const CLOSE: f64 = 1e-9;

/// A world that fits the replies so far, its probability, and the guards' history in it.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub world: usize,
    pub mass: f64,
    state: usize,
}

/// What history makes of a query.
#[derive(Clone, Copy)]
struct Transition {
    /// A number for the reply, if it is not the one that a first query would get.
    changed: Option<u32>,
    is_answered: bool,
    next: Option<usize>,
}

pub(super) struct Search<'a> {
    game: &'a SmallGame,
    states: Vec<Box<dyn SimulatedGuards>>,
    keeps_history: bool,
    transitions: HashMap<(usize, usize, u32), Transition>,
    changes: HashMap<Forecast, u32>,
    effort: i64,
    /// Room for the mass of each outcome and secret.
    masses: Vec<f64>,
}

impl<'a> Search<'a> {
    pub fn new(game: &'a SmallGame) -> Self {
        let table = &game.worlds[0].table;
        let mut guards = (game.start)(&game.spec, table);
        game.earlier.iter().for_each(|(question, rows)| guards.record(table, question, rows));
        Self {
            game,
            keeps_history: guards.keeps_history(),
            states: vec![guards],
            transitions: HashMap::new(),
            changes: HashMap::new(),
            effort: (EFFORT_EACH * game.worlds.len()).max(if game.is_whole {
                WHOLE_EFFORT
            } else {
                LEAST_EFFORT
            }) as i64,
            masses: Vec::new(),
        }
    }

    /// The worlds in which these moves get these replies.
    pub fn cases(&mut self, played: &[(usize, Vec<Observation>)]) -> Vec<Case> {
        let (game, worlds) = (self.game, self.game.worlds.iter().enumerate());
        let mut cases: Vec<_> =
            worlds.map(|(world, it)| Case { world, mass: it.mass, state: 0 }).collect();
        for (at, seen) in played {
            let own = &game.moves[*at];
            cases.retain(|case| {
                let (table, rows) =
                    (&game.worlds[case.world].table, &game.families[own.family].rows[case.world]);
                own.probe.expected(
                    &self.states[case.state].forecast(table, &own.probe.question, rows),
                    &game.spec.policy,
                ) == *seen
            });
            cases.iter_mut().for_each(|case| case.state = self.next(own, case));
        }
        cases
    }

    fn transition(&mut self, own: &Move, case: &Case) -> &mut Transition {
        let (family, table) =
            (&self.game.families[own.family], &self.game.worlds[case.world].table);
        self.effort -= 10;
        self.transitions.entry((case.state, own.family, family.shapes[case.world])).or_insert_with(
            || {
                let (guards, question, rows) = (
                    &mut self.states[case.state],
                    &family.probe.question,
                    &family.rows[case.world],
                );
                let (now, first) = (
                    shape(&guards.forecast(table, question, rows)),
                    shape(&guards.forecast_alone(table, question, rows)),
                );
                let (is_answered, number) = (now.is_ok(), self.changes.len() as u32);
                self.effort -= 2 * GUARDS_EFFORT;
                Transition {
                    changed: (now != first).then(|| *self.changes.entry(now).or_insert(number)),
                    is_answered,
                    next: None,
                }
            },
        )
    }

    /// The guards' history after a move.
    fn next(&mut self, own: &Move, case: &Case) -> usize {
        if !self.keeps_history {
            return 0;
        }
        let number = self.states.len();
        let transition = self.transition(own, case);
        if !transition.is_answered || transition.next.is_some() {
            return transition.next.unwrap_or(case.state);
        }
        transition.next = Some(number);
        let (family, mut guards) =
            (&self.game.families[own.family], self.states[case.state].fork());
        _ = guards.ask(
            &self.game.worlds[case.world].table,
            &family.probe.question,
            &family.rows[case.world],
        );
        self.effort -= 2 * GUARDS_EFFORT;
        self.states.push(guards);
        number
    }

    /// Calls `visit` with each case and a number for its reply.
    fn replies(
        &mut self,
        own: &Move,
        cases: &[Case],
        mut visit: impl FnMut(&mut Self, &Case, usize),
    ) {
        let (shapes, mut last) = (&self.game.families[own.family].shapes, None);
        self.effort -= cases.len() as i64 + 10;
        for case in cases {
            let key = (case.state, shapes[case.world]);
            if self.keeps_history && last.is_none_or(|(known, _)| known != key) {
                last = Some((key, self.transition(own, case).changed));
            }
            let changed = last.and_then(|(_, changed)| changed).map(|number| own.outcomes + number);
            visit(self, case, changed.unwrap_or(own.replies[case.world]) as usize);
        }
    }

    /// The mass that the best guess covers, given the mass of each secret.
    fn guess(&self, masses: &[f64]) -> f64 {
        self.game
            .windows
            .iter()
            .map(|&(first, last)| masses[first..=last].iter().sum())
            .fold(0.0, f64::max)
    }

    /// The mass of each secret.
    pub fn by_secret(&self, cases: &[Case]) -> Vec<f64> {
        let mut masses = vec![0.0; self.game.windows.len()];
        cases.iter().for_each(|case| masses[self.game.worlds[case.world].secret] += case.mass);
        masses
    }

    /// The mass won by a move and `depth - 1` more, or some amount below `floor` if it is no more.
    fn value(
        &mut self,
        at: usize,
        cases: &[Case],
        alike: &[AtomSet],
        (depth, floor): (usize, f64),
    ) -> f64 {
        let (own, secrets) = (&self.game.moves[at], self.game.windows.len());
        if depth == 1 {
            self.masses.clear();
            self.replies(own, cases, |search, case, reply| {
                if search.masses.len() <= reply * secrets {
                    search.masses.resize((reply + 1) * secrets, 0.0);
                }
                search.masses[reply * secrets + search.game.worlds[case.world].secret] += case.mass;
            });
            self.effort -= self.masses.len() as i64;
            return self.masses.chunks(secrets).map(|masses| self.guess(masses)).sum();
        }
        let mut branches = Vec::<Vec<Case>>::new();
        self.replies(own, cases, |search, case, reply| {
            branches.resize(branches.len().max(reply + 1), Vec::new());
            branches[reply].push(Case { state: search.next(own, case), ..*case });
        });
        branches.retain(|branch| !branch.is_empty());
        if branches.len() == 1
            && branches[0].iter().zip(cases).all(|(after, before)| after.state == before.state)
        {
            return 0.0;
        }
        let (alike, mut most) =
            (divided(alike, own.probe.set), cases.iter().map(|case| case.mass).sum::<f64>());
        for branch in branches {
            most -= branch.iter().map(|case| case.mass).sum::<f64>()
                - self.best(&branch, &alike, depth - 1).0;
            if most <= floor {
                break;
            }
        }
        most
    }

    /// The mass that `depth` queries win, and the first of them. Fewer are preferred, and those
    /// that do best with one query less are tried first, since the effort may run out.
    pub fn best(
        &mut self,
        cases: &[Case],
        alike: &[AtomSet],
        depth: usize,
    ) -> (f64, Option<usize>) {
        let masses = self.by_secret(cases);
        let (total, mut best) = (masses.iter().sum::<f64>(), (self.guess(&masses), None));
        // Of exchangeable atoms, a set need only hold the first so many.
        let is_first = |set: AtomSet| {
            alike.iter().all(|class| {
                class & !set == 0 || class & set < 1 << (class & !set).trailing_zeros()
            })
        };
        let mut moves: Vec<_> = (0..self.game.moves.len())
            .filter(|&at| is_first(self.game.moves[at].probe.set))
            .map(|at| (0.0, at))
            .collect();
        self.effort -= self.game.moves.len() as i64;
        for steps in 1..=depth {
            for (value, at) in &mut moves {
                if best.0 >= total * (1.0 - CLOSE) || steps > 1 && self.effort < 0 {
                    return best;
                }
                *value = self.value(
                    *at,
                    cases,
                    alike,
                    (steps, if steps == depth { best.0 } else { 0.0 }),
                );
                if *value > best.0 + CLOSE * total {
                    best = (*value, Some(*at));
                }
            }
            moves.order_by(|a, b| b.0.total_cmp(&a.0));
        }
        best
    }
}

/// The atoms that are still exchangeable once `set` has been asked for.
pub(super) fn divided(alike: &[AtomSet], set: AtomSet) -> Vec<AtomSet> {
    alike
        .iter()
        .flat_map(|class| [class & set, class & !set])
        .filter(|class| class.count_ones() > 1)
        .collect()
}
