//! Asks the most informative query, weighs its reply, and goes on until nothing more can be learnt.

use spillcheck_inference::Key;
use spillcheck_protocol::{Form, Question, StartGuards};
use spillcheck_table::OrderBy;

use super::belief::{Sample, sample, weigh};
use super::candidates::{Candidate, Testing, sets};
use super::hypothesis::{Evidence, Simulation};
use super::information::Trial;
use super::offsets;
use crate::adaptive::dialogue::{Answered, Dialogue, names};
use crate::adaptive::layout::Layout;
use crate::adaptive::linear::SURE;
use crate::adaptive::model::{AtomSet, Frame, Neighbourhood, Population, bit};
use crate::adaptive::probe::{Probe, bands, questions, reads_secret};
use crate::channel::{Allowance, Fallible};
use crate::infer::{NoiseModel, Posterior};
use crate::policy::PolicyExt;

/// Draws of other people's values: for a first look at every candidate, and for all else.
const FEW_DRAWS: usize = 3;
const DRAWS: usize = 12;
/// How many candidates get a second look.
const FINALISTS: usize = 5;
const MAX_ROUND: usize = 14;
const MAX_HISTORY: usize = 24;
/// It chooses no more queries than this. Under fresh noise, a larger budget repeats each.
const MAX_STEPS: usize = 150;
/// It gives up after this many replies that no hypothesis fits.
const MAX_MISFITS: usize = 6;
/// A query that tells the same thing each time needs other people each time, and these run out.
const MAX_PADDINGS: usize = 8;
/// Less information than this, from all the queries that are left, is none.
const NOTHING: f64 = 0.002;

/// About what a query tells, in nats, once offsets let it bisect.
const BISECTION: f64 = 0.5;

pub(crate) struct Prober<'a> {
    simulation: Simulation<'a>,
    testing: Option<Testing>,
    /// Whether plain totals are another planner's to read.
    leaves_totals: bool,
    /// The atoms whose totals need no measuring, with those totals.
    predictable: Vec<(AtomSet, f64)>,
    asked: Vec<Probe>,
    /// Sets that could not be asked for, or whose replies made no sense.
    dropped: Vec<AtomSet>,
}

