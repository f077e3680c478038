//! The terminal result of `search`.

use spillcheck_game::Discovery;

use super::advice::{assumed, percent};
use super::query::Lens;
use super::{Text, quoted};

const MAX_ROWS: usize = 8;

pub fn discovery(discovery: &Discovery, show_private: bool) -> Text {
    let (mut text, lens) =
        (Text::default(), Lens::new(discovery.assumptions.real_data, show_private));
    let (rate, baseline) = (percent(discovery.success_rate), percent(discovery.baseline));
    text.line(format!("The search won {rate} of fresh games against policy {} on {}. With no query, a guess wins {baseline}.", discovery.policy, discovery.scenario));
    if let Some(system) = &discovery.system {
        system.remarks().iter().for_each(|remark| text.line(format!("  {remark}")));
    }
    let row = |found: &spillcheck_game::Found| {
        let [low, high] = found.success_ci.map(percent);
        vec![
            format!("{} of {} ({low} to {high})", percent(found.success_rate), found.trials),
            found.queries.to_string(),
            quoted(&found.attack),
        ]
    };
    let header = ["won (95% interval)", "queries", "attack"].map(String::from).to_vec();
    text.table([header].into_iter().chain(discovery.targets.iter().take(MAX_ROWS).map(row)));
    if discovery.targets.len() > MAX_ROWS {
        text.line(format!(
            "  and {} more targets, in search.json",
            discovery.targets.len() - MAX_ROWS
        ));
    }
    if let Some(first) = discovery.targets.first() {
        text.line("How the first works:");
        text.table(
            first
                .found
                .queries
                .iter()
                .zip(1..)
                .take(MAX_ROWS)
                .map(|(query, number)| vec![format!("q{number}"), lens.query(query)]),
        );
        first.found.explanation.iter().for_each(|line| text.line(format!("  {line}")));
        assumed(&mut text, &discovery.assumptions);
        text.line(format!(
            "Seed {}. Next: to keep it as a regression test, add --attacker {} to a check of the same table and secret.",
            discovery.seed,
            quoted(&first.attack)
        ));
    }
    text
}
