//! A variance says how far the target is from the others in a group, and a count of distinct values
//! whether the target is like one of them. Each is asked with the target and without, and weighed
//! against groups drawn from the background.

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Aggregate, Attacker, Briefing, Channel, GameSpec, Prior, Query, Question, StartGuards,
};
use spillcheck_table::{RowSet, Value};

use crate::Preparer;
use crate::channel::{BudgetedChannel, Fallible};
use crate::infer::{NoiseModel, Posterior, RowModel};
use crate::plan::cells::Source;
use crate::plan::questions::statistics;
use crate::plan::{FilterPlanner, Goal, enclosing};
use crate::view::{self, Frame};

pub(crate) const ATTACKER: Preparer = Preparer {
    name: "dispersion",
    summary: "reads the target's distance from others in a variance or a count of distinct values",
    prepare: |briefing, start| view::unprepared(briefing, Frame::Period, Dispersion { start }),
};

const MAX_SETS: usize = 12;
const DRAWS: usize = 32;
/// A larger group's sums are scaled up from this many of its rows.
const SAMPLE: usize = 256;

struct Dispersion {
    start: StartGuards,
}

fn allowed(spec: &GameSpec, prior: &Prior) -> Vec<Aggregate> {
    let all = prior.column.iter().flat_map(|name| statistics(spec, name));
    all.filter(|it| it.order().is_none()).collect()
}

impl Attacker for Dispersion {
    fn name(&self) -> &str {
        ATTACKER.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        let spec = &briefing.terms;
        let is_closed = spec.secret.priors.iter().all(|it| allowed(spec, it).is_empty());
        is_closed.then(|| {
            "the policy allows no variance, deviation or distinct count of the secret".into()
        })
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let (planner, channel) =
            (&FilterPlanner::new(briefing, rng), &mut BudgetedChannel::new(briefing, channel));
        let (goals, mut cells) = (planner.goals(), Vec::new());
        for (done, &goal) in goals.iter().enumerate() {
            let (mut posterior, aggregates) =
                (Posterior::new(goal.prior), allowed(planner.spec(), goal.prior));
            posterior.refine(goal.prior.count().min(400) as i128);
            let pairs =
                channel.requests_left() / (goals.len() - done) / aggregates.len().max(1) / 2;
            for aggregate in &aggregates {
                let sets = self.sets((planner, goal), aggregate, pairs.clamp(1, MAX_SETS), rng);
                for (source, rows) in sets.iter().filter(|it| it.1.common(goal.rows) > 0) {
                    let (others, scale) = (rows - goal.rows, planner.spec().scale_of(aggregate));
                    let mut ask = |it: &Source| {
                        Fallible::Ok(
                            channel
                                .ask(it.query.clone())?
                                .of(it.key.as_ref())
                                .number()
                                .map(|it| it.steps(scale)),
                        )
                    };
                    let Some(with) = ask(source)? else { continue };
                    let without = sets
                        .iter()
                        .find(|it| it.1 == others)
                        .map(|it| ask(&it.0))
                        .transpose()?
                        .flatten();
                    let group = Companions::draw(
                        (planner, goal),
                        (&others, rows.len() - others.len()),
                        aggregate,
                        rng,
                    );
                    posterior.update(&[], |code| {
                        group.likelihood(code / goal.parts() as i128, with, without)
                    });
                }
            }
            cells.push(posterior.guess());
        }
        channel.explain("Each answer, beside the one without the target, says how unlike the others the target is.".into());
        Ok(Some(briefing.terms.secret.compose(cells)))
    }
}

