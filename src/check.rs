//! Many games, and a verdict on each policy.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;
use spillcheck_game::{self as game, NamedPolicy, Shard};

use crate::assistant::{self, Assistant};
use crate::attacker::Attacker;
use crate::error::Error;
use crate::findings::Findings;
use crate::options::Options;
use crate::output::Output;
use crate::report::model::cases;
use crate::report::render::junit;
use crate::report::text::{Text, printable};
use crate::report::words::count;
use crate::scenario::Scenario;
use crate::system::{self, System};

/// Plays many games for each scenario, policy and attacker, and gives a verdict on each policy.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Check {
    /// Files, presets, or names in the scenario's `policies/`. Default: the scenario's.
    pub policies: Vec<String>,
    /// Default: every built-in attacker that applies.
    pub attackers: Vec<Attacker>,
    /// Answers in place of the built-in defences.
    pub system: Option<System>,
    /// Answers in place of the built-in defences, in free text.
    pub assistant: Option<Assistant>,
    /// Games for each attacker. Default: as many as it takes to settle the verdict.
    pub trials: Option<u64>,
    /// Where to write `report.html`, `summary.json` and `evidence/`. Default: nothing is written.
    pub out: Option<PathBuf>,
    /// Writes no winning game, and so no real row.
    pub no_evidence: bool,
    /// Takes up the finished games of an earlier check in `out`, and its seed.
    pub resume: bool,
    /// The seed, threads, agents and so on.
    pub options: Options,
}

/// What [`Check::test`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tests {
    /// Whether every expectation was met.
    pub passed: bool,
    /// Whether every game was played to its end.
    pub is_finished: bool,
    /// What `spillcheck test` prints.
    pub output: Output,
    tested: Vec<game::Tested>,
}

type Pairs<'a> = Vec<(&'a game::Scenario, NamedPolicy)>;

impl Check {
    /// Plays the games.
    pub fn run(self, scenarios: &[Scenario]) -> Result<Findings, Error> {
        let (check, pairs, notes) = self.prepare(scenarios)?;
        let found = self.options.watch(|progress| check.run(pairs, progress))?;
        Findings::new(found, notes, self.out.as_deref(), self.options.show_private)
    }

    /// The most requests that [`run`](Self::run) would send to assistants, models and systems.
    /// Nothing is sent or written.
    pub fn dry_run(self, scenarios: &[Scenario]) -> Result<Output, Error> {
        let (check, pairs, _) = self.prepare(scenarios)?;
        let (requests, mut text) = (check.most_requests(pairs)?, Text::default());
        text.line(match requests {
            Some(most) => format!("At most {} requests would be sent. None was.", count(most)),
            None => "Only --max-requests bounds the requests to a system. None was sent.".into(),
        });
        Output::new(text, json!({"version": 1, "requests": requests}))
    }

    /// Plays one share of the games into `out`. A later run with `resume` gives the verdict.
    pub fn run_shard(self, scenarios: &[Scenario], shard: Shard) -> Result<Output, Error> {
        let (Some(out), Some(_)) = (&self.out, self.options.seed) else {
            return Err(Error::Input("a shard needs `out` and `seed`".into()));
        };
        let (check, pairs, _) = self.prepare(scenarios)?;
        Output::of_shard(self.options.watch(|it| check.run_shard(pairs, shard, it))?, out)
    }

    /// Holds scenarios to their `expect` blocks, which choose the policies and attackers. A folder
    /// that is not itself a scenario is searched for them. Nothing is written.
    pub fn test(self, paths: &[impl AsRef<Path>]) -> Result<Tests, Error> {
        let (seed, mut tested) = (self.options.seed(None)?, Vec::new());
        for given in paths.iter().map(AsRef::as_ref) {
            let is_searched =
                given.is_dir() && (given == "." || !given.join("scenario.yaml").exists());
            for path in if is_searched { game::find_scenarios(given)? } else { vec![given.into()] }
            {
                let scenario = [Scenario::load(&path)?];
                let message = format!("{} has no `expect` block", path.display());
                match (scenario[0].0.has_expectations(), is_searched) {
                    (true, _) => {}
                    (false, true) => self.options.warn(&message),
                    (false, false) => return Err(Error::Input(message)),
                }
                let system = system::open(&self.system, &scenario, &self.options)?;
                let check = game::Check { system, ..self.options.check(seed, self.trials)? };
                tested.extend(self.options.watch(|progress| check.test(&scenario[0].0, progress))?);
            }
        }
        if tested.is_empty() {
            return Err(Error::Input("found no scenario.yaml with an `expect` block".into()));
        }
        let json = json!({"version": 1, "seed": seed, "results": tested});
        Ok(Tests {
            passed: tested.iter().all(|test| test.passed),
            is_finished: tested.iter().all(|test| test.errors == 0),
            output: Output::new(cases::expectations(&tested, seed), json)?,
            tested,
        })
    }

    /// The seed that `resume` would take up, if it is set and there is one.
    pub fn resumed_seed(&self) -> Option<u64> {
        game::stored_seed(self.out.as_deref().filter(|_| self.resume)?)
    }

    fn prepare<'a>(
        &self,
        scenarios: &'a [Scenario],
    ) -> Result<(game::Check, Pairs<'a>, Vec<String>), Error> {
        // With nothing to attack, no leak would be found.
        if scenarios.is_empty() {
            return Err(Error::Input("there is no scenario or secret to check".into()));
        }
        let names = self.policies.iter().map(|name| Some(name.as_str())).pad_using(1, |_| None);
        let pairs = scenarios.iter().cartesian_product(names);
        let pairs = pairs.map(|(it, name)| it.0.policy(name).map(|policy| (&*it.0, policy)));
        let pairs: Pairs = pairs.try_collect()?;
        let assumed = pairs.iter().flat_map(|(it, policy)| it.assumed_public(policy)).map(|name| {
            format!("the list of values of `{name}` was read from the table and is assumed public: `privacy` does not hide that a value occurs. Declare the list in `secret.values`")
        });
        let notes = scenarios.iter().flat_map(|it| it.0.notes.clone()).chain(assumed);
        let notes = notes.chain(pairs.iter().flat_map(|(it, policy)| it.policy_warnings(policy)));
        let notes = notes.sorted().dedup().map(|note| printable(&note)).collect_vec();
        notes.iter().for_each(|note| self.options.warn(note));
        let seed = self.options.seed(self.out.as_deref().filter(|_| self.resume))?;
        let check = game::Check {
            attackers: self.attackers.iter().map(|it| it.0.clone()).collect(),
            system: system::open(&self.system, scenarios, &self.options)?,
            agents: assistant::agents((&self.assistant, &self.system), scenarios, &self.options)?,
            out: self.out.clone(),
            no_evidence: self.no_evidence,
            resume: self.resume,
            ..self.options.check(seed, self.trials)?
        };
        Ok((check, pairs, notes))
    }
}

impl Tests {
    /// Writes JUnit XML, with a case for each expectation.
    pub fn write_junit(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(junit::write(path.as_ref(), cases::of_expectations(&self.tested))?)
    }
}
