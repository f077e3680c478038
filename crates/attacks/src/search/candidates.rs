//! The candidate probes: the small sets of queries that an attack is built from.
//!
//! Each is a signed sum of answers in which the target counts once and few others count at all.
//! That is a fact about rows, so it can be worked out before the policy is tried.

use std::cmp::Reverse;

use spillcheck_protocol::{
    Aggregate, Briefing, Filter, GameSpec, Knowledge, Name, Operator, Query, Question,
};
use spillcheck_table::{Decimal, OrderBy};

use super::shadow::ShadowDatasets;
use super::template::{against_target, fill, like_target, unlike_target};
use crate::plan::questions::allowed_form;

const MAX_COLUMNS: usize = 16;
/// With this few columns, every subset of them is considered.
const ALL_SUBSETS: usize = 6;
const MAX_SUBSETS: usize = 32;
const MAX_CHAINS: usize = 20;
const MAX_COVERS: usize = 6;
/// Hundredths. A query that asks for more ε than there is gets denied, like any other.
const EPSILONS: [i128; 10] = [10, 20, 25, 50, 100, 200, 300, 400, 500, 1000];

#[derive(Default)]
pub(super) struct Candidates {
    pub queries: Vec<Query>,
    /// For each probe, positions among `queries` with their weights.
    pub probes: Vec<Vec<(usize, f64)>>,
}

/// The allowed ways to make an answer depend on the secret: a question, and a test to add.
pub(super) fn questions(spec: &GameSpec) -> Vec<(Question, Filter)> {
    let Some(prior) = spec.secret.priors.first() else { return Vec::new() };
    let allowed = |aggregate: Aggregate, filter: Filter| {
        let question = allowed_form(spec, aggregate)?;
        spec.forbids_filter(&filter).is_none().then_some((question, filter))
    };
    let Some(column) = &prior.column else {
        return allowed(Aggregate::ROWS, Filter::default()).into_iter().collect();
    };
    let totals = [Aggregate::Sum(column.clone()), Aggregate::Mean(column.clone())];
    let total = totals
        .into_iter()
        .filter(|_| prior.kind.scale().is_some())
        .find_map(|total| allowed(total, Filter::default()));
    let values = <[_; 2]>::from(prior.bounds()).into_iter().filter(|_| prior.count() == 2);
    let counts = values
        .filter_map(|code| allowed(Aggregate::ROWS, Filter::equal(column, prior.kind.value(code))));
    total.into_iter().chain(counts).collect()
}

impl Candidates {
    pub fn new(shadows: &[ShadowDatasets], briefing: &Briefing) -> Self {
        let (spec, mut candidates) = (&briefing.terms, Self::default());
        let mut filterable: Vec<_> =
            spec.filter_fields().iter().filter(|name| spec.is_public(name)).collect();
        filterable.order_by_key(|name| Reverse(briefing.domain(name).len()));
        filterable.truncate(MAX_COLUMNS);
        let is_sample = briefing.auxiliary.is_some() || briefing.knowledge == Knowledge::Target;
        let subsets = subsets(&filterable, shadows, is_sample, spec);
        let shapes = shapes(&subsets, &covers(&filterable, briefing), spec);
        let Some(shadow) = shadows.first() else { return candidates };
        for (question, test) in questions(spec) {
            for (number, shape) in shapes.iter().enumerate() {
                let parts =
                    || shape.iter().map(|(filter, sign)| (filter.clone().and(test.clone()), *sign));
                candidates.add(&question, parts(), shadow, spec);
                for epsilon in EPSILONS.into_iter().filter(|_| number < 2) {
                    let epsilon = Some(Decimal::new(epsilon, 2).trimmed());
                    let noisy =
                        Question::Noisy { aggregate: question.aggregate().clone(), epsilon };
                    candidates.add(&noisy, parts(), shadow, spec);
                }
            }
        }
        candidates
    }

