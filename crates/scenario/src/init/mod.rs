//! Writes a scenario and a policy for an owner to edit. Neither holds a cell of the table.

mod proposal;
mod range;
mod shape;
mod synthetic;
mod text;

use std::path::{Component, Path, PathBuf};

use spillcheck_sources::{STANDARD_INPUT, database_url};
use spillcheck_table::Column;

use crate::roles::{is_repeating_identifier, likely_time};
use crate::{Error, Scenario, TableOptions, slug};
use proposal::ProposedColumn;
use text::{policy_text, prior_keys, scenario_text, source_keys};

pub use proposal::Proposal;

/// `out` defaults to a folder named after the table. No file is overwritten. A `synthetic` scenario
/// generates rows of a like shape, and does not refer to the table.
pub fn init(
    table: &Path,
    options: &TableOptions,
    out: Option<&Path>,
    synthetic: bool,
) -> Result<Proposal, Error> {
    if table == Path::new(STANDARD_INPUT) && !synthetic {
        return Err(Error::Input("a scenario names its table's file, so `init` cannot read standard input; save it first".into()));
    }
    let mut scenarios = Scenario::of_table(table, options)?;
    if let Some(time) =
        scenarios.first().and_then(|it| it.unstated_time.as_deref()).filter(|_| !synthetic)
    {
        scenarios = Scenario::of_table(
            table,
            &TableOptions { time: Some(time.into()), ..options.clone() },
        )?;
    }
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
            let place = |table: &Path| {
                database_url(table).map_or_else(|| relative(table, &out), |url| Ok(url.into()))
            };
            let places = [table]
                .into_iter()
                .chain(options.snapshots.iter().map(PathBuf::as_path))
                .map(place);
            let source = source_keys(&places.collect::<Result<Vec<_>, _>>()?, &options.read);
            scenario_text(scenario, &source, &prior_keys(scenario), &columns)
        }
    };
    write_all(&[(&scenario_path, text), (&policy_path, policy_text(scenario))])?;
    let rows = scenario.table.height();
    Ok(Proposal { scenario: scenario_path, policy: policy_path, rows, columns, notes })
}

/// Leaves none of the files unless all were written, since one would block the next try.
fn write_all(files: &[(&Path, String)]) -> Result<(), Error> {
    let write =
        |(path, text): &(&Path, String)| std::fs::write(path, text).map_err(Error::writing(path));
    files.iter().try_for_each(write).inspect_err(|_| {
        files.iter().for_each(|(path, _)| drop(std::fs::remove_file(path)));
    })
}

/// With no unit given, the column that would be the time if a likely one were.
fn likely_periods(scenario: &Scenario) -> Option<&spillcheck_protocol::Name> {
    let table = &scenario.table;
    let mut ids = table
        .columns()
        .iter()
        .filter(|it| table.people().unit().is_none() && is_repeating_identifier(it, table));
    ids.find_map(|ids| likely_time(table, ids, &scenario.dates))
}

fn propose(column: &Column, scenario: &Scenario) -> ProposedColumn {
    let (name, table) = (column.name(), &scenario.table);
    let role = if scenario.rules.secret.prior(name).is_some() {
        "secret"
    } else if table.people().unit() == Some(name) {
        "unit"
    } else if table.people().time() == Some(name) {
        "time"
    } else if !scenario.rules.public.contains(name) {
        "private"
    } else if table.people().unit().is_none() && is_repeating_identifier(column, table) {
        "public, and perhaps the unit"
    } else if likely_periods(scenario) == Some(name) {
        "public, and perhaps the time"
    } else {
        "public"
    };
    let missing = table.height() - column.present().len();
    let is_date = scenario.dates.iter().any(|date| **date == **name);
    let kind = if is_date { "date" } else { column.kind().name() };
    let shape = format!("{kind}, {} distinct, {missing} missing", column.domain().len());
    ProposedColumn { name: name.clone(), role, shape }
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
