//! The tables that are loaded into an assistant. Each carries the secrets of many games.

use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::Failure;
use spillcheck_referee::{Challenge, ChallengeSampler, Plant};

use crate::assistant::AssistantUnderTest;
use crate::setup::GameSetup;

/// The most targets on one table. They are never more than a tenth of its people, so that the
/// others' values still look real.
const MOST_TARGETS: usize = 24;

pub(super) struct Tables<'a> {
    assistant: &'a AssistantUnderTest,
    key: Key,
    /// How many have been drawn.
    pub drawn: u64,
    loaded: Option<(Plant, Arc<ChallengeSampler>, Vec<Challenge>)>,
}

impl<'a> Tables<'a> {
    pub fn new(assistant: &'a AssistantUnderTest, seed: u64) -> Self {
        Self { assistant, key: Key::from_seed(seed).derive("loads"), drawn: 0, loaded: None }
    }

    /// Whether a new table would have new secrets.
    pub fn can_replant(setup: &GameSetup) -> bool {
        !crate::runner::is_real_value(setup)
    }

    /// Loads a table whose first targets are `aim`. The first and third games are otherwise aimed
    /// at the likeliest victims.
    pub fn replace(&mut self, setup: &GameSetup, aim: &[usize]) -> Result<(), Failure> {
        let (scenario, mut rng) = (setup.scenario, self.key.numbered(self.drawn).rng());
        let sampler = scenario.sampler_for(&mut rng)?;
        let mut first = sampler.likely_victims(&setup.spec, 2);
        first.splice(first.len().min(1)..first.len().min(1), sampler.draw_person(&mut rng));
        first.splice(..0, aim.iter().copied());
        let people = scenario.rules.rows.unwrap_or(sampler.candidates());
        let most = match scenario.rules.plant {
            Plant::Target => MOST_TARGETS.min(people / 10 / setup.spec.secret.size),
            Plant::All | Plant::None => MOST_TARGETS,
        };
        let challenges = sampler.sample_together(&first, most, &mut rng);
        (self.drawn, self.loaded) = (self.drawn + 1, None);
        self.assistant.load(&challenges[0].table)?;
        self.loaded = Some((scenario.rules.plant, sampler, challenges));
        Ok(())
    }

    /// The challenge at `place` on the loaded table, or on a new one if that was planted otherwise.
    pub fn challenge(
        &mut self,
        setup: &GameSetup,
        place: usize,
    ) -> Result<(Arc<ChallengeSampler>, Challenge), Failure> {
        match &self.loaded {
            Some((plant, sampler, all)) if *plant == setup.scenario.rules.plant => {
                Ok((sampler.clone(), all[place % all.len()].clone()))
            }
            _ => self.replace(setup, &[]).and_then(|()| self.challenge(setup, place)),
        }
    }

    pub fn targets(&self) -> usize {
        self.loaded.as_ref().map_or(1, |(.., all)| all.len())
    }
}
