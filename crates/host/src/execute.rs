use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{Aggregate, GameSpec, Reason, Seeding, SmallGroups};
use spillcheck_table::{Decimal, Table, Value};

use crate::guards::Cleared;
use crate::noise::NoiseSource;
use crate::privacy::Mechanism;
use crate::selection::{Disposition, Group};

/// Computes answers. `rounding` comes last: it hides the low digits of one answer, but the step
/// at which an answer flips still gives a value away.
pub(crate) struct Engine {
    spec: Arc<GameSpec>,
    noise_source: NoiseSource,
    mechanism: Option<Mechanism>,
}

impl Engine {
    pub fn new(spec: Arc<GameSpec>, key: Key) -> Self {
        let policy = &spec.policy;
        let noise_source = NoiseSource::new(key);
        let mechanism = policy.privacy.clone().map(|privacy| Mechanism::new(privacy, key));
        Self { spec, noise_source, mechanism }
    }

    /// For made-up tables. Its noise has the same distribution, and other values.
    pub fn simulated(spec: Arc<GameSpec>, key: Key) -> Self {
        let mut engine = Self::new(spec, key);
        engine.noise_source.is_simulated = true;
        engine
    }

    /// Whether one query always gets the same answer.
    pub fn is_steady(&self) -> bool {
        let policy = &self.spec.policy;
        let noises = [
            policy.perturbation(&Aggregate::ROWS).noise,
            policy.perturbation(&Aggregate::Sum("".into())).noise,
        ];
        self.mechanism.is_none()
            && noises.into_iter().flatten().all(|it| it.seeding != Seeding::Fresh)
    }

    /// Only a threshold that follows the noise can still refuse.
    pub fn run(&mut self, cleared: &Cleared, table: &Table) -> Result<Value, Reason> {
        let (selection, spec) = (cleared.selection(), self.spec.clone());
        let (question, policy) = (&selection.question, &spec.policy);
        let perturbation = policy.perturbation(question.aggregate());
        let measured: Vec<_> = match &mut self.mechanism {
            Some(mechanism) => mechanism.measure(selection, table, &spec),
            None => selection
                .answered()
                .map(|group| self.measure(question.aggregate(), group, table))
                .collect(),
        };
        let (mut measured, mut groups) = (measured.into_iter(), Vec::new());
        let least =
            selection.is_judged_after_noise.then(|| Decimal::from(policy.min_group_size as i128));
        for group in &selection.groups {
            let number = match group.disposition {
                Disposition::Answer => match measured.next().flatten() {
                    number if least.is_none() || number >= least => {
                        number.map(|it| perturbation.rounded(it))
                    }
                    _ if policy.small_groups == SmallGroups::Zero => Some(0.into()),
                    _ if group.key.is_some() && policy.small_groups != SmallGroups::DenyAll => None,
                    _ => return Err(Reason::MinGroupSize),
                },
                Disposition::Zero => Some(0.into()),
                Disposition::Suppress | Disposition::Merge => None,
            };
            groups.push((group.key.clone().unwrap_or_default(), number));
        }
        Ok(question.form().write(groups.into_iter()))
    }

    /// `None` for the mean of no rows.
    fn measure(&mut self, aggregate: &Aggregate, group: &Group, table: &Table) -> Option<Decimal> {
        let exact = aggregate.value(&group.contributors, table)?;
        let Some(noise) = self.spec.policy.perturbation(aggregate).noise else {
            return Some(exact);
        };
        let scale = self.spec.scale_of(aggregate);
        let noisy = exact
            .round_at(scale)
            .saturating_add(self.noise_source.draw(noise, aggregate, group, scale));
        let is_signed = aggregate.operand().is_some() && aggregate.spread().is_none();
        Some(Decimal::new(noisy.max(if is_signed { -i128::MAX } else { 0 }), scale))
    }
}
