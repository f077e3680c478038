//! A scenario, loaded and checked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{Background, Failure, GameSpec, Name, Query, unknown};
use spillcheck_referee::{
    ChallengeRules, ChallengeSampler, Plant, default_workload, draw_workload, with_flag,
};
use spillcheck_sources::{Loaded, database_url, table_stem};
use spillcheck_table::Table;

use crate::error::Flaw;
use crate::file::PolicyChoice;
use crate::generate::Generator;
use crate::source::{notes, refuse_doubts, respell, spelled};
use crate::{
    Document, Error, Home, NamedPolicy, Origin, ScenarioFile, TableOptions, built_in, roles,
    secret, tables,
};

/// A table, and the rules by which games are drawn from it.
#[non_exhaustive]
pub struct Scenario {
    pub name: String,
    /// What the owner should know of how the table was read.
    pub notes: Vec<String>,
    pub file: ScenarioFile,
    pub document: Document,
    pub home: Home,
    pub rules: Arc<ChallengeRules>,
    /// The owner's table, or one draw of a generated one.
    pub table: Table,
    /// SHA-256 of the owner's file.
    pub table_hash: Option<String>,
    /// The owner's columns that hold dates.
    pub(crate) dates: Vec<String>,
    /// A column that looks like the periods of a table that changes, where `data.time` names none.
    pub unstated_time: Option<Name>,
    /// The scenario's own, or one draw of the default. Games ask `workload_for`.
    pub workload: Vec<Query>,
    pub sampler: Arc<ChallengeSampler>,
    pub(crate) generator: Option<Generator>,
    /// For each set of private columns that a policy has needed one for.
    pub(crate) backgrounds: Mutex<HashMap<Vec<Name>, Arc<Background>>>,
}

const FILE_NAME: &str = "scenario.yaml";
const DEFAULT_POLICY: &str = "min-group";

impl Scenario {
    /// Loads a built-in scenario, a `scenario.yaml`, or the one in a folder.
    pub fn load(given: &Path) -> Result<Self, Error> {
        let (document, home, default_name) = locate(given)?;
        Self::of_document(document, home, default_name)
    }

    pub(crate) fn of_document(
        document: Document,
        home: Home,
        default_name: String,
    ) -> Result<Self, Error> {
        let mut file: ScenarioFile = document.parse()?;
        let options = file.data.read_options();
        options.check().map_err(|(key, cause)| document.error(&format!("data.{key}"), cause))?;
        let (data, folder) =
            (&mut file.data, if let Home::Folder(folder) = &home { folder } else { Path::new("") });
        let loaded =
            match (data.path.is_some(), !data.snapshots.is_empty(), data.generate.is_some()) {
                (true, false, false) | (false, true, false) => {
                    Some(tables::read(data, folder, &options)?)
                }
                (false, false, true) if data.join.is_empty() => None,
                (false, false, true) => {
                    return Err(document.error("data.join", "`join` does not go with `generate`"));
                }
                _ => {
                    return Err(document.error(
                        "data",
                        "`data` needs either `path` or `generate`, or else `snapshots`",
                    ));
                }
            };
        let name = file.name.clone().unwrap_or(default_name);
        Self::bind(name, file, document, home, loaded.as_ref(), &[])
    }

    /// One scenario for each secret of a bare table. No secret is public in another's game.
    pub fn of_table(path: &Path, options: &TableOptions) -> Result<Vec<Self>, Error> {
        let mut stated = ScenarioFile::default();
        let data = &mut stated.data;
        (data.unit, data.time) =
            (options.unit.as_deref().map(Name::from), options.time.as_deref().map(Name::from));
        match options.snapshots.as_slice() {
            [] => data.path = Some(path.into()),
            later => data.snapshots = [&[path.into()], later].concat(),
        }
        let loaded = tables::read(data, Path::new(""), &options.read)?;
        let names = |names: &[String]| {
            names.iter().map(|name| spelled(name, &loaded.table)).collect::<Vec<_>>()
        };
        let mut secrets = names(&options.secrets);
        secrets.dedup();
        let (stem, path) =
            (table_stem(path), database_url(path).map_or(path.into(), PathBuf::from));
        let scenario = |secret: &Name| {
            let mut file = stated.clone();
            file.data.path = file.data.path.map(|_| path.clone());
            file.data.public = options.public.as_deref().map(names);
            file.secret.column = Some(secret.clone());
            let name =
                if secrets.len() > 1 { format!("{stem}-{secret}") } else { stem.to_string() };
            let document = Document { name: path.display().to_string(), text: String::new() };
            Self::bind(name, file, document, Home::Nowhere, Some(&loaded), &secrets)
        };
        secrets.iter().map(scenario).collect()
    }

