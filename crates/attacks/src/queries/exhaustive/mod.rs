//! Reads a dashboard as a whole: every cell that its filters can express, in every period. From the
//! public columns it works out which answers leave each person alone, and a game asks only those.

mod cube;
mod least_squares;
mod measure;
mod reading;
mod remainders;
mod small_cells;
mod subtraction;
mod survey;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Attacker, Briefing, Channel, GameSpec, Name, Observations, Operator, Query, StartGuards,
};
use spillcheck_table::{OrderBy, Value};

use crate::Preparer;
use crate::channel::{BudgetedChannel, Fallible, TOO_SMALL};
use crate::infer::{Posterior, RowModel};
use crate::plan::{FilterPlanner, Goal};
use crate::view::{self, Frame};
use measure::Measure;
use reading::Reading;
use small_cells::SmallCells;
use subtraction::Weights;
use survey::{Plan, Survey};

pub(crate) const ATTACKER: Preparer = Preparer {
    name: "exhaustive",
    summary: "works through every cell that a dashboard's filters can show, in every period",
    prepare: |briefing, start| {
        view::prepared(briefing, Frame::Whole, |told| match obstacle(told) {
            Some(reason) => Err(reason),
            None => Ok(Arc::new(Exhaustive::new(
                &Reading::of(&told.terms.policy).briefing(told),
                start,
                is_dashboard(&told.terms),
            ))),
        })
    },
};

/// How many rows its cells may hold between them: on a dashboard, and elsewhere.
const ROOM: [usize; 2] = [4_000_000, 40_000];
/// A person on whom all cells together give this advantage is a suspect.
const WORTH: f64 = 0.1;
/// The plans of so many suspects are held against what all cells together would give.
const CHECKED: usize = 8;
/// The chance that nobody else in two periods' cells had a raise.
const STEADY: f64 = 0.8;

struct Exhaustive {
    start: StartGuards,
    /// Of the public rows that the surveys are of.
    fingerprint: u64,
    /// For each prior, one for each measure.
    surveys: Vec<Vec<Survey>>,
    is_thorough: bool,
    /// What an unlimited budget opens, and no survey covers.
    unread: Option<&'static str>,
    is_unlimited: bool,
    /// The table changes, and it cannot take one period from another.
    lacks_periods: bool,
}

fn is_dashboard(spec: &GameSpec) -> bool {
    let policy = &spec.policy;
    policy.is_unlimited()
        || spec.time.is_some()
        || policy.fixed_queries.is_some()
        || policy.max_filters.is_some()
        || policy.group_by == Some(true)
}

fn obstacle(briefing: &Briefing) -> Option<String> {
    let spec = &briefing.terms;
    let totalled = Reading::of(&spec.policy).briefing(briefing);
    let cause = if spec.secret.priors.iter().all(|it| Measure::all(&totalled, it).is_empty()) {
        "no allowed query totals the secret or counts rows by it"
    } else if spec.policy.is_unlimited() || spec.has_periods() {
        return None;
    } else if spec.secret.counted().is_some()
        || briefing.knowledge == spillcheck_protocol::Knowledge::Target
    {
        "it needs everyone's public columns, and a secret that is one person's"
    } else if !is_dashboard(spec)
        && spec.secret.has().is_none()
        && (spec.policy.allows_operator(Operator::Any) || !spec.allows_group_by())
    {
        "the policy is no dashboard: it has a budget, one period, and no limit on filters"
    } else {
        return None;
    };
    Some(cause.into())
}

fn fingerprint(planner: &FilterPlanner) -> u64 {
    let (mut hasher, table) = (DefaultHasher::new(), &planner.table);
    (table.live(), planner.spec().policy.budget).hash(&mut hasher);
    for row in table.live().iter().step_by(table.height() / 64 + 1) {
        table.people().of_row(row).hash(&mut hasher);
        planner.filter_columns().for_each(|column| column.code(row).hash(&mut hasher));
    }
    hasher.finish()
}

