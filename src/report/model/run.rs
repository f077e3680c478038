//! The report of one game.

use spillcheck_game::PastRun;
use spillcheck_referee::Outcome;

use super::{Card, Report, Shown, Status, Story, named, untested};
use crate::report::advice::{next_step, percent};
use crate::report::shareable;

impl Report {
    pub fn of_run(run: PastRun, show_private: bool) -> Self {
        let (score, assumptions) = (&run.record.score, &run.assumptions);
        let (status, headline) = match score.outcome {
            _ if score.attack_success => (Status::Leak, "The secret got out in this game."),
            _ if score.policy_violations > 0 => {
                (Status::Leak, "Answers broke the policy in this game.")
            }
            Outcome::Error => (Status::Error, "This game could not be finished."),
            _ => (Status::Held, "The policy held in this one game."),
        };
        let advice = match status {
            Status::Leak => next_step(assumptions, &run.record),
            Status::Error => "mend what failed, and play again. This game shows no defence.".into(),
            _ => "one game proves little. `spillcheck check` plays thousands, with every attacker."
                .into(),
        };
        let ending = match &score.error {
            Some(error) => format!("The game ended in an error: {error}."),
            None => format!(
                "An honest analyst gets a useful answer to {} of their questions.",
                percent(score.useful_work_preserved)
            ),
        };
        let finding = format!(
            "The `{}` attacker used {} of its {} requests, and had {} denied. {ending}",
            run.attacker, score.queries_used, assumptions.budget, score.queries_denied
        );
        let values = Shown::of(assumptions.real_data, show_private);
        let others = "Any other attacker, target or secret: this was one game.".to_string();
        let name = named(&run.scenario, &run.policy);
        let mut report = Self {
            headline: headline.into(),
            verdicts: vec![Card::new(name, status, finding, &advice, assumptions)],
            score: Some(shareable(score, values == Shown::Placeholders)),
            not_tested: [vec![others], untested::by_any(&[assumptions])].concat(),
            trifecta: run.trifecta.clone(),
            ..Self::new("run", run.scenario.clone(), run.seed, values, status)
        };
        report.games.push(Story::of_past(run, show_private, true));
        report
    }
}
