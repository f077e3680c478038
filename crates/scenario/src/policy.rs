//! Finds a policy by name, and fits it to a scenario.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_protocol::{GameSpec, Name, Policy, QueryType, Secret, unknown};
use spillcheck_table::Table;

use crate::{Document, Error, Home, built_in, fit};

#[derive(Clone, Debug)]
pub struct NamedPolicy {
    pub name: String,
    pub origin: Origin,
    pub policy: Policy,
    pub document: Document,
}

/// Whose policy a verdict is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A model of a common or published rule, which may not be the owner's.
    Preset,
    /// One that comes with a built-in scenario.
    BuiltIn,
    Own,
}

fn known(home: &Home) -> Vec<String> {
    let mut names: Vec<_> = match home {
        Home::BuiltIn(scenario) => built_in::scenario_policies(scenario).collect(),
        Home::Folder(folder) => {
            let files = std::fs::read_dir(folder.join("policies")).into_iter().flatten().flatten();
            files.filter_map(|file| Some(file.path().file_stem()?.to_str()?.into())).collect()
        }
        Home::Nowhere => Vec::new(),
    };
    names.sort();
    names.extend(built_in::presets().into_iter().map(|preset| preset.name));
    names
}

impl NamedPolicy {
    /// Looks in the scenario's `policies/`, then among the presets, then for a file under `base`.
    pub fn find(name: &str, home: &Home, base: &Path) -> Result<NamedPolicy, Error> {
        let file_names = [name.to_string(), format!("{name}.yaml"), format!("{name}.yml")];
        let own = file_names
            .iter()
            .find_map(|file| home.file(&format!("policies/{file}")).transpose())
            .transpose()?;
        let beside = own.map(|found| {
            (found, if let Home::BuiltIn(_) = home { Origin::BuiltIn } else { Origin::Own })
        });
        let path = base.join(name);
        let is_path = path.is_file() || path.extension().is_some() || name.contains('/');
        let (document, origin) =
            match beside.or_else(|| Some((built_in::preset(name)?, Origin::Preset))) {
                Some(found) => found,
                None if is_path => (Document::read(&path)?, Origin::Own),
                None => {
                    return Err(Error::Input(unknown(
                        "policy",
                        name,
                        known(home).iter().map(String::as_str),
                    )));
                }
            };
        let name = if is_path {
            path.file_stem().unwrap_or_default().to_string_lossy().into()
        } else {
            name.into()
        };
        Ok(NamedPolicy { name, origin, policy: document.parse()?, document })
    }

    /// A policy made from this one.
    pub fn variant(&self, name: &str, policy: Policy) -> Self {
        Self { name: name.into(), origin: Origin::Own, policy, document: self.document.clone() }
    }

    /// The spec of a game under this policy, once every key is known to make sense for the table.
    /// `complete` adds who else is in the game.
    pub fn spec(
        &self,
        secret: &Secret,
        table: &Table,
        public: &[Name],
        complete: impl FnOnce(GameSpec) -> GameSpec,
    ) -> Result<GameSpec, Error> {
        let mut policy = self.policy.clone();
        if self.origin == Origin::Preset && policy.filter_fields.is_none() {
            // A preset is a rule for any table. Where it cannot total a secret column, counting by
            // that column is the only use it has, and a game without it would test nothing.
            let totals = [QueryType::Sum, QueryType::Mean]
                .iter()
                .any(|query_type| policy.allows(*query_type));
            let counted = secret.priors.iter().filter(|prior| {
                secret.has().is_none() && (!totals || prior.kind.scale().is_none())
            });
            policy.filter_fields = Some(
                public
                    .iter()
                    .cloned()
                    .chain(counted.filter_map(|prior| prior.column.clone()))
                    .chain(secret.carriers().into_iter().cloned())
                    .collect(),
            );
        }
        let spec = complete(GameSpec::new(policy, secret.clone(), table, public));
        spec.flaw()
            .or_else(|| fit::flaw(&spec, table))
            .map_or(Ok(spec), |(key, cause)| Err(self.document.error(key, cause)))
    }
}
