//! How far an answer can certainly be from the true value.

use spillcheck_table::Decimal;

use crate::{Distribution, Noise, Seeding};

/// What a policy does to the true values of one kind of aggregate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Perturbation {
    /// `None` where its scale is 0, and under `privacy`.
    pub noise: Option<Noise>,
    pub rounding: Option<Decimal>,
    pub seeding: Seeding,
    /// Whether `privacy` adds noise.
    pub is_private: bool,
}

impl Perturbation {
    pub fn is_noisy(self) -> bool {
        self.is_private || self.noise.is_some()
    }

    pub fn is_exact(self) -> bool {
        !self.is_noisy() && self.rounding.is_none()
    }

    pub fn rounded(self, number: Decimal) -> Decimal {
        self.distortion().rounded(number)
    }

    pub fn distortion(self) -> Distortion {
        let noise = match self.noise {
            _ if !self.is_noisy() => NoiseBound::None,
            Some(Noise { distribution: Distribution::Uniform, scale, .. }) if !self.is_private => {
                NoiseBound::AtMost(scale)
            }
            _ => NoiseBound::Unbounded,
        };
        Distortion { rounding: self.rounding, noise }
    }
}

/// Noise, then rounding. The default leaves a value as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Distortion {
    pub(crate) rounding: Option<Decimal>,
    pub(crate) noise: NoiseBound,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum NoiseBound {
    #[default]
    None,
    AtMost(Decimal),
    Unbounded,
}

impl Distortion {
    /// To the nearest multiple of `step`, with no noise.
    pub fn rounding(step: Option<Decimal>) -> Self {
        Self { rounding: step, noise: NoiseBound::None }
    }

    /// `number` at the nearest multiple of the rounding step. Halves go up.
    pub fn rounded(self, number: Decimal) -> Decimal {
        let Some(step) = self.rounding.map(Decimal::trimmed).filter(|step| step.units() > 0) else {
            return number;
        };
        let scale = number.scale().max(step.scale());
        let width = step.floor_at(scale);
        let raised = number.floor_at(scale).saturating_add(width / 2);
        // Dividing 128 bits is slow, and every cell of every simulated answer comes here.
        let multiples = match (i64::try_from(raised), i64::try_from(width)) {
            (Ok(raised), Ok(width)) => raised.div_euclid(width).into(),
            _ => raised.div_euclid(width),
        };
        Decimal::new(multiples.saturating_mul(step.units()), step.scale())
    }
}
