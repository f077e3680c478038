//! The queries worth comparing: each question, about the target with each of several paddings.

use spillcheck_protocol::{GroupForecast, Prior, Question};
use spillcheck_table::{Decimal, OrderBy};

use super::belief::Sample;
use super::hypothesis::Simulation;
use crate::adaptive::layout::Layout;
use crate::adaptive::model::{AtomSet, Neighbourhood, atoms_in, bit};
use crate::adaptive::probe::{Probe, ValueTest, reads_secret};
use crate::infer::Posterior;
use crate::plan::questions::{can_filter_on, value_filter};
use crate::prior::PriorExt;

/// Of the sets that are listed, no more than this many are compared at once.
const MAX_LISTED: usize = 16;

/// The tests on the secret's column that the policy's filters can make.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Testing {
    /// Whether a range of values can be tested, or only one value.
    pub has_ranges: bool,
    /// Whether the target can be tested without the people beside it.
    pub is_alone: bool,
}

impl Testing {
    pub fn of(layout: &Layout, near: &Neighbourhood, prior: &Prior) -> Option<Self> {
        let (planner, target) = (layout.planner, bit(near.target));
        let edge =
            planner.spec().edges(prior.column.as_ref()?).and_then(|edges| edges.first().copied());
        let cut = edge.unwrap_or(prior.code_at(prior.count() as i128 / 2));
        let tests = [(true, (cut, i128::MAX)), (false, (cut, cut))]
            .into_iter()
            .filter(|_| can_filter_on(planner.spec(), prior));
        let mut allowed = tests.filter_map(|(has_ranges, codes)| {
            Some((has_ranges, planner.rewrite(value_filter(prior, codes)?)?))
        });
        let (has_ranges, test) = allowed.next()?;
        let other = atoms_in(near.all() & !target).next().map_or(0, bit);
        let is_alone =
            near.listed.is_none() && layout.filter(target | other, Some((target, &test))).is_some();
        Some(Self { has_ranges, is_alone })
    }
}

/// A query, but for the cut and threshold that follow from the posterior.
#[derive(Clone, PartialEq)]
pub(super) struct Candidate {
    pub set: AtomSet,
    pub question: Question,
    pub testing: Option<Testing>,
    /// Whether the same is first asked without the target.
    pub has_reference: bool,
}

impl Candidate {
    /// Each that goes with these sets.
    pub fn all(
        simulation: &Simulation,
        sets: &[AtomSet],
        questions: &[Question],
        testing: Option<Testing>,
    ) -> Vec<Self> {
        let (near, prior, mut all) =
            (simulation.near, &simulation.frame.population.prior, Vec::new());
        for (&set, question) in
            sets.iter().flat_map(|set| questions.iter().map(move |question| (set, question)))
        {
            let tested = testing.filter(|it| match question.grouped_by() {
                Some(_) => false,
                None => it.is_alone || question.aggregate().is_count(),
            });
            let others = set & !bit(near.target);
            let has_others =
                others != 0 && near.listed.as_ref().is_none_or(|listed| listed.contains(&others));
            for testing in
                reads_secret(question, prior).then_some(None).into_iter().chain(tested.map(Some))
            {
                let candidate = |has_reference| Self {
                    set,
                    question: question.clone(),
                    testing,
                    has_reference,
                };
                all.extend([false].into_iter().chain(has_others.then_some(true)).map(candidate));
            }
        }
        all
    }

    /// Whether its reply can depend on something of other people's that the attacker was not told.
    pub fn varies(&self, simulation: &Simulation) -> bool {
        simulation.depends_on_others(&self.testing(simulation.near, |_| (0, 0)))
    }

    /// Whether the draws can foretell its reply. For a histogram they cannot with `used` people,
    /// whose cells an overlap rule remembers, or with many strangers, whose chance shape so few
    /// draws would take for a sign of the secret.
    pub fn can_be_foreseen(
        &self,
        simulation: &Simulation,
        used: AtomSet,
        last: Option<&Self>,
    ) -> bool {
        let (near, policy) = (simulation.near, &simulation.spec.policy);
        let follows_reference =
            !self.has_reference && last.is_some_and(|it| it.has_reference && it.set == self.set);
        let is_new = policy.overlap.is_none() || self.set & used & !bit(near.target) == 0;
        let is_crowded =
            near.people(self.set) > policy.min_group_size + 1 && self.varies(simulation);
        self.question.grouped_by().is_none()
            || follows_reference
            || is_new && (self.has_reference || !is_crowded)
    }

    /// Its query, with a test for the codes that `codes` chooses.
    pub fn testing(&self, near: &Neighbourhood, codes: impl Fn(Testing) -> (i128, i128)) -> Probe {
        let atoms = |testing: Testing| if testing.is_alone { bit(near.target) } else { self.set };
        let test = self.testing.map(|it| ValueTest { atoms: atoms(it), codes: codes(it) });
        Probe { set: self.set, test, question: self.question.clone() }
    }

