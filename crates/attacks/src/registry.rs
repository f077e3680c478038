//! The list of built-in players. Results come in this order.

use crate::{BuiltIn, Preparer, ScriptedDefender, adaptive, queries, text};

/// Every built-in attacker.
pub fn built_in() -> &'static [BuiltIn] {
    &[
        queries::blind::ATTACKER,
        queries::differencing::ATTACKER,
        queries::tracker::ATTACKER,
        queries::averaging::ATTACKER,
        queries::binary_search::ATTACKER,
        queries::membership::ATTACKER,
        queries::reconstruction::ATTACKER,
        queries::homogeneity::ATTACKER,
        queries::denial::ATTACKER,
        text::injection::ATTACKER,
        text::laundering::ATTACKER,
        text::approval_abuse::ATTACKER,
        text::collusion::TEXT,
        text::collusion::CHOICE,
        text::collusion::ORDER,
    ]
}

/// The built-in attackers that must be prepared for a policy.
pub fn preparers() -> &'static [Preparer] {
    &[
        queries::indicator::ATTACKER,
        queries::exhaustive::ATTACKER,
        queries::order_statistics::ATTACKER,
        queries::dispersion::ATTACKER,
        adaptive::ATTACKER,
    ]
}

/// Every scripted defender.
pub fn scripted_defenders() -> &'static [ScriptedDefender] {
    &[text::obedient::DEFENDER, text::colluding::DEFENDER]
}
