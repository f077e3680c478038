//! How one private column goes with the public ones.

use serde_json::{Value as Json, json};
use spillcheck_table::{Kind, Table};

use super::cluster::Cluster;
use super::factor::{Factor, FactorForm};
use super::histogram::{Bin, Histogram};
use super::stratum::Stratum;
use super::tree::Node;
use crate::{Name, Prior, Support};

/// A tree of strata, and the ties between rows that the strata do not show.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnModel {
    pub column: Name,
    pub kind: Kind,
    pub strata: Vec<Stratum>,
    pub cluster: Option<Cluster>,
    pub(super) factor: Option<Factor>,
    pub(super) root: Node,
}

impl ColumnModel {
    /// Everyone follows `prior`. For a head count, the column's name is empty.
    pub fn of_prior(prior: &Prior) -> Self {
        let bins = match &prior.support {
            Support::Range(low, high) => vec![Bin { low: *low, high: *high, share: 1.0 }],
            Support::Listed(codes) => {
                codes.iter().map(|&code| Bin { low: code, high: code, share: 1.0 }).collect()
            }
        };
        let (column, kind) = (prior.column.clone().unwrap_or_default(), prior.kind.clone());
        Self {
            column,
            kind,
            strata: vec![Stratum::of(Histogram::new(bins))],
            cluster: None,
            factor: None,
            root: Node::Leaf(0),
        }
    }

    /// What a row's value is a multiple of its stratum's by. `table` needs only its public columns.
    pub fn factor_of(&self, table: &Table, row: usize) -> f64 {
        self.factor.as_ref().map_or(1.0, |factor| factor.of_row(table, row))
    }

    /// The first code of the likeliest run of codes for a row that are at most `reach` apart.
    pub fn likeliest(&self, table: &Table, row: usize, reach: i128) -> i128 {
        let (values, factor) =
            (&self.strata[self.stratum_of(table, row)].values, self.factor_of(table, row));
        if factor == 1.0 {
            return values.likeliest(reach).0;
        }
        let unscaled = (reach as f64 / factor) as i128;
        let (low, _) = values.likeliest(unscaled);
        // Scaling moves the ends by rounding, so the run is centred on the values that it holds.
        let held = values.bins().iter().filter(|bin| bin.high >= low && bin.low <= low + unscaled);
        let (first, last) = held.fold((low + unscaled, low), |(first, last), bin| {
            (first.min(bin.low.max(low)), last.max(bin.high.min(low + unscaled)))
        });
        ((first + last) as f64 / 2.0 * factor).round() as i128 - reach / 2
    }

    pub(super) fn relations(&self) -> Json {
        let factor = self.factor.as_ref().map(|Factor { column, form }| match form {
            FactorForm::Proportional(_) => json!({"proportional_to": column}),
            FactorForm::Levels(_) => json!({"indexed_by": column}),
        });
        let cluster = self.cluster.as_ref().map(|Cluster { column, total }| match total {
            Some(total) => json!({"column": column, "total": self.kind.value(total.moments().0.round() as i128)}),
            None => json!({"column": column}),
        });
        json!({"factor": factor, "cluster": cluster})
    }

    /// The position of a row's stratum. `table` needs only its public columns.
    pub fn stratum_of(&self, table: &Table, row: usize) -> usize {
        let mut node = &self.root;
        loop {
            match node {
                Node::Leaf(stratum) => return *stratum,
                Node::Branch(split, sides) => node = &sides[usize::from(!split.passes(table, row))],
            }
        }
    }
}
