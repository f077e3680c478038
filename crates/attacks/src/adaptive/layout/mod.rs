//! Chooses the atoms around a game's targets, and writes the filter for any union of them.

mod class;
mod estimated;
mod joined;
mod listed;
mod pool;
mod sets;

pub(super) use joined::{Shape, joined};
pub(super) use listed::listed;
pub(super) use pool::Pools;
pub(super) use sets::Layout;
