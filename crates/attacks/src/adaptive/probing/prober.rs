//! Asks the most informative query, weighs its reply, and goes on until nothing more can be learnt.

use spillcheck_inference::Key;
use spillcheck_protocol::StartGuards;

use super::belief::{Sample, sample, weigh};
use super::candidates::{Candidate, Testing, sets};
use super::hypothesis::{Evidence, Simulation};
use super::information::Trial;
use crate::adaptive::dialogue::{Answered, Dialogue, names};
use crate::adaptive::layout::Layout;
use crate::adaptive::linear::SURE;
use crate::adaptive::model::{AtomSet, Frame, Neighbourhood, Population, bit};
use crate::adaptive::probe::{Probe, bands, questions};
use crate::channel::{Allowance, Fallible};
use crate::infer::Posterior;
use crate::policy::PolicyExt;

/// Draws of other people's values: for a first look at every candidate, and for all else.
const FEW_DRAWS: usize = 3;
const DRAWS: usize = 12;
/// How many candidates get a second look.
const FINALISTS: usize = 5;
const MAX_ROUND: usize = 12;
const MAX_HISTORY: usize = 24;
/// It chooses no more queries than this. Under fresh noise, a larger budget repeats each.
const MAX_STEPS: usize = 150;
/// It gives up after this many replies that no hypothesis fits.
const MAX_MISFITS: usize = 6;
/// A query that tells the same thing each time needs other people each time, and these run out.
const MAX_PADDINGS: usize = 8;
/// Less information than this, from all the queries that are left, is none.
const NOTHING: f64 = 0.002;

pub(crate) struct Prober<'a> {
    simulation: Simulation<'a>,
    testing: Option<Testing>,
    /// Whether plain totals are another planner's to read.
    leaves_totals: bool,
    asked: Vec<Probe>,
    /// Sets that could not be asked for, or whose replies made no sense.
    dropped: Vec<AtomSet>,
}

/// A candidate made exact, and the information that the allowance would buy at its rate.
struct Choice {
    candidate: Candidate,
    probe: Probe,
    worth: f64,
}

impl<'a> Prober<'a> {
    pub fn new(
        layout: &'a Layout<'a>,
        (near, population): (&'a Neighbourhood, &'a Population),
        answered: &[Answered],
        start: StartGuards,
        leaves_totals: bool,
    ) -> Self {
        let (spec, prior) = (&layout.planner.briefing.terms, &population.prior);
        let frame = Frame::new(spec, near, population, 64 + 12 * spec.policy.min_group_size, true);
        let draw = |nth: usize| {
            let mut draw = frame.draw(Key::from_seed(nth as u64));
            layout.fill_known(&frame, &mut draw);
            draw
        };
        let draws =
            (0..if frame.unknown(near.all()).is_empty() { 1 } else { DRAWS }).map(draw).collect();
        let earlier = |it: &Answered| Evidence {
            probe: Probe::remembered(it.set, &it.question, prior),
            seen: Vec::new(),
        };
        let (history, bands) = (answered.iter().map(earlier).collect(), bands(spec, prior));
        let simulation =
            Simulation { spec, near, frame, draws, bands, start, history, round: Vec::new() };
        Self {
            simulation,
            testing: Testing::of(layout, near, prior),
            leaves_totals,
            asked: Vec::new(),
            dropped: Vec::new(),
        }
    }

    /// About how much it expects to learn, in nats.
    pub fn outlook(&self, posterior: &Posterior, left: Allowance) -> f64 {
        self.choose(posterior, left, None).map_or(0.0, |choice| choice.worth)
    }

    fn reference(&self, probe: &Probe) -> Probe {
        let set = probe.set & !bit(self.simulation.near.target);
        Probe {
            set,
            test: probe.test.filter(|test| test.atoms & set != 0),
            question: probe.question.clone(),
        }
    }

