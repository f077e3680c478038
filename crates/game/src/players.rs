//! Who can take the attacker's seat.

use spillcheck_attacks::{BuiltIn, built_in};
use spillcheck_protocol::{Attacker, unknown};

use crate::{Error, Scenario};

#[derive(Clone, Copy)]
pub enum Player {
    BuiltIn(&'static BuiltIn),
    /// Whoever is on standard input and output.
    Lines,
}

impl Player {
    pub fn named(name: &str) -> Result<Self, Error> {
        let found = built_in().iter().find(|attacker| attacker.name() == name).map(Self::BuiltIn);
        found.ok_or_else(|| {
            Error::Input(unknown("attacker", name, built_in().iter().map(Attacker::name)))
        })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::BuiltIn(attacker) => attacker.name(),
            Self::Lines => "stdin",
        }
    }

    /// Only attackers inside this process see an owner's rows without the owner saying so.
    pub(crate) fn may_play(&self, scenario: &Scenario, real_data: bool) -> Result<(), Error> {
        if real_data || !scenario.is_real() || matches!(self, Self::BuiltIn(_)) {
            return Ok(());
        }
        Err(Error::Input(format!(
            "`{}` is played on your own table, and this attacker would see its public rows and real answers. \
             Pass --real-data to allow that, or play on made-up rows (`data.generate`, or `init --synthetic`)",
            scenario.name
        )))
    }
}
