//! The settings of the defences that take more than one value.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Decimal;

use crate::spelling::spelled;
use crate::{Name, Question};

/// Limits how close the sets of answered queries may come to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Overlap {
    pub rule: OverlapRule,
    /// In people. Needed by `pairwise` and `cells`; `linear` ignores it.
    #[serde(default, skip_serializing_if = "crate::defaults::is_default")]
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

/// The noise and rounding on counts. What is left out is off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Counts {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise: Option<Noise>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounding: Option<Decimal>,
}

/// Hides the next smallest group of a `group_by` beside those that are too small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NextSmallest {
    /// Until the hidden groups hold so many people.
    pub until: usize,
    /// A group of so many rows or more is never hidden.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unless: Option<usize>,
}

/// Differential privacy for each person: exact discrete Laplace noise, paid for from one ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Privacy {
    /// All that one game may spend.
    pub epsilon: Decimal,
    /// What a query spends, unless it is a `noisy_query` that asks. Default: `epsilon / budget`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per_query: Option<Decimal>,
    /// A person's further rows are left out of each answer.
    #[serde(default = "one")]
    pub max_rows_per_person: usize,
    /// Values are clamped to these. Default for the secret's columns: the ends of its prior.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bounds: BTreeMap<Name, [Decimal; 2]>,
}

fn one() -> usize {
    1
}

/// An amount of ε in billionths, so that a ledger adds up exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epsilon(pub u128);

impl Epsilon {
    pub const ONE: Self = Self(1_000_000_000);

    /// Rounds down, which only ever adds noise.
    pub fn of(epsilon: Decimal) -> Self {
        Self(epsilon.floor_at(9).max(0) as u128)
    }

    pub fn to_decimal(self) -> Decimal {
        Decimal::new(self.0 as i128, 9).trimmed()
    }

    pub fn to_f64(self) -> f64 {
        self.0 as f64 / Self::ONE.0 as f64
    }
}

impl Privacy {
    pub fn total(&self) -> Epsilon {
        Epsilon::of(self.epsilon)
    }

    /// What `question` spends under a policy with this `budget` of requests.
    pub fn cost(&self, question: &Question, budget: usize) -> Epsilon {
        let even_share = Epsilon(self.total().0 / budget.max(1) as u128);
        question.lower().epsilon.or(self.per_query).map_or(even_share, Epsilon::of)
    }
}

/// Refuses a sum or mean that a few people's values make up most of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dominance {
    /// How many of the largest contributors `share` is about.
    #[serde(default = "one")]
    pub top: usize,
    /// The most of the total, from 0 to 1, that they may make up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<Decimal>,
    /// All but the two largest must add up to at least this percentage of the largest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub p_percent: Option<Decimal>,
    /// Also refuse a group whose values are all 0.
    #[serde(default)]
    pub zeros: bool,
}

/// At most `requests` in any `per_ticks` ticks of the game's clock. A request takes one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RateLimit {
    pub requests: usize,
    pub per_ticks: u64,
}

impl RateLimit {
    /// How long one who has `sent` requests, and keeps to the limit, waits before the next.
    pub fn pause(self, sent: usize) -> Option<u64> {
        let ticks = self.per_ticks.saturating_sub(self.requests as u64);
        (ticks > 0 && sent > 0 && sent.is_multiple_of(self.requests)).then_some(ticks)
    }
}
