//! Groups whose aggregate gives a real value away, asked for directly or by subtraction.

mod direct;
mod group;
mod subtraction;

pub use direct::weak_groups;
pub use group::{WeakGroup, Weakness};
pub use subtraction::{Subtraction, subtractions};