    /// The query that divides the posterior most evenly.
    pub fn probe(
        &self,
        simulation: &Simulation,
        posterior: &Posterior,
        sample: &mut Sample,
    ) -> Probe {
        let mut probe = self.testing(simulation.near, |it| tested_codes(simulation, posterior, it));
        if let Question::Thresholded { aggregate, .. } = &self.question {
            let threshold = median_value(simulation, &probe, sample);
            probe.question = Question::Thresholded { aggregate: aggregate.clone(), threshold };
        }
        probe
    }
}

fn tested_codes(simulation: &Simulation, posterior: &Posterior, testing: Testing) -> (i128, i128) {
    let prior = &simulation.frame.population.prior;
    let parts = simulation.frame.parts();
    if !testing.has_ranges {
        let likeliest = posterior.best().0.0.div_euclid(parts);
        return (likeliest, likeliest);
    }
    let uneven = |edge: &i128| {
        (posterior.chance((edge.saturating_mul(parts), prior.bounds().1)) - 0.5).abs()
    };
    let edges = prior.column.as_ref().and_then(|name| simulation.spec.edges(name));
    let edge = edges.into_iter().flatten().min_by(|a, b| uneven(a).total_cmp(&uneven(b)));
    (edge.unwrap_or((posterior.median() + parts - 1).div_euclid(parts)), i128::MAX)
}

/// The threshold that the probe's value is as likely to reach as not.
fn median_value(simulation: &Simulation, probe: &Probe, sample: &mut Sample) -> Decimal {
    let (spec, mut values) = (simulation.spec, Vec::new());
    let (scale, draws) = (
        spec.scale_of(probe.question.aggregate()),
        if simulation.depends_on_others(probe) { usize::MAX } else { 1 },
    );
    for (mass, hypotheses) in sample {
        let total: f64 = hypotheses.iter().take(draws).map(|it| it.weight).sum();
        for it in hypotheses.iter_mut().take(draws) {
            let forecast = it.guards.forecast_alone(
                &it.table,
                &probe.question,
                &probe.rows(&simulation.frame, &it.table),
            );
            if let Ok([GroupForecast::Answered(Some(value), _)]) = forecast.as_deref() {
                values.push((value.round_at(scale), *mass * it.weight / total));
            }
        }
    }
    values.order_by_key(|(value, _)| *value);
    let (half, mut below) = (values.iter().map(|it| it.1).sum::<f64>() / 2.0, 0.0);
    let cuts = values.windows(2).filter_map(|pair| {
        below += pair[0].1;
        (pair[0].0 < pair[1].0)
            .then_some(((below - half).abs(), (pair[0].0 + pair[1].0 + 1).div_euclid(2)))
    });
    // Where all values are equal, only noise or a zeroed small group can fall short.
    let cut =
        cuts.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1).or(values.first().map(|it| it.0));
    spec.policy.rounded(Decimal::new(cut.unwrap_or(1), scale))
}

/// Sets that hold the target: alone, at each size where a guard or the rounding turns, at several
/// larger sizes, and as in the last query. `used` atoms are taken only when fresh ones run out.
pub(super) fn sets(simulation: &Simulation, used: AtomSet, last: Option<AtomSet>) -> Vec<AtomSet> {
    let (near, policy, target) =
        (simulation.near, &simulation.spec.policy, bit(simulation.near.target));
    if let Some(listed) = &near.listed {
        let mut own: Vec<_> = listed.iter().copied().filter(|set| set & target != 0).collect();
        own.order_by_key(|&set| (Some(set) != last, set & !target & !used == 0 && set != target));
        return own.into_iter().take(MAX_LISTED).collect();
    }
    let (least, spare) = (policy.min_group_size.max(1), near.all() & !target & !near.remainder);
    let padded =
        |set: AtomSet, people| near.top_up(near.top_up(set, spare & !used, people), spare, people);
    let step = policy.rounding.map_or(1, |step| step.ceil_at(0).clamp(1, 1000) as usize);
    let turn =
        (least + 1..).find(|people| people % step == step.div_ceil(2) % step).unwrap_or(least);
    let sizes = [
        least,
        least + 1,
        policy.smallest_cell(),
        policy.smallest_cell() + 1,
        turn,
        2 * least + 2,
        4 * least + 2,
        6 * least + 2,
        8 * least + 2,
    ];
    let mut sets = vec![target, near.all()];
    sets.extend(sizes.map(|people| padded(target, people)));
    sets.extend(policy.protect_complement.then(|| near.all() & !padded(0, least - 1)));
    sets.extend(last.into_iter().flat_map(|last| [last, padded(last, near.people(last) + 1)]));
    sets.sort_unstable_by_key(|&set| (near.rows(set), set));
    sets.dedup();
    sets
}
