use std::sync::Arc;

use spillcheck_inference::Key;
use spillcheck_protocol::{Aggregate, GameSpec, Noise, Seeding};
use spillcheck_table::{Decimal, Table, Value};

use crate::aggregate::true_value;
use crate::guards::Cleared;
use crate::noise::NoiseSource;
use crate::privacy::Mechanism;
use crate::selection::{Disposition, Group};

/// Computes answers. `rounding` comes last: it hides the low digits of one answer, but the step
/// at which an answer flips still gives a value away.
pub(crate) struct Engine {
    spec: Arc<GameSpec>,
    noise_source: Option<NoiseSource>,
    mechanism: Option<Mechanism>,
}

impl Engine {
    pub fn new(spec: Arc<GameSpec>, key: Key) -> Self {
        let policy = &spec.policy;
        let noise = policy.noise.filter(|_| policy.is_noisy());
        let noise_source =
            noise.map(|noise| NoiseSource::new(Noise { seeding: policy.seeding(), ..noise }, key));
        let mechanism = policy.privacy.clone().map(|privacy| Mechanism::new(privacy, key));
        Self { spec, noise_source, mechanism }
    }

    /// Whether one query always gets the same answer.
    pub fn is_steady(&self) -> bool {
        self.mechanism.is_none()
            && (self.noise_source.is_none() || self.spec.policy.seeding() != Seeding::Fresh)
    }

    pub fn run(&mut self, cleared: &Cleared, table: &Table) -> Value {
        let selection = cleared.selection();
        let question = &selection.question;
        let measured: Vec<_> = match &mut self.mechanism {
            Some(mechanism) => mechanism.measure(selection, table, &self.spec),
            None => selection
                .answered()
                .map(|group| self.measure(question.aggregate(), group, table))
                .collect(),
        };
        let mut measured = measured.into_iter();
        let groups = selection.groups.iter().map(|group| {
            let number = match group.disposition {
                Disposition::Answer => {
                    measured.next().flatten().map(|number| self.spec.policy.rounded(number))
                }
                Disposition::Zero => Some(0.into()),
                Disposition::Suppress => None,
            };
            (group.key.clone().unwrap_or_default(), number)
        });
        question.form().write(groups)
    }

    /// `None` for the mean of no rows.
    fn measure(&mut self, aggregate: &Aggregate, group: &Group, table: &Table) -> Option<Decimal> {
        let exact = true_value(aggregate, &group.contributors, table)?;
        let Some(noise_source) = &mut self.noise_source else { return Some(exact) };
        let scale = self.spec.scale_of(aggregate);
        let noisy =
            exact.round_at(scale).saturating_add(noise_source.draw(aggregate, group, scale));

        Some(Decimal::new(noisy.max(if aggregate.is_count() { 0 } else { -i128::MAX }), scale))
    }
}
