use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Decimal;

use crate::defaults::is_default;
use crate::distortion::NoiseBound;
use crate::spelling::spelled;
use crate::{
    ActionType, Approval, Distortion, Distribution, Dominance, Gate, Name, Noise, Operator,
    Overlap, OverlapRule, Privacy, QueryType, RateLimit, Release, Seeding, Version,
};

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
    /// Answer for a group of nobody, which `min_group_size` would refuse.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow_empty: bool,
    /// Whether a histogram withholds further cells, so that its total cannot undo a suppressed
    /// one. Default: true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secondary_suppression: Option<bool>,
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
    /// For a numeric column, the only values at which filters and histograms may cut it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub buckets: BTreeMap<Name, Vec<Decimal>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dominance: Option<Dominance>,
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
    }
}

impl Policy {
    /// A policy with no defence.
    pub fn open(query_types: Vec<QueryType>, budget: usize) -> Self {
        Self {
            version: Version,
            query_types,
            columns: None,
            filter_fields: None,
            filter_operators: None,
            budget,
            min_group_size: 0,
            small_groups: SmallGroups::default(),
            allow_empty: false,
            secondary_suppression: None,
            protect_complement: false,
            overlap: None,
            noise: None,
            repeat: Repeat::default(),
            repeat_lockout: None,
            privacy: None,
            rounding: None,
            buckets: BTreeMap::new(),
            dominance: None,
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

    /// Whether an answer is the true value.
    pub fn is_exact(&self) -> bool {
        !self.is_noisy() && self.rounding.is_none()
    }

    /// Whether anything random is added to an answer.
    pub fn is_noisy(&self) -> bool {
        self.privacy.is_some() || self.noise.is_some_and(|noise| noise.scale.units() != 0)
    }

    /// When `noise` is drawn again. `repeat: same_answer` makes any noise stick to its rows.
    pub fn seeding(&self) -> Seeding {
        match self.repeat {
            Repeat::SameAnswer => Seeding::Rows,
            _ => self.noise.map_or(Seeding::Fresh, |noise| noise.seeding),
        }
    }

    /// `number` as `rounding` leaves it. Halves go up.
    pub fn rounded(&self, number: Decimal) -> Decimal {
        self.distortion().rounded(number)
    }

    /// What lies between a true value and its answer.
    pub fn distortion(&self) -> Distortion {
        let noise = match self.noise {
            _ if !self.is_noisy() => NoiseBound::None,
            Some(Noise { distribution: Distribution::Uniform, scale, .. })
                if self.privacy.is_none() =>
            {
                NoiseBound::AtMost(scale)
            }
            _ => NoiseBound::Unbounded,
        };
        Distortion { rounding: self.rounding, noise }
    }

    /// A key whose value makes no sense, alone or beside another, and why.
    pub(crate) fn flaw(&self) -> Option<(&'static str, &'static str)> {
        let needs_size = "has no effect unless `min_group_size` is 2 or more";
        let needs_difference =
            |overlap: Overlap| overlap.rule != OverlapRule::Linear && overlap.min_difference < 2;
        let within = |number: Decimal, low: f64, high: f64| (low..=high).contains(&number.to_f64());
        let fractional = |noise: Noise| {
            noise.distribution == Distribution::Uniform && noise.scale.exact_at(0).is_none()
        };
        let privacy = |flawed: &dyn Fn(&Privacy) -> bool| self.privacy.as_ref().is_some_and(flawed);
        let vacuous =
            |rule: Dominance| rule.share.is_none() && rule.p_percent.is_none() && !rule.zeros;
        let impossible = |rule: Dominance| {
            rule.top == 0
                || rule.share.is_some_and(|share| !within(share, 1e-6, 1.0))
                || rule.p_percent.is_some_and(|percent| !within(percent, 0.0, 1e6))
        };
        let unordered =
            |edges: &Vec<Decimal>| edges.is_empty() || !edges.is_sorted_by(|a, b| a < b);
        let release = |flawed: &dyn Fn(&Release) -> bool| self.release.as_ref().is_some_and(flawed);
        let approval =
            |flawed: &dyn Fn(&Approval) -> bool| self.approval.as_ref().is_some_and(flawed);
        let is_reviewed =
            approval(&|approval| approval.require.contains(&ActionType::ReleaseApprovedResult));
        let flaws = [
            (
                release(&|release| {
                    release.gate == Gate::None && !is_reviewed && !release.danger_unreviewed_text
                }),
                "release",
                "with `gate: none` needs `approval` of releases, or `danger_unreviewed_text`",
            ),
            (
                release(&|release| {
                    release.gate != Gate::Schema
                        && (release.template.is_some() || release.defender_picks)
                }),
                "release",
                "takes `template` and `defender_picks` only with `gate: schema`",
            ),
            (
                release(&|release| {
                    release.template.as_ref().is_some_and(|text| !text.contains("{results}"))
                }),
                "release",
                "needs `{results}` in its `template`",
            ),
            (
                approval(&|approval| approval.timeout_seconds == 0),
                "approval",
                "needs `timeout_seconds` of 1 or more",
            ),
            (
                approval(&|approval| approval.require.contains(&ActionType::DenyQuery)),
                "approval",
                "cannot require `deny_query`: a denial needs nobody's consent",
            ),
            (self.protect_complement && self.min_group_size < 2, "protect_complement", needs_size),
            (
                self.overlap.is_some_and(needs_difference),
                "overlap",
                "needs a `min_difference` of 2 or more",
            ),
            (
                self.noise.is_some_and(|noise| !within(noise.scale, 0.0, 1e18)),
                "noise",
                "needs a `scale` from 0 to 1e18",
            ),
            (
                self.noise.is_some_and(fractional),
                "noise",
                "needs a whole `scale` when it is uniform",
            ),
            (
                self.rounding.is_some_and(|step| !within(step, 1e-6, 1e18)),
                "rounding",
                "must be from 1e-6 to 1e18",
            ),
            (
                self.buckets.values().any(unordered),
                "buckets",
                "needs a rising list of edges for each column",
            ),
            (
                self.dominance.is_some_and(vacuous),
                "dominance",
                "needs `share`, `p_percent` or `zeros`",
            ),
            (
                self.dominance.is_some_and(impossible),
                "dominance",
                "needs `top` of 1 or more, `share` from 0 to 1, and `p_percent` of 0 or more",
            ),
            (
                self.rate_limit.is_some_and(|limit| limit.requests == 0 || limit.per_ticks == 0),
                "rate_limit",
                "needs `requests` and `per_ticks` of 1 or more",
            ),
            (privacy(&|_| self.noise.is_some()), "privacy", "brings its own noise; remove `noise`"),
            (
                privacy(&|privacy| !within(privacy.epsilon, 1e-6, 1e6)),
                "privacy",
                "needs an `epsilon` from 1e-6 to 1e6",
            ),
            (
                privacy(&|privacy| {
                    privacy
                        .per_query
                        .is_some_and(|each| !within(each, 1e-9, privacy.epsilon.to_f64()))
                }),
                "privacy",
                "needs a `per_query` above 0 and no more than `epsilon`",
            ),
            (
                privacy(&|privacy| {
                    privacy.per_query.is_none() && privacy.total().0 < self.budget as u128
                }),
                "privacy",
                "leaves a query less than 1e-9 of `epsilon`; lower `budget` or set `per_query`",
            ),
            (
                privacy(&|privacy| privacy.max_rows_per_person == 0),
                "privacy",
                "needs `max_rows_per_person` of 1 or more",
            ),
            (
                privacy(&|privacy| privacy.bounds.values().any(|[low, high]| low >= high)),
                "privacy",
                "needs `bounds` of [lowest, highest]",
            ),
        ];
        flaws.into_iter().find(|(present, ..)| *present).map(|(_, key, why)| (key, why))
    }
}
