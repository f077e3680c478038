//! Who is exposed: a count for the summary, and the private `exposed.csv`.

use std::cmp::Reverse;
use std::collections::HashMap;

use spillcheck_protocol::Name;
use spillcheck_referee::Rate;
use spillcheck_scenario::{Error, Scenario};
use spillcheck_sources::spreadsheet_text;
use spillcheck_table::Value;

use super::attack::Attack;
use super::summary::Exposed;
use crate::Progress;
use crate::runner::{Leak, Totals, VictimSearch, severity};
use crate::store::Folder;

const FILE: &str = "exposed.csv";
/// So many of a beaten group are tried for certain.
const MOST_SUSPECTS: usize = 50;

/// And so many of those whom the attacker expects to beat.
const MOST_SUSPECTED: usize = 5000;
/// Below this advantage, a leak may rest on a few people.
const RARE: f64 = 0.2;

/// The exposed people of every policy.
#[derive(Default)]
pub(super) struct ExposedList {
    /// The columns that say who someone is, over all scenarios.
    columns: Vec<Name>,
    lines: Vec<([String; 6], HashMap<Name, Value>)>,
}

impl Exposed {
    pub(super) fn nobody(scenario: &Scenario, exact: bool) -> Self {
        let table = &scenario.table;
        Self { people: 0, of: table.people().count(table.live(), usize::MAX), exact }
    }
}

impl ExposedList {
    /// Counts and lists the people that the strongest attack works on. `None` if nothing leaks.
    pub fn count(
        &mut self,
        attacks: &[Attack],
        search: &VictimSearch,
        trials: Option<u64>,
        progress: &dyn Progress,
    ) -> Result<Option<Exposed>, Error> {
        // Of equals, a proof settles a person in the fewest games, and a short attack is quickest.
        let leaks = attacks.iter().filter_map(|attack| Some((attack.leak()?, attack)));
        let strongest = leaks.max_by(|((a, own), _), ((b, other), _)| {
            let ease = |it: &Totals| (it.tally.certain, Reverse(it.requests));
            severity(&a.assessment, &b.assessment).then(ease(own).cmp(&ease(other)))
        });
        let Some(((leak, _), attack)) = &strongest else { return Ok(None) };
        let (setup, scenario) = (leak.series.setup, leak.series.setup.scenario);
        let victims = leak.series.victims.map(|it| it.among(&scenario.sampler, &setup.spec));
        let targets = victims.as_ref().map_or(scenario.sampler.candidates(), |it| it.len().max(1));
        progress.begin("counting the exposed", 0);
        // A sample of a large table would miss the few who are exposed.
        let is_rare = victims.is_some() || leak.assessment.advantage < RARE;
        let mut suspects =
            if is_rare { search.people(&attack.series, attack.totals)? } else { Vec::new() };
        suspects.extend(victims.iter().flat_map(|it| it.iter().take(MOST_SUSPECTS)));
        suspects.extend(search.suspected(&attack.series).into_iter().take(MOST_SUSPECTED));
        suspects.sort_unstable();
        suspects.dedup();
        let census = leak.census(
            &suspects,
            is_rare.then(|| search.resampler()).flatten(),
            trials,
            progress,
        )?;
        let of = Exposed::nobody(scenario, false).of;
        let (people, exact) = match census.filter(|census| !census.found.is_empty()) {
            Some(census) => {
                census.found.iter().for_each(|&(person, wins)| self.add(leak, person, wins));
                // The attack may work on some who cannot be a target, and were not tried.
                (census.estimate, census.is_complete && scenario.sampler.candidates() == of)
            }
            None => {
                let beaten =
                    (leak.assessment.advantage_ci[0].max(0.0) * targets as f64).round() as usize;
                (beaten.max(1).min(targets), false)
            }
        };
        Ok(Some(Exposed { people, of, exact }))
    }

    pub fn add(&mut self, leak: &Leak, person: usize, wins: Rate) {
        let (setup, table) = (leak.series.setup, &leak.series.setup.scenario.table);
        let Some(row) = table.people().rows_of(person).next() else { return };
        let mut cells = HashMap::new();
        for name in table.people().unit().into_iter().chain(&setup.scenario.rules.public) {
            self.columns.extend((!self.columns.contains(name)).then(|| name.clone()));
            cells.extend(table.column(name).map(|column| (name.clone(), column.value(row))));
        }
        let names = [&setup.scenario.name, &setup.policy.name, leak.series.players.attacker.name()];
        let [scenario, policy, attacker] = names.map(spreadsheet_text);
        let [won, games, row] = [wins.right, wins.games, row as u64 + 1].map(|it| it.to_string());
        self.lines.push(([scenario, policy, attacker, won, games, row], cells));
    }

    /// With nobody to list, or under `no_evidence`, an earlier run's list is removed.
    pub fn write(&self, folder: &Folder, no_evidence: bool) -> Result<(), Error> {
        let path = folder.path.join(FILE);
        if !no_evidence && !self.lines.is_empty() {
            return folder.write(FILE, &self.to_csv().map_err(Error::writing(&path))?);
        }
        if path.exists() {
            std::fs::remove_file(&path).map_err(Error::writing(&path))?;
        }
        Ok(())
    }

    fn to_csv(&self) -> std::io::Result<Vec<u8>> {
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(vec![]);
        let own = ["scenario", "policy", "attacker", "wins", "games", "row"].into_iter();
        writer.write_record(
            own.chain(self.columns.iter().map(|name| &**name)).map(spreadsheet_text),
        )?;
        for (own, cells) in &self.lines {
            let cell = |name| match cells.get(name) {
                Some(Value::Text(text)) => spreadsheet_text(text),
                other => other.map(Value::label).unwrap_or_default(),
            };
            writer.write_record(own.iter().cloned().chain(self.columns.iter().map(cell)))?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}
