//! What the attacker believes of the rows around the target, with no reference to filters.

mod neighbourhood;
mod population;
mod world;

pub(super) use neighbourhood::{AtomSet, MAX_ATOMS, Member, Neighbourhood, Origin, atoms_in, bit};
pub(super) use population::Population;
pub(super) use world::{Draw, Frame};