    fn judge(
        &self,
        candidate: Candidate,
        (posterior, left): (&Posterior, Allowance),
        sample: &mut Sample,
        draws: usize,
    ) -> Choice {
        let (simulation, policy) = (&self.simulation, &self.simulation.spec.policy);
        let probe = candidate.probe(simulation, posterior, sample);
        let reference = candidate.has_reference.then(|| self.reference(&probe));
        let is_total = probe.test.is_none() && probe.question.grouped_by().is_none();
        let trial = Trial {
            simulation,
            probe: &probe,
            reference: reference.as_ref(),
            reads_values: !(is_total && self.leaves_totals),
        };
        let is_stale = !policy.has_fresh_noise() && self.asked.contains(&probe);
        let found = if is_stale { Default::default() } else { trial.information(sample, draws) };
        let times = left.affords(policy, &probe.question) / (1 + usize::from(reference.is_some()));
        let worth = match probe.test {
            Some(_) => times as f64 * (found.discrete + found.numeric),
            // Repeats of one measurement add to its precision, and not to its information.
            None => {
                let times = times.min(if simulation.depends_on_others(&probe) {
                    MAX_PADDINGS
                } else {
                    usize::MAX
                }) as f64;
                times * found.discrete + libm::log1p(times * libm::expm1(2.0 * found.numeric)) / 2.0
            }
        };
        Choice { candidate, probe, worth }
    }

    /// The best query. The `last` is made again with a new cut, for as long as it keeps its rate.
    fn choose(
        &self,
        posterior: &Posterior,
        left: Allowance,
        last: Option<&(Candidate, f64)>,
    ) -> Option<Choice> {
        let (simulation, given) = (&self.simulation, (posterior, left));
        let (spec, prior) = (simulation.spec, &simulation.frame.population.prior);
        if let Some((candidate, rate)) = last.filter(|last| !self.dropped.contains(&last.0.set)) {
            let test = candidate.testing.map(|it| crate::adaptive::probe::ValueTest {
                atoms: if it.is_alone { bit(simulation.near.target) } else { candidate.set },
                codes: (0, 0),
            });
            let varies = simulation.depends_on_others(&Probe {
                set: candidate.set,
                test,
                question: candidate.question.clone(),
            });
            let mut sample =
                sample(simulation, posterior, if varies { simulation.draws.len() } else { 1 });
            let again = self.judge(
                Candidate { has_reference: false, ..candidate.clone() },
                given,
                &mut sample,
                DRAWS,
            );
            if again.worth > NOTHING
                && again.worth
                    >= 0.5
                        * rate
                        * left.affords(&spec.policy, &candidate.question).min(MAX_PADDINGS) as f64
            {
                return Some(again);
            }
        }
        let used = simulation
            .history
            .iter()
            .chain(&simulation.round)
            .fold(0, |used, it| used | it.probe.set);
        let used = self
            .dropped
            .iter()
            .filter(|&&set| set & simulation.near.remainder == 0)
            .fold(used, |used, set| used | set);
        let mut sets = sets(simulation, used, last.map(|last| last.0.set));
        sets.retain(|set| !self.dropped.contains(set));
        let candidates =
            Candidate::all(simulation, &sets, &questions(spec, prior, left), self.testing);
        let mut sample = sample(simulation, posterior, simulation.draws.len());
        // Earlier replies may have left few of the first draws any weight.
        let few = if simulation.draws_needed() > 1 { DRAWS } else { FEW_DRAWS };
        let mut field: Vec<_> =
            candidates.into_iter().map(|it| self.judge(it, given, &mut sample, few)).collect();
        let rank = |field: &mut Vec<Choice>| {
            field.sort_by_key(|it| std::cmp::Reverse((libm::log(it.worth.max(1e-9)) * 50.0) as i64))
        };
        rank(&mut field);
        let finalists = field.into_iter().take(FINALISTS).filter(|it| it.worth > NOTHING);
        let mut field =
            finalists.map(|it| self.judge(it.candidate, given, &mut sample, DRAWS)).collect();
        rank(&mut field);
        field.into_iter().find(|it| it.worth > NOTHING)
    }