    fn bind(
        name: String,
        mut file: ScenarioFile,
        document: Document,
        home: Home,
        source: Option<&Loaded>,
        also_private: &[Name],
    ) -> Result<Self, Error> {
        let flawed = |(key, cause): Flaw| document.error(key, cause);
        check_numbers(&file).map_err(flawed)?;
        source.inspect(|loaded| respell(&mut file, &loaded.table));
        let (data, private) =
            (&file.data, [file.secret.private().as_slice(), also_private].concat());
        let generator = data
            .generate
            .as_ref()
            .map(|spec| spec.compile(|column| secret::planted(&file.secret, column)));
        let generator =
            generator.transpose().map_err(|cause| document.error("data.generate", cause))?;
        let key = scenario_key();
        let table = match &generator {
            Some(generator) => generator.table(&mut key.rng()),
            None => source.map(|loaded| loaded.table.clone()),
        };
        let table = table.ok_or_else(|| document.error("data", "`data` gives no table"))?;
        let table = roles::with_unit(table, data.unit.as_ref()).map_err(flawed)?;
        if data.unit.as_ref().is_some_and(|unit| private.contains(unit)) {
            return Err(document
                .error("data.unit", "the column that says whose row it is cannot be the secret"));
        }
        let table = roles::with_time(table, data.time.as_ref()).map_err(flawed)?;
        let time = table.people().time().cloned();
        if time.as_ref().is_some_and(|time| private.contains(time)) {
            return Err(document.error("data.time", "the column of periods cannot be the secret"));
        }
        let stated =
            data.public.clone().map(|names| names.into_iter().chain(time).collect::<Vec<_>>());
        let public = roles::public(stated.as_deref(), &private, &table).map_err(flawed)?;
        let dates = source.map(|loaded| loaded.dates.clone()).unwrap_or_default();
        let ids =
            data.unit.as_ref().and_then(|it| table.column(it)).filter(|_| data.time.is_none());
        let unstated_time = ids.and_then(|ids| roles::likely_time(&table, ids, &dates)).cloned();
        if let Some(source) = source {
            refuse_doubts(source, |name| {
                public.iter().chain(&private).any(|used| &**used == name)
            })?;
        }
        let (secret, table) = file
            .secret
            .bind(table, |column| data.generate.as_ref()?.prior(column))
            .map_err(flawed)?;
        let workload =
            file.workload.clone().unwrap_or_else(|| default_workload(&table, &public, &secret));
        for (key, queries) in [("workload", &workload), ("published", &file.published)] {
            for (query, number) in queries.iter().zip(1..) {
                query.validate(&table).map_err(|error| {
                    document.error(key, format!("`{key}` query {number}: {error}"))
                })?;
            }
        }
        let rules = Arc::new(ChallengeRules {
            secret,
            public,
            knowledge: file.attacker.knowledge,
            plant: file.secret.plant,
            rows: data.rows,
            target: file.secret.target.clone(),
            auxiliary: file.attacker.auxiliary,
        });
        let sampler = ChallengeSampler::new(rules.clone(), table.clone(), key)
            .map_err(|error| document.error("secret", error))?;
        let mut notes = source.map(|loaded| notes(loaded, &table, &rules)).unwrap_or_default();
        notes.extend(unstated_time.iter().map(|name| format!(
    "the table looks like stacked periods, by `{name}`. Say so with --time (`data.time` in a scenario), or one \
     period cannot be taken from another. If it is not, say `none` there"
)));
        let table_hash = source.map(|loaded| loaded.hash.clone());
        let sampler = Arc::new(sampler);
        Ok(Self {
            name,
            notes,
            file,
            document,
            home,
            rules,
            table,
            table_hash,
            dates,
            unstated_time,
            workload,
            sampler,
            generator,
            backgrounds: Mutex::default(),
        })
    }

    /// The same scenario, with `plant` in place of its own.
    pub fn with_plant(&self, plant: Plant) -> Result<Self, Error> {
        let rules = Arc::new(ChallengeRules { plant, ..ChallengeRules::clone(&self.rules) });
        let sampler = ChallengeSampler::new(rules.clone(), self.table.clone(), scenario_key());
        Ok(Self {
            name: self.name.clone(),
            notes: self.notes.clone(),
            file: self.file.clone(),
            document: self.document.clone(),
            home: self.home.clone(),
            rules,
            table: self.table.clone(),
            table_hash: self.table_hash.clone(),
            dates: self.dates.clone(),
            unstated_time: self.unstated_time.clone(),
            workload: self.workload.clone(),
            sampler: sampler.map_err(|error| self.document.error("secret", error))?.into(),
            generator: self.generator.clone(),
            backgrounds: Mutex::default(),
        })
    }

