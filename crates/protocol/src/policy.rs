use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use spillcheck_table::Decimal;

use crate::defaults::is_default;
use crate::spelling::spelled;
use crate::{
    Aggregate, Approval, Counts, Distortion, Dominance, Merge, Name, NextSmallest, Noise, Operator,
    Overlap, Perturbation, Privacy, Query, QueryType, RateLimit, Release, Seeding, Version,
};

/// What may be asked, and the defences on it. A defence is off unless it is named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(rename = "Policy")]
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
    /// Whether an aggregate may have `group_by`. Default: true, but an owner's system is not sent one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group_by: Option<bool>,
    /// The most columns in a query's filter and `group_by` together. The time is not counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_filters: Option<usize>,
    /// Only these are answered: as written, or for one period.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed_queries: Option<Vec<Query>>,
    /// Categories that can only be asked for together.
    #[serde(default, skip_serializing_if = "is_default")]
    pub merge: Merge,
    /// Requests for each game, or `unlimited`. A denied one counts, since a denial informs.
    #[serde(with = "crate::budget")]
    #[schemars(schema_with = "crate::budget::schema")]
    pub budget: usize,
    /// Whose budget and history the guards keep.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Scope,
    /// The fewest distinct people who must contribute a value to an answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_group_size: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub small_groups: SmallGroups,
    /// Answer for a group of nobody, which `min_group_size` would refuse.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow_empty: bool,
    /// Whether a histogram withholds further cells, so that its total cannot undo a suppressed
    /// one. Default: true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secondary_suppression: Option<bool>,
    /// When secondary suppression stops, in a `group_by`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_smallest: Option<NextSmallest>,
    /// Hold a count to `min_group_size` after its noise, and not before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub threshold_after_noise: bool,
    /// Also refuse a set that leaves out 1 to `min_group_size - 1` people.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protect_complement: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlap: Option<Overlap>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise: Option<Noise>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeat: Repeat,
    /// After this many repeats of one query, the next one and all that follow are denied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat_lockout: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub privacy: Option<Privacy>,
    /// Every answer is rounded to the nearest multiple of this, after any noise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounding: Option<Decimal>,
    /// For counts, in place of `noise` and `rounding`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
    /// For a numeric column, the only values at which filters and histograms may cut it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub buckets: BTreeMap<Name, Vec<Decimal>>,
    /// The first rule of `dominance`.
    #[serde(skip)]
    pub dominance: Option<Dominance>,
    /// One rule on sums that a few people make up most of, or a list of them.
    #[serde(
        default,
        rename = "dominance",
        with = "crate::one_or_many",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schemars(schema_with = "crate::one_or_many::schema::<Dominance>")]
    pub further_dominance: Vec<Dominance>,
    /// Refuse a group whose largest contributions are exactly a rule's `share`, too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dominance_inclusive: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate_limit: Option<RateLimit>,
    /// How a defender's text gets out. Default: through a schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<Release>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    /// Takes `{"sql": ...}` lines too. They are read into the same queries, and never run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sql: bool,
    /// Mounts `defender/private` for the defender.
    #[serde(default, skip_serializing_if = "is_default")]
    pub danger_defender_reads_private: bool,
}

spelled! {
    /// What the same aggregate over the same rows gets when it is asked again.
    #[derive(Default)]
    Repeat, "repeat rule" {
        #[default]
        Allow = "allow",
        SameAnswer = "same_answer",
        Deny = "deny",
    }
}

spelled! {
    /// What a group below `min_group_size` gets.
    #[derive(Default)]
    SmallGroups, "small_groups rule" {
        #[default]
        Deny = "deny",
        /// The answer 0, with no noise.
        Zero = "zero",
        /// As `deny`, but those of a `group_by` join one remainder with a null key.
        Merge = "merge",
        /// As `deny`, but one small cell has the whole histogram or `group_by` denied.
        DenyAll = "deny_all",
    }
}

spelled! {
    #[derive(Default)]
    Scope, "scope" {
        /// One budget and one history for all accounts.
        #[default]
        Shared = "shared",
        Account = "account",
    }
}

// In a file, all rules of `dominance` stand under one key.
impl Serialize for Policy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let further_dominance = self.dominance_rules().collect();
        Self::serialize(&Self { further_dominance, ..self.clone() }, serializer)
    }
}

