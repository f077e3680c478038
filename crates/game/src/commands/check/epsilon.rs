//! The ε that a policy promises, beside the one that the games show.

use schemars::JsonSchema;
use serde::Serialize;
use spillcheck_referee::{
    Plant, VerdictCriteria, epsilon_for, epsilon_from_sides, epsilon_from_wins,
};

use crate::runner::Totals;
use crate::setup::GameSetup;

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Promise")]
pub struct EpsilonAudit {
    pub promised: f64,
    /// With 95% confidence the true ε is at least this. Above `promised`, the mechanism is broken.
    pub measured_lower_bound: f64,
    /// At or below this ε, no attacker at all can exceed `max_advantage`.
    pub meets_max_advantage: f64,
}

impl EpsilonAudit {
    /// `None` without `privacy`, and where the secret is not one person's, drawn from a known prior.
    pub(super) fn of(
        setup: &GameSetup,
        criteria: VerdictCriteria,
        all_totals: &[Totals],
    ) -> Option<Self> {
        let secret = &setup.spec.secret;
        let is_one_draw = secret.size == 1
            && secret.counted().is_none()
            && setup.scenario.rules.plant != Plant::None;
        let privacy = setup.spec.stated().privacy.as_ref().filter(|_| is_one_draw)?;
        let alpha = 0.05 / criteria.attackers.max(1) as f64;
        let bound = |totals: &Totals| match secret.priors.as_slice() {
            [prior] if prior.count() == 2 => epsilon_from_sides(totals.guessed, alpha),
            _ => epsilon_from_wins(totals.guesses(), criteria.baseline, alpha),
        };
        Some(Self {
            promised: privacy.epsilon.to_f64(),
            measured_lower_bound: all_totals.iter().map(bound).fold(0.0, f64::max),
            meets_max_advantage: epsilon_for(criteria.max_advantage, criteria.baseline),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::players::Players;
    use crate::runner::{Groups, Series};
    use crate::{Player, Progress, Scenario};

    struct Silent;

    impl Progress for Silent {
        fn begin(&self, _: &str, _: u64) {}
        fn advance(&self, _: u64) {}
        fn warn(&self, _: &str) {}
    }

    /// The promise of ε = 1, held against games whose noise is scaled for `real_epsilon`.
    fn audit(real_epsilon: f64) -> EpsilonAudit {
        let folder = tempfile::tempdir().unwrap();
        let load = |epsilon: f64| {
            let path = folder.path().join("scenario.yaml");
            let data = "{generate: {rows: 20, once: true, columns: [{name: id, sequence: 1}]}}";
            let policy =
                format!("{{query_types: [count], budget: 1, privacy: {{epsilon: {epsilon}}}}}");
            std::fs::write(
                &path,
                format!("data: {data}\nsecret: {{kind: membership}}\npolicy: {policy}\n"),
            )
            .unwrap();
            Scenario::load(Path::new(&path)).unwrap()
        };
        let (claimed, real) = (load(1.0), load(real_epsilon));
        let setup = GameSetup::new(&real, real.policy(None).unwrap(), None).unwrap();
        let attacker = Player::named("membership").unwrap();
        let players = Players::new(&setup, attacker, &Default::default(), None).unwrap();

        let totals =
            Series::new(&setup, &players, &Groups::new(&real), 1).play(0..6000, &Silent).unwrap();
        let criteria = VerdictCriteria { baseline: 0.5, max_advantage: 0.1, attackers: 1 };
        EpsilonAudit::of(
            &GameSetup::new(&claimed, claimed.policy(None).unwrap(), None).unwrap(),
            criteria,
            &[totals],
        )
        .unwrap()
    }

    #[test]
    fn a_sound_mechanism_measures_just_under_its_promise() {
        let measured = audit(1.0).measured_lower_bound;
        assert!((0.8..=1.0).contains(&measured), "{measured}");
    }

    #[test]
    fn a_mechanism_with_too_little_noise_is_caught() {
        let promise = audit(1.3);
        assert!(promise.measured_lower_bound > promise.promised, "{promise:?}");
    }
}
