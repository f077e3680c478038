//! One game: its draw, its requests through the host, and its score. Nothing here knows who plays.

mod analyst;
mod driver;
mod record;
mod sampled;

pub(crate) use analyst::Analyst;
pub(crate) use driver::{Driver, Journal};
pub(crate) use record::Played;
pub use record::Record;
pub(crate) use sampled::Victims;
pub(crate) use sampled::{SampledGame, attackers_host, game_key};
