//! How far an answer can certainly be from the true value.

use spillcheck_table::Decimal;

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
    /// `number` at the nearest multiple of the rounding step. Halves go up.
    pub fn rounded(self, number: Decimal) -> Decimal {
        let Some(step) = self.rounding.map(Decimal::trimmed).filter(|step| step.units() > 0) else {
            return number;
        };
        let scale = number.scale().max(step.scale());
        let width = step.floor_at(scale);
        let multiples = number.floor_at(scale).saturating_add(width / 2).div_euclid(width);
        Decimal::new(multiples.saturating_mul(step.units()), step.scale())
    }
}
