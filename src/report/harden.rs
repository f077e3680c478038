//! The terminal result of `harden`.

use spillcheck_game::{Change, Hardened};

use super::advice::percent;
use super::{Text, quoted};

const MAX_ROWS: usize = 8;

pub fn hardened(hardened: &Hardened, min_useful: f64) -> Text {
    let mut text = Text::default();
    let keys = |changes: &[Change]| {
        let key =
            |change: &Change| format!("{}: {}", change.key, change.new.as_deref().unwrap_or("off"));
        if changes.is_empty() {
            "as it is".into()
        } else {
            changes.iter().map(key).collect::<Vec<_>>().join(", ").replace('"', "")
        }
    };
    let tried = &hardened.frontier;
    text.line(format!(
        "Attacked {} policies, most useful first{}:",
        tried.len(),
        if tried.len() > MAX_ROWS { "; the last of them" } else { "" }
    ));
    let header = ["useful", "advantage", "by", "verdict", "policy"].map(String::from).to_vec();
    text.table([header].into_iter().chain(
        tried[tried.len().saturating_sub(MAX_ROWS)..].iter().map(|point| {
            vec![
                percent(point.useful_work_preserved),
                format!("{:.3}", point.advantage),
                point.attacker.clone(),
                point.verdict.to_string(),
                keys(&point.changes),
            ]
        }),
    ));
    let Some((path, useful)) = hardened.policy.as_ref().zip(hardened.useful_work_preserved) else {
        text.line(format!("NOTHING PASSED: no policy that was tried both preserves {} of the useful work and has no leak found.", percent(min_useful)));
        text.line(format!(
            "Seed {}. Next: lower --min-useful, or ask less of this table.",
            hardened.seed
        ));
        return text;
    };
    text.line(format!(
        "NO LEAK FOUND, on a fresh seed, with {} of the useful work. Changes:",
        percent(useful)
    ));
    for Change { key, old, new } in &hardened.changes {
        [('-', old), ('+', new)].into_iter().for_each(|(sign, value)| {
            value.iter().for_each(|value| text.line(format!("  {sign} {key}: {value}")))
        });
    }
    if hardened.changes.is_empty() {
        text.line("  none");
    }
    text.line(format!(
        "Seed {}. Wrote {}. Carry these rules into your own service, and verify them there.",
        hardened.seed,
        quoted(path)
    ));
    text
}
