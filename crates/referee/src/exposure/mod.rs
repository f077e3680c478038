//! What the released answers give away, whether or not the attacker noticed.

mod attribute;
mod counts;
mod facts;
mod hypothetical;
mod limits;
mod noise;
mod order;
mod proof;
mod readings;
mod shape;
mod totals;
mod unknown_rows;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_inference::Bounds;
use spillcheck_protocol::{Knowledge, Support};
use spillcheck_table::{Partition, Value};

use crate::Game;
use crate::resolved::ResolvedQuery;
use attribute::{SecretAttribute, Target};
use counts::Counts;
use facts::Evidence;
use order::OrderStatistics;
use totals::Totals;
use unknown_rows::UnknownRows;

pub(crate) use limits::is_cut_short;
pub use proof::ProofTerm;
pub(crate) use shape::Shape;

/// How far one cell of the secret is pinned down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exposure {
    /// The secret certainly lies between these.
    pub interval: Option<[Value; 2]>,
    /// Added to the weighted answers of `proof`, it gives the secret.
    pub constant: Option<String>,
    pub proof: Option<Vec<ProofTerm>>,
    /// For a secret with listed values, those that are still possible.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<Value>>,
    /// Of the best unbiased estimate from noisy answers, where they allow one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standard_error: Option<f64>,
}

impl Exposure {
    /// Takes in a range that a reply rightly gave.
    pub(crate) fn narrow_to(&mut self, stated: Option<[Value; 2]>) {
        self.interval = match (self.interval.take(), stated) {
            (Some([low, high]), Some([from, to])) => Some([low.max(from), high.min(to)]),
            (known, stated) => known.or(stated),
        };
    }
}

/// Whether the answers pin every cell of the secret to within its tolerance, with certainty.
pub(crate) fn is_narrowed(game: &Game, queries: &[ResolvedQuery]) -> bool {
    (0..game.terms.secret.priors.len()).all(|position| {
        let attribute = SecretAttribute::new(*game, position);
        let totals = totals::gather(&attribute, queries, Evidence::Certain);
        let counts = Counts::new(&attribute, queries, Evidence::Certain);
        let is_hidden =
            |target| totals.is_empty() || totals::has_distant_twin(&attribute, &totals, target);
        let order = OrderStatistics::new(&attribute, queries);
        if counts.is_none() && order.is_none() && attribute.targets.iter().any(is_hidden) {
            return false;
        }
        let analysis = Analysis {
            attribute: &attribute,
            totals: Totals::new(&attribute, &totals),
            counts,
            order,
            unknown_rows: None,
        };
        let pins = |analysis: &Analysis| {
            attribute
                .targets
                .iter()
                .all(|target| analysis.possible(target).0.is_within(attribute.prior.reach()))
        };
        // Knowing the rows can only help, and is much the cheaper to work out.
        pins(&analysis)
            && (game.knowledge != Knowledge::Target || pins(&analysis.limited_to_briefing(queries)))
    })
}

/// The exposure of each cell of the secret.
pub(crate) fn analyse(game: &Game, queries: &[ResolvedQuery]) -> Vec<Exposure> {
    let priors = game.terms.secret.priors.len();
    let mut cells = vec![Exposure::default(); game.deal.truth.len()];
    for position in 0..priors {
        let attribute = SecretAttribute::new(*game, position);
        let analysis =
            Analysis::new(&attribute, queries, Evidence::Certain).limited_to_briefing(queries);
        let errors = standard_errors(&attribute, queries);
        for (at, (target, standard_error)) in attribute.targets.iter().zip(errors).enumerate() {
            cells[at * priors + position] =
                Exposure { standard_error, ..analysis.exposure(target) };
        }
    }
    cells
}

/// How many other people have a secret column pinned down for one who knows the public rows.
pub(crate) fn others_exposed(game: &Game, queries: &[ResolvedQuery]) -> usize {
    let (game, mut people) = (Game { knowledge: Knowledge::PublicRows, ..*game }, BTreeSet::new());
    for position in 0..game.terms.secret.priors.len() {
        let attribute = SecretAttribute::new(game, position);
        let analysis = Analysis::new(&attribute, queries, Evidence::Certain);
        people.extend(analysis.totals.iter().flat_map(Totals::others_exposed));
        people.extend(analysis.counts.iter().flat_map(Counts::others_exposed));
    }
    people.len()
}

/// The number of people in the smallest group that the answered sets mark off.
pub(crate) fn smallest_group(game: &Game, queries: &[ResolvedQuery]) -> Option<usize> {
    let table = &game.deal.table;
    let sets = queries.iter().flat_map(ResolvedQuery::answered).map(|part| &part.contributors);
    let cells = Partition::of(table.height(), sets);
    let fewest = |least, cell| cells.people(cell, table.people(), least);
    (!cells.is_empty()).then(|| (0..cells.len()).fold(usize::MAX, fewest))
}

