//! The default workload: a report on two public columns, drawn afresh for each game.
//!
//! It keeps to what a policy says may be asked. It reads neither a defence nor a private cell, so
//! policies that differ only in their defences meet the same questions.

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{
    Aggregate, Filter, Function, GameSpec, Name, Operator, Policy, Prior, Query, QueryType,
    Question, Secret, Support,
};
use spillcheck_table::{Decimal, Table};

use super::dimension::Dimension;

/// For each question of a full workload, how many columns cut its group.
const CUTS: [usize; 16] = [0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2];
/// Draws for a question that has not been asked yet. A small table may have none left.
const TRIES: usize = 8;
const TOP: usize = 3;
/// A secret with more values than this is counted by the halves of its range.
const MAX_SECRET_VALUES: u128 = 10;

/// One draw of the default workload, for a policy that allows sums, counts and means.
pub fn default_workload(table: &Table, public: &[Name], secret: &Secret) -> Vec<Query> {
    let policy = Policy::open(vec![QueryType::Sum, QueryType::Count, QueryType::Mean], CUTS.len());
    let spec = GameSpec::new(policy, secret.clone(), table, public);
    draw_workload(table, &spec, CUTS.len(), &mut Key::from_seed(0).rng())
}

/// From 1 to `most` questions. Fewer are a random sample of the full workload, and no easier.
pub fn draw_workload(table: &Table, spec: &GameSpec, most: usize, rng: &mut Rng) -> Vec<Query> {
    if let Some(mut tiles) = spec.policy.fixed_queries.clone().filter(|it| !it.is_empty()) {
        rng.shuffle(&mut tiles);
        tiles.truncate(most.max(1));
        return tiles;
    }
    let is_dimension = |name: &&Name| spec.is_public(name) && spec.time.as_ref() != Some(name);
    let mut fields: Vec<_> = spec.filter_fields().iter().filter(is_dimension).collect();
    rng.shuffle(&mut fields);
    let dimensions = fields.into_iter().filter_map(|name| Dimension::of(name, table, spec));
    let dimensions = dimensions.take(2).collect();
    let period = spec.time.as_ref().and_then(|name| {
        let period = Filter::equal(name, table.column(name)?.value(rng.index(table.height())));
        Some(spec.policy.merge.widen(&period)).filter(|it| spec.forbids_filter(it).is_none())
    });
    let report = Report { table, spec, dimensions, period: period.unwrap_or_default() };
    let (mut measures, mut cuts) = (report.measures(), CUTS);
    rng.shuffle(&mut measures);
    rng.shuffle(&mut cuts);
    let mut workload = Vec::new();
    for (measure, cuts) in measures.iter().cycle().zip(cuts) {
        let mut drawn = (0..TRIES).filter_map(|_| report.query(measure, cuts, rng));
        let fresh = drawn.find(|query| !workload.contains(query));
        workload.extend(fresh);
    }
    workload.truncate(most.max(1));
    // A policy that lets nothing be asked has done no useful work.
    if workload.is_empty() {
        workload.push(Query::plain(Aggregate::ROWS, Filter::default()));
    }
    workload
}

/// What is asked of a group.
enum Measure<'a> {
    Question(Question),
    /// Whether an aggregate reaches a threshold, where the policy gives no number for it.
    Threshold(Aggregate),
    /// How many of its rows have some value of a secret column.
    Having(Question, &'a Name, &'a Prior),
    /// How many of it match the filter of a `has` secret.
    Matching(Question, &'a Filter),
}

struct Report<'a> {
    table: &'a Table,
    spec: &'a GameSpec,
    dimensions: Vec<Dimension<'a>>,
    /// In a table that changes, the period that it is about.
    period: Filter,
}

impl<'a> Report<'a> {
    fn allows(&self, question: &Question) -> bool {
        let query = Query { question: question.clone(), filter: Filter::default() };
        self.spec.forbids(&query).is_none()
    }