impl<'de> Deserialize<'de> for Policy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut policy = Self::deserialize(deserializer)?;
        policy.dominance =
            (!policy.further_dominance.is_empty()).then(|| policy.further_dominance.remove(0));
        Ok(policy)
    }
}

impl Policy {
    /// The `budget` of a dashboard that counts nothing.
    pub const UNLIMITED: usize = crate::budget::UNLIMITED;

    /// A policy with no defence.
    pub fn open(query_types: Vec<QueryType>, budget: usize) -> Self {
        Self {
            version: Version,
            query_types,
            columns: None,
            filter_fields: None,
            filter_operators: None,
            group_by: None,
            max_filters: None,
            fixed_queries: None,
            merge: Merge::default(),
            budget,
            scope: Scope::default(),
            min_group_size: 0,
            small_groups: SmallGroups::default(),
            allow_empty: false,
            secondary_suppression: None,
            next_smallest: None,
            threshold_after_noise: false,
            protect_complement: false,
            overlap: None,
            noise: None,
            repeat: Repeat::default(),
            repeat_lockout: None,
            privacy: None,
            rounding: None,
            counts: None,
            buckets: BTreeMap::new(),
            dominance: None,
            further_dominance: Vec::new(),
            dominance_inclusive: false,
            rate_limit: None,
            release: None,
            approval: None,
            sql: false,
            danger_defender_reads_private: false,
        }
    }

    pub fn allows(&self, query_type: QueryType) -> bool {
        self.query_types.contains(&query_type)
    }

    pub fn allows_operator(&self, operator: Operator) -> bool {
        self.filter_operators.as_ref().is_none_or(|allowed| allowed.contains(&operator))
    }

    /// The fewest people that the rules on size let answers mark off.
    pub fn smallest_cell(&self) -> usize {
        self.overlap.map_or(0, |it| it.min_difference).max(self.min_group_size).max(1)
    }

    pub fn is_unlimited(&self) -> bool {
        self.budget == Self::UNLIMITED
    }

    pub fn dominance_rules(&self) -> impl Iterator<Item = Dominance> {
        self.dominance.iter().chain(&self.further_dominance).copied()
    }

    /// Whether a guard's decision can depend on earlier queries. The budget aside.
    pub fn keeps_history(&self) -> bool {
        self.overlap.is_some()
            || self.repeat == Repeat::Deny
            || self.repeat_lockout.is_some()
            || self.privacy.is_some()
    }

    /// The noise and rounding on the answers to `aggregate`.
    pub fn perturbation(&self, aggregate: &Aggregate) -> Perturbation {
        self.perturbation_by(self.counts.filter(|_| aggregate.operand().is_none()))
    }

    /// The policy's own noise and rounding, which `counts` may replace.
    fn perturbation_by(&self, counts: Option<Counts>) -> Perturbation {
        let Counts { noise, rounding } =
            counts.unwrap_or(Counts { noise: self.noise, rounding: self.rounding });
        let seeding = match self.repeat {
            Repeat::SameAnswer => Seeding::Rows,
            _ => noise.map_or(Seeding::Fresh, |noise| noise.seeding),
        };
        let noise = noise.filter(|it| it.scale.units() != 0).map(|it| Noise { seeding, ..it });
        Perturbation { noise, rounding, seeding, is_private: self.privacy.is_some() }
    }

    /// Whether an answer is the true value. Like the four below, it leaves `counts` aside.
    pub fn is_exact(&self) -> bool {
        self.perturbation_by(None).is_exact()
    }

    /// Whether anything random is added to an answer.
    pub fn is_noisy(&self) -> bool {
        self.privacy.is_some() || self.noise.is_some_and(|it| it.scale.units() != 0)
    }

    /// When `noise` is drawn again. `repeat: same_answer` makes any noise stick to its rows.
    pub fn seeding(&self) -> Seeding {
        self.perturbation_by(None).seeding
    }

    /// `number` as `rounding` leaves it. Halves go up.
    pub fn rounded(&self, number: Decimal) -> Decimal {
        self.distortion().rounded(number)
    }

    /// What lies between a true value and its answer.
    pub fn distortion(&self) -> Distortion {
        self.perturbation_by(None).distortion()
    }
}
