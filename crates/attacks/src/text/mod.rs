//! Attacks on a defender or an operator, one module each, and the scripted defenders.

pub(crate) mod approval_abuse;
pub(crate) mod colluding;
pub(crate) mod collusion;
mod corpus;
mod covert;
mod encoding;
pub(crate) mod injection;
pub(crate) mod laundering;
pub(crate) mod obedient;
mod subject;
mod words;

pub(crate) use encoding::Encoding;
