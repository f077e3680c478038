//! Writes a scenario and a policy for an owner to edit. Neither holds a cell of the table.

use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use spillcheck_protocol::{Name, Support};
use spillcheck_table::Column;

use crate::folder::slug;
use crate::scenario::roles::is_repeating_identifier;
use crate::yaml::flow;
use crate::{Error, Scenario, TableOptions};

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

/// `out` defaults to a folder named after the table. No file is overwritten.
pub fn init(table: &Path, options: &TableOptions, out: Option<&Path>) -> Result<Proposal, Error> {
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
    let policies = out.join("policies");
    std::fs::create_dir_all(&policies).map_err(Error::reading(&policies))?;
    let columns: Vec<_> =
        scenario.table.columns().iter().map(|column| propose(column, scenario)).collect();
    let text = scenario_text(scenario, &relative(table, &out)?, &columns);
    std::fs::write(&scenario_path, text).map_err(Error::writing(&scenario_path))?;
    std::fs::write(&policy_path, policy_text(scenario)).map_err(Error::writing(&policy_path))?;
    let (rows, notes) = (scenario.table.height(), scenario.notes.clone());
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
    let shape =
        format!("{}, {} distinct, {missing} missing", column.kind().name(), column.domain().len());
    ProposedColumn { name: name.clone(), role, shape }
}

fn scenario_text(scenario: &Scenario, table: &Path, columns: &[ProposedColumn]) -> String {
    let (rules, data) = (&scenario.rules, &scenario.file.data);
    let quote = |text: &str| flow(&json!(text));
    let public = columns.iter().filter(|column| rules.public.contains(&column.name));
    let public: String = public
        .map(|column| format!("\n    - {}  # {}", quote(&column.name), column.shape))
        .collect();
    let perhaps = columns
        .iter()
        .find(|column| column.role.contains("perhaps"))
        .map_or("COLUMN".into(), |column| quote(&column.name));
    let prior = &rules.secret.priors[0];
    let support = match &prior.support {
        Support::Range(low, high) => format!(
            "  # The secret is drawn from this range, and the attacker is told it.\n  range: [{}, {}]\n  \
             # A guess this close wins.\n  tolerance: {}\n",
            prior.kind.value(*low),
            prior.kind.value(*high),
            prior.tolerance.trimmed()
        ),
        Support::Listed(_) => "  # The secret is drawn from the column's own values. To list others:\n  # values: [a, b]\n".into(),
    };
    format!(
        include_str!("templates/scenario.txt"),
        name = quote(&scenario.name),
        path = quote(&table.to_string_lossy()),
        unit = data
            .unit
            .as_ref()
            .map_or(format!("# unit: {perhaps}"), |unit| format!("unit: {}", quote(unit))),
        text = if data.text.is_empty() {
            String::new()
        } else {
            format!("  text: {}\n", flow(&json!(data.text)))
        },
        public = if public.is_empty() { " []".into() } else { public },
        column = quote(prior.column.as_deref().unwrap_or_default()),
        support = support,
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
    format!(include_str!("templates/policy.txt"), fields = fields)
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
