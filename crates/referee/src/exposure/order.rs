//! Medians, percentiles, extremes and spreads under public filters. For one cut at a time, the
//! unknowns are how many of each cell's values reach it.

use spillcheck_inference::{Bounds, Constraint, ConstraintSystem};
use spillcheck_protocol::Knowledge;
use spillcheck_table::{Partition, RowSet};

use super::attribute::{SecretAttribute, Target};
use super::facts::multiplicities;
use super::readings;
use crate::ranks::{RankFact, Statistic};
use crate::resolved::{ResolvedGroup, ResolvedQuery};

/// On each side of the true value, so many of the nearest cuts are tried.
const CUTS: usize = 3;

pub(super) struct OrderStatistics<'a> {
    attribute: &'a SecretAttribute<'a>,
    facts: Vec<RankFact>,
}

impl<'a> OrderStatistics<'a> {
    pub fn new(attribute: &'a SecretAttribute<'a>, queries: &[ResolvedQuery]) -> Option<Self> {
        let (spec, column) = (attribute.game.terms, attribute.column?);
        let scale =
            column.kind().scale().filter(|_| attribute.game.knowledge != Knowledge::Target)?;
        let about = || {
            queries.iter().filter(|it| it.question().aggregate().operand() == Some(column.name()))
        };
        let is_read = |part: &&ResolvedGroup| !part.unexplained && part.is_public(spec);
        let mut facts = Vec::new();
        for request in about().filter(|it| it.question().aggregate().linear().is_none()) {
            let aggregate = request.question().aggregate();
            let distortion = spec.policy.perturbation(aggregate).distortion();
            for ResolvedGroup { contributors: rows, observation, .. } in
                request.answered().filter(is_read)
            {
                let total = || {
                    let all = about().flat_map(|own| {
                        own.answered().filter(is_read).map(move |part| (own, part))
                    });
                    let same = all.filter(|(_, part)| part.contributors == *rows);
                    same.map(|(own, part)| readings::total(spec, own, part))
                        .fold(Bounds::ANY, Bounds::meet)
                };
                facts.extend(
                    Statistic { aggregate, rows, observation: *observation, distortion, scale }
                        .facts(total),
                );
            }
        }
        (!facts.is_empty()).then_some(Self { attribute, facts })
    }

    /// `bounds` on a target's code, with what these facts add.
    pub fn narrow(&self, target: &Target, bounds: Bounds) -> Bounds {
        // A total is spread over several rows, of which none is the secret.
        if target.rows.len() as i128 != target.divisor || bounds.point().is_some() {
            return bounds;
        }
        let own = self.facts.iter().filter(|fact| fact.rows.common(&target.rows) > 0);
        let (mut below, mut above): (Vec<_>, Vec<_>) =
            own.filter_map(RankFact::cut).partition(|&cut| cut <= target.truth);
        below.sort_unstable_by(|a, b| b.cmp(a));
        above.sort_unstable();
        let proven = |mut cuts: Vec<i128>| {
            cuts.dedup();
            cuts.into_iter().take(CUTS).find(|&cut| self.is_side_known(target, cut))
        };
        bounds.meet(Bounds { low: proven(below), high: proven(above).map(|cut| cut - 1) })
    }

    /// Whether the facts leave the target only its own side of `cut`.
    fn is_side_known(&self, target: &Target, cut: i128) -> bool {
        let attribute = self.attribute;
        let Some(column) = attribute.column else { return false };
        let reaching = column.between(cut, i128::MAX, attribute.table().live());
        let bounds = self.facts.iter().map(|fact| (&fact.rows, fact.reaching(cut)));
        let sets: Vec<_> = bounds.filter(|(_, bounds)| *bounds != Bounds::ANY).collect();
        // If the target alone could cross and break no fact, no system can rule that out.
        let crossed = &reaching ^ &target.rows;
        if sets.iter().all(|(rows, bounds)| bounds.contains(rows.common(&crossed) as i128)) {
            return false;
        }
        if attribute.others_known && attribute.targets.len() == 1 {
            return true;
        }
        let layers: Vec<Vec<RowSet>> =
            sets.iter().map(|(rows, _)| attribute.layers(rows)).collect();
        let own = attribute.folded(target).rows;
        let cells = Partition::of(
            attribute.table().height(),
            [&own].into_iter().chain(layers.iter().flatten()),
        );
        let constraints = (layers.iter().zip(&sets)).filter_map(|(layers, (_, bounds))| {
            Some(Constraint::new(&multiplicities(&cells, layers)?, *bounds))
        });
        let unknowns = (0..cells.len()).map(|cell| Bounds::between(0, cells.size(cell) as i128));
        let system = ConstraintSystem::new(unknowns.collect(), constraints.collect());
        let other_side = if target.truth < cut { own.len() as i128 } else { 0 };
        system.is_consistent() && !system.range(&cells.indicator(&own)).contains(other_side)
    }
}
