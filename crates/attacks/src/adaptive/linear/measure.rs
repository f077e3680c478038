//! Plays a linear plan, plans again after each refusal, and weighs the secret by what was measured.

use spillcheck_inference::{Bounds, Constraint, ConstraintSystem};
use spillcheck_protocol::{Aggregate, Filter, Observation, Prior, Query, Question, Support};
use spillcheck_table::{Decimal, OrderBy};

use super::estimator::{Estimator, Measured, spacing};
use super::instrument::Method;
use super::plan::{LinearPlan, LinearPlanner, Situation};
use crate::adaptive::dialogue::{Dialogue, known_total, names};
use crate::adaptive::model::{AtomSet, Population, atoms_in, bit};
use crate::channel::{Fallible, ZERO};
use crate::infer::{NoiseModel, Posterior, Total, TotalQuery};
use crate::plan::FilterPlanner;
use crate::plan::questions::allowed_form;
use crate::policy::PolicyExt;

/// It gives up after this many refusals that the simulation did not foresee.
const MAX_SURPRISES: usize = 12;

pub(crate) fn measure(
    dialogue: &mut Dialogue,
    planner: &LinearPlanner,
    population: &Population,
    posterior: &mut Posterior,
) -> Fallible<()> {
    let (spec, prior) = (dialogue.layout.planner.spec(), planner.around.near.prior);
    let (mut refused, mut last) = (Vec::new(), None);
    while refused.len() < MAX_SURPRISES {
        let mut now = Situation::new(&dialogue.answered, prior, dialogue.channel.left());
        now.refused = refused.clone();
        let Some(plan) = planner.plan(spec, population, &now) else { break };
        let mut run = Run { dialogue, planner, population };
        let surprise = match plan.instrument.as_ref().map(|it| (&it.method, it.queries)) {
            Some((Method::Direct(query), times)) => run.directly(&plan, query, times)?,
            Some((Method::Bisection(aggregate), each)) => {
                run.by_thresholds(&plan, aggregate, each)?
            }
            None => None,
        };
        last = Some(plan);
        let Some(set) = surprise else { break };
        refused.push(set);
    }

    let own = dialogue
        .answered
        .iter()
        .filter_map(|it| Some((it, it.total.filter(|(own, _)| *own == prior)?.1)));
    let (measured, totals): (Vec<_>, Vec<_>) = own
        .map(|(it, total)| {
            (Measured { set: it.set, variance: total.variance }, (it.number, total.total))
        })
        .unzip();
    let is_as_planned = |plan: &&std::sync::Arc<LinearPlan>| {
        plan.measured.len() == measured.len()
            && plan.measured.iter().zip(&measured).all(|(a, b)| {
                a.set == b.set && (a.variance - b.variance).abs() <= 0.05 * b.variance
            })
    };
    let planned = last.as_ref().filter(is_as_planned).map(|plan| plan.estimator.clone());
    let Some(estimator) =
        planned.or_else(|| Estimator::new(&planner.around, population, &measured))
    else {
        return Ok(());
    };
    match (estimator.variance == 0.0).then(|| solved(planner, &measured, &totals)).flatten() {
        Some(code) if population.prior.contains(code) => {
            posterior.observe((code, code), [1.0, 0.0])
        }
        _ => estimator.update(
            (&planner.around, population),
            totals.iter().map(|(_, total)| *total as f64),
            posterior,
        ),
    }
    explain(&estimator, &totals).into_iter().for_each(|line| dialogue.channel.explain(line));
    Ok(())
}

/// The secret's code to the last digit, which floating point may not hold.
fn solved(
    planner: &LinearPlanner,
    measured: &[Measured],
    totals: &[(usize, i128)],
) -> Option<i128> {
    let (around, near) = (&planner.around, &planner.around.near);
    let unknown: AtomSet = (0..near.atoms.len())
        .filter(|&atom| around.means[atom] != 0.0 || around.covariance[atom][atom] > 0.0)
        .map(bit)
        .sum();
    let exact =
        measured.iter().zip(totals).filter(|(it, _)| it.variance == 0.0).map(|(it, (_, total))| {
            Constraint {
                terms: atoms_in(it.set & (unknown | bit(near.target)))
                    .map(|atom| (atom as u32, 1))
                    .collect(),
                bounds: Bounds::exactly(*total),
            }
        });
    let system = ConstraintSystem::new(vec![Bounds::ANY; near.atoms.len()], exact.collect());
    let total =
        system.value(&system.unit(near.target)).filter(|_| unknown & bit(near.target) == 0)?;
    Some(total / near.copies as i128)
}

