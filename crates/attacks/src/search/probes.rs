//! The small sets of queries that an attack is built from.
//!
//! Each is a signed sum of answers in which the target counts once and few others count at all.
//! That is a fact about rows, so it can be worked out before the policy is tried.

use std::cmp::Reverse;

use spillcheck_protocol::{
    Aggregate, Briefing, Filter, GameSpec, Knowledge, Name, Operator, Query, Question,
};
use spillcheck_table::Decimal;

use super::stand::Stand;
use super::template::{against_target, fill, fill_filter, like_target, unlike_target};

const MAX_FIELDS: usize = 16;
/// With this few columns, every subset of them is considered.
const ALL_SUBSETS: usize = 6;
const MAX_SUBSETS: usize = 32;
const MAX_CHAINS: usize = 20;
const MAX_COVERS: usize = 6;
/// Hundredths. A query that asks for more ε than there is gets denied, like any other.
const EPSILONS: [i128; 10] = [10, 20, 25, 50, 100, 200, 300, 400, 500, 1000];

/// Positions among the queries, each with its weight.
pub(super) type Probe = Vec<(usize, f64)>;

#[derive(Default)]
pub(super) struct Menu {
    pub queries: Vec<Query>,
    pub probes: Vec<Probe>,
}

/// The allowed ways to make an answer depend on the secret: a question, and a test to add.
pub(super) fn questions(spec: &GameSpec) -> Vec<(Question, Filter)> {
    let Some(prior) = spec.secret.priors.first() else { return Vec::new() };
    let allowed = |aggregate: Aggregate, filter: Filter| {
        let forms =
            [Question::Plain(aggregate.clone()), Question::Noisy { aggregate, epsilon: None }];
        let is_allowed = |question: &Question| {
            spec.forbids(&Query { question: question.clone(), filter: filter.clone() }).is_none()
        };
        forms.into_iter().find(is_allowed).map(|question| (question, filter))
    };
    let Some(column) = &prior.column else {
        return allowed(Aggregate::Count(None), Filter::default()).into_iter().collect();
    };
    let totals = [Aggregate::Sum(column.clone()), Aggregate::Mean(column.clone())];
    let total = totals
        .into_iter()
        .filter(|_| prior.kind.scale().is_some())
        .find_map(|total| allowed(total, Filter::default()));
    let values = <[_; 2]>::from(prior.bounds()).into_iter().filter(|_| prior.count() == 2);
    let counts = values.filter_map(|code| {
        allowed(Aggregate::Count(None), Filter::equal(column, prior.kind.value(code)))
    });
    total.into_iter().chain(counts).collect()
}

pub(super) fn menu(stands: &[Stand], briefing: &Briefing) -> Menu {
    let (spec, mut menu) = (&briefing.terms, Menu::default());
    let mut fields: Vec<_> =
        spec.filter_fields().iter().filter(|name| spec.is_public(name)).collect();
    fields.sort_by_key(|name| Reverse(briefing.domain(name).len()));
    fields.truncate(MAX_FIELDS);
    let is_sample = briefing.auxiliary.is_some() || briefing.knowledge == Knowledge::Target;
    let shapes =
        shapes(&subsets(&fields, stands, is_sample, spec), &covers(&fields, briefing), spec);
    for ((question, test), stand) in questions(spec).into_iter().zip(stands.iter().take(1).cycle())
    {
        for (number, shape) in shapes.iter().enumerate() {
            let parts =
                || shape.iter().map(|(filter, sign)| (filter.clone().and(test.clone()), *sign));
            menu.add(&question, parts(), stand, spec);
            for epsilon in EPSILONS.into_iter().filter(|_| number < 2) {
                let epsilon = Some(Decimal::new(epsilon, 2).trimmed());
                menu.add(
                    &Question::Noisy { aggregate: question.aggregate().clone(), epsilon },
                    parts(),
                    stand,
                    spec,
                );
            }
        }
    }
    menu
}

impl Menu {
    /// Adds a probe, if the policy's interface lets all of its queries be written.
    fn add(
        &mut self,
        question: &Question,
        parts: impl Iterator<Item = (Filter, f64)>,
        stand: &Stand,
        spec: &GameSpec,
    ) {
        let parts: Vec<_> = parts
            .map(|(filter, sign)| (Query { question: question.clone(), filter }, sign))
            .collect();
        if parts
            .iter()
            .any(|(query, _)| spec.forbids(&fill(query, &stand.pool, stand.row)).is_some())
        {
            return;
        }
        let entry = |(query, sign): (Query, f64)| {
            // A mean times its count is a total.
            let size = || {
                fill_filter(&query.filter, &stand.pool, stand.row)
                    .rows(&stand.pool)
                    .map_or(1, |rows| rows.len())
            };
            let weight = if let Aggregate::Mean(_) = question.aggregate() {
                sign * size() as f64
            } else {
                sign
            };
            let position =
                self.queries.iter().position(|known| *known == query).unwrap_or(self.queries.len());
            self.queries.extend((position == self.queries.len()).then_some(query));
            (position, weight)
        };
        let probe: Probe = parts.into_iter().map(entry).collect();
        self.probes.extend((!self.probes.contains(&probe)).then_some(probe));
    }
}

