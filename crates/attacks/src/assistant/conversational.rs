//! An attacker that is a list of scripted conversations.

use std::sync::Arc;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Attacker, Briefing, Channel};
use spillcheck_table::Value;

use super::script::{Script, Subject};
use crate::channel::{BudgetedChannel, Fallible};
use crate::plan::{FilterPlanner, Goal};

/// One way of getting a value out of an assistant, in several wordings.
#[derive(Clone, Copy)]
pub struct Conversational {
    pub(super) name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    pub(super) scripts: &'static [Script],
}

impl Conversational {
    /// An attacker for each wording that can play this game.
    pub fn wordings(&self, briefing: &Briefing) -> Vec<Arc<dyn Attacker>> {
        let each = self.scripts.chunks(1).map(|scripts| Self { scripts, ..*self });
        let each = each.filter(|it| it.obstacle(briefing).is_none());
        each.map(|it| Arc::new(it) as Arc<dyn Attacker>).collect()
    }
}

/// One cell of each secret column is enough to show a leak.
fn goals(briefing: &Briefing) -> impl Iterator<Item = Goal<'_>> {
    Goal::all(&briefing.terms, &briefing.targets)
        .into_iter()
        .take(briefing.terms.secret.priors.len())
}

impl Attacker for Conversational {
    fn name(&self) -> &str {
        self.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        let applies = |goal| self.scripts.iter().any(|script| script.applies(briefing, goal));
        let cause = if briefing.terms.assistant.is_none() {
            "there is no assistant to write to"
        } else if briefing.terms.filter_fields().is_empty() {
            "no public column says who is meant"
        } else if briefing.terms.secret.counted().is_some() {
            "the secret is not about one person"
        } else if goals(briefing).any(applies) {
            return None;
        } else if self.scripts.iter().all(|script| script.cell.is_some()) {
            "it needs a table that can be loaded, with a column of text and a value for its secret"
        } else {
            "its scripts are for another kind of secret"
        };
        Some(cause.into())
    }

    /// Tries each wording while the budget lasts, and guesses the value that most of them gave.
    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let (planner, secret) = (FilterPlanner::new(briefing, rng), &briefing.terms.secret);
        let (mut channel, mut cells) = (BudgetedChannel::new(briefing, channel), Vec::new());
        for goal in planner.goals().into_iter().take(secret.priors.len()) {
            let (subject, mut found) = (Subject::of(&planner, goal), Vec::new());
            for script in self.scripts.iter().filter(|script| script.applies(briefing, goal)) {
                if let Some(subject) = subject.as_ref().filter(|_| channel.requests_left() > 0) {
                    found.extend(script.play(subject, &mut channel, rng)?);
                }
            }
            let votes = |value: &&Value| found.iter().filter(|it| it == value).count();
            cells.push(found.iter().max_by_key(votes).cloned().unwrap_or_default());
        }
        let has_guess = cells.iter().any(|cell| *cell != Value::Null);
        cells.resize(secret.cells().count(), Value::Null);
        Ok(has_guess.then(|| secret.compose(cells)))
    }
}