fn explain(estimator: &Estimator, totals: &[(usize, i128)]) -> Vec<String> {
    let largest = estimator.weights.iter().fold(0.0, |most: f64, weight| most.max(weight.abs()));
    let mut used: Vec<_> = totals
        .iter()
        .zip(&estimator.weights)
        .filter(|(_, weight)| weight.abs() > 1e-3 * largest)
        .collect();
    used.order_by_key(|((number, _), _)| *number);
    let term = |((number, _), weight): &(&(usize, i128), &f64)| {
        let size = Some(format!("{:.3}", weight.abs())).filter(|size| size != "1.000");
        let size =
            size.map(|size| format!("{} ", size.trim_end_matches('0').trim_end_matches('.')));
        format!(" {} {}q{number}", if **weight < 0.0 { '-' } else { '+' }, size.unwrap_or_default())
    };
    let sum = match used.len() {
        ..=6 => {
            used.iter().map(term).collect::<String>().trim_start_matches([' ', '+']).to_string()
        }
        _ => format!("a weighted sum of {}", names(&Vec::from_iter(used.iter().map(|it| it.0.0)))),
    };
    let rest = match (estimator.has_others, estimator.variance > 0.0) {
        (true, _) => {
            "A few other people's values are left in it. They were chosen for being predictable, and the background says what they add."
        }
        (false, true) => "Everyone else cancels out, and only the error of the answers is left.",
        (false, false) => "Everyone else cancels out.",
    };
    vec![
        format!("Taking each query for the total behind it, the secret follows from {sum}."),
        rest.into(),
    ]
}

struct Run<'r, 'a, 'b> {
    dialogue: &'r mut Dialogue<'a, 'b>,
    planner: &'r LinearPlanner,
    population: &'r Population,
}

/// One set's total, as thresholds close in on it.
struct Bisection {
    set: AtomSet,
    filter: Filter,
    weight: f64,
    /// What the attacker knows to be in the total.
    known: i128,
    total: Posterior,
    /// Its place among the answered sets, once it has one.
    place: Option<usize>,
    is_spent: bool,
}

