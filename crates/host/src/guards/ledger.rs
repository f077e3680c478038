//! The privacy budget. Guarantees that the answers of one game spend no more than `epsilon`.

use std::collections::HashSet;

use spillcheck_inference::Key;
use spillcheck_protocol::{Epsilon, Policy, Privacy, Reason, Repeat};

use crate::selection::Selection;

pub(super) struct Ledger {
    privacy: Privacy,
    budget: usize,
    left: Epsilon,
    /// Under `repeat: same_answer`, the queries whose answer can be given again for nothing.
    paid: Option<HashSet<Key>>,
}

impl Ledger {
    pub fn new(policy: &Policy) -> Option<Self> {
        let privacy = policy.privacy.clone()?;
        let paid = (policy.repeat == Repeat::SameAnswer).then(HashSet::new);
        Some(Self { left: privacy.total(), privacy, budget: policy.budget, paid })
    }

    pub fn pay(&mut self, selection: &Selection, by_wording: bool) -> Result<(), Reason> {
        let cost = self.privacy.cost(&selection.question, self.budget);
        if cost == Epsilon(0) || cost > self.privacy.total() {
            return Err(Reason::Privacy);
        }
        let receipt = || selection.identity(Key::from_seed(0), by_wording).numbered(cost.0 as u64);
        if !self.paid.as_ref().is_some_and(|paid| paid.contains(&receipt())) {
            self.left = Epsilon(self.left.0.checked_sub(cost.0).ok_or(Reason::Privacy)?);
            self.paid.as_mut().map(|paid| paid.insert(receipt()));
        }
        Ok(())
    }
}
