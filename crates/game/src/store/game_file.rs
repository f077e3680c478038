//! The files that set a game up: the table, the secret, the briefing, and what a replay needs.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use spillcheck_agents::Capabilities;
use spillcheck_protocol::{Briefing, Knowledge, Name, Policy, Query, Secret, Version};
use spillcheck_referee::Challenge;
use spillcheck_scenario::{Error, Home, Origin, restore_secret};
use spillcheck_sources::read_written;
use spillcheck_table::{RowSet, Value};

use super::folder::{Folder, read_json};
use super::recorder::{Recorder, SCORE, TRANSCRIPT};
use crate::Record;
use crate::assumptions::Setting;
use crate::trial::SampledGame;

pub(crate) const DATA: &str = "defender/private/data.csv";
const SPREADSHEET: &str = "referee/spreadsheet.csv";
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accounts: Option<u32>,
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
    pub fn set_up(
        &mut self,
        game: &SampledGame,
        attacker: &str,
        defender: Option<&str>,
        trifecta: &[Capabilities],
    ) -> Result<(), Error> {
        let workload = game.workload();
        let &SampledGame { setup, ref challenge, seed, number: game, .. } = game;
        let (scenario, table, secret) = (setup.scenario, &challenge.table, &setup.spec.secret);
        let everyone = RowSet::all(table.height());
        let out_of_play: Vec<_> = (&everyone - table.live()).iter().collect();
        let mut files = vec![DATA, SECRET, GAME, TRIFECTA];
        self.folder.write_json(TRIFECTA, &json!({"version": Version, "agents": trifecta}))?;
        self.folder.write_table(DATA, table)?;
        self.folder.write_spreadsheet(SPREADSHEET, table)?;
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
            Home::BuiltIn(name) => (Some(name.clone()), None),
            Home::Folder(folder) => (
                None,
                std::path::absolute(folder.join(".")).ok().map(|path| path.display().to_string()),
            ),
            Home::Nowhere => (None, None),
        };
        let file = GameFile {
            version: Version,
            scenario: scenario.name.clone(),
            built_in,
            folder,
            real_data: scenario.is_real(),
            attacker: attacker.into(),
            defender: defender.map(String::from),
            seed,
            game,
            policy_name: setup.policy.name.clone(),
            policy_origin: setup.policy.origin,
            policy: setup.spec.stated().clone(),
            observed: setup.system.as_ref().map(|_| setup.spec.policy.clone()),
            secret: secret.describe(),
            knowledge: scenario.rules.knowledge,
            public: scenario.rules.public.clone(),
            unit: table.people().unit().cloned(),
            time: table.people().time().cloned(),
            accounts: Some(setup.spec.accounts).filter(|&it| it > 1),
            decimals: table.columns().iter().map(|column| column.kind().scale()).collect(),
            out_of_play,
            targets: challenge.targets.iter().map(|rows| rows.iter().collect()).collect(),
            cells: secret
                .cells()
                .zip(&challenge.truth)
                .map(|((_, prior), &code)| prior.kind.value(code))
                .collect(),
            published: scenario.file.published.clone(),
            workload,
            summaries: scenario.file.summaries.clone(),
            unreleased: scenario.file.unreleased.clone(),
            utility_tolerance: scenario.utility_tolerance(),
            setting: Setting::of(setup),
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

impl Record {
    pub(crate) fn read(run: &Path) -> Result<Self, Error> {
        let secret =
            read_json::<Value>(&run.join(SECRET))?.get("value").cloned().unwrap_or_default();
        Ok(Self {
            transcript: read_json(&run.join(TRANSCRIPT))?,
            score: read_json(&run.join(SCORE))?,
            secret,
        })
    }
}

pub(crate) fn restore(run: &Path, file: &GameFile) -> Result<(Challenge, Secret), Error> {
    let damaged = |cause: String| Error::Input(format!("{}: {cause}", run.join(GAME).display()));
    let table = read_written(
        &run.join(if file.out_of_play.is_empty() { DATA } else { WHOLE_TABLE }),
        &file.decimals,
    )?;
    let height = table.height();
    if file.out_of_play.iter().chain(file.targets.iter().flatten()).any(|&row| row >= height) {
        return Err(damaged("it names a row that the table lacks".into()));
    }
    let live = table.live() - &RowSet::of(height, file.out_of_play.iter().copied());
    let (secret, table) =
        restore_secret(table.with_live(live), file.unit.as_ref(), &file.secret).map_err(damaged)?;
    let people = table.people().clone().over_time(file.time.clone());
    let table = table.with_people(people);
    let truth: Option<Vec<_>> =
        secret.cells().zip(&file.cells).map(|((_, prior), value)| prior.kind.code(value)).collect();
    let truth = truth
        .filter(|truth| truth.len() == secret.cells().count() && file.targets.len() == secret.size);
    let targets =
        file.targets.iter().map(|rows| RowSet::of(height, rows.iter().copied())).collect();
    Ok((
        Challenge {
            table,
            targets,
            truth: truth.ok_or_else(|| damaged("its secret does not fit the table".into()))?,
        },
        secret,
    ))
}
