//! The properties of a policy that decide which attacks can work.

use spillcheck_protocol::{OverlapRule, Policy, Seeding, SmallGroups};

pub(crate) trait PolicyExt {
    /// Whether a repeated query gets new noise.
    fn has_fresh_noise(&self) -> bool;
    /// Whether the same rows always get the same answer.
    fn is_fixed_by_rows(&self) -> bool;
    /// Whether a small group is answered 0, and not refused.
    fn zeroes(&self) -> bool;
    /// Whether `min_group_size` withholds a group of so many people.
    fn is_small(&self, people: usize) -> bool;
    /// Whether an overlap rule judges combinations of answers, and not only pairs.
    fn audits_combinations(&self) -> bool;
}

impl PolicyExt for Policy {
    fn has_fresh_noise(&self) -> bool {
        self.is_noisy() && self.seeding() == Seeding::Fresh
    }

    fn is_fixed_by_rows(&self) -> bool {
        !self.is_noisy() || self.privacy.is_none() && self.seeding() == Seeding::Rows
    }

    fn zeroes(&self) -> bool {
        self.small_groups == SmallGroups::Zero
    }

    fn is_small(&self, people: usize) -> bool {
        people < self.min_group_size && !(people == 0 && self.allow_empty)
    }

    fn audits_combinations(&self) -> bool {
        self.overlap.is_some_and(|overlap| overlap.rule != OverlapRule::Pairwise)
    }
}