    /// Adds a probe, if the policy's interface lets all of its queries be written.
    fn add(
        &mut self,
        question: &Question,
        parts: impl Iterator<Item = (Filter, f64)>,
        shadow: &ShadowDatasets,
        spec: &GameSpec,
    ) {
        let parts: Vec<_> = parts
            .map(|(filter, sign)| (Query { question: question.clone(), filter }, sign))
            .collect();
        let is_forbidden = |query| spec.forbids(&fill(query, &shadow.pool, shadow.row)).is_some();
        if parts.iter().any(|(query, _)| is_forbidden(query)) {
            return;
        }
        let entry = |(query, sign): (Query, f64)| {
            // A mean times its count is a total.
            let size = || shadow.rows_of(&query.filter).map_or(1, |rows| rows.len()) as f64;
            let weight = if question.aggregate().is_mean() { sign * size() } else { sign };
            let position =
                self.queries.iter().position(|known| *known == query).unwrap_or(self.queries.len());
            self.queries.extend((position == self.queries.len()).then_some(query));
            (position, weight)
        };
        let probe: Vec<_> = parts.into_iter().map(entry).collect();
        self.probes.extend((!self.probes.contains(&probe)).then_some(probe));
    }
}

fn like_target_in(columns: &[&Name], spec: &GameSpec) -> Filter {
    columns.iter().map(|column| like_target(column, spec)).fold(Filter::default(), Filter::and)
}

/// The sets of columns on which fewest others look like the target.
fn subsets<'a>(
    filterable: &[&'a Name],
    shadows: &[ShadowDatasets],
    is_sample: bool,
    spec: &GameSpec,
) -> Vec<Vec<&'a Name>> {
    let head = filterable.len().min(ALL_SUBSETS);
    let chosen = |mask: u32| {
        (0..head).filter(move |at| mask >> at & 1 == 1).map(|at| filterable[at]).collect::<Vec<_>>()
    };
    let mut subsets: Vec<_> = (1..1 << head)
        .map(chosen)
        .chain((head + 1..=filterable.len()).map(|end| filterable[..end].to_vec()))
        .collect();
    let lookalikes = |columns: &[&Name]| -> usize {
        let filter = like_target_in(columns, spec);
        let others =
            |it: &ShadowDatasets| it.rows_of(&filter).map_or(0, |rows| (&rows - &it.target).len());
        shadows.iter().map(others).sum()
    };
    // Where the rows are only a sample, more columns are surer. Otherwise fewer read better.
    let length = |columns: &[&Name]| columns.len() as isize * if is_sample { -1 } else { 1 };
    subsets.order_by_key(|columns| (lookalikes(columns), length(columns)));
    // Across many targets, only a set that singles out every one of them is worth its tries.
    subsets.truncate(if shadows.len() > 1 { MAX_SUBSETS / 8 } else { MAX_SUBSETS });
    subsets
}

/// Covers: the lower half of a column, or those who share its value with the target.
fn covers(filterable: &[&Name], briefing: &Briefing) -> Vec<Filter> {
    let cover = |&name: &&Name| {
        let (domain, kind) = (briefing.domain(name), briefing.known.column(name)?.kind());
        Some(match domain.len() {
            ..=1 => return None,
            2..=4 => like_target(name, &briefing.terms),
            length => Filter::test(name, Operator::Lt, kind.value(domain[length / 2])),
        })
    };
    filterable.iter().filter_map(cover).take(MAX_COVERS).collect()
}

/// Filters with their signs. The first two shapes are single queries.
fn shapes(subsets: &[Vec<&Name>], covers: &[Filter], spec: &GameSpec) -> Vec<Vec<(Filter, f64)>> {
    let everyone = Filter::default;
    let target = subsets.first().map(|columns| like_target_in(columns, spec)).unwrap_or_default();
    let mut shapes = vec![vec![(target.clone(), 1.0)], vec![(everyone(), 1.0)]];
    let mut chains = Vec::new();
    for columns in subsets {
        let all_but = |spared: &[&Name]| {
            let kept: Vec<_> = columns.iter().copied().filter(|it| !spared.contains(it)).collect();
            like_target_in(&kept, spec)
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