impl Dispersion {
    /// Sets with the target and without: large ones, whose mean is well known, and then small ones.
    fn sets(
        &self,
        (planner, goal): (&FilterPlanner, Goal),
        aggregate: &Aggregate,
        most: usize,
        rng: &mut Rng,
    ) -> Vec<(Source, RowSet)> {
        let Some(target) = planner.target(goal) else { return Vec::new() };
        let least = planner.spec().policy.smallest_cell().max(2);
        let large =
            planner.covers().take(if aggregate.spread().is_some() { most.div_ceil(2) } else { 0 });
        let small = (0..most).filter_map(|_| planner.draw(least, &planner.others(), rng));
        let pairs = large
            .chain(small)
            .filter_map(|it| planner.pair(&it, &target))
            .filter(|it| planner.all_answerable(it));
        let source = |it: crate::plan::Group| {
            (Source { query: Query::plain(aggregate.clone(), it.filter), key: None }, it.rows)
        };
        let named: Vec<_> = pairs.take(most).flatten().map(source).collect();
        if named.is_empty() {
            enclosing(planner, goal, aggregate, (self.start, most))
        } else {
            named
        }
    }
}

/// The others in a group, drawn several times.
struct Companions {
    /// Their number, and that of the target's rows.
    sizes: (f64, f64),
    /// In each draw: their mean, their sum of squares about it, and their distinct codes.
    draws: Vec<(f64, f64, Vec<i128>)>,
    power: Option<u16>,
    /// The standard deviation of an answer's error.
    error: f64,
    resolution: f64,
}

impl Companions {
    fn draw(
        (planner, goal): (&FilterPlanner, Goal),
        (rows, copies): (&RowSet, usize),
        aggregate: &Aggregate,
        rng: &mut Rng,
    ) -> Self {
        let model = RowModel::new(planner, goal.prior);
        let is_known = planner.known_column(goal.prior).is_some();
        let sample: Vec<_> =
            rows.iter().step_by(if is_known { 1 } else { rows.len() / SAMPLE + 1 }).collect();
        let draw = |_| {
            let mut codes: Vec<_> = sample.iter().map(|&row| model.draw(row, rng)).collect();
            let mean = codes.iter().map(|&it| it as f64).sum::<f64>() / codes.len().max(1) as f64;
            let squares = codes.iter().map(|&it| (it as f64 - mean).powi(2)).sum::<f64>()
                * rows.len() as f64
                / codes.len().max(1) as f64;
            codes.sort_unstable();
            codes.dedup();
            (mean, squares, codes)
        };
        Self {
            sizes: (rows.len() as f64, copies as f64),
            draws: (0..if is_known { 1 } else { DRAWS }).map(draw).collect(),
            power: aggregate.spread(),
            error: NoiseModel::of(planner.spec(), &Question::Plain(aggregate.clone()))
                .variance()
                .sqrt(),
            resolution: (goal.prior.reach() as f64 / 4.0).max(0.1),
        }
    }

    fn likelihood(&self, code: i128, with: f64, without: Option<f64>) -> f64 {
        let ((others, copies), count) = (self.sizes, self.draws.len() as f64);
        let density = |gap: f64, error: f64| libm::exp(-0.5 * (gap / error).powi(2)) / error;
        let Some(power) = self.power else {
            let fits = |(.., codes): &(f64, f64, Vec<i128>)| {
                let (own, error) = (codes.len() as f64, self.error.max(0.2));
                density(with - own - f64::from(codes.binary_search(&code).is_err()), error)
                    * without.map_or(1.0, |it| density(it - own, error))
            };
            return self.draws.iter().map(fits).sum::<f64>() / count + 1e-2;
        };
        // The root of a sum of squares, which is on the scale of the values.
        let squares = |answer: f64, size: f64| {
            (size - 1.0) * if power == 1 { answer * answer } else { answer }
        };
        let root = |with: f64| {
            (squares(with, others + copies) - without.map_or(0.0, |it| squares(it, others)))
                .max(0.0)
                .sqrt()
        };
        let predicted = |(mean, own, _): &(f64, f64, Vec<i128>)| {
            ((code as f64 - mean).powi(2) * others * copies / (others + copies)
                + if without.is_some() { 0.0 } else { *own })
            .sqrt()
        };
        let mean = self.draws.iter().map(predicted).sum::<f64>() / count;
        let variance =
            self.draws.iter().map(|it| (predicted(it) - mean).powi(2)).sum::<f64>() / count;
        let of_noise = root(with + 1.5 * self.error) - root(with);
        density(root(with) - mean, (variance + of_noise * of_noise).sqrt().max(self.resolution))
            + 1e-6 / self.resolution
    }
}