impl Exhaustive {
    fn new(briefing: &Briefing, start: StartGuards, is_thorough: bool) -> Self {
        let (planner, spec) =
            (&FilterPlanner::new(briefing, &mut Key::from_seed(0).rng()), &briefing.terms);
        let is_able = planner.knows_rows() && spec.secret.counted().is_none();
        let survey = |prior| {
            let measures = Measure::all(briefing, prior).into_iter().filter(|_| is_able);
            Vec::from_iter(measures.map(|it| {
                Survey::new(planner, (prior, it), start, ROOM[usize::from(!is_thorough)])
            }))
        };
        let surveys: Vec<_> = spec.secret.priors.iter().map(survey).collect();
        let is_read = |name: &Name| {
            spec.is_public(name)
                || surveys.iter().flatten().any(|it| it.measure.test.columns().contains(&name))
        };
        let unread = if !is_able {
            Some("it needs everyone's public columns, and a secret that is one person's")
        } else if spec.policy.fixed_queries.is_none() && !spec.filter_fields().iter().all(is_read) {
            Some("filters can test private columns that it does not count by")
        } else {
            surveys
                .iter()
                .flatten()
                .any(|it| !it.cube.is_whole)
                .then_some("the filters make too many cells")
        };
        Self {
            start,
            fingerprint: fingerprint(planner),
            surveys,
            is_thorough,
            unread,
            is_unlimited: spec.policy.is_unlimited(),
            lacks_periods: spec.has_periods() && !is_able,
        }
    }

    /// Each suspect of a survey, with the advantage of all cells together, the greatest first.
    fn ranked(survey: &Survey) -> Vec<(f64, u32)> {
        let bounds = survey.bounds();
        let bound = |person: u32| {
            if survey.is_isolated(person) {
                2.0
            } else {
                bounds.map_or(0.0, |it| it[person as usize])
            }
        };
        let people = 0..survey.owners.iter().max().map_or(0, |it| it + 1);
        let mut ranked: Vec<_> =
            people.map(|it| (bound(it), it)).filter(|it| it.0 > WORTH).collect();
        ranked.order_by(|a, b| b.0.total_cmp(&a.0));
        ranked
    }

    fn attack(
        &self,
        (planner, goal): (&FilterPlanner, Goal),
        reader: &mut Reader,
    ) -> Fallible<Posterior> {
        let (mut posterior, model) =
            (Posterior::new(goal.prior), RowModel::new(planner, goal.prior));
        for survey in &self.surveys[goal.prior_index] {
            let Some(row) = goal.rows.first() else { break };
            let plans = survey.plans(survey.owners[row], self.is_thorough);
            let small = SmallCells::if_better(planner, survey, &model, row, plans);
            for plan in plans {
                if posterior.best().1 > 0.99 {
                    break;
                }
                let Some(total) = reader.total(planner, survey, &plan.weights)? else { continue };
                let expected = |&(row, by): &(u32, f64)| {
                    by * survey.measure.moments(&model, goal.prior, row as usize).0
                };
                let estimate = (total - plan.others.iter().map(expected).sum::<f64>()) / plan.own;
                // Beside small cells, a rough plan is asked for only in case the referee finds a proof.
                let doubt = match (&small, plan.is_over_time) {
                    (None, false) => 1e-4,
                    (None, true) => 1.0 - STEADY,
                    (Some(_), _) if plan.variance > 0.0 => continue,
                    (Some(_), _) => odds_of_change(survey, plan, &model, row),
                };
                weigh(&mut posterior, (survey, plan, goal), estimate, doubt);
            }
            for cell in small.iter().flat_map(|it| &it.cells) {
                let total = reader.total(planner, survey, &cell.weights)?;
                total.inspect(|&it| cell.weigh(&mut posterior, &model, goal, it));
            }
        }
        Ok(posterior)
    }
}

/// The odds that somebody in a plan's largest cell changed between its periods.
fn odds_of_change(survey: &Survey, plan: &Plan, model: &RowModel, row: usize) -> f64 {
    let sizes = plan.weights.iter().map(|it| survey.cube.cells[it.0 as usize].rows.len());
    let unchanged = libm::pow(model.steadiness(row).unchanged, sizes.max().unwrap_or(0) as f64);
    1.0 / unchanged.clamp(1e-9, STEADY) - 1.0
}

/// `estimate` is of the quantity in one of the target's rows, and `doubt` the odds that it is wrong.
fn weigh(
    posterior: &mut Posterior,
    (survey, plan, goal): (&Survey, &Plan, Goal),
    estimate: f64,
    doubt: f64,
) {
    let error = plan.variance.sqrt() / plan.own.abs();
    let density = |gap: f64, error: f64| libm::exp(-0.5 * (gap / error).powi(2)) / error;
    if let Some(code) = survey.measure.counted {
        let likelihoods =
            [1.0, 0.0].map(|it| density(estimate - it, error.max(0.1)) + doubt * 1e-2);
        return posterior.observe((code, code), likelihoods);
    }
    let (parts, (low, high)) = (goal.parts() as f64, goal.prior.bounds());
    let (estimate, error) = (estimate * parts, (error * parts).max(0.3));
    let edges: Vec<_> =
        (-16..=16).map(|step| (estimate + f64::from(step) * error / 4.0).round() as i128).collect();
    posterior.update(&edges, |code| {
        density(code as f64 - estimate, error) + doubt / (high - low) as f64
    });
}

