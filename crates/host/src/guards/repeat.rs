//! Guarantees that noise cannot be averaged away by asking for the same aggregate over the same
//! rows again, however it is worded. It does not stop different splits of one set from being
//! averaged, and its denial tells the asker that two filters match the same rows.

use std::collections::{HashMap, HashSet};

use spillcheck_inference::Key;
use spillcheck_protocol::{GameSpec, Reason, Repeat};
use spillcheck_table::Table;

use super::guard::Guard;
use crate::selection::Selection;

pub(super) fn guard(spec: &GameSpec) -> Option<Box<dyn Guard>> {
    let policy = &spec.policy;
    let guard = Repeats {
        deny: policy.repeat == Repeat::Deny,
        lockout: policy.repeat_lockout,
        // Under `privacy`, a denial may not tell whether two sets of private rows are equal.
        by_wording: policy.privacy.is_some() && spec.has_private_rows(),
        answered: HashMap::new(),
        locked: false,
    };
    (guard.deny || guard.lockout.is_some()).then(|| Box::new(guard) as _)
}

#[derive(Clone)]
struct Repeats {
    deny: bool,
    lockout: Option<usize>,
    by_wording: bool,
    /// How often each aggregate has been answered.
    answered: HashMap<Key, usize>,
    locked: bool,
}

impl Repeats {
    fn identities(&self, selection: &Selection) -> Vec<Key> {
        let (root, aggregate) = (Key::from_seed(0), selection.question.aggregate());
        selection.answered().map(|group| group.identity(root, aggregate, self.by_wording)).collect()
    }
}

impl Guard for Repeats {
    fn refuses_all(&self) -> Option<Reason> {
        self.locked.then_some(Reason::RepeatLockout)
    }

    fn review(&mut self, selection: &mut Selection, _: &Table) -> Result<(), Reason> {
        let before = self
            .identities(selection)
            .iter()
            .filter_map(|identity| self.answered.get(identity))
            .max()
            .copied();
        self.locked |= self.lockout.zip(before).is_some_and(|(allowed, before)| before > allowed);
        match before {
            _ if self.locked => Err(Reason::RepeatLockout),
            Some(_) if self.deny => Err(Reason::Repeat),
            _ => Ok(()),
        }
    }

    fn record(&mut self, selection: &Selection, _: &Table) {
        for identity in self.identities(selection).into_iter().collect::<HashSet<_>>() {
            *self.answered.entry(identity).or_default() += 1;
        }
    }
}
