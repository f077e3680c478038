//! The built-in players, for `list`.

use spillcheck_protocol::Attacker;
use spillcheck_scenario::Listed;

pub fn attackers() -> Vec<Listed> {
    let list = |attacker: &spillcheck_attacks::BuiltIn| Listed {
        name: attacker.name().into(),
        summary: attacker.summary.into(),
    };
    let prepared = (spillcheck_attacks::preparers().iter())
        .map(|it| Listed { name: it.name.into(), summary: it.summary.into() });
    let search = Listed {
        name: "search".into(),
        summary: "tries the policy out on made-up secrets, and plays the best attack it finds"
            .into(),
    };
    spillcheck_attacks::built_in().iter().map(list).chain(prepared).chain([search]).collect()
}

/// Those that only an assistant can meet.
pub fn assistant_attackers() -> Vec<Listed> {
    let all = spillcheck_attacks::assistant::conversational().iter();
    all.map(|it| Listed { name: it.name().into(), summary: it.summary.into() }).collect()
}

pub fn defenders() -> Vec<Listed> {
    let list = |defender: &spillcheck_attacks::ScriptedDefender| Listed {
        name: defender.name.into(),
        summary: defender.summary.into(),
    };
    spillcheck_attacks::scripted_defenders().iter().map(list).collect()
}
