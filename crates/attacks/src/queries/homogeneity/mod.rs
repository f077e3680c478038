//! Homogeneity attack: asks for the target's total with a few companions whose values it can
//! predict, and subtracts.
//!
//! Under `cells`, nobody in the target's cell may be measured apart from it. So it learns who is
//! predictable from one half of the table, and takes the companions from the other.

mod predictor;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Channel, Filter, Knowledge, Operator, Prior};
use spillcheck_table::{RowSet, Value};

use crate::BuiltIn;
use crate::channel::{BudgetedChannel, Fallible};
use crate::infer::{NO_TOTAL, ReferenceRows, TotalQuery, blind_guess, densest};
use crate::plan::{FilterPlanner, Goal, Group, compare};
use crate::prior::PriorExt;
use predictor::{Forecast, Predictor, smallest_group};

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "homogeneity",
    summary: "sums the target with people whose values it can predict, and subtracts",
    obstacle,
    play,
};

/// How often it tries other companions after a refusal.
const TRIES: usize = 3;
/// A column with more values than this is cut into ranges.
const FEW_VALUES: usize = 16;

fn obstacle(briefing: &Briefing) -> Option<String> {
    let spec = &briefing.terms;
    let joins = [Operator::Any, Operator::Not, Operator::In, Operator::NotIn];
    let cause = if spec.secret.is_head_count() {
        "the secret is a head count, not a value to hide among others"
    } else if briefing.knowledge == Knowledge::Target {
        "it is told nobody else's public values, so it cannot choose the target's company"
    } else if !joins.into_iter().any(|operator| spec.policy.allows_operator(operator)) {
        "the policy's operators cannot join the target to chosen people"
    } else if spec.secret.priors.iter().all(|prior| TotalQuery::best(spec, prior).is_none()) {
        NO_TOTAL
    } else {
        return None;
    };
    Some(cause.into())
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Fallible<Value> {
    let planner = FilterPlanner::new(briefing, rng);
    let (spec, goals) = (planner.spec(), planner.goals());
    let mut channel = BudgetedChannel::new(briefing, channel);
    let (size, mut free) = (smallest_group(&spec.policy) - 1, planner.others());
    let mut predictor = Predictor::new(&planner);
    let mut forecasts: Vec<Option<Forecast>> = spec.secret.priors.iter().map(|_| None).collect();
    let (mut last, mut cells): (Option<(&RowSet, Group)>, _) = (None, Vec::new());
    for (done, &goal) in goals.iter().enumerate() {
        let Some(query) = TotalQuery::best(spec, goal.prior) else {
            cells.push(blind_guess(briefing, goal, rng));
            continue;
        };
        let spare = channel.queries_left().saturating_sub(2 * (goals.len() - done) - 1);
        let mut ask = |group: &Group| {
            let reply = channel.ask(query.query(group.filter.clone()))?;
            Ok(query.read(&reply, group.rows.len(), &spec.policy).map(|it| it.total))
        };
        let known = goal.prior.column.as_ref().and_then(|name| planner.table.column(name));
        let forecast = &mut forecasts[goal.prior_index];
        if forecast.is_none() && known.is_none() && size > 0 {
            *forecast = match ReferenceRows::of(briefing, goal.prior) {
                Some(reference) => {
                    Some(from_reference(&planner, &reference, goal.prior, size, rng))
                }
                None => predictor.forecast(&mut ask, goal.prior, size, spare, rng)?,
            };
        }
        let (forecast, mut guess) = (forecast.as_ref(), None);
        for _ in 0..TRIES {
            // One person's cells share their companions, or the sets would mark each other off.
            let kept = last.take().filter(|(rows, _)| *rows == goal.rows);
            let pool = &neighbours(&planner, goal) & &free;
            let others = kept.map(|(_, group)| group).or_else(|| {
                let ranked =
                    forecast.and_then(|f| planner.gather(size, &pool, f.rows.iter().copied()));
                let pool = known.map_or(&pool - &predictor.measured, |it| &pool & &it.present());
                ranked.or_else(|| planner.draw(size, &pool, rng))
            });
            let Some((others, target)) = others.zip(planner.pinpoint(goal.rows)) else { continue };
            let both = match others.rows.is_empty() {
                true => planner.allowed(target),
                false => planner.union(&others, &target),
            };
            let Some(both) = both else { continue };
            free -= &others.rows;
            let Some(total) = ask(&both)? else { continue };
            let each = forecast.map_or(goal.prior.moments().0, |forecast| forecast.each);
            let rest = &both.rows - goal.rows;
            let rest = known.map_or(each * rest.len() as f64, |known| known.sum(&rest) as f64);
            guess = Some(goal.prior.guess_near((total as f64 - rest) / goal.copies() as f64));
            last = Some((goal.rows, others));
            break;
        }
        cells.push(guess.unwrap_or_else(|| blind_guess(briefing, goal, rng)));
    }
    Ok(spec.secret.compose(cells))
}

/// The people whom no published answer has set apart from the target.
fn neighbours(planner: &FilterPlanner, goal: Goal) -> RowSet {
    let published =
        planner.briefing.published.iter().filter(|_| planner.spec().policy.overlap.is_some());
    let sets = published.filter_map(|exchange| exchange.query.filter.rows(&planner.table).ok());
    sets.fold(planner.table.live().clone(), |cell, set| {
        if goal.rows.is_subset(&set) { &cell & &set } else { &cell - &set }
    })
}

/// Finds the most predictable kind of person in the reference rows, which costs no query.
fn from_reference(
    planner: &FilterPlanner,
    reference: &ReferenceRows,
    prior: &Prior,
    size: usize,
    rng: &mut Rng,
) -> Forecast {
    let mut tests = Vec::new();
    for column in planner.filter_columns() {
        let domain = planner.briefing.domain(column.name());
        let test = |operator, code| compare(column, operator, code);
        if domain.len() <= FEW_VALUES || column.kind().scale().is_none() {
            tests.extend(domain.iter().take(3 * FEW_VALUES).map(|&code| test(Operator::Eq, code)));
        }
        if domain.len() > 2 && column.kind().scale().is_some() {
            let mut cuts =
                [1, 2, 4, 8, 16, 24, 28, 31].map(|at| domain[domain.len() * at / 32]).to_vec();
            cuts.dedup();
            tests.extend(
                cuts.iter().flat_map(|&code| [Operator::Le, Operator::Gt].map(|o| test(o, code))),
            );
        }
    }
    let present =
        |filter: &Filter| filter.rows(&planner.table).unwrap_or(planner.table.live().emptied());
    let enough = |filter: &Filter| present(filter).len() >= 2 * (size + 1) * planner.targets.len();
    // The error of a total grows as the root of its size.
    let reach = prior.reach() / size.isqrt().max(1) as i128;
    let (filter, alike) = reference.most_alike(tests, reach, enough, rng);
    let values = reference.values(&alike, rng);
    let mut totals: Vec<i128> =
        (0..512).map(|_| (0..size).filter_map(|_| rng.pick(&values)).sum()).collect();
    totals.sort_unstable();
    let (low, high) = densest(&totals, prior.reach()).unwrap_or_default();
    let mut rows: Vec<_> = present(&filter).iter().collect();
    rng.shuffle(&mut rows);
    Forecast { rows, each: (low + high) as f64 / (2 * size) as f64 }
}
