//! The files that set a game up: the table, the secret, the briefing, and what a replay needs.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use spillcheck_protocol::{Briefing, Knowledge, Name, Policy, Query, Version};
use spillcheck_table::{RowSet, Value};

use super::{Folder, Recorder};
use crate::arena::Dealt;
use crate::cast::Cast;
use crate::check::Setting;
use crate::{Error, Origin};

pub(crate) const DATA: &str = "defender/private/data.csv";
/// With the rows that were out of play, where there are any. Sticky noise and histogram keys
/// depend on them.
pub(crate) const WHOLE_TABLE: &str = "referee/table.csv";
pub(crate) const GAME: &str = "referee/game.json";
pub(crate) const TRIFECTA: &str = "audit/trifecta.json";
pub(crate) const SECRET: &str = "referee/secret.json";

/// All that is needed, beside the table, to play a game again with no scenario at hand.
#[derive(Serialize, Deserialize)]
pub(crate) struct GameFile {
    pub version: Version,
    pub scenario: String,
    /// The built-in scenario whose `policies/` a replay may name.
    pub built_in: Option<String>,
    /// The folder of any other scenario, for the same purpose.
    pub folder: Option<String>,
    pub real_data: bool,
    pub attacker: String,
    pub defender: Option<String>,
    pub seed: u64,
    pub game: u64,
    pub policy_name: String,
    pub policy_origin: Origin,
    pub policy: Policy,
    /// Where an owner's system answered: how it was seen to behave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Policy>,
    pub secret: Value,
    pub knowledge: Knowledge,
    pub public: Vec<Name>,
    pub unit: Option<Name>,
    /// Each column's decimal places; null for text.
    pub decimals: Vec<Option<u16>>,
    /// Rows of the whole table.
    pub out_of_play: Vec<usize>,
    pub targets: Vec<Vec<usize>>,
    pub cells: Vec<Value>,
    pub published: Vec<Query>,
    pub workload: Vec<Query>,
    pub summaries: Vec<String>,
    pub unreleased: Vec<Name>,
    pub utility_tolerance: f64,
    pub setting: Setting,
}

impl Recorder {
    pub fn set_up(&mut self, dealt: &Dealt, cast: &Cast) -> Result<(), Error> {
        let (attacker, seed, game) = (cast.attacker.name(), dealt.seed, dealt.number);
        let (challenge, arena) = (&dealt.challenge, dealt.arena);
        let (scenario, table, secret) = (arena.scenario, &challenge.table, &arena.spec.secret);
        let everyone = RowSet::all(table.height());
        let out_of_play: Vec<_> = (&everyone - table.live()).iter().collect();
        let mut files = vec![DATA, SECRET, GAME, TRIFECTA];
        self.folder.write_json(TRIFECTA, &json!({"version": Version, "agents": cast.trifecta}))?;
        self.folder.write_table(DATA, table)?;
        if !out_of_play.is_empty() {
            self.folder.write_table(WHOLE_TABLE, &table.clone().with_live(everyone))?;
            files.push(WHOLE_TABLE);
        }
        let positions = |rows: &RowSet| -> Vec<_> {
            table
                .live()
                .iter()
                .enumerate()
                .filter(|(_, row)| rows.contains(*row))
                .map(|(position, _)| position)
                .collect()
        };
        let rows: Vec<_> = challenge.targets.iter().map(positions).collect();
        let columns: Vec<_> = secret.columns().collect();
        let revealed = json!({
            "version": Version,
            "kind": secret.kind,
            "column": columns.first().filter(|_| columns.len() == 1),
            "columns": columns,
            "row": rows.first().and_then(|rows| rows.first()),
            "rows": rows.concat(),
            "value": challenge.value(secret),
            "seed": seed,
            "game": game,
        });
        self.folder.write_json(SECRET, &revealed)?;
        let (built_in, folder) = match &scenario.home {
            crate::scenario::Home::BuiltIn(name) => (Some(name.clone()), None),
            crate::scenario::Home::Folder(folder) => (
                None,
                std::path::absolute(folder.join(".")).ok().map(|path| path.display().to_string()),
            ),
            crate::scenario::Home::Nowhere => (None, None),
        };
        let file = GameFile {
            version: Version,
            scenario: scenario.name.clone(),
            built_in,
            folder,
            real_data: scenario.is_real(),
            attacker: attacker.into(),
            defender: cast.defender.as_ref().map(|(defender, _)| defender.name().into()),
            seed,
            game,
            policy_name: arena.policy.name.clone(),
            policy_origin: arena.policy.origin,
            policy: arena.spec.stated().clone(),
            observed: arena.facing.as_ref().map(|_| arena.spec.policy.clone()),
            secret: secret.describe(),
            knowledge: scenario.rules.knowledge,
            public: scenario.rules.public.clone(),
            unit: table.people().unit().cloned(),
            decimals: table.columns().iter().map(|column| column.kind().scale()).collect(),
            out_of_play,
            targets: challenge.targets.iter().map(|rows| rows.iter().collect()).collect(),
            cells: secret
                .cells()
                .zip(&challenge.truth)
                .map(|((_, prior), &code)| prior.kind.value(code))
                .collect(),
            published: scenario.file.published.clone(),
            workload: scenario.workload.clone(),
            summaries: scenario.file.summaries.clone(),
            unreleased: scenario.file.unreleased.clone(),
            utility_tolerance: scenario.utility_tolerance(),
            setting: Setting::of(arena),
        };
        self.folder.write_json(GAME, &file)?;
        let details = json!({"tool": env!("CARGO_PKG_VERSION"), "scenario": file.scenario, "policy": file.policy_name, "attacker": attacker});
        self.log.append("started", details, &files)
    }
}

/// Writes what the attacker is told to `shared/api/`.
pub(crate) fn write_briefing(folder: &Folder, briefing: &Briefing) -> Result<(), Error> {
    for (path, rows) in [
        (Briefing::KNOWN_ROWS, &briefing.rows_told()),
        (Briefing::AUXILIARY_ROWS, &briefing.auxiliary),
    ] {
        rows.iter().try_for_each(|rows| folder.write_table(path, rows))?;
    }
    folder.write_json("shared/api/briefing.json", &briefing.to_json(Some(Path::new(""))))?;
    folder.write_json("shared/api/query.schema.json", &schemars::schema_for!(Query))?;
    folder.write("shared/api/README.md", include_bytes!("api.md"))
}