impl Run<'_, '_, '_> {
    /// Asks for each total. Returns the first set that could not be measured.
    fn directly(
        &mut self,
        plan: &LinearPlan,
        query: &TotalQuery,
        times: usize,
    ) -> Fallible<Option<AtomSet>> {
        let (layout, near, population) =
            (self.dialogue.layout, &self.planner.around.near, self.population);
        let (planner, policy) = (layout.planner, &layout.planner.spec().policy);
        for &Measured { set, .. } in &plan.measured[plan.earlier..] {
            let Some(filter) = layout.filter(set, None) else { return Ok(Some(set)) };
            let mut rows = near.rows(set);
            let size = query
                .question
                .aggregate()
                .is_mean()
                .then(|| Aggregate::Count(population.prior.column.clone()));
            if let Some(question) = size
                .filter(|_| !population.rows_known)
                .and_then(|it| allowed_form(planner.spec(), it))
            {
                let count =
                    self.dialogue.channel.observe(Query { question, filter: filter.clone() })?;
                rows = count.number().map_or(rows, |count| count.floor_at(0).max(1) as usize);
            }
            let (mut read, before) = (Vec::new(), self.dialogue.answered.len());
            for _ in 0..times {
                let reply = self.dialogue.ask(set, query.query(filter.clone()))?;
                // Where rows are unknown, a 0 is likelier to stand for a small group than for itself.
                let is_zeroed = policy.zeroes() && !population.rows_known && reply.of(None) == ZERO;
                read.extend(query.read(&reply, rows, policy).filter(|_| !is_zeroed));
            }
            self.dialogue.answered.truncate(before + 1);
            let noise = NoiseModel::of(planner.spec(), &query.question);
            let pooled = noise.pooled(&Vec::from_iter(read.iter().map(|it| it.total)));
            let Some((total, answered)) = pooled.zip(self.dialogue.answered.get_mut(before)) else {
                return Ok(Some(set));
            };
            let total = total - known_part(planner, query, population, &filter);
            let variance = read[0].variance * noise.share_left(read.len());
            answered.total = Some((near.prior, Total { total, variance }));
        }
        Ok(None)
    }

    /// Halves the range of whichever total adds most to the estimate's error.
    fn by_thresholds(
        &mut self,
        plan: &LinearPlan,
        aggregate: &Aggregate,
        each: usize,
    ) -> Fallible<Option<AtomSet>> {
        let (layout, population) = (self.dialogue.layout, self.population);
        let (spec, prior) = (layout.planner.spec(), &population.prior);
        let question =
            |threshold| Question::Thresholded { aggregate: aggregate.clone(), threshold };
        let (noise, direct) = (
            NoiseModel::of(spec, &question(0.into())),
            TotalQuery::of(Question::Plain(aggregate.clone()), prior),
        );
        let mut open = Vec::new();
        for (&Measured { set, .. }, &weight) in
            plan.measured.iter().zip(&plan.estimator.weights).skip(plan.earlier)
        {
            let Some(filter) = layout.filter(set, None) else { return Ok(Some(set)) };
            let (mean, variance) = self.planner.around.moments(set, population);
            let known = direct
                .as_ref()
                .map_or(0, |query| known_part(layout.planner, query, population, &filter));
            let ends = [-5.0, 8.0].map(|step| (mean + step * variance.sqrt()).round() as i128);
            let mut total = Posterior::new(&Prior {
                support: Support::Range(ends[0], ends[1].max(ends[0] + 1)),
                ..prior.clone()
            });
            total.refine(26);
            total.update(&[], |code| {
                (1.0 + (code as f64 - mean).powi(2) / (4.0 * variance + 1.0)).powi(-3)
            });
            open.push(Bisection {
                set,
                filter,
                weight,
                known,
                total,
                place: None,
                is_spent: false,
            });
        }
        let enough = ((prior.reach() as f64 + spacing(prior)) / 20.0).powi(2);
        let (mut asked, most) = (
            vec![0; open.len()],
            if each > 1 && spec.policy.repeat_lockout.is_none() { usize::MAX } else { each },
        );
        let mut surprise = None;
        while self.dialogue.channel.affords(&question(0.into())) > 0 {
            // The guards were simulated on the sets in their order, so each is first asked in turn.
            let error = |at: &usize| {
                open[*at]
                    .place
                    .map_or(f64::MAX, |_| open[*at].weight.powi(2) * open[*at].total.moments().1)
            };
            let usable = (0..open.len()).rev().filter(|&at| !open[at].is_spent && asked[at] < most);
            let Some(at) =
                usable.max_by(|a, b| error(a).total_cmp(&error(b))).filter(|at| error(at) > enough)
            else {
                break;
            };
            let (own, before) = (&mut open[at], self.dialogue.answered.len());
            let cut =
                spec.policy.rounded(Decimal::new(own.total.median() + own.known, noise.scale));
            let seen = self
                .dialogue
                .ask(own.set, Query { question: question(cut), filter: own.filter.clone() })?
                .of(None);
            if !matches!(seen, Observation::Comparison { .. }) {
                surprise = Some(own.set);
                break;
            }
            self.dialogue.answered.truncate(before + usize::from(own.place.is_none()));
            let (earlier, deviation) = (own.total.moments(), noise.noise_variance().sqrt());
            let middle = noise.cut(cut.steps(noise.scale)) - own.known as f64;
            let edges = [-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0]
                .map(|step| (middle + step * deviation) as i128);
            own.total.update(&edges, |code| {
                noise.likelihood(seen, (code + own.known) as f64).unwrap_or(1.0)
            });
            (own.place, own.is_spent, asked[at]) =
                (own.place.or(Some(before)), own.total.moments() == earlier, asked[at] + 1);
        }
        let sticky = if spec.policy.has_fresh_noise() { 0.0 } else { noise.noise_variance() };
        for (own, place) in open.iter().filter_map(|own| Some((own, own.place?))) {
            let (mean, variance) = own.total.moments();
            let total = Total { total: mean.round() as i128, variance: variance + sticky };
            self.dialogue.answered[place].total = Some((self.planner.around.near.prior, total));
        }
        Ok(surprise)
    }
}

/// What the people whose values the attacker is told add to the total of a filter's rows.
fn known_part(
    planner: &FilterPlanner,
    query: &TotalQuery,
    population: &Population,
    filter: &Filter,
) -> i128 {
    let rows = population.others_known.then(|| filter.rows(&planner.table).ok()).flatten();
    rows.map_or(0, |rows| known_total(planner, query, &population.prior, &rows))
}