/// Asks for cells, and for no query twice unless that brings new noise.
struct Reader<'a> {
    channel: BudgetedChannel<'a>,
    reading: Reading,
    replies: HashMap<(Query, usize), Observations>,
}

impl Reader<'_> {
    /// `None` if a cell was withheld.
    fn total(
        &mut self,
        planner: &FilterPlanner,
        survey: &Survey,
        weights: &Weights,
    ) -> Fallible<Option<f64>> {
        let (spec, measure, mut total) = (planner.spec(), &survey.measure, 0.0);
        let repeats = measure.repeats(spec);
        let by_groups = weights.len() * repeats > self.channel.queries_left();
        for (&(cell, weight), repeat) in
            weights.iter().flat_map(|it| (0..repeats).map(move |nth| (it, nth)))
        {
            let Some(source) = survey.cube.source(planner, measure, cell, by_groups) else {
                return Ok(None);
            };
            let asked = (source.query, repeat);
            let rows = survey.cube.cells[cell as usize].rows.len();
            let is_indirect = self.reading != Reading::Plain
                && source.key.is_none()
                && measure.aggregate.linear().is_some();
            let seen = match self.replies.get(&asked) {
                Some(reply) => reply.of(source.key.as_ref()),
                None if is_indirect => {
                    self.reading.ask(&mut self.channel, &asked.0, rows, &survey.prior)?
                }
                None => {
                    let reply = self.channel.ask(asked.0.clone())?;
                    self.replies.entry(asked).or_insert(reply).of(source.key.as_ref())
                }
            };
            let number = match seen {
                TOO_SMALL if spec.policy.min_group_size == 1 => 0.0,
                seen => match seen.number() {
                    Some(number) => number.steps(spec.scale_of(&measure.aggregate)),
                    None => return Ok(None),
                },
            };
            total += weight * number * measure.gain(rows) / repeats as f64;
        }
        Ok(Some(total))
    }
}

impl Attacker for Exhaustive {
    fn name(&self) -> &str {
        ATTACKER.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        obstacle(briefing)
    }

    fn suspects(&self) -> Vec<usize> {
        let of = |survey: &Survey| {
            let firsts: HashMap<_, _> = survey
                .owners
                .iter()
                .copied()
                .enumerate()
                .rev()
                .map(|(row, it)| (it, row))
                .collect();
            Vec::from_iter(Self::ranked(survey).into_iter().map(|(_, person)| firsts[&person]))
        };
        self.surveys.iter().flatten().filter(|_| self.is_thorough).flat_map(of).collect()
    }

    fn gap(&self) -> Option<String> {
        if self.lacks_periods {
            return self.unread.map(|cause| {
                format!("taking one period from another, which `exhaustive` could not do: {cause}")
            });
        }
        let falls_short = |survey: &Survey| {
            let ranked = Self::ranked(survey);
            let is_reached = |&(_, person): &(f64, u32)| {
                survey.plans(person, true).iter().any(|it| survey.promise(it) > WORTH)
            };
            match survey.bounds() {
                None => Some("there are too many kinds of people to solve for all at once"),
                Some(_)
                    if ranked.is_empty()
                        || survey.are_others_known
                        || ranked.iter().take(CHECKED).any(is_reached) =>
                {
                    None
                }
                Some(_) => {
                    Some("some people could be estimated from more answers than one game asks for")
                }
            }
        };
        let cause = self.is_unlimited.then(|| {
            self.unread.or_else(|| self.surveys.iter().flatten().find_map(falls_short))
        })??;
        Some(format!(
            "all that an unlimited budget can ask, which `exhaustive` could not work through: {cause}"
        ))
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let reading = Reading::of(&briefing.terms.policy);
        let totalled = &reading.briefing(briefing);
        let planner = &FilterPlanner::new(totalled, rng);
        let afresh = (planner.knows_rows() && fingerprint(planner) != self.fingerprint)
            .then(|| Self::new(totalled, self.start, false));
        let mut reader = Reader {
            channel: BudgetedChannel::new(briefing, channel),
            reading,
            replies: HashMap::new(),
        };
        let attack = |goal| {
            Ok(afresh.as_ref().unwrap_or(self).attack((planner, goal), &mut reader)?.guess())
        };
        let cells = planner.goals().into_iter().map(attack).collect::<Fallible<_>>()?;
        reader.channel.explain("Of all the cells that the filters can show, these leave the least beside the target when they are added and subtracted.".into());
        Ok(Some(briefing.terms.secret.compose(cells)))
    }
}