/// A candidate made exact, and the information that the allowance would buy at its rate.
struct Choice {
    candidate: Candidate,
    probe: Probe,
    worth: f64,
    /// Whether it is a plain total that is refused for some secrets and not for others.
    compares: bool,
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
        let simulation = Simulation {
            spec,
            near,
            frame,
            draws,
            bands,
            start,
            history,
            fitted: 0,
            shown: Default::default(),
            measured: Vec::new(),
            round: Vec::new(),
        };
        Self {
            predictable: simulation.predictable(),
            simulation,
            testing: Testing::of(layout, near, prior),
            leaves_totals,
            asked: Vec::new(),
            dropped: Vec::new(),
        }
    }

    /// About how much it expects to learn, in nats.
    pub fn outlook(&self, posterior: &Posterior, left: Allowance) -> f64 {
        let Some(choice) = self.choose(posterior, left, None) else { return 0.0 };
        let after =
            |(_, groups): (_, Vec<_>)| BISECTION * (left.requests - groups.len() - 1) as f64;
        self.offsets(&choice, left).map_or(0.0, after).max(choice.worth)
    }

    /// The atoms that some query has held.
    fn used(&self) -> AtomSet {
        let Simulation { history, round, near, .. } = &self.simulation;
        let sets =
            history.iter().chain(round).map(|it| it.probe.set).chain(self.dropped.iter().copied());
        sets.filter(|set| set & near.remainder == 0).fold(0, |used, set| used | set)
    }

    /// The target's set and the groups to measure first, if known totals would sharpen `choice`.
    fn offsets(&self, choice: &Choice, left: Allowance) -> Option<(AtomSet, Vec<AtomSet>)> {
        let Simulation { spec, near, frame, measured, .. } = &self.simulation;
        let is_precise = NoiseModel::of(spec, &choice.probe.question).variance().sqrt()
            <= 4.0 * frame.population.prior.reach().max(1) as f64;
        let is_useful = choice.compares
            && is_precise
            && measured.is_empty()
            && self.asked.is_empty()
            && near.listed.is_none();
        let queries = left.affords(&spec.policy, &choice.probe.question);
        is_useful
            .then(|| offsets::groups(&self.simulation, self.used(), queries))
            .filter(|(_, groups)| groups.len() >= 3)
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
        let is_stale = (!policy.has_fresh_noise() || reference.is_some())
            && (self.asked.contains(&probe)
                || reference.as_ref().is_some_and(|it| self.asked.contains(it)));
        let found = if is_stale { Default::default() } else { trial.information(sample, draws) };
        let (each, affordable) =
            (1 + usize::from(reference.is_some()), left.affords(policy, &probe.question));
        let times = affordable / each;
        let known = self.predictable.iter().fold(bit(simulation.near.target), |set, it| set | it.0);
        let worth = match probe.test.is_some() || probe.set & !known == 0 && !policy.is_noisy() {
            true => times as f64 * (found.discrete + found.numeric),
            // Repeats of one measurement add to its precision, and not to its information.
            false => {
                let times = times.min(if simulation.depends_on_others(&probe) {
                    MAX_PADDINGS / each
                } else {
                    usize::MAX
                }) as f64;
                times * found.discrete + libm::log1p(times * libm::expm1(2.0 * found.numeric)) / 2.0
            }
        };
        let is_number =
            probe.question.form() == Form::Number && !probe.question.aggregate().is_count();
        Choice {
            candidate,
            worth,
            compares: is_total && is_number && probe.set & !known != 0 && found.discrete > 0.05,
            probe,
        }
    }

    /// The last candidate with a new cut, for as long as it keeps its rate.
    fn again(
        &self,
        (candidate, rate): &(Candidate, f64),
        (posterior, left): (&Posterior, Allowance),
    ) -> Option<Choice> {
        let (simulation, policy) = (&self.simulation, &self.simulation.spec.policy);
        let can_change = candidate.has_reference
            || candidate.testing.is_some()
            || candidate.question.form() != Form::Number
            || policy.has_fresh_noise();
        if !can_change || self.dropped.contains(&candidate.set) {
            return None;
        }
        let draws = if candidate.varies(simulation) { simulation.draws.len() } else { 1 };
        let next = Candidate { has_reference: false, ..candidate.clone() };
        let again =
            self.judge(next, (posterior, left), &mut sample(simulation, posterior, draws), DRAWS);
        // A reference is already paid for, and new ones are judged hopefully.
        let share = if candidate.has_reference { 0.2 } else { 0.5 };
        let times = left.affords(policy, &candidate.question).min(MAX_PADDINGS) as f64;
        (again.worth > NOTHING && again.worth >= share * rate * times).then_some(again)
    }

    /// The sets worth asking about: those whose known offsets divide the posterior, or else the usual.
    fn sets(
        &self,
        questions: &[Question],
        last: Option<&Candidate>,
        sample: &mut Sample,
    ) -> Vec<AtomSet> {
        let simulation @ Simulation { spec, near, frame, measured, .. } = &self.simulation;
        let compares = near.listed.is_none()
            && (spec.policy.dominance.is_some() || spec.policy.rounding.is_some());
        let total = questions.iter().find(|it| {
            compares && it.form() == Form::Number && reads_secret(it, &frame.population.prior)
        });
        let mut balanced = |base, groups: &[_]| {
            total.map_or(Vec::new(), |it| offsets::balanced(simulation, sample, (base, groups), it))
        };
        // Once groups are measured, the target keeps its company, whose total a reply will fix.
        let cell = last
            .filter(|_| measured.len() > 1)
            .map(|last| measured.iter().fold(last.set, |set, it| set & !it.0));
        let mut found = cell.map_or(Vec::new(), |cell| balanced(cell, measured));
        if found.is_empty() {
            found = balanced(bit(near.target), &self.predictable);
            found.extend(sets(simulation, self.used(), last.map(|last| last.set)));
        }
        found.retain(|set| !self.dropped.contains(set));
        found
    }

    /// The best query.
    fn choose(
        &self,
        posterior: &Posterior,
        left: Allowance,
        last: Option<&(Candidate, f64)>,
    ) -> Option<Choice> {
        let (simulation, given) = (&self.simulation, (posterior, left));
        if let Some(again) = last.and_then(|last| self.again(last, given)) {
            return Some(again);
        }
        let last = last.map(|last| &last.0);
        let questions = questions(simulation.spec, &simulation.frame.population.prior, left);
        // Earlier replies may have left few of the first draws any weight.
        let (draws, few) = match simulation.draws_needed() {
            1 => (simulation.draws.len(), FEW_DRAWS),
            draws => (draws, draws),
        };
        let mut sample = sample(simulation, posterior, draws);
        let sets = self.sets(&questions, last, &mut sample);
        let mut candidates = Candidate::all(simulation, &sets, &questions, self.testing);
        candidates.retain(|it| it.can_be_foreseen(simulation, self.used(), last));
        let mut field: Vec<_> =
            candidates.into_iter().map(|it| self.judge(it, given, &mut sample, few)).collect();
        let rank = |field: &mut Vec<Choice>| {
            field
                .order_by_key(|it| std::cmp::Reverse((libm::log(it.worth.max(1e-9)) * 50.0) as i64))
        };
        rank(&mut field);
        let finalists = field.into_iter().take(FINALISTS).filter(|it| it.worth > NOTHING);
        let mut field =
            finalists.map(|it| self.judge(it.candidate, given, &mut sample, DRAWS)).collect();
        rank(&mut field);
        field.into_iter().find(|it| it.worth > NOTHING)
    }

    pub fn play(mut self, dialogue: &mut Dialogue, posterior: &mut Posterior) -> Fallible<()> {
        let spec = self.simulation.spec;
        let (mut before, mut last, mut telling) = (posterior.clone(), None, Vec::new());
        let (mut misfits, mut steps) = (0, MAX_STEPS);
        while steps > 0 && self.dropped.len() < MAX_MISFITS && posterior.best().1 < SURE {
            let left = dialogue.channel.left();
            let Some(choice) = self.choose(posterior, left, last.as_ref()) else { break };
            let (offsets, Choice { mut candidate, probe, worth, .. }) =
                (self.offsets(&choice, left), choice);
            let affordable = left.affords(&spec.policy, &probe.question);
            let rate = worth / affordable.clamp(1, MAX_PADDINGS) as f64;
            let mut references =
                Vec::from_iter(candidate.has_reference.then(|| self.reference(&probe)));
            if let Some((set, groups)) = offsets {
                (candidate.set, references) =
                    (set, groups.into_iter().map(|set| Probe { set, ..probe.clone() }).collect());
            }
            if !references.is_empty() {
                self.close_round();
                (before, misfits, steps) = (posterior.clone(), 0, steps - 1);
                for reference in references {
                    let evidence = self.ask(dialogue, &reference)?;
                    if !evidence.is_some_and(|it| it.is_answered() & self.simulation.condition(it))
                    {
                        self.dropped.push(reference.set | bit(self.simulation.near.target));
                    }
                }
                last = Some((candidate, rate));
                continue;
            }
            let others = probe.set & !bit(self.simulation.near.target);
            let is_related = |it: &Evidence| {
                it.probe.set & others != 0 && self.simulation.depends_on_others(&it.probe)
            };
            let round = &self.simulation.round;
            if round.len() >= MAX_ROUND || !round.iter().any(is_related) {
                self.close_round();
                (before, misfits) = (posterior.clone(), 0);
            }
            let is_repeatable =
                spec.policy.has_fresh_noise() && !self.simulation.depends_on_others(&probe);
            for _ in 0..if is_repeatable { (affordable / steps).clamp(1, 32) } else { 1 } {
                let evidence = self.ask(dialogue, &probe)?;
                self.simulation.round.extend(evidence);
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
            last = Some((candidate, rate));
        }
        explain(&telling).into_iter().for_each(|line| dialogue.channel.explain(line));
        Ok(())
    }

    /// `None` if the policy's filters cannot say it.
    fn ask(&mut self, dialogue: &mut Dialogue, probe: &Probe) -> Fallible<Option<Evidence>> {
        self.asked.push(probe.clone());
        let Some(query) = probe.query(dialogue.layout, &self.simulation.frame.population.prior)
        else {
            self.dropped.push(probe.set);
            return Ok(None);
        };
        let seen = probe.read(&dialogue.ask(probe.set, query)?, &self.simulation.bands);
        Ok(Some(Evidence { probe: probe.clone(), seen }))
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
            "Some values of the secret fit what came of _ better than others.",
        ),
        line(
            &|_, is_refused| is_refused,
            "The guards refuse _ only for some values of the secret.",
        ),
    ];
    lines.into_iter().flatten().collect()
}
