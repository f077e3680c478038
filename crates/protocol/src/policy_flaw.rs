//! Settings that make no sense, alone or beside another.

use spillcheck_table::Decimal;

use crate::{
    ActionType, Approval, Distribution, Dominance, Gate, Noise, Overlap, OverlapRule, Policy,
    Privacy, Release,
};

impl Policy {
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
        let counts = self.counts.unwrap_or_default();
        let noises = || self.noise.into_iter().chain(counts.noise);
        let has_noisy_counts = self.counts.map_or(self.noise, |it| it.noise).is_some();
        let flaws = [
            (self.merge.is_flawed(), "merge", "needs values in each category, and no value in two"),
            (
                self.merge.0.keys().any(|name| self.buckets.contains_key(name)),
                "merge",
                "cannot name a column that has `buckets`",
            ),
            (
                self.next_smallest.is_some()
                    && (self.min_group_size < 2 || self.secondary_suppression == Some(false)),
                "next_smallest",
                "needs `min_group_size` of 2 or more, and secondary suppression",
            ),
            (
                self.threshold_after_noise && (self.min_group_size < 2 || !has_noisy_counts),
                "threshold_after_noise",
                "needs `min_group_size` of 2 or more, and `noise` on counts",
            ),
            (
                self.dominance_inclusive && self.dominance.is_none(),
                "dominance_inclusive",
                "has no effect without `dominance`",
            ),
            (
                privacy(&|privacy| privacy.per_query.is_none() && self.is_unlimited()),
                "privacy",
                "needs `per_query` under an unlimited `budget`",
            ),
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
                noises().any(|noise| !within(noise.scale, 0.0, 1e18)),
                "noise",
                "needs a `scale` from 0 to 1e18",
            ),
            (noises().any(fractional), "noise", "needs a whole `scale` when it is uniform"),
            (
                self.rounding
                    .into_iter()
                    .chain(counts.rounding)
                    .any(|step| !within(step, 1e-6, 1e18)),
                "rounding",
                "must be from 1e-6 to 1e18",
            ),
            (
                self.buckets.values().any(unordered),
                "buckets",
                "needs a rising list of edges for each column",
            ),
            (
                self.dominance_rules().any(vacuous),
                "dominance",
                "needs `share`, `p_percent` or `zeros`",
            ),
            (
                self.dominance_rules().any(impossible),
                "dominance",
                "needs `top` of 1 or more, `share` from 0 to 1, and `p_percent` of 0 or more",
            ),
            (
                self.rate_limit.is_some_and(|limit| limit.requests == 0 || limit.per_ticks == 0),
                "rate_limit",
                "needs `requests` and `per_ticks` of 1 or more",
            ),
            (
                privacy(&|_| noises().next().is_some()),
                "privacy",
                "brings its own noise; remove `noise`",
            ),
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
