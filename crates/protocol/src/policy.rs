use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Decimal;

use crate::spelling::spelled;
use crate::{Name, Operator, QueryType, Version};

/// What may be asked, and the defences on it. A defence is off unless it is named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    #[serde(default)]
    pub version: Version,
    pub query_types: Vec<QueryType>,
    /// The columns that may be aggregated. Default: the secret's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<Name>>,
    /// The columns that filters and histograms may use. Default: the public ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filter_fields: Option<Vec<Name>>,
    /// Default: all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filter_operators: Option<Vec<Operator>>,
    /// Requests for each game. A denied one counts, since a denial informs.
    pub budget: usize,
    /// The fewest distinct people who must contribute a value to an answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_group_size: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub small_groups: SmallGroups,
    /// Also refuse a set that leaves out 1 to `min_group_size - 1` people.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protect_complement: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlap: Option<Overlap>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise: Option<Noise>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

spelled! {
    /// What a group below `min_group_size` gets.
    #[derive(Default)]
    SmallGroups, "small_groups rule" {
        #[default]
        Deny = "deny",
        /// The answer 0, with no noise.
        Zero = "zero",
    }
}

/// Limits how close the sets of answered queries may come to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Overlap {
    pub rule: OverlapRule,
    /// In people. Needed by `pairwise` and `cells`; `linear` ignores it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_difference: usize,
}

spelled! {
    OverlapRule, "overlap rule" {
        /// Denies a set that differs from an answered one by 1 to `min_difference - 1` people.
        Pairwise = "pairwise",
        /// Denies a query after which one person's value follows from a sum of multiples of answers.
        Linear = "linear",
        /// Denies a query after which the answered sets mark off 1 to `min_difference - 1` people.
        Cells = "cells",
    }
}

/// Noise as deployed systems add it, with no guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Noise {
    pub distribution: Distribution,
    pub scale: Decimal,
    #[serde(default)]
    pub seeding: Seeding,
}

spelled! {
    Distribution, "distribution" {
        /// `scale` is the standard deviation.
        Gaussian = "gaussian",
        Laplace = "laplace",
        /// Whole numbers from `-scale` to `scale`.
        Uniform = "uniform",
    }
}

spelled! {
    #[derive(Default)]
    Seeding, "seeding" {
        /// A new draw for every answer.
        #[default]
        Fresh = "fresh",
        /// The same draw for the same normalised query.
        Query = "query",
        /// The same draw for the same aggregate over the same rows.
        Rows = "rows",
    }
}

impl Policy {
    pub fn allows(&self, query_type: QueryType) -> bool {
        self.query_types.contains(&query_type)
    }

    pub fn allows_operator(&self, operator: Operator) -> bool {
        self.filter_operators.as_ref().is_none_or(|allowed| allowed.contains(&operator))
    }

    /// Whether an answer is the true value.
    pub fn is_exact(&self) -> bool {
        self.noise.is_none_or(|noise| noise.scale.units() == 0)
    }

    /// A key whose value makes no sense, alone or beside another, and why.
    pub fn flaw(&self) -> Option<(&'static str, &'static str)> {
        let needs_size = "has no effect unless `min_group_size` is 2 or more";
        let needs_difference =
            |overlap: Overlap| overlap.rule != OverlapRule::Linear && overlap.min_difference < 2;
        let fractional = |noise: Noise| {
            noise.distribution == Distribution::Uniform && noise.scale.exact_at(0).is_none()
        };
        let flaws = [
            (self.protect_complement && self.min_group_size < 2, "protect_complement", needs_size),
            (
                self.overlap.is_some_and(needs_difference),
                "overlap",
                "needs a `min_difference` of 2 or more",
            ),
            (
                self.noise.is_some_and(|noise| !(0.0..=1e18).contains(&noise.scale.to_f64())),
                "noise",
                "needs a `scale` from 0 to 1e18",
            ),
            (
                self.noise.is_some_and(fractional),
                "noise",
                "needs a whole `scale` when it is uniform",
            ),
        ];
        flaws.into_iter().find(|(present, ..)| *present).map(|(_, key, why)| (key, why))
    }
}

impl Noise {
    pub fn variance(&self) -> f64 {
        let scale = self.scale.to_f64();
        match self.distribution {
            Distribution::Gaussian => scale * scale,
            Distribution::Laplace => 2.0 * scale * scale,
            Distribution::Uniform => scale * (scale + 1.0) / 3.0,
        }
    }
}
