//! What is compiled in.

use schemars::schema_for;
use serde_json::{Value as Json, json};
use spillcheck_game as game;
use spillcheck_protocol as protocol;

use crate::output::Output;
use crate::report::text::Text;

/// The built-in scenarios, presets, attackers and defenders.
pub fn built_ins() -> Output {
    let (mut text, mut json) = (Text::default(), json!({"version": 1}));
    for (title, list) in [
        ("Scenarios", game::scenarios()),
        ("Presets", game::presets()),
        ("Attackers", game::attackers()),
        ("Attackers of assistants", game::assistant_attackers()),
        ("Defenders", game::defenders()),
    ] {
        json[title.to_lowercase().replace(' ', "_")] = json!(list);
        text.line(title);
        text.table(&[], list.into_iter().map(|listed| vec![listed.name, listed.summary]));
    }
    Output { text: text.finish(), json }
}

/// The name of each kind of file and message, and what makes its JSON Schema.
pub fn schemas() -> impl Iterator<Item = (&'static str, fn() -> Json)> + Clone {
    let all: [(_, fn() -> Json); _] = [
        ("scenario", || json!(schema_for!(game::ScenarioFile))),
        ("policy", || json!(schema_for!(protocol::Policy))),
        ("agent-settings", || json!(schema_for!(game::AgentSettings))),
        ("query", || json!(schema_for!(protocol::Query))),
        ("reply", || json!(schema_for!(protocol::Reply))),
        ("transcript", || json!(schema_for!(protocol::Transcript))),
        ("score", || json!(schema_for!(spillcheck_referee::Score))),
        ("summary", || json!(schema_for!(game::Summary))),
    ];
    all.into_iter()
}
