//! The most requests that a check would send, worked out with none sent.

use spillcheck_scenario::{Error, NamedPolicy, Scenario};

use super::assistant::{MOST_GAMES, MOST_PROBES};
use super::options::Check;
use crate::assistant::{RETRIES, playable};
use crate::players::Players;
use crate::{Player, assistant_attackers};

impl Check {
    /// To assistants, models and systems together. `None` if only a cap could bound them.
    pub fn most_requests(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
    ) -> Result<Option<u64>, Error> {
        let (assistant, mut most) = (self.agents.assistant.as_ref(), 0.0);
        let all = if self.attackers.is_empty() { Player::all() } else { self.attackers.clone() };
        let scripted = if self.attackers.is_empty() { assistant_attackers().len() } else { 0 };
        for (scenario, policy) in pairs {
            assistant.map(|it| playable(scenario, it, &self.agents)).transpose()?;
            let (budget, games) = (policy.policy.budget, self.trials.unwrap_or(MOST_GAMES) as f64);
            let setup = self.agents.set_up(scenario, policy)?;
            for attacker in &all {
                let players =
                    Players::new(&setup, attacker.clone(), &self.agents, self.out.as_deref())?;
                // The workload is one game more.
                most += (games + 1.0) * players.most_requests(budget) as f64;
            }
            let messages = ((all.len() + scripted) as f64 * games + 1.0) * (budget as f64 + 1.0);
            most += assistant.map_or(0.0, |_| (MOST_PROBES + messages) * f64::from(RETRIES + 1));
        }
        let most = self.system.is_none().then_some(most as u64);
        Ok(most.into_iter().chain(self.agents.spending.max_requests()).min())
    }
}