    /// Under `privacy`, the text secrets whose list of values was read from an owner's table, not declared.
    pub fn assumed_public(&self, named: &NamedPolicy) -> Vec<&str> {
        let applies = self.is_real() && named.policy.privacy.is_some();
        let text = self.rules.secret.priors.iter().filter(|prior| prior.kind.scale().is_none());
        text.filter_map(|prior| prior.column.as_ref())
            .filter(|name| applies && self.file.secret.stated(name).values.is_none())
            .map(|name| &**name)
            .collect()
    }

    /// The analyst's queries in one game.
    pub fn workload_for(&self, spec: &GameSpec, rng: &mut Rng) -> Vec<Query> {
        let summaries = spec.defender.as_ref().map_or(0, |_| self.file.summaries.len());
        let most = spec.policy.budget.saturating_sub(summaries);
        self.file.workload.clone().unwrap_or_else(|| draw_workload(&self.table, spec, most, rng))
    }

    /// Whether the scenario has an `expect` block.
    pub fn has_expectations(&self) -> bool {
        !self.file.expect.is_empty()
    }

    /// Whether every game can have one person for its target. With new rows nobody is the target
    /// twice, and one person's real value is the same game over and over.
    pub fn can_aim(&self) -> bool {
        !self.is_made_afresh() && self.rules.plant != Plant::None
    }

    /// Whether the rows are an owner's, and so must not be shown or handed to outside agents.
    pub fn is_real(&self) -> bool {
        self.generator.is_none()
    }

    /// The numbers of the `fixed_queries` whose public filter matches none of an owner's rows.
    pub fn empty_tiles(&self, spec: &GameSpec) -> Vec<usize> {
        let is_empty = |tile: &Query| {
            let filter = spec.spell_out(tile.clone()).filter;
            spec.is_public_filter(&filter)
                && filter.rows(&self.table).is_ok_and(|rows| rows.is_empty())
        };
        let tiles = spec.policy.fixed_queries.iter().flatten().zip(1..);
        tiles
            .filter(|(tile, _)| self.is_real() && is_empty(tile))
            .map(|(_, number)| number)
            .collect()
    }

    /// What SQL would call the table: its file's stem, or else the scenario's name.
    pub fn table_name(&self) -> String {
        self.file
            .data
            .path
            .as_ref()
            .map_or_else(|| self.name.clone(), |path| table_stem(Path::new(path)))
    }

    /// The attacker that `run` uses unless it is told another.
    pub fn strategy(&self) -> &str {
        self.file.attacker.strategy.as_deref().unwrap_or("differencing")
    }

    /// A file in the scenario's folder, if it has one of that name.
    pub fn own_file(&self, relative: &str) -> Result<Option<Document>, Error> {
        self.home.file(relative)
    }

    pub fn max_advantage(&self) -> f64 {
        self.file.max_advantage.unwrap_or(0.1)
    }

    pub fn utility_tolerance(&self) -> f64 {
        self.file.utility_tolerance.unwrap_or(0.1)
    }

    /// Whether every game has new rows.
    pub fn is_made_afresh(&self) -> bool {
        self.file.data.generate.as_ref().is_some_and(|spec| !spec.once)
    }

    /// How many accounts the attacker holds.
    pub fn accounts(&self) -> u32 {
        self.file.attacker.accounts.unwrap_or(1)
    }

    /// Whether the analyst's questions are the scenario's own, and so the same in every game.
    pub fn has_workload(&self) -> bool {
        self.file.workload.is_some()
    }

    /// Generated rows, with their people, periods and flag.
    pub(crate) fn with_roles(&self, table: Table) -> Result<Table, Flaw> {
        let table = roles::with_unit(table, self.file.data.unit.as_ref())?;
        let table = roles::with_time(table, self.file.data.time.as_ref())?;
        let mut has = self.rules.secret.has().into_iter();
        has.try_fold(table, |table, it| {
            with_flag(table, it).map_err(|error| ("secret.has", error.0))
        })
    }

