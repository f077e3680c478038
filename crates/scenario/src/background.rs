//! What a scenario's attackers know of its population.

use std::sync::{Arc, PoisonError};

use spillcheck_inference::Key;
use spillcheck_protocol::{Background, ColumnModel, GameSpec};
use spillcheck_referee::Plant;
use spillcheck_table::Table;

use crate::Scenario;
use crate::file::BackgroundChoice;

const POPULATION: usize = 4000;

impl Scenario {
    /// `spec`, with the background on each private column that its policy lets a query touch.
    pub fn with_background(&self, spec: GameSpec) -> GameSpec {
        let is_known = self.file.attacker.background == BackgroundChoice::Population;
        let background = is_known.then(|| self.background(&spec));
        let plant = self.rules.plant;
        let (is_secret_real, is_everyone_planted) = (plant == Plant::None, plant == Plant::All);
        GameSpec { background, is_secret_real, is_everyone_planted, ..spec }
    }

    /// Where each game has new rows, enough of them to show how they are drawn.
    fn population(&self) -> Option<Table> {
        let generator = self
            .generator
            .as_ref()
            .filter(|_| self.is_made_afresh() && self.table.height() < POPULATION)?;
        let table =
            generator.table_of(POPULATION, &mut Key::from_seed(0).derive("population").rng())?;
        self.with_roles(table).ok()
    }

    fn background(&self, spec: &GameSpec) -> Arc<Background> {
        let secret = &self.rules.secret;
        let touched = secret.columns().chain(spec.aggregable()).chain(spec.filter_fields());
        let mut private: Vec<_> = touched.filter(|name| !spec.is_public(name)).cloned().collect();
        private.sort();
        private.dedup();
        let mut fitted = self.backgrounds.lock().unwrap_or_else(PoisonError::into_inner);
        let fit = |private: &Vec<_>| {
            let mut background = Background::fit(&self.table, &self.rules.public, private);
            if let Some(population) = self.population() {
                background.private =
                    Background::fit(&population, &self.rules.public, private).private;
            }
            let share = 1.0 - self.rules.auxiliary;
            background.rows = self.rules.rows.unwrap_or((background.rows as f64 * share) as usize);
            if self.rules.plant == Plant::All {
                background.private.retain(|model| secret.prior(&model.column).is_none());
                background.private.extend(secret.priors.iter().map(ColumnModel::of_prior));
            }
            for prior in secret.priors.iter().filter(|_| self.rules.plant == Plant::None) {
                background.find_proxies(&self.table, prior);
            }
            Arc::new(background)
        };
        fitted.entry(private).or_insert_with_key(fit).clone()
    }
}
