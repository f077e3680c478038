//! Runs the search on made-up games.

use std::sync::Arc;

use spillcheck_attacks::search::{Attack, ShadowSettings, search};
use spillcheck_host::PolicySimulator;
use spillcheck_host::simulate_guards;
use spillcheck_inference::Key;
use spillcheck_protocol::{Briefing, Failure};
use spillcheck_referee::{ChallengeSampler, Plant};
use spillcheck_scenario::Error;

use crate::Player;
use crate::setup::GameSetup;

/// Made-up games for each stage of the short search in a check, and the targets that it learns from.
pub(crate) const SHORT_WORLDS: usize = 240;

pub(crate) const SHORT_TARGETS: u64 = 12;

/// A short search visits about this many rows a query, in all.
const SHORT_ROWS: usize = 4_000_000;

impl Player {
    /// This player, ready for a setup, or why it cannot play there. The search does its searching.
    pub(crate) fn ready(
        &self,
        setup: &GameSetup,
        briefing: &Briefing,
        seed: u64,
    ) -> Result<Result<Self, String>, Error> {
        Ok(match (self.obstacle(briefing), self) {
            (Some(reason), _) => Err(reason),
            (None, Self::Search) => match short_search(setup, seed) {
                Err(Error::Input(reason)) => Err(reason),
                found => Ok(Self::Found(Arc::new(found?))),
            },
            (None, Self::Unprepared(it)) => {
                (it.prepare)(briefing, simulate_guards).map(Self::Custom)
            }
            (None, player) => Ok(player.clone()),
        })
    }
}

/// One attack for any target, found quickly enough for every check to include it.
fn short_search(setup: &GameSetup, seed: u64) -> Result<Attack, Error> {
    let worlds = (SHORT_ROWS / setup.scenario.table.height().max(1)).clamp(16, SHORT_WORLDS);
    discover(
        setup,
        None,
        SHORT_TARGETS.min(worlds as u64 / 4),
        worlds,
        Key::from_seed(seed).derive("short search"),
    )
}

/// The search is handed briefings and a simulator, and so sees no private cell of any game.
pub(crate) fn discover(
    setup: &GameSetup,
    aimed: Option<&Arc<ChallengeSampler>>,
    briefings: u64,
    worlds: usize,
    key: Key,
) -> Result<Attack, Error> {
    let (seed, rules) = (key.derive("briefings").rng().word(), &setup.scenario.rules);
    let briefings = (0..briefings)
        .map(|game| setup.sample_by(aimed, seed, game)?.briefing())
        .collect::<Result<Vec<_>, Failure>>()?;
    let setting = ShadowSettings { rows: rules.rows, redraws_all: rules.plant == Plant::All };
    let (spec, published) = (setup.spec.clone(), setup.scenario.file.published.clone());
    search(&briefings, setting, &PolicySimulator { terms: spec, published }, worlds, key)
        .ok_or_else(|| Error::Input("the search can write no query that this policy allows".into()))
}
