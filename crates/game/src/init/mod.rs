//! Writes a scenario and a policy for an owner to edit. Neither holds a cell of the table.

mod outline;
mod range;
mod synthetic;

use std::fmt::Display;
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use spillcheck_protocol::{Name, Support};
use spillcheck_table::{Column, Decimal};

use crate::folder::slug;
use crate::scenario::roles::is_repeating_identifier;
use crate::yaml::flow;
use crate::{Error, ReadOptions, Scenario, TableOptions, database_url};

/// What `init` wrote.
#[derive(Serialize)]
pub struct Proposal {
    pub scenario: PathBuf,
    pub policy: PathBuf,
    pub rows: usize,
    pub columns: Vec<ProposedColumn>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct ProposedColumn {
    pub name: Name,
    pub role: &'static str,
    /// Its type, and how many distinct and missing cells it has.
    pub shape: String,
}

/// `out` defaults to a folder named after the table. No file is overwritten. A `synthetic` scenario
/// generates rows of a like shape, and does not refer to the table.
pub fn init(
    table: &Path,
    options: &TableOptions,
    out: Option<&Path>,
    synthetic: bool,
) -> Result<Proposal, Error> {
    let scenarios = Scenario::of_table(table, options)?;
    let [scenario] = scenarios.as_slice() else {
        return Err(Error::Input("`init` takes one --secret".into()));
    };
    let out = out.map_or_else(|| slug(&scenario.name).into(), Path::to_path_buf);
    let (scenario_path, policy_path) =
        (out.join("scenario.yaml"), out.join("policies/current.yaml"));
    if let Some(path) =
        [&scenario_path, &policy_path].into_iter().find(|path| path.symlink_metadata().is_ok())
    {
        return Err(Error::Input(format!(
            "{} already exists; choose another --out",
            path.display()
        )));
    }
    let made_up = synthetic.then(|| synthetic::like(scenario)).transpose()?;
    let policies = out.join("policies");
    std::fs::create_dir_all(&policies).map_err(Error::reading(&policies))?;
    let columns: Vec<_> =
        scenario.table.columns().iter().map(|column| propose(column, scenario)).collect();
    let mut notes = scenario.notes.clone();
    let text = match made_up {
        Some((text, more)) => {
            notes.extend(more);
            text
        }
        None => {
            let place = match database_url(table) {
                Some(url) => url.into(),
                None => relative(table, &out)?,
            };
            let source = source_keys(&place, &options.read);
            scenario_text(scenario, &source, &prior_keys(scenario), &columns)
        }
    };
    std::fs::write(&scenario_path, text).map_err(Error::writing(&scenario_path))?;
    std::fs::write(&policy_path, policy_text(scenario)).map_err(Error::writing(&policy_path))?;
    let rows = scenario.table.height();
    Ok(Proposal { scenario: scenario_path, policy: policy_path, rows, columns, notes })
}

fn propose(column: &Column, scenario: &Scenario) -> ProposedColumn {
    let (name, table) = (column.name(), &scenario.table);
    let role = if scenario.rules.secret.prior(name).is_some() {
        "secret"
    } else if table.people().unit() == Some(name) {
        "unit"
    } else if !scenario.rules.public.contains(name) {
        "private"
    } else if table.people().unit().is_none() && is_repeating_identifier(column, table) {
        "public, and perhaps the unit"
    } else {
        "public"
    };
    let missing = table.height() - column.present().len();
    let is_date = scenario.dates.iter().any(|date| **date == **name);
    let kind = if is_date { "date" } else { column.kind().name() };
    let shape = format!("{kind}, {} distinct, {missing} missing", column.domain().len());
    ProposedColumn { name: name.clone(), role, shape }
}

fn quote(text: &str) -> String {
    flow(&json!(text))
}

/// The keys under `data` that say where the table is and how to read it.
fn source_keys(table: &Path, options: &ReadOptions) -> String {
    let remark = database_url(table)
        .map_or("Relative to this file", |_| "The password is read from PGPASSWORD");
    let mut text = format!("  # {remark}.\n  path: {}\n", quote(&table.to_string_lossy()));
    for (key, value) in json!(options).as_object().into_iter().flatten() {
        if ![json!(null), json!([]), json!(false)].contains(value) {
            text += &format!("  {key}: {}\n", flow(value));
        }
    }
    text
}

fn prior_keys(scenario: &Scenario) -> String {
    let prior = &scenario.rules.secret.priors[0];
    match &prior.support {
        Support::Range(low, high) => {
            range_keys(prior.kind.value(*low), prior.kind.value(*high), prior.tolerance)
        }
        Support::Listed(_) => LISTED_KEYS.into(),
    }
}

const LISTED_KEYS: &str =
    "  # The secret is drawn from the column's own values. To list others:\n  # values: [a, b]\n";

fn range_keys(low: impl Display, high: impl Display, tolerance: Decimal) -> String {
    format!(
        "  # The secret is drawn from this range, and the attacker is told it.\n  range: [{low}, {high}]\n  \
         # A guess this close wins.\n  tolerance: {}\n",
        tolerance.trimmed()
    )
}

/// `described` are the columns whose shape a comment may give.
fn scenario_text(
    scenario: &Scenario,
    source: &str,
    prior: &str,
    described: &[ProposedColumn],
) -> String {
    let entry = |name: &Name| {
        let column = described.iter().find(|column| column.name == *name);
        let comment = column.map(|column| format!("  # {}", column.shape)).unwrap_or_default();
        format!("\n    - {}{comment}", quote(name))
    };
    let public: String = scenario.rules.public.iter().map(entry).collect();
    let perhaps = described
        .iter()
        .find(|column| column.role.contains("perhaps"))
        .map_or("COLUMN".into(), |column| quote(&column.name));
    let unit = scenario.file.data.unit.as_ref();
    format!(
        include_str!("../templates/scenario.txt"),
        name = quote(&scenario.name),
        source = source,
        unit = unit.map_or(format!("# unit: {perhaps}"), |unit| format!("unit: {}", quote(unit))),
        public = if public.is_empty() { " []".into() } else { public },
        column = quote(scenario.rules.secret.priors[0].column.as_deref().unwrap_or_default()),
        prior = prior,
    )
}

fn policy_text(scenario: &Scenario) -> String {
    let (rules, prior) = (&scenario.rules, &scenario.rules.secret.priors[0]);
    let fields = match prior.kind.scale() {
        Some(_) => "# filter_fields: []  # default: the public columns".into(),
        None => {
            let fields: Vec<_> = rules.public.iter().chain(&prior.column).collect();
            format!(
                "# A text column has no sum, so analysts count by it.\nfilter_fields: {}",
                flow(&json!(fields))
            )
        }
    };
    format!(include_str!("../templates/policy.txt"), fields = fields)
}

/// The path of `file` as seen from `folder`.
fn relative(file: &Path, folder: &Path) -> Result<PathBuf, Error> {
    let file = file.canonicalize().map_err(Error::reading(file))?;
    let folder = folder.canonicalize().map_err(Error::reading(folder))?;
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared <= 1 {
        return Ok(file);
    }
    Ok(folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(file.components().skip(shared))
        .collect())
}