    /// Each statistic that the policy offers, in the plainest form that it allows.
    fn measures(&self) -> Vec<Measure<'a>> {
        let spec = self.spec;
        let secrets = || spec.secret.priors.iter().filter_map(|it| Some((it.column.as_ref()?, it)));
        let number = |aggregate: &Aggregate| {
            let noisy = Question::Noisy { aggregate: aggregate.clone(), epsilon: None };
            [Question::Plain(aggregate.clone()), noisy].into_iter().find(|it| self.allows(it))
        };
        let numeric = (spec.aggregable().iter())
            .filter(|name| spec.column(name).is_some_and(|column| column.scale.is_some()));
        let totals = numeric
            .clone()
            .flat_map(|name| [Aggregate::Sum(name.clone()), Aggregate::Mean(name.clone())]);
        let mut all = Vec::new();
        for aggregate in totals.chain([Aggregate::ROWS]) {
            let threshold =
                Question::Thresholded { aggregate: aggregate.clone(), threshold: 0.into() };
            let threshold = self.allows(&threshold).then(|| Measure::Threshold(aggregate.clone()));
            all.extend(number(&aggregate).map(Measure::Question).or(threshold));
        }
        let others =
            Function::ALL.iter().filter(|it| !Function::LINEAR.contains(it) && !it.counts());
        let others =
            others.flat_map(|it| numeric.clone().filter_map(|name| it.of(Some(name.clone()))));
        let people = spec.unit.clone().map(Aggregate::CountDistinct);
        let others = others.chain(people.clone()).map(Question::Plain);
        all.extend(others.filter(|it| self.allows(it)).map(Measure::Question));
        let count =
            people.map(Question::Plain).filter(|it| self.allows(it)).or(number(&Aggregate::ROWS));
        for (name, prior) in secrets().filter(|(name, _)| spec.filter_fields().contains(name)) {
            all.extend(count.clone().map(|count| Measure::Having(count, name, prior)));
        }
        let has = spec.secret.has().filter(|it| spec.forbids_filter(it).is_none());
        all.extend(count.zip(has).map(|(count, has)| Measure::Matching(count, has)));
        let public =
            self.dimensions.last().filter(|it| it.has_histogram).map(|it| it.column.name());
        let private = secrets().filter(|(name, prior)| {
            prior.kind.scale().is_none()
                || prior.count() <= MAX_SECRET_VALUES
                || spec.edges(name).is_some()
        });
        for column in public.into_iter().chain(private.map(|(name, _)| name)) {
            let forms = [
                Question::Histogram { column: column.clone() },
                Question::TopK { column: column.clone(), k: TOP },
            ];
            all.extend(forms.into_iter().find(|it| self.allows(it)).map(Measure::Question));
        }
        all
    }

    fn query(&self, measure: &Measure, cuts: usize, rng: &mut Rng) -> Option<Query> {
        let (question, filter) = match measure {
            Measure::Question(question) => {
                (question.clone(), self.group(cuts, question.grouped_by(), rng)?)
            }
            Measure::Threshold(aggregate) => {
                let filter = self.group(cuts, None, rng)?;
                let threshold = self.threshold(aggregate, &filter, rng)?;
                (Question::Thresholded { aggregate: aggregate.clone(), threshold }, filter)
            }
            Measure::Matching(count, has) => {
                (count.clone(), self.group(cuts, None, rng)?.and((*has).clone()))
            }
            Measure::Having(count, name, prior) => {
                (count.clone(), self.group(cuts, None, rng)?.and(self.having(name, prior, rng)?))
            }
        };
        Some(Query { question, filter: filter.and(self.period.clone()) })
            .filter(|query| self.spec.forbids(query).is_none())
    }

    /// A filter on `cuts` columns. A histogram's own column is one of them.
    fn group(&self, cuts: usize, grouped_by: Option<&Name>, rng: &mut Rng) -> Option<Filter> {
        let free: Vec<_> =
            self.dimensions.iter().filter(|it| Some(it.column.name()) != grouped_by).collect();
        let cuts = cuts.saturating_sub(self.dimensions.len() - free.len());
        match (cuts, free.as_slice()) {
            (0, _) | (_, []) => Some(Filter::default()),
            // The cell of a random row, so that it is never empty.
            (2, [first, second]) => {
                let row = rng.index(self.table.height());
                Some(first.group_of(row)?.clone().and(second.group_of(row)?.clone()))
            }
            _ => {
                let filters: Vec<_> = rng.pick(&free)?.filters().collect();
                rng.pick(&filters).copied().cloned()
            }
        }
    }

    /// A test for some values of a secret column, drawn from its prior.
    fn having(&self, name: &Name, prior: &Prior, rng: &mut Rng) -> Option<Filter> {
        let code = prior.draw(rng);
        Some(match (self.spec.bucket_of(name, code), &prior.support) {
            (Some(bucket), _) => bucket.filter,
            (None, Support::Range(low, high)) if prior.count() > MAX_SECRET_VALUES => {
                let operator = *rng.pick(&[Operator::Ge, Operator::Lt])?;
                Filter::test(name, operator, prior.kind.value(low.midpoint(*high)))
            }
            (None, _) => Filter::equal(name, prior.kind.value(code)),
        })
    }

    /// A value that the aggregate might have, going by the prior and the size of the group.
    fn threshold(&self, aggregate: &Aggregate, filter: &Filter, rng: &mut Rng) -> Option<Decimal> {
        let rows = filter.rows(self.table).ok()?.len() as i128;
        let Some(name) = aggregate.operand() else {
            return Some(rng.between(1, 2 * rows + 1).into());
        };
        let each = self.spec.secret.prior(name)?.draw(rng);
        let units = if aggregate.is_mean() { each } else { each.checked_mul(rows)? };
        Some(Decimal::new(units, self.spec.scale_of(aggregate)))
    }
}
