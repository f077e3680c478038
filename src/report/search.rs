//! The text of `search`.

use spillcheck_game::Discovery;

use super::model::advice::assumed;
use super::model::labels::Labels;
use super::model::redaction::Redaction;
use super::render::terminal;
use super::text::{MAX_CELL, Text, quoted, shortened};
use super::words::percent;

const MAX_ROWS: usize = 8;

pub fn text(discovery: &Discovery, show_private: bool) -> Text {
    let Discovery { scenario, policy, seed, targets, system, assumptions, .. } = discovery;
    let (mut text, values) = (Text::default(), Redaction::of(assumptions.real_data, show_private));
    let [rate, baseline] = [discovery.success_rate, discovery.baseline].map(percent);
    text.line(format!("The search won {rate} of fresh games against policy {policy} on {scenario}. With no query, a guess wins {baseline}."));
    text.indented(system.iter().flat_map(|system| system.remarks()));
    let rows = targets.iter().take(MAX_ROWS).map(|found| {
        let interval = found.success_ci.map(percent).join(" to ");
        let won = format!("{} of {} ({interval})", percent(found.success_rate), found.trials);
        vec![won, found.queries.to_string(), quoted(&found.attack)]
    });
    text.table(&["won (95% interval)", "queries", "attack"], rows);
    let rest = targets.len().saturating_sub(MAX_ROWS);
    text.indented((rest > 0).then(|| format!("and {rest} more targets, in search.json")));
    if let Some(first) = targets.first() {
        text.line("How the first works:");
        let labels = Labels::new(values);
        let row = |(query, n)| vec![format!("q{n}"), shortened(&labels.query(query), MAX_CELL)];
        text.table(&[], first.found.queries.iter().zip(1..=MAX_ROWS).map(row));
        text.indented(&first.found.explanation);
        terminal::assumed(&mut text, &assumed(assumptions));
        text.line(format!(
            "Seed {seed}. Next: to keep it as a regression test, add --attacker {} to a check of the same table and secret.",
            quoted(&first.attack)
        ));
    }
    text
}