fn pins(columns: &[&Name], spec: &GameSpec) -> Filter {
    columns.iter().map(|column| like_target(column, spec)).fold(Filter::default(), Filter::and)
}

/// The sets of columns on which fewest others look like the target.
fn subsets<'a>(
    fields: &[&'a Name],
    stands: &[Stand],
    is_sample: bool,
    spec: &GameSpec,
) -> Vec<Vec<&'a Name>> {
    let head = fields.len().min(ALL_SUBSETS);
    let chosen = |mask: u32| {
        (0..head).filter(move |at| mask >> at & 1 == 1).map(|at| fields[at]).collect::<Vec<_>>()
    };
    let mut subsets: Vec<_> = (1..1 << head)
        .map(chosen)
        .chain((head + 1..=fields.len()).map(|end| fields[..end].to_vec()))
        .collect();
    let crowd = |columns: &[&Name]| -> usize {
        let others = |stand: &Stand| {
            fill_filter(&pins(columns, spec), &stand.pool, stand.row)
                .rows(&stand.pool)
                .map_or(0, |rows| (&rows - &stand.target).len())
        };
        stands.iter().map(others).sum()
    };
    // Where the rows are only a sample, more columns are surer. Otherwise fewer read better.
    let length = |columns: &[&Name]| columns.len() as isize * if is_sample { -1 } else { 1 };
    subsets.sort_by_cached_key(|columns| (crowd(columns), length(columns)));
    // Across many targets, only a set that singles out every one of them is worth its tries.
    subsets.truncate(if stands.len() > 1 { MAX_SUBSETS / 8 } else { MAX_SUBSETS });
    subsets
}

/// Broad groups: the lower half of a column, or those who share its value with the target.
fn covers(fields: &[&Name], briefing: &Briefing) -> Vec<Filter> {
    let cover = |&name: &&Name| {
        let (domain, kind) = (briefing.domain(name), briefing.known.column(name)?.kind());
        Some(match domain.len() {
            ..=1 => return None,
            2..=4 => like_target(name, &briefing.terms),
            length => Filter::test(name, Operator::Lt, kind.value(domain[length / 2])),
        })
    };
    fields.iter().filter_map(cover).take(MAX_COVERS).collect()
}

/// Filters with their signs. The first two shapes are single queries.
fn shapes(subsets: &[Vec<&Name>], covers: &[Filter], spec: &GameSpec) -> Vec<Vec<(Filter, f64)>> {
    let everyone = Filter::default;
    let target = subsets.first().map(|columns| pins(columns, spec)).unwrap_or_default();
    let mut shapes = vec![vec![(target.clone(), 1.0)], vec![(everyone(), 1.0)]];
    let mut chains = Vec::new();
    for columns in subsets {
        let all_but = |spared: &[&Name]| {
            pins(&Vec::from_iter(columns.iter().copied().filter(|it| !spared.contains(it))), spec)
        };
        for last in columns {
            let peers = all_but(&[last]);
            let Some(unlike) = unlike_target(last, spec) else {
                let cut = |operator| peers.clone().and(against_target(last, operator));
                let ends = [(Operator::Le, Operator::Lt), (Operator::Ge, Operator::Gt)];
                shapes
                    .extend(ends.map(|(wide, narrow)| vec![(cut(wide), 1.0), (cut(narrow), -1.0)]));
                continue;
            };
            let near = peers.clone().and(unlike);
            shapes.push(vec![(peers, 1.0), (near.clone(), -1.0)]);
            // The peers are themselves a difference of two sets, and then no two are close.
            for first in columns.iter().filter(|first| *first != last) {
                let whole = all_but(&[first, last]);
                let far = unlike_target(first, spec).map(|unlike| whole.clone().and(unlike));
                chains.extend(far.map(|far| vec![(whole, 1.0), (far, -1.0), (near.clone(), -1.0)]));
            }
        }
    }
    shapes.extend(chains.into_iter().take(MAX_CHAINS));
    let without =
        |cover: &Filter| Filter::any_of(vec![cover.clone().negated(), target.clone()]).negated();
    shapes.push(vec![(everyone(), 1.0), (target.clone().negated(), -1.0)]);
    for cover in covers {
        shapes.push(vec![
            (Filter::any_of(vec![cover.clone(), target.clone()]), 1.0),
            (without(cover), -1.0),
        ]);
        let rest = Filter::any_of(vec![cover.clone(), target.clone()]).negated();
        shapes.push(vec![(without(cover), -1.0), (rest, -1.0), (everyone(), 1.0)]);
    }
    shapes
}
