//! The built-in attackers and scripted defenders. They see a briefing and a channel, and cannot
//! name the secret.
//!
//! [`built_in`] lists each [`BuiltIn`] attacker, and [`scripted_defenders`] each
//! [`ScriptedDefender`]. [`search::search`] finds a [`search::Attack`] by trial, in place of a
//! written strategy. Each [`Preparer`] of [`preparers`] makes an attacker for one policy, such as `adaptive`,
//! which plans for whatever that is.
//!
//! Inside, each layer uses only those above it:
//!
//! | Module | Job | Main types |
//! |---|---|---|
//! | `channel` | Sends requests, and reads replies into observations | `BudgetedChannel` |
//! | `plan` | Which sets of rows can be asked for | `FilterPlanner`, `Group`, `Goal` |
//! | `infer` | From observations to the secret | `NoiseModel`, `Posterior`, `Session` |
//! | `view` | Shows an attacker a plainer game, and translates its requests | `Frame` |
//! | `queries`, `text`, `search`, `adaptive`, `assistant` | The attacks: on answers, on defenders and operators, by trial, by planning, on an assistant | |
//!
//! A new attacker is a module of `queries` or `text` that defines a `BuiltIn`, and a line in
//! `registry.rs`.

mod adaptive;
pub mod assistant;
mod built_in;
mod channel;
mod compat;
mod infer;
mod plan;
mod policy;
mod prior;
mod queries;
mod registry;
pub mod search;
mod text;
mod view;

pub use built_in::{BuiltIn, Preparer, ScriptedDefender};
pub use queries::blind::BLIND;
pub use registry::{built_in, preparers, scripted_defenders};