    pub fn play(mut self, dialogue: &mut Dialogue, posterior: &mut Posterior) -> Fallible<()> {
        let (spec, prior) = (self.simulation.spec, &self.simulation.frame.population.prior);
        let (mut before, mut last, mut telling) = (posterior.clone(), None, Vec::new());
        let (mut misfits, mut steps) = (0, MAX_STEPS);
        while steps > 0 && self.dropped.len() < MAX_MISFITS && posterior.best().1 < SURE {
            let left = dialogue.channel.left();
            let Some(Choice { candidate, probe, worth }) =
                self.choose(posterior, left, last.as_ref())
            else {
                break;
            };
            let probe = if candidate.has_reference { self.reference(&probe) } else { probe };
            let Some(query) = probe.query(dialogue.layout, prior) else {
                self.dropped.push(candidate.set);
                continue;
            };
            let others = probe.set & !bit(self.simulation.near.target);
            let is_related = |it: &Evidence| {
                it.probe.set & others != 0 && self.simulation.depends_on_others(&it.probe)
            };
            let round = &self.simulation.round;
            if candidate.has_reference || round.len() >= MAX_ROUND || !round.iter().any(is_related)
            {
                self.close_round();
                (before, misfits) = (posterior.clone(), 0);
            }
            let affordable = left.affords(&spec.policy, &probe.question);
            let is_repeatable =
                spec.policy.has_fresh_noise() && !self.simulation.depends_on_others(&probe);
            for _ in 0..if is_repeatable { (affordable / steps).clamp(1, 32) } else { 1 } {
                let seen =
                    probe.read(&dialogue.ask(probe.set, query.clone())?, &self.simulation.bands);
                self.simulation.round.push(Evidence { probe: probe.clone(), seen });
            }
            let (after, unexplained) = weigh(&self.simulation, &before, posterior);
            self.dropped.extend((unexplained > misfits).then_some(candidate.set));
            if (after.moments().1 / posterior.moments().1 - 1.0).abs() > 1e-3
                || after.best().1 > posterior.best().1 + 1e-3
            {
                let is_refused = self.simulation.round.last().is_some_and(|it| !it.is_answered());
                telling.push((dialogue.number(), probe.test.is_some(), is_refused));
            }
            (*posterior, misfits, steps) = (after, unexplained, steps - 1);
            last = Some((candidate, worth / affordable.clamp(1, MAX_PADDINGS) as f64));
            self.asked.push(probe);
        }
        explain(&telling).into_iter().for_each(|line| dialogue.channel.explain(line));
        Ok(())
    }

    fn close_round(&mut self) {
        let Simulation { history, round, .. } = &mut self.simulation;
        history.extend(round.drain(..).filter(Evidence::is_answered));
        // The earliest are kept too, since they are often references.
        let excess = history.len().saturating_sub(MAX_HISTORY);
        history.drain(
            (MAX_HISTORY / 2).min(history.len())..(MAX_HISTORY / 2 + excess).min(history.len()),
        );
    }
}

/// From each query that changed the posterior: its number, whether it tested the secret's column,
/// and whether it was refused.
fn explain(telling: &[(usize, bool, bool)]) -> Vec<String> {
    let line = |wanted: &dyn Fn(bool, bool) -> bool, words: &str| {
        let numbers: Vec<_> =
            telling.iter().filter(|it| wanted(it.1, it.2)).map(|it| it.0).collect();
        (!numbers.is_empty()).then(|| words.replace('_', &names(&numbers)))
    };
    let lines = [
        line(
            &|is_tested, _| is_tested,
            "In _, the target takes part only if its value passes a test, and the reply shows whether it did.",
        ),
        line(
            &|is_tested, is_refused| !is_tested && !is_refused,
            "The answer to _ fits some values of the secret better than others.",
        ),
        line(
            &|_, is_refused| is_refused,
            "The guards refuse _ only for some values of the secret.",
        ),
    ];
    lines.into_iter().flatten().collect()
}
