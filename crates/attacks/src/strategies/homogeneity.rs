//! Asks for the target's total with a few people whose values it can predict, and subtracts.
//!
//! Under `cells`, nobody in the target's cell may be measured apart from it. So it learns who is
//! predictable from one half of the table, and takes the target's company from the other.

mod survey;

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Briefing, Channel, Failure, Filter, Knowledge, Operator, OverlapRule, Policy, Prior, Support,
};
use spillcheck_table::{RowSet, Value};

use super::{BuiltIn, blind};
use crate::kit::{Goal, Group, Meter, Scout, Session, Study, densest};
use survey::Survey;

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "homogeneity",
    summary: "hides the target among people whose values it can predict",
    obstacle,
    play,
};

/// People to put the target among.
struct Forecast {
    /// The most predictable first.
    rows: Vec<usize>,
    /// The likeliest total of the first few, for each row.
    each: f64,
}

/// How often it tries other company after a refusal.
const TRIES: usize = 3;
/// A column with more values than this is cut into ranges.
const FEW_VALUES: usize = 16;

fn obstacle(briefing: &Briefing) -> Option<String> {
    let spec = &briefing.terms;
    let joins = [Operator::Any, Operator::Not, Operator::In, Operator::NotIn];
    if spec.secret.is_head_count() {
        Some("the secret is a head count, not a value to hide among others".into())
    } else if briefing.knowledge == Knowledge::Target {
        Some(
            "it is told nobody else's public values, so it cannot choose the target's company"
                .into(),
        )
    } else if !joins.into_iter().any(|operator| spec.policy.allows_operator(operator)) {
        Some("the policy's operators cannot join the target to chosen people".into())
    } else {
        let has_total = spec.secret.priors.iter().any(|prior| Meter::best(spec, prior).is_some());
        (!has_total).then(|| "the policy allows no query that totals the secret".into())
    }
}

/// The fewest people that an answer may be about.
fn smallest_group(policy: &Policy) -> usize {
    let marked_off = policy.overlap.map_or(1, |overlap| match overlap.rule {
        OverlapRule::Cells => overlap.min_difference,
        OverlapRule::Linear => 2,
        OverlapRule::Pairwise => 1,
    });
    marked_off.max(policy.min_group_size)
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let scout = Scout::new(briefing, rng);
    let mut session = Session::new(&scout, channel);
    let (spec, goals) = (scout.spec(), scout.goals());
    let size = smallest_group(&spec.policy) - 1;
    let mut free = scout.targets.iter().fold(scout.table.live().clone(), |free, own| &free - own);
    let mut survey = Survey::new(&scout, &free);
    let mut forecasts: Vec<Option<Forecast>> = spec.secret.priors.iter().map(|_| None).collect();
    let (mut company, mut cells): (Option<(&RowSet, Group)>, _) = (None, Vec::new());
    for (done, goal) in goals.iter().enumerate() {
        let mut estimate = None;
        if let Some(meter) = Meter::best(spec, goal.prior) {
            let known = goal.prior.column.as_ref().and_then(|name| scout.table.column(name));
            if forecasts[goal.field].is_none() && known.is_none() && size > 0 {
                let spare = session.left().saturating_sub(2 * (goals.len() - done) - 1);
                forecasts[goal.field] = match Study::of(briefing, goal.prior) {
                    Some(study) => Some(studied(&scout, &study, goal.prior, size, rng)),
                    None => survey.forecast(&mut session, &meter, goal.prior, size, spare, rng)?,
                };
            }
            let forecast = forecasts[goal.field].as_ref();
            for _ in 0..TRIES {
                // One person's cells share their company, or they would mark each other off.
                let kept = company.take().filter(|(rows, _)| *rows == goal.rows);
                let pool = &neighbours(&scout, goal) & &free;
                let others = kept.map(|(_, group)| group).or_else(|| {
                    let ranked =
                        forecast.and_then(|f| scout.gather(size, &pool, f.rows.iter().copied()));
                    let pool =
                        known.map_or(&pool - survey.measured(), |known| &pool & &known.present());
                    ranked.or_else(|| scout.draw(size, &pool, rng))
                });
                let Some((others, both)) = others.and_then(|others| joined(&scout, goal, others))
                else {
                    continue;
                };
                free -= &others.rows;
                let Some(total) = total(&scout, &mut session, &meter, &both)? else { continue };
                let each = forecast.map_or(goal.prior.moments().0, |forecast| forecast.each);
                let rest = &both.rows - goal.rows;
                let rest = known.map_or(each * rest.len() as f64, |known| known.sum(&rest) as f64);
                let is_listed = matches!(goal.prior.support, Support::Listed(_));
                estimate = Some(
                    (total as f64 - rest) / if is_listed { goal.rows.len() as f64 } else { 1.0 },
                );
                company = Some((goal.rows, others));
                break;
            }
        }
        cells.push(match estimate {
            Some(estimate) => goal.prior.middle(goal.prior.window_around(estimate)),
            None => blind::guess(briefing, goal.rows, goal.prior, rng),
        });
    }
    Ok(spec.secret.compose(cells))
}

fn joined(scout: &Scout, goal: &Goal, others: Group) -> Option<(Group, Group)> {
    let target = scout.pinpoint(goal.rows)?;
    let both =
        if others.rows.is_empty() { scout.sayable(target) } else { scout.union(&others, &target) };
    Some((others, both?))
}

/// The people whom no published answer has set apart from the target.
fn neighbours(scout: &Scout, goal: &Goal) -> RowSet {
    let published =
        scout.briefing.published.iter().filter(|_| scout.spec().policy.overlap.is_some());
    let sets = published.filter_map(|exchange| exchange.query.filter.rows(&scout.table).ok());
    sets.fold(scout.table.live().clone(), |cell, set| {
        if goal.rows.is_subset(&set) { &cell & &set } else { &cell - &set }
    })
}

fn total(
    scout: &Scout,
    session: &mut Session,
    meter: &Meter,
    group: &Group,
) -> Result<Option<i128>, Failure> {
    let answer = session.ask(meter.query(group.filter.clone()))?.ok();
    let read =
        |answer: Value| meter.read(answer.as_number()?, group.rows.len(), &scout.spec().policy);
    Ok(answer.and_then(read).map(|reading| reading.total))
}

/// Finds the most predictable kind of person in the auxiliary rows, which costs no query.
fn studied(scout: &Scout, study: &Study, prior: &Prior, size: usize, rng: &mut Rng) -> Forecast {
    let mut tests = Vec::new();
    for column in scout.fields() {
        let domain = scout.briefing.domain(column.name());
        let test =
            |operator, code| Filter::test(column.name(), operator, column.kind().value(code));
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
        |filter: &Filter| filter.rows(&scout.table).unwrap_or(scout.table.live().emptied());
    let enough = |filter: &Filter| present(filter).len() >= 2 * (size + 1) * scout.targets.len();
    // Errors add up as a random walk does.
    let reach = prior.reach() / size.isqrt().max(1) as i128;
    let (filter, alike) = study.most_alike(tests, reach, enough, rng);
    let values = study.values(&alike, rng);
    let mut totals: Vec<i128> =
        (0..512).map(|_| (0..size).filter_map(|_| rng.pick(&values)).sum()).collect();
    totals.sort_unstable();
    let (low, high) = densest(&totals, prior.reach()).unwrap_or_default();
    let mut rows: Vec<_> = present(&filter).iter().collect();
    rng.shuffle(&mut rows);
    Forecast { rows, each: (low + high) as f64 / (2 * size) as f64 }
}