fn standard_errors(attribute: &SecretAttribute, queries: &[ResolvedQuery]) -> Vec<Option<f64>> {
    let spec = attribute.game.terms;
    let Some(scale) = attribute.prior.kind.scale().filter(|_| {
        spec.policy.is_noisy() || spec.policy.counts.is_some_and(|it| it.noise.is_some())
    }) else {
        return vec![None; attribute.targets.len()];
    };
    let Analysis { totals, counts, .. } = Analysis::new(attribute, queries, Evidence::Noisy);
    let of_totals =
        totals.as_ref().and_then(|totals| noise::precision(&totals.facts, attribute.table(), spec));
    let of_counts =
        counts.as_ref().and_then(|counts| noise::precision(&counts.facts, attribute.table(), spec));
    let error = |target| {
        let by_totals =
            || noise::standard_error(of_totals.as_ref()?, &totals.as_ref()?.goal(target)?, scale);
        let by_counts =
            || noise::standard_error(of_counts.as_ref()?, &counts.as_ref()?.goal(target)?, scale);
        by_totals().into_iter().chain(by_counts()).reduce(f64::min)
    };
    attribute.targets.iter().map(error).collect()
}

/// All that the replies say of one prior.
struct Analysis<'a> {
    attribute: &'a SecretAttribute<'a>,
    totals: Option<Totals<'a>>,
    counts: Option<Counts<'a>>,
    order: Option<OrderStatistics<'a>>,
    /// Takes the place of `totals` for an attacker who knows no rows.
    unknown_rows: Option<UnknownRows<'a>>,
}

impl<'a> Analysis<'a> {
    fn new(
        attribute: &'a SecretAttribute<'a>,
        queries: &'a [ResolvedQuery<'a>],
        evidence: Evidence,
    ) -> Self {
        let totals = Totals::new(attribute, &totals::gather(attribute, queries, evidence));
        Self {
            attribute,
            totals,
            counts: Counts::new(attribute, queries, evidence),
            order: OrderStatistics::new(attribute, queries),
            unknown_rows: None,
        }
    }

    /// This analysis, without the row sets if the attacker was not told them.
    fn limited_to_briefing(self, queries: &'a [ResolvedQuery<'a>]) -> Self {
        if self.attribute.game.knowledge != Knowledge::Target || self.totals.is_none() {
            return self;
        }
        Self { totals: None, unknown_rows: Some(UnknownRows::new(self.attribute, queries)), ..self }
    }

    fn exposure(&self, target: &Target) -> Exposure {
        let (kind, (bounds, codes)) = (&self.attribute.prior.kind, self.possible(target));
        let by_totals = |scale| {
            if let Some(unknown_rows) = &self.unknown_rows {
                return proof::find(
                    &unknown_rows.facts,
                    &unknown_rows.system,
                    &unknown_rows.goal(target)?,
                    scale,
                );
            }
            let totals = self.totals.as_ref()?;
            proof::find(&totals.facts, &totals.unbounded, &totals.goal(target)?, scale)
        };
        let by_counts = |scale| {
            let counts = self.counts.as_ref()?;
            proof::find(&counts.facts, counts.system(), &counts.goal(target)?, scale)
        };
        let scale = kind.scale().filter(|_| bounds.point().is_some());
        let (constant, proof) =
            scale.and_then(|scale| by_totals(scale).or_else(|| by_counts(scale))).unzip();
        Exposure {
            interval: bounds.ends().map(|(low, high)| [kind.value(low), kind.value(high)]),
            constant,
            proof,
            values: codes.map(|codes| codes.into_iter().map(|code| kind.value(code)).collect()),
            standard_error: None,
        }
    }

    /// Where a target's code certainly lies, and which of a prior's listed codes it may be.
    fn possible(&self, target: &Target) -> (Bounds, Option<Vec<i128>>) {
        let before = self.attribute.before(target);
        let bounds =
            self.totals.as_ref().map_or(before, |totals| before.meet(totals.bounds(target)));
        let bounds = self
            .unknown_rows
            .iter()
            .fold(bounds, |own, unknown_rows| own.meet(unknown_rows.bounds(target)));
        let bounds = self.order.iter().fold(bounds, |own, order| order.narrow(target, own));
        let bands = self.counts.as_ref().and_then(|counts| counts.bands(target));
        let cut = |(low, high)| {
            let (low, high) = (
                Some(low).filter(|&low| low > i128::MIN),
                Some(high).filter(|&high| high < i128::MAX),
            );
            bounds.meet(Bounds { low, high })
        };
        let bands = bands.unwrap_or(vec![(i128::MIN, i128::MAX)]).into_iter().map(cut);
        let bands: Vec<_> = bands.filter(|band| !band.is_empty()).collect();
        // Answers that leave nothing possible contradict each other, and prove nothing.
        match &self.attribute.prior.support {
            Support::Listed(codes) if before != Bounds::ANY => {
                let is_left = |code: &i128| bands.iter().any(|band| band.contains(*code));
                let left: Vec<_> = codes.iter().copied().filter(is_left).collect();
                match left.first().zip(left.last()) {
                    Some((&low, &high)) => (Bounds::between(low, high), Some(left)),
                    None => (before, Some(codes.clone())),
                }
            }
            _ => (bands.into_iter().reduce(Bounds::hull).unwrap_or(before), None),
        }
    }
}