    /// The sampler for one game: the owner's table, or rows made afresh.
    pub fn sampler_for(&self, rng: &mut Rng) -> Result<Arc<ChallengeSampler>, Failure> {
        let Some(generator) = self.generator.as_ref().filter(|_| self.is_made_afresh()) else {
            return Ok(self.sampler.clone());
        };
        let table = generator
            .table(rng)
            .ok_or_else(|| Failure("the generated columns differ in length".into()))?;
        let table = self.with_roles(table).map_err(|(_, cause)| Failure(cause))?;
        let sampler = ChallengeSampler::new(self.rules.clone(), table, Key::from_seed(rng.word()));
        sampler.map(Arc::new).map_err(|error| Failure(format!("in the generated rows, {error}")))
    }
}

/// The sample and the auxiliary split belong to the scenario, so no game's seed moves them.
fn scenario_key() -> Key {
    Key::from_seed(0).derive("scenario")
}

fn locate(given: &Path) -> Result<(Document, Home, String), Error> {
    let path = if given.is_dir() { given.join(FILE_NAME) } else { given.into() };
    let name = given.to_string_lossy();
    if !path.exists() {
        if let Some(document) = built_in::scenario_file(&name, FILE_NAME) {
            return Ok((document, Home::BuiltIn(name.to_string()), name.into()));
        }
        if !given.exists() && given.extension().is_none() && given.components().count() == 1 {
            let known = built_in::scenarios();
            return Err(Error::Input(unknown(
                "scenario",
                &name,
                known.iter().map(|listed| listed.name.as_str()),
            )));
        }
    } else if !path.extension().is_some_and(|ending| {
        ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    }) {
        let advice =
            "this is not a scenario; for a table, use `check` or `init` with --secret COLUMN";
        return Err(Error::Input(format!("{name}: {advice}")));
    }
    let folder = path.parent().unwrap_or(Path::new("")).to_path_buf();
    let absolute = std::path::absolute(&path).map_err(Error::reading(&path))?;
    let label = if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME)) {
        absolute.parent().and_then(Path::file_name)
    } else {
        path.file_stem()
    };
    Ok((
        Document::read(&path)?,
        Home::Folder(folder),
        label.unwrap_or_default().to_string_lossy().into(),
    ))
}

fn check_numbers(file: &ScenarioFile) -> Result<(), Flaw> {
    let share = |value: Option<f64>| value.is_some_and(|value| !(0.0..1.0).contains(&value));
    let flaws = [
        (share(file.max_advantage), "max_advantage", "must be from 0 to below 1"),
        (share(Some(file.attacker.auxiliary)), "attacker.auxiliary", "must be from 0 to below 1"),
        (
            file.utility_tolerance.is_some_and(|value| !(0.0..f64::INFINITY).contains(&value)),
            "utility_tolerance",
            "must be 0 or more",
        ),
        (
            file.attacker.accounts.is_some_and(|it| !(1..=1_000_000).contains(&it)),
            "attacker.accounts",
            "must be from 1 to 1,000,000",
        ),
        (file.data.rows == Some(0), "data.rows", "must be 1 or more"),
        (file.workload.as_ref().is_some_and(Vec::is_empty), "workload", "needs at least one query"),
        (
            file.expect.iter().any(|expected| {
                expected.min_useful.is_some_and(|share| !(0.0..=1.0).contains(&share))
            }),
            "expect.min_useful",
            "must be from 0 to 1",
        ),
    ];
    flaws
        .into_iter()
        .find(|(present, ..)| *present)
        .map_or(Ok(()), |(_, key, cause)| Err((key, format!("`{key}` {cause}"))))
}

impl Scenario {
    /// The policy called `name`, or the scenario's own.
    pub fn policy(&self, name: Option<&str>) -> Result<NamedPolicy, Error> {
        match (name, &self.file.policy) {
            (Some(name), _) => NamedPolicy::find(name, &self.home, Path::new("")),
            (None, Some(PolicyChoice::Named(name))) => self.policy_named_in_file(name),
            (None, Some(PolicyChoice::Inline(policy))) => {
                let (policy, document) = (*policy.clone(), self.document.clone());
                Ok(NamedPolicy { name: "inline".into(), origin: Origin::Own, policy, document })
            }
            (None, None) => NamedPolicy::find(DEFAULT_POLICY, &Home::Nowhere, Path::new("")),
        }
    }

    /// A path in a scenario is relative to the scenario.
    pub fn policy_named_in_file(&self, name: &str) -> Result<NamedPolicy, Error> {
        let base = if let Home::Folder(folder) = &self.home { folder } else { Path::new("") };
        NamedPolicy::find(name, &self.home, base)
    }
}
