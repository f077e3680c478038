//! The general attacker. It keeps a posterior over each cell of the secret, simulates the policy's
//! guards on tables that it makes up, and asks whatever promises to tell it most.
//!
//! `layout` divides the rows around a target into atoms, and `model` says what they may hold. Three
//! planners then choose among unions of atoms: `linear` designs many totals at once, `probing`
//! takes the most informative reply of any kind, and `tree` searches a small game exactly.

mod cache;
mod dialogue;
mod direct;
mod layout;
mod linear;
mod model;
mod planners;
mod probe;
mod probing;
mod proxy;
mod routes;
mod tree;

pub(crate) use routes::ATTACKER;
