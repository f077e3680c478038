//! All that the replies say of one prior.

use spillcheck_inference::Bounds;
use spillcheck_protocol::{Knowledge, Support};

use super::attribute::{SecretAttribute, Target};
use super::cell::Exposure;
use super::counts::Counts;
use super::facts::Evidence;
use super::order::OrderStatistics;
use super::proof;
use super::totals::{self, Totals};
use super::unknown_rows::UnknownRows;
use crate::resolved::ResolvedQuery;

pub(super) struct Analysis<'a> {
    pub attribute: &'a SecretAttribute<'a>,
    pub totals: Option<Totals<'a>>,
    pub counts: Option<Counts<'a>>,
    pub order: Option<OrderStatistics<'a>>,
    /// Takes the place of `totals` for an attacker who knows no rows.
    pub unknown_rows: Option<UnknownRows<'a>>,
}

impl<'a> Analysis<'a> {
    pub fn new(
        attribute: &'a SecretAttribute<'a>,
        queries: &'a [ResolvedQuery<'a>],
        evidence: Evidence,
    ) -> Self {
        let totals = Totals::new(attribute, &totals::gather(attribute, queries, evidence));
        Self {
            attribute,
            totals,
            counts: Counts::new(attribute, queries, evidence).ok().flatten(),
            order: OrderStatistics::new(attribute, queries),
            unknown_rows: None,
        }
    }

    /// This analysis, without the row sets if the attacker was not told them.
    pub fn limited_to_briefing(self, queries: &'a [ResolvedQuery<'a>]) -> Self {
        if self.attribute.game.knowledge != Knowledge::Target || self.totals.is_none() {
            return self;
        }
        Self { totals: None, unknown_rows: Some(UnknownRows::new(self.attribute, queries)), ..self }
    }

    pub fn exposure(&self, target: &Target) -> Exposure {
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
    pub fn possible(&self, target: &Target) -> (Bounds, Option<Vec<i128>>) {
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
